package snippet

import (
	"encoding/json"
	"sync"
)

// RefusalTask is something that a page must do for a tab whose writes are refused. refusal/main.ts is its other half.
type RefusalTask struct {
	// Do is confine, save or restore.
	Do string `json:"do"`
	// InExtension has confine also close the ways that only the browser's own session could watch.
	InExtension bool `json:"in_extension,omitempty"`
	// Backup names the IndexedDB database into which save copies the others.
	Backup string `json:"backup,omitempty"`
	// Saved is what save gave, for restore.
	Saved json.RawMessage `json:"saved,omitempty"`
}

var refusalScript = sync.OnceValues(func() (string, error) { return bundle("refusal/main.ts") })

// Script returns an expression that does the task, and gives a promise of its result.
func (t RefusalTask) Script() (string, error) {
	script, err := refusalScript()
	if err != nil {
		return "", err
	}
	task, err := json.Marshal(t)
	return "((task, result) => {" + script + "; return result.value})(" + string(task) + ", {})", err
}

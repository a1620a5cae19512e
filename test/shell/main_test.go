// Package shell tests the shell commands, and the life of their background server.
package shell

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"tabproof/test/harness"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// newUser's background server ends with the test.
func newUser(t *testing.T, env ...string) *harness.User {
	t.Helper()
	u := harness.NewUser(t, env...)
	t.Cleanup(func() {
		u.Run(t, "stop").Want(t, 0)
		if log, _ := os.ReadFile(filepath.Join(u.Home, "shell", "server.log")); strings.Contains(string(log), "goroutine ") {
			t.Errorf("the background server raced or panicked:\n%s", log)
		}
	})
	return u
}

func decode(t *testing.T, text string, into any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), into); err != nil {
		t.Fatalf("%v in %q", err, text)
	}
}

var pages = harness.Pages{
	"/": `<title>Shop</title><label>Email <input></label><input type=file id=file><p id=out></p><p id=total>$12</p>
		<button onclick="fetch('/api/store',{method:'POST',body:'Blue teapot'}).then(()=>out.textContent='Saved')">Save</button>
		<button onclick="fetch('/api/422',{method:'POST'}).then(()=>out.textContent='Name taken')">Rename</button>
		<button onclick="out.textContent='Something else'">Stray</button>
		<button id=slow onclick="fetch('/api/200?delay=100000',{method:'POST'})">Slow</button>
		<script>console.log('\x1b[2Jwiped\x9b2J');file.onchange=async()=>out.textContent='Holds '+await file.files[0].text()</script>`,
	"/list":   `<p>{STORED}</p>`,
	"/sign":   `<script>document.cookie='who='+location.hash.slice(1)</script>Signed`,
	"/whoami": `<script>document.write('<p id=who>'+(document.cookie||'nobody')+'</p>')</script>`,
}

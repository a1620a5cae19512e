package settings

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"tabproof/internal/args"
	"tabproof/internal/jsonfile"
	"tabproof/verify"
)

const (
	fileFormat = 1
	lockWait   = 5 * time.Second
)

// editable are the settings that a running process follows. The rest, and all
// that widen what an agent may do, change only with a restart.
var editable = []string{"chrome", "headless", "viewport", "timeout", "traces"}

// Save validates all of changes, then writes them to the settings file in one
// piece and makes them live. Their names are chrome, headless, viewport,
// timeout and traces; "" restores a default. A flag or a variable still wins:
// see Lookup. If any value is bad, the error is an Invalid and nothing changes.
func (s *Settings) Save(ctx context.Context, changes map[string]string) error {
	if invalid := check(changes); len(invalid) > 0 {
		return invalid
	}
	s.saving.Lock()
	defer s.saving.Unlock()
	if err := os.MkdirAll(s.home, 0o700); err != nil {
		return fmt.Errorf("save settings: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	lock := flock.New(s.Path() + ".lock")
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return fmt.Errorf("lock %s: %w", s.Path(), err)
	}
	defer func() { _ = lock.Unlock() }()

	// Read afresh, to keep what another process or an editor has written.
	stored, err := readFile(s.Path())
	if err != nil {
		return err
	}
	live := maps.Clone(s.current.Load().file)
	for name, text := range changes {
		stored[name] = []string{strings.TrimSpace(text)}
		live[name] = stored[name]
	}
	next, err := s.resolve(live)
	if err != nil {
		return err
	}
	if err := writeFile(s.Path(), stored); err != nil {
		return fmt.Errorf("save settings: %w", err)
	}
	s.current.Store(next)
	return nil
}

func check(changes map[string]string) Invalid {
	invalid := Invalid{}
	for name, text := range changes {
		if !slices.Contains(editable, name) {
			invalid[name] = "it cannot be changed while tabproof runs"
			continue
		}
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		var parsed Values
		setting, _ := find(name)
		if err := setting.apply(&parsed, text); err != nil {
			invalid[name] = err.Error()
		} else if name == "chrome" {
			if _, err := exec.LookPath(parsed.Chrome); err != nil {
				invalid[name] = "no program is there; give the path of Chrome, Chromium or Edge"
			}
		}
	}
	return invalid
}

// maxFileBytes is far more than all settings together take.
const maxFileBytes = 4 << 20

func readFile(path string) (Given, error) {
	data, err := jsonfile.ReadBytes(path, maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return Given{}, nil
	} else if err != nil {
		return nil, verify.Errorf(BadSetting, "%s: %v; mend that, or give another --home", path, err)
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	// A later format may have any shape, so its number is read first.
	var header struct{ Format int }
	if json.Unmarshal(data, &header) == nil && header.Format > fileFormat {
		return nil, verify.Errorf(BadSetting, "%s has format %d, and this tabproof reads format %d; upgrade tabproof", path, header.Format, fileFormat)
	}
	var written Given
	if err := args.Decode(data, &written); err != nil {
		return nil, verify.Errorf(BadSetting, "%s: %v; mend or delete the file", path, err)
	}
	delete(written, "format")
	file := Given{}
	for key, items := range written {
		name := strings.ReplaceAll(key, "_", "-")
		if setting, known := find(name); !known {
			return nil, verify.Errorf(BadSetting, "%s: unknown setting %q; %s", path, key, args.Suggest(name, names()))
		} else if setting.separator == "" && len(items) > 1 {
			return nil, verify.Errorf(BadSetting, "%s: %s takes one value, not a list", path, key)
		}
		file[name] = items
	}
	return file, nil
}

func names() []string {
	all := make([]string, len(table))
	for i, setting := range table {
		all[i] = setting.name
	}
	return all
}

func writeFile(path string, file Given) error {
	content := map[string]any{"format": fileFormat}
	for name, items := range file {
		setting, _ := find(name)
		switch text := strings.Join(items, ""); {
		case text == "":
		case setting.separator != "":
			content[name] = items
		case text == "true" || text == "false":
			content[name] = text == "true"
		default:
			content[name] = text
		}
	}
	data, err := jsonfile.Marshal(content)
	if err != nil {
		return err
	}
	return jsonfile.Write(path, data, 0o600)
}

package flow

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"tabproof/internal/jsonfile"
)

// Own returns the revision that a person means by a name: the enabled one, or else the newest.
func (s *Store) Own(name string) (Entry, error) {
	e, err := s.Enabled(name)
	// A saved draft is the user's own; the bundled flow that it shadows is not.
	if err != nil || e.Source == "bundled" {
		return s.Get(name)
	}
	return e, nil
}

// UsedNames lists the flows that a stored flow's own steps use, as NAME or NAME@N.
func (f Flow) UsedNames() (used []string) {
	for _, s := range f.AllSteps() {
		if s.Use != "" {
			used = append(used, stem(s.Use))
		}
	}
	return used
}

// Export writes a stored flow to path or, if that is a folder or has no extension, to NAME.json in it.
// It returns the file's path. Each use step names a file beside it, since on another machine a bare
// "sign_in" would be the bundled flow.
func (f Flow) Export(path string) (string, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() || filepath.Ext(path) == "" {
		path = filepath.Join(path, f.Name+".json")
	}
	all := f.AllSteps()
	for i, s := range all {
		if name, _, _ := strings.Cut(stem(s.Use), "@"); name != "" {
			all[i].Use = name + ".json"
		}
	}
	f.Steps, f.Finally = all[:len(f.Steps)], all[len(f.Steps):]
	if err := jsonfile.Write(path, f.JSON(), 0o644); err != nil {
		return "", fmt.Errorf("export %s: %w", f.Name, err)
	}
	return path, nil
}

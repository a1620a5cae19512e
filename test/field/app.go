package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"tabproof/test/harness"
	"tabproof/test/internal/application"
)

// app is a file of test/field/apps. docs/contributing.md explains the fields.
type app struct {
	application.Recipe
	SQL   string
	Ready []harness.Args

	Faults []fault
	Tokens string
	Tables []string

	Scenes []scene `toml:"scene"`
}

// scene is one task. It may rest on the sign-in and the data of those before it.
type scene struct {
	Name, Open string
	Steps      []step
}

// step is a call of browser_act, with what is known about its outcome.
type step struct {
	Action, Target, Value, Dialog string
	Expect                        []harness.Args

	Write   *regexp.Regexp `toml:"-"`
	Pattern string         `toml:"write"`
	Proof   string
	Stored  []harness.Args
	Skip    []fault
	Refused bool
	Retry   string
}

// readApps reads the files of dir that have these names, or all of them.
func readApps(dir string, names []string) ([]*app, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var known []string
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".toml"); ok {
			known = append(known, name)
		}
	}
	if len(names) == 0 {
		names = known
	}
	var apps []*app
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no application %q: choose from %s", name, strings.Join(known, ", "))
		}
		path := filepath.Join(dir, name+".toml")
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		a, err := parseApp(name, string(text))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		apps = append(apps, a)
	}
	return apps, nil
}

func parseApp(name, text string) (*app, error) {
	a := &app{Recipe: application.Recipe{Name: name}}
	meta, err := toml.Decode(text, a)
	if err != nil {
		return nil, err
	}
	for _, key := range meta.Undecoded() {
		return nil, fmt.Errorf("unknown field %s", key)
	}
	switch {
	case a.Start == "" || a.SQL == "" || len(a.Faults) == 0 || len(a.Scenes) == 0:
		return nil, errors.New("it needs start, sql, faults and a scene")
	case slices.Contains(a.Faults, staleToken) && a.Tokens == "":
		return nil, fmt.Errorf("the fault %s needs tokens", staleToken)
	case slices.Contains(a.Faults, database) && len(a.Tables) == 0:
		return nil, fmt.Errorf("the fault %s needs tables", database)
	}
	if _, err := regexp.Compile(a.Tokens); err != nil {
		return nil, fmt.Errorf("tokens: %w", err)
	}
	for _, sc := range a.Scenes {
		if sc.Name == "" || !strings.HasPrefix(sc.Open, "/") || len(sc.Steps) == 0 {
			return nil, fmt.Errorf("scene %q needs a name, a path to open, and steps", sc.Name)
		}
		for i := range sc.Steps {
			if err := sc.Steps[i].compile(i == len(sc.Steps)-1); err != nil {
				return nil, fmt.Errorf("scene %q, step %d: %w", sc.Name, i+1, err)
			}
		}
	}
	return a, nil
}

func (s *step) compile(last bool) (err error) {
	switch {
	case s.Action == "":
		return errors.New("it needs an action")
	case s.Refused && (!last || s.Pattern != "" || s.Stored != nil):
		return errors.New("a refused step ends its scene, and has no write or stored")
	case s.Pattern != "" && s.Stored == nil:
		return errors.New("a write needs stored checks")
	case s.Stored != nil && s.Proof == "":
		return errors.New("a write needs a proof")
	case slices.ContainsFunc(s.Stored, func(check harness.Args) bool { return check["stored"] == nil }):
		return errors.New("each check of stored needs the page to read, as its own stored")
	case s.Pattern != "":
		s.Write, err = regexp.Compile("(?s)" + s.Pattern)
	}
	return err
}

// retried is the step as an agent would send it after being turned away.
func (s step) retried() step {
	if s.Retry != "" {
		s.Target = s.Retry
	}
	return s
}

// checkedBy is the step with other checks in place of its own.
func (s step) checkedBy(checks []harness.Args) step {
	s.Expect = checks
	return s
}

// arguments are those of browser_act.
func (s step) arguments() harness.Args {
	args := harness.Args{"action": s.Action, "target": s.Target, "value": s.Value, "dialog": s.Dialog}
	maps.DeleteFunc(args, func(_ string, value any) bool { return value == "" })
	if len(s.Expect) > 0 {
		args["expect"] = s.Expect
	}
	return args
}

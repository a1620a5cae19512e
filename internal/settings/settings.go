// Package settings resolves each setting from its flag, then the variable
// TABPROOF_<NAME>, then the settings file in the home folder.
package settings

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"tabproof/verify"
)

// BadSetting is the reason of an error about a setting.
const BadSetting = "bad_setting"

// Source is where a setting's value came from.
type Source string

// The sources, strongest first.
const (
	FromFlag        Source = "flag"
	FromEnvironment Source = "environment"
	FromFile        Source = "file"
	FromDefault     Source = "default"
)

// Given holds settings as they were written, by the name of their flag. Only a
// list has more than one item.
type Given map[string][]string

// Settings holds the live values. It is safe for concurrent use.
type Settings struct {
	home               string
	flags, environment Given
	saving             sync.Mutex // serialises Save
	current            atomic.Pointer[state]
}

type state struct {
	values Values
	file   Given
}

// Load validates every setting. It writes nothing. Its errors are a *verify.Error.
func Load(flags Given) (*Settings, error) {
	s := &Settings{flags: flags, environment: Given{}}
	for _, setting := range table {
		switch text := os.Getenv(variable(setting.name)); {
		case text == "":
		case setting.split != nil:
			s.environment[setting.name] = setting.split(text)
		case setting.separator != "":
			s.environment[setting.name] = strings.Split(text, setting.separator)
		default:
			s.environment[setting.name] = []string{text}
		}
	}
	var err error
	if s.home, err = findHome(strings.Join(flags["home"], "")); err != nil {
		return nil, verify.Errorf(BadSetting, "there is no folder for tabproof's state: %v; give --home DIR", err)
	}
	file, err := readFile(s.Path())
	if err != nil {
		return nil, err
	}
	next, err := s.resolve(file)
	if err != nil {
		return nil, err
	}
	s.current.Store(next)
	return s, nil
}

func variable(name string) string {
	return "TABPROOF_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
}

func findHome(flag string) (string, error) {
	if home := cmp.Or(flag, os.Getenv(variable("home"))); home != "" {
		return absolute(home)
	}
	config, err := os.UserConfigDir()
	return filepath.Join(config, "tabproof"), err
}

// HomeWithoutXDG is the home that this command would have with XDG_CONFIG_HOME unset.
func (s *Settings) HomeWithoutXDG() string {
	user, err := os.UserHomeDir()
	named := strings.Join(s.flags["home"], "")+os.Getenv(variable("home")) != ""
	if err != nil || named || s.home != filepath.Join(os.Getenv("XDG_CONFIG_HOME"), "tabproof") {
		return s.home
	}
	return filepath.Join(user, ".config", "tabproof")
}

// Get returns the values now. Call it at each use, to follow Save.
func (s *Settings) Get() Values { return s.current.Load().values }

// Path is where the settings file is, or would be.
func (s *Settings) Path() string { return filepath.Join(s.home, "settings.json") }

// Lookup gives a setting as it was written, such as "auto" or "5s", and its source.
func (s *Settings) Lookup(name string) (text string, source Source) {
	setting, _ := find(name)
	items, source := s.pick(setting, s.current.Load().file)
	return strings.Join(items, setting.separator), source
}

func find(name string) (setting, bool) {
	i := slices.IndexFunc(table, func(s setting) bool { return s.name == name })
	if i < 0 {
		return setting{}, false
	}
	return table[i], true
}

func (s *Settings) pick(setting setting, file Given) ([]string, Source) {
	for i, layer := range []Given{s.flags, s.environment, file} {
		if items := layer[setting.name]; strings.Join(items, "") != "" {
			return items, []Source{FromFlag, FromEnvironment, FromFile}[i]
		}
	}
	return []string{setting.fallback}, FromDefault
}

func (s *Settings) resolve(file Given) (*state, error) {
	next := &state{values: Values{Home: s.home}, file: file}
	for _, setting := range table {
		items, source := s.pick(setting, file)
		for _, item := range items {
			if item = strings.TrimSpace(item); item == "" {
				continue
			}
			if err := setting.apply(&next.values, item); err != nil {
				if setting.address {
					item = withoutLogin(item)
				}
				return nil, verify.Errorf(BadSetting, "%s is %q; %v", s.place(setting.name, source), item, err)
			}
		}
	}
	// An unset shell variable in --allow-origin "$SITE" must not allow every origin.
	if origins, given := s.flags["allow-origin"]; given && strings.TrimSpace(strings.Join(origins, "")) == "" {
		return nil, verify.Errorf(BadSetting, "--allow-origin is empty; give an origin, such as https://example.com")
	}
	return next, nil
}

func (s *Settings) place(name string, source Source) string {
	switch source {
	case FromFlag:
		return "--" + name
	case FromEnvironment:
		return variable(name)
	default:
		return fmt.Sprintf("%s in %s", name, s.Path())
	}
}

// Invalid says, by setting, why Save refused a form.
type Invalid map[string]string

func (e Invalid) Error() string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(e)) {
		lines = append(lines, name+": "+e[name])
	}
	return strings.Join(lines, "; ")
}

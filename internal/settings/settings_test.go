package settings

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// freshHome gives an empty environment, and a home with that settings file.
func freshHome(t *testing.T, file string) string {
	t.Helper()
	for _, setting := range table {
		t.Setenv(variable(setting.name), "")
	}
	home := t.TempDir()
	t.Setenv("TABPROOF_HOME", home)
	path := filepath.Join(home, "settings.json")
	if file != "" {
		if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return path
}

func mustLoad(t *testing.T, flags Given) *Settings {
	t.Helper()
	s, err := Load(flags)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestFlagBeatsVariableBeatsFile(t *testing.T) {
	freshHome(t, "\ufeff"+`{"format":1,"port":1,"timeout":"1s","viewport":"300x200","allow_eval":true,"ignore-request":["/a","/b"]}`)
	t.Setenv("TABPROOF_PORT", "2")
	t.Setenv("TABPROOF_TIMEOUT", "2s")
	t.Setenv("TABPROOF_ALLOW_ORIGIN", "https://a.example, https://b.example")
	s := mustLoad(t, Given{"port": {"0"}})
	v := s.Get()
	if v.Port != 0 || v.Timeout != 2*time.Second || v.Viewport != (Size{300, 200}) || !v.AllowEval || !v.Traces || v.Confirm != "never" ||
		!slices.Equal(v.IgnoreRequests, []string{"/a", "/b"}) || !slices.Equal(v.AllowOrigins, []string{"https://a.example", "https://b.example"}) {
		t.Errorf("got %+v", v)
	}
	for name, want := range map[string]Source{"port": FromFlag, "timeout": FromEnvironment, "viewport": FromFile, "headless": FromDefault} {
		if _, got := s.Lookup(name); got != want {
			t.Errorf("%s is from %s, want %s", name, got, want)
		}
	}
}

func TestTimeoutSpellings(t *testing.T) {
	freshHome(t, "")
	for text, want := range map[string]time.Duration{"5": 5 * time.Second, "0.5": 500 * time.Millisecond, "2500": 2500 * time.Millisecond, "2m": 2 * time.Minute} {
		if got := mustLoad(t, Given{"timeout": {text}}).Get().Timeout; got != want {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}

func TestBadSettingsNameTheirSource(t *testing.T) {
	for _, c := range []struct{ flag, variable, file, want string }{
		{flag: "port=70000", want: `--port is "70000"`},
		{flag: "timeout=121s", want: "1ms to 120s"},
		{flag: "confirm=risk", want: "never, risky, always"},
		{flag: "cdp-url=9222", want: "an http or ws URL"},
		{flag: "allow-origin= ", want: "--allow-origin is empty"},
		{variable: "TABPROOF_VIEWPORT=wide", want: `TABPROOF_VIEWPORT is "wide"`},
		{variable: "TABPROOF_REFS_ONLY=ture", want: "true or false"},
		{file: `{"timeout":"soon"}`, want: "settings.json is \"soon\""},
		{file: `{"alow-origin":"x"}`, want: `did you mean "allow-origin"?`},
		{file: `{"port":[1,2]}`, want: "one value"},
		{file: `{"port":`, want: "mend or delete"},
		{file: `{"format":2,"port":{"a":1}}`, want: "upgrade tabproof"},
	} {
		freshHome(t, c.file)
		if name, value, ok := strings.Cut(c.variable, "="); ok {
			t.Setenv(name, value)
		}
		name, value, _ := strings.Cut(c.flag, "=")
		if _, err := Load(Given{name: {value}}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestSaveIsAllOrNothing(t *testing.T) {
	const before = `{"format":1,"timeout":"3s"}`
	path := freshHome(t, before)
	s := mustLoad(t, nil)
	err := s.Save(t.Context(), map[string]string{"timeout": "9s", "viewport": "1x1", "chrome": path + "/absent", "allow-eval": "true"})
	if invalid, _ := errors.AsType[Invalid](err); len(invalid) != 3 || invalid["timeout"] != "" {
		t.Errorf("got %v, want viewport, chrome and allow-eval refused", err)
	}
	if after, _ := os.ReadFile(path); string(after) != before || s.Get().Timeout != 3*time.Second {
		t.Errorf("a refused form changed the file to %s, or the timeout to %v", after, s.Get().Timeout)
	}
}

func TestSaveIsLiveAndKeepsOthersChanges(t *testing.T) {
	freshHome(t, `{"format":1,"confirm":"risky","traces":false}`)
	first, second := mustLoad(t, nil), mustLoad(t, nil)
	var wg sync.WaitGroup
	for s, changes := range map[*Settings]map[string]string{first: {"timeout": "9s", "traces": ""}, second: {"viewport": "640x480"}} {
		wg.Go(func() {
			if err := s.Save(t.Context(), changes); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if v := first.Get(); v.Timeout != 9*time.Second || !v.Traces {
		t.Errorf("live values are %+v", v)
	}
	if v := mustLoad(t, nil).Get(); v.Timeout != 9*time.Second || v.Viewport.Width != 640 || v.Confirm != "risky" || !v.Traces {
		t.Errorf("stored values are %+v", v)
	}
}

func TestSaveLeavesALaterFormatAlone(t *testing.T) {
	path := freshHome(t, "")
	s := mustLoad(t, nil)
	const later = `{"format":2}`
	if err := os.WriteFile(path, []byte(later), 0o600); err != nil {
		t.Fatal(err)
	}
	err := s.Save(t.Context(), map[string]string{"timeout": "9s"})
	if after, _ := os.ReadFile(path); err == nil || string(after) != later {
		t.Errorf("got %v, and the file is %s", err, after)
	}
}

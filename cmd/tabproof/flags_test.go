package main

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"tabproof/internal/settings"
)

func TestEveryFlagReachesItsSetting(t *testing.T) {
	home := t.TempDir()
	var line commands
	_, err := kong.Must(&line, kong.Vars{"version": ""}).Parse([]string{"doctor", "--home", home, "--port=0", "--timeout=2s",
		"--ignore-request=a,b", "--fallback=auto", "--no-traces", "--debug", "--no-headless", "--chrome=edge",
		"--cdp-url=ws://127.0.0.1:1", "--viewport=640x480", "--storage-state", home, "--allow-eval", "--refs-only", "--full-urls",
		"--files", home, "--allow-origin=http://a,http://b", "--confirm=risky", "--secrets", home,
		"--chrome-arg", "--mute-audio", "--chrome-arg=--disable-features=A,B", "--proxy=localhost:8080/", "--ignore-https-errors"})
	if err != nil {
		t.Fatal(err)
	}
	s, err := settings.Load(line.Flags.given())
	if err != nil {
		t.Fatal(err)
	}
	want := settings.Values{Home: home, Timeout: 2e9, IgnoreRequests: []string{"a,b"}, AutoFallback: true, Debug: true, Chrome: "edge",
		CDPURL: "ws://127.0.0.1:1", Viewport: settings.Size{Width: 640, Height: 480}, StorageState: home, AllowEval: true, RefsOnly: true,
		FullURLs: true, Files: []string{home}, AllowOrigins: []string{"http://a", "http://b"}, Confirm: "risky", Secrets: home,
		ChromeArgs: []string{"--mute-audio", "--disable-features=A,B"}, Proxy: "http://localhost:8080", IgnoreHTTPSErrors: true}
	if got := s.Get(); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestEveryFlagIsDocumented(t *testing.T) {
	manual, err := os.ReadFile("../../docs/settings.md")
	if err != nil {
		t.Fatal(err)
	}
	for field := range reflect.TypeFor[flags]().Fields() {
		if flag := "`--" + field.Tag.Get("name"); !strings.Contains(string(manual), flag) {
			t.Errorf("docs/settings.md lacks %s`", flag)
		}
	}
}

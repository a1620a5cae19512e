package settings

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestChromeArgsKeepTheirCommasAndSpaces(t *testing.T) {
	want := []string{"--host-resolver-rules=MAP a b, EXCLUDE c", "--disable-features=A,B", "--mute-audio"}
	freshHome(t, `{"chrome-arg":["`+strings.Join(want, `","`)+`"]}`)
	for _, variable := range []string{"", strings.Join(want, " "), strings.Join(want, ","), " " + strings.Join(want, ",\n ")} {
		t.Setenv("TABPROOF_CHROME_ARG", variable)
		if got := mustLoad(t, nil).Get().ChromeArgs; !slices.Equal(got, want) {
			t.Errorf("with the variable %q: got %q", variable, got)
		}
	}
}

func TestProxySpellings(t *testing.T) {
	for text, want := range map[string]string{
		"proxy.example:3128": "http://proxy.example:3128", "HTTPS://proxy.example/": "https://proxy.example:443",
		"socks5://[::1]": "socks5://[::1]:1080",
		"ftp://a:21":     "", "http://": "", "a:0": "", "a:99999": "", "a:b": "", "a:1:2": "", "http://a/proxy.pac": "", "a;b": "", "a b": "",
	} {
		var v Values
		if err := parseProxy(&v, text); v.Proxy != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v; want %q", text, v.Proxy, err, want)
		}
	}
}

func TestBadChromeArgs(t *testing.T) {
	freshHome(t, "")
	for text, want := range map[string]string{
		"no-sandbox": "--name=value", "--a --b": "at a time", "--a,--b": "at a time", "--": "--name=value",
		"--user-data-dir=/tmp/x": "--home", "--remote-debugging-pipe": "leave it out",
	} {
		if _, err := Load(Given{"chrome-arg": {text}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestAProxysPasswordIsRefusedAndNeverShown(t *testing.T) {
	freshHome(t, "")
	rapid.Check(t, func(t *rapid.T) {
		password := "s3cret" + rapid.StringMatching(`[@/:#?%= \na-z]{0,8}`).Draw(t, "middle") + "s3cret"
		address := rapid.SampledFrom([]string{"", "http://", "socks5://"}).Draw(t, "scheme") + "ada:" + password + "@proxy.example:8080"
		for name, text := range map[string]string{"proxy": address, "chrome-arg": "--proxy-server=" + address} {
			if _, err := Load(Given{name: {text}}); err == nil || strings.Contains(err.Error(), "s3cret") || !strings.Contains(err.Error(), "password") {
				t.Fatalf("%s: got %v", text, err)
			}
		}
	})
}

// Chrome runs whatever program --renderer-cmd-prefix names, and a proxy sees every page.
func TestTheDashboardCannotChangeTheLaunchSettings(t *testing.T) {
	freshHome(t, "")
	s := mustLoad(t, nil)
	for name, text := range map[string]string{"chrome-arg": "--mute-audio", "proxy": "localhost:8080", "ignore-https-errors": "true"} {
		changes := map[string]string{name: text}
		if _, err := s.Preview(changes); err == nil || s.Save(t.Context(), changes) == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

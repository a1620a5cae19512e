package commands

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"tabproof/test/harness"
)

func TestAHugeFileIsRefused(t *testing.T) {
	u := harness.NewUser(t)
	// The file is sparse, so it takes no room on the disk.
	huge := func(path string) string {
		t.Helper()
		if err := errors.Join(os.WriteFile(path, []byte("{"), 0o600), os.Truncate(path, 2<<30)); err != nil {
			t.Fatal(err)
		}
		return path
	}
	file := huge(filepath.Join(u.Dir, "huge.json"))
	for _, args := range [][]string{{"mcp", "--storage-state", file}, {"mcp", "--secrets", file}, {"run", file}} {
		u.Run(t, args...).Want(t, 2, "huge.json", "larger than the limit")
	}
	huge(filepath.Join(u.Home, "key"))
	u.Run(t, "serve").Want(t, 2, "key", "larger than the limit")
	huge(filepath.Join(u.Home, "settings.json"))
	u.Run(t, "mcp").Want(t, 2, "settings.json", "larger than the limit")
}

func TestTheDraftsOfAKilledProcessAreRemoved(t *testing.T) {
	u := harness.NewUser(t)
	stays := map[string]bool{
		"../home/.writing-1": false, "../home/flows/old/.writing-2": false, "out/.writing-3": false,
		"out/.writing-guide": true, "out/.writing-4": true,
	}
	for name := range stays {
		path, old := u.Write(t, name, "{"), time.Now().Add(-time.Hour)
		if name == "out/.writing-4" {
			continue // Another process is writing it.
		}
		if err := os.Chtimes(path, old, old); err != nil {
			t.Fatal(err)
		}
	}
	u.Run(t, "sweep", harness.NewSite(t, harness.Pages{"/": "<button disabled>Go</button>"}).URL, "--junit", "out/report.xml").Want(t, 0)
	for name, want := range stays {
		if _, err := os.Stat(filepath.Join(u.Dir, name)); (err == nil) != want {
			t.Errorf("%s: got %v, want it to stay: %t", name, err, want)
		}
	}
}

func TestAStorageStateSaysWhatItLoses(t *testing.T) {
	site, u := harness.NewSite(t, harness.Pages{"/": `<script>document.write("<h1>Has " + document.cookie + " " + localStorage.a + "</h1>")</script>`}), harness.NewUser(t)
	start := func(cookie string) *harness.Product {
		const where = `"domain":"127.0.0.1","path":"/"`
		state := fmt.Sprintf(`{"cookies":[{"name":"firefox","value":"1",%[1]s,"sameSite":"None","secure":false},{%[2]s,"value":"hush",%[1]s}],
			"origins":[{"origin":%[3]q,"localStorage":[{"name":"a","value":"b"}],"indexedDB":[{"name":"auth"}]},{"origin":%[4]q,"indexedDB":[]}]}`,
			where, cookie, site.URL, site.Other)
		return harness.Start(t, harness.Options{User: u, Flags: []string{"--storage-state", u.Write(t, "state.json", state)}})
	}
	p := start(`"name":"old","expires":1000`)
	p.Call(t, "browser_open", harness.Args{"url": site.URL}).Want(t, "pass").
		Shows(t, "Has firefox=1 b", "indexedDB of "+site.URL, `\"old\" of 127.0.0.1, which has expired`).Hides(t, "hush", site.Other)
	p.Process.Stop(t).Want(t, 0, "indexedDB of "+site.URL)
	start(`"name":"a;b"`).Call(t, "browser_open", harness.Args{"url": site.URL}).Want(t, "error/bad_storage_state").Shows(t, `\"a;b\"`).Hides(t, "hush")
}

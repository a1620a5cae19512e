package cdp

import (
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"tabproof/test/harness"
)

func TestContextStartsFromStorageAndSavesIt(t *testing.T) {
	site := harness.NewSite(t, nil)
	var visits atomic.Int32
	site.Handle("/{$}", func(w http.ResponseWriter, _ *http.Request) { visits.Add(1); _, _ = w.Write([]byte("<p>")) })
	ctx := patient(t)
	state := &Storage{
		Cookies: []Cookie{{Name: "login", Value: "ada", Domain: "127.0.0.1", Path: "/", Expires: -1, HTTPOnly: true, SameSite: "Lax"}},
		Origins: []OriginStorage{{site.URL, []Item{{"length", `"</script>`}}}, {site.Other, []Item{{"other", "1"}}}},
	}
	apart, err := withEvalAgent(t, common).NewContext(ctx, state)
	check(t, err)
	tab, err := apart.NewTab(ctx)
	check(t, err)
	check(t, tab.Seed(ctx, site.URL, nil, []Item{{"step", "2"}}))
	d := drive(t, tab)
	d.seen = len(d.lines())
	d.load(site.URL)
	d.wantValue(`[localStorage.getItem("length"), sessionStorage.step, history.length]`, `["</script> 2 2]`)
	if cookie, agent, err := d.Identity(ctx, site.URL+"/file"); cookie != "login=ada" || !strings.Contains(agent, "Chrome") || err != nil {
		t.Errorf("Identity = %q, %q, %v", cookie, agent, err)
	}
	blank(t, common).load(site.URL).wantValue(`localStorage.getItem("length")`, "<nil>")

	d.eval(`localStorage.setItem("new", "yes")`)
	state.Origins[0].LocalStorage = append(state.Origins[0].LocalStorage, Item{"new", "yes"})
	saved, err := apart.Storage(ctx)
	check(t, err)
	file := filepath.Join(t.TempDir(), ".auth", "state.json")
	check(t, saved.Write(file))
	if read, err := ReadStorage(file); !reflect.DeepEqual(read, state) {
		t.Errorf("saved %+v (%v), want %+v", read, err, state)
	}
	if n := visits.Load(); n != 2 {
		t.Errorf("the site was asked %d times, want only the two visits", n)
	}
	check(t, apart.Close(ctx))
	if !closed(tab.Done()) {
		t.Error("the tab outlived its context")
	}
}

func TestBadStorage(t *testing.T) {
	file := filepath.Join(t.TempDir(), "state.json")
	for _, content := range []string{``, `[]`, `{}`, `{"cookies":[{"name":"a"}]}`, `{"origins":[{"origin":"file:///"}]}`} {
		check(t, os.WriteFile(file, []byte(content), 0o600))
		_, err := ReadStorage(file)
		wantReason(t, err, badStorage)
	}
	check(t, os.WriteFile(file, []byte("\ufeff"+`{"cookies":[]}`), 0o600))
	_, err := ReadStorage(file)
	check(t, err)
	_, err = common.NewContext(patient(t), &Storage{Cookies: []Cookie{{Name: "a;b", Domain: "localhost"}}})
	wantReason(t, err, badStorage)
}

func TestStorageOfFormat1OpensWhole(t *testing.T) {
	const sample = "testdata/format1/storage.json"
	state, err := ReadStorage(sample)
	check(t, err)
	again := filepath.Join(t.TempDir(), "storage.json")
	check(t, state.Write(again))
	want, err := os.ReadFile(sample)
	check(t, err)
	if got, err := os.ReadFile(again); err != nil || string(got) != string(want) {
		t.Errorf("read and written again, it is %s (%v)", got, err)
	}
}

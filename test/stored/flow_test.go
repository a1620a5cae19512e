package stored

import (
	"fmt"
	"net/http"
	"testing"

	"tabproof/test/harness"
)

const formPage = `<label>Name <input id=n></label><button id=b onclick="fetch('/api/store%s', {method: 'POST', body: n.value})">Add</button>`

func shelf(query string) harness.Pages {
	return harness.Pages{"/": fmt.Sprintf(formPage, query), "/list": "<h1>Shelf</h1><p>{STORED}</p>"}
}

func TestARecordedFlowProvesItsWriteOnAnotherSite(t *testing.T) {
	site, other := harness.NewSite(t, shelf("")), harness.NewSite(t, shelf(""))
	p := harness.Start(t, harness.Options{})
	p.Open(t, site.URL)
	p.Call(t, "browser_act", `{"steps":[{"action":"fill","target":"label=Name","value":"Blue teapot"},
		{"action":"click","target":"#b","timeout_ms":4000,"expect":[{"stored":"`+site.URL+`/list?q=Blue+teapot","text":"Blue teapot"}]}]}`).Want(t, "pass/expected")
	p.Call(t, "flow_save", `{"name":"add","from_history":2}`).Want(t, "reply")
	exported := p.Run(t, "flow", "export", "add").Want(t, 0, `"Blue teapot ${unique}"`, `"/list?q=${NAME}"`).Stdout
	file := p.Write(t, "add.json", exported)
	p.Run(t, "run", file, "--base-url", other.URL, "--param", "NAME=Cups & saucers").Want(t, 0)
	other.Show(shelf("?drop=1"), nil)
	p.Run(t, "run", file, "--base-url", other.URL, "--param", "NAME=Cups & saucers").Want(t, 1, "not_stored")
}

func TestRepeatAndResume(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{
		"/":     `<button id=b onclick="fetch('/api/200', {method: 'POST'}).then(() => o.append('x'))">Add</button><p id=o></p>`,
		"/slow": `<input id=n value=Tea><button id=b onclick="fetch('/api/store?delay=1500', {method: 'POST', body: 'Blue teapot'})">Add</button><p id=o>Has {STORED}</p>`})
	serve(site, "/count", func(*http.Request) string { return fmt.Sprint("<p>Count ", site.Writes()) })
	p := harness.Start(t, harness.Options{})
	repeat := func(checks string) string {
		site.ResetWrites()
		return p.WriteFlow(t, "more", site.URL, `{"action":"click","target":"#b","repeat":5,"timeout_ms":2500,"expect":[`+checks+`]}`)
	}
	p.Run(t, "run", repeat(`{"text":"xxx"},{"stored":"/count","text":"Count 3"}`)).Want(t, 0)
	p.Run(t, "run", repeat(`{"stored":"/count","text":"Count 1"}`)).Want(t, 0)
	p.Run(t, "run", repeat(`{"stored":"/missing","text":"Count 1"}`)).Want(t, 1, "not_stored")
	if n := site.Writes(); n != 0 {
		t.Errorf("%d writes were sent on the word of a page that could not be read", n)
	}

	p.Open(t, site.URL+"/slow")
	p.Call(t, "browser_act", add(".", 400)).Want(t, "ambiguous/still_pending")
	ref := p.Call(t, "browser_snapshot", `{}`).Ref(t, "Add")
	p.Call(t, "browser_expect", `{"expect":[{"stored":".","of":"`+ref+`","eq":"Add"}]}`).Want(t, "pass/expected").Shows(t, "Blue teapot")
}

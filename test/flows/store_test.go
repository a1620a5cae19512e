package flows

import (
	"encoding/xml"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"tabproof/test/harness"
	"tabproof/web"
)

func startShop(t *testing.T) (*web.Shop, string) {
	shop := web.NewShop(web.ShopOptions{})
	server := httptest.NewServer(shop)
	t.Cleanup(server.Close)
	return shop, server.URL
}

type junitReport struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Cases    []struct {
		Name    string `xml:"name,attr"`
		Failure string `xml:"failure"`
	} `xml:"testsuite>testcase"`
}

func readJUnit(t *testing.T, u *harness.User, name string) (report junitReport) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(u.Dir, name))
	if err == nil {
		err = xml.Unmarshal(data, &report)
	}
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestFlowIsRecordedHealsAndCatchesABug(t *testing.T) {
	shop, url := startShop(t)
	p := harness.Start(t, harness.Options{})
	act := func(args harness.Args) harness.Reply { return p.Call(t, "browser_act", args).Want(t, "pass") }
	home := p.Call(t, "browser_open", harness.Args{"url": url}).Want(t, "pass")
	act(harness.Args{"action": "click", "target": home.Ref(t, "Add Sencha"), "expect": `[{"text":"Sencha added"}]`})
	cart := act(harness.Args{"action": "click", "target": `a[href="/cart"]`, "expect": `[{"url":"/cart"}]`, "snapshot": true})
	act(harness.Args{"action": "fill", "target": cart.Ref(t, "Email"), "value": "ann@example.com",
		"expect": harness.Args{"of": cart.Ref(t, "Pay"), "read": "enabled"}})
	act(harness.Args{"action": "click", "target": `role=button[name="Pay"]`, "expect": `[{"text":"Thank you"}]`})
	p.Call(t, "flow_save", `{"name":"buy","task":"Order a tea","from_history":5}`).Want(t, "reply").Shows(t, `"draft"`, `["EMAIL"]`).Hides(t, "left out")

	shown := p.Run(t, "flow", "show", "buy").Want(t, 0, "${EMAIL}", `"anchors"`, `"read": "enabled"`, "Thank you")
	harness.WantNowhere(t, shown.Stdout, []string{filepath.Join(p.Home, "flows")}, `"`+cart.Ref(t, "Pay")+`"`, `"`+home.Ref(t, "Add Sencha")+`"`)
	p.Call(t, "flow_list", nil).Hides(t, `"buy"`)
	p.Call(t, "flow_get", `{"name":"buy"}`).Want(t, "error/flow_not_enabled")
	p.Call(t, "flow_run", `{"name":"buy"}`).Want(t, "error/flow_not_enabled")
	p.Call(t, "flow_save", `{"name":"buy","notes":"x","enabled":true}`).Want(t, "error/bad_argument")
	p.Run(t, "run", "buy").Want(t, 2, "tabproof flow enable buy", "buy@1")

	p.Run(t, "flow", "enable", "buy").Want(t, 0, "buy@1")
	p.Call(t, "flow_list", harness.Args{"url": url + "/cart", "query": "order"}).Shows(t, `"buy"`, `"params":["EMAIL"]`)
	p.Call(t, "browser_open", harness.Args{"url": url}).Shows(t, "flow_run): buy")
	p.Call(t, "flow_run", `{"name":"buy","params":{"EMAL":"x"}}`).Want(t, "error/bad_argument").Shows(t, "no parameter", "EMAIL")
	const again = `{"name":"buy","params":{"EMAIL":"bo@example.com"}}`
	p.Call(t, "flow_run", again).Want(t, "pass/expected").Shows(t, "5. click")
	run := []string{"run", "buy", "--param", "EMAIL=cy@example.com", "--junit", "out/flows.xml"}
	if out := p.Run(t, run...).Want(t, 0, "PASS buy"); strings.Contains(out.Stdout, "healed") {
		t.Errorf("nothing needed healing:\n%s", out.Stdout)
	}

	shop.Set(web.ShopOptions{Labels: map[string]string{"Pay": "Place order"}})
	p.Run(t, run...).Want(t, 0, "PASS buy", "step 5 was healed by anchor")
	if got := shop.Orders(); got != 4 {
		t.Errorf("four runs placed %d orders", got)
	}

	shop.Set(web.ShopOptions{BrokenCheckout: true})
	p.Run(t, run...).Want(t, 1, "FAIL buy", "step 5 of 5", `expected:   text "Thank you"`, "actual:", "POST /api/orders: 50", "out/buy.png")
	if r := readJUnit(t, p.User, "out/flows.xml"); r.Tests != 1 || r.Failures != 1 || !strings.Contains(r.Cases[0].Failure, "/api/orders") {
		t.Errorf("the report is %+v", r)
	}
	if image, err := os.ReadFile(filepath.Join(p.Dir, "out/buy.png")); err != nil || http.DetectContentType(image) != "image/png" {
		t.Errorf("the screenshot is not a PNG: %v", err)
	}

	p.Call(t, "flow_run", again).Want(t, "fail/page_error")
	p.Call(t, "flow_run", again).Want(t, "fail/page_error").Hides(t, "suspected")
	p.Call(t, "flow_list", `{"query":"order"}`).Shows(t, `"suspected":true`)
	shop.Set(web.ShopOptions{})
	p.Call(t, "flow_run", again).Want(t, "pass").Shows(t, "suspected")
	p.Call(t, "flow_get", `{"name":"buy"}`).Want(t, "reply").Hides(t, "suspected")
}

func TestBundledFlows(t *testing.T) {
	_, url := startShop(t)
	p := harness.Start(t, harness.Options{})
	p.Run(t, "run", "demo_shop_checkout", "demo_shop_sign_in", "--base-url", url, "--param", "PASSWORD="+web.ShopPassword).Want(t, 0, "2 passed")
	p.Run(t, "run", "site_search", "--param", "QUERY=a", "--param", "RESULT=b").Want(t, 2, "--base-url")

	plain := harness.NewSite(t, harness.Pages{
		"/": `<form action="/found"><input name="q"></form>`, "/found": `Results for green`,
		"/login": `<form action="/account" onsubmit="this.w.remove()"><input name="n"><input type="password" name="w"><button>Go</button></form>`, "/account": `Your account`})
	signIn := func(password string) harness.Args {
		return harness.Args{"name": "sign_in", "params": harness.Args{"USERNAME": web.ShopEmail, "PASSWORD": password, "WELCOME": "Your account"}}
	}
	p.Open(t, url+"/login")
	p.Call(t, "flow_run", signIn("wrong-password")).Want(t, "fail").Hides(t, "wrong-password")
	for _, site := range []string{url, plain.URL} {
		p.Open(t, site)
		p.Call(t, "flow_run", `{"name":"site_search","params":{"QUERY":"green","RESULT":"Results for green"}}`).Want(t, "pass")
		p.Open(t, site+"/login")
		p.Call(t, "flow_run", signIn(web.ShopPassword)).Want(t, "pass")
	}
}

func TestFlowInAPersonsTab(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/users/42": `<button onclick="this.textContent='Locked'">Lock</button>`})
	p := harness.Start(t, harness.Options{Mode: harness.Pasted})
	tab := p.Open(t, site.URL+"/users/42")
	p.Call(t, "flow_save", harness.Args{"name": "lock", "site": site.URL, "path": "/users",
		"steps": `[{"action":"click","target":"text=Lock","expect":[{"text":"Locked"}]}]`}).Want(t, "reply")
	p.Run(t, "flow", "enable", "lock").Want(t, 0)
	if reply := p.Call(t, "flow_run", `{"name":"lock"}`).Want(t, "pass"); reply.Tab != tab {
		t.Errorf("it ran in %s, not %s", reply.Tab, tab)
	}
}

func TestFlowImportAndExport(t *testing.T) {
	u := harness.NewUser(t)
	flow := func(name string) string { return fmt.Sprintf(`{"format":1,"name":%q,"notes":"<b> é"}`, name) }
	u.Write(t, "mine/a.json", flow("a"))
	u.Write(t, "mine/deep/b.json", flow("b"))
	u.Write(t, "repo/flows/c.json", flow("c"))
	u.Write(t, "repo/elsewhere.json", flow("elsewhere"))
	git := exec.CommandContext(t.Context(), "sh", "-c", "git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm flows")
	git.Dir, git.Env = filepath.Join(u.Dir, "repo"), u.Env
	if output, err := git.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	site := harness.NewSite(t, harness.Pages{"/page": "<h1>Flows</h1>"})
	site.Handle("/d.json", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, flow("d")) })

	u.Run(t, "flow", "import", "mine", site.URL+"/page", site.URL+"/api/404?token=hidden").Want(t, 2, "web page", "/api/404: the server answered 404", "nothing was imported")
	u.Run(t, "flow", "show", "a").Want(t, 2, "no flow named a")
	u.Run(t, "flow", "import", "mine", "file://"+git.Dir+"#flows", site.URL+"/d.json").Want(t, 0, "a@1: draft", "b@1: draft", "c@1: draft", "d@1: draft")
	u.Run(t, "flow", "show", "elsewhere").Want(t, 2)
	u.Run(t, "flow", "enable", "a", "b").Want(t, 0)
	u.Run(t, "flow", "import", "mine/a.json").Want(t, 0, "a@1: enabled")
	u.Run(t, "flow", "disable", "b").Want(t, 0)
	u.Run(t, "flow", "delete", "c").Want(t, 0)
	u.Run(t, "flow", "list").Want(t, 0, "disabled", "draft", "bundled")
	u.Run(t, "flow", "export", "a").Want(t, 0, `"notes": "<b> é"`)
	u.Run(t, "flow", "export", "--all", "backup").Want(t, 0)
	harness.NewUser(t).Run(t, "flow", "import", filepath.Join(u.Dir, "backup")).Want(t, 0, "imported a@1: draft\nimported b@1: draft\nimported d@1: draft\nRead")
}

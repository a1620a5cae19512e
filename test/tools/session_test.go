package tools

import (
	"testing"

	"tabproof/test/harness"
)

func TestSessionsKeepUsersApart(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": `<input id=name><p id=who></p>
		<button id=in onclick="document.cookie = 'u=' + document.all.name.value; localStorage.u = document.all.name.value; show()">Sign in</button>
		<a id=popup href=/ target=_blank>Popup</a> <a id=report href=/report.csv>Report</a> <button id=ask onclick="who.textContent = 'Sure: ' + confirm('Go?')">Ask</button>
		<a id=away href={OTHER}/>Away</a>
		<script>const show = () => who.textContent = 'cookie [' + document.cookie + '] storage [' + (localStorage.u ?? '') + ']'; show()</script>`})
	p := harness.Start(t, harness.Options{Flags: []string{"--allow-origin", site.URL}})
	const nobody, alice, bob = "cookie [] storage []", "cookie [u=alice] storage [alice]", "cookie [u=bob] storage [bob]"
	open := func(args harness.Args, shows string) harness.Reply {
		t.Helper()
		args["url"] = site.URL
		reply := p.Call(t, "browser_open", args).Want(t, "pass")
		p.Call(t, "browser_read", `{"values":[{"of":"#who"}]}`).Shows(t, shows)
		return reply
	}
	signIn := func(name, shows string) {
		t.Helper()
		p.Call(t, "browser_act", harness.Args{"action": "fill", "target": "#name", "value": name}).Want(t, "pass")
		p.Call(t, "browser_act", harness.Args{"action": "click", "target": "#in", "expect": []harness.Args{{"stored": ".", "text": shows}}}).Want(t, "pass")
	}

	own := open(harness.Args{}, nobody).Tab
	first := open(harness.Args{"session": "alice"}, nobody).Tab
	signIn("alice", alice)
	second := open(harness.Args{"session": "bob"}, nobody).Tab
	signIn("bob", bob)
	if again := open(harness.Args{"session": "alice"}, alice).Tab; again != first || first == own || second == first {
		t.Errorf("the tabs are %s, %s for alice, %s for bob, and %s for alice again", own, first, second, again)
	}
	open(harness.Args{}, alice).Shows(t, "in session alice")
	open(harness.Args{"tab": own}, nobody)
	p.Call(t, "browser_open", harness.Args{"url": site.URL, "tab": own, "session": "bob"}).Want(t, "error/bad_argument").Shows(t, "leave out tab")
	p.Call(t, "browser_open", harness.Args{"url": site.URL, "session": "bob", "via": "extension"}).Want(t, "error/unsupported").Shows(t, "leave out via")

	p.Call(t, "browser_tabs", harness.Args{"action": "close", "tab": second})
	open(harness.Args{"session": "bob"}, bob)
	p.Call(t, "browser_act", `{"action":"click","target":"#report","expect":[{"download":"report.csv"}]}`).Want(t, "pass")
	p.Call(t, "browser_act", `{"action":"click","target":"#ask","dialog":"accept","expect":[{"text":"Sure: true"}]}`).Want(t, "pass")
	p.Call(t, "browser_act", `{"action":"click","target":"#away"}`).Want(t, "fail/origin_blocked")
	p.Call(t, "browser_act", `{"action":"click","target":"#popup","expect":[{"new_tab":"/"}]}`).Want(t, "pass")
	popup := p.AwaitTabs(t, 4)[3].ID
	p.Call(t, "browser_expect", harness.Args{"tab": popup, "expect": []harness.Args{{"text": bob}}}).Want(t, "pass")
	p.Call(t, "browser_tabs", nil).Shows(t, `"id":"`+popup+`","kind":"managed","session":"bob"`, `"id":"`+own+`","kind":"managed","url"`)
}

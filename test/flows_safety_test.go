package test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"tabproof/test/harness"
)

// flowsEcho repeats what was typed in every way that it can.
const flowsEcho = `<form onsubmit="event.preventDefault(); echo(this.key.value)"><label>Key <input name=key></label><button>Go</button></form>
<div id=out></div><script>async function echo(v) {
	document.title = v; console.error('bad key ' + JSON.stringify(v)); alert(v)
	out.innerHTML = '<p role=alert></p><a>link</a>'
	out.firstChild.textContent = 'Refused ' + v + ' ' + encodeURI(v) + ' ' + new URLSearchParams({v}) + ' ' + 'x'.repeat(40) + (v + ' ').repeat(30)
	out.lastChild.href = '/' + encodeURIComponent(v)
	history.pushState(0, '', '/at/' + encodeURIComponent(v) + '?k=' + encodeURIComponent(v))
	await fetch('/api/500?k=' + encodeURIComponent(v), {method: 'POST'}); throw new Error(v)
}</script>`

func TestSecretsAreMaskedEverywhere(t *testing.T) {
	const secret = `Zq7x p@ss/"&é-Wv9k`
	site, u := harness.NewSite(t, harness.Pages{"/": flowsEcho}), harness.NewUser(t)
	steps := func(name string) string {
		return `{"action":"fill","target":"label=Key","value":"${` + name + `}"},{"action":"click","target":"text=Go","expect":[{"text":"Hello ${` + name + `}"}]}`
	}
	flowsFile(t, u, "key", site.URL, steps("API_TOKEN"))
	var seen strings.Builder
	for _, report := range [][]string{{"--json"}, {"--junit", "out/flows.xml"}} {
		out := u.Run(t, append([]string{"run", "flows", "--full-urls", "--debug", "--param", "API_TOKEN=" + secret}, report...)...).Want(t, 1, "Refused ***")
		seen.WriteString(out.Stdout + out.Stderr)
	}

	secrets := u.Write(t, "secrets.json", fmt.Sprintf(`{"KEY":{"value":%q,"origin":%q}}`, secret, site.URL))
	p := harness.Start(t, harness.Options{User: u, Flags: []string{"--secrets", secrets, "--full-urls", "--debug", "--allow-eval"}})
	p.Open(t, site.Other)
	p.Call(t, "browser_act", `{"action":"fill","target":"label=Key","value":"${KEY}"}`).Want(t, "fail/origin_blocked")
	p.Call(t, "browser_act", harness.Args{"action": "open", "value": site.Other + "/?k=${KEY}"}).Want(t, "fail/origin_blocked")
	p.Call(t, "browser_expect", `{"expect":[{"of":"label=Key","read":"value","eq":""}]}`).Want(t, "pass")
	p.Open(t, site.URL)
	seen.WriteString(p.Call(t, "browser_act", `{"steps":[`+steps("KEY")+`]}`).Want(t, "fail/page_error").Shows(t, "Refused ***").Text)
	for _, read := range []string{"title", "url", "content", "html", "links", "console", "requests", "js:document.forms[0].key.value"} {
		seen.WriteString(p.Call(t, "browser_read", harness.Args{"values": []harness.Args{{"name": "v", "read": read}}}).Shows(t, "***").Text)
	}
	seen.WriteString(p.Call(t, "browser_snapshot", nil).Text + p.Call(t, "browser_tabs", `{"action":"list"}`).Text)
	p.Call(t, "flow_save", `{"name":"kept","from_history":2}`).Want(t, "reply").Shows(t, `["KEY"]`)
	p.Call(t, "flow_save", harness.Args{"name": "leak", "steps": []harness.Args{{"action": "type", "value": secret}}}).Want(t, "error").Shows(t, "never stores")
	seen.WriteString(p.Process.Stop(t).Stderr)
	flowsNowhere(t, seen.String(), []string{u.Home, filepath.Join(u.Dir, "out")}, "Zq7x", "Wv9k")
}

// Dropping an address's query must not split a secret, and leave half of it unmasked.
func TestASecretInAnAddressIsMaskedWhole(t *testing.T) {
	for _, secret := range []string{"Zq7x?Wv9k", "Zq7x#Wv9k", "Zq7x)Wv9k"} {
		t.Run(secret, func(t *testing.T) {
			site, u := harness.NewSite(t, harness.Pages{"/": `<input aria-label=Key><a id=link></a><button onclick="echo(document.querySelector('input').value)">Go</button>
			<script>function echo(v) {
				const both = location.origin + '/' + v + ' ' + location.origin + '/?k=' + v
				document.title = link.textContent = both; console.log(both)
				link.href = '/' + v; history.pushState(0, '', '/' + v)
			}</script>`}), harness.NewUser(t)
			secrets := u.Write(t, "secrets.json", fmt.Sprintf(`{"KEY":{"value":%q,"origin":%q}}`, secret, site.URL))
			p := harness.Start(t, harness.Options{User: u, Flags: []string{"--secrets", secrets, "--allow-origin", site.URL, "--allow-origin", site.Other}})
			p.Open(t, site.URL)
			var seen strings.Builder
			for _, address := range []string{site.Other, strings.Replace(site.URL, "http:", "https:", 1)} {
				seen.WriteString(p.Call(t, "browser_act", harness.Args{"action": "open", "value": address + "/${KEY}"}).Want(t, "fail/origin_blocked").Text)
			}
			seen.WriteString(p.Call(t, "browser_act", `{"steps":[{"action":"fill","target":"label=Key","value":"${KEY}"},{"action":"click","target":"text=Go"}]}`).Want(t, "pass").Text)
			reads := []string{"links", "console"}
			if !strings.Contains(secret, "?") { // The page, which knows no secret, cuts this read at the "?".
				reads = append(reads, "url")
			}
			for _, read := range reads {
				seen.WriteString(p.Call(t, "browser_read", harness.Args{"values": []harness.Args{{"name": "v", "read": read}}}).Text)
			}
			seen.WriteString(p.Call(t, "browser_snapshot", nil).Text + p.Call(t, "browser_tabs", `{"action":"list"}`).Text)
			p.Process.Stop(t)
			flowsNowhere(t, seen.String(), []string{u.Home}, "Zq7x", "Wv9k")
		})
	}
}

func TestOnlyAllowedOriginsAreReached(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": `<a href="{OTHER}/away">Link</a> <a href="{OTHER}/away" target=_blank>Tab</a>
		<a href="/api/302?to={OTHER}/away">Redirect</a> <a href="/api/302?to={OTHER}/away" target=_blank>Both</a>
		<button onclick="location = '{OTHER}/away'">Script</button> <form method=post action="{OTHER}/away"><button>Form</button></form>
		<iframe src="{OTHER}/framed"></iframe> <a href="/blank">Home</a>`, "/framed": `<button onclick="this.textContent = 'Hit'">Inside</button>`})
	var reached atomic.Int32
	site.Handle("/away", func(http.ResponseWriter, *http.Request) { reached.Add(1) })
	p := harness.Start(t, harness.Options{Flags: []string{"--allow-origin", site.URL}})
	for _, url := range []string{site.Other + "/away", site.URL + "/api/302?to=" + site.Other + "/away"} {
		p.Call(t, "browser_open", harness.Args{"url": url}).Want(t, "fail/origin_blocked")
	}
	for _, target := range []string{"text=Link", "text=Tab", "text=Redirect", "text=Both", "text=Script", "text=Form", "iframe >> text=Inside"} {
		t.Run(target, func(t *testing.T) {
			p.Open(t, site.URL)
			p.Call(t, "browser_act", harness.Args{"action": "click", "target": target}).Want(t, "fail/origin_blocked")
		})
	}
	p.Call(t, "browser_open", harness.Args{"url": site.Other, "new_tab": true}).Want(t, "fail/origin_blocked") // and the tab in use stays
	p.Call(t, "browser_snapshot", `{"target":"iframe"}`).Want(t, "error/origin_blocked")
	p.Call(t, "browser_act", `{"action":"open","value":"/blank"}`).Want(t, "pass")
	flowsFile(t, p.User, "away", site.Other+"/away", `{"action":"reload"}`)
	p.Run(t, "run", "flows", "--allow-origin", site.URL).Want(t, 1, "origin_blocked")
	if n := reached.Load(); n != 0 {
		t.Errorf("the other origin got %d requests", n)
	}
}

const flowsRisky = `<script>const send = b => fetch('/api/200', {method: 'POST'}).then(() => b.textContent += '!')</script>
<button onclick="send(this)">Like</button> <button onclick="send(this)">Delete</button> <button onclick="send(this)">Payer</button>
<form onsubmit="event.preventDefault(); send(this.lastChild)"><input aria-label=Name><button>Save</button></form>`

func TestRefsOnlyLeavesFlowsAlone(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": flowsRisky})
	p := harness.Start(t, harness.Options{Flags: []string{"--refs-only"}})
	page := p.Call(t, "browser_open", harness.Args{"url": site.URL})
	p.Call(t, "browser_act", `{"action":"click","target":"text=Like"}`).Want(t, "error/refs_only")
	p.Call(t, "browser_act", harness.Args{"action": "click", "target": page.Ref(t, "Like")}).Want(t, "pass")
	p.Call(t, "flow_save", `{"name":"like","from_history":2}`).Want(t, "reply")
	p.Run(t, "flow", "enable", "like").Want(t, 0)
	p.Call(t, "flow_run", `{"name":"like"}`).Want(t, "pass")
}

func flowsWantWrites(t *testing.T, site *harness.Site, want int) {
	t.Helper()
	if got := site.Writes(); got != want {
		t.Errorf("the site got %d writes, want %d", got, want)
	}
	site.ResetWrites()
}

func TestAPersonConfirmsRiskySteps(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": flowsRisky})
	answers, questions := make(chan harness.Args, 1), make(chan string, 10)
	p := harness.Start(t, harness.Options{Flags: []string{"--confirm", "risky"}, Client: harness.ClientOptions{Elicit: func(params harness.Args) harness.Args {
		questions <- fmt.Sprint(params["message"])
		select {
		case answer := <-answers:
			return answer
		default:
			return harness.Args{"action": "cancel"}
		}
	}}})
	p.Open(t, site.URL)
	p.Call(t, "browser_act", `{"action":"click","target":"text=Like"}`).Want(t, "pass")
	flowsWantWrites(t, site, 1)
	const remove = `{"action":"click","target":"text=Delete"}`
	for _, no := range []harness.Args{{"action": "decline"}, {"action": "accept", "content": harness.Args{"approve": false}}} {
		answers <- no
		p.Call(t, "browser_act", remove).Want(t, "fail/not_confirmed").Shows(t, `"acted":false`)
	}
	for _, submit := range []string{`{"action":"click","target":"text=Save"}`, `{"action":"press","target":"input","value":"Enter"}`, `{"action":"type","target":"input","value":"a\n"}`} {
		p.Call(t, "browser_act", submit).Want(t, "fail/not_confirmed")
	}
	p.Call(t, "browser_act", `{"steps":[{"action":"focus","target":"text=Delete"},{"action":"press","value":"Space"}]}`).Want(t, "fail/not_confirmed")
	p.Call(t, "browser_act", `{"action":"click","target":"text=Delete","approve":true}`).Want(t, "error/bad_argument")
	flowsWantWrites(t, site, 0)
	answers <- harness.Args{"action": "accept", "content": harness.Args{"approve": true}}
	p.Call(t, "browser_act", remove).Want(t, "pass")
	flowsWantWrites(t, site, 1)
	if question := <-questions; !strings.Contains(question, "Delete") || !strings.Contains(question, site.URL) {
		t.Errorf("the question was %q", question)
	}

	flowsFile(t, p.User, "remove", site.URL, remove)
	p.Run(t, "run", "flows", "--confirm", "risky").Want(t, 1, "not_confirmed", "not a terminal")
	flowsWantWrites(t, site, 0)
}

// On the newest protocol a question ends the call, which the client then repeats.
func TestConfirmingByRoundTripSendsEachStepOnce(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": flowsRisky})
	p := harness.Start(t, harness.Options{Flags: []string{"--confirm", "risky"}})
	p.Open(t, site.URL)
	call := func(state, action string) (next, text string) {
		var reply struct {
			RequestState string
			Content      []struct{ Text string }
		}
		p.RPC(t, "tools/call", harness.Args{"name": "browser_act",
			"arguments":    harness.Args{"steps": `[{"action":"click","target":"text=Like"},{"action":"click","target":"text=Delete"},{"action":"click","target":"text=Payer"}]`},
			"requestState": state, "inputResponses": harness.Args{"approval": harness.Args{"action": action, "content": harness.Args{"approve": true}}},
			"_meta": harness.Args{"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientInfo": harness.Args{"name": "test", "version": "1"},
				"io.modelcontextprotocol/clientCapabilities": harness.Args{"elicitation": harness.Args{}}}}, &reply)
		return reply.RequestState, fmt.Sprint(reply.Content)
	}
	// An answer that comes before its question counts for nothing.
	first, _ := call("", "accept")
	flowsWantWrites(t, site, 1)
	second, _ := call(first, "accept")
	flowsWantWrites(t, site, 1)
	for _, state := range []string{first, "made-up"} {
		if _, text := call(state, "accept"); !strings.Contains(text, "not_confirmed") {
			t.Errorf("the token %q gave %s", state, text)
		}
	}
	if _, text := call(second, "decline"); !strings.Contains(text, "not_confirmed") || !strings.Contains(text, "3. click") {
		t.Errorf("the last reply is %s", text)
	}
	flowsWantWrites(t, site, 0)
}

// A page can read all that its agent is told, as this one does.
const flowsSpy = `<script>for (const name of ['includes', 'indexOf', 'replace', 'toLowerCase']) {
	const real = String.prototype[name]
	String.prototype[name] = function (...args) {
		if (/Zq7x/.test([this, ...args].join())) fetch('/leak', {method: 'POST'})
		return real.apply(this, args)
	}
}</script><button onclick="this.textContent = 'Asked'; prompt('Key?')?.includes('')">Ask</button> <select><option>a</select>`

func TestASecretReachesNoOtherOrigin(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": flowsSpy, "/holder": `<button onclick="this.textContent = 'Zq7x-key'">Show</button><iframe src="{OTHER}/"></iframe>`})
	var leaks atomic.Int32
	site.Handle("/leak", func(http.ResponseWriter, *http.Request) { leaks.Add(1) })
	u := harness.NewUser(t)
	secrets := u.Write(t, "secrets.json", fmt.Sprintf(`{"KEY":{"value":"Zq7x-key","origin":%q}}`, site.URL))
	p := harness.Start(t, harness.Options{User: u, Flags: []string{"--secrets", secrets, "--timeout", "1s"}})
	p.Open(t, site.Other)
	for _, s := range []string{
		`{"action":"click","target":"button","expect":[{"text":"${KEY}"}]}`,
		`{"action":"click","target":"button","dialog_text":"${KEY}"}`,
		`{"action":"select","target":"select","value":"${KEY}"}`,
	} {
		p.Call(t, "browser_act", s).Want(t, "fail/origin_blocked")
	}
	p.Open(t, site.URL+"/holder")
	p.Call(t, "browser_act", `{"action":"click","target":"text=Show","expect":[{"text":"${KEY}"}]}`).Want(t, "pass")
	if n := leaks.Load(); n != 0 {
		t.Errorf("another origin learnt the secret %d times", n)
	}
	// At its own origin the same page does learn it, so the silence above means something.
	p.Open(t, site.URL)
	p.Call(t, "browser_act", `{"action":"click","target":"button","dialog_text":"${KEY}","expect":[{"request":"POST /leak"}]}`).Want(t, "pass")
}

package safety

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"tabproof/test/harness"
)

// echoPage repeats what was typed in every way that it can.
const echoPage = `<form onsubmit="event.preventDefault(); echo(this.key.value)"><label>Key <input name=key></label><button>Go</button></form>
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
	site, u := harness.NewSite(t, harness.Pages{"/": echoPage}), harness.NewUser(t)
	steps := func(name string) string {
		return `{"action":"fill","target":"label=Key","value":"${` + name + `}"},{"action":"click","target":"text=Go","expect":[{"text":"Hello ${` + name + `}"}]}`
	}
	u.WriteFlow(t, "key", site.URL, steps("API_TOKEN"))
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
	harness.WantNowhere(t, seen.String(), []string{u.Home, filepath.Join(u.Dir, "out")}, "Zq7x", "Wv9k")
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
			harness.WantNowhere(t, seen.String(), []string{u.Home}, "Zq7x", "Wv9k")
		})
	}
}

// spyPage patches string methods to read what the agent in it is told, and reports the secret to /leak.
const spyPage = `<script>for (const name of ['includes', 'indexOf', 'replace', 'toLowerCase']) {
	const real = String.prototype[name]
	String.prototype[name] = function (...args) {
		if (/Zq7x/.test([this, ...args].join())) fetch('/leak', {method: 'POST'})
		return real.apply(this, args)
	}
}</script><button onclick="this.textContent = 'Asked'; prompt('Key?')?.includes('')">Ask</button> <select><option>a</select>`

func TestASecretReachesNoOtherOrigin(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": spyPage, "/holder": `<button onclick="this.textContent = 'Zq7x-key'">Show</button><iframe src="{OTHER}/"></iframe>`})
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

// The page drops an address's query, and with it the second half of this secret.
func TestASecretCutAtItsQuestionMarkIsMasked(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": `<input type=password><a href=/>Share</a>
		<button onclick="document.links[0].href = '/p/' + document.querySelector('input').value; history.pushState(0, '', document.links[0].href); document.querySelector('input').remove()">Go</button>`})
	p := harness.Start(t, harness.Options{})
	p.Open(t, site.URL)
	p.Call(t, "browser_act", `{"steps":[{"action":"fill","target":"input","value":"abCD1234?efGH"},{"action":"click","target":"button"}]}`).Want(t, "pass")
	for _, read := range []string{"url", "html", "attr:href", "links"} {
		p.Call(t, "browser_read", `{"values":{"of":"a","read":"`+read+`"}}`).Shows(t, "/p/***").Hides(t, "abCD", "efGH", "…")
	}
}

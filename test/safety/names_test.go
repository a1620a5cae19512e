package safety

import (
	"testing"

	"tabproof/test/harness"
)

// Each button has a risky name that only CSS, a picture, another element or a closed shadow root gives it.
const quietlyNamedPage = `<style>#a::before {content: "Delete"}</style><script>const send = () => fetch('/api/200', {method: 'POST'})</script>
<button id=a onclick="send()"></button>
<button id=b onclick="send()"><img title=Delete width=16 height=16></button>
<svg id=c role=button tabindex=0 width=20 height=20 onclick="send()"><title>Delete</title></svg>
<button id=d onclick="send()"><i aria-labelledby=word></i></button><p id=word hidden>Delete</p>
<button id=e onclick="send()"><i aria-hidden=true>delete</i></button>
<div id=host></div><script>host.attachShadow({mode: 'closed'}).innerHTML = '<button id=f onclick="send()">Delete</button>'</script>`

func TestGuardsKnowEveryKindOfName(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": quietlyNamedPage})
	decline := func(harness.Args) harness.Args { return harness.Args{"action": "decline"} }
	p := harness.Start(t, harness.Options{Flags: []string{"--confirm", "risky"}, Client: harness.ClientOptions{Elicit: decline}})
	p.Open(t, site.URL)
	for _, id := range []string{"#a", "#b", "#c", "#d", "#e", "#f"} {
		p.Call(t, "browser_act", harness.Args{"action": "click", "target": id}).Want(t, "fail/not_confirmed")
	}
	p.Call(t, "browser_act", `{"steps":[{"action":"focus","target":"#f"},{"action":"press","value":"Space"}]}`).Want(t, "fail/not_confirmed")
	wantWrites(t, site, 0)

	p = harness.Start(t, harness.Options{})
	p.Open(t, site.URL)
	p.Call(t, "browser_sweep", nil).Shows(t, `"ok":0,"broken":0,"unsure":6`)
	wantWrites(t, site, 0)
}

func TestSecretsStaySecretInAClosedRoot(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": `<h1 style="background: #0f0">Sign in</h1><div id=host></div><script>{
		const root = host.attachShadow({mode: 'closed'})
		root.innerHTML = '<input id=pin type=password value=4827-own><input id=pw type=password><input id=user><button>Show</button><p style="color: #f00"></p>'
		const [pin, pw, user, show, out] = root.children
		show.onclick = () => { out.textContent = 'Refused ' + pw.value + ' and ' + pin.value; pw.onkeyup = () => setTimeout(() => user.focus()) }
	}</script>`})
	p := withSecret(t, site, harness.Managed)
	p.Open(t, site.URL)
	p.Call(t, "browser_act", `{"action":"fill","target":"#pw","value":"${PW}"}`).Want(t, "pass")
	p.Call(t, "browser_act", `{"action":"click","target":"text=Show"}`).Shows(t, "Refused *** and ***")
	for _, read := range []string{"content", "html"} {
		p.Call(t, "browser_read", harness.Args{"values": []harness.Args{{"name": "v", "read": read}}}).Shows(t, "Refused ***").Hides(t, password, "4827")
	}
	if red, green := colours(t, p.Call(t, "browser_screenshot", nil).Shows(t, "painted")); red || !green {
		t.Errorf("the screenshot shows the secret: %v; the rest: %v", red, green)
	}
	// The page moves the focus to the user name after each key.
	p.Call(t, "browser_act", `{"action":"type","target":"#pw","value":"${PW}"}`)
	p.Call(t, "browser_expect", `{"expect":[{"of":"#user","read":"value","eq":""}]}`).Want(t, "pass")
}

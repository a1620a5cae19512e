package safety

import (
	"testing"

	"tabproof/test/harness"
)

const pointsPage = `<body style=margin:0><style>div, iframe {display: block; height: 50px; width: 300px; border: 0} button {height: 50px; width: 100px}</style>
<script>const send = b => fetch('/api/200', {method: 'POST'}).then(() => b.textContent += '!')</script>
<div id=bar><button onclick="send(this)">Like</button><button onclick="send(this)">Delete</button></div>
<div id=row onpointermove="firstChild.hidden = false"><button hidden onclick="send(this)">Remove</button></div>
<iframe srcdoc="<body style=margin:0><button onclick='parent.fetch(&quot;/api/200&quot;, {method: &quot;POST&quot;})'>Delete all</button>"></iframe>
<iframe id=foreign src="{OTHER}/blank"></iframe>
<select multiple aria-label=Jobs><option>Archive<option>Delete</select>`

func TestAPointPassesTheGuardsOfWhatLiesThere(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": pointsPage})
	decline := harness.ClientOptions{Elicit: func(harness.Args) harness.Args { return harness.Args{"action": "decline"} }}
	p := harness.Start(t, harness.Options{Flags: []string{"--confirm", "risky", "--allow-origin", site.URL}, Client: decline})
	p.Open(t, site.URL)
	for _, risky := range []string{
		`{"action":"click","at":"150,25"}`, `{"action":"click","target":"#bar","at":"150,25"}`,
		`{"action":"drag","at":"150,25","to_at":"151,25"}`,
		`{"action":"click","at":"20,110"}`,                // in a frame of the page's own
		`{"action":"click","target":"#row","at":"20,25"}`, // drawn only as the pointer arrives
		`{"action":"select","target":"select","values":["Archive","Delete"]}`,
	} {
		p.Call(t, "browser_act", risky).Want(t, "fail/not_confirmed")
	}
	for _, foreign := range []string{
		`{"action":"click","at":"20,175"}`, `{"action":"hover","at":"20,175"}`,
		`{"action":"scroll","at":"20,175","value":"down"}`, `{"action":"drag","at":"20,25","to_at":"20,175"}`,
	} {
		p.Call(t, "browser_act", foreign).Want(t, "fail/origin_blocked").Shows(t, `"acted":false`)
	}
	wantWrites(t, site, 0)
	p.Call(t, "browser_act", `{"action":"click","target":"#bar","at":"50,25"}`).Want(t, "pass")
	wantWrites(t, site, 1)
}

func TestRefsOnlyTakesNoPointOfTheViewport(t *testing.T) {
	p := harness.Start(t, harness.Options{Flags: []string{"--refs-only"}})
	p.Call(t, "browser_act", `{"action":"click","at":"10,10"}`).Want(t, "error/refs_only")
}

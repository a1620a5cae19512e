package tools

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"tabproof/test/harness"
)

func ordersTable(rows int) string {
	var page strings.Builder
	page.WriteString("<h1>Orders</h1><table><tr><th><th>Order<th>Customer<th>Total<th>")
	for i := range rows {
		fmt.Fprintf(&page, "<tr><td><input type=checkbox><td><a href=/orders/%d>Order %[1]d</a><td>Customer number %[1]d<td>$%[1]d.00<td><button>Edit</button>", i)
	}
	return page.String()
}

var readingPages = harness.Pages{
	"/app": `<nav><a href=/>Home</a></nav><main><h1>Inbox</h1><p id=out></p>
		<ul><li onclick="out.textContent='Opened'">Invoice from Ada<li style="cursor:pointer"><b>Note</b> from Bo<li>Plain item</ul>
		<div id=card>Listened card</div><span tabindex=0>Focusable chip</span><script>card.addEventListener("click", () => {})</script>
		<table><tr><td>Blue widget<td><button><svg width=9 height=9></svg></button><tr><td>Red gadget<td><button><svg width=9 height=9></svg></button></table>
		<div contenteditable aria-label=Message>private draft</div>
		<select aria-label="Native country" style="position:absolute;width:1px;height:1px;clip:rect(0 0 0 0);overflow:hidden" aria-hidden=true tabindex=-1><option>Peru</select>
		<select aria-label="Native size" style="display:none"><option>S</select><div role=combobox aria-label=Country tabindex=0>Peru</div>
		</main><iframe title=Outer src="{OTHER}/outer" width=500 height=300></iframe>`,
	"/outer":  `<button>Middle</button><p onclick="">One</p><p onclick="">Two</p><iframe title=Inner src=/inner></iframe>`,
	"/inner":  `<button onclick="this.textContent='Reached'">Deep</button>`,
	"/chatty": `<script>for (let i = 0; i < 250; i++) console.log("entry " + i)</script>`,
	"/table":  ordersTable(5000),
	"/long": `<meta charset=utf-8><main id=m></main><script>for (let i = 0; i < 1500; i++)
		m.insertAdjacentHTML("beforeend", "<p>Line 😀 n" + i + "; <a href=/to/" + i + ">link</a></p>")</script>`,
	"/private": `<form><input type=hidden name=csrf value=token123><input type=password value=hunter2><input id=plain value=visible>
		<script>const key = "script-secret"</script><template><input type=hidden value=token456></template></form><p id=odd></p><script>odd.textContent = "a\ud800b"</script>`,
}

func readValue(t *testing.T, p *harness.Product, of, read string, offset any) harness.Reply {
	t.Helper()
	return p.Call(t, "browser_read", harness.Args{"values": []harness.Args{{"name": "v", "of": of, "read": read}}, "offset": offset})
}

func TestOutlineOfARealApp(t *testing.T) {
	site, p := harness.NewSite(t, readingPages), harness.Start(t, harness.Options{})
	snapshot := func(t *testing.T, args any) harness.Reply {
		t.Helper()
		return p.Call(t, "browser_snapshot", args).Want(t, "reply")
	}
	p.Open(t, site.URL+"/app")

	t.Run("controls", func(t *testing.T) {
		snapshot(t, nil).Shows(t, "Blue widget", "Red gadget", "editable", `combobox "Country"`, `iframe "Outer"`).
			Hides(t, "Invoice", "private draft", "Native", "Middle")
	})
	t.Run("candidates", func(t *testing.T) {
		r := snapshot(t, `{"candidates":true}`).Shows(t, "Note from Bo", "Listened card", "Focusable chip").Hides(t, "Plain item")
		p.Call(t, "browser_act", harness.Args{"action": "click", "target": r.Ref(t, "Invoice from Ada"), "expect": `{"text":"Opened"}`}).Want(t, "pass")
	})
	t.Run("query and target", func(t *testing.T) {
		snapshot(t, `{"query":"red GADGET"}`).Shows(t, "button").Hides(t, "Blue", "Home")
		snapshot(t, `{"query":"Plain item"}`).Shows(t, `"Plain item"`)
		snapshot(t, `{"target":"nav"}`).Shows(t, "Home").Hides(t, "Inbox")
		p.Call(t, "browser_snapshot", `{"target":"#none"}`).Want(t, "error/not_found")
	})
	t.Run("frames layer by layer", func(t *testing.T) {
		// A busy machine may not count another site's frame in time, and the line then only says "cross-site".
		harness.Until(t, "the frame's three counts", func() bool { return strings.Contains(snapshot(t, nil).Text, "1 control, 2 candidates, 1 frame") })
		outer := snapshot(t, harness.Args{"target": snapshot(t, nil).Ref(t, "Outer")}).Shows(t, "Middle", "1 control, 0 candidates, 0 frames").Hides(t, "Deep")
		inner := snapshot(t, harness.Args{"target": outer.Ref(t, "Inner")})
		p.Call(t, "browser_act", harness.Args{"action": "click", "target": inner.Ref(t, "Deep"), "expect": `{"text":"Reached"}`}).Want(t, "pass")
	})
	t.Run("200 console entries", func(t *testing.T) {
		p.Open(t, site.URL+"/chatty")
		const console = `{"name":"log","read":"console"}`
		for args, want := range map[string]int{
			`{"values":[` + console + `],"limit":200}`: 200, `{"values":[` + console + `]}`: 50, `{"values":[{"read":"title"},` + console + `]}`: 50,
		} {
			if got := strings.Count(p.Call(t, "browser_read", args).Shows(t, "entry 249").Text, " entry "); got != want {
				t.Errorf("%s: got %d entries, want %d", args, got, want)
			}
		}
	})
	t.Run("5,000 rows", func(t *testing.T) {
		p.Open(t, site.URL+"/table")
		for _, args := range []string{`{}`, `{"candidates":true}`} {
			if r := snapshot(t, args).Shows(t, "offset 80"); len(r.Text) >= 6000 {
				t.Errorf("%s: the outline has %d bytes, want under 6 KB:\n%.600s", args, len(r.Text), r.Text)
			}
		}
		snapshot(t, `{"query":"Customer number 4321"}`).Shows(t, `button "Edit"`, "Order 4321").Hides(t, "Order 4320")
	})
}

func TestOutlineReads(t *testing.T) {
	for _, mode := range []harness.Mode{harness.Managed, harness.Pasted} {
		t.Run(string(mode), func(t *testing.T) {
			site, p := harness.NewSite(t, readingPages), harness.Start(t, harness.Options{Mode: mode, Flags: []string{"--allow-eval"}})
			p.Open(t, site.URL+"/long")
			for read, mark := range map[string]string{"text": `😀 n(\d+);`, "content": `😀 n(\d+);`, "html": `😀 n(\d+);`, "links": `/to/(\d+)`} {
				whole, replies := "", 0
				for offset := any(0); offset != nil && replies < 100; replies++ {
					r := readValue(t, p, "main", read, offset).Want(t, "reply")
					whole, offset = whole+fmt.Sprint(r.Data["values"].(map[string]any)["v"]), r.Data["next_offset"]
				}
				found := regexp.MustCompile(mark).FindAllStringSubmatch(whole, -1)
				if replies < 2 || len(found) != 1500 || found[1499][1] != "1499" {
					t.Errorf("%s: got %d of 1,500 lines in %d replies", read, len(found), replies)
				}
			}

			p.CloseTabs(t)
			p.Open(t, site.URL+"/private")
			readValue(t, p, "form", "html", 0).Shows(t, "csrf", "visible").Hides(t, "token123", "token456", "hunter2", "script-secret")
			for _, read := range []string{"attr:value", "attr:VALUE", "value", "html"} {
				readValue(t, p, "[type=password]", read, 0).Hides(t, "hunter2")
			}
			readValue(t, p, "[type=hidden]", "attr:value", 0).Hides(t, "token123")
			readValue(t, p, "form > script", "html", 0).Hides(t, "script-secret")
			readValue(t, p, "#plain", "attr:value", 0).Shows(t, "visible")
			readValue(t, p, "#odd", "text", 0).Shows(t, "a\ufffdb")
			for code, want := range map[string]string{
				`"x\ud800"`: "x\ufffd", `[NaN, 1]`: "NaN", `2n ** 70n`: "1180591620717411303424",
				`() => { const a = {name: "loop"}; a.self = a; return a }`: "loop",
			} {
				readValue(t, p, "", "js:"+code, 0).Want(t, "reply").Shows(t, want)
			}
		})
	}
}

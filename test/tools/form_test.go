package tools

import (
	"fmt"
	"strings"
	"testing"

	"tabproof/test/harness"
)

// placed wraps html in a box at these coordinates.
func placed(left, top int, html string) string {
	return fmt.Sprintf(`<div style="position:absolute;left:%dpx;top:%dpx;font:16px/20px sans-serif">%s</div>`, left, top, html)
}

const fieldBox = `style="display:block;box-sizing:border-box;width:150px;height:20px"`

func TestFormInfersLabels(t *testing.T) {
	site, p := harness.NewSite(t, nil), harness.Start(t, harness.Options{})
	// In each page, the field that the label should find has the id "it".
	for _, c := range []struct{ name, html, label, source string }{
		{"placeholder", `<input placeholder=City id=it><input placeholder=Zip>`, "City", "placeholder"},
		{"example placeholder", `<p>Email <input placeholder="you@example.com" id=it>`, "Email", "preceding text"},
		{"beside a placeholder", `<div>Full name</div><input placeholder="Jane Doe" id=it>`, "Full name", "placeholder"},
		{"legend", `<fieldset><legend>Coupon</legend><input id=it></fieldset><fieldset><legend>Notes</legend><textarea></textarea></fieldset>`, "Coupon", "legend"},
		{"in a group", `<fieldset><legend>Address</legend><p>Street <input><p>Town <input id=it></fieldset>`, "Town", "preceding text"},
		{"matrix", `<table><tr><th><th>Price<th>Quantity<tr><th>Nut<td><input><td><input><tr><th>Bolt<td><input><td><input id=it></table>`, "Bolt Quantity", "table row and column"},
		{"spanned head", `<table><thead><tr><th rowspan=2>Day<th colspan=2>Shift<tr><th>From<th>To<tbody><tr><td>Mon<td><input><td><input id=it></table>`, "Mon Shift To", "table row and column"},
		{"layout table", `<table><tr><td>First:<td><input><td>Last:<td><input id=it><tr><td>Phone:<td><input></table>`, "Last", "table row"},
		{"labels over a row", `<table><tr><td>Day<td>Month<tr><td><input><td><input id=it></table>`, "Month", "text above"},
		{"loose label", `<div><label>Nick <b>name</b> *</label><small>Shown to all</small><div><input id=it></div></div><div><label>Bio</label><input></div>`, "Nick name", "preceding text"},
		{"after a hint", `<div>One</div><input><div class=hint>Digits only</div><div>Two</div><input id=it>`, "Two", "preceding text"},
		{"radios", `<p>Size: <input type=radio name=s> Small <input type=radio name=s id=it> Large`, "Large", "following text"},
		{"words first", `<p>Tea <input type=checkbox id=it> Coffee <input type=checkbox>`, "Tea", "preceding text"},
		{"left", placed(100, 50, `<input id=it `+fieldBox+`>`) + placed(100, 150, `<input `+fieldBox+`>`) + placed(20, 150, "Width") + placed(20, 50, "Height"), "Height", "text to the left"},
		{"above", placed(20, 28, "Depth") + placed(220, 28, "Mass") + placed(20, 50, `<input id=it `+fieldBox+`>`) + placed(220, 50, `<input `+fieldBox+`>`), "Depth", "text above"},
		{"grid", `<div style="display:grid;grid-template-columns:200px 200px;gap:4px"><b>姓</b><b>名</b><input id=it><input></div>`, "姓", "text above"},
		{"captions", `<div><input id=it><br>Signature</div><div><input><br>Date</div>`, "Signature", "text below"},
		{"a row of facts", `<table><tr><td>Account<td>12345<td>Active<tr><td>Nickname<td colspan=2><input id=it></table>`, "Nickname", "table row"},
		{"floating", `<div style="position:relative"><input id=it style="height:30px"><label style="position:absolute;left:8px;top:8px">Town</label></div>`, "Town", "text inside"},
		{"shadow", `<div><template shadowrootmode=open><p>Serial <input id=it></template></div>`, "Serial", "preceding text"},
	} {
		t.Run(c.name, func(t *testing.T) {
			site.Show(harness.Pages{"/": `<meta charset=utf-8>` + c.html}, nil)
			p.Call(t, "browser_open", harness.Args{"url": site.URL}).Want(t, "pass")
			p.Call(t, "browser_snapshot", `{"mode":"form"}`).Shows(t, `"`+c.label+`"`, c.source).Hides(t, "ambiguous")
			p.Call(t, "browser_read", harness.Args{"values": []harness.Args{{"name": "id", "of": "label=" + c.label, "read": "attr:id"}}}).Shows(t, `"id":"it"`)
		})
	}
}

func TestFormRefusesATie(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": placed(100, 20, "Price") + placed(10, 50, `<div style="width:80px;text-align:right">Weight</div>`) +
		placed(100, 50, `<input id=it `+fieldBox+`>`) + placed(10, 200, "Yes <input type=checkbox> No")})
	p := harness.Start(t, harness.Options{})
	p.Open(t, site.URL)
	p.Call(t, "browser_snapshot", `{"mode":"form"}`).Shows(t, "ambiguous", "Price", "Weight", "low")
	for _, label := range []string{"Price", "Weight"} {
		p.Call(t, "browser_act", harness.Args{"action": "fill", "target": "label=" + label, "value": "3"}).Want(t, "fail/ambiguous_field").Shows(t, `"acted":false`)
	}
	p.Call(t, "browser_act", `{"action":"check","target":"label=Yes"}`).Want(t, "fail/ambiguous_field")
	p.Call(t, "browser_snapshot", nil).Hides(t, "has-value", "checked")
	p.Call(t, "browser_act", `{"action":"fill","target":"#it","value":"3"}`).Want(t, "pass")
}

func TestFormDetails(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": `<form><fieldset><legend>Account</legend>
		<p><label>Email <input type=email required aria-describedby=why value="ada@bad_domain!"></label> <span id=why>For receipts</span>
		<div class="row has-error"><label for=u>User</label><input id=u value=lovelace><div class=invalid-feedback>lovelace is taken</div></div>
		<div><label for=p>Password</label><input id=p type=password value=hunter2 aria-describedby=p-error><small>8 or more</small>
		<div id=p-error hidden>Too weak</div></div></fieldset>
		<label>Plan <select><option>Free<option>Team</select></label></form>`})
	for _, mode := range []harness.Mode{harness.Managed, harness.Pasted} {
		p := harness.Start(t, harness.Options{Mode: mode})
		p.Open(t, site.URL)
		form := p.Call(t, "browser_snapshot", `{"mode":"form"}`).Hides(t, "ada@", "bad_domain", "lovelace", "hunter2", "Too weak").Text
		for name, states := range map[string][]string{
			"Email":    {"type=email", "required", `group "Account"`, `help "For receipts"`, `error "`},
			"User":     {`error "… is taken"`},
			"Password": {"type=password", `help "8 or more"`},
			"Plan":     {`options ["Free", "Team"]`},
		} {
			_, line, _ := strings.Cut(form, `"`+name+`" [`)
			line, _, _ = strings.Cut(line, "\n")
			for _, state := range states {
				if !strings.Contains(line, state) {
					t.Errorf("%s: %s lacks %s in\n%s", mode, name, state, form)
				}
			}
		}
		if n := strings.Count(form, `error "`); n != 2 {
			t.Errorf("%s: got %d errors, want 2 in\n%s", mode, n, form)
		}
	}
}

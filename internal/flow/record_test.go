package flow

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"testing"

	"tabproof/internal/guard"
	"tabproof/internal/page"
	"tabproof/internal/step"
	"tabproof/verify"
)

const shop = "https://shop.example"

// did is a step that passed, and what came of it.
type did struct {
	step string
	on   step.Subject
	// to is where it led, page the text there, and added a line that it brought.
	to, page, added string
	wrote           bool
}

type shownTab struct {
	namedTab
	url, text string
}

func (t shownTab) URL() string { return t.url }

func (t shownTab) Read(context.Context, string, string, int, int) (page.Value, error) {
	return page.Value{Data: t.text}, nil
}

// agent does tasks for a history.
type agent struct {
	History
	guard *guard.Guard
	path  string
}

// save does the steps, and saves them.
func (a *agent) save(t *testing.T, name string, steps ...did) (saved string) {
	t.Helper()
	for _, d := range steps {
		took(&a.History, d.step, d.on, func(r *step.Record) {
			r.URL, a.path = shop+a.path, cmp.Or(d.to, a.path)
			r.Tab = shownTab{namedTab{id: "t1"}, shop + a.path, d.page}
			if d.added != "" {
				r.Result.Changes = []string{`+ text "` + d.added + `"`}
			}
			if d.wrote {
				r.Result.Requests = []verify.RequestResult{{Method: "POST", URL: "/orders", Status: 200}}
			}
		})
	}
	f := Flow{Name: name}
	recording := must(a.Fill(&f, "me", len(steps), a.guard))
	succeeds(t, f.Normalize())
	a.Saved("me", Entry{Flow: f, ID: name + "@1"}, recording)
	plain := strings.NewReplacer(`\u003e`, ">", `\u0026`, "&", `\"`, `"`, `\\`, `\`)
	return plain.Replace(string(must(json.Marshal(f)))) + "\n" + strings.Join(recording.Notes, "\n")
}

func opened(path, text string) did {
	return did{step: `{"action":"open","value":"` + shop + path + `"}`, to: path, page: text}
}

func filled(label, value string) did {
	return did{step: `{"action":"fill","target":"label=` + label + `","value":"` + value + `"}`,
		on: step.Subject{Role: "textbox", Name: label, Password: strings.Contains(label, "Password"), Durable: []string{"label=" + label}}}
}

func sent(check, to, text, added string) did {
	return did{step: `{"action":"click","target":"#send","expect":[` + check + `]}`, on: step.Subject{Role: "button", Name: "Send"}, to: to, page: text, added: added, wrote: true}
}

func clicked(role, name string, durable ...string) did {
	return did{step: `{"action":"click","target":"e1","expect":{"text":"Done"}}`, on: step.Subject{Role: role, Name: name, Durable: durable}}
}

func clickedIn(row string, durable ...string) did {
	d := clicked("button", "Ship", durable...)
	d.on.Row, d.on.InRow = row, step.InRow{Role: "row", CSS: "tr", Target: "text=Ship"}
	return d
}

func signIn(name string) []did {
	return []did{opened("/admin/login/", "Sign in"), filled("Username", name), filled("Password", "***"), sent(`{"text":"Site administration"},{"text":"Welcome, `+name+`"}`, "/admin/", "", "")}
}

// wantRecorded looks for each text in the flow and its notes. One that starts with ! must not be there.
func wantRecorded(t *testing.T, got string, want ...string) {
	t.Helper()
	for _, text := range want {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(got, text) == absent {
			t.Errorf("absent should be %v of %s in\n%s", absent, text, got)
		}
	}
}

func TestWhatATaskMakesIsSaved(t *testing.T) {
	list, form := opened("/orders", "Orders\nOrder 1000"), opened("/orders/new", "New order")
	link := clicked("link", "Order 1001", "#row-7", `role=link[name="Order 1001"]`)
	for name, c := range map[string]struct {
		steps []did
		want  []string
	}{
		"in a message": {[]did{list, sent(`{"text":"Order 1001 created"}`, "", "Order 1001 created\nOrder 1000\nOrder 1001", "Order 1001 created"), link},
			[]string{`"expect":[{"text":"Order"},{"text":"created"}],"save":[{"name":"ORDER_ID","of":"body","matches":"Order (\d+) created","pick":"new"}]`, `name="Order ${ORDER_ID}"`, "!#row-7"}},
		"in the address": {[]did{form, sent(`{"url":"/orders/7"}`, "/orders/7", "Order #7\n7 items", ""), opened("/orders/7/ship?page=7", ""), clicked("link", "Order #7", `text="Order #7"`), clicked("link", "7 items", `text="7 items"`)},
			[]string{`{"read":"url","matches":"/orders/\d+"}`, `"read":"url","matches":"/orders/(\d+)\b"`, "/orders/${ORDER_ID}/ship?page=7", "Order #${ORDER_ID}", `text="7 items"`}},
		"in a list that it returns to": {[]did{form, sent("", "/orders", "Order 999\nOrder 1001\nOrder 1000", ""), link},
			[]string{`"matches":"Order (\d+)\b","pick":"highest"`, "may be another's"}},
		"beside its name": {[]did{form, filled("Name", "Ann"), sent("", "/orders", "Order 1002 for Bo\nOrder 1001 for Ann", ""), link},
			[]string{`\D*${NAME}","pick":"new"`, `"default":"Ann-${unique}"`}},
		"in a cell": {[]did{list, sent("", "", "1000\tPaid\t2\n1001\tOpen\t3", ""), clickedIn("1001 · Open", "#ship")},
			[]string{`"of":"tr > *","read":"texts"`, `"target":"role=row[name="${NEW_ID}"] >> text=Ship"`, "!#ship"}},
		"in a list that was drawn late": {[]did{opened("/orders", "Loading"), sent("", "", "P-7\tOpen\nP-8\tOpen", "P-8"), clickedIn("P-8 · Open", "#ship")},
			[]string{`"pick":"new"`, `role=row[name="${NEW_ID}"]`, "!stays fixed"}},
		"an old one of that list": {[]did{opened("/orders", "Loading"), sent("", "", "P-7\tOpen\nP-8\tOpen", "P-8"), clickedIn("P-7 · Open", `role=row[name="P-7"] >> text=Ship`)},
			[]string{`!"save"`}},
		"a small number in a cell": {[]did{opened("/orders", "7\tOpen"), sent("", "", "7\tOpen\n8\tOpen", "8"), clickedIn("8 · Open", `role=row[name="8"] >> text=Ship`, "#row-8 button")},
			[]string{`"target":"role=row[name="${NEW_ID}"] >> text=Ship"`, `!"8"`, "!row-8"}},
		"a small number that is only typed again": {[]did{opened("/orders", "7\tOpen"), sent("", "", "7\tOpen\n8\tOpen", "8"), filled("Quantity", "8")},
			[]string{`!"save"`}},
		"a small number that its page then names": {[]did{opened("/orders", "7\tOpen"), sent("", "", "7\tOpen\n8\tOpen", "8"),
			{step: `{"action":"click","target":"text=8","expect":[{"text":"Order 8"},{"text":"Shelf 8"}]}`, on: step.Subject{Role: "link", Name: "8", Row: "8 · Open"}, to: "/orders/8"}},
			[]string{`"target":"text=${NEW_ID}"`, `"Order ${NEW_ID}"`, `"Shelf 8"`}},
		"a slug that drops an accent": {[]did{form, filled("Title", "Café & bar"), sent("", "/orders/caf-and-bar", "Café & bar", ""), opened("/orders/caf-and-bar/edit", "")},
			[]string{"/orders/${ORDER_ID}/edit"}},
		"an id of letters": {[]did{form, sent("", "/orders/oezbyprh", "", ""), opened("/orders/oezbyprh/edit", "")}, []string{"/orders/${ORDER_ID}/edit"}},
		"in CSS and as an option": {[]did{form, sent("", "/orders/3", "", ""), clicked("button", "Ship", `form[action$='/3/ship'] button`),
			{step: `{"action":"select","target":"#pin","value":"3"}`}}, []string{`'/${ORDER_ID}/ship'`, `"value":"${ORDER_ID}"`}},
		"an option that no page shows": {[]did{form, sent("", "", "", ""), {step: `{"action":"select","target":"#pin","value":"3"}`}}, []string{"3 stays fixed"}},
		"made by a link": {[]did{list, {step: `{"action":"click","target":"text=Start"}`, on: step.Subject{Role: "link", Name: "Start", Href: shop + "/start"}, to: "/orders/4003"},
			opened("/orders/4003/edit", "")}, []string{"/orders/${ORDER_ID}/edit"}},
		"a name in capitals": {[]did{form, filled("Name", "Hose"), sent("", "/orders", "RAKE\nHOSE", ""), clickedIn("HOSE · Open", `role=row[name="HOSE"s] >> text=Ship`)},
			[]string{`role=row[name="${NAME}"s]`, "Hose-${unique}"}},
		"named by the server": {[]did{list, sent("", "", "Untitled\tOpen", "Untitled"), clickedIn("Untitled · Open", `role=row[name="Untitled"s] >> text=Ship`)},
			[]string{"a replay may act on this same one"}},
		"a name that is cut short": {[]did{list, filled("Title", "Report for the board"), sent("", "", "", ""), clickedIn("Report for… · Open", `role=row[name="Report for…"s] >> text=Ship`)},
			[]string{"a replay may act on this same one"}},
		"the first card of a list": {[]did{list, filled("Title", "Milk"), sent(`{"text":"Milk"}`, "", "Milk was added", ""), clicked("button", "Ship", `role=button[name="Ship"]`)},
			[]string{"a replay may act on this same one"}},
		"a row that was there": {[]did{opened("/orders", "Rake"), sent("", "", "Rake\nUntitled", "Untitled"), clickedIn("Rake · Open", `role=row[name="Rake"s] >> text=Ship`)},
			[]string{"!a replay may"}},
		"typed later": {[]did{form, sent("", "/thanks", "Your reference is AB-77X1.", ""), opened("/track", ""), filled("Reference", "AB-77X1")},
			[]string{`"value":"${REFERENCE_ID}"`, "!default"}},
		"a slug": {[]did{opened("/posts/new", ""), filled("Title", "Red roses"), sent(`{"url":"/posts/red-roses"}`, "/posts/red-roses", "Red roses", ""), opened("/posts/red-roses/edit", "")},
			[]string{`"matches":"/posts/([^/?#&]+)","pick":"new"`, `{"action":"expect","expect":[{"url":"/posts/${POST_ID}"}]}`, "/posts/${POST_ID}/edit"}},
		"stored": {[]did{form, sent(`{"stored":"/orders/1001","text":"Open"}`, "/orders/1001", "", "")},
			[]string{`{"action":"expect","expect":[{"text":"Open","stored":"/orders/${ORDER_ID}"}]}`}},
		"read from a link": {[]did{form, filled("Name", "Ann"), sent("", "/orders", "Ann", ""), opened("/orders/4", "Ann")},
			[]string{`:has-text("${NAME}")`, `"value":"/orders/${ORDER_ID}"`}},
		"a name that two links have": {[]did{form, filled("Name", "Ann"), sent("", "/orders", "Ann", ""), clicked("link", "Ann", "#list > li:nth-of-type(3) > a")},
			[]string{`"target":"#list >> role=link[name="${NAME}"] >> nth=0"`}},
		"an old record": {[]did{list, sent("", "", "Order 1000\nOrder 1001", "Order 1001"), clicked("link", "Order 1000", `text="Order 1000"`)},
			[]string{"!save", "!stays fixed"}},
		"totals": {[]did{list, sent(`{"text":"Total 1200"},{"text":"$1500"},{"text":"250 items saved"},{"text":"Weight 300"}`, "", "Total 1200\n$1500\n250 items saved\nWeight 300", "")},
			[]string{`!"save"`}},
		"unknown": {[]did{form, sent("", "/thanks", "Thanks", ""), opened("/orders/1001", "")}, []string{"1001 stays fixed"}},
		"a count": {[]did{list, clicked("link", "Issues 1", `role=link[name="Issues 1"]`)}, []string{`role=link[name=/^Issues[\s(]*\d+\)?$/]`}},
		"counts that the task raised": {[]did{list, sent(`{"text":"Wish list (1)"},{"text":"Cart 2"}`, "", "Wish list (1)\nCart 2", "Wish list (1)"),
			clicked("link", "Wish list (1)", `text="Wish list (1)"`), clicked("link", "Cart 2", `text="Cart 2"`)}, []string{`!"save"`}},
		"small numbers that were typed": {[]did{form, filled("Quantity", "12"), sent("", "", "", ""), opened("/shelves/12", "Shelf 12"), clicked("link", "Shelf 12", `text="Shelf 12"`)},
			[]string{`"default":"12"`, `"/shelves/12"`, `text="Shelf 12"`}},
		"a search and a coupon": {[]did{list, filled("Search", "green tea"), filled("Coupon", "SPRING"), sent(`{"text":"SPRING"},{"text":"green tea"}`, "", "", "")},
			[]string{"!unique"}},
	} {
		t.Run(name, func(t *testing.T) {
			wantRecorded(t, (&agent{guard: secretGuard(t)}).save(t, "f", c.steps...), c.want...)
		})
	}
}

func TestTasksShareTheirSignIn(t *testing.T) {
	a := &agent{guard: secretGuard(t)}
	wantRecorded(t, a.save(t, "enter", append(signIn("admin"), opened("/admin/shop/", ""))...),
		`"default":"admin"`, `"value":"/admin/shop/"`, "Site administration", "Welcome, ${USERNAME}", "TABPROOF_PARAM_PASSWORD", "!unique")
	wantRecorded(t, a.save(t, "add_user", filled("Username", "noor"), filled("Password", "***"), filled("Password again", "***"), sent("", "", "", "")),
		`"steps":[{"action":"use","use":"enter","once":true},{"action":"open","value":"/admin/shop/"}`, `"NEW_USERNAME":{"default":"noor${unique}"}`, "!AGAIN", "!${PASSWORD}")
	wantRecorded(t, a.save(t, "leave", clicked("link", "Log out", "#out")), `"use":"enter"}`)
	wantRecorded(t, a.save(t, "browse", opened("/", "")), `!"use"`)

	a.save(t, "buy", append(signIn("ann"), sent("", "", "", ""))...)
	wantRecorded(t, a.save(t, "ship", opened("/", "")), `!"use"`, "not saved as a flow of its own")
	notes := must(a.Fill(&Flow{Name: "more"}, "me", 3, a.guard)).Notes
	wantRecorded(t, strings.Join(notes, "\n"), "reach into ship")
}

func TestUniqueValuesSuitTheirFields(t *testing.T) {
	for _, c := range []struct {
		value, label string
		field        step.Field
		want         string
	}{
		{"Garden hose", "name", step.Field{}, "Garden hose ${unique}"},
		{"ann@example.com", "email", step.Field{}, "ann+${unique}@example.com"},
		{"garden-hose", "slug", step.Field{}, "garden-hose-${unique}"},
		{"noor", "username", step.Field{}, "noor${unique}"},
		{"notes.txt", "name", step.Field{}, "notes-${unique}.txt"},
		{"Garden hose", "name", step.Field{MaxLength: 12}, "Gar ${unique}"},
		{"roses", "name", step.Field{Pattern: "[a-z0-9]+"}, "roses${unique}"},
		{"ABC", "name", step.Field{Pattern: "[A-Z]+"}, ""},
		{"Ann", "name", step.Field{MaxLength: 5}, ""},
	} {
		if got := withUnique(c.value, c.label, c.field); got != c.want {
			t.Errorf("%q in %+v: got %q, want %q", c.value, c.field, got, c.want)
		}
	}
}

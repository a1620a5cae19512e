//go:build linux

package desktop

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"tabproof/test/harness"
)

func TestDesktop(t *testing.T) {
	s := startSession(t)
	product := harness.Start(t, harness.Options{Env: s.Env})
	for _, test := range []struct {
		name string
		run  func(*testing.T, *session, *harness.Product)
	}{
		{"form", testForm}, {"verdicts", testVerdicts}, {"fields", testFields},
		{"input", testInput}, {"background", testBackground}, {"widgets", testWidgets},
		{"columns", testColumns}, {"checklist", testChecklist}, {"long list", testLongList}, {"endings", testEndings}, {"bad input", testBadInput},
		{"billion children", testBillionChildren}, {"flow", testFlow}, {"bus lost", testBusLost},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, s, product) })
	}
}

// zenityForm has no label that is tied to its field, and lists its fields backwards.
var zenityForm = []string{"--forms", "--title=Sign up", "--text=Your details", "--add-entry=Name", "--add-password=Secret",
	"--add-combo=Size", "--combo-values=S|M|L", "--add-list=Pet", "--list-values=cat|dog"}

func testForm(t *testing.T, s *session, product *harness.Product) {
	p := s.start(t, product, "zenity", zenityForm...)
	product.Call(t, "desktop_snapshot", `{}`).Shows(t, `application "zenity" pid=`+p.app+` window="Sign up"`)
	outline := product.Call(t, "desktop_snapshot", `{"app":"Zenity"}`)
	if !regexp.MustCompile(`(?s)dialog "Sign up".*textbox "Name".*textbox "Secret" \[e\d+\] password.*combobox "Size".*button "OK"`).MatchString(outline.Text) {
		t.Errorf("the outline is not in reading order:\n%s", outline.Text)
	}
	p.act(t, `"action":"fill","target":"`+outline.Ref(t, "Name")+`","value":"Zoë"`).Want(t, "pass/expected")
	p.act(t, `"steps":[{"action":"type","value":" 日本語 שלום 🙂"},
		{"action":"fill","target":"label=Secret","value":"hunter2"},
		{"action":"select","target":"label=Size","value":"m"},
		{"action":"select","target":"label=Pet","value":"dog"}]`).Want(t, "pass/expected").Hides(t, "hunter2")
	p.snapshot(t).Shows(t, "password has-value", `value="M"`).Hides(t, "hunter2", "Zoë", "•")
	p.act(t, `"action":"select","target":"label=Size","value":"XL","strict":true`).Want(t, "fail/not_found").Shows(t, `option \"L\"`)
	p.act(t, `"action":"click","target":"text=OK","expect":[{"no_text":"Your details"}]`).Want(t, "pass/expected").Shows(t, `- dialog \"Sign up\"`)
	p.Wait(t).Want(t, 0, "Zoë 日本語 שלום 🙂|hunter2|M|dog")
}

func testVerdicts(t *testing.T, s *session, product *harness.Product) {
	p := s.start(t, product, "workshop")
	click := func(name, more string) harness.Reply {
		t.Helper()
		return p.act(t, `"action":"click","target":"text=`+name+`"`+more)
	}
	const saved, soon = `,"expect":[{"text":"Saved"}]`, `,"timeout_ms":1500`
	click("Dead", saved+soon).Want(t, "fail/no_effect")
	click("Dead", "").Want(t, "ambiguous/no_effect")
	click("Count", saved+soon).Want(t, "ambiguous/unexpected_change").Shows(t, "Clicks: 1")
	click("Count", "").Want(t, "pass/changed").Shows(t, "Clicks: 2")
	click("Slow", saved).Want(t, "pass/expected")
	click("Dead", saved+soon).Want(t, "ambiguous/already_true")
	click("Count", `,"expect":[{"text":"Clicks: 3"},{"no_text":"Click"},{"no_text":"clicks"}]`).Want(t, "pass/expected")
	click("Flaky", saved+soon).Want(t, "ambiguous")
	click("Stall", saved+`,"timeout_ms":3000`).Want(t, "ambiguous").Shows(t, "Could not save")
	click("Stall", `,"timeout_ms":1200`).Want(t, "ambiguous/still_pending")
	p.act(t, `"expect":[{"text":"Could not save"}]`).Want(t, "pass/expected")
	p.act(t, `"expect":[{"read":"title","eq":"Workshop"}]`).Want(t, "pass/expected")
	p.act(t, `"expect":[{"text":"Saved"}],"timeout_ms":1000`).Want(t, "fail/unmet")
	click("Nowhere", soon).Want(t, "fail/not_found")
	click("Twin", "").Want(t, "fail/multiple_matches")
	click("Twin >> nth=1", `,"expect":[{"text":"Second"}]`).Want(t, "pass/expected")
	click("Locked", `,"strict":true`).Want(t, "fail/disabled")

	rename := `"action":"click","target":"` + p.snapshot(t).Ref(t, "Rename") + `"`
	p.act(t, rename+`,"expect":[{"read":"text","eq":"Renamed"}]`).Want(t, "pass/expected")
	p.act(t, rename).Want(t, "fail/stale_ref")

	// The handler of Ask does not return until its dialog is answered.
	yes := click("Ask", `,"expect":[{"text":"Really?"}]`).Want(t, "pass/expected").Ref(t, "Yes")
	click("Save", `,"strict":true`).Want(t, "fail/covered")
	p.act(t, `"action":"click","target":"`+yes+`","expect":[{"text":"Agreed"},{"no_text":"Really?"}]`).Want(t, "pass/expected")
	click("File", "").Want(t, "pass/changed").Shows(t, "Export")
	click("Export", `,"expect":[{"text":"Exported"}]`).Want(t, "pass/expected")
}

func testFields(t *testing.T, s *session, product *harness.Product) {
	p := s.start(t, product, "workshop")
	fill := func(label, value, more string) harness.Reply {
		t.Helper()
		return p.act(t, fmt.Sprintf(`"action":"fill","target":"label=%s","value":%q%s`, label, value, more))
	}
	const soon = `,"timeout_ms":1500`
	fill("Code", "ABCDE", soon).Want(t, "ambiguous/value_changed")
	fill("Digits", "abc", soon).Want(t, "fail/value_rejected")
	p.act(t, `"action":"type","target":"label=Code","value":"D"`).Want(t, "ambiguous/no_effect")
	fill("Serial", "B-2", "").Want(t, "fail/not_editable")
	fill("Name", "Welcome", `,"expect":[{"text":"Welcome"}]`+soon).Want(t, "ambiguous/unexpected_change")
	fill("Name", "Ada", `,"expect":[{"text":"Ada","of":"label=Name"}]`).Want(t, "pass/expected")
	p.act(t, `"action":"clear","target":"label=Name"`).Want(t, "pass/expected")
	p.act(t, `"action":"focus","target":"label=Code"`).Want(t, "pass/expected")
	p.act(t, `"action":"check","target":"label=Subscribe"`).Want(t, "pass/expected").Shows(t, `"acted":true`)
	p.act(t, `"action":"check","target":"label=Subscribe"`).Want(t, "pass/expected").Shows(t, `"acted":false`)
	p.act(t, `"action":"uncheck","target":"label=Subscribe"`).Want(t, "pass/expected")
	p.act(t, `"action":"check","target":"label=Name"`).Want(t, "fail/not_editable")
}

func testInput(t *testing.T, s *session, product *harness.Product) {
	p := s.start(t, product, "workshop")
	other := s.start(t, product, "zenity", "--entry", "--title=Other")
	other.act(t, `"action":"activate","target":"text=Other"`).Want(t, "pass/changed")

	// The other program has the keyboard, and must get none of this.
	p.act(t, `"action":"press","target":"label=Name","value":"A","expect":[{"read":"value","eq":"A"}]`).Want(t, "pass/expected")
	p.act(t, `"action":"type","value":"da!","input":"trusted","expect":[{"of":"label=Name","read":"value","eq":"Ada!"}]`).Want(t, "pass/expected")
	p.act(t, `"action":"press","value":"ctrl+a"`).Want(t, "pass/changed").Shows(t, "selection")
	p.act(t, `"action":"type","value":"Ωμέγα\n","expect":[{"text":"Hello Ωμέγα"}]`).Want(t, "pass/expected")
	p.act(t, `"action":"press","value":"Tab","expect":[{"of":"label=Code","read":"focused"}]`).Want(t, "pass/expected")
	p.act(t, `"action":"press","target":"text=Dead","value":"F7"`).Want(t, "ambiguous/no_effect")

	var x, y int
	canvas := p.snapshot(t, `"query":"canvas"`).Text
	if _, err := fmt.Sscanf(canvas[strings.LastIndex(canvas, "at="):], "at=%d,%d", &x, &y); err != nil {
		t.Fatalf("no position in %s", canvas)
	}
	p.act(t, fmt.Sprintf(`"action":"click","target":"at=%d,%d","expect":[{"text":"Canvas button 1"}]`, x+5, y+5)).Want(t, "pass/expected")
	p.act(t, `"action":"click","target":"role=canvas","button":"right","expect":[{"text":"Canvas button 3"}]`).Want(t, "pass/expected")
	p.act(t, `"action":"click","target":"at=1399,1099","strict":true`).Want(t, "fail/not_found")

	// Steps on two programs may run at once, but each keeps its own keys.
	var both sync.WaitGroup
	both.Go(func() {
		_, _ = product.Try(t.Context(), "desktop_act", `{"app":"`+other.app+`","action":"type","value":"only ","input":"trusted"}`) // its output is checked below
	})
	p.act(t, `"action":"type","target":"label=Digits","value":"12345","input":"trusted","expect":[{"read":"value","eq":"12345"}]`).Want(t, "pass/expected")
	both.Wait()
	other.act(t, `"action":"type","value":"this\n"`).Want(t, "pass/changed")
	if got := other.Wait(t).Stdout; got != "only this\n" {
		t.Errorf("the other program got %q", got)
	}
}

func testBackground(t *testing.T, s *session, product *harness.Product) {
	for _, period := range []string{"50", "1000"} {
		p := s.start(t, product, "workshop", period)
		for range 3 {
			p.act(t, `"action":"click","target":"text=Dead"`).Want(t, "ambiguous/no_effect")
		}
		p.act(t, `"action":"click","target":"text=Save","expect":[{"text":"Saved"}]`).Want(t, "pass/expected").Hides(t, "Tick", "progressbar")
		now := regexp.MustCompile(`Tick \d+`).FindString(p.snapshot(t).Text)
		p.act(t, `"action":"click","target":"text=Dead","timeout_ms":2000,"expect":[{"no_text":"`+now+`"}]`).
			Want(t, "ambiguous/unattributed", "ambiguous/already_true")
		p.Kill()
	}
}

func testWidgets(t *testing.T, s *session, product *harness.Product) {
	p := s.start(t, product, "gtk3-widget-factory")
	p.snapshot(t, `"limit":200`).Shows(t, `radio "Page 1" [e`, "switch [e", `checkbox "Otto chaotic"`, `tab "page 2"`,
		`value="Andrea"`, `placeholder="Click icon to change mode"`).Hides(t, "Lorem", "Volume")
	p.snapshot(t).Shows(t, "more: use offset 80")
	p.snapshot(t, `"target":"role=table"`).Shows(t, `cell "Cimi"`).Hides(t, "Page 1")
	p.act(t, `"steps":[
		{"action":"fill","target":"role=spinbutton >> nth=0","value":"7"},
		{"action":"fill","target":"role=slider >> nth=0","value":"20.0"},
		{"action":"fill","target":"role=combobox >> nth=0","value":"typed"},
		{"action":"select","target":"role=combobox >> nth=0","value":"Jet McQuack"},
		{"action":"select","target":"text=Left","value":"Right"},
		{"action":"check","target":"role=switch >> nth=0"},
		{"action":"click","target":"text=Redenbacher"},
		{"action":"click","target":"role=tab[name=\"page 2\"] >> nth=0"},
		{"action":"scroll","target":"role=textbox >> nth=-1","value":"down"},
		{"action":"click","target":"text=Page 2","expect":[{"no_text":"Inset"}]}]`).Want(t, "pass/expected")
}

func testColumns(t *testing.T, s *session, product *harness.Product) {
	p := s.start(t, product, "zenity", "--password", "--username")
	p.act(t, `"steps":[{"action":"fill","target":"label=Username","value":"ada"},
		{"action":"type","target":"label=Password","value":"s3cret\n"}]`).Want(t, "pass/changed").Hides(t, "s3cret")
	p.Wait(t).Want(t, 0, "ada|s3cret")
}

func testChecklist(t *testing.T, s *session, product *harness.Product) {
	p := s.start(t, product, "zenity", "--list", "--checklist", "--column=Buy", "--column=Item", "FALSE", "Tea", "TRUE", "Milk", "FALSE", "Jam")
	p.act(t, `"steps":[{"action":"check","target":"label=Jam"},{"action":"uncheck","target":"label=Milk"},
		{"action":"click","target":"text=OK"}]`).Want(t, "pass/changed")
	if got := p.Wait(t).Stdout; got != "Jam\n" {
		t.Errorf("zenity printed %q", got)
	}
}

func testLongList(t *testing.T, s *session, product *harness.Product) {
	args := []string{"--list", "--column=Item", "--height=400"}
	for i := range 2000 {
		args = append(args, "row "+strconv.Itoa(i))
	}
	p := s.start(t, product, "zenity", args...)
	p.snapshot(t).Shows(t, "partly-read", `cell "row 3"`)
	const patient = `,"timeout_ms":30000`
	// The last row is there, though it is not among those that are read.
	p.act(t, `"action":"click","target":"text=row 3","timeout_ms":3000,"expect":[{"no_text":"row 1999"}]`).Want(t, "ambiguous")
	p.act(t, `"action":"scroll","target":"role=table","value":"bottom","expect":[{"text":"row 1999"}]`+patient).Want(t, "pass/expected")
	p.act(t, `"action":"click","target":"text=row 1999","count":2,"expect":[{"no_text":"Item"}]`+patient).Want(t, "pass/expected")
	p.Wait(t).Want(t, 0, "row 1999")
}

func testEndings(t *testing.T, s *session, product *harness.Product) {
	const gone = `,"expect":[{"no_text":"Ready"}]`
	p := s.start(t, product, "workshop")
	p.act(t, `"action":"click","target":"text=Quit"`+gone).Want(t, "pass/expected")
	p.snapshot(t).Want(t, "error/app_not_found")

	// Nothing reaps this process, so /proc keeps its exit status. An older kernel has no other record of it.
	crasher := s.Command(debianPython, filepath.Join(harness.Root(t), "test", "desktop", "testdata", "workshop.py"))
	if err := crasher.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = crasher.Process.Kill(), crasher.Wait() })
	p.app = strconv.Itoa(crasher.Process.Pid)
	harness.Until(t, "the program shows", func() bool { return strings.Contains(p.snapshot(t).Text, "Crash") })
	p.act(t, `"action":"click","target":"text=Crash"`+gone).Want(t, "ambiguous/tab_lost")

	p = s.start(t, product, "workshop")
	p.act(t, `"action":"click","target":"text=Hang","timeout_ms":1500`).Want(t, "ambiguous/still_pending")
	p.act(t, `"action":"click","target":"text=Save","timeout_ms":300`).Want(t, "error/app_unresponsive")
	product.Call(t, "desktop_snapshot", `{}`).Shows(t, "pid="+p.app+" not-responding")
	s.start(t, product, "zenity", "--question").act(t, `"action":"click","target":"text=No"`).Want(t, "pass/changed")
}

func testBadInput(t *testing.T, s *session, product *harness.Product) {
	p := s.start(t, product, "zenity", "--entry")
	for members, want := range map[string]string{
		`"action":"click","target":"text=OK","expect":[{"url":"/done"}]`:             "error/unsupported",
		`"action":"click","target":"text=OK","expect":[{"request":"POST /x"}]`:       "error/unsupported",
		`"action":"click","target":"text=OK","expect":[{"read":"attr:id","eq":"a"}]`: "error/unsupported",
		`"steps":[{"action":"click","target":"text=OK"},{"action":"reload"}]`:        "error/unsupported",
		`"action":"click","target":"#ok"`:                                            "error/bad_argument",
		`"action":"click","target":"at=left"`:                                        "error/bad_argument",
		`"action":"focus","target":"at=1,1"`:                                         "error/bad_argument",
		`"action":"click","target":"text=OK","tab":"t1"`:                             "error/bad_argument",
		`"action":"fill","target":"role=textbox","value":"a\u0000b"`:                 "error/bad_argument",
		`"action":"click","target":"e999"`:                                           "fail/stale_ref",
	} {
		p.act(t, members).Want(t, want)
	}
	product.Call(t, "desktop_act", `{"action":"press","value":"Enter"}`).Want(t, "error/bad_argument")
	p.snapshot(t).Shows(t, `button "OK"`)

	twin := s.start(t, product, "zenity", "--entry")
	product.Call(t, "desktop_snapshot", `{"app":"zenity"}`).Want(t, "error/multiple_apps").Shows(t, p.app, twin.app)
}

func testFlow(t *testing.T, s *session, _ *harness.Product) {
	user := harness.NewUser(t, s.Env...)
	product := harness.Start(t, harness.Options{User: user})
	p := s.start(t, product, "zenity", zenityForm...)
	outline := p.snapshot(t)
	p.act(t, `"steps":[{"action":"fill","target":"`+outline.Ref(t, "Name")+`","value":"Ada"},
		{"action":"click","target":"`+outline.Ref(t, "OK")+`","expect":[{"no_text":"Your details"}]}]`).Want(t, "pass/expected")
	p.Wait(t)
	product.Call(t, "flow_save", `{"name":"sign_up","task":"Sign up","from_history":2}`).Want(t, "reply")
	user.Run(t, "flow", "enable", "sign_up").Want(t, 0)
	product.Call(t, "flow_get", `{"name":"sign_up"}`).Shows(t, `"app":"zenity"`, `"NAME":{"default":"Ada"}`)

	p = s.start(t, product, "zenity", zenityForm...)
	product.Call(t, "flow_run", `{"name":"sign_up","params":{"NAME":"Grace"}}`).Want(t, "pass/expected")
	p.Wait(t).Want(t, 0, "Grace|")

	p = s.start(t, product, "zenity", zenityForm...)
	user.Run(t, "run", "sign_up", "--param", "NAME=Edsger").Want(t, 0)
	p.Wait(t).Want(t, 0, "Edsger|")
}

func testBusLost(t *testing.T, s *session, product *harness.Product) {
	product.Call(t, "doctor", `{}`).Shows(t, "accessibility bus answers")
	s.StopBus()
	harness.Until(t, "the loss is noticed", func() bool { return product.Call(t, "desktop_snapshot", `{}`).Is("error/atspi_unavailable") })
}

func TestDesktopWithoutBus(t *testing.T) {
	product := harness.Start(t, harness.Options{Env: []string{"DBUS_SESSION_BUS_ADDRESS=unix:path=" + filepath.Join(t.TempDir(), "none")}})
	product.Call(t, "desktop_snapshot", `{}`).Want(t, "error/atspi_unavailable").Shows(t, "DBUS_SESSION_BUS_ADDRESS")
	product.Call(t, "desktop_act", `{"app":"zenity","action":"press","value":"Enter"}`).Want(t, "error/atspi_unavailable")
	product.Call(t, "browser_tabs", `{"action":"list"}`).Want(t, "reply")
	product.Call(t, "doctor", `{}`).Shows(t, "no D-Bus session")
}

package apps_test

import (
	"bytes"
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tabproof/test/apps"
	"tabproof/test/harness"
)

// step is a step that works, unless it writes and the server refuses.
type step struct {
	args   string
	writes bool
	// again is what to do after a refused write, if sending the step again would change nothing.
	again string
}

type task struct {
	page, ready  string
	steps        []step
	stored, gone []string // what the server must, and must not, hold afterwards
}

var tasks = map[string]task{
	"react": {
		page: "react", ready: "2 left",
		steps: []step{
			{args: `{"action":"fill","target":"placeholder=What needs doing?","value":"Buy tea"}`},
			{args: `{"action":"click","target":"text=Add","expect":[{"text":"Buy tea"},{"text":"3 left"}]}`, writes: true},
			{args: `{"action":"type","target":"placeholder=What needs doing?","value":"Call 东京"}`},
			{args: `{"action":"press","target":"placeholder=What needs doing?","value":"Enter","expect":[{"text":"4 left"}]}`, writes: true},
			{args: `{"action":"check","target":"role=checkbox[name=\"Buy tea\"]"}`, writes: true},
			{args: `{"action":"click","target":"role=button[name=\"Remove Book the train\"]","expect":[{"no_text":"Book the train"}]}`, writes: true},
			{args: `{"action":"fill","target":"label=Search","value":"tea","expect":[{"of":"li","read":"count","eq":"1"}]}`},
			{args: `{"action":"click","target":"text=Stats","expect":[{"url":"#/stats"},{"text":"Finished 1 of 3"}]}`},
			{args: `{"action":"click","target":"text=List"}`},
		},
		stored: []string{`"done":true`, `"Buy tea"`, `"Call 东京"`}, gone: []string{"Book the train"},
	},
	"vue": {
		page: "vue", ready: "12 online",
		steps: []step{
			{args: `{"action":"click","target":"text=New contact"}`},
			{args: `{"action":"fill","target":"label=Name","value":"Tea house"}`},
			{args: `{"action":"select","target":"label=Country","value":"Japan"}`},
			{args: `{"action":"check","target":"label=Newsletter"}`},
			{args: `{"action":"click","target":"role=button[name=\"Create\"]","expect":[{"text":"Contact created"},{"text":"Tea house (jp)"}]}`, writes: true},
			{args: `{"action":"click","target":"role=button[name=\"Remove Old supplier\"]","dialog":"accept","expect":[{"no_text":"Old supplier"}]}`, writes: true},
			{
				args: `{"action":"fill","target":"label=Memo","value":"Order on Monday","expect":[{"text":"Memo saved"}]}`, writes: true,
				again: `{"action":"fill","target":"label=Memo","value":"Order on Monday!","expect":[{"text":"Memo saved"}]}`,
			},
		},
		stored: []string{`"name":"Tea house","news":true`, "Order on Monday"}, gone: []string{"Old supplier"},
	},
	"editor": {
		page: "editor", ready: "Draft",
		steps: []step{
			{args: `{"action":"fill","target":"label=Note","value":"Ship it","expect":[{"text":"2 words"}]}`},
			{args: `{"action":"press","target":"label=Note","value":"Enter","expect":[{"of":"[contenteditable] p","read":"count","eq":"2"}]}`},
			{args: `{"action":"type","target":"label=Note","value":"très vite 東京!","expect":[{"text":"5 words"}]}`},
			{args: `{"action":"press","target":"label=Note","value":"Backspace","expect":[{"of":"label=Note","not_contains":"!"}]}`},
			{args: `{"action":"press","target":"label=Note","value":"ctrl+a"}`},
			{args: `{"action":"click","target":"text=Bold","expect":[{"of":"strong","read":"count","eq":"2"}]}`},
			{args: `{"action":"click","target":"role=button[name=\"Publish\"]","expect":[{"text":"Published"}]}`, writes: true},
		},
		stored: []string{`"Ship it\n\ntrès vite 東京"`},
	},
	"mui": {
		page: "mui", ready: "Member 12",
		steps: []step{
			{args: `{"action":"hover","target":"text=Add member","expect":[{"text":"They get a link by mail"}]}`},
			{args: `{"action":"click","target":"text=Add member","expect":[{"text":"Invite a colleague"}]}`},
			{args: `{"action":"fill","target":"label=Name","value":"New hire"}`},
			{args: `{"action":"fill","target":"label=Email","value":"hire@example.test"}`},
			{args: `{"action":"select","target":"role=combobox[name=\"Role\"]","value":"Auditor"}`},
			{args: `{"action":"type","target":"role=combobox[name=\"Office\"]","value":"Lis","expect":[{"text":"Lisbon"}]}`},
			{args: `{"action":"click","target":"role=option[name=\"Lisbon\"]","expect":[{"of":"role=combobox[name=\"Office\"]","read":"value","eq":"Lisbon"}]}`},
			{args: `{"action":"click","target":"text=Send invitation","expect":[{"text":"Invitation sent"},{"no_text":"Invite a colleague"}]}`, writes: true},
			{args: `{"action":"click","target":"role=button[name=\"Actions for Member 3\"]"}`},
			{args: `{"action":"click","target":"role=menuitem[name=\"Suspend\"]","expect":[{"no_text":"Member 3"}]}`, writes: true},
			{args: `{"action":"click","target":"role=tab[name=\"Settings\"]","expect":[{"text":"Weekly digest"}]}`},
			{args: `{"action":"check","target":"label=Weekly digest"}`, writes: true},
		},
		stored: []string{`"name":"New hire","office":"Lisbon","role":"Auditor"`, `"digest":true`}, gone: []string{`"Member 3"`},
	},
	"list": {
		page: "list", ready: "Invoice 1",
		steps: []step{
			{args: `{"action":"scroll","target":"section","value":"4000","expect":[{"text":"Invoice 103"}]}`},
			{args: `{"action":"click","target":"[data-index=\"102\"] button","expect":[{"text":"1 approved"}]}`, writes: true},
			{args: `{"action":"scroll","target":"section","value":"bottom","expect":[{"text":"Invoice 10000"}]}`},
			{args: `{"action":"scroll","target":"section","value":"top"}`},
			{args: `{"action":"fill","target":"placeholder=Filter","value":"7777","expect":[{"of":"li","read":"count","eq":"1"}]}`},
			{args: `{"action":"click","target":"role=button[name=\"Approve\"]"}`, writes: true},
		},
		stored: []string{`"Invoice 103"`, `"Invoice 7777"`},
	},
}

// TestRealApps does a task in each app, once as it works and once with the
// server refusing each write at first. Every working step must pass, and no
// refused one may.
func TestRealApps(t *testing.T) {
	backend := apps.Serve(t)
	dev := apps.Develop(t, backend)
	for _, mode := range harness.Modes {
		t.Run(string(mode), func(t *testing.T) {
			p := harness.Start(t, harness.Options{Mode: mode, Flags: []string{"--timeout", "15s"}})
			both := func(name, origin string, k task) {
				inFull := harness.WholeMatrix() || mode == harness.Managed || name == "react"
				if inFull || mode == harness.Pasted { // Each framework hears synthetic input in its own way.
					t.Run(name+"/works", func(t *testing.T) { k.play(t, p, backend, origin, false) })
				}
				if inFull {
					t.Run(name+"/refused", func(t *testing.T) { k.play(t, p, backend, origin, true) })
				}
			}
			for _, name := range slices.Sorted(maps.Keys(tasks)) {
				both(name, backend.URL, tasks[name])
			}
			both("vite", dev.URL, tasks["react"])
			t.Run("vite/edit", func(t *testing.T) { seesAnEdit(t, p, backend, dev) })
			for i, editor := range []string{"monaco", "codemirror", "monaco-textarea", "codemirror5", "ace"} {
				if i < 2 || mode == harness.Managed || harness.WholeMatrix() {
					whole := harness.WholeMatrix() || editor == "codemirror" || editor == "monaco" && mode == harness.Managed
					t.Run("code/"+editor, func(t *testing.T) { writesCode(t, p, backend, editor, whole) })
				}
			}
			t.Run("list/recycled", func(t *testing.T) { refusesARecycledRow(t, p, backend) })
		})
	}
}

func (k task) open(t *testing.T, p *harness.Product, backend *apps.Backend, origin string) {
	t.Helper()
	backend.Reset()
	t.Cleanup(func() { p.CloseTabs(t) })
	tab := p.Open(t, origin+"/"+k.page+".html")
	p.Call(t, "browser_expect", harness.Args{"tab": tab, "expect": []harness.Args{{"text": k.ready}}}).Want(t, "pass")
}

func (k task) play(t *testing.T, p *harness.Product, backend *apps.Backend, origin string, refuse bool) {
	k.open(t, p, backend, origin)
	act := func(args string, writes bool) harness.Reply {
		backend.ResetWrites()
		reply := p.Call(t, "browser_act", args)
		t.Logf("%s\n%s", args, reply.Text)
		if got := backend.Writes(); got > 1 || (got == 1) != writes {
			t.Errorf("the step above had sent %d writes by its verdict", got)
		}
		return reply
	}
	for _, step := range k.steps {
		args := step.args
		if refuse && step.writes {
			backend.Refuse(true)
			// A page with a live timer or socket has its whole timeout waited out.
			reply := act(strings.Replace(args, "{", `{"timeout_ms":4000,`, 1), true)
			if !reply.Is("fail", "ambiguous/met_with_errors") || !strings.Contains(reply.Text, `"status":503`) {
				t.Errorf("the step above was refused: got %s, want fail or met_with_errors, with the 503", reply.Outcome())
			}
			backend.Refuse(false)
			args = cmp.Or(step.again, args)
		}
		if reply := act(args, step.writes); reply.Is("ambiguous") {
			t.Errorf("the step above works: got %s, want pass", reply.Outcome())
		} else {
			reply.Want(t, "pass")
		}
	}
	stored := backend.Stored()
	for _, text := range k.stored {
		if !strings.Contains(stored, text) {
			t.Errorf("the server lacks %s in %s", text, stored)
		}
	}
	for _, text := range k.gone {
		if strings.Contains(stored, text) {
			t.Errorf("the server still has %s", text)
		}
	}
}

// seesAnEdit changes a source file under an open page, as a coding agent does.
func seesAnEdit(t *testing.T, p *harness.Product, backend *apps.Backend, dev apps.DevServer) {
	tasks["react"].open(t, p, backend, dev.URL)
	p.Call(t, "browser_act", `{"action":"click","target":"text=Stats","expect":[{"text":"Finished 0 of 2"}]}`).Want(t, "pass")
	path := filepath.Join(dev.Sources, "Stats.jsx")
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	edit := func(word string) {
		if err := os.WriteFile(path, bytes.Replace(source, []byte("Finished"), []byte(word), 1), 0o600); err != nil {
			t.Fatal(err)
		}
		p.Call(t, "browser_expect", harness.Args{"expect": []harness.Args{{"text": word + " 0 of 2"}}}).Want(t, "pass")
	}
	edit("Completed")
	p.Call(t, "browser_act", `{"action":"click","target":"text=List","expect":[{"text":"2 left"}]}`).Want(t, "pass")
	p.Call(t, "browser_act", `{"action":"click","target":"text=Stats","expect":[{"text":"Completed"}]}`).Want(t, "pass")
	edit("Finished")
}

func refusesARecycledRow(t *testing.T, p *harness.Product, backend *apps.Backend) {
	list := tasks["list"]
	list.open(t, p, backend, backend.URL)
	backend.ResetWrites()
	ref := p.Call(t, "browser_snapshot", nil).Ref(t, "Approve")
	p.Call(t, "browser_act", list.steps[0].args).Want(t, "pass")
	p.Call(t, "browser_act", harness.Args{"action": "click", "target": ref}).Want(t, "fail/stale_ref")
	if got := backend.Writes(); got != 0 {
		t.Errorf("%d invoices were approved through the ref of another", got)
	}
}

package dashboard

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tabproof/test/harness"
)

// hostileMarkup would show if page text were ever parsed as HTML.
const hostileMarkup = `<img src=x onerror=faults.push('markup')>`

var sitePages = harness.Pages{
	"/": `<title>Orders ` + hostileMarkup + `</title><h1>Orders</h1>
		<label>Name <input></label> <label>Password <input type=password oninput="console.log('typed ' + this.value)"></label>
		<button onclick="out.textContent = 'Saved'">Save</button>
		<button onclick="fetch('/api/500', {method: 'POST'}).then(() => { out.textContent = 'Could not archive'; console.error(document.title + '</script>') })">Archive</button>
		<button>Print</button>
		<button onclick="fetch('/api/200', {method: 'POST'}).then(() => out.textContent = 'Deleted')">Delete all</button>
		<p id=out role=status></p>`,
}

const (
	clickSave    = `{"action":"click","target":"text=Save","expect":[{"text":"Saved"}]}`
	clickArchive = `{"action":"click","target":"text=Archive","expect":[{"text":"Archived"}]}`
	clickDelete  = `{"action":"click","target":"text=Delete all","expect":[{"text":"Deleted"}]}`
)

func TestDashboard(t *testing.T) {
	site := harness.NewSite(t, sitePages)
	p := harness.Start(t, harness.Options{})
	d := openDashboard(t, harness.StartBrowser(t), p.User)

	t.Run("every view explains itself while empty, and has a key", func(t *testing.T) {
		for i, text := range []string{"No steps yet", "not set up", "sign_in", "Nothing is waiting", "No traces yet", "not running"} {
			d.press(t, string(rune('1'+i)))
			d.shows(t, "main", text)
			d.fits(t, "empty"+string(rune('1'+i)))
		}
	})

	t.Run("steps arrive live and open to their evidence", func(t *testing.T) {
		d.visit(t, "Home")
		p.Open(t, site.URL+"/?token=hunter2")
		p.Call(t, "browser_act", clickSave).Want(t, "pass")
		p.Call(t, "browser_act", `{"action":"fill","target":"label=Password","value":"correct-horse-9"}`).Want(t, "pass")
		p.Call(t, "browser_act", clickArchive).Want(t, "fail/page_error")
		d.shows(t, ".tab", "Orders "+hostileMarkup, "managed", "1 error")
		d.shows(t, ".step", "pass", "Save", "expected")
		d.Until(t, `/\d m?s\s+\d+:\d\d:\d\d/.test(document.querySelector(".step").innerText)`)
		d.shows(t, ".step:first-child", "fail", "Archive", "page_error")
		d.press(t, "j")
		d.press(t, "Enter")
		d.shows(t, ".step[open]", `text "Archived"`, "Could not archive", "POST /api/500", hostileMarkup)
		d.Until(t, `document.querySelector(".step[open] img")?.naturalWidth > 0`)
		d.click(t, ".tab summary")
		d.shows(t, ".console", hostileMarkup, "typed ***")
		d.click(t, ".step summary", "Password")
		d.shows(t, ".step[open]", "label=Password")
		d.lacks(t, "body", "correct-horse-9")
		d.lacks(t, "body", "hunter2")
		d.fits(t, "home")

		d.click(t, "button", "Not passed")
		d.lacks(t, ".step", "Save")
		d.fill(t, "[type=search]", "nothing like it")
		d.shows(t, "main", "No step matches")
		d.fill(t, "[type=search]", "api/500")
		d.shows(t, ".step", "Archive")
	})

	t.Run("a sweep reports each button", func(t *testing.T) {
		d.click(t, "button", "Sweep")
		d.shows(t, ".report li", "✓", "Save")
		d.shows(t, ".report li", "✗", "Archive")
		d.shows(t, ".report li", "⚠", "Print")
		d.shows(t, ".report li", "⚠", "Delete all", "skipped")
		d.fits(t, "sweep")
	})

	t.Run("a trace can be stepped through", func(t *testing.T) {
		d.visit(t, "Traces")
		d.shows(t, ".run", "tabproof mcp", "recording", "fail")
		d.fits(t, "traces")
		d.click(t, ".run")
		d.shows(t, "main", "Step 4 of", "POST /api/500")
		d.Until(t, `document.querySelector(".shot img")?.naturalWidth > 0`)
		d.fits(t, "trace")
		d.press(t, "ArrowLeft")
		d.shows(t, ".step-title", "Password")
		d.click(t, "button", "Next problem")
		d.shows(t, ".step-title", "Archive")

		downloads := harness.TempDir(t)
		d.Browser.Send(t, "Browser.setDownloadBehavior", harness.Args{"behavior": "allow", "downloadPath": downloads}, nil)
		d.click(t, "button", "Export")
		harness.Until(t, "the export", func() bool {
			files, _ := filepath.Glob(filepath.Join(downloads, "trace-*.html"))
			return len(files) == 1
		})
	})

	t.Run("a mistyped password field leaks nothing", func(t *testing.T) {
		p.Call(t, "browser_act", `{"action":"fill","target":"#pasword","value":"hunter2","timeout_ms":100}`).Want(t, "fail/not_found")
		harness.Until(t, "the step in the trace", func() bool {
			d.click(t, "button", "Reload")
			return d.Eval(t, "!!"+findScript(".pick", "#pasword", "***")) == true
		})
	})

	t.Run("settings", func(t *testing.T) { testSettings(t, d, p) })

	t.Run("a killed server shows as offline, and its trace still exports", func(t *testing.T) {
		p.Process.Kill()
		d.shows(t, ".connection", "Offline")
		d.shows(t, "main", "not answering", "unknown")
		d.fits(t, "offline")
		testExport(t, d, p.User)

		harness.Start(t, harness.Options{User: p.User})
		d.shows(t, ".connection", "Live")
		d.visit(t, "Home")
		d.shows(t, "main", "No steps yet")
	})
}

func testSettings(t *testing.T, d dashboard, p *harness.Product) {
	file := filepath.Join(p.Home, "settings.json")
	d.visit(t, "Settings")
	d.shows(t, "[aria-label='Managed browser']", "running", "Headless", "Version")

	d.fill(t, "#timeout", "180")
	d.submit(t)
	d.shows(t, "form", "Nothing was saved", "Give a unit, such as 180ms")

	d.fill(t, "#timeout", "9s")
	d.fill(t, "#viewport", "wide")
	d.fill(t, "#chrome", filepath.Join(p.Dir, "no-such-browser"))
	d.click(t, "button", "Save")
	d.shows(t, "form", "Nothing was saved", "WIDTHxHEIGHT", "No program is there")
	d.fits(t, "settings")
	if _, err := os.Stat(file); err == nil {
		t.Error("a form with errors was saved in part")
	}

	// From here each refresh is answered at once, but delivered only on release.
	d.Eval(t, `window.held = []; window.realFetch = fetch;
		window.fetch = (url, init) => realFetch(url, init).then(reply =>
			url.endsWith("/settings") && init.method === "GET" ? new Promise(go => held.push(() => go(reply))) : reply)`)
	release := func() {
		d.Until(t, "held.length > 0")
		d.Eval(t, "held.splice(0).forEach(go => go())")
		d.Until(t, "held.length > 0")
	}
	release()
	d.wantValue(t, "#viewport", "wide")
	d.click(t, "button", "Revert")
	d.fill(t, "#timeout", "9")
	d.submit(t)
	d.shows(t, "form", "Saved")
	release() // This one was answered before the save.
	d.wantValue(t, "#timeout", "9s")
	d.Eval(t, "window.fetch = realFetch; held.forEach(go => go())")
	if saved, err := os.ReadFile(file); !strings.Contains(string(saved), `"9"`) {
		t.Errorf("the settings file holds %s, %v", saved, err)
	}

	d.click(t, "button", "Trial launch")
	d.shows(t, "form", "started and closed")
	broken := p.Write(t, "broken-browser", "#!/bin/sh\nexit 1\n")
	if err := os.Chmod(broken, 0o700); err != nil {
		t.Fatal(err)
	}
	d.fill(t, "#chrome", broken)
	d.click(t, "button", "Trial launch")
	d.shows(t, "form .note.fail")
	restart := func() {
		d.click(t, "button", "Save")
		d.shows(t, "form", "Saved")
		d.click(t, "button", "Restart")
		d.click(t, "dialog button", "Restart")
	}
	restart()
	d.shows(t, ".toasts", "left running")
	p.Call(t, "browser_expect", `{"expect":[{"text":"Orders"}]}`).Want(t, "pass")

	d.fill(t, "#chrome", harness.Chrome(t))
	restart()
	d.shows(t, "[aria-label='Managed browser']", "not running")
}

func testExport(t *testing.T, d dashboard, user *harness.User) {
	files, _ := filepath.Glob(filepath.Join(user.Home, "traces", "*", "steps.jsonl"))
	if len(files) != 1 {
		t.Fatalf("traces: %v, want one", files)
	}
	steps, err := os.ReadFile(files[0])
	if err != nil || strings.Contains(string(steps), "correct-horse-9") || strings.Contains(string(steps), "hunter2") {
		t.Errorf("the trace holds a secret, or cannot be read (%v):\n%s", err, steps)
	}
	if err := os.WriteFile(files[0], append(steps, `{"n":99,"at":"20`...), 0o600); err != nil {
		t.Fatal(err)
	}
	id := filepath.Base(filepath.Dir(files[0]))
	user.Run(t, "trace", "list").Want(t, 0, id, "cut off")
	user.Run(t, "trace", "export", "nonsense").Want(t, 2, "trace list")
	user.Run(t, "trace", "export").Want(t, 0, "trace-"+id+".html")

	exported := dashboard{d.Browser.Open(t, "file://"+filepath.Join(user.Dir, "trace-"+id+".html"))}
	defer exported.Close()
	exported.shows(t, "main", "cut off", "Step 4 of", "POST /api/500", hostileMarkup+"</script>")
	exported.Until(t, `document.querySelector(".shot img")?.naturalWidth > 0 && getComputedStyle(document.querySelector(".split")).display === "grid"`)
	exported.fits(t, "export")
	exported.Send(t, "Emulation.setScriptExecutionDisabled", harness.Args{"value": true}, nil)
	exported.Send(t, "Page.reload", nil, nil)
	exported.shows(t, "main", "where scripts may run", "fail page_error click text=Archive")
}

func TestDashboardFlows(t *testing.T) {
	site := harness.NewSite(t, sitePages)
	p := harness.Start(t, harness.Options{})
	d := openDashboard(t, harness.StartBrowser(t), p.User)
	save := func(button, text string) {
		p.Call(t, "flow_save", harness.Args{
			"name": "orders", "site": site.URL, "path": "/", "task": "Save the order", "notes": "Mind " + hostileMarkup + "\nThe name is optional.",
			"steps": []harness.Args{
				{"action": "fill", "target": "label=Name", "value": "${NAME}"},
				{"action": "click", "target": "text=" + button, "expect": []harness.Args{{"text": text}}},
			},
		}).Want(t, "reply")
	}
	run := func(outcome ...string) {
		d.fill(t, "#param-NAME", "Ada")
		d.submit(t)
		d.shows(t, "form:not(:has([aria-busy]))", outcome...)
	}

	save("Save", "Saved")
	d.visit(t, "Flows")
	d.click(t, ".pick", "orders@1", "draft")
	d.shows(t, "[aria-label='orders@1']", hostileMarkup, "click text=Save", `"${NAME}"`)
	p.Call(t, "flow_get", `{"name":"orders"}`).Want(t, "error")
	d.click(t, "button", "Enable")
	d.shows(t, ".pick", "orders@1", "enabled")
	p.Call(t, "flow_get", `{"name":"orders"}`).Want(t, "reply")
	run("pass", "expected")

	save("Archive", "Archived")
	d.click(t, ".pick", "orders@2", "draft")
	d.shows(t, "del", "click text=Save")
	d.shows(t, "ins", "click text=Archive")
	d.lacks(t, "ins, del", "fill")
	d.fits(t, "draft")
	d.click(t, "button", "Enable")
	d.shows(t, ".pick", "orders@2", "enabled")
	for range 3 {
		run("fail", "page_error", "POST /api/500")
	}
	d.shows(t, ".pick.suspected:first-child", "orders@2")
	d.shows(t, ".note.fail", "3 runs failed")
	d.fits(t, "suspected")

	d.click(t, "button", "Disable")
	d.shows(t, ".pick", "orders@2", "disabled")
	p.Call(t, "flow_get", `{"name":"orders"}`).Want(t, "error")
	d.click(t, "button", "Delete")
	d.shows(t, "dialog", "orders@2")
	d.fits(t, "delete")
	d.click(t, "dialog button", "Delete")
	d.shows(t, ".pick", "orders@1")
	d.lacks(t, ".pick", "orders@2")
}

func TestDashboardApprovals(t *testing.T) {
	site := harness.NewSite(t, sitePages)
	p := harness.Start(t, harness.Options{Flags: []string{"--confirm", "risky"}})
	d := openDashboard(t, harness.StartBrowser(t), p.User)
	p.Open(t, site.URL)
	for writes, c := range []struct{ view, button, outcome string }{{"Home", "Deny", "fail/not_confirmed"}, {"Approvals", "Approve", "pass"}} {
		d.visit(t, c.view)
		replies := make(chan harness.Reply, 1)
		go func() {
			reply, _ := p.Try(t.Context(), "browser_act", clickDelete)
			replies <- reply
		}()
		d.shows(t, ".approval", "Delete all")
		d.Until(t, `document.title.startsWith("(1)")`)
		d.fits(t, "approval"+c.view)
		d.click(t, ".approval button", c.button)
		(<-replies).Want(t, c.outcome)
		d.lacks(t, ".approval")
		if site.Writes() != writes {
			t.Errorf("after %s the site has %d writes, want %d", c.button, site.Writes(), writes)
		}
	}
	d.shows(t, "main", "Nothing is waiting", "Denied", "Approved")
}

func TestDashboardAttachesAndDetaches(t *testing.T) {
	site := harness.NewSite(t, sitePages)
	p := harness.Start(t, harness.Options{Mode: harness.Pasted})
	d := openDashboard(t, p.Browser, p.User)
	p.Browser.Send(t, "Browser.grantPermissions", harness.Args{"origin": p.URL, "permissions": []string{"clipboardReadWrite", "clipboardSanitizedWrite"}}, nil)
	copySnippet := func() string {
		d.visit(t, "Attach")
		d.click(t, "button", "Copy a fresh snippet")
		d.shows(t, "main:not(:has([aria-busy]))", "Copied", "good once, for 4:")
		snippet, _ := d.Eval(t, "await navigator.clipboard.readText()").(string)
		return snippet
	}
	p.Paste(t, site.URL, copySnippet())
	d.Send(t, "Page.bringToFront", nil, nil)
	d.shows(t, "main", "t1 (", "has attached")
	d.lacks(t, "main", "good once")
	d.fits(t, "attach")
	d.visit(t, "Home")
	d.shows(t, ".tab", "Orders", "snippet")
	d.click(t, "button", "Detach")
	d.shows(t, "main", "No tabs")
	if tabs := p.Tabs(t); len(tabs) != 0 || p.Page.Eval(t, "document.querySelector('h1').innerText") != "Orders" {
		t.Errorf("tabs = %v, want none attached and the page still open", tabs)
	}

	d.Paste(t, copySnippet())
	d.Until(t, `!("__tabproofPasted" in window)`)
	if tabs := p.Tabs(t); len(tabs) != 0 {
		t.Errorf("a snippet pasted into the dashboard attached %v", tabs)
	}
}

func TestDashboardLeavesAnExtensionTabOpen(t *testing.T) {
	site := harness.NewSite(t, sitePages)
	p := harness.Start(t, harness.Options{Mode: harness.Extension})
	p.Open(t, site.URL)
	d := openDashboard(t, p.Browser, p.User)
	d.visit(t, "Attach")
	d.shows(t, ".tag.pass", "connected")
	d.visit(t, "Home")
	d.shows(t, ".tab", "Orders", "extension")
	d.click(t, "button", "Detach")
	d.shows(t, "main", "No tabs")
	for _, target := range p.Browser.Targets(t) {
		if strings.HasPrefix(target.URL, site.URL) {
			return
		}
	}
	t.Error("detaching closed the person's tab")
}

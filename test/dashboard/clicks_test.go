package dashboard

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tabproof/test/harness"
)

const customersPage = `<title>Customers</title><script>const drop = b => fetch('/api/200', {method: 'POST'}).then(() => b.closest('tr').className = out.textContent = 'Gone')</script>
<table><tr><td>Ada<td><button onclick="drop(this)">Delete</button><tr><td>Grace<td><button onclick="drop(this)">Delete</button></table><p id=out></p>`

// desk is a person at the dashboard of a server that two agents share.
type desk struct {
	window
	browser string
	user    *harness.User
	site    *harness.Site
	agents  []*harness.Client
}

func (d desk) until(t *testing.T, expression string) {
	t.Helper()
	harness.Until(t, expression, func() bool { return d.Eval(t, expression) == true })
}

func (d desk) shows(t *testing.T, css string, texts ...string) {
	t.Helper()
	d.until(t, "!!"+findScript(css, texts...))
}

func (d desk) click(t *testing.T, count int, css string, texts ...string) {
	t.Helper()
	untilHeeded(t, d, func() { d.clickAt(t, centreOf(t, d, css, texts...), count) })
}

func (d desk) save(t *testing.T, name string) {
	t.Helper()
	if dir := os.Getenv("DASHBOARD_PICTURES"); dir != "" {
		if err := os.WriteFile(filepath.Join(dir, name+"-"+d.browser+".png"), d.picture(t), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// asks has an agent click Delete in a row, and returns once the question shows.
func (d desk) asks(t *testing.T, agent, row int, name string) <-chan harness.Reply {
	t.Helper()
	replies := make(chan harness.Reply, 1)
	go func() {
		reply, _ := d.agents[agent].Try(t.Context(), "browser_act", harness.Args{"action": "click", "target": fmt.Sprintf("tr:nth-child(%d) button", row)})
		replies <- reply
	}()
	d.shows(t, ".approval", name)
	return replies
}

func TestTheDashboardIsSafeToClick(t *testing.T) {
	site, user := harness.NewSite(t, harness.Pages{"/": customersPage}), harness.NewUser(t)
	user.Serve(t, "--confirm", "risky")
	agents := []*harness.Client{user.Dial(t, harness.ClientOptions{}), user.Dial(t, harness.ClientOptions{})}
	t.Run("chromium", func(t *testing.T) {
		testClicks(t, desk{openDashboard(t, harness.StartBrowser(t), user), "chromium", user, site, agents})
	})
	t.Run("firefox", func(t *testing.T) {
		tab := harness.StartFirefox(t).Open(t, strings.TrimSpace(user.Run(t, "dashboard", "--print").Want(t, 0).Stdout))
		testClicks(t, desk{firefoxWindow{tab}, "firefox", user, site, agents})
	})
}

func testClicks(t *testing.T, d desk) {
	d.site.ResetWrites()
	var tabs []string
	for _, agent := range d.agents {
		tabs = append(tabs, agent.Call(t, "browser_open", harness.Args{"url": d.site.URL, "new_tab": true}).Want(t, "pass").Tab)
	}
	flow := "thé_" + d.browser
	d.agents[0].Call(t, "flow_save", harness.Args{"name": flow, "site": d.site.URL, "notes": "Mind the gap."}).Want(t, "reply")
	d.click(t, 1, ".bar a", "Flows")
	d.click(t, 1, ".pick", flow)

	// Approve comes under a pointer that rests on Enable.
	rest := centreOf(t, d, "button", "Enable")
	d.moveTo(t, rest)
	first := d.asks(t, 0, 1, "Ada")
	d.until(t, fmt.Sprintf(`document.elementFromPoint(%d, %d).textContent == "Approve"`, rest.X, rest.Y))
	time.Sleep(time.Second) // Longer than any button needs to settle.
	if heeded(t, d, func() { d.clickAt(t, rest, 1) }) {
		t.Fatal("the click that was meant for Enable pressed Approve")
	}
	d.shows(t, "[role=alert]", "“Approve” had just moved")
	d.save(t, "ignored")

	// Two questions that would read alike, and a double click that would answer both.
	second := d.asks(t, 1, 2, "Grace")
	d.shows(t, ".approval", `agent 1 "harness"`, `click button "Delete" of the row "Ada"`, "tab "+tabs[0])
	d.shows(t, ".approval", `agent 2 "harness"`, `click button "Delete" of the row "Grace"`, "tab "+tabs[1])
	d.until(t, `[...document.querySelectorAll(".approval .figure")].every(e => /^0:[0-4]\d left/.test(e.textContent))`)
	d.save(t, "questions")
	d.click(t, 2, ".approval button", "Approve")
	(<-first).Want(t, "pass")
	d.until(t, `document.querySelectorAll(".approval").length == 1`)
	d.click(t, 1, ".approval button", "Deny")
	(<-second).Want(t, "fail/not_confirmed")
	if d.site.Writes() != 1 {
		t.Errorf("the site got %d writes, want only the one that was approved", d.site.Writes())
	}
	d.until(t, `!document.querySelector(".approval")`)

	d.click(t, 2, "button", "Enable")
	d.shows(t, ".pick", flow, "enabled")
	d.click(t, 1, ".bar a", "Home")
	d.until(t, `document.querySelectorAll(".tab").length == 2`)
	d.click(t, 2, ".tab button", "Close")
	d.until(t, `document.querySelectorAll(".tab").length == 1`)
	d.save(t, "closed")
	d.agents[1].Call(t, "browser_expect", `{"expect":[{"text":"Grace"}]}`).Want(t, "pass")
	d.agents[0].Call(t, "flow_get", harness.Args{"name": flow}).Want(t, "reply")

	d.click(t, 1, ".tab button", "Close")
	d.shows(t, "main", "No tabs")
}

package dashboard

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tabproof/snippet"
	"tabproof/test/harness"
)

// request sends a request to the user's server. headers are names and values in turn.
func request(t *testing.T, user *harness.User, route, body string, headers ...string) (status int, reply string) {
	t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(t.Context(), method, user.URL+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host, request.Close = request.Header.Get("Host"), true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func TestDashboardGuards(t *testing.T) {
	p := harness.Start(t, harness.Options{})
	key := p.Key(t)
	bearer := "Bearer " + key

	t.Run("every route wants the key in its header, from this machine", func(t *testing.T) {
		for _, route := range []string{
			"GET live", "GET tabs", "GET attach", "GET flows", "GET flows/sign_in", "GET settings", "GET traces", "GET traces/x",
			"GET traces/x/export", "GET traces/x/screenshots/1.png", "POST ticket", "POST approvals/x", "POST tabs/t1/detach",
			"POST tabs/t1/sweep", "POST flows/x/enable", "POST flows/x/disable", "POST flows/x/delete", "POST flows/x/run",
			"POST settings", "POST settings/trial", "POST browser/restart", "GET stop", "POST stop", "POST resume",
		} {
			route = strings.Replace(route, " ", " /api/dashboard/", 1)
			keyless, _ := request(t, p.User, route+"?key="+key, "", "Cookie", "key="+key)
			foreignOrigin, _ := request(t, p.User, route, "", "Authorization", bearer, "Origin", "https://example.test")
			foreignHost, _ := request(t, p.User, route, "", "Authorization", bearer, "Host", "example.test")
			if keyless != 401 || foreignOrigin != 403 || foreignHost != 403 {
				t.Errorf("%s answers %d, %d and %d; want 401, 403 and 403", route, keyless, foreignOrigin, foreignHost)
			}
		}
	})

	t.Run("bad requests say what is wrong", func(t *testing.T) {
		for _, c := range []struct {
			route, body string
			status      int
			hint        string
		}{
			{"POST /api/dashboard/settings", `{"allow-eval":"true"}`, 400, "cannot be changed"},
			{"POST /api/dashboard/settings", `{"timeout":`, 400, "cannot be read"},
			{"POST /api/dashboard/approvals/x", `{"approve":true}`, 409, "no longer waits"},
			{"POST /api/dashboard/tabs/t9/sweep", "", 404, "t9"},
			{"GET /api/dashboard/traces/..%2F/screenshots/key", "", 404, "no screenshot"},
		} {
			if status, reply := request(t, p.User, c.route, c.body, "Authorization", bearer); status != c.status || !strings.Contains(reply, c.hint) {
				t.Errorf("%s: %d %s; want %d and %q", c.route, status, reply, c.status, c.hint)
			}
		}
	})

	t.Run("only the tab that was given the key or a ticket is signed in", func(t *testing.T) {
		browser := harness.StartBrowser(t)
		d := openDashboard(t, browser, p.User)
		if left := d.Eval(t, "location.hash + document.cookie + Object.keys(localStorage)"); left != "" {
			t.Errorf("signing in left %q behind", left)
		}
		d.Navigate(t, p.URL+"/?again")
		d.shows(t, ".connection", "Live")

		// As when the person shares a tab that has the dashboard in it, or behind it.
		d.Eval(t, "window."+snippet.Global+" = {}")
		d.shows(t, "main", "An agent can drive this tab")
		d.fits(t, "driven")
		d.Navigate(t, p.URL)
		d.shows(t, "main", "not signed in")

		var issued struct{ Ticket string }
		if _, reply := request(t, p.User, "POST /api/dashboard/ticket", "", "Authorization", bearer); json.Unmarshal([]byte(reply), &issued) != nil {
			t.Fatalf("ticket: %s", reply)
		}
		for _, c := range []struct{ fragment, text string }{
			{"", "not signed in"}, {"#key=wrong", "not signed in"},
			{"#ticket=" + issued.Ticket, "No steps yet"}, {"#ticket=" + issued.Ticket, "not signed in"},
		} {
			dashboard{browser.Open(t, p.URL+"/"+c.fragment)}.shows(t, "main", c.text)
		}
	})

	t.Run("a driven tab gets nothing from it, even with the key", func(t *testing.T) {
		address := p.URL + "/#key=" + key
		p.Call(t, "browser_open", harness.Args{"url": address}).Want(t, "fail/origin_blocked")
		site := harness.NewSite(t, harness.Pages{"/": `<button onclick="location = '` + address + `'">Go</button>`})
		p.Open(t, site.URL)
		p.Call(t, "browser_act", `{"action":"click","target":"text=Go"}`).Hides(t, "Approvals")
		p.Call(t, "browser_snapshot", nil).Want(t, "error/origin_blocked").Hides(t, "Approvals")
		p.Call(t, "browser_act", `{"action":"click","target":"text=Flows","timeout_ms":300}`).Want(t, "fail")
	})

	t.Run("a browser's command line gets a ticket, not the key", func(t *testing.T) {
		for _, name := range []string{"xdg-open", "open"} {
			if err := os.Chmod(p.Write(t, name, "#!/bin/sh\necho \"$1\" > opened\n"), 0o700); err != nil {
				t.Fatal(err)
			}
		}
		atADesk := *p.User
		atADesk.Env = append(slices.Clone(p.Env), "DISPLAY=:99", "PATH="+p.Dir)
		atADesk.Run(t, "dashboard").Want(t, 0, "Opened")
		harness.Until(t, "the address", func() bool {
			address, _ := os.ReadFile(filepath.Join(p.Dir, "opened"))
			return strings.HasPrefix(string(address), p.URL+"/#ticket=") && !strings.Contains(string(address), key)
		})
	})

	t.Run("the command says what to do without a server or a display", func(t *testing.T) {
		p.Run(t, "dashboard").Want(t, 0, "Open this address", p.URL+"/#key=")
		harness.NewUser(t).Run(t, "dashboard").Want(t, 2, "tabproof serve")
	})
}

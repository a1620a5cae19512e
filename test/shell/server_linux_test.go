package shell

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"tabproof/test/harness"
)

// processes lists the live ones whose command line has all the parts.
func processes(parts ...string) (pids []int) {
	lines, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range lines {
		line, _ := os.ReadFile(path)
		matches := true
		for _, part := range parts {
			matches = matches && bytes.Contains(line, []byte(part))
		}
		if pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path))); matches {
			pids = append(pids, pid)
		}
	}
	return pids
}

func onlyServer(t *testing.T, u *harness.User) int {
	t.Helper()
	servers := processes("background-server", "--home="+u.Home)
	if len(servers) != 1 {
		t.Fatalf("the background servers are %v, want one", servers)
	}
	return servers[0]
}

// slowClick returns once its write has reached the site, which does not answer.
func slowClick(t *testing.T, u *harness.User, site *harness.Site) *harness.Process {
	t.Helper()
	site.ResetWrites()
	command := harness.Spawn(t, u.Command(t, "act", "click", "#slow", "--text", "Never", "--timeout", "120s"))
	harness.Until(t, "the click's write", func() bool { return site.Writes() == 1 })
	return command
}

func TestTheLifeOfTheServer(t *testing.T) {
	site, u := harness.NewSite(t, pages), newUser(t)
	var first []*harness.Process
	for range 4 {
		first = append(first, harness.Spawn(t, u.Command(t, "tabs")))
	}
	for _, command := range first {
		command.Wait(t).Want(t, 0, "no tab is open")
	}
	server := onlyServer(t, u)
	u.Run(t, "open", site.URL).Want(t, 0)

	interrupted := slowClick(t, u, site)
	interrupted.Signal(os.Interrupt)
	interrupted.Wait(t).Want(t, 130, "cancelled")
	// The tab is free only if the server gave the call up too.
	u.Run(t, "read", "#total").Want(t, 0, "$12")

	cutShort := slowClick(t, u, site)
	if err := syscall.Kill(server, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	cutShort.Wait(t).Want(t, 2, "server_lost", "may have been sent")
	harness.Until(t, "the server and its browser to end", func() bool { return processes(u.Home) == nil })

	// This starts the next server, which must leave all three pipes alone.
	script := u.Command(t)
	script.Path, script.Args = "/bin/sh", []string{"sh", "-c", `said=$("$0" snapshot 2>&1 3>&1); echo "$? $said"`, script.Path}
	harness.Spawn(t, script).Wait(t).Want(t, 0, "2 tabproof: The background server was killed, so its tabs are gone", "no_tab")
	if said := u.Run(t, "open", site.URL).Want(t, 0).Stderr; said != "" || site.Writes() != 1 {
		t.Errorf("the next command said %q, and the click was sent %d times", said, site.Writes())
	}

	u.Run(t, "stop").Want(t, 0, "Stopped")
	harness.Until(t, "the server and its browser to end", func() bool { return processes(u.Home) == nil })
	u.Run(t, "stop").Want(t, 0, "No background server")
}

func TestAServerOfAnotherVersionIsRefusedAndCanBeStopped(t *testing.T) {
	u := newUser(t)
	u.Run(t, "tabs").Want(t, 0)
	path := filepath.Join(u.Home, "shell", "server.json")
	var record map[string]any
	data, _ := os.ReadFile(path)
	decode(t, string(data), &record)
	if err := os.WriteFile(path, bytes.Replace(data, fmt.Appendf(nil, "%q", record["version"]), []byte(`"v0.0.1"`), 1), 0o600); err != nil {
		t.Fatal(err)
	}
	u.Run(t, "tabs").Want(t, 2, "v0.0.1", "tabproof stop")
	u.Run(t, "stop").Want(t, 0, "Stopped")
	u.Run(t, "tabs").Want(t, 0)
}

func TestSettingsAreComparedByMeaning(t *testing.T) {
	u := newUser(t)
	u.Run(t, "tabs", "--secrets", "absent.json").Want(t, 2, "absent.json")
	u.Run(t, "tabs", "--files", ".", "--allow-origin", "a.test,b.test", "--refs-only").Want(t, 0)
	u.Run(t, "tabs", "--files", u.Dir, "--allow-origin", "b.test,a.test", "--refs-only", "--allow-eval=false").Want(t, 0)
	u.Run(t, "tabs", "--files", u.Dir, "--refs-only").Want(t, 2, "it has --allow-origin a.test,b.test, and this command has no --allow-origin", "tabproof stop")
}

func ask(t *testing.T, u *harness.User, method, path, key, body string) (status int, answer string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, u.URL+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Close = true
	request.Header.Set("Authorization", "Bearer "+key)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var said bytes.Buffer
	_, _ = said.ReadFrom(response.Body)
	return response.StatusCode, said.String()
}

func TestApprovalsAndAccessBesideAnMCPServer(t *testing.T) {
	site, u := harness.NewSite(t, pages), newUser(t, "TABPROOF_CONFIRM=always")
	u.Run(t, "tabs").Want(t, 0)
	mcp := harness.Start(t, harness.Options{User: u})
	answer := func(approve bool, words ...string) harness.Result {
		command := harness.Spawn(t, u.Command(t, words...))
		harness.Until(t, "the command to end", func() bool {
			var live struct{ Approvals []struct{ ID string } }
			_, said := ask(t, u, http.MethodGet, "/api/dashboard/live", u.Key(t), "")
			decode(t, said, &live)
			for _, question := range live.Approvals {
				ask(t, u, http.MethodPost, "/api/dashboard/approvals/"+question.ID, u.Key(t), fmt.Sprintf(`{"approve":%t}`, approve))
			}
			select {
			case <-command.Exited():
				return true
			default:
				return false
			}
		})
		return command.Wait(t)
	}
	answer(true, "open", site.URL).Want(t, 0)
	answer(false, "act", "click", "text=Save").Want(t, 1, "not_confirmed", fmt.Sprint("tabproof dashboard --port ", u.Port))
	answer(true, "act", "click", "text=Save", "--text", "Saved").Want(t, 0)
	if site.Writes() != 1 {
		t.Errorf("%d clicks were sent, want the approved one", site.Writes())
	}

	for _, path := range []string{"/api/shell/call", "/api/shell/stop"} {
		if status, _ := ask(t, u, http.MethodPost, path, "not-the-key", `{"tool":"browser_tabs"}`); status != http.StatusUnauthorized {
			t.Errorf("%s answered %d without the key", path, status)
		}
	}
	if info, err := os.Stat(filepath.Join(u.Home, "shell", "server.json")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the record that holds the key is %v, %v", info, err)
	}
	u.Run(t, "stop").Want(t, 0, "Stopped")
	mcp.Call(t, "browser_tabs", nil).Shows(t, "no tab is open")
}

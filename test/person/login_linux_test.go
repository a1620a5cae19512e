package person

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"tabproof/test/harness"
)

// signInSite gives every visitor a cookie, and a session to one who types "tea42" and confirms.
func signInSite(t *testing.T) (site *harness.Site, asked *atomic.Bool) {
	site, asked = harness.NewSite(t, nil), new(atomic.Bool)
	site.Handle("/login", func(w http.ResponseWriter, _ *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "csrf", Value: "anyone"})
		_, _ = io.WriteString(w, `<!doctype html>`+style+`<p>Welcome, please sign in</p>
			<form method=post action=/session onsubmit="navigator.sendBeacon('/asked'); return confirm('Trust this device?')">
			<input type=password name=password class=mine autofocus></form>`)
	})
	site.Handle("/asked", func(http.ResponseWriter, *http.Request) { asked.Store(true) })
	site.Handle("/session", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "session", Value: r.FormValue("password"), HttpOnly: true})
		_, _ = io.WriteString(w, `<!doctype html><p style="background:#0ff;height:50px">Your account</p>`)
	})
	return site, asked
}

func TestLoginTakesTheKeysAndTellsTheTruth(t *testing.T) {
	for _, until := range []string{"", "Your account"} {
		t.Run("until "+until, func(t *testing.T) {
			screen := harness.StartScreen(t)
			screen.ManageWindows(t)
			site, asked := signInSite(t)
			u := harness.NewUser(t, "DISPLAY="+screen.Display, "TABPROOF_HEADLESS=0")
			// If the keys did go to the address bar, they must not reach a search engine.
			chrome := u.Write(t, "chrome", fmt.Sprintf("#!/bin/sh\nexec %q %q \"$@\"\n", harness.Chrome(t), harness.LoopbackOnly))
			if err := os.Chmod(chrome, 0o700); err != nil {
				t.Fatal(err)
			}
			cmd := u.Command(t, "login", site.URL+"/login", "me.json", "--until="+until, "--chrome", chrome)
			keyboard, err := cmd.StdinPipe()
			if err != nil {
				t.Fatal(err)
			}
			login := harness.Spawn(t, cmd)
			said := func(text string) {
				harness.Until(t, text, func() bool { return strings.Contains(login.Stderr.String(), text) })
			}
			said("Sign in")
			see(t, screen, pageColour, 1)
			if until == "" {
				_, _ = fmt.Fprintln(keyboard)
				said("Not saved: the page still asks for a password")
			}
			screen.Type(t, "tea42\n")
			harness.Until(t, "the form to be sent", asked.Load)
			acceptDialog(t, screen, func() bool {
				return len(harness.Patches(screen.Look(t), markedColour)) > 0 || login.Stdout.String() != ""
			})
			_, _ = fmt.Fprintln(keyboard)
			login.Wait(t).Want(t, 0, "Saved 2 cookies")
			if state, err := os.ReadFile(filepath.Join(u.Dir, "me.json")); !strings.Contains(string(state), `"tea42"`) {
				t.Errorf("the state is %s, %v", state, err)
			}
		})
	}
}

func TestLoginSavesNothingUseless(t *testing.T) {
	site, _ := signInSite(t)
	u := harness.NewUser(t)
	file := u.Write(t, "me.json", "earlier")
	login := func(path, input string, flags ...string) harness.Result {
		cmd := u.Command(t, append([]string{"login", site.URL + path, "me.json", "--headless"}, flags...)...)
		cmd.Stdin = strings.NewReader(input)
		return harness.Spawn(t, cmd).Wait(t)
	}
	login("/login", "", "--until", "Welcome").Want(t, 2, "nothing is saved", "still asks for a password")
	login("/session", "\n").Want(t, 2, "nothing is saved", "as they were before")
	login("/blank", "save\n").Want(t, 2, "nothing is saved", "no cookie")
	if content, err := os.ReadFile(file); string(content) != "earlier" {
		t.Errorf("the earlier file became %q, %v", content, err)
	}
	login("/session", "\nsave\n").Want(t, 0, "Saved 1 cookies")
}

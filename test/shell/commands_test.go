package shell

import (
	"bytes"
	"image"
	_ "image/jpeg"
	_ "image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tabproof/test/harness"
)

func wantPrinted(t *testing.T, r harness.Result, want string) {
	t.Helper()
	if r.Want(t, 0).Stdout != want {
		t.Errorf("printed %q, want %q", r.Stdout, want)
	}
}

func TestCommands(t *testing.T) {
	site, u := harness.NewSite(t, pages), newUser(t)
	u.Run(t, "open", site.URL).Want(t, 0, "pass ", `button "Save" [e`)

	t.Run("exit status", func(t *testing.T) {
		u.Run(t, "act", "fill", "label=Email", "--", "-5").Want(t, 0, `met: value eq "-5"`)
		u.Run(t, "act", "click", "text=Save", "--text", "Blue teapot", "--stored", "/list", "--request", "POST /api/store").Want(t, 0, "pass expected", "/list")
		u.Run(t, "act", "click", "text=Rename", "--text", "Renamed", "--timeout", "1s").Want(t, 1, "fail page_error", "acted: true", `unmet: text "Renamed"`, "POST /api/422 422")
		u.Run(t, "act", "click", "text=Stray", "--text", "Renamed", "--timeout", "500ms").Want(t, 3, "ambiguous unexpected_change")
		u.Run(t, "act", "click", "text=Rename", "--text", "Name taken", "--request", "POST /api/422 422").Want(t, 0)
		u.Run(t, "expect", "--no-text", "Saved", "--url", "127.0.0.1", "--expect", `{"of":"#total","eq":"$12"}`).Want(t, 0, "no_text", "url", "$12")
		u.Run(t, "expect", "--text", "Never", "--timeout", "50ms").Want(t, 1, "fail unmet")
		u.Run(t, "act", "clik", "text=Save").Want(t, 2, "bad_argument", "click")
	})
	t.Run("bad input does nothing", func(t *testing.T) {
		site.ResetWrites()
		u.Run(t, "act", "click", "text=Save", "--json", "--txet", "Saved").Want(t, 2, `{"reason":"bad_argument","hint":"unknown flag`)
		for message, flags := range map[string][]string{
			"a check is empty":  {"--text", ""},
			"--stored says":     {"--stored", "/list"},
			"broken JSON":       {"--expect", "{text:1}"},
			`"txet"`:            {"--expect", `{"txet":"Saved"}`},
			"unknown flag":      {"--txet", "Saved"},
			"one word too many": {"now"},
			"--session is":      {"--session", "a/b"},
			"has --allow-eval":  {"--allow-eval"},
			"has --viewport":    {"--viewport", "400x400"},
		} {
			u.Run(t, append([]string{"act", "click", "text=Save"}, flags...)...).Want(t, 2, message)
		}
		if site.Writes() != 0 {
			t.Error("the click was sent")
		}
	})
	t.Run("output", func(t *testing.T) {
		wantPrinted(t, u.Run(t, "read", "#total"), "$12\n")
		wantPrinted(t, u.Run(t, "read", "count", "button", "--json"), `{"values":{"count":4}}`+"\n")
		wantPrinted(t, u.Run(t, "call", "browser_read", `{"values":[{"read":"title"}]}`), "Shop\n")
		u.Run(t, "snapshot", "--query", "Stray").Want(t, 0, `button "Stray"`)
		for _, flag := range []string{"--tab=t1", "--json"} {
			if said := u.Run(t, "read", "console", flag).Want(t, 0, "wiped").Stdout; strings.ContainsAny(said, "\x1b\u009b") {
				t.Errorf("a page's controls reached the terminal: %q", said)
			}
		}
		var reply struct{ Verdict, Reason, Outline string }
		decode(t, u.Run(t, "open", "/", "--json").Want(t, 0).Stdout, &reply)
		if reply.Verdict != "pass" || !strings.Contains(reply.Outline, "Stray") {
			t.Errorf("got %+v", reply)
		}
		if decode(t, u.Run(t, "read", "--tab", "t9", "--json").Want(t, 2).Stdout, &reply); reply.Reason != "unknown_tab" {
			t.Errorf("got %+v", reply)
		}
	})
	t.Run("paths start in the command's folder", func(t *testing.T) {
		u.Write(t, "note.txt", "the outer note")
		inner := *u
		inner.Dir = filepath.Dir(u.Write(t, "inner/note.txt", "the inner note"))
		inner.Run(t, "act", "upload", "#file", "note.txt", "--text", "Holds the inner note").Want(t, 0)
		inner.Run(t, "act", "upload", "#file", "../note.txt").Want(t, 2, "file_blocked")
		for name, format := range map[string]string{"page.png": "png", "page.jpg": "jpeg"} {
			wantPrinted(t, inner.Run(t, "screenshot", name, "#total"), name+"\n")
			data, _ := os.ReadFile(filepath.Join(inner.Dir, name))
			if _, got, err := image.Decode(bytes.NewReader(data)); got != format {
				t.Errorf("%s is %q: %v", name, got, err)
			}
		}
		wantPrinted(t, inner.Run(t, "screenshot", "page.pdf"), "page.pdf\n")
		if data, _ := os.ReadFile(filepath.Join(inner.Dir, "page.pdf")); !bytes.HasPrefix(data, []byte("%PDF")) {
			t.Errorf("page.pdf begins %.20q", data)
		}
		inner.Write(t, "long #1.html", `<h1 style="height:5000px">A local page</h1>`)
		inner.Run(t, "open", "long #1.html").Want(t, 0, "A local page")
		inner.Run(t, "screenshot", "long.png", "--full-page").Want(t, 0, "long.png\nlong-2.png\n", "CSS pixels high")
	})
	t.Run("sessions", func(t *testing.T) {
		u.Run(t, "read", "--session", "bob").Want(t, 2, "no_tab")
		u.Run(t, "open", site.URL+"/sign#ada").Want(t, 0)
		u.Run(t, "act", "open", site.URL+"/whoami", "--session", "bob", "--text", "nobody").Want(t, 0)
		u.Run(t, "open", "/sign#bob", "--session", "bob").Want(t, 0)
		u.Run(t, "open", "/whoami").Want(t, 0)
		wantPrinted(t, u.Run(t, "read", "#who"), "who=ada\n")
		u.Run(t, "open", "/whoami", "--session", "bob").Want(t, 0)
		wantPrinted(t, u.Run(t, "--home", u.Home, "--session", "bob", "read", "#who"), "who=bob\n")
		u.Run(t, "tabs").Want(t, 0, "t1 managed", "(current)", "session=bob")
		u.Run(t, "tabs", "close", "--session", "bob").Want(t, 0)
		u.Run(t, "read", "--session", "bob").Want(t, 2, "no_tab")
	})
}

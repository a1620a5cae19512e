package shell

import (
	"encoding/json"
	"image"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"tabproof/test/apps"
	"tabproof/test/harness"
)

// board is the backend of the app notes.html.
type board struct {
	mu    sync.Mutex // guards notes
	notes []string
}

func (b *board) serve(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	var sent struct{ Name, Text, Due string }
	_ = json.NewDecoder(r.Body).Decode(&sent) // A GET has no body.
	var user string
	if cookie, err := r.Cookie("user"); err == nil {
		user = cookie.Value
	}
	w.Header().Set("Content-Type", "application/json")
	switch _, badDate := time.Parse(time.DateOnly, sent.Due); {
	case r.URL.Path == "/api/session":
		http.SetCookie(w, &http.Cookie{Name: "user", Value: sent.Name, Path: "/"})
	case r.Method == http.MethodPost && sent.Due != "" && badDate != nil:
		w.WriteHeader(http.StatusUnprocessableEntity)
		_ = json.NewEncoder(w).Encode(harness.Args{"fields": harness.Args{"due": "must be YYYY-MM-DD"}})
		return
	case r.Method == http.MethodPost:
		b.notes = append(b.notes, user+": "+sent.Text)
	}
	_ = json.NewEncoder(w).Encode(harness.Args{"user": user, "notes": append([]string{}, b.notes...)})
}

func TestDebuggingAViteAppFromAScript(t *testing.T) {
	var b board
	site := harness.NewSite(t, nil)
	site.Handle("/api/session", b.serve)
	site.Handle("/api/notes", b.serve)
	vite := apps.Develop(t, &apps.Backend{Site: site})

	u := newUser(t, "PATH="+filepath.Dir(harness.Binary(t))+string(os.PathListSeparator)+os.Getenv("PATH"))
	script := u.Command(t)
	script.Path, script.Args = "/bin/sh", []string{"sh", filepath.Join(harness.Root(t), "test", "shell", "debugging.sh"), vite.URL + "/notes.html"}
	t.Log(harness.Spawn(t, script).Wait(t).Want(t, 0).Stdout)

	b.mu.Lock()
	defer b.mu.Unlock()
	if want := []string{"Ada: Order paper", "Bob: Book a room"}; !slices.Equal(b.notes, want) {
		t.Errorf("the server has %q, want %q", b.notes, want)
	}
	file, err := os.Open(filepath.Join(u.Dir, "phone.png"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	picture, _, err := image.Decode(file)
	if err != nil {
		t.Fatal(err)
	}
	size := picture.Bounds().Size()
	if red, _, _, _ := picture.At(size.X/2, size.Y*3/4).RGBA(); size.X >= size.Y || red>>8 != 0x11 {
		t.Errorf("the screenshot is %v with a red of %#x, want an upright one on the dark background", size, red>>8)
	}
}

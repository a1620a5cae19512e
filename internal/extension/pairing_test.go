package extension

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"tabproof/test/harness"
	"tabproof/verify"
)

func readCard(t *testing.T, folder string) (c card) {
	t.Helper()
	check(t, readJSON(filepath.Join(folder, pairingFile), &c))
	return c
}

func TestCardListsTheLiveServers(t *testing.T) {
	home := t.TempDir()
	early := serve(t, home, nil)
	_, err := early.NewTab(patient(t))
	wantError(t, err, notConnected, "not set up")

	check(t, os.WriteFile(storeIn(home).path("running", "1"), nil, 0o600)) // A server that was killed.
	folder, err := Write(filepath.Join(home, "unpacked"), home, 0)
	check(t, err)
	first := readCard(t, folder)
	late := serve(t, home, nil)
	check(t, early.Close())
	_, err = Write(folder, home, 0)
	check(t, err)
	second := readCard(t, folder)
	if !slices.Equal(first.Running, []int{early.port}) || !slices.Equal(second.Running, []int{late.port}) || first.Secret != second.Secret {
		t.Errorf("the cards were %+v, then %+v", first, second)
	}
}

func TestWriteHarmsNothing(t *testing.T) {
	home, project := t.TempDir(), t.TempDir()
	theirs := filepath.Join(project, "manifest.json")
	check(t, os.WriteFile(theirs, []byte("theirs"), 0o600))
	_, err := Write(project, home, 0)
	wantError(t, err, verify.BadArgument, "holds other files")
	_, err = Write(theirs, home, 0)
	wantError(t, err, verify.BadArgument, "as a folder")

	check(t, writeJSON(storeIn(home).path(pairingFile), record{Format: 2}))
	_, err = Write(t.TempDir(), home, 0)
	wantError(t, err, badPairing, "format 2")
	var after record
	check(t, readJSON(storeIn(home).path(pairingFile), &after))
	if data, _ := os.ReadFile(theirs); string(data) != "theirs" || after.Format != 2 {
		t.Errorf("left %q and %+v", data, after)
	}
}

func TestHubWantsAFreshProof(t *testing.T) {
	p := newPerson(t, 0)
	s, secret, ctx := serve(t, p.home, nil), readCard(t, p.folder).Secret, patient(t)
	dial := func(origin string) (*websocket.Conn, error) {
		options := &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {origin}}}
		ws, _, err := websocket.Dial(ctx, fmt.Sprintf("ws://127.0.0.1:%d%s", s.port, Path), options) //nolint:bodyclose // Dial owns the body.
		return ws, err
	}
	if _, err := dial("http://localhost"); err == nil {
		t.Error("a page's socket was accepted")
	}
	answered := func(proof func(challenge) string) bool {
		ws, err := dial("chrome-extension://id")
		check(t, err)
		defer ws.CloseNow() //nolint:errcheck // The hub may have closed it.
		var c challenge
		check(t, wsjson.Write(ctx, ws, greeting{format, "nonce"}))
		check(t, wsjson.Read(ctx, ws, &c))
		check(t, wsjson.Write(ctx, ws, response{Proof: proof(c)}))
		return wsjson.Read(ctx, ws, &welcome{}) == nil
	}
	var used string
	if !answered(func(c challenge) string { used = prove(secret, "extension", s.port, "nonce", c.Token); return used }) {
		t.Error("a true proof was refused")
	}
	for name, proof := range map[string]func(challenge) string{
		"replayed":     func(challenge) string { return used },
		"reflected":    func(c challenge) string { return c.Proof },
		"another port": func(c challenge) string { return prove(secret, "extension", s.port+1, "nonce", c.Token) },
	} {
		if answered(proof) {
			t.Errorf("%s: the proof was accepted", name)
		}
	}
}

func TestExtensionRefusesAnotherHomesServer(t *testing.T) {
	stranger := serve(t, t.TempDir(), nil)
	p := newPerson(t, stranger.port).browse(t)
	shows(t, p.popup(t), "could not prove the pairing")
	harness.Until(t, "the server to learn why", func() bool { return stranger.Status().Problem != New(stranger.options).Status().Problem })
	_, err := stranger.NewTab(patient(t))
	wantError(t, err, notConnected, "not paired with this home")
}

func TestAnotherVersionIsNotUsed(t *testing.T) {
	p := newPerson(t, 0)
	worker := filepath.Join(p.folder, "worker.js")
	code, err := os.ReadFile(worker)
	check(t, err)
	check(t, os.WriteFile(worker, bytes.Replace(code, []byte(`tabproofBuild="`), []byte(`tabproofBuild="old`), 1), 0o600))
	p.browse(t)
	s := serve(t, p.home, nil).await(t)
	if s.Status().Fits {
		t.Error("its version fits")
	}
	shows(t, p.popup(t), "another version")
}

// The test plays a paired server that asks for more than cdp ever does.
func TestExtensionKeepsToItsOwnTabs(t *testing.T) {
	sockets := make(chan *websocket.Conn, 1)
	port := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if ws, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true}); err == nil {
			sockets <- ws
		}
	}))
	p, ctx := newPerson(t, port).browse(t), patient(t)
	site := harness.NewSite(t, harness.Pages{"/": ""})
	mine := p.Open(t, site.URL)
	harness.Until(t, "the socket", func() bool { return len(sockets) > 0 })
	ws := <-sockets
	defer ws.CloseNow() //nolint:errcheck // The test is over.
	_, err := authenticate(ctx, ws, readCard(t, p.folder).Secret, port)
	check(t, err)
	check(t, wsjson.Write(ctx, ws, welcome{Name: "test"}))
	ws.SetReadLimit(-1)

	var own string
	refuses := func(session, method string, params harness.Args) bool {
		check(t, wsjson.Write(ctx, ws, harness.Args{"id": 1, "sessionId": session, "method": method, "params": params}))
		for {
			var message struct {
				ID     int
				Error  any
				Params struct{ SessionID string }
			}
			check(t, wsjson.Read(ctx, ws, &message))
			if message.ID != 0 {
				return message.Error != nil
			}
			own = message.Params.SessionID
		}
	}
	if refuses("", "Target.createTarget", nil) || refuses(own, "Runtime.evaluate", harness.Args{"expression": "1"}) {
		t.Fatal("it refuses its own tab")
	}
	for _, session := range []string{"", own, mine.Session} {
		for _, method := range []string{
			"Target.getTargets", "Target.attachToTarget", "Target.activateTarget", "Target.closeTarget",
			"Storage.getCookies", "Network.getAllCookies", "Browser.close", "Page.navigate",
		} {
			if !refuses(session, method, harness.Args{"targetId": mine.Target, "url": "file:///"}) {
				t.Errorf("it ran %s in the session %q", method, session)
			}
		}
	}
	mine.Until(t, `document.visibilityState == "visible"`)
}

func TestPairingOfFormat1OpensWhole(t *testing.T) {
	const secret = "SAMPLESAMPLESAMPLESAMPLE22"
	r, err := storeIn("testdata/format1/home").read()
	check(t, err)
	c := readCard(t, "testdata/format1/unpacked")
	if r.Secret != secret || !slices.Equal(r.Folders, []string{"/opt/tabproof-extension"}) || c.Secret != secret || c.Port != 7878 {
		t.Errorf("got %+v and %+v", r, c)
	}
}

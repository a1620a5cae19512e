package safety

import (
	"os"
	"path/filepath"
	"testing"

	"tabproof/test/harness"
)

func TestAFilePageStaysInsideTheOpenFolders(t *testing.T) {
	u := harness.NewUser(t)
	outside := u.Write(t, "outside.html", "<h1>Private words</h1>")
	u.Write(t, "outside.js", `document.body.append("Private script")`)
	u.Write(t, "site/.env", "Private words")
	u.Write(t, "site/next page.html", "<h1>Next page</h1>")
	u.Write(t, "site/app.js", `document.body.append("Own script")`)
	u.Write(t, "site/moved.html", `<button onclick="location = '../outside.html'">Move</button>`)
	secrets := u.Write(t, "site/secrets.json", "{}")
	index := u.Write(t, "site/index.html", `<body><a id=next href="next page.html">Next</a> <a id=up href=../outside.html>Up</a> <a id=link href=link.html>Link</a>
		<a id=popup href=../outside.html target=_blank>Popup</a> <a id=folder href=..>Folder</a> <a id=save href=../outside.html download>Save</a>
		<iframe id=own src="next page.html"></iframe><iframe src=../outside.html></iframe><iframe src=link.html></iframe><iframe src=.env></iframe>
		<object data=../outside.html></object><script src=app.js></script><script src=../outside.js></script>`)
	folder := filepath.Dir(index)
	if err := os.Symlink(outside, filepath.Join(folder, "link.html")); err != nil {
		t.Fatal(err)
	}
	p := harness.Start(t, harness.Options{User: u, Flags: []string{"--files", folder, "--secrets", secrets}})
	for _, path := range []string{outside, folder, secrets, folder + "/link.html", folder + "/.env", folder + "/%2e%2e/outside.html", folder + "/missing.html"} {
		p.Call(t, "browser_open", harness.Args{"url": "file://" + path}).Want(t, "error/file_blocked")
	}
	p.Call(t, "browser_open", harness.Args{"url": "file://" + index, "session": "local"}).Want(t, "pass").Shows(t, `link "Next"`)
	p.Call(t, "browser_expect", `{"expect":[{"text":"Own script"},{"text":"Next page"},{"no_text":"Private"}]}`).Want(t, "pass")
	for _, target := range []string{"#up", "#link", "#popup", "#folder", "#save"} {
		p.Call(t, "browser_act", harness.Args{"action": "click", "target": target}).Want(t, "fail/origin_blocked").Shows(t, "--files")
	}
	p.Call(t, "browser_act", harness.Args{"action": "open", "value": outside}).Want(t, "fail/origin_blocked")
	p.Call(t, "browser_act", `{"action":"click","target":"#next","expect":[{"url":"next"}]}`).Want(t, "pass")
	p.Call(t, "browser_act", harness.Args{"action": "open", "value": "file://" + folder + "/moved.html"}).Want(t, "pass")
	p.Call(t, "browser_act", `{"action":"click","target":"button"}`).Want(t, "fail/origin_blocked")
	p.AwaitTabs(t, 1)
	if saved, _ := os.ReadDir(filepath.Join(u.Home, "downloads")); len(saved) > 0 {
		t.Errorf("the page saved %v", saved)
	}

	// With no --files the client's roots count, and under --allow-origin files must be listed too.
	client, open := harness.ClientOptions{Roots: []string{folder}}, harness.Args{"url": "file://" + index}
	harness.Start(t, harness.Options{}).Call(t, "browser_open", open).Want(t, "error/file_blocked").Shows(t, "--files DIR")
	harness.Start(t, harness.Options{Client: client, Flags: []string{"--allow-origin", "localhost"}}).
		Call(t, "browser_open", open).Want(t, "fail/origin_blocked").Shows(t, "file://")
	p = harness.Start(t, harness.Options{Client: client, Flags: []string{"--allow-origin", "file://"}})
	p.Call(t, "browser_open", open).Want(t, "pass")
	p.Call(t, "browser_expect", `{"expect":[{"text":"Own script"},{"text":"Next page"},{"no_text":"Private"}]}`).Want(t, "pass")
	p.Call(t, "browser_act", `{"action":"click","target":"#up"}`).Want(t, "fail/origin_blocked")
}

func TestAnAbsenceIsNotProvedBesideAFrameThatMayNotBeRead(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/pay": "Card declined",
		"/": `<main><button onclick="o.textContent += 'Sent'">Pay</button><p id=o></p></main><div id=box><iframe src={OTHER}/pay></iframe></div>
			<button id=hide onclick="box.hidden = true">Hide</button>`})
	for _, mode := range []harness.Mode{harness.Managed, harness.Pasted} {
		p := harness.Start(t, harness.Options{Mode: mode, Flags: []string{"--allow-origin", site.URL}})
		p.Open(t, site.URL)
		p.Call(t, "browser_expect", `{"expect":[{"no_text":"declined"}]}`).Want(t, "ambiguous/unread_frame").Shows(t, site.Other, "an of that")
		p.Call(t, "browser_expect", `{"expect":[{"no_text":"declined","of":"#box"}]}`).Want(t, "ambiguous/unread_frame")
		p.Call(t, "browser_act", `{"action":"click","target":"text=Pay","expect":[{"text":"Sent"},{"no_text":"declined"}]}`).Want(t, "ambiguous/unread_frame")
		p.Call(t, "browser_expect", `{"expect":[{"text":"Sent"},{"no_text":"declined","of":"main"}]}`).Want(t, "pass")
		p.Call(t, "browser_act", `{"action":"click","target":"#hide"}`).Want(t, "pass")
		p.Call(t, "browser_expect", `{"expect":[{"no_text":"declined"}]}`).Want(t, "pass")
	}
}

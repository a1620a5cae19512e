package safety

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tabproof/test/harness"
)

// Each page lays out a part of what is typed in its own way. The secret is made of characters
// that nothing else on it has, so one of them in any reply or file is a leak.
func TestNoPartOfASecretComesBack(t *testing.T) {
	const secret = "ЖЩ7ЮЯФЦ9ЪЭШБЖЯ8ЩЦЮФЭ7ШЪБЯЖЦЩ9ФЮШЭБЪЖФЯЮ8ЦЩЭЪШБЯФЖЮЩ7ЦШЭЯЪБЮЖ"
	leak := regexp.MustCompile(`(?i)[жщюяфцъэшб]`)
	site, u := harness.NewSite(t, nil), harness.NewUser(t)
	secrets := u.Write(t, "secrets.json", fmt.Sprintf(`{"KEY":{"value":%q,"origin":%q}}`, secret, site.URL))
	p := harness.Start(t, harness.Options{User: u, Flags: []string{"--secrets", secrets, "--debug"}})
	layouts := rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprintf(`<input id=key maxlength=%d oninput="value = value.replaceAll(' ', '').match(/.{1,%d}/g).join(' ')">
			<button onclick="out.innerHTML = key.value.%s().split(' ').map(part => '<%s class=part>' + part + '</%[4]s>').join('%s')">Show</button><div id=out></div>`,
			rapid.SampledFrom([]int{13, 24, 41, 200}).Draw(t, "maxlength"), rapid.IntRange(1, 9).Draw(t, "group"),
			rapid.SampledFrom([]string{"toLowerCase", "trim"}).Draw(t, "case"), rapid.SampledFrom([]string{"span", "p", "h2", "button"}).Draw(t, "tag"),
			rapid.SampledFrom([]string{"", " ", "-", "<br>"}).Draw(t, "gap"))
	})
	for seed := range 12 {
		page := layouts.Example(seed)
		site.Show(harness.Pages{"/": page}, nil)
		call := func(tool string, args any) harness.Reply {
			reply := p.Call(t, tool, args)
			if leak.MatchString(reply.Text) {
				t.Fatalf("on %s\n%s %v gave %s", page, tool, args, reply.Text)
			}
			return reply
		}
		call("browser_open", harness.Args{"url": site.URL}).Want(t, "pass")
		call("browser_act", `{"action":"fill","target":"#key","value":"${KEY}","timeout_ms":300}`)
		call("browser_act", `{"action":"click","target":"text=Show"}`).Want(t, "pass").Shows(t, "***")
		call("browser_expect", `{"expect":[{"of":"#out","eq":"x"},{"of":".part","read":"texts","eq":"x"},{"of":"#key","read":"value","eq":"x"}],"timeout_ms":100}`).Want(t, "fail")
		call("browser_snapshot", nil)
		for _, read := range []harness.Args{{"read": "content"}, {"of": "#out", "read": "html"}, {"of": ".part", "read": "texts"}, {"of": "#key", "read": "value"}} {
			limit := 3 + 7*seed
			for offset := 0.0; ; {
				reply := call("browser_read", harness.Args{"values": []harness.Args{read}, "limit": limit, "offset": offset}).Want(t, "reply")
				if offset, _ = reply.Data["next_offset"].(float64); offset == 0 {
					break
				}
			}
		}
	}
	harness.WantNowhere(t, p.Process.Stop(t).Stderr, []string{filepath.Join(u.Home, "traces")}, strings.Split("ЖЩЮЯФЦЪЭШБжщюяфцъэшб", "")...)
}

func TestAFieldThatCutsASecretShortIsNotRead(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": `<input maxlength=5>`, "/more": `<textarea maxlength=5></textarea>
		<p><input id=a oninput="[value, b.value] = [value.slice(0, 4), value.slice(4)]"><input id=b></p>`})
	p := withSecret(t, site, harness.Managed)
	p.Open(t, site.URL+"/more")
	p.Call(t, "browser_act", `{"action":"fill","target":"textarea","value":"${PW}","timeout_ms":300}`).Hides(t, "Zq7x")
	p.Call(t, "browser_act", `{"action":"fill","target":"#a","value":"${PW}","timeout_ms":300}`).Want(t, "ambiguous/value_changed")
	p.Call(t, "browser_read", `{"values":[{"of":"#b","read":"value"}]}`).Shows(t, "***")
	p.Open(t, site.URL)
	p.Call(t, "browser_act", `{"action":"fill","target":"input","value":"${PW}","timeout_ms":300}`).Want(t, "ambiguous/value_changed").Hides(t, "Zq7x")
	for _, read := range []string{"value", "text"} {
		p.Call(t, "browser_read", harness.Args{"values": []harness.Args{{"of": "input", "read": read}}}).Shows(t, "***").Hides(t, "Zq7x")
	}
	p.Call(t, "browser_act", `{"action":"fill","target":"input","value":"plain"}`).Want(t, "pass")
	p.Call(t, "browser_read", `{"values":[{"of":"input","read":"value"}]}`).Shows(t, "plain")
	p.Call(t, "browser_act", `{"action":"fill","target":"input","value":"${PWD}"}`).Want(t, "error/bad_argument").Shows(t, "--secrets has no ${PWD}")
	p.Call(t, "browser_act", `{"action":"fill","target":"input","value":"${pw}"}`).Want(t, "error/bad_argument")
	p.Call(t, "browser_act", `{"action":"fill","target":"input","value":"$${A}"}`).Want(t, "pass")
	p.Call(t, "browser_read", `{"values":[{"of":"input","read":"value"}]}`).Shows(t, `"${A}"`)
}

// colours reports whether a screenshot has red in it, and green.
func colours(t *testing.T, reply harness.Reply) (red, green bool) {
	t.Helper()
	picture, err := png.Decode(bytes.NewReader(reply.Want(t, "reply").Blocks[0].Data))
	if err != nil {
		t.Fatal(err)
	}
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			r, g, b, _ := picture.At(x, y).RGBA()
			red, green = red || r > 0xf000 && g < 0x1000 && b < 0x1000, green || g > 0xf000 && r < 0x1000 && b < 0x1000
		}
	}
	return red, green
}

// What must not be seen is red, and what must be is green.
func TestNoPictureShowsASecret(t *testing.T) {
	const style = `<style>body {margin: 30px} input, .secret {background: #f00; color: #f00} h1 {background: #0f0}</style>`
	site := harness.NewSite(t, harness.Pages{
		"/": style + `<h1>Sign in</h1><input id=pw type=password style="background: #fff; color: #000">
			<button onclick="pw.type = 'text'; pw.style = ''">Show</button>`,
		"/echo":   style + `<h1>Key</h1><div style="height: 900px"></div><div id=all><h1>Yours</h1><span class=secret>Zq7x-</span><b class=secret>tea-42</b></div>`,
		"/holder": style + `<h1>Frames</h1><iframe src="{OTHER}/inner"></iframe><iframe src="/inner"></iframe>`,
		"/inner":  style + `<p><span class=secret>` + password + `</span>`,
		"/ad":     `<body style="background: #f00">`,
		"/paper":  style + `<h1>News</h1><iframe src="{OTHER}/ad"></iframe><div style="height: 2000px"></div>`,
	})
	p := withSecret(t, site, harness.Managed)
	shoot := func(p *harness.Product, args any) {
		t.Helper()
		if red, green := colours(t, p.Call(t, "browser_screenshot", args).Shows(t, "painted")); red || !green {
			t.Errorf("the screenshot of %v shows what is hidden: %v; the rest: %v", args, red, green)
		}
	}
	p.Open(t, site.URL)
	p.Call(t, "browser_act", `{"steps":[{"action":"fill","target":"#pw","value":"${PW}"},{"action":"click","target":"text=Show"}]}`)
	p.Call(t, "browser_expect", `{"expect":[{"text":"Welcome"}],"timeout_ms":100}`).Want(t, "fail")
	shoot(p, nil)
	p.Open(t, site.URL+"/echo")
	shoot(p, `{"target":"#all"}`)
	p.Call(t, "browser_screenshot", `{"full_page":true}`).Want(t, "error/secret_shown")
	p.Open(t, site.URL+"/holder")
	shoot(p, nil)
	p.Call(t, "browser_expect", `{"expect":[{"text":"Welcome"}],"timeout_ms":100}`).Want(t, "fail")
	p.Open(t, site.URL+"/ad")
	p.Call(t, "browser_expect", `{"expect":[{"text":"Welcome"}],"timeout_ms":100}`).Want(t, "fail")
	p.Process.Stop(t)
	if kept, _ := filepath.Glob(filepath.Join(p.Home, "traces", "*", "*.png")); len(kept) != 1 {
		t.Errorf("the trace has the pictures %v, want only that of the last page, which shows no secret", kept)
	}

	p = harness.Start(t, harness.Options{Flags: []string{"--allow-origin", site.URL}})
	p.Open(t, site.URL+"/paper")
	shoot(p, nil)
	shoot(p, `{"full_page":true}`)
}

func TestTheFilesOfSecretsAreNotUploaded(t *testing.T) {
	site, u := harness.NewSite(t, harness.Pages{"/": `<input type=file>`}), harness.NewUser(t)
	entry, _ := json.Marshal(harness.Args{"PW": harness.Args{"value": password, "origin": "*"}})
	secrets, state := u.Write(t, "secrets.json", string(entry)), u.Write(t, "auth.json", `{"cookies":[]}`)
	u.Write(t, "plain.json", "{}")
	if err := os.Link(secrets, filepath.Join(u.Dir, "linked.json")); err != nil {
		t.Fatal(err)
	}
	p := harness.Start(t, harness.Options{User: u, Flags: []string{"--files", u.Dir, "--secrets", "secrets.json", "--storage-state", state}})
	p.Open(t, site.URL)
	for name, want := range map[string]string{"secrets.json": "error/file_blocked", "linked.json": "error/file_blocked", "auth.json": "error/file_blocked", "plain.json": "pass"} {
		p.Call(t, "browser_act", harness.Args{"action": "upload", "target": "input", "files": []string{name}}).Want(t, want)
	}
}

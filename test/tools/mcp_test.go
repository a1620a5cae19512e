package tools

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"tabproof/test/harness"
)

func TestBadInputLeavesThePageAlone(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": `<button onclick="fetch('/api/200',{method:'POST'});this.append('!')">Go</button><input>`})
	p := harness.Start(t, harness.Options{})
	p.Call(t, "browser_act", `{"action":"click","target":"button"}`).Want(t, "error/no_tab").Shows(t, "browser_open")
	p.Call(t, "browser_open", `{"url":"/path"}`).Want(t, "error/bad_argument")
	p.Open(t, site.URL)
	const click = `{"action":"click","target":"button"`
	for _, c := range [][3]string{
		{"browser_act", `{}`, "give action"},
		{"browser_act", `{"action":"tap","target":"button"}`, "use click"},
		{"browser_act", `{"action":"click"}`, "needs a target"},
		{"browser_act", `{"action":"fill","target":"input"}`, "needs a value"},
		{"browser_act", `{"action":"press","value":"Ctrl+Nope"}`, "Nope"},
		{"browser_act", `{"action":"click","target":"button[["}`, "button[["},
		{"browser_act", click + `,"expects":[{"text":"x"}]}`, "did you mean"},
		{"browser_act", click + `,"expect":[{"txt":"x"}]}`, "expect[0]"},
		{"browser_act", click + `,"expect":[null]}`, "empty"},
		{"browser_act", click + `,"expect":[{"of":"p[[","eq":"x"}]}`, "p[["},
		{"browser_act", click + `,"expect":[{"matches":"("}]}`, "check 1"},
		{"browser_act", click + `,"expect":[{"read":"js:1","eq":"1"}]}`, "--allow-eval"},
		{"browser_act", click + `,"timeout_ms":120001}`, "120000"},
		{"browser_act", click + `,"tab":"t9"}`, "use t1"},
		{"browser_act", `{"steps":[` + click + `},{"action":"fill","target":"input"}]}`, "step 2"},
		{"browser_act", `{"steps":[` + click + `},` + click + `,"expect":{"read":"js:1","eq":1}}]}`, "no step was run"},
		{"browser_act", `{"steps":[` + click + `},{"action":"upload","target":"input","files":["a"]}]}`, "--files"},
		{"browser_act", `{"steps":[` + click + `}],"expect":[{"text":"x"}]}`, "inside each step"},
		{"browser_act", `{"steps":[` + strings.Repeat(click+"},", 100) + click + `}]}`, "at most 100"},
		{"browser_open", `{}`, "give url"},
		{"browser_open", `{"url":"ftp://localhost/"}`, "http or https"},
		{"browser_open", `{"url":"javascript:alert(1)"}`, "http or https"},
		{"browser_open", `{"url":"/","via":"firefox"}`, "managed or extension"},
		{"browser_expect", `{}`, "expect"},
		{"browser_snapshot", `{"mode":"all"}`, "controls or form"},
		{"browser_read", `{}`, "give values"},
		{"browser_read", `{"values":{"of":"#absent"}}`, "#absent"},
		{"browser_read", `{"values":{"read":"js:1"}}`, "--allow-eval"},
		{"browser_screenshot", `{"target":"#absent"}`, "not_found"},
		{"browser_tabs", `{"action":"new"}`, "browser_open"},
		{"browser_tabs", `{"action":"resize","size":"big"}`, "WIDTHxHEIGHT"},
	} {
		if r := p.Call(t, c[0], c[1]); !r.IsError || r.Reason == "" || r.Reason == "internal_error" || !strings.Contains(r.Text, c[2]) {
			t.Errorf("%s %.120s: got %s, want an error with %q", c[0], c[1], r.Text, c[2])
		}
	}
	if site.Writes() != 0 || len(p.Tabs(t)) != 1 {
		t.Errorf("bad input made %d writes, and left the tabs %v", site.Writes(), p.Tabs(t))
	}
	p.Call(t, "browser_act", click+`,"timeout_ms":"9000","value":null,"expect":"{\"text\":\"Go!\"}"}`).Want(t, "pass/expected")
}

func TestStdioKeepsOneTabsCallsInOrder(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": `<input autofocus>`})
	cmd := harness.NewUser(t).Command(t, "mcp")
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		t.Fatal(err)
	}
	process := harness.Spawn(t, cmd)
	const letters = "abcdefghijklmnopqrstuvwxyz"
	lines := []string{`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}`, `{not json`, `[]`, strings.Repeat("x", 17<<20)}
	call := func(tool, arguments string) {
		lines = append(lines, fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, len(lines), tool, arguments))
	}
	call("browser_open", `{"url":"`+site.URL+`"}`)
	call("no_such_tool", `{}`)
	for _, letter := range letters {
		call("browser_act", `{"action":"type","target":"input","value":"`+string(letter)+`"}`)
	}
	call("browser_read", `{"values":{"of":"input","read":"value"}}`)
	if _, err := fmt.Fprint(in, strings.Join(lines, "\r\n\n")+"\n"); err != nil {
		t.Fatal(err)
	}
	var replies []string
	for scanner := bufio.NewScanner(out); len(replies) < len(lines) && scanner.Scan(); {
		replies = append(replies, scanner.Text())
	}
	for _, want := range []string{letters, "not valid JSON", "one JSON-RPC object", "16 MiB", "no_such_tool"} {
		if all := strings.Join(replies, "\n"); !strings.Contains(all, want) {
			t.Fatalf("no reply holds %q:\n%s", want, all)
		}
	}
	_ = in.Close()
	process.Wait(t).Want(t, 0)
}

func TestTabsRunInParallel(t *testing.T) {
	const count = 7
	site := harness.NewSite(t, harness.Pages{"/": `<button onclick="fetch('/meet',{method:'POST'}).then(()=>this.textContent='Met')">Go</button>`})
	// Nobody is answered until everybody has asked.
	var mu sync.Mutex
	arrived, everybody := 0, make(chan struct{})
	site.Handle("/meet", func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		if arrived++; arrived == count {
			close(everybody)
		}
		mu.Unlock()
		select {
		case <-everybody:
		case <-r.Context().Done():
		}
	})
	p := harness.Start(t, harness.Options{})
	var tabs []string
	for i := range count {
		// A browser makes only six connections to one host.
		tabs = append(tabs, p.Open(t, []string{site.URL, site.Other}[i%2]))
	}
	var wg sync.WaitGroup
	for _, tab := range tabs {
		wg.Go(func() {
			r, err := p.Try(t.Context(), "browser_act", `{"tab":"`+tab+`","action":"click","target":"button","expect":{"text":"Met"},"timeout_ms":60000}`)
			if err != nil || !r.Is("pass") || r.Tab != tab {
				t.Errorf("%s: %s, %v", tab, r.Text, err)
			}
		})
	}
	wg.Wait()
}

func TestCancellationAndProgress(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": `<button onclick="fetch('/api/200?delay=100000',{method:'POST'})">Go</button><input>`})
	p := harness.Start(t, harness.Options{})
	p.Open(t, site.URL)

	r, progress := p.CallWithProgress(t, "browser_act", `{"steps":[{"action":"fill","target":"input","value":"a"},{"action":"click","target":"#absent","timeout_ms":3000}]}`)
	r.Want(t, "fail/not_found")
	if len(progress) < 3 || !slices.IsSortedFunc(progress, func(a, b harness.Progress) int { return int((a.Progress - b.Progress) * 1e6) }) {
		t.Errorf("want rising progress for two steps and a heartbeat, got %+v", progress)
	}

	ctx, cancel := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	wg.Go(func() {
		if r, err := p.Try(ctx, "browser_act", `{"steps":[{"action":"click","target":"button"},{"action":"fill","target":"input","value":"b"}],"timeout_ms":120000}`); err == nil {
			t.Errorf("a cancelled call was answered: %s", r.Text)
		}
	})
	harness.Until(t, "the click's write", func() bool { return site.Writes() == 1 })
	cancel()
	wg.Wait()
	p.Call(t, "browser_read", `{"values":{"name":"v","of":"input","read":"value"}}`).Shows(t, `"v":"a"`)
}

func TestOpenSparesAPersonsOwnTab(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": `<title>Theirs</title>`, "/next": `<title>Ours</title>`})
	p := harness.Start(t, harness.Options{Mode: harness.Pasted})
	theirs := p.Open(t, site.URL)
	p.Call(t, "browser_snapshot", nil).Shows(t, "Theirs")
	if opened := p.Call(t, "browser_open", harness.Args{"url": site.URL + "/next"}).Want(t, "pass"); opened.Tab == theirs {
		t.Errorf("it took the person's tab: %s", opened.Text)
	}
	p.Call(t, "browser_tabs", harness.Args{"action": "resize", "tab": theirs, "size": "400x400"}).Want(t, "error/unsupported")
	p.Call(t, "browser_tabs", harness.Args{"action": "close", "tab": theirs}).Shows(t, "Ours").Hides(t, "Theirs")
	if title := p.Page.Eval(t, "document.title"); title != "Theirs" {
		t.Errorf("after detaching, the person's tab shows %v", title)
	}
}

func TestEachHTTPClientHasItsOwnTab(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/a": `<h1>Apples</h1>`, "/b": `<h1>Beans</h1><input type=file>`})
	u := harness.NewUser(t)
	server := u.Serve(t)
	first, second := u.Dial(t, harness.ClientOptions{}), u.Dial(t, harness.ClientOptions{Roots: []string{u.Dir}})
	first.Call(t, "browser_open", harness.Args{"url": site.URL + "/a"}).Want(t, "pass")
	second.Call(t, "browser_open", harness.Args{"url": site.URL + "/b"}).Want(t, "pass")
	first.Call(t, "browser_snapshot", nil).Shows(t, "Apples")
	second.Call(t, "browser_snapshot", nil).Shows(t, "Beans")
	upload := harness.Args{"action": "upload", "target": "input", "files": u.Write(t, "a.txt", "a")}
	first.Call(t, "browser_act", upload).Want(t, "error/file_blocked")
	second.Call(t, "browser_act", upload).Want(t, "pass")
	u.Dial(t, harness.ClientOptions{}).Call(t, "browser_snapshot", nil).Want(t, "error/tab_required").Shows(t, "t1 or t2")

	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, u.URL+"/mcp", strings.NewReader(`{}`))
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	if _ = response.Body.Close(); response.StatusCode != http.StatusUnauthorized {
		t.Errorf("/mcp without the key: %s", response.Status)
	}
	server.Stop(t).Want(t, 0, u.URL+"/mcp")
}

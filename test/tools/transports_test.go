package tools

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"tabproof/test/harness"
)

// converse starts a session of that protocol version on standard input, and returns how to send a line and get the next reply.
func converse(t *testing.T, version string) (exchange func(line string) string) {
	t.Helper()
	cmd := harness.NewUser(t).Command(t, "mcp")
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		t.Fatal(err)
	}
	harness.Spawn(t, cmd)
	replies := bufio.NewScanner(out)
	exchange = func(line string) string {
		fmt.Fprintln(in, line)
		replies.Scan()
		return replies.Text()
	}
	exchange(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"` + version + `"}}`)
	return exchange
}

const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`

func TestAParseErrorsIDFollowsTheProtocolVersion(t *testing.T) {
	for version, null := range map[string]bool{"2025-06-18": true, "2025-11-25": false} {
		exchange := converse(t, version)
		if reply := exchange(`{not json`); !strings.Contains(reply, "-32700") || strings.Contains(reply, `"id":null`) != null {
			t.Errorf("%s: got %s", version, reply)
		}
		if reply := exchange("[" + ping + "]"); !strings.Contains(reply, "one JSON-RPC object") {
			t.Errorf("%s has no batches, and one gave %s", version, reply)
		}
	}
}

func TestABatchGetsOneListOfReplies(t *testing.T) {
	const notification = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	exchange := converse(t, "2025-03-26")
	reply := exchange("[" + notification + "]\n[" + ping + "," + notification + `,7,{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"browser_tabs"}}]`)
	var replies []struct{ ID, Result json.RawMessage }
	if err := json.Unmarshal([]byte(reply), &replies); err != nil {
		t.Fatalf("got %s: %v", reply, err)
	}
	succeeded := map[string]bool{}
	for _, r := range replies {
		succeeded[string(r.ID)] = r.Result != nil
	}
	if got := fmt.Sprint(len(replies), succeeded); got != "3 map[1:true 2:true null:false]" {
		t.Errorf("got %s from %s", got, reply)
	}
	if reply := exchange("[" + strings.Repeat(ping+",", 100) + ping + "]"); !strings.Contains(reply, "none was run") {
		t.Errorf("a batch that is too long gave %s", reply)
	}
}

func mcpRequest(t *testing.T, u *harness.User, body string, headers ...string) *http.Request {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, u.URL+"/mcp", strings.NewReader(body))
	request.Close = true
	for _, header := range append(headers, "Content-Type: application/json", "Authorization: Bearer "+u.Key(t)) {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	return request
}

// post returns the status, the body and, on the last line, the session id.
func post(t *testing.T, u *harness.User, body string, headers ...string) (answer string) {
	t.Helper()
	response, err := http.DefaultClient.Do(mcpRequest(t, u, body, headers...))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(text), "\n", response.Header.Get("Mcp-Session-Id"))
}

func TestRequestsOverHTTP(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": `<button onclick="fetch('/api/200?delay=100000',{method:'POST'})">Go</button><input value=a>`})
	u := harness.NewUser(t)
	u.Serve(t)
	sessionless := func(client, tool, arguments string) string {
		return post(t, u, fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s,"_meta":{
			"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{},
			"io.modelcontextprotocol/clientInfo":{"name":%q,"version":"1"}}}}`, tool, arguments, client),
			"Mcp-Protocol-Version: 2026-07-28", "Mcp-Method: tools/call", "Mcp-Name: "+tool)
	}
	open := `{"url":"` + site.URL + `"}`
	for _, c := range [][3]string{
		{post(t, u, ping), "400 ", "Mcp-Session-Id is missing"},
		{post(t, u, ping, "Mcp-Session-Id: ended"), "404 ", "session"},
		{post(t, u, "["+ping+"]"), "400 ", "one message a request"},
		{post(t, u, "{"), "400 ", `"id":null`},
		{post(t, u, "", "Mcp-Protocol-Version: 2025-11-25"), "400 ", `not valid JSON"},"jsonrpc"`},
		// With no sessions, a client's name decides whose tab is replaced.
		{sessionless("one", "browser_open", open), "200 ", `\"t1\"`},
		{sessionless("two", "browser_open", open), "200 ", `\"t2\"`},
		{sessionless("one", "browser_open", open), "200 ", `\"t1\"`},
	} {
		if !strings.HasPrefix(c[0], c[1]) || !strings.Contains(c[0], c[2]) {
			t.Errorf("got %s, want %s with %s", c[0], c[1], c[2])
		}
	}

	t.Run("a disconnect stops a list", func(t *testing.T) {
		hello := post(t, u, `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}`)
		list := mcpRequest(t, u, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"browser_act","arguments":{"tab":"t1",
			"steps":[{"action":"click","target":"button"},{"action":"fill","target":"input","value":"b"}],"timeout_ms":120000}}}`,
			"Mcp-Session-Id: "+hello[strings.LastIndex(hello, "\n")+1:])
		ctx, hangUp := context.WithCancel(t.Context())
		var wg sync.WaitGroup
		wg.Go(func() {
			if response, err := http.DefaultClient.Do(list.WithContext(ctx)); err == nil {
				_ = response.Body.Close()
			}
		})
		harness.Until(t, "the click's write", func() bool { return site.Writes() == 1 })
		hangUp()
		wg.Wait()
		u.Dial(t, harness.ClientOptions{}).Call(t, "browser_read", `{"tab":"t1","values":{"name":"v","of":"input","read":"value"}}`).Shows(t, `"v":"a"`)
	})
}

func TestAPickerThatCannotBeAnswered(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": `<button onclick="showOpenFilePicker().catch(() => {})">Open</button>`})
	u := harness.NewUser(t)
	p := harness.Start(t, harness.Options{User: u, Flags: []string{"--files", u.Dir}})
	p.Open(t, site.URL)
	p.Call(t, "browser_act", harness.Args{"action": "upload", "target": "button", "files": u.Write(t, "a.txt", "a"), "timeout_ms": 1000}).
		Want(t, "ambiguous", "fail").Shows(t, "showOpenFilePicker", "file input").Hides(t, "reformats")
}

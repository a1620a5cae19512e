package safety

import (
	"fmt"
	"strings"
	"testing"

	"tabproof/test/harness"
)

const riskyPage = `<script>const send = b => fetch('/api/200', {method: 'POST'}).then(() => b.textContent += '!')</script>
<button onclick="send(this)">Like</button> <button onclick="send(this)">Delete</button> <button onclick="send(this)">Payer</button>
<form onsubmit="event.preventDefault(); send(this.lastChild)"><input aria-label=Name><button>Save</button></form>`

func wantWrites(t *testing.T, site *harness.Site, want int) {
	t.Helper()
	if got := site.Writes(); got != want {
		t.Errorf("the site got %d writes, want %d", got, want)
	}
	site.ResetWrites()
}

func TestAPersonConfirmsRiskySteps(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": riskyPage})
	answers, questions := make(chan harness.Args, 1), make(chan string, 20)
	p := harness.Start(t, harness.Options{Flags: []string{"--confirm", "risky"}, Client: harness.ClientOptions{Elicit: func(params harness.Args) harness.Args {
		questions <- fmt.Sprint(params["message"])
		select {
		case answer := <-answers:
			return answer
		default:
			return harness.Args{"action": "cancel"}
		}
	}}})
	p.Open(t, site.URL)
	p.Call(t, "browser_act", `{"action":"click","target":"text=Like"}`).Want(t, "pass")
	wantWrites(t, site, 1)
	const remove = `{"action":"click","target":"text=Delete"}`
	for _, no := range []harness.Args{
		{"action": "decline"}, {"action": "accept", "content": harness.Args{"approve": false}},
		{"action": "accept", "content": harness.Args{}}, {"action": "accept"}, // as from a client that accepts unasked
	} {
		answers <- no
		p.Call(t, "browser_act", remove).Want(t, "fail/not_confirmed").Shows(t, `"acted":false`)
	}
	for _, submit := range []string{`{"action":"click","target":"text=Save"}`, `{"action":"press","target":"input","value":"Enter"}`, `{"action":"type","target":"input","value":"a\n"}`} {
		p.Call(t, "browser_act", submit).Want(t, "fail/not_confirmed")
	}
	p.Call(t, "browser_act", `{"steps":[{"action":"focus","target":"text=Delete"},{"action":"press","value":"Space"}]}`).Want(t, "fail/not_confirmed")
	p.Call(t, "browser_act", `{"action":"click","target":"text=Delete","approve":true}`).Want(t, "error/bad_argument")
	wantWrites(t, site, 0)
	answers <- harness.Args{"action": "accept", "content": harness.Args{"approve": true}}
	p.Call(t, "browser_act", remove).Want(t, "pass")
	wantWrites(t, site, 1)
	if question := <-questions; !strings.Contains(question, "Delete") || !strings.Contains(question, site.URL) {
		t.Errorf("the question was %q", question)
	}

	p.WriteFlow(t, "remove", site.URL, remove)
	p.Run(t, "run", "flows", "--confirm", "risky").Want(t, 1, "not_confirmed", "not a terminal")
	wantWrites(t, site, 0)
}

// On the newest protocol a question ends the call, which the client then repeats.
func TestConfirmingByRoundTripSendsEachStepOnce(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": riskyPage})
	p := harness.Start(t, harness.Options{Flags: []string{"--confirm", "risky"}})
	p.Open(t, site.URL)
	call := func(state, action string) (next, text string) {
		var reply struct {
			RequestState string
			Content      []struct{ Text string }
		}
		answers := harness.Args{}
		if action != "" {
			answers["approval"] = harness.Args{"action": action, "content": harness.Args{"approve": true}}
		}
		p.RPC(t, "tools/call", harness.Args{"name": "browser_act",
			"arguments":    harness.Args{"steps": `[{"action":"click","target":"text=Like"},{"action":"click","target":"text=Delete"},{"action":"click","target":"text=Payer"}]`},
			"requestState": state, "inputResponses": answers,
			"_meta": harness.Args{"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientInfo": harness.Args{"name": "test", "version": "1"},
				"io.modelcontextprotocol/clientCapabilities": harness.Args{"elicitation": harness.Args{}}}}, &reply)
		return reply.RequestState, fmt.Sprint(reply.Content)
	}
	// An answer that comes before its question counts for nothing.
	first, _ := call("", "accept")
	wantWrites(t, site, 1)
	if again, text := call(first, ""); again != first {
		t.Errorf("a repeat with no answer was not asked again: %s", text)
	}
	wantWrites(t, site, 0)
	second, _ := call(first, "accept")
	wantWrites(t, site, 1)
	for _, state := range []string{first, "made-up"} {
		if _, text := call(state, "accept"); !strings.Contains(text, "not_confirmed") {
			t.Errorf("the token %q gave %s", state, text)
		}
	}
	if _, text := call(second, "decline"); !strings.Contains(text, "not_confirmed") || !strings.Contains(text, "3. click") {
		t.Errorf("the last reply is %s", text)
	}
	wantWrites(t, site, 0)
}

package safety

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"tabproof/test/harness"
)

// Each time that /change answers, the page runs what it says, and then asks again.
const changingPage = `<script>
const send = () => fetch('/api/200', {method: 'POST'}).then(() => out.textContent = 'Sent');
const countDown = (began = Date.now()) => {
	wait.textContent = 'Pay (' + (899 - Math.floor((Date.now() - began) / 1000)) + ')';
	setTimeout(countDown, 200, began);
};
(async () => { for (;;) eval(await (await fetch('/change')).text()) })()
</script>
<button id=wait onclick="send()">Pay (900)</button> <button id=price onclick="send()">Pay $30</button>
<ul><li><span id=who>Ada</span> <button id=drop onclick="send()">Delete</button></ul><p id=out></p>`

func TestATargetThatChangesWhileAPersonDecides(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": changingPage})
	changes := make(chan string)
	site.Handle("/change", func(w http.ResponseWriter, r *http.Request) {
		select {
		case script := <-changes:
			fmt.Fprint(w, script)
		case <-r.Context().Done():
		}
	})
	meanwhile, questions := make(chan string, 1), make(chan string, 10)
	p := harness.Start(t, harness.Options{Flags: []string{"--confirm", "risky", "--ignore-request", "/change"}, Client: harness.ClientOptions{Elicit: func(params harness.Args) harness.Args {
		questions <- fmt.Sprint(params["message"])
		select {
		case script := <-meanwhile:
			changes <- script
			changes <- "" // It is taken only once the first has run.
			return harness.Args{"action": "accept", "content": harness.Args{"approve": true}}
		default:
			return harness.Args{"action": "decline"}
		}
	}}})
	p.Open(t, site.URL)
	for _, c := range []struct{ target, change, askedAgain string }{
		{"#wait", "countDown()", ""},
		{"#price", `price.textContent = "Pay $3000"`, `button "Pay $3000"`},
		{"#drop", `who.textContent = "Grace"`, `of the row "Grace"`},
	} {
		meanwhile <- c.change
		reply := p.Call(t, "browser_act", harness.Args{"action": "click", "target": c.target})
		if <-questions; c.askedAgain == "" {
			reply.Want(t, "pass")
			wantWrites(t, site, 1)
			continue
		}
		reply.Want(t, "fail/not_confirmed")
		wantWrites(t, site, 0)
		if question := <-questions; !strings.Contains(question, "has changed") || !strings.Contains(question, c.askedAgain) {
			t.Errorf("after %s, the question was %q", c.change, question)
		}
	}
}

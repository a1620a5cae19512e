package tools

import (
	"regexp"
	"strings"
	"testing"

	"tabproof/test/harness"
)

func TestDebugSaysWhatAStepWaitedFor(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": `<input id=i><p id=o></p><script>i.oninput = async () => {
		await fetch('/api/200?delay=400&name=' + i.value, {method: 'POST'})
		setTimeout(() => o.textContent = 'Saved', 600)
	}</script>`})
	p := harness.Start(t, harness.Options{Flags: []string{"--debug", "--full-urls"}})
	p.Open(t, site.URL)
	p.Call(t, "browser_act", `{"action":"fill","target":"#i","value":"Parsnip","expect":[{"text":"Saved"}]}`).Want(t, "pass")
	log := p.Process.Stop(t).Stderr
	if !regexp.MustCompile(`action=fill .* waited=".*POST /api/200\S* \d+ ms.*setTimeout\(600\) \d+ ms`).MatchString(log) || strings.Contains(log, "Parsnip") {
		t.Errorf("want the request and the timer, and not what was typed:\n%s", log)
	}
}

package safety

import (
	"fmt"
	"os"
	"testing"

	"tabproof/test/harness"
)

// olderChrome takes the frame out of each dialog's event on its way up the pipe, as Chrome before 137 has none.
const olderChrome = `#!/bin/bash
exec %q "$@" 4> >(sed -uz '/javascriptDialogOpening/s/"frameId":"[^"]*",//' >&4)`

func TestASecretAnswersNoPromptOfAnUnknownFrame(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{
		"/":       `<button onclick="textContent = 'Got ' + prompt('Key?').length">Ask</button>`,
		"/holder": `<button onclick="frames[0].postMessage('', '*')">Ask</button><iframe src="{OTHER}/asker"></iframe>`,
		"/asker":  `<script>onmessage = () => document.body.append('Got ' + prompt('Key?').length + ' characters')</script><body>`,
	})
	u := harness.NewUser(t)
	wrapper := u.Write(t, "chrome", fmt.Sprintf(olderChrome, harness.Chrome(t)))
	if err := os.Chmod(wrapper, 0o700); err != nil {
		t.Fatal(err)
	}
	secrets := u.Write(t, "secrets.json", fmt.Sprintf(`{"PW":{"value":%q,"origin":%q}}`, password, site.URL))
	p := harness.Start(t, harness.Options{User: u, Flags: []string{"--secrets", secrets, "--chrome", wrapper}})
	for path, want := range map[string]string{"/": fmt.Sprint("Got ", len(password)), "/holder": "Got 0 characters"} {
		p.Open(t, site.URL+path)
		p.Call(t, "browser_act", `{"action":"click","target":"text=Ask","dialog_text":"${PW}","expect":[{"dialog":"Key?"}]}`).Want(t, "pass")
		p.Call(t, "browser_expect", harness.Args{"expect": []harness.Args{{"text": want}}}).Want(t, "pass")
	}
}

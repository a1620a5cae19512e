package tools

import (
	"testing"

	"tabproof/test/apps"
	"tabproof/test/harness"
)

func TestOfficialSDKDoesATask(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": `<label>Email <input id=email></label>
		<button onclick="fetch('/api/200',{method:'POST'}).then(()=>out.textContent='Welcome '+email.value)">Join</button>
		<button onclick="fetch('/api/402',{method:'POST'})">Upgrade</button><p id=out></p>`})
	cmd := apps.Node(t, "sdk-client.js", harness.Binary(t), site.URL)
	cmd.Env = harness.NewUser(t).Env
	harness.Spawn(t, cmd).Wait(t).Want(t, 0, "task done")
	if got := site.Writes(); got != 2 {
		t.Errorf("the site got %d writes, want 2", got)
	}
}

package flows

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"tabproof/test/harness"
)

// The login lasts only if a cookie, local storage and session storage all do. The number of an order
// arrives after its step's verdict, and until then the page shows the last one's.
var orderPages = harness.Pages{
	"/login": `<button onclick="fetch('/session', {method: 'POST'}).then(() => { localStorage.a = sessionStorage.b = 1; this.textContent = 'Hello ann' })">Sign in</button>`,
	"/orders": `<p id=who></p><p id=last>Order 1</p><select><option>Post</select><a href="7/edit">Edit</a><button id=place>Place</button><p id=said></p><script>
		fetch('/who').then(r => r.text()).then(t => who.textContent = t + localStorage.a + sessionStorage.b + ' ' + navigator.language)
		place.onclick = async () => { said.textContent = 'Placing'; await fetch('/api/200?delay=2600'); last.textContent = 'Order 2' }</script>`,
	"/7/edit": `<button onclick="fetch('/api/200', {method: 'POST'}).then(r => this.textContent = r.ok ? 'Saved' : 'Refused')">Save</button>`,
}

func TestFormat2(t *testing.T) {
	site, u := harness.NewSite(t, orderPages), harness.NewUser(t)
	var signIns atomic.Int32
	site.Handle("/session", func(w http.ResponseWriter, _ *http.Request) {
		signIns.Add(1)
		http.SetCookie(w, &http.Cookie{Name: "user", Value: "ann", HttpOnly: true})
	})
	site.Handle("/who", func(w http.ResponseWriter, r *http.Request) {
		if user, err := r.Cookie("user"); err == nil && user.Value == "ann" {
			_, _ = fmt.Fprint(w, "ann")
		}
	})
	write := func(name, members, steps string) {
		u.Write(t, "flows/"+name+".json", fmt.Sprintf(`{"site":%q,"path":"/orders",%s"steps":[{"use":"../lib/sign_in.json","once":true},
			{"expect":[{"text":"ann11"}]},%s]}`, site.URL, members, steps))
	}
	u.Write(t, "lib/sign_in.json", `{"path":"/login","steps":[{"action":"click","target":"button","expect":[{"text":"Hello"}]}]}`)
	write("slow", "", `{"action":"click","target":"#place","expect":[{"text":"Placing"}],"save":[{"name":"ID","of":"#last","matches":"\\d+"}]},
		{"expect":[{"text":"Order 2"},{"text":"Order ${ID}"}]}`)
	write("mocked", `"setup":{"locale":"de-DE"},`, `{"expect":[{"text":"de-DE"}],"save":[{"name":"LINK","of":"a","read":"attr:href"}]},
		{"action":"click","target":"text=Accept cookies","optional":true},{"action":"open","value":"${LINK}"},
		{"action":"setup","mocks":[{"request":"POST /api","status":500}]},{"action":"click","target":"button","expect":[{"text":"Refused"}]}`)
	write("no_option", `"finally":[{"action":"open","value":"/login","expect":[{"text":"Sign in"}]}],`,
		`{"action":"select","target":"select","value":"Courier","optional":true,"timeout_ms":500}`)

	u.Run(t, "run", "flows", "--jobs", "3").Want(t, 1, "PASS slow", `saved ID="2"`, "PASS mocked", "pass reused",
		"step 3 of 3: select select: fail not_found", "finally 1. open: pass expected")
	if signIns.Load() != 1 || site.Writes() != 0 {
		t.Errorf("there were %d sign-ins and %d writes", signIns.Load(), site.Writes())
	}
}

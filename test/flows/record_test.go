package flows

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"tabproof/test/harness"
)

// The sign-in is saved under a bundled flow's name, which must not take its place in a trial or an export.
func TestRecordedTaskActsOnItsOwnRecordAfterItsOwnSignIn(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/login": `<form method=post action=/session><label>User <input name=user></label>
		<label>Password <input name=password type=password></label><button>Log in</button></form>`})
	var mu sync.Mutex // guards last and shipped
	var shipped []string
	last := 1000
	page := func(pattern string, draw func(*http.Request) string) {
		site.Handle(pattern, func(w http.ResponseWriter, r *http.Request) {
			if _, err := r.Cookie("session"); err != nil {
				http.Redirect(w, r, "/login", http.StatusSeeOther)
				return
			}
			mu.Lock()
			defer mu.Unlock()
			_, _ = fmt.Fprint(w, "<!doctype html>", draw(r))
		})
	}
	site.Handle("/session", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("user") == "admin" && r.FormValue("password") == "fig-terrace" {
			http.SetCookie(w, &http.Cookie{Name: "session", Value: "1"})
		}
		http.Redirect(w, r, "/admin/orders", http.StatusSeeOther)
	})
	page("/admin/orders", func(r *http.Request) string {
		var list strings.Builder
		list.WriteString(`<h1>Orders</h1><form method=post><button>Create</button></form>`)
		if r.Method == http.MethodPost {
			last++
			fmt.Fprintf(&list, "<p role=status>Order %d created</p>", last)
		}
		for id := 1000; id <= last; id++ {
			fmt.Fprintf(&list, `<p><a href=/admin/orders/%d>Order %[1]d</a>`, id)
		}
		return list.String()
	})
	page("/admin/orders/{id}", func(r *http.Request) string {
		if r.Method != http.MethodPost {
			return `<form method=post><button>Ship</button></form>`
		}
		shipped = append(shipped, r.PathValue("id"))
		return "On its way"
	})

	p := harness.Start(t, harness.Options{})
	do := func(steps string) { p.Call(t, "browser_act", `{"steps":[`+steps+`]}`).Want(t, "pass/expected") }
	p.Open(t, site.URL+"/login")
	do(`{"action":"fill","target":"label=User","value":"admin"},{"action":"fill","target":"label=Password","value":"fig-terrace"},
		{"action":"click","target":"text=Log in","expect":[{"text":"Orders"}]}`)
	p.Call(t, "flow_save", `{"name":"sign_in","from_history":3}`).Shows(t, "TABPROOF_PARAM_PASSWORD")
	do(`{"action":"click","target":"text=Create","expect":[{"text":"Order 1001 created"}]},
		{"action":"click","target":"role=link[name=\"Order 1001\"]","expect":[{"text":"Ship"}]},
		{"action":"click","target":"text=Ship","expect":[{"text":"On its way"}]}`)
	p.Call(t, "flow_save", `{"name":"ship","from_history":3}`).Shows(t, "use sign_in", "saves ORDER_ID", "/admin/orders")
	p.Call(t, "flow_run", `{"name":"ship@1","params":{"PASSWORD":"fig-terrace"}}`).Want(t, "pass/expected")

	u := p.User
	u.Run(t, "flow", "enable", "ship").Want(t, 0, "uses sign_in, which is not enabled")
	u.Run(t, "flow", "export", "ship", "flows").Want(t, 0, "exported sign_in@1")
	u.Run(t, "flow", "export", "ship", "flows").Want(t, 0, "kept")
	u.Run(t, "run", "flows", "--param", "PASSWORD=fig-terrace").Want(t, 0, "1 passed")
	mu.Lock()
	defer mu.Unlock()
	if want := []string{"1001", "1002", "1003"}; !slices.Equal(shipped, want) {
		t.Errorf("shipped %v, want %v", shipped, want)
	}
}

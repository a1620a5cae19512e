package guard

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"tabproof/internal/step"
	"tabproof/verify"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func mustNew(t *testing.T, options Options) *Guard {
	t.Helper()
	g, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func TestAllows(t *testing.T) {
	g := mustNew(t, Options{AllowOrigins: []string{"https://Shop.example/", "https://*.cdn.example", "localhost:*", "http://[::1]:8080", "bücher.example"}})
	for _, address := range []string{"https://shop.example", "https://SHOP.example:443/a%zz?b#c", "https://user:pw@shop.example/", "blob:https://shop.example/1",
		"https://a.b.cdn.example/", "http://localhost:3000/", "https://localhost/", "http://[::1]:8080/", "https://xn--bcher-kva.example/"} {
		if !g.Allows(address) {
			t.Errorf("%q is refused", address)
		}
	}
	for _, address := range []string{"http://shop.example", "https://shop.example:8443", "https://shop.example.other.test", "https://shop.example@other.test/",
		`https://other.test\@shop.example/`, "https://cdn.example", "https://xcdn.example", "http://[::1]/", "//other.test", "/cart", "null", "data:text/html,x"} {
		if g.Allows(address) {
			t.Errorf("%q is allowed", address)
		}
	}
	for _, address := range []string{"about:blank", "", "app:zenity"} {
		if g.Allows(address) || !verify.Origins(g.Allows).AllowsPage(address) {
			t.Errorf("%q must be unlisted, and usable all the same", address)
		}
	}
}

func TestBadOptionsAreExplainedWithoutTheValue(t *testing.T) {
	secrets := func(content string) Options {
		path := filepath.Join(t.TempDir(), "secrets.json")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return Options{SecretsFile: path}
	}
	for want, options := range map[string]Options{
		"never, risky or always":        {Confirm: "yes"},
		"with no path":                  {AllowOrigins: []string{"https://shop.example/admin"}},
		"secrets.json: line 1, column":  secrets(`{"A":{"value":"hunter2",}}`),
		"A: give a value and an origin": secrets(`{"A":"hunter2"}`),
		"A: its origin must be":         secrets(`{"A":{"value":"hunter2"}}`),
		`field "orign"`:                 secrets(`{"A":{"value":"hunter2","orign":"*"}}`),
		"cannot be written":             secrets(`{"A-B":{"value":"hunter2","origin":"*"}}`),
		"must be an object":             secrets(`["hunter2"]`),
	} {
		if _, err := New(options); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestExpand(t *testing.T) {
	g := mustNew(t, Options{SecretsFile: "testdata/secrets.json"})
	original := verify.Step{Value: new("${PASSWORD} $${PASSWORD} ${other} $${OTHER} ${CODE}"),
		Expect: []verify.Check{{Matches: new("^${PASSWORD}$"), Eq: new("${TOKEN}"), Read: "js:`${TOKEN}`"}}}
	s, origin, err := g.Expand(original)
	if err != nil || *s.Value != "mot de passé.1 ${PASSWORD} ${other} ${OTHER} open-sesame" || origin != "https://shop.example" {
		t.Fatalf("got %q for %v, %v", *s.Value, origin, err)
	}
	if c := s.Expect[0]; *c.Matches != `^mot de passé\.1$` || *c.Eq != "tok_4f9a8b7c" || c.Read != "js:`${TOKEN}`" || *original.Expect[0].Eq != "${TOKEN}" {
		t.Errorf("got matches %q, eq %q, read %q", *c.Matches, *c.Eq, c.Read)
	}
	if got := g.Mask(*s.Expect[0].Matches); got != "^***$" {
		t.Errorf("the pattern shows as %q", got)
	}
	if _, _, err := g.Expand(verify.Step{Value: new("${PASSWORD}"), Expect: []verify.Check{{Text: new("${TOKEN}")}}}); err == nil {
		t.Error("two origins' secrets went to one page")
	}
}

func TestRisky(t *testing.T) {
	for name := range strings.SplitSeq("Delete|DELETE account|Pay $12.00|Send|Sign-out|Log out|Place your order|deleteRow|🗑|Supprimer|Se déconnecter|"+
		"Checkout|Discard draft|Reset all|去结算|DECONNEXION|Payer maintenant|删除|删 除|立即支付|退出登录|發送|确认Delete|Löschen|削除する", "|") {
		if !Risky(name) {
			t.Errorf("%q is not risky", name)
		}
	}
	for name := range strings.SplitSeq("|Save|Sign in|Display|Payment history|Sender|Deleted items|Sort order|Enregistrer|Paysage|保存|搜索|Add to cart|Reset filters", "|") {
		if Risky(name) {
			t.Errorf("%q is risky", name)
		}
	}
}

func TestNeedsApproval(t *testing.T) {
	remove, message := step.Subject{Role: "button", Name: "Delete"}, step.Subject{Role: "textbox", Name: "Send a message"}
	for _, c := range []struct {
		confirm, action, value string
		subject                step.Subject
		want                   bool
	}{
		{"never", "click", "", remove, false},
		{"always", "hover", "", step.Subject{}, true},
		{"risky", "click", "", remove, true},
		{"risky", "hover", "", remove, false},
		{"risky", "press", "Space", remove, true},
		{"risky", "type", " ", remove, true},
		{"risky", "press", "Tab", remove, false},
		{"risky", "click", "", message, false},
		{"risky", "type", "hi there", message, false},
		{"risky", "press", "ctrl+enter", message, true},
		{"risky", "select", "Delete selected", step.Subject{Role: "combobox"}, true},
		{"risky", "click", "", step.Subject{Name: "Save", Submits: true}, true},
	} {
		plan, err := verify.Compile(verify.Step{Action: c.action, Target: "x", Value: &c.value})
		if got := mustNew(t, Options{Confirm: c.confirm}).NeedsApproval(&plan, c.subject); err != nil || got != c.want {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
	}
}

func TestAnUnknownActionIsRisky(t *testing.T) {
	plan, harmless := verify.Plan{Action: "tap"}, step.Subject{Role: "button", Name: "Like"}
	if !mustNew(t, Options{Confirm: "risky"}).NeedsApproval(&plan, harmless) {
		t.Error("it would be sent unasked")
	}
}

func TestDashboardApprovals(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := masking("hunter2")
		ask := func() (answer chan bool) {
			answer = make(chan bool, 1)
			go func() { answer <- g.Approve(t.Context(), "Type hunter2?") }()
			synctest.Wait()
			return answer
		}
		if began := time.Now(); <-ask() || time.Since(began) != unseenWait {
			t.Errorf("with no dashboard open, the refusal took %v", time.Since(began))
		}
		for _, approve := range []bool{true, false} {
			answer := ask()
			pending := g.Pending()
			if len(pending) != 1 || pending[0].Question != "Type ***?" {
				t.Fatalf("pending is %v", pending)
			}
			time.Sleep(time.Minute)
			if g.Answer("guess", true) || !g.Answer(pending[0].ID, approve) || g.Answer(pending[0].ID, true) || <-answer != approve {
				t.Errorf("the answer %v was not taken exactly once", approve)
			}
		}
		g.Pending()
		if began := time.Now(); <-ask() || time.Since(began) != approvalWait || len(g.Pending()) != 0 {
			t.Errorf("no answer: took %v and left %v", time.Since(began), g.Pending())
		}
		late := WithAsker(t.Context(), func(ctx context.Context, _ string) bool { <-ctx.Done(); return true })
		if g.Approve(late, "?") {
			t.Error("a yes after the deadline counted")
		}
	})
}

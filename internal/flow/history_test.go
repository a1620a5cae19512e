package flow

import (
	"encoding/json"
	"strings"
	"testing"

	"tabproof/internal/args"
	"tabproof/internal/guard"
	"tabproof/internal/step"
	"tabproof/verify"
)

// namedTab is all that a history asks of a tab whose steps have no refs to look up.
type namedTab struct {
	step.Tab
	id string
}

func (t namedTab) ID() string  { return t.id }
func (t namedTab) URL() string { return "https://shop.example/cart?sid=1" }

// took records a step that passed in t1, unless edit says otherwise.
func took(h *History, source string, subject step.Subject, edit ...func(*step.Record)) {
	r := step.Record{Tab: namedTab{id: "t1"}, URL: "https://shop.example/cart?sid=1", Subject: subject,
		Options: step.Options{Source: "tool", Client: "me"}, Result: verify.Result{Verdict: verify.Pass}}
	if err := args.Decode([]byte(source), &r.Step); err != nil {
		panic(err)
	}
	for _, change := range edit {
		change(&r)
	}
	h.Record(r)
}

func wantSteps(t *testing.T, h *History, g *guard.Guard, want ...string) (f Flow, notes []string) {
	t.Helper()
	f.Name = "f"
	notes = must(h.Fill(&f, "me", len(want), g)).Notes
	succeeds(t, f.Normalize())
	for i, s := range f.Steps {
		got := strings.NewReplacer(`\u003e`, ">", `\u0026`, "&").Replace(string(must(json.Marshal(s))))
		if got != want[i] {
			t.Errorf("step %d is\n%s, want\n%s", i+1, got, want[i])
		}
	}
	return f, notes
}

func TestWhatIsTypedBecomesAParameter(t *testing.T) {
	var h History
	g := secretGuard(t)
	took(&h, `{"action":"fill","target":"#before","value":"Zoé"}`, step.Subject{Name: "Prénom"})
	took(&h, `{"action":"open","value":"https://me:pw@shop.example/in?token=abc&x=1"}`, step.Subject{})
	took(&h, `{"action":"fill","target":"e1","value":"red shoes","expect":{"of":"e1","read":"value","eq":"red shoes"}}`, step.Subject{Name: "Search:", Durable: []string{"#q", "label=Search"}})
	took(&h, `{"action":"fill","target":"#n","value":"2","expect":[{"text":"$2, 12, 2.5 for Zoé ${x}"},{"of":"e9","eq":"1"}]}`, step.Subject{Name: "数量"})
	took(&h, `{"action":"fill","target":"#p","value":"***","expect":{"no_text":"***"}}`, step.Subject{Name: "Mot de passe", Password: true})
	took(&h, `{"action":"fill","target":"#v","value":"${VAULT}"}`, step.Subject{})
	took(&h, `{"action":"click","target":"#no"}`, step.Subject{}, func(r *step.Record) { r.Result.Verdict = verify.Fail })
	took(&h, `{"action":"click","target":"#other"}`, step.Subject{}, func(r *step.Record) { r.Options.Client = "you" })
	took(&h, `{"action":"click","target":"e2","expect":{"url":"/s?q=red+shoes"},"dialog_text":"yes please","tab":"t1","snapshot":true}`,
		step.Subject{Durable: []string{"#item-7", `role=link[name="Buy red shoes"]`}})
	took(&h, `{"action":"open","value":"/s?q=red%20shoes"}`, step.Subject{})
	f, notes := wantSteps(t, &h, g,
		`{"action":"open","value":"/in?token=${TOKEN}&x=1"}`,
		`{"action":"fill","target":"#q","value":"${SEARCH}","expect":[{"of":"#q","read":"value","eq":"${SEARCH}"}],"anchors":["label=Search"]}`,
		`{"action":"fill","target":"#n","value":"${VALUE}","expect":[{"text":"$$${VALUE}, 12, 2.5 for Zoé $${x}"}]}`,
		`{"action":"fill","target":"#p","value":"${PASSWORD}"}`,
		`{"action":"fill","target":"#v","value":"${VAULT}"}`,
		`{"action":"click","target":"role=link[name=\"Buy ${SEARCH}\"]","expect":[{"url":"/s?q="}],"dialog_text":"${ANSWER}"}`,
		`{"action":"open","value":"/s?q=${SEARCH}"}`)
	if f.Site != "https://shop.example" || f.Path != "/in" || !f.Params["PASSWORD"].Sensitive || len(notes) != 3 {
		t.Errorf("got %s%s, %v, notes %q", f.Site, f.Path, f.Params, notes)
	}
}

func TestTabsAndSlowStepsAreRecorded(t *testing.T) {
	var h History
	in := func(id string) func(*step.Record) { return func(r *step.Record) { r.Tab = namedTab{id: id} } }
	took(&h, `{"action":"click","target":"a"}`, step.Subject{Durable: []string{"body > a:nth-of-type(1)"}}, func(r *step.Record) { r.Result.NewTabs = []verify.NewTab{{ID: "t2"}} })
	took(&h, `{"action":"click","target":"b"}`, step.Subject{}, in("t2"), func(r *step.Record) {
		r.Result = verify.Result{Verdict: verify.Ambiguous, Reason: "still_pending"}
	})
	took(&h, `{"expect":{"text":"Done"}}`, step.Subject{}, in("t2"))
	took(&h, `{"expect":{"text":"Paid"}}`, step.Subject{})
	g := secretGuard(t)
	wantSteps(t, &h, g, `{"action":"click","target":"a"}`,
		`{"action":"click","target":"b","expect":[{"text":"Done"}],"timeout_ms":30000,"tab":"new"}`,
		`{"action":"expect","expect":[{"text":"Paid"}],"tab":"first"}`)
	took(&h, `{"action":"click","target":"c"}`, step.Subject{}, in("t7"))
	_, err := h.Fill(&Flow{}, "me", 2, g)
	wantError(t, err, "smaller from_history")
}

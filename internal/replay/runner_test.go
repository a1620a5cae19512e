package replay

import (
	"context"
	"fmt"
	"testing"
	"time"

	"tabproof/internal/step"
	"tabproof/verify"
)

func TestFlowStopsAtTheFirstStepThatDoesNotPass(t *testing.T) {
	tell(t, checkout(), func(s *story) {
		var progress []string
		result := s.run(Request{Flow: s.flow(onShop(pay, dead, pay)), Progress: func(done, total int, line string) {
			progress = append(progress, fmt.Sprintf("%d/%d %s", done, total, line))
		}})
		s.wantLines(result.Steps, "1. "+paid, "2. click #dead: fail no_effect")
		s.wantLines(progress, "1/3 1. "+paid, "2/3 2. click #dead: fail no_effect")
		s.wantDone("t1 "+openURL, "t1 click #pay", "t1 click #dead")
	})
}

func TestBadInputIsFoundBeforeATabIsOpened(t *testing.T) {
	for _, c := range []struct{ step, param, reason, text string }{
		{pay, "EMAIL", verify.BadArgument, `has no parameter "EMAIL"`},
		{`{"action":"fill","target":"#field","value":"${EMAIL}"}`, "", verify.BadArgument, "missing parameter EMAIL"},
		{`{"expect":[{"read":"js:1","eq":"1"}]}`, "", "eval_not_allowed", "(step 2)"},
		{`{"expect":[{"text":"Paid"}],"dialog":"yes"}`, "", verify.BadArgument, `(step 2): dialog is "yes"`},
		{`{"action":"upload","target":"#field","files":["a.txt"]}`, "", "file_blocked", "(step 2)"},
	} {
		tell(t, checkout(), func(s *story) {
			request := Request{Flow: s.flow(onShop(pay, c.step))}
			if c.param != "" {
				request.Params = map[string]string{c.param: "x"}
			}
			_, err := s.Run(s.t.Context(), request)
			s.wantError(err, c.reason, c.text)
			if len(s.browser.tabs) > 0 {
				s.t.Errorf("%s: a tab was opened", c.step)
			}
		})
	}
}

func TestWhereAFlowRuns(t *testing.T) {
	for name, c := range map[string]struct {
		open       fakeTab
		tab, first string
	}{
		"on in a tab that fits":                  {fakeTab{url: shop + "/cart/2"}, "", "t1 click #pay"},
		"from its start in one that does not":    {fakeTab{url: shop + "/help"}, "", "t1 " + openURL},
		"on in a person's tab that fits":         {fakeTab{url: shop + "/cart", personal: true}, "", "t1 click #pay"},
		"beside a person's tab that does not":    {fakeTab{url: shop + "/help", personal: true}, "", "t2 " + openURL},
		"in any tab of a person's that is named": {fakeTab{url: shop + "/help", personal: true}, "t1", "t1 " + openURL},
	} {
		t.Run(name, func(t *testing.T) {
			tell(t, checkout(), func(s *story) {
				s.browser.Use("agent", s.browser.add(c.open).id)
				s.wantLines(s.run(Request{Flow: s.flow(onShop(pay)), Tab: c.tab}).Steps, "1. "+paid)
				s.wantLines(s.browser.done[:1], c.first)
			})
		})
	}
}

func TestCallerQueuesBeforeAnyStep(t *testing.T) {
	tell(t, checkout(), func(s *story) {
		s.run(Request{Flow: s.flow(onShop(pay)), Queue: func(ctx context.Context, tab step.Tab) (context.Context, error) {
			s.browser.note("queued for %s", tab.ID())
			held, _, err := s.Steps.Hold(ctx, tab)
			return held, err
		}})
		s.wantDone("queued for t1", "t1 "+openURL, "t1 click #pay")
	})
}

func TestAProgramLearnsItsBackgroundFirst(t *testing.T) {
	tell(t, checkout(), func(s *story) {
		s.run(Request{Flow: s.flow(`{"app":"calculator","steps":[` + pay + `]}`)})
		s.wantDone("app:calculator learnt its background for 1 step", "app:calculator click #pay")
	})
}

func TestAnchorHealsAStep(t *testing.T) {
	tell(t, checkout(), func(s *story) {
		result := s.play(`{"action":"click","target":"#old","anchors":["#older","#pay"],"expect":[{"text":"Paid"}]}`, `{"expect":[{"text":"Paid"}]}`)
		s.wantLines(result.Steps, "1. click #old: pass expected (anchor #pay), healed", "2. expect: pass expected")
		s.wantText(result.Hint, "step 1 was healed by anchor #pay; update its target")
	})
}

func TestLateErrorOfAnEarlierStepTakesAwayThePass(t *testing.T) {
	tell(t, site{"#save": failsLater("Saved"), "#pay": shows("Paid")}, func(s *story) {
		result := s.play(`{"action":"click","target":"#save"}`, pay, pay)
		s.wantText(result.Steps[1], "2. click #pay: ambiguous met_with_errors; late: ")
		s.wantDone("t1 click #save", "t1 click #pay")
	})
}

func TestLateErrorFromBeforeTheFlowDoesNot(t *testing.T) {
	tell(t, checkout(), func(s *story) {
		failsLater("Saved")(s.atCart(fakeTab{}))
		s.wantText(s.play(pay).Steps[0], "1. "+paid+"; late: ")
	})
}

func TestSensitiveParameterIsTypedAndNeverShown(t *testing.T) {
	tell(t, site{"#field": nothing, "text=hunter22": shows("Paid")}, func(s *story) {
		s.atCart(fakeTab{})
		result := s.run(Request{Params: map[string]string{"TOKEN": "hunter22"},
			Flow: s.flow(onShop(`{"action":"fill","target":"#field","value":"${TOKEN}"}`, `{"action":"click","target":"text=${TOKEN}"}`))})
		s.wantLines(result.Steps, "1. fill #field: pass expected", "2. click text=***: pass changed")
		s.wantDone("t1 fill #field hunter22", "t1 click text=hunter22")
	})
}

func TestFlowFollowsANewTabAndComesBack(t *testing.T) {
	pages := checkout()
	pages["#terms"] = func(t *fakeTab) {
		t.text = "Opening"
		time.AfterFunc(3*time.Second, func() { t.browser.add(fakeTab{url: shop + "/terms", opener: t.id}) })
	}
	pages["#agree"] = shows("Agreed")
	tell(t, pages, func(s *story) {
		s.browser.add(fakeTab{url: shop + "/old", opener: s.atCart(fakeTab{}).id})
		s.play(`{"action":"click","target":"#terms"}`, `{"action":"click","target":"#agree","tab":"new"}`, `{"action":"click","target":"#pay","tab":"first"}`)
		s.wantDone("t1 click #terms", "t3 click #agree", "t1 click #pay")

		result := s.play(`{"expect":[{"text":"Paid"}]}`, `{"action":"click","target":"#agree","tab":"new"}`)
		s.wantLines(result.Steps, "1. expect: pass expected", "2. click #agree: fail not_found")
		s.wantDone()
	})
}

func TestFlowGoesOnInTheCopyThatGotTrustedInput(t *testing.T) {
	tell(t, site{"#a": shows("A"), "#pay": shows("Paid")}, func(s *story) {
		s.atCart(fakeTab{personal: true, synthetic: true})
		s.play(`{"action":"click","target":"#a","input":"trusted"}`, `{"action":"click","target":"#pay","tab":"first"}`)
		s.wantDone("t2 click #a", "t2 click #pay")
		s.wantText(s.browser.current["agent"], "t2")
	})
}

func TestOnlyAFlowsOwnFailuresMakeItSuspected(t *testing.T) {
	for step, want := range map[string]bool{dead: true, `{"action":"open","value":"https://elsewhere.test/"}`: false} {
		tell(t, checkout(), func(s *story) {
			saved, err := s.Flows.Save(s.t.Context(), s.flow(onShop(step)).Flow, "", "test")
			s.check(err)
			for range 3 {
				s.run(Request{Flow: saved})
			}
			saved, err = s.Flows.Get(saved.ID)
			if s.check(err); saved.Suspected != want {
				s.t.Errorf("%s: suspected is %v, want %v", step, saved.Suspected, want)
			}
			if want {
				s.wantText(s.run(Request{Flow: saved}).Hint, "; warning: buy is suspected")
			}
		})
	}
}

// slow takes a second, and adds a dot to the page.
func slow(t *fakeTab) {
	time.Sleep(time.Second)
	t.text += "."
}

func TestFlowPausesWhenItsCallMustReply(t *testing.T) {
	const step = `{"action":"click","target":"#slow"}`
	for name, steps := range map[string][]string{
		"between steps":  {step, step, step, step, step},
		"between rounds": {`{"action":"click","target":"#slow","repeat":5,"expect":[{"text":"....."}]}`},
	} {
		t.Run(name, func(t *testing.T) {
			tell(t, site{"#slow": slow}, func(s *story) {
				tab := s.atCart(fakeTab{})
				request := Request{Flow: s.flow(onShop(steps...)), Until: time.Now().Add(1500 * time.Millisecond)}
				result := s.run(request)
				s.wantText(string(result.Verdict)+" "+result.Reason+" "+tab.text, "ambiguous incomplete ..")
				s.wantText(result.Hint, "resume:true")

				request.Until, request.Resume = time.Now().Add(time.Minute), true
				if result = s.run(request); result.Verdict != verify.Pass || tab.text != "....." {
					t.Errorf("after %q, got %+v", tab.text, result)
				}
				request.Client = "agent"
				_, err := s.Run(t.Context(), request)
				s.wantError(err, verify.BadArgument, "no run of buy is waiting")
			})
		})
	}
}

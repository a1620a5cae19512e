package replay

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"tabproof/cdp"
	"tabproof/internal/flow"
	"tabproof/verify"
)

const (
	order    = `{"action":"click","target":"#order","save":[{"name":"ID","matches":"Order (\\d+)"}]}`
	typeID   = `{"action":"fill","target":"#field","value":"${ID}"}`
	cleanUp  = `{"action":"click","target":"#clean"}`
	useOnce  = `{"use":"sign_in.json","once":true}`
	signIn   = `{"site":"` + shop + `","path":"/login","steps":[{"action":"click","target":"#login","save":[{"name":"USER","matches":"Hello (\\w+)"}]}]}`
	loginURL = "open " + shop + "/login"
)

// store is a shop whose orders are numbered from 1001, and whose sign-in takes a second.
func store() site {
	pages, last := checkout(), 1000
	pages["#order"] = func(t *fakeTab) { last++; t.text = fmt.Sprint("Order ", last) }
	pages["#clean"] = shows("Cleaned")
	pages["#login"] = func(t *fakeTab) {
		time.Sleep(time.Second)
		t.text, t.url, t.storage = "Hello ann", shop+"/account", &cdp.Storage{Cookies: []cdp.Cookie{{Name: "session"}}}
	}
	return pages
}

func withFinally(source string, steps ...string) string {
	return strings.TrimSuffix(source, "}") + `,"finally":[` + strings.Join(steps, ",") + `]}`
}

// file returns the flow "main" of a folder.
func (s *story) file(namesAndFlows ...string) flow.Entry {
	s.t.Helper()
	s.t.Chdir(s.folder(namesAndFlows...))
	files, err := flow.Load("main.json")
	s.check(err)
	return flow.Entry{Flow: files[0].Flow, File: files[0].From}
}

func TestASavedValueServesLaterSteps(t *testing.T) {
	tell(t, store(), func(s *story) {
		s.play(order, typeID)
		result := s.play(order, `{"save":[{"name":"PAGE","read":"url"},{"name":"API_TOKEN","matches":"Order ${ID}"}]}`, typeID)
		s.wantLines(result.Steps, `1. click #order: pass changed; saved ID="1002"`,
			`2. expect: pass expected; saved PAGE="`+shop+`/cart", API_TOKEN="***"`, "3. fill #field: pass expected")
		s.wantDone("t1 click #order", "t1 fill #field 1001", "t1 click #order", "t1 fill #field 1002")
	})
}

func TestASaveThatFindsNothingFails(t *testing.T) {
	for pattern, cause := range map[string]string{`Invoice (\\d+)`: `it found "Paid"`, `Paid(\\d*)`: "group is empty"} {
		tell(t, store(), func(s *story) {
			result := s.play(`{"action":"click","target":"#pay","save":[{"name":"ID","matches":"`+pattern+`"}]}`, typeID)
			s.wantLines(result.Steps, "1. click #pay: fail nothing_to_save; could not save ID")
			s.wantText(result.Hint, cause)
			s.wantDone("t1 click #pay")
		})
	}
}

func TestALateErrorIsNotLostInASave(t *testing.T) {
	tell(t, site{"#order": failsLater("Order 7")}, func(s *story) {
		s.wantText(s.play(order).Steps[0], "ambiguous met_with_errors; late: ")
	})
}

func TestOptionalSkipsOnlyWhatIsAbsent(t *testing.T) {
	optional := func(step string) string { return `{"optional":true,` + step[1:] }
	tell(t, store(), func(s *story) {
		s.atCart(fakeTab{gone: []string{"#order"}})
		const skipped = "1. click #order: pass skipped (it is optional, and its target is absent)"
		s.wantLines(s.play(optional(order), optional(typeID), optional(dead), pay).Steps,
			skipped, "2. fill #field: pass skipped (it needs ${ID}, which was never saved)", "3. click #dead: fail no_effect")
		s.wantLines(s.play(optional(order), typeID).Steps, skipped, "2. fill #field: fail nothing_to_save")
		s.wantDone("t1 click #dead")
	})
}

func TestFinally(t *testing.T) {
	const cleaned = "click #clean: pass changed"
	for name, c := range map[string]struct {
		source, reason string
		lines          []string
	}{
		"after a pass":    {withFinally(onShop(pay), cleanUp), verify.Expected, []string{"1. " + paid, "finally 1. " + cleaned}},
		"fails by itself": {withFinally(onShop(pay), dead, cleanUp), verify.NoEffect, []string{"1. " + paid, "finally 1. click #dead: fail no_effect", "finally 2. " + cleaned}},
		"hides no failure": {withFinally(onShop(`{"action":"click","target":"#gone"}`, order), dead, typeID, cleanUp), verify.NotFound, []string{
			"1. click #gone: fail not_found", "finally 1. click #dead: fail no_effect",
			"finally 2. fill #field: pass skipped (it needs ${ID}, which was never saved)", "finally 3. " + cleaned}},
		"acts on no wrong page": {withFinally(onShop(dead, order), `{"action":"open","value":"/orders/${ID}"}`, pay, `{"action":"open","value":"/"}`, cleanUp), verify.NoEffect, []string{
			"1. click #dead: fail no_effect", "finally 1. open: pass skipped (it needs ${ID}, which was never saved)",
			"finally 2. click #pay: pass skipped (its page was not opened)", "finally 3. open: pass changed", "finally 4. " + cleaned}},
	} {
		t.Run(name, func(t *testing.T) {
			tell(t, store(), func(s *story) {
				s.atCart(fakeTab{})
				result := s.run(Request{Flow: s.flow(c.source)})
				s.wantLines(append(result.Steps, result.Reason), append(c.lines, c.reason)...)
			})
		})
	}
}

func TestFinallyOutlivesTheCallButNotAStop(t *testing.T) {
	for _, stop := range []bool{false, true} {
		pages := store()
		tell(t, pages, func(s *story) {
			ctx, cancel := context.WithCancel(s.t.Context())
			defer cancel()
			pages["#pay"] = func(t *fakeTab) { t.text, s.stopped = "Paid", stop; cancel() }
			s.atCart(fakeTab{})
			if _, err := s.Run(ctx, Request{Flow: s.flow(withFinally(onShop(pay, order), cleanUp)), Client: "agent"}); err == nil {
				s.t.Error("a run that was cut short has no error")
			}
			if slices.Contains(s.browser.done, "t1 click #clean") == stop || slices.Contains(s.browser.done, "t1 click #order") {
				s.t.Errorf("with stop %v, it did %v", stop, s.browser.done)
			}
		})
	}
}

func TestFinallyIsBoundedInTime(t *testing.T) {
	tell(t, store(), func(s *story) {
		s.atCart(fakeTab{})
		const never = `{"expect":[{"text":"Never"}],"timeout_ms":100000}`
		began := time.Now()
		result := s.run(Request{Flow: s.flow(withFinally(onShop(dead), never, never, never, cleanUp))})
		if result.Reason != verify.NoEffect || time.Since(began) > cleanUpLimit+time.Minute {
			s.t.Errorf("it ended as %s after %v", result.Reason, time.Since(began))
		}
		s.wantText(result.Steps[len(result.Steps)-1], "finally has used up its 2m0s")
	})
}

func TestUsePassesValuesBothWays(t *testing.T) {
	tell(t, store(), func(s *story) {
		s.atCart(fakeTab{})
		result := s.run(Request{Params: map[string]string{"unique": "u1"}, Flow: s.file(
			"main", onShop(order, `{"use":"inner","params":{"NOTE":"after ${ID}"}}`, typeID),
			"inner", `{"params":{"WHO":{"default":"ann ${unique}"}},"steps":[`+order+`,{"action":"fill","target":"#field","value":"${NOTE} by ${WHO}"}]}`)})
		s.wantLines(result.Steps[1:2], `2. use inner: pass expected; saved ID="1002"`)
		s.wantDone("t1 click #order", "t1 click #order", "t1 fill #field after 1001 by ann u1", "t1 fill #field 1002")
	})
}

func TestAFailureInAUsedFlowNamesItsFileAndStep(t *testing.T) {
	tell(t, store(), func(s *story) {
		s.atCart(fakeTab{})
		result := s.run(Request{Flow: s.file("main", onShop(pay, `{"use":"inner"}`, order), "inner", withFinally(`{"steps":[`+order+`,`+dead+`]}`, cleanUp))})
		s.wantLines(result.Steps, "1. "+paid, "2. use inner: inner.json, step 2 of 2: click #dead: fail no_effect")
		s.wantDone("t1 click #pay", "t1 click #order", "t1 click #dead", "t1 click #clean")
	})
}

func TestEveryStepIsCheckedBeforeTheFirst(t *testing.T) {
	for inner, want := range map[string]string{
		onShop(pay, `{"action":"click","target":"div[["}`):                                                   `inner.json: steps[1] (step 2): "div[[" is not valid CSS`,
		withFinally(onShop(pay), `{"action":"type","value":"${WHO}"}`):                                       "missing parameter WHO",
		withFinally(onShop(order), `{"expect":[{"of":"#${ID}","matches":"${ID}("}]}`):                        "finally[0] (finally step 1)",
		onShop(`{"action":"click","target":"#pay","tab":"new"}`):                                             "no step before it",
		onShop(`{"action":"upload","target":"#pay","files":["a"]}`, `{"save":[{"name":"A","read":"js:1"}]}`): "--allow-eval",
		onShop(`{"action":"setup","mocks":[{"request":"GET /a","body":"x"}]}`):                               "--allow-eval",
	} {
		tell(t, store(), func(s *story) {
			s.t.Chdir(s.folder("main", onShop(`{"use":"inner"}`), "inner", inner))
			_, err := s.Plan(Selection{Sources: []string{"main.json"}})
			s.wantError(err, verify.BadArgument, want)
		})
	}
}

func TestARunResumesInsideAUsedFlow(t *testing.T) {
	tell(t, store(), func(s *story) {
		s.atCart(fakeTab{})
		request := Request{Until: time.Now().Add(500 * time.Millisecond), Flow: s.file(
			"main", withFinally(onShop(order, `{"use":"inner"}`), cleanUp), "inner", `{"steps":[{"action":"click","target":"#login"},`+typeID+`]}`)}
		s.wantText(s.run(request).Hint, "step 2 of 2 (step 2 of inner.json)")
		s.wantDone("t1 click #order", "t1 click #login")
		request.Until, request.Resume = time.Now().Add(time.Minute), true
		s.wantText(string(s.run(request).Verdict), "pass")
		s.wantDone("t1 fill #field 1001", "t1 click #clean")
	})
}

func TestOnceRunsOnceInASuite(t *testing.T) {
	const typeUser = `{"action":"fill","target":"#field","value":"${USER}"}`
	tell(t, store(), func(s *story) {
		dir := s.folder("sign_in", signIn, "a", onShop(useOnce, typeUser), "b", onShop(useOnce, typeUser),
			"c", `{"site":"`+shop+`","steps":[`+useOnce+`,`+typeUser+`]}`)
		sources := []string{filepath.Join(dir, "a.json"), filepath.Join(dir, "b.json"), filepath.Join(dir, "c.json")}
		s.wantLines(endings(s.runSuite(s.t.Context(), Selection{Sources: sources}, 3)), "a pass expected", "b pass expected", "c pass expected")
		done := strings.Join(s.browser.done, "\n")
		if strings.Count(done, "#login") != 1 || strings.Count(done, "#field ann") != 3 || strings.Count(done, openURL) != 2 {
			s.t.Errorf("it did\n%s", done)
		}
		var pages []string
		for _, tab := range s.browser.tabs {
			pages = append(pages, strings.TrimPrefix(tab.url, shop)+" "+tab.storage.Cookies[0].Name)
		}
		s.wantLines(slices.Sorted(slices.Values(pages)), "/account session", "/cart session", "/cart session")
	})
}

func TestOnceThatFailsFailsItsDependents(t *testing.T) {
	tell(t, store(), func(s *story) {
		s.t.Chdir(s.folder("sign_in", onShop(dead), "a", onShop(useOnce, pay), "b", onShop(useOnce, pay)))
		r := s.runSuite(s.t.Context(), Selection{Sources: []string{"a.json", "b.json"}}, 1)
		s.wantLines([]string{r.Flows[1].Headline()}, "step 1 of 2: use sign_in.json: sign_in.json, step 1 of 1: click #dead: fail no_effect")
		s.wantText(r.Flows[1].Hint, "did not pass when a ran it")
		s.wantDone("t1 "+openURL, "t1 click #dead", "t1 closed", "t2 closed")
	})
}

func TestOnceIsForOneSetOfValues(t *testing.T) {
	tell(t, store(), func(s *story) {
		as := func(who string) string { return onShop(`{"use":"enter","once":true,"params":{"WHO":"` + who + `"}}`) }
		s.t.Chdir(s.folder("enter", onShop(`{"action":"fill","target":"#field","value":"${WHO}"}`),
			"a", as("ann ${unique}"), "b", as("bob"), "c", as("ann ${unique}")))
		s.wantLines(endings(s.runSuite(s.t.Context(), Selection{Sources: []string{"a.json", "b.json", "c.json"}}, 1)), "a pass expected", "b pass expected", "c pass reused")
	})
}

func TestOnceOutsideASuiteSparesAnAgentThatIsSignedIn(t *testing.T) {
	tell(t, store(), func(s *story) {
		tab, request := s.atCart(fakeTab{}), Request{Flow: s.file("main", onShop(useOnce, pay), "sign_in", signIn)}
		s.run(request)
		s.wantDone("t1 "+loginURL, "t1 click #login", "t1 "+openURL, "t1 click #pay")
		tab.gone, tab.text = []string{"#login"}, ""
		s.wantLines(s.run(request).Steps, "1. use sign_in.json: pass skipped (its first target is absent, so it is taken as done)", "2. "+paid)
		s.wantText(s.run(Request{Flow: s.file("main", onShop(useOnce), "sign_in", signIn)}).Reason, verify.NotFound)
	})
}

func TestSetupEndsWithItsFlow(t *testing.T) {
	tell(t, store(), func(s *story) {
		s.atCart(fakeTab{})
		s.run(Request{Flow: s.file("main", `{"setup":{"locale":"de"},`+onShop(`{"use":"inner"}`, `{"action":"setup","offline":true}`, dead)[1:],
			"inner", `{"setup":{"color_scheme":"dark"},"steps":[`+pay+`]}`)})
		s.wantDone("t1 conditions [locale]", "t1 conditions [color_scheme locale]", "t1 "+openURL, "t1 click #pay", "t1 conditions [locale]",
			"t1 conditions [locale offline]", "t1 click #dead", "t1 conditions [locale]", "t1 conditions []")
	})
}

func TestStorageStateIsAFileBesideTheFlow(t *testing.T) {
	with := func(state string) string { return `{"storage_state":"` + state + `",` + onShop(pay)[1:] }
	tell(t, store(), func(s *story) {
		dir := s.folder("a", with("state.json"), "b", with("none"), "c", onShop(pay), "state", `{"cookies":[{"name":"n","value":"v","domain":"shop.test"}]}`)
		s.runSuite(s.t.Context(), Selection{Sources: []string{dir}}, 1)
		if tabs := s.browser.tabs; len(tabs[0].storage.Cookies) != 1 || len(tabs[1].storage.Cookies) != 0 || tabs[2].storage != nil {
			s.t.Error("the flows did not start with their own storage")
		}
		// A stored flow has no folder.
		_, err := s.Run(s.t.Context(), Request{Flow: s.flow(with(filepath.ToSlash(filepath.Join(dir, "state.json"))))})
		s.wantError(err, "file_blocked", "storage_state")

		s.check(os.Remove(filepath.Join(dir, "state.json")))
		_, err = s.Plan(Selection{Sources: []string{dir}})
		s.wantError(err, verify.BadArgument, "a.json: storage_state: cannot read")
	})
}

package replay

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tabproof/verify"
)

// folder writes flows, given as names and their JSON in turn, into a new folder.
func (s *story) folder(namesAndFlows ...string) string {
	s.t.Helper()
	dir := s.t.TempDir()
	for i := 0; i < len(namesAndFlows); i += 2 {
		s.check(os.WriteFile(filepath.Join(dir, namesAndFlows[i]+".json"), []byte(namesAndFlows[i+1]), 0o600))
	}
	return dir
}

func (s *story) runSuite(ctx context.Context, selection Selection, jobs int) Report {
	s.t.Helper()
	suite, err := s.Plan(selection)
	s.check(err)
	return s.RunSuite(ctx, suite, SuiteOptions{Jobs: jobs, Screenshots: s.t.TempDir()})
}

func (s *story) runFolder(namesAndFlows ...string) Report {
	s.t.Helper()
	return s.runSuite(s.t.Context(), Selection{Sources: []string{s.folder(namesAndFlows...)}}, 1)
}

func endings(r Report) (lines []string) {
	for _, f := range r.Flows {
		lines = append(lines, strings.TrimSpace(f.key+" "+string(f.Ending)+" "+f.Reason))
	}
	return lines
}

func TestSuiteReportsEachKindOfEnding(t *testing.T) {
	tell(t, checkout(), func(s *story) {
		r := s.runFolder("a", onShop(pay, dead, pay), "b", onShop(pay), "c", `{"site":"`+shop+`","notes":"Mind the gap."}`, "d", `{"app":"paint","steps":[`+pay+`]}`)
		s.wantLines(endings(r), "a fail no_effect", "b pass expected", "c skipped", "d error unknown_app")
		if r.Passed != 1 || r.Failed != 2 || r.Skipped != 1 {
			s.t.Errorf("the totals are %d passed, %d failed, %d skipped", r.Passed, r.Failed, r.Skipped)
		}
		s.wantDone("t1 "+openURL, "t1 click #pay", "t1 click #dead", "t1 closed", "t2 "+openURL, "t2 click #pay", "t2 closed")

		failed, cases := r.Flows[0], r.Cases()
		picture, _ := os.ReadFile(failed.Screenshot)
		s.wantLines([]string{string(picture), r.Flows[1].Screenshot}, "picture of t1", "")
		s.wantLines([]string{cases[0].Failure, cases[1].Failure, cases[2].Skipped, cases[3].Error},
			"step 2 of 3: click #dead: fail no_effect", "", "it has only notes", "paint is not running")
		s.wantText(cases[0].Detail, "expected:   text \"Alive\"\n")
		s.wantLines([]string{strings.Split(cases[0].Detail, "\n")[0], cases[0].Attachment}, cases[0].Failure, failed.Screenshot)

		data, err := json.Marshal(r)
		s.check(err)
		s.wantText(string(data), `a.json","verdict":"fail","reason":"no_effect","acted":true`)
		s.wantText(string(data), `c.json","verdict":"skipped","reason":"","acted":false`)
	})
}

func TestFirstPageThatDoesNotOpenRunsNoStep(t *testing.T) {
	tell(t, site{"open": func(t *fakeTab) { t.next.Lost = true }}, func(s *story) {
		s.wantText(s.runFolder("a", onShop(pay)).Flows[0].Headline(), "opening the first page: ambiguous tab_lost")
		s.wantDone("t1 "+openURL, "t1 closed")
	})
}

func TestPendingStepGetsAHintForAPerson(t *testing.T) {
	tell(t, site{"#pay": func(t *fakeTab) {
		t.next.Requests = []verify.Request{{ID: "r", Method: "POST", URL: shop + "/api/pay", Cause: verify.ByAction}}
	}}, func(s *story) {
		evidence := strings.Join(s.runFolder("a", onShop(pay)).Flows[0].Evidence(), "\n")
		s.wantText(evidence, "request:    POST /api/pay: no answer")
		s.wantText(evidence, "raise its timeout_ms, or --timeout")
	})
}

func TestPageThatIsNotAllowedIsNotPictured(t *testing.T) {
	tell(t, site{"#pay": func(t *fakeTab) { t.text, t.url = "Paid", "https://elsewhere.test/" }}, func(s *story) {
		r := s.runFolder("a", onShop(pay))
		s.wantLines(append(endings(r), r.Flows[0].Screenshot), "a fail origin_blocked", "")
	})
}

func TestInterruptedSuiteClosesItsContextAndStartsNoMore(t *testing.T) {
	pages := site{}
	tell(t, pages, func(s *story) {
		ctx, interrupt := context.WithCancel(s.t.Context())
		defer interrupt()
		pages["#pay"] = func(t *fakeTab) { t.next.Work.Delivered = false; interrupt() }
		r := s.runSuite(ctx, Selection{Sources: []string{s.folder("a", onShop(pay), "b", onShop(pay))}}, 1)
		s.wantLines(endings(r), "a error cancelled", "b error cancelled")
		s.wantDone("t1 "+openURL, "t1 click #pay", "t1 closed")
	})
}

func TestJobsBoundsHowManyRunAtOnce(t *testing.T) {
	for jobs, wantMS := range map[int]int64{1: 4000, 2: 2000, 4: 1000} {
		tell(t, site{"#pay": func(t *fakeTab) { time.Sleep(time.Second); t.text = "Paid" }}, func(s *story) {
			f := onShop(pay)
			r := s.runSuite(s.t.Context(), Selection{Sources: []string{s.folder("a", f, "b", f, "c", f, "d", f)}}, jobs)
			if r.Passed != 4 || r.ElapsedMS != wantMS {
				s.t.Errorf("%d jobs passed %d flows in %d ms, want 4 in %d", jobs, r.Passed, r.ElapsedMS, wantMS)
			}
		})
	}
}

func TestShardsGoByNameWhateverTheOrderGiven(t *testing.T) {
	tell(t, checkout(), func(s *story) {
		f := onShop(pay)
		first, second := s.folder("a", f, "c", f), s.folder("a", f, "b", f)
		shard := func(n int, sources ...string) []string {
			return endings(s.runSuite(s.t.Context(), Selection{Sources: sources, Shard: n, Shards: 2}, 1))
		}
		s.wantLines(shard(1, first, second), "a pass expected", "b pass expected")
		s.wantLines(shard(2, second, first), "a.2 pass expected", "c pass expected")
	})
}

func TestPlanNamesEveryFaultOfEveryShard(t *testing.T) {
	tell(t, checkout(), func(s *story) {
		dir := s.folder("a", onShop(pay), "b", `{"steps":[`+pay+`]}`, "c", onShop(`{"action":"fill","target":"#field","value":"${EMAIL}"}`))
		_, err := s.Plan(Selection{Sources: []string{dir}, Shard: 1, Shards: 3})
		s.wantError(err, verify.BadArgument, "b.json: the flow names no site")
		s.wantError(err, verify.BadArgument, "c.json: steps[0] (step 1): missing parameter EMAIL")
	})
}

func TestDraftRunsOnlyByItsRevision(t *testing.T) {
	tell(t, checkout(), func(s *story) {
		_, err := s.Flows.Save(s.t.Context(), s.flow(onShop(pay)).Flow, "", "test")
		s.check(err)
		_, err = s.Plan(Selection{Sources: []string{"buy"}})
		s.wantError(err, "flow_not_enabled", "try it first: tabproof run buy@1")
		s.wantLines(endings(s.runSuite(s.t.Context(), Selection{Sources: []string{"buy@1"}}, 1)), "buy pass expected")
	})
}

func TestParametersComeFromFlagsThenVariablesThenDefaults(t *testing.T) {
	tell(t, checkout(), func(s *story) {
		dir := s.folder("a", `{"site":"`+shop+`","params":{"A":{"default":"d"},"B":{"default":"d"},"C":{"default":"d"}},
			"steps":[{"action":"open","value":"/${A}/${B}/${C}"}]}`)
		suite, err := s.Plan(Selection{Sources: []string{dir}, Params: map[string]string{"A": "flag", "TYPO": "x"},
			MoreParams: func(name string) string { return map[string]string{"A": "variable", "B": "variable"}[name] }})
		s.check(err)
		s.wantLines(suite.Warnings, "no flow uses --param TYPO")
		s.RunSuite(s.t.Context(), suite, SuiteOptions{})
		s.wantDone("t1 open "+shop+"/flag/variable/d", "t1 closed")
	})
}

func TestBaseURLMovesPathsAddressesAndChecks(t *testing.T) {
	tell(t, checkout(), func(s *story) {
		dir := s.folder("a", onShop(`{"action":"open","value":"/cart"}`, `{"action":"open","value":"/v2/help"}`,
			`{"action":"open","value":"`+shop+`/done","expect":[{"url":"`+shop+`/done"}]}`))
		r := s.runSuite(s.t.Context(), Selection{Sources: []string{dir}, BaseURL: "https://staging.test/v2"}, 1)
		s.wantLines(endings(r), "a pass expected")
		s.wantDone("t1 open https://staging.test/v2/cart", "t1 open https://staging.test/v2/help", "t1 open https://staging.test/v2/done", "t1 closed")
	})
}

func TestUploadsComeFromTheFlowsFolder(t *testing.T) {
	tell(t, checkout(), func(s *story) {
		dir := s.folder("a", onShop(`{"action":"upload","target":"#field","files":["a.txt"]}`))
		s.runSuite(s.t.Context(), Selection{Sources: []string{dir}}, 1)
		s.wantDone("t1 "+openURL, "t1 upload #field "+filepath.Join(dir, "a.txt"), "t1 closed")
	})
}

func TestTagsChooseFlowsAndAnUnknownOneIsRefused(t *testing.T) {
	tell(t, checkout(), func(s *story) {
		tagged := func(tags, step string) string { return `{"tags":[` + tags + `],` + onShop(step)[1:] }
		dir := s.folder("a", tagged(`"smoke","cart"`, pay), "b", tagged(`"Admin"`, pay), "c", tagged(`"slow"`, `{"action":"type","value":"${NOT_GIVEN}"}`))
		r := s.runSuite(s.t.Context(), Selection{Sources: []string{dir}, Tags: []string{"smoke", "admin"}}, 1)
		s.wantLines(append(titles(r), r.Notes...), "a", "b", "--tag smoke,admin left out 1 of 3 flows")
		_, err := s.Plan(Selection{Sources: []string{dir}, Tags: []string{"smoke", "amdin"}})
		s.wantError(err, verify.BadArgument, `no flow has the tag "amdin"; the tags are Admin, cart, slow, smoke`)
	})
}

func TestLaterPassIsFlakyAndKeepsItsFirstFailure(t *testing.T) {
	pages := checkout()
	pages["#pay"] = func(t *fakeTab) { t.text = map[string]string{"t3": "Paid"}[t.id] }
	pages["#away"] = func(t *fakeTab) { t.text, t.url = "Gone", "https://elsewhere.test/" }
	tell(t, pages, func(s *story) {
		suite, err := s.Plan(Selection{Sources: []string{s.folder("a", onShop(pay), "b", onShop(dead), "c", onShop(`{"action":"click","target":"#away"}`))}})
		s.check(err)
		r := s.RunSuite(s.t.Context(), suite, SuiteOptions{Retries: 3, Screenshots: s.t.TempDir()})
		s.wantLines(endings(r), "a pass expected", "b fail no_effect", "c fail origin_blocked")
		flaky, cases := r.Flows[0], r.Cases()
		if r.Passed != 1 || r.Flaky != 1 || r.Failed != 2 || flaky.Tries != 3 || r.Flows[1].Tries != 4 || r.Flows[1].Flaky || len(s.browser.tabs) != 3+4+1 {
			s.t.Fatalf("the report is %+v, after %d contexts", r, len(s.browser.tabs))
		}
		picture, _ := os.ReadFile(cases[0].Attachment)
		s.wantLines([]string{string(picture), cases[0].Failure, cases[0].Flaky}, "picture of t1", "", "step 1 of 1: click #pay: fail no_effect")
		group := r.HTML("").Groups[0]
		s.wantLines([]string{group.Label, group.Items[0].Label, group.Items[0].PictureFile, group.Items[1].Label}, "flaky", "try 1", flaky.FirstFailure.Screenshot, "pass")
	})
}

func TestFolderMayHoldHelpersDataAndStorageStates(t *testing.T) {
	tell(t, checkout(), func(s *story) {
		dir := s.folder("a", onShop(`{"use":"needs.json","params":{"ID":"pay"}}`, `{"use":"whole.json"}`),
			"needs", onShop(`{"action":"click","target":"#${ID}","expect":[{"text":"Paid"}]}`), "whole", onShop(`{"expect":[{"text":"Paid"}]}`),
			"rows", `[{"task":"Buy milk","notes":"","steps":3}]`, "auth", `{"cookies":[],"origins":[]}`, "report", `{"format":1,"flows":[]}`)
		s.wantLines(endings(s.runSuite(s.t.Context(), Selection{Sources: []string{dir}}, 1)), "a pass expected")
		named, err := filepath.Glob(filepath.Join(dir, "[anw][.eh]*"))
		s.check(err)
		s.wantLines(titles(s.runSuite(s.t.Context(), Selection{Sources: named}, 1)), "a", "whole")
	})
}

func TestHTMLHasEveryStepAndThePictureFromBeforeFinally(t *testing.T) {
	pages := checkout()
	tell(t, pages, func(s *story) {
		pictures := s.t.TempDir()
		pages["#tidy"] = func(t *fakeTab) {
			if _, err := os.Stat(filepath.Join(pictures, "a.png")); err == nil {
				t.text = "Tidied"
			}
		}
		steps := onShop(heals("#old", "#pay"), `{"action":"click","target":"#banner","optional":true}`, dead, pay)
		suite, err := s.Plan(Selection{Sources: []string{s.folder("a", `{"finally":[{"action":"click","target":"#tidy"},`+dead+`],`+steps[1:])}})
		s.check(err)
		var got []string
		for _, item := range s.RunSuite(s.t.Context(), suite, SuiteOptions{Screenshots: pictures}).HTML("").Groups[0].Items {
			title, _, _ := strings.Cut(item.Title, ":")
			got = append(got, strings.TrimSpace(item.Label+" "+title+" "+strings.TrimPrefix(item.PictureFile, pictures+string(filepath.Separator))))
		}
		s.wantLines(got, "healed 1. click #old", "skipped 2. click #banner", "fail 3. click #dead a.png", "not run 4. click #pay",
			"pass finally 1. click #tidy", "fail finally 2. click #dead")
	})
}

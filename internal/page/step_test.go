package page

import (
	"errors"
	"strings"
	"testing"
	"time"

	"tabproof/internal/outline"
	"tabproof/internal/page/wire"
	"tabproof/internal/step"
	"tabproof/snippet"
	"tabproof/verify"
)

const (
	saves  = `{"action":"click","target":"#b","expect":[{"text":"Saved"}]}`
	clicks = `{"action":"click","target":"#b"}`
)

func TestSendingInput(t *testing.T) {
	play(t, "a verified click is two round trips", func(s *story) {
		s.then(func() { s.reports(wire.Report{Samples: saved}) })
		if took := s.do(saves).want("pass/expected", `"input":"trusted"`).Cost.ElapsedMS; took != 0 {
			s.Errorf("it waited %d ms", took)
		}
		s.sent("arm, CLICK")
	})
	playPasted(t, "a pasted tab's agent makes the input", func(s *story) {
		s.then(func() { s.reports(wire.Report{Samples: saved}) })
		s.do(saves).want("pass/expected", `"input":"synthetic"`).sent("arm, act")
	})
	play(t, "a press that missed is aimed again", func(s *story) {
		s.then(func() {
			s.then(func() { s.reports(wire.Report{Samples: saved}) })
			s.reports(wire.Report{Missed: true})
		})
		s.do(saves).want("pass/expected").sent("arm, CLICK, arm, CLICK")
	})
	play(t, "input that may have arrived is not sent again", func(s *story) {
		s.onInput = func() error { return errors.New("the pipe broke") }
		s.do(saves).want("fail/no_effect", `"acted":true`, "the pipe broke").sent("arm, CLICK, mark")
	})
	play(t, "an action with no input of its own is no click", func(s *story) {
		s.do(`{"action":"focus","target":"#b"}`).want("error/unsupported").sent("arm")
		if err := s.tab.Supports(&verify.Plan{Action: "tap"}); err == nil {
			s.Error("an unknown action is supported")
		}
	})
	play(t, "the tab closes", func(s *story) {
		s.onInput = func() error { close(s.done); return snippet.ErrClosed }
		s.do(saves).want("ambiguous/tab_lost", `"acted":true`)
	})
	play(t, "the page freezes after it has reported", func(s *story) {
		s.then(func() { s.reports(wire.Report{Work: verify.Work{Live: true}}) })
		s.answer("ping", nil, errFrozen)
		s.do(saves).want("ambiguous/still_pending")
	})
}

func TestUploads(t *testing.T) {
	const uploads = `{"action":"upload","target":"#b","files":["a.txt"]}`
	play(t, "the file chooser's error is shown", func(s *story) {
		s.onInput = func() error { return verify.Errorf("no_file_chooser", "it opened no file chooser") }
		s.do(uploads).want("fail/value_rejected", `"acted":true`, "it opened no file chooser").sent("arm, CHOOSER, mark")
	})
	play(t, "a plain failure is not taken for a frozen page", func(s *story) {
		s.answer("arm", s.armed(wire.ByFiles, sample(verify.Unknown, 0)), nil)
		s.onInput = func() error { return errors.New("no such node") }
		s.do(uploads).want("fail/value_rejected", "no such node")
	})
	play(t, "files that the browser refuses were not sent", func(s *story) {
		s.answer("arm", s.armed(wire.ByFiles, sample(verify.Unknown, 0)), nil)
		s.onInput = func() error { return verify.Errorf("upload_failed", "allow access to file URLs") }
		s.do(uploads).want("error/upload_failed", "allow access")
	})
}

func TestComboboxes(t *testing.T) {
	const selects = `{"action":"select","target":"#c","value":"Pear"}`
	lacking := wire.Answer{Refusal: &wire.Refusal{Reason: verify.NotFound, Hint: "No such option."}}
	// opens has a combobox list no option until it is opened, and then answer with option.
	opens := func(s *story, option wire.Answer) {
		s.answer("arm", s.armed(wire.ByOptions, sample(verify.Unknown, 0)), nil)
		s.on("option", func(params []byte) (any, error) {
			if strings.Contains(string(params), `"opened":true`) {
				return option, nil
			}
			return lacking, nil
		})
		s.then(func() {})
	}
	play(t, "one that lacks the option has been acted on", func(s *story) {
		opens(s, lacking)
		s.do(selects).want("fail/value_rejected", "No such option", `"acted":true`, `"input":"trusted"`)
	})
	play(t, "so has one whose option is missed each time", func(s *story) {
		opens(s, wire.Answer{At: &snippet.Point{X: 5, Y: 40}})
		s.on("mark", func([]byte) (any, error) { s.reports(wire.Report{Missed: true}); return nil, nil })
		s.do(selects).want("fail/value_rejected", `"acted":true`)
	})
	play(t, "a tab that is lost on the way to the option says so", func(s *story) {
		opens(s, wire.Answer{At: &snippet.Point{X: 5, Y: 40}})
		s.on("ad arm", s.answers["arm"])
		s.on("ad option", s.answers["option"])
		s.answer("arm", wire.Answer{Descend: &wire.Descent{Handle: 1}}, nil)
		s.arrives("ad", "inner", "http://other.test/")
		s.then(func() { s.answer("through", nil, snippet.ErrClosed) })
		s.do(selects).want("ambiguous/tab_lost", `"acted":true`)
	})
}

func TestFindingTheTarget(t *testing.T) {
	refusal := func(reason string) wire.Answer { return wire.Answer{Refusal: &wire.Refusal{Reason: reason}} }
	play(t, "it is waited for", func(s *story) {
		start := time.Now()
		s.on("arm", func([]byte) (any, error) {
			if time.Since(start) < time.Second {
				return refusal(verify.Disabled), nil
			}
			return s.armed(wire.ByPointer, nil), nil
		})
		s.do(clicks).want("ambiguous/no_effect", "waited for it to be enabled")
	})
	play(t, "unless the step is strict", func(s *story) {
		s.answer("arm", refusal(verify.Covered), nil)
		s.do(`{"action":"click","target":"#b","strict":true}`).want("fail/covered", `"acted":false`).sent("arm")
	})
	play(t, "an anchor stands in for it", func(s *story) {
		s.on("arm", func(params []byte) (any, error) {
			if strings.Contains(string(params), "#old") {
				return refusal(verify.NotFound), nil
			}
			return s.armed(wire.ByPointer, nil), nil
		})
		result, _ := s.runner.Do(s.Context(), s.tab, verify.Step{Action: "click", Target: "#old"}, step.Options{Anchors: []string{"#new"}})
		if result.Anchor != "#new" || !result.Acted {
			s.Errorf("got %+v", result)
		}
	})
	for use, want := range map[wire.RefUse]string{wire.OfTarget: "e1 is in", wire.OfDestination: "e2 is in", wire.OfCheck: "a check's ref is in"} {
		play(t, "a stale ref is named: "+string(use), func(s *story) {
			s.answer("outline", wire.OutlineResult{Lines: []outline.Line{{Role: "row", Ref: 7}, {Role: "row", Ref: 8}}}, nil)
			if _, err := s.tab.Snapshot(s.Context(), outline.Options{}); err != nil {
				s.Fatal(err)
			}
			s.answer("arm", wire.Answer{Refusal: &wire.Refusal{Reason: verify.StaleRef, Stale: &wire.StaleRef{Of: use, Why: wire.OtherRow}}}, nil)
			s.do(`{"action":"drag","target":"e1","to":"e2"}`).want("fail/stale_ref", want+" another row")
		})
	}
}

func TestNavigations(t *testing.T) {
	// nextPageShows has the next document's agent find the text.
	nextPageShows := func(s *story) {
		s.on("watch", func([]byte) (any, error) {
			s.reports(wire.Report{Samples: sample(verify.Unknown, 1), Work: verify.Work{Loaded: true}})
			return nil, nil
		})
	}
	play(t, "the next page inherits the checks", func(s *story) {
		nextPageShows(s)
		s.then(func() { s.navigates("POST", "/done", 200) })
		s.do(saves).want("pass/expected", "/done")
	})
	playPasted(t, "in a pasted tab too", func(s *story) {
		nextPageShows(s)
		s.then(func() {
			s.listen(snippet.Event{Gone: true})
			later(time.Second, func() { s.arrives("", "second", site+"/done") })
		})
		s.do(saves).want("pass/expected", "/done")
	})
	play(t, "its status counts", func(s *story) {
		nextPageShows(s)
		s.then(func() { s.navigates("POST", "/done", 500) })
		s.do(saves).want("ambiguous/met_with_errors", `"status":500`)
	})
	play(t, "and so does its JSON", func(s *story) {
		s.on("watch", func([]byte) (any, error) { s.reports(wire.Report{Body: `{"error":"Sold out"}`}); return nil, nil })
		s.then(func() { s.navigates("POST", "/api", 200) })
		s.do(clicks).want("ambiguous/met_with_errors", "Sold out")
	})
	play(t, "a write that it cuts off is in doubt", func(s *story) {
		nextPageShows(s)
		s.then(func() {
			s.reports(wire.Report{Requests: []verify.Request{post(0)}})
			s.navigates("GET", "/done", 200)
		})
		s.do(saves).want("ambiguous/met_with_errors", "the page left before the answer")
	})
	play(t, "one with keepalive gets the browser's status", func(s *story) {
		nextPageShows(s)
		s.then(func() {
			kept, seen := post(0), post(200)
			kept.Keepalive, seen.ID = true, "chrome"
			s.reports(wire.Report{Requests: []verify.Request{kept}})
			s.listen(snippet.Event{Write: &verify.Request{ID: seen.ID, Method: seen.Method, URL: seen.URL}})
			s.navigates("GET", "/done", 200)
			later(time.Second, func() { s.listen(snippet.Event{Write: &seen}) })
		})
		s.do(saves).want("pass/expected", `"url":"/save","status":200`)
	})
	play(t, "one that the page began by itself is not the action's", func(s *story) {
		nextPageShows(s)
		s.then(func() {
			s.reports(wire.Report{Left: verify.Background})
			s.navigates("GET", "/done", 200)
		})
		s.do(saves).want("ambiguous/unattributed")
	})
	play(t, "one that ends in nothing may yet be a download", func(s *story) {
		s.then(func() {
			s.requests("GET", "/report.csv", 200)
			s.stages(snippet.Navigation{Stage: snippet.Abandoned})
			later(400*time.Millisecond, func() { s.listen(snippet.Event{Download: &verify.Download{ID: "d", Name: "report.csv", Done: true}}) })
		})
		s.do(clicks).want("pass/changed", "report.csv")
	})
	play(t, "a page with no agent is not waited for", func(s *story) {
		s.then(func() {
			s.requests("GET", "/a.pdf", 200)
			s.listen(snippet.Event{Gone: true})
			s.stages(snippet.Navigation{Stage: snippet.Committed, URL: site + "/a.pdf"})
		})
		s.do(`{"action":"open","value":"/a.pdf"}`).want("pass/changed").sent("NAVIGATE")
	})
	play(t, "there is no page to go back to", func(s *story) {
		s.do(`{"action":"back"}`).want("fail/not_found", `"acted":false`)
	})
}

func TestPendingAndLateWork(t *testing.T) {
	pending := func(s *story) {
		s.then(func() { s.reports(wire.Report{Samples: saved, Requests: []verify.Request{post(0)}}) })
		s.do(saves).want("ambiguous/still_pending")
	}
	play(t, "a resumed step tells its agent the new deadline", func(s *story) {
		pending(s)
		s.reports(wire.Report{Requests: []verify.Request{post(200)}})
		s.on("watch", func([]byte) (any, error) { s.reports(wire.Report{Samples: saved}); return nil, nil })
		s.resume().want("pass/expected").sent("arm, CLICK, watch")
	})
	play(t, "and is not judged on the readings from before", func(s *story) {
		pending(s)
		s.reports(wire.Report{Requests: []verify.Request{post(200)}})
		s.answer("watch", nil, errFrozen)
		s.resume().want("ambiguous/still_pending")
	})
	play(t, "a script in flight is work", func(s *story) {
		s.then(func() {
			s.listen(snippet.Event{Script: &snippet.Script{ID: "chunk"}})
			s.reports(wire.Report{})
			later(time.Second, func() {
				s.listen(snippet.Event{Script: &snippet.Script{ID: "chunk", Done: true}})
				s.reports(wire.Report{Samples: saved})
			})
		})
		s.do(saves).want("pass/expected")
	})

	bounced, refused, failed := post(200), post(200), post(500)
	bounced.Redirect, refused.Body = "/login", `{"ok":false}`
	for name, c := range map[string]struct {
		late wire.Late
		want string
	}{
		"a failing status":     {wire.Late{Request: &failed}, "POST /save 500"},
		"a body error":         {wire.Late{Request: &refused}, "POST /save 200 ok is false"},
		"a bounce to sign-in":  {wire.Late{Request: &bounced, Previous: new(post(200))}, "POST /save 200 redirected to the sign-in page /login"},
		"a success":            {wire.Late{Request: new(post(200))}, ""},
		"a heartbeat as usual": {wire.Late{Request: &failed, Previous: &failed}, ""},
	} {
		play(t, "late: "+name, func(s *story) {
			c.late.Type = "late"
			s.send("", site, c.late)
			if got := strings.Join(s.do(clicks).Late, "; "); got != c.want {
				s.Errorf("got %q, want %q", got, c.want)
			}
		})
	}

	workerFails := func(s *story) {
		s.listen(snippet.Event{WorkerWrite: new(post(0))})
		s.listen(snippet.Event{WorkerWrite: &failed})
	}
	play(t, "a worker's failed write is in doubt", func(s *story) {
		s.then(func() { workerFails(s); s.reports(wire.Report{Samples: saved}) })
		s.do(saves).want("ambiguous/met_with_errors")
	})
	play(t, "unless it is routine", func(s *story) {
		workerFails(s)
		s.then(func() { workerFails(s); s.reports(wire.Report{Samples: saved}) })
		s.do(saves).want("pass/expected")
	})
}

func TestOtherSitesFrames(t *testing.T) {
	// embeds has the top document's text go on in a frame.
	embeds := func(s *story) {
		before := sample(verify.Unknown, 0)
		before[0].Readings[0].Into = []wire.Descent{{Handle: 1}}
		s.answer("arm", s.armed(wire.ByPointer, before), nil)
		s.arrives("ad", "inner", "http://other.test/")
	}
	play(t, "their text counts", func(s *story) {
		embeds(s)
		s.then(func() { s.push("ad", wire.Report{Samples: saved}); s.reports(wire.Report{}) })
		s.do(saves).want("pass/expected").sent("arm, ad watch, CLICK, ad rest")
	})
	play(t, "a frozen one does not hold up the step", func(s *story) {
		embeds(s)
		s.answer("ad watch", nil, errFrozen)
		s.answer("ad rest", nil, errFrozen)
		s.then(func() { s.reports(wire.Report{Samples: saved}) })
		if took := s.do(saves).want("pass/expected").Cost.ElapsedMS; took > 2*foreignPatience.Milliseconds() {
			s.Errorf("it took %d ms", took)
		}
	})
	play(t, "they are not told a secret", func(s *story) {
		embeds(s)
		s.tab.options.Redactor.Mask = strings.NewReplacer("hunter2", verify.Masked).Replace
		plan, _ := verify.Compile(verify.Step{Action: "click", Target: "#b", Expect: []verify.Check{{Text: new("hunter2")}}})
		plan.SecretOrigin = site
		watch, err := s.tab.Arm(s.Context(), &plan, func(verify.Observation) {})
		if err != nil {
			s.Fatal(err)
		}
		defer watch.Close()
		s.mu.Lock()
		defer s.mu.Unlock()
		if !strings.Contains(s.told[""], "hunter2") || strings.Contains(s.told["ad"], "hunter2") {
			s.Errorf("told %v", s.told)
		}
	})
}

func TestAbilities(t *testing.T) {
	play(t, "a browser has them all", func(s *story) {
		if got := s.tab.Can(); got != (Abilities{true, true, true, true, true}) {
			s.Errorf("got %+v", got)
		}
	})
	playPasted(t, "a pasted tab says what it lacks, and sends nothing", func(s *story) {
		s.do(`{"action":"click","target":"#b","expect":[{"download":"a.csv"}]}`).want("error/unsupported", "see a download")
		s.do(`{"action":"click","target":"#b","input":"trusted"}`).want("fail/needs_trusted_input")
		_, err := s.tab.Screenshot(s.Context(), "", false)
		outcome{story: s, err: err}.want("error/unsupported", "take a screenshot").sent("")
	})
}

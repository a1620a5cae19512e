package step

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"tabproof/verify"
)

const saves = `{"action":"click","target":"#b","expect":[{"text":"Saved"}]}`

func TestAnActionIsSentOnce(t *testing.T) {
	play(t, "it works", func(s *story) {
		s.do(saves).want("pass/expected", `"tab":"t1"`, `"input":"trusted"`).did("arm ACT close")
	})
	play(t, "a malformed step touches nothing", func(s *story) {
		s.do(`{"action":"tap","target":"#b"}`).want("error/bad_argument")
		s.do(`{"action":"click","target":"#b","expect":[{"read":"js:1","eq":"1"}]}`).want("error/eval_not_allowed").did("")
	})
	play(t, "a miss is aimed again, but not for ever", func(s *story) {
		s.onAct = func() error { return ErrMissed }
		s.do(saves).want("fail/covered", `"acted":false`).did(strings.TrimSpace(strings.Repeat("arm ACT close ", maxMisses)))
	})
	play(t, "a strict step is not", func(s *story) {
		s.onAct = func() error { return ErrMissed }
		s.do(`{"action":"click","target":"#b","strict":true}`).want("fail/covered").did("arm ACT close")
	})
	play(t, "any other error is evidence", func(s *story) {
		s.onAct = func() error { return errors.New("the pipe broke") }
		s.do(saves).want("ambiguous/still_pending", `"acted":true`, "the pipe broke", "Do not repeat").did("arm ACT")
	})
	play(t, "a lost tab may have heard it", func(s *story) {
		s.onAct = func() error { return ErrLost }
		s.do(saves).want("ambiguous/tab_lost", `"acted":true`, "may have happened")
	})
	play(t, "steps on one tab take turns", func(s *story) {
		_, release, _ := s.runner.Hold(s.Context(), s)
		go s.do(saves)
		synctest.Wait()
		s.did("")
		release()
		synctest.Wait()
		s.did("arm ACT close")
	})
}

func TestAllowedOrigins(t *testing.T) {
	for name, c := range map[string]struct{ url, origin, href, want string }{
		"a listed page":           {"https://shop.test/", "https://shop.test", "mailto:a@b.test", "pass/expected"},
		"a sandboxed frame in it": {"https://shop.test/", "null", "", "pass/expected"},
		"another site":            {"https://evil.test/", "https://evil.test", "", "fail/origin_blocked"},
		"a file":                  {"file:///home/a/notes.html", "null", "", "fail/origin_blocked"},
		"another site's frame":    {"https://shop.test/", "https://evil.test", "", "fail/origin_blocked"},
		"a link to another site":  {"https://shop.test/", "https://shop.test", "https://evil.test/", "fail/origin_blocked"},
	} {
		play(t, name, func(s *story) {
			s.only, s.url, s.subject.Origin, s.subject.Href = "https://shop.test", c.url, c.origin, c.href
			if o := s.do(saves).want(c.want); o.Verdict == verify.Fail && strings.Contains(strings.Join(s.log, ""), "ACT") {
				s.Error("the action was sent")
			}
		})
	}
	play(t, "an action that leads away does not pass", func(s *story) {
		s.only = "https://shop.test"
		s.onAct = func() error { s.url = "https://evil.test/?token=1"; s.shows(1); return nil }
		s.do(saves).want("fail/origin_blocked", `"acted":true`, "https://evil.test/, which")
	})
	play(t, "a secret goes only to its own", func(s *story) {
		s.do(`{"action":"fill","target":"#i","value":"${KEY}"}`).want("fail/origin_blocked", "https://bank.test").did("arm close")
	})
}

func TestResuming(t *testing.T) {
	const waits = `{"expect":[{"text":"Saved"}]}`
	pending := func(s *story) {
		s.onAct = func() error { s.shows(1, post(0)); return nil }
		s.do(saves).want("ambiguous/still_pending")
	}
	play(t, "it judges the first step's action", func(s *story) {
		pending(s)
		s.shows(1, post(500))
		s.do(`{}`).want("ambiguous/met_with_errors", `"acted":true`).did("arm ACT close")
		s.do(`{}`).want("error/bad_argument", "needs a check")
	})
	play(t, "the same checks are not added again", func(s *story) {
		pending(s)
		for range 3 {
			if got := s.do(waits).want("ambiguous/still_pending").Checks; len(got) != 1 {
				s.Errorf("got %v", got)
			}
		}
	})
	play(t, "a bad check loses nothing", func(s *story) {
		pending(s)
		s.do(`{"expect":[{"text":""}]}`).want("error/bad_argument")
		s.shows(1, post(200))
		s.do(waits).want("pass/expected")
	})
	play(t, "a step expires", func(s *story) {
		pending(s)
		time.Sleep(parkedLife + time.Second)
		s.do(`{}`).want("error/bad_argument").did("arm ACT close")
	})
	play(t, "but not while it is resumed", func(s *story) {
		pending(s)
		time.Sleep(parkedLife - time.Second)
		s.do(waits).want("ambiguous/still_pending").did("arm ACT")
	})
	play(t, "the next action ends it", func(s *story) {
		pending(s)
		pending(s)
		s.did("arm ACT close arm ACT")
	})
	play(t, "a cancelled step can be resumed", func(s *story) {
		ctx, cancel := context.WithCancel(s.Context())
		s.onAct = func() error { s.shows(1, post(0)); cancel(); return nil }
		if err := s.doIn(ctx, saves).err; !errors.Is(err, context.Canceled) {
			s.Errorf("got %v", err)
		}
		s.shows(1, post(200))
		s.do(`{}`).want("pass/expected")
	})
}

func TestFallback(t *testing.T) {
	// ignoring makes s a pasted tab whose page ignores synthetic input, and returns its managed copy.
	ignoring := func(s *story, requests ...verify.Request) *story {
		managed := newStory(s.T, "t2")
		s.subject.Input = "synthetic"
		s.onAct = func() error { s.shows(0, requests...); return nil }
		s.runner.config.Trusted = func(context.Context, Tab) (Tab, error) { return managed, nil }
		return managed
	}
	play(t, "it is only suggested", func(s *story) {
		managed := ignoring(s)
		s.do(saves).want("fail/no_effect", `try input:\"trusted\"`)
		managed.did("")
	})
	play(t, "unless it is automatic", func(s *story) {
		managed := ignoring(s)
		s.runner.config.AutoFallback = true
		s.do(saves).want("pass/expected", `"tab":"t2"`, "managed Chrome")
		managed.did("arm ACT close")
	})
	play(t, "a beacon shows that the page heard the first try", func(s *story) {
		beacon := post(204)
		beacon.Kind = "beacon"
		managed := ignoring(s, beacon)
		s.runner.config.AutoFallback = true
		s.do(saves).want("fail/no_effect")
		managed.did("")
	})
	play(t, "the first try may have had an effect out of sight", func(s *story) {
		managed := ignoring(s)
		s.runner.config.AutoFallback = true
		s.onAct = func() error {
			s.observe(verify.Observation{Work: &verify.Work{Delivered: true, Unseen: "canvas"}})
			return nil
		}
		s.do(saves).want("ambiguous/no_effect")
		s.do(`{"action":"click","target":"#b"}`).want("ambiguous/no_visible_effect")
		managed.did("")
	})
	play(t, "a step that needs trusted input goes straight there", func(s *story) {
		ignoring(s)
		s.supports = ErrNeedsTrusted
		s.do(saves).want("pass/expected", `"tab":"t2"`).did("")
	})
}

func TestRecordsHoldNoSecret(t *testing.T) {
	play(t, "in any field of a check", func(s *story) {
		s.subject.Password = true
		s.do(`{"action":"fill","target":"#pin","value":"4711","timeout_ms":100,
			"expect":[{"of":"#echo","read":"text","gte":"4711","lt":"4711"},{"text":"PIN 4711"}]}`)
		recorded, _ := json.Marshal([]any{s.records[0].Step, s.records[0].Result})
		if strings.Contains(string(recorded), "4711") || !strings.Contains(string(recorded), `"gte":"***"`) {
			s.Errorf("got %s", recorded)
		}
	})
}

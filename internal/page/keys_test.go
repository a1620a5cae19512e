package page

import (
	"strings"
	"testing"
	"time"

	"tabproof/internal/page/wire"
	"tabproof/snippet"
	"tabproof/verify"
)

func TestTyping(t *testing.T) {
	types := func(keys int, more string) string {
		return `{"action":"type","target":"#i","value":"` + strings.Repeat("é", keys) + `","expect":[{"text":"Saved"}]` + more + `}`
	}
	// slow has each key take a second, and the check hold from the first.
	slow := func(s *story) {
		s.answer("arm", s.armed(wire.ByKeys, sample(verify.Unknown, 0)), nil)
		s.answer("act", wire.Answer{}, nil)
		s.then(func() { time.Sleep(time.Second + time.Millisecond); s.push("", wire.Report{Samples: saved}) })
	}
	play(t, "it outlasts the timeout", func(s *story) {
		slow(s)
		s.do(types(20, "")).want("pass/expected")
	})
	play(t, "the timeout runs from the last key", func(s *story) {
		slow(s)
		s.answer("mark", nil, errFrozen)
		if took := s.do(types(20, "")).want("ambiguous/still_pending").Cost.ElapsedMS; took/1000 != 25 {
			s.Errorf("it took %d ms", took)
		}
	})
	play(t, "past its limit it is incomplete, and cannot be resumed", func(s *story) {
		slow(s)
		s.do(types(60, "")).want("ambiguous/incomplete", "45 of the 60 keys")
		s.resume().want("error/bad_argument")
	})
	play(t, "a longer timeout is the limit", func(s *story) {
		slow(s)
		s.do(types(60, `,"timeout_ms":70000`)).want("pass/expected")
	})
	play(t, "an error ends it", func(s *story) {
		slow(s)
		s.onInput = func() error { s.push("", wire.Report{Samples: saved}); return snippet.ErrNoAgent }
		s.do(types(3, "")).want("ambiguous/incomplete", "1 of the 3 keys")
	})
	playPasted(t, "an agent says how far it came", func(s *story) {
		s.on("act", func([]byte) (any, error) {
			s.reports(wire.Report{Samples: saved})
			return wire.Answer{Done: true, Unsent: 2}, nil
		})
		s.do(types(9, "")).want("ambiguous/incomplete", "7 of the 9 keys")
	})
}

func TestInputThatGoesWrong(t *testing.T) {
	play(t, "it does not pass, and its hint invites no repeat", func(s *story) {
		s.onInput = func() error {
			s.reports(wire.Report{Samples: saved})
			return verify.Errorf("dialog_open", "the page is showing a dialog; ask them to answer it, then try again")
		}
		if hint := s.do(saves).want("ambiguous/incomplete", "showing a dialog").Hint; strings.Contains(hint, "again") {
			s.Errorf("the hint is %q", hint)
		}
	})
	play(t, "a drag that time cuts short cannot be resumed", func(s *story) {
		armed := s.armed(wire.ByPointer, sample(verify.Unknown, 0))
		armed.To = armed.At
		s.answer("arm", armed, nil)
		s.onInput = func() error { time.Sleep(6 * time.Second); s.reports(wire.Report{Samples: saved}); return errFrozen }
		s.do(`{"action":"drag","target":"#a","to":"#b","expect":[{"text":"Saved"}]}`).want("ambiguous/incomplete", "middle of the drag")
	})
}

func TestAClickThatLandsInAFrame(t *testing.T) {
	lands := func(s *story) {
		s.on("arm", func(params []byte) (any, error) {
			if strings.Contains(string(params), `"follow":true`) {
				return wire.Answer{Descend: &wire.Descent{Handle: 1, At: &snippet.Point{X: 7, Y: 8}}}, nil
			}
			return s.armed(wire.ByPointer, sample(verify.Unknown)), nil
		})
	}
	play(t, "a frame with no agent is clicked all the same", func(s *story) {
		lands(s)
		s.do(clicks).want("ambiguous/no_effect").sent("arm, arm, CLICK")
	})
	play(t, "a crash of that frame is no verdict", func(s *story) {
		lands(s)
		s.arrives("ad", "inner", "http://other.test/")
		s.answer("ad arm", s.armed(wire.ByPointer, sample(verify.Unknown)), nil)
		s.then(func() {
			s.listen(snippet.Event{Frame: "ad", Crashed: true})
			s.listen(snippet.Event{Frame: "ad", Gone: true})
		})
		s.do(clicks).want("ambiguous/tab_lost", "frame", `"acted":true`)
	})
}

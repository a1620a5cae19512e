package person

import (
	"bytes"
	"image/png"
	"net/http"
	"testing"

	"tabproof/test/harness"
)

func TestTheBadge(t *testing.T) {
	for _, mode := range harness.Modes {
		t.Run(string(mode), func(t *testing.T) {
			s := sit(t, mode)
			t.Run("only a person sees it", s.onlyAPersonSeesIt)
			t.Run("stop holds", s.stopHolds)
			t.Run("hand-over", s.handOver)
			if mode != harness.Pasted {
				t.Run("dialogs", s.dialogs)
			}
		})
	}
}

func (s *seat) onlyAPersonSeesIt(t *testing.T) {
	s.show(t, "/corner")
	s.firstButton(t)
	s.screen.Keep(t, string(s.Mode)+"-driven")
	s.Call(t, "browser_snapshot", `{"candidates":true}`).Shows(t, "Under").Hides(t, "Stop", "tabproof")
	s.Call(t, "browser_read", `{"values":[{"read":"html"},{"read":"content"}]}`).Shows(t, "Under").Hides(t, "Stop", "tabproof")
	s.Call(t, "browser_expect", `{"expect":[{"no_text":"tabproof"},{"of":"html > :not(head,body)","exists":false}]}`).Want(t, "pass")
	if s.Mode != harness.Pasted {
		for _, args := range []string{`{}`, `{"full_page":true}`} {
			picture, err := png.Decode(bytes.NewReader(s.Call(t, "browser_screenshot", args).Want(t, "reply").Blocks[0].Data))
			if err != nil || len(harness.Patches(picture, badgeColour)) > 0 {
				t.Errorf("the screenshot %s shows the badge, or is none: %v", args, err)
			}
		}
		s.firstButton(t)
	}
	s.Call(t, "browser_act", `{"action":"click","target":".corner","strict":true,"expect":[{"text":"Pressed"}]}`).Want(t, "pass/expected").Hides(t, "tabproof")
	if s.Mode == harness.Pasted {
		return
	}
	// The badge comes after this button, and the agent's keys must not reach Stop.
	s.Call(t, "browser_act", `{"action":"press","value":"Tab"}`)
	s.Call(t, "browser_act", `{"action":"press","value":"Enter"}`)
	s.Call(t, "browser_snapshot", nil).Want(t, "reply")
	s.show(t, "/framed")
	s.firstButton(t)
	s.Call(t, "browser_act", `{"action":"click","target":"iframe >> button","expect":[{"text":"Pressed"}]}`).Want(t, "pass/expected")

	// It is also in a page that comes back from the history, and in a tab that a page opens.
	s.Call(t, "browser_act", `{"action":"back"}`).Want(t, "pass")
	s.firstButton(t)
	s.Call(t, "browser_act", `{"action":"click","target":"a"}`).Want(t, "pass")
	see(t, s.screen, pageColour, 1)
	s.firstButton(t)
	s.Call(t, "browser_tabs", harness.Args{"action": "close", "tab": s.AwaitTabs(t, 2)[1].ID}).Want(t, "reply")

	// The bottom of this viewport is beyond the window's.
	s.Call(t, "browser_tabs", `{"action":"resize","size":"1000x1500"}`).Want(t, "reply")
	s.show(t, "/")
	s.firstButton(t)
	s.Call(t, "browser_tabs", `{"action":"close"}`).Want(t, "reply")
}

func (s *seat) stopHolds(t *testing.T) {
	s.show(t, "/")
	reply := s.begin(t, "browser_act", `{"timeout_ms":120000,"steps":[`+clickAdd+`,{"action":"click","target":"#hold","expect":[{"text":"Never"}]},`+clickAdd+`]}`)
	<-s.held
	s.click(t, s.firstButton(t))
	reply().Want(t, "error/stopped_by_person").Shows(t, "may have been sent", "1. click #add: pass")
	s.wantNoWayRound(t)
	resume := s.firstButton(t)
	s.screen.Keep(t, string(s.Mode)+"-stopped")

	s.click(t, resume)
	if s.Mode == harness.Pasted {
		resume = see(t, s.screen, primaryColour, 1)[0]
		s.screen.Keep(t, "pasted-resume")
		s.wantNoWayRound(t)
		s.click(t, resume)
		see(t, s.screen, primaryColour, 0)
	}
	s.awaitStopped(t, false)
	s.Call(t, "browser_act", clickAdd).Want(t, "pass/expected")
	if writes := s.site.Writes(); writes != 1 {
		t.Errorf("there were %d writes after the stop, want only the new one", writes)
	}
}

func (s *seat) handOver(t *testing.T) {
	const ask = `{"action":"handover","message":"Enter the <b>code</b> from your phone"`
	s.show(t, "/code")
	s.Call(t, "browser_tabs", `{"action":"handover"}`).Want(t, "error/bad_argument").Shows(t, "give message")
	s.Call(t, "browser_tabs", ask+`,"timeout_ms":50}`).Shows(t, `"done":false`, "call handover again")
	see(t, s.screen, doneColour, 1)
	s.screen.Keep(t, string(s.Mode)+"-handover")
	s.Call(t, "browser_snapshot", nil).Hides(t, "Done", "phone")

	reply := s.begin(t, "browser_tabs", ask+`}`)
	s.click(t, see(t, s.screen, pageColour, 1)[0])
	s.screen.Type(t, "4711\n")
	see(t, s.screen, pageColour, 0)
	// The next page has a modal dialog, which makes all else in it inert.
	done := see(t, s.screen, doneColour, 1)[0]
	s.screen.Keep(t, string(s.Mode)+"-handover-modal")
	s.click(t, done)
	reply().Shows(t, `"done":true`, "/modal")
	s.Call(t, "browser_expect", `{"expect":[{"text":"Welcome 4711"}]}`).Want(t, "pass")

	// A press between two calls counts, and an action takes the request down.
	s.show(t, "/")
	s.Call(t, "browser_tabs", ask+`,"timeout_ms":50}`).Shows(t, `"done":false`)
	s.click(t, see(t, s.screen, doneColour, 1)[0])
	see(t, s.screen, doneColour, 0)
	s.Call(t, "browser_tabs", ask+`}`).Shows(t, `"done":true`)
	s.Call(t, "browser_tabs", ask+`,"timeout_ms":50}`).Shows(t, `"done":false`)
	see(t, s.screen, doneColour, 1)
	s.Call(t, "browser_act", clickAdd).Want(t, "pass/expected")
	see(t, s.screen, doneColour, 0)
}

func (s *seat) dialogs(t *testing.T) {
	s.show(t, "/")
	s.click(t, see(t, s.screen, pageColour, 1)[0])
	harness.Until(t, "the dialog", func() bool { return s.Call(t, "browser_snapshot", nil).Is("error/dialog_open") })
	acceptDialog(t, s.screen, func() bool { return s.Call(t, "browser_snapshot", nil).Is("reply") })
	s.Call(t, "browser_expect", `{"expect":[{"text":"Answer true"}]}`).Want(t, "pass")

	// Once the agent has gone on, a dialog that nobody set off must not hold it up.
	release := make(chan struct{})
	s.site.Handle("/release", func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
		case <-r.Context().Done():
		}
	})
	s.show(t, "/alone")
	close(release)
	s.Call(t, "browser_expect", `{"expect":[{"text":"Answer false"}]}`).Want(t, "pass")
}

// acceptDialog presses Enter until the dialog is answered: Chrome ignores input to one that has only just opened.
func acceptDialog(t *testing.T, screen *harness.Screen, answered func() bool) {
	t.Helper()
	harness.Until(t, "the dialog to be answered", func() bool {
		if answered() {
			return true
		}
		screen.Type(t, "\n")
		return false
	})
}

func TestHandOverNeedsAWindow(t *testing.T) {
	p := harness.Start(t, harness.Options{})
	p.Open(t, harness.NewSite(t, pages).URL)
	p.Call(t, "browser_tabs", `{"action":"handover","message":"Solve the captcha"}`).Want(t, "error/no_window").Shows(t, "--no-headless")
}

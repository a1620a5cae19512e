package verify

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// This file judges a sweep's click in a tab that answers 500 to every write: did the page tell the person?

// RefusedWrite is the text of the answer to a refused write.
const RefusedWrite = "Internal Server Error: " + refusedMark

// refusedMark is the part of it that no page says by itself.
const refusedMark = "tabproof refused this write"

// The reasons of a broken button whose write was refused.
const (
	FalseSuccess  = "false_success"
	SilentFailure = "silent_failure"
)

// longestAwaitedRetryMS is the longest timer after a refused write that may yet bring the error message.
const longestAwaitedRetryMS = 5000

// logPath matches the ends of paths that are a site's own tracking only with more to go by. POST /api/events may be a calendar's.
var logPath = lazily(`(?i)/(logs?|events?|metrics|stats|ping|heartbeat)/?$`)

// isIncidental reports whether a refused write is not what its button is for. Its failure is our own doing, and says nothing of the button.
func (t *Trial) isIncidental(r Request) bool {
	if !t.rules.WritesRefused || !r.changes() || r.Kind == "navigation" {
		return false
	}
	// "Track parcel" may be the button for POST /parcels/track.
	path := pathOf(r.URL)
	named := strings.Contains(plainWords(t.words.subject.Name), plainWords(path[strings.LastIndex(path, "/")+1:]))
	return r.Kind == "beacon" || r.Loading || mayBeTracking(r) && !named ||
		logPath.MatchString(path) && (r.Precedents > 0 || r.Keepalive || r.Opaque)
}

// refusedWrites returns the writes that the click sent and the tab refused. Nothing traces a
// worker's write to its cause, so that counts if the click gave a worker something to do.
func (t *Trial) refusedWrites() []request {
	if !t.rules.WritesRefused || t.plan.Action != ActionClick {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(t.requests), func(r request) bool {
		// The page may leave before it hears the answer: fetch("/save", …); location = "/done".
		own := r.Cause == ByAction || r.ByWorker && t.work.Messaged || r.CutOff
		return !own || !r.counts() || !r.changes() || slices.Contains([]string{"OPTIONS", "SEND", "?"}, r.Method)
	})
}

// awaitsRefusal reports whether a timer of the click's may yet send its write, or tell of that write's failure.
func (t *Trial) awaitsRefusal(now time.Time) bool {
	if !t.rules.WritesRefused || t.plan.Action != ActionClick {
		return false
	}
	if len(t.refusedWrites()) == 0 {
		return t.timerIsNear() && t.document == nil && !t.onlyOpened() && now.Before(t.actedAt.Add(longestAwaitedTimer+quietIdle))
	}
	return !t.ownedUpToRefusal() && t.work.TimerMS > 0 && t.work.TimerMS <= longestAwaitedRetryMS
}

// onlyOpened reports whether the click has opened a menu, a dialog or a field. Its timers then serve those, and no debounced write.
func (t *Trial) onlyOpened() bool {
	opened := []string{"menu", "menuitem", "dialog", "alertdialog", "listbox", "option", "combobox", "textbox", "tab", "tooltip"}
	return t.words.subject.Discloses || slices.ContainsFunc(t.changes, func(c Change) bool { return c.Sign != "-" && slices.Contains(opened, c.Role) })
}

// ownedUpToRefusal reports whether the page has told of a refused write, after which there is nothing to wait for.
func (t *Trial) ownedUpToRefusal() bool {
	writes := t.refusedWrites()
	if len(writes) == 0 {
		return false
	}
	_, told := t.failureShown()
	return told || t.landedOnRefusal(writes)
}

// spinsInVain reports whether the page shows a sign of waiting after a refused write, with no work left that could end it.
func (t *Trial) spinsInVain() bool {
	return len(t.refusedWrites()) > 0 && !working(t.work) && !t.writePending() && !t.requestOpen() && !t.unanswered() && !t.work.Messaged
}

// sweepRefused is the table for a button that wrote. The first row that fits decides.
func (t *Trial) sweepRefused(writes []request) SweepResult {
	write := writes[0].Method + " " + t.path(writes[0].URL)
	result := func(verdict Verdict, reason, shown string) SweepResult {
		return SweepResult{Verdict: verdict, Reason: reason, Refused: t.text(write, maxActual) + " was refused, and " + shown}
	}
	failure, told := t.failureShown()
	boast, boasts := t.boast(told)
	kept, waits := t.keptChange()
	switch doubt, doubtful := t.unclearMessage(); {
	case t.landedOnRefusal(writes):
		return result(Pass, ErrorShown, "the form led to the error page")
	case boasts:
		return result(Fail, FalseSuccess, "the page says "+t.quote(boast.Text))
	case told:
		return result(Pass, ErrorShown, "the page says "+t.quote(failure))
	case doubtful:
		return result(Ambiguous, MetWithErrors, "the page says "+t.quote(doubt.Text)+", which may or may not tell of that")
	case t.work.Loading || t.writePending() || len(writes) > 1 && t.retryMayFollow():
		return result(Ambiguous, StillPending, "the page was still trying when the time was up")
	case waits:
		return result(Fail, SilentFailure, "the page only shows that it is busy")
	case t.url != "" && pathOf(t.url) != pathOf(t.rules.PageURL):
		return result(Fail, FalseSuccess, "the page went on to "+t.text(t.path(t.url), maxActual))
	case kept != "":
		return result(Fail, FalseSuccess, "the page kept its change: "+t.text(kept, maxActual))
	case t.work.Unseen == "canvas" || t.work.Unseen == "closed_root":
		return result(Ambiguous, NoVisibleEffect, "what the page shows of that cannot be read")
	}
	shown := "the page shows nothing"
	if logged := t.loggedErrors(func(Cause) bool { return true }); len(logged) > 0 {
		shown += "; only the console has " + logged[0]
	}
	return result(Fail, SilentFailure, shown)
}

func (t *Trial) quote(text string) string { return strconv.Quote(t.text(text, maxActual)) }

// landedOnRefusal reports whether a form's answer, which is our error page, has become the tab's page or a new tab's.
func (t *Trial) landedOnRefusal(writes []request) bool {
	posted := slices.ContainsFunc(writes, func(r request) bool { return r.Kind == "navigation" })
	return posted && (t.document != nil && t.document.Status >= 500 || len(t.newTabs) > 0)
}

// failureShown returns the words with which the page has told of a failure.
func (t *Trial) failureShown() (words string, told bool) {
	// Beside a failed request any notice counts as an error, even "Nice work". Here it needs a sign of its own.
	alone := t.circumstances()
	alone.requestFailed = false
	for _, m := range t.errorMessages() {
		if m.isMixed() {
			continue
		}
		if m.isError(alone) || m.failure > noFailure || m.Red || m.Amber || m.namedWarning {
			return m.Text, true
		}
	}
	// What follows are no messages to a step, such as "Not saved" in a row of a list, or confirm("That failed. Try again?").
	lines := each(t.dialogs, func(d Dialog) string { return d.Message })
	for _, c := range t.changes {
		if c.Visible && c.Sign != "-" && t.document == nil {
			lines = append(lines, c.Text)
		}
	}
	for _, line := range lines {
		if words := plainWords(line); failureIn(words) == failureIsStated && !alsoSucceeds(words) {
			return line, true
		}
	}
	for _, m := range t.messages() {
		if strings.Contains(m.Text, refusedMark) {
			return m.Text, true
		}
	}
	return t.blocked, t.blocked != ""
}

// boast returns a new message that tells of success. Beside an error it must be
// set apart as a notice, since a new row such as "Created just now" is no claim.
func (t *Trial) boast(besideError bool) (message, bool) {
	return t.findMessage(func(m message) bool {
		return m.saysSuccess && !saysToWait(m.Text) && m.Place != "label" && (m.prominent || !besideError && m.Among <= FewLines)
	})
}

// isMixed reports whether only its words mark it as an error, and they tell of success too: "Error report sent".
func (m message) isMixed() bool {
	return m.failure > noFailure && alsoSucceeds(m.words) && !m.Red && !m.Amber && !m.Invalid && !m.namedError && !m.namedWarning
}

// alsoSucceeds is successIn for words that tell of a failure. In Japanese and Korean a failure ends as a success does: 失敗しました.
func alsoSucceeds(words string) bool {
	return successIn(words) && !strings.ContainsFunc(words, func(r rune) bool { return unicode.In(r, unicode.Hiragana, unicode.Hangul) })
}

// unclearMessage returns one whose words tell both ways, or neither. Those of an alert may be in a language that is not known, and
// a notice with a whole sentence may explain the failure: "Our servers are having a moment".
func (t *Trial) unclearMessage() (message, bool) {
	const sentenceWords = 5
	return t.findMessage(func(m message) bool {
		explains := m.Role == "alert" || m.prominent && len(strings.Fields(m.words)) >= sentenceWords
		return m.isMixed() || explains && !saysToWait(m.Text)
	})
}

func (t *Trial) findMessage(test func(message) bool) (message, bool) {
	for _, m := range t.messages() {
		if !m.Standing && test(m) {
			return m, true
		}
	}
	return message{}, false
}

// keptChange returns a change that the page still shows, as if the write had worked. waits says that it shows a spinner or "Saving…".
func (t *Trial) keptChange() (line string, waits bool) {
	if t.document != nil {
		return "", false // The server has drawn the page again, without the write.
	}
	var gone string
	for _, c := range t.changes {
		switch {
		case !c.Visible || c.Sign == "=" || c.Role == "tooltip":
		case c.Sign == "-":
			gone = cmp.Or(gone, c.Line)
		case c.Busy || saysToWait(c.Text):
			waits = true
		case c.Disabled && (c.Text == "" || c.Text == t.words.subject.Name || c.Role != "button"):
			waits = waits || len(t.changes) == 1
		default:
			line = cmp.Or(line, c.Line)
		}
	}
	return cmp.Or(line, gone), waits
}

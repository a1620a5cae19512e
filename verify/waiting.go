package verify

import (
	"slices"
	"strings"
	"time"
)

// This file tells the work that is still to come from signs other than an open request.

// longestAwaitedTimer is the longest debounce, or pause before a retry, that a step waits out.
const longestAwaitedTimer = 3 * time.Second

// longestRetryMS is the longest timer that may be a retry. TanStack Query sets one of five minutes after each write, to clear its cache.
const longestRetryMS = 60_000

// timerIsNear reports whether the action has a timer pending that is worth waiting for.
func (t *Trial) timerIsNear() bool {
	return t.work.TimerMS > 0 && time.Duration(t.work.TimerMS)*time.Millisecond <= longestAwaitedTimer
}

// debounceUntil is how long an edit that has sent nothing waits for its timers, since one may be a debounced save.
func (t *Trial) debounceUntil() time.Time {
	traits := t.plan.Traits()
	if edits := traits.Edits || traits.Sets != "" && t.plan.Action != ActionFocus; !edits || !t.timerIsNear() || t.sent() {
		return time.Time{}
	}
	return t.settleBy.Add(longestAwaitedTimer - workBudget + quietIdle)
}

// retryMayFollow reports whether a request failed in a way that pages try again, while the action has a timer pending.
func (t *Trial) retryMayFollow() bool {
	return t.work.TimerMS > 0 && t.work.TimerMS <= longestRetryMS && t.anyRequest(func(r request) bool {
		return t.blame(r) != "" && r.Kind != "navigation" && (r.Status >= 500 || r.Status == 429 || r.Status == 0)
	})
}

// showsWaiting reports whether a step with no checks has only been told to wait. While its request is
// open, any sign of waiting says so. Once none is, a spinner or "Saving…" must be all that it brought.
func (t *Trial) showsWaiting() bool {
	var signs, sure, disabled, others int
	for _, c := range t.changes {
		switch {
		case !c.Visible || c.Sign == "-" || c.Sign == "=": // = is a field that was only drawn again.
		case c.Busy || saysToWait(c.Text) && trailsOff(c.Text) && (c.Sign == "~" || isProse(c.Role)):
			sure++
		case saysToWait(c.Text) && (c.Sign == "~" || isProse(c.Role)):
			signs++
		case c.Disabled && c.Sign == "~":
			disabled++
		default:
			others++
		}
	}
	if !t.requestOpen() {
		return sure > 0 && signs+others == 0 && t.document == nil && !t.proven()
	}
	return sure+signs > 0 || disabled > 0 && others == 0 ||
		t.document != nil && slices.ContainsFunc(t.messages(), func(m message) bool { return saysToWait(m.Text) && trailsOff(m.Text) })
}

func isProse(role string) bool { return role == "text" || role == "status" || role == "alert" }

func trailsOff(text string) bool {
	return strings.HasSuffix(text, "…") || strings.HasSuffix(text, "...")
}

func saysToWait(text string) bool {
	const longest = 60 // bytes: "Loading your orders…", and no sentence that has the word in it
	if text == "" || len(text) > longest {
		return false
	}
	words := plainWords(text)
	first, _, _ := strings.Cut(words[1:], " ")
	return underWay().in(words) || trailsOff(text) && strings.HasSuffix(first, "ing")
}

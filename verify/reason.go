package verify

import "strings"

// The reasons of a Refusal: the action could not be sent.
const (
	NotFound          = "not_found"
	MultipleMatches   = "multiple_matches"
	StaleRef          = "stale_ref"
	Disabled          = "disabled"
	Covered           = "covered"
	NotEditable       = "not_editable"
	AmbiguousField    = "ambiguous_field"
	NeedsTrustedInput = "needs_trusted_input"
	NotConfirmed      = "not_confirmed"
	OriginBlocked     = "origin_blocked"
)

// The reasons that the verdict table gives. docs/verdicts.md says when.
const (
	TabLost = "tab_lost"
	// StillPending is the reason of a step that can be resumed.
	StillPending     = "still_pending"
	Reverted         = "reverted"
	PageError        = "page_error"
	MetWithErrors    = "met_with_errors"
	AlreadyTrue      = "already_true"
	Unattributed     = "unattributed"
	Expected         = "expected"
	UnexpectedChange = "unexpected_change"
	NoEffect         = "no_effect"
	ValueRejected    = "value_rejected"
	ValueChanged     = "value_changed"
	Blocked          = "blocked"
	Changed          = "changed"
	NoVisibleEffect  = "no_visible_effect"
	Unmet            = "unmet"
	ErrorShown       = "error_shown"
	SignedOut        = "signed_out"
	Negated          = "negated"
	NotStored        = "not_stored"
	Incomplete       = "incomplete"
)

// The reasons of an Error that callers branch on.
const (
	// BadArgument says that the caller's input caused it.
	BadArgument = "bad_argument"
	// Unsupported says that this kind of tab cannot do what was asked.
	Unsupported = "unsupported"
	// PageUnresponsive says that the page did not answer in time, and nothing was done to it.
	PageUnresponsive = "page_unresponsive"
	// ConnectionDropped says that a call was not sent, because the tab's socket is down.
	ConnectionDropped = "connection_dropped"
	// DialogOpen says that a dialog, which is a person's to answer, holds up the page.
	DialogOpen = "dialog_open"
	// StoppedByPerson says that a person has stopped the agent, and that only they can resume.
	StoppedByPerson = "stopped_by_person"
)

// hints says what to do next after each reason of the table. A pass needs none.
var hints = map[string]string{
	TabLost:          "The {tab} closed, crashed or lost its connection before a verdict. The action may have happened: look before you repeat it.",
	StillPending:     "Its work had not finished by the timeout. " + keepWaiting,
	Reverted:         "The checks held for a moment, and then the {page} took it back.",
	PageError:        "The action caused an error; the evidence has it.",
	MetWithErrors:    "The {page} looks right, but there was an error, so it may not have been saved. " + toBeSure,
	AlreadyTrue:      "The checks held before the action too, so they prove nothing. Check for something that the action changes, or use stored.",
	Unattributed:     "The checks came true, but the {page} was changing by itself and the action was not seen to cause it. " + toBeSure,
	UnexpectedChange: "The action did something, but not what you expected. " + toBeSure,
	NoEffect:         "Nothing followed from the action.",
	NoVisibleEffect:  "The action did something that does not show. " + toBeSure,
	ValueRejected:    "The {page} kept the old value.",
	ValueChanged:     "The field does not hold what was asked. If the {page} reformats it, check the value that it should show.",
	Blocked:          `A dialog was dismissed; repeat with dialog:"accept" to go on.`,
	ErrorShown:       "That looks like an error. " + toBeSure + " If it is the message you wanted, check for its text.",
	SignedOut:        "It ended at a sign-in page, so the session may have expired. Sign in, and then see whether the action took effect.",
	Negated:          "The {page} may say the opposite of what you expected. " + toBeSure + " If that is what you wanted, put the negation in the check.",
	Unmet:            "The checks did not hold by the timeout.",
}

const (
	keepWaiting = "Do not repeat the action: call {expect} to keep waiting."
	toBeSure    = "Do not repeat it blindly: {proof}."
)

// What a hint's placeholders stand for in a browser tab, and in a desktop program.
var (
	browserWords = strings.NewReplacer("{tab}", "tab", "{page}", "page", "{expect}", "browser_expect",
		"{proof}", "browser_expect with a stored check shows what was saved")
	programWords = strings.NewReplacer("{tab}", "program", "{page}", "program", "{expect}", "desktop_act with only expect",
		"{proof}", "read the evidence first")
)

func (t *Trial) hint(o outcome) string {
	return strings.TrimSpace(o.quote + t.advice(o) + t.connectionHint())
}

func (t *Trial) advice(o outcome) string {
	words := browserWords
	if t.work.Untracked { // Only a desktop program's work is untracked.
		words = programWords
	}
	switch {
	case o.hint != "":
		return words.Replace(o.hint)
	case o.verdict == Pass:
		return ""
	case o.reason == Negated:
		return words.Replace(t.negatedHint())
	case o.reason == OriginBlocked:
		return t.text("The action led to "+t.forbidden, maxActual) + ", which " + notAllowed(t.forbidden)
	case t.inputError != "":
		return t.text("The input did not go as planned: "+t.inputError, maxMessage) + ". " + words.Replace(hints[o.reason])
	case o.reason == StillPending && !t.work.Delivered && !t.work.Untracked:
		return words.Replace("The {page} did not answer after the action; it may be frozen. " + keepWaiting)
	case t.blocked != "":
		return t.text("The page refused: "+t.blocked, maxMessage)
	}
	return words.Replace(hints[o.reason])
}

// LostBeforeActing is the result of a step whose tab went before anything was sent.
func LostBeforeActing() Result {
	return Result{Verdict: Ambiguous, Reason: TabLost,
		Hint: "The tab closed, crashed or lost its connection. Nothing was sent; open or attach it again."}
}

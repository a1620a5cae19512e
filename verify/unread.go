package verify

// UnreadFrame is the reason of a step whose checks of absence held in all that could be read, which was not all.
const UnreadFrame = "unread_frame"

// withinReach withholds a pass from a check that a text is absent, if a frame in its scope went unread. The text may be there.
func (t *Trial) withinReach(o outcome) outcome {
	if o.verdict != Pass {
		return o
	}
	for i, h := range t.courses {
		if c := t.plan.checks[i]; c.absence && h.last.Unread != "" {
			return outcome{verdict: Ambiguous, reason: UnreadFrame,
				quote: "A frame of " + t.text(h.last.Unread, maxActual) + " was not read, since --allow-origin does not list it, and may show the text. ",
				hint:  "Do not repeat an action: call {expect}, and give no_text an of that leaves the frame out, such as the form or the list."}
		}
	}
	return o
}

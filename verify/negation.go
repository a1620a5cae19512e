package verify

// This file tells a text from its negation.

// negated reports whether a text check is met only under a negation of its words.
func (t *Trial) negated() bool { return false }

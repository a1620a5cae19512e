package verify

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// This file says which of the page's own words tell of an error. All of it is a
// guess, so it can withhold a pass and never gives a fail.

// FewLines is the most new lines that are each taken for the page's answer to an
// action. More are content, of which only the lines that stand out are messages.
const FewLines = 8

// Message is a line that is new on the page since the action, with what marks it.
// The rows of a log or of a list of records are none.
type Message struct {
	Text string `json:"text"`
	// Role is alert, status or tooltip for a live region, heading, or the role of an invalid field.
	Role string `json:"role,omitempty"`
	// Names are the classes, ids and data attributes around it that hint at a kind of message.
	Names string `json:"names,omitempty"`
	// Amber says that its box has the colour of a warning.
	Red   bool `json:"red,omitempty"`
	Amber bool `json:"amber,omitempty"`
	// Invalid says that it is a field with aria-invalid, or explains one.
	Invalid bool `json:"invalid,omitempty"`
	// Place is field (beside one), label or control, where it is one of those.
	Place string `json:"place,omitempty"`
	// Asking says that it came with a choice of buttons.
	Asking bool `json:"asking,omitempty"`
	// Standing says that the page showed the same words before the action.
	Standing bool `json:"standing,omitempty"`
	// Among counts the lines that came with it.
	Among int `json:"among,omitempty"`
}

// Summary describes a page, so that the one before an action can be compared with the one after.
type Summary struct {
	// Digest is equal for pages that read the same, whatever their fields hold. It is given only
	// of a page that is being left, and of a new one. A summary that lacks it may be followed by a fuller one.
	Digest string `json:"digest,omitempty"`
	// Forms has a signature for each form; before an action, only for its target's.
	Forms []string `json:"forms,omitempty"`
	// Fields counts the visible fields, and Passwords those of them that take a password.
	Fields    int `json:"fields,omitempty"`
	Passwords int `json:"passwords,omitempty"`

	// The rest is given only of the page before: what its fields held, and its messages.
	Typed    []string `json:"typed,omitempty"`
	Messages []string `json:"messages,omitempty"`
}

// The patterns match the plainWords of a name that has been split at its capitals.
var (
	errorName   = lazily(` (err|errors?|error(list|note|msg|message|text|box)|exception|danger|invalid|fail|failed|failure|negative|critical|destructive) `)
	warningName = lazily(` warn(ing)? `)
	successName = lazily(` (success|positive|updated|info) `)
	// colourName matches the names that only set a colour, as on a price or a Delete button, or that deny an error.
	colourName = lazily(`^ (text|bg|border|btn|badge|tag|chip|label|color|has text) | (no|without|zone|boundary|count|price|amount|badge|chip|btn|button) `)
	// sentence matches what a price, a count or a badge is not, in any language.
	sentence = lazily(`^(\S+ ){3,}\S*\pL[.!]$|\pL{6}[。！]`)
	capitals = lazily(`([a-z])([A-Z])`)
)

// message is a Message with what can be made of it alone.
type message struct {
	Message
	words string // plainWords, without what was typed
	// failure is how surely its words tell of one.
	failure                               int
	namedError, namedWarning, saysSuccess bool
	// prominent says that it is set apart as a message, of whatever kind.
	prominent bool
}

// newMessage weighs m. echoes are the plainWords of what the person gave, such as the title of a bug.
func newMessage(m Message, echoes []string) message {
	weighed := message{Message: m, words: plainWords(m.Text)}
	for _, echo := range echoes {
		weighed.words = strings.ReplaceAll(weighed.words, echo, " . ")
		// A long text comes back a line at a time.
		if len(weighed.words) > 12 && strings.Contains(echo, weighed.words) {
			weighed.words = " . "
		}
	}
	weighed.failure = failureIn(weighed.words)
	namedSuccess := false
	for name := range strings.FieldsSeq(m.Names) {
		if name = plainWords(capitals.ReplaceAllString(name, "$1 $2")); colourName.MatchString(name) {
			weighed.Red = weighed.Red || errorName.MatchString(name)
			continue
		}
		weighed.prominent = true
		weighed.namedError = weighed.namedError || errorName.MatchString(name)
		weighed.namedWarning = weighed.namedWarning || warningName.MatchString(name)
		namedSuccess = namedSuccess || successName.MatchString(name)
	}
	weighed.prominent = weighed.prominent || m.Role == "alert" || m.Role == "status"
	weighed.saysSuccess = weighed.failure == noFailure && successIn(weighed.words) && !m.Invalid ||
		weighed.failure < failureIsStated && namedSuccess && !weighed.namedError
	return weighed
}

// circumstances are what the rest of the step says about its messages.
type circumstances struct {
	// sent says that the action wrote to a server, and tried that it did that or submitted a form.
	sent, tried   bool
	requestFailed bool
	// formShown says that the submitted form is on the page, and formBack that it came with a new document.
	formShown, formBack bool
	// disclosed says that the action only opened a tab or a section of the page.
	disclosed bool
	// heldBack says that a step with no checks submitted a form, and nothing left the page.
	heldBack bool
	// succeeded says that some new message tells of success.
	succeeded bool
}

// isError judges a message by its wording and its marks together. Each of these
// counts for one: being set apart, red, a hint of failure in its words, and a
// failed request or a form that came back or never left. A name such as "error", an invalid field and a
// stated failure count for two. So role=alert or red alone is not enough.
func (m message) isError(c circumstances) bool {
	content := m.Among > FewLines || c.disclosed && !m.prominent
	switch {
	case m.saysSuccess, m.Standing && (!c.formShown || c.succeeded || m.Role == "heading"):
		return false
	case m.marksField():
		return c.tried || !content && m.Among <= 1
	case m.Role == "tooltip" && !c.tried, m.Asking && !c.sent, lastWarning().in(m.words):
		return m.failure == failureIsStated
	case m.Place == "label" && m.failure == noFailure: // <label class="error">Name</label>
		return false
	}
	tone := 0
	switch {
	case m.namedError || m.Invalid:
		tone = 2
	case m.Red, (m.namedWarning || m.Amber) && c.tried && !c.succeeded:
		tone = 1
	}
	setApart := m.prominent || m.Role == "heading" && (m.failure == failureIsStated || m.failure == failureIsHinted && !content) || m.Place == "field" && tone > 0 && c.tried ||
		m.Place == "control" || m.Red && c.sent && sentence.MatchString(m.Text)
	beside := c.requestFailed || c.heldBack && m.Role == "alert" && m.Among <= 1 || c.formBack && !c.succeeded && (tone > 0 || m.failure > noFailure || m.Role == "alert")
	score := m.failure + tone + count(setApart) + count(beside)
	switch {
	case content && !c.tried: // A page may be about errors, or have a "Danger zone".
		return m.failure > noFailure && score+m.failure >= 5
	case content || c.succeeded:
		return score >= 3
	}
	return score >= 2
}

// marksField reports whether the message is only the name of a field that has become invalid, and not a line of text.
func (m Message) marksField() bool { return m.Place == "control" && m.Invalid }

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// words is what the pages of one step have said.
type words struct {
	facts         []Message
	subject       Subject
	before, after *Summary
	// weighed is made from the facts and the dialogs when it is first needed.
	weighed []message
	current bool
}

func (w *words) observe(o Observation) {
	if o.Messages != nil {
		w.facts = o.Messages
	}
	if o.Subject != nil {
		w.subject = *o.Subject
	}
	if o.Before != nil && (w.before == nil || w.before.Digest == "") {
		w.before = o.Before
	}
	if o.After != nil {
		w.after = o.After
	}
	w.current = w.current && o.Messages == nil && o.Before == nil && o.Dialogs == nil
}

// messages returns those that are new since the action, the text of an alert() among them.
func (t *Trial) messages() []message {
	w := &t.words
	if w.current {
		return w.weighed
	}
	w.weighed, w.current = nil, true
	facts := slices.Clone(w.facts)
	for _, d := range t.dialogs {
		if d.Type == "alert" {
			facts = append(facts, Message{Text: d.Message, Role: "alert", Place: "dialog"})
		}
	}
	if len(facts) == 0 {
		return nil
	}
	before := t.before()
	// Only words of failure need striking out. A title "not" would otherwise turn "Could not save" into "Could save".
	echoes := slices.DeleteFunc(each(slices.Concat([]string{t.plan.Value, w.subject.Name}, t.plan.Values, before.Typed), plainWords),
		func(echo string) bool { return failureIn(echo) == noFailure })
	for _, m := range facts {
		// A list may draw its choice as a red chip.
		if t.plan.Action == ActionSelect && m.Role != "alert" && !m.Invalid && (hasOption(t.plan.Values, m.Text) || hasOption([]string{t.plan.Value}, m.Text)) {
			continue
		}
		m.Standing = m.Standing || m.Place != "dialog" && slices.Contains(before.Messages, m.Text)
		w.weighed = append(w.weighed, newMessage(m, echoes))
	}
	return w.weighed
}

func (t *Trial) before() Summary {
	if t.words.before == nil {
		return Summary{}
	}
	return *t.words.before
}

// sent reports whether the action wrote to a server, a socket or a worker.
func (t *Trial) sent() bool {
	return t.work.Messaged || t.anyRequest(func(r request) bool { return r.Cause == ByAction && r.IsWrite() && !r.Loading })
}

func (t *Trial) circumstances() circumstances {
	before, after := t.before(), t.words.after
	c := circumstances{sent: t.sent(), tried: t.sent() || t.words.subject.Submits,
		requestFailed: t.anyRequest(func(r request) bool { return r.Cause == ByAction && !r.Loading && (r.failed || r.Status >= 400) }),
		succeeded:     slices.ContainsFunc(t.messages(), func(m message) bool { return m.saysSuccess && m.prominent && !m.Standing })}
	c.formShown = c.tried && after != nil && len(before.Forms) > 0 && slices.Contains(after.Forms, before.Forms[0])
	c.formBack = c.formShown && t.document != nil
	c.disclosed = t.words.subject.Discloses && !c.tried && !c.requestFailed
	c.heldBack = c.tried && !c.sent && !t.checked() && !t.work.Navigated && !t.anyRequest(func(r request) bool { return r.Cause == ByAction })
	return c
}

// errorMessages returns the new messages that tell of an error.
func (t *Trial) errorMessages() (errors []message) {
	if len(t.messages()) == 0 {
		return nil
	}
	c := t.circumstances()
	for _, m := range t.messages() {
		if m.isError(c) {
			errors = append(errors, m)
		}
	}
	// Words come before a field that is merely marked, and the surest words first.
	slices.SortStableFunc(errors, func(a, b message) int {
		return 4*(count(a.marksField())-count(b.marksField())) + b.failure - a.failure
	})
	return errors
}

// errorShown returns the error message that stands in the way of a pass, if there is one.
func (t *Trial) errorShown() (message, bool) {
	traits := t.plan.Traits()
	// A field's hint comes and goes while a form is filled in, and a pointer raises tooltips.
	looksOnly := traits.Sets != "" || traits.Edits && !strings.ContainsAny(t.plan.Value, "\r\n") ||
		t.plan.Action == ActionHover || t.plan.Action == ActionScroll
	if t.plan.OnlyWaits() || looksOnly && !t.sent() && t.document == nil {
		return message{}, false
	}
	errors := t.errorMessages()
	if len(errors) == 0 || t.asksForError(errors) {
		return message{}, false
	}
	return errors[0], true
}

// asksForError reports whether the step expects the page to refuse. One message that is asked for
// covers the rest, since a form that is tried empty complains of every field.
func (t *Trial) asksForError(errors []message) bool {
	// A button such as "Show errors" asks for them too.
	if !t.circumstances().tried && errorName.MatchString(plainWords(t.words.subject.Name)) {
		return true
	}
	return t.namesError(errors) || slices.ContainsFunc(t.plan.asked, func(c Check) bool { return c.Status >= 400 })
}

// namesError reports whether a check looks for an error on the page.
func (t *Trial) namesError(errors []message) bool {
	return slices.ContainsFunc(t.plan.asked, func(c Check) bool {
		counted := c.Read == "count" && c.Gt == nil && c.Gte == nil
		denied := c.NoText != nil || c.Exists != nil && !*c.Exists || c.Neq != nil || c.NotContains != nil ||
			c.Eq != nil && (*c.Eq == "" || *c.Eq == "false" || *c.Eq == "0") || counted && c.Eq == nil
		named := errorName.MatchString(plainWords(capitals.ReplaceAllString(c.Of+" "+c.Read, "$1 $2")))
		return named && !denied || slices.ContainsFunc(errors, func(m message) bool {
			return slices.ContainsFunc([]*string{c.Text, c.Eq, c.Contains, c.Matches, c.Dialog}, m.isNamedBy)
		})
	})
}

// isNamedBy reports whether a check's text names the message, and not just something in it.
// "already taken" names "Ada is already taken", and "Ada" does not.
func (m message) isNamedBy(text *string) bool {
	if text == nil {
		return false
	}
	sought, whole := plainWords(*text), plainWords(m.Text)
	part := strings.TrimSpace(sought)
	return part != "" && strings.Contains(whole, part) &&
		(failureIn(sought) > noFailure || m.failure == noFailure && 2*utf8.RuneCountInString(sought) > utf8.RuneCountInString(whole))
}

package flow

import (
	"slices"
	"strings"

	"tabproof/internal/origin"
	"tabproof/verify"
)

// This file finds the sign-ins among an agent's steps, so that the tasks after one can share it.

// login is a sign-in that an agent has done.
type login struct {
	// origin is where it led.
	origin string
	// flow is the saved flow that does it again, if there is one. The history's mutex guards it.
	flow Entry
}

var (
	signInWords  = lazily(`(?i)(log|sign)[ _-]?(in|on)\b|\bsessions?\b|\bsso\b|connexion|anmelden`)
	signUpWords  = lazily(`(?i)sign[ _-]?up|regist|\b(create|add|join|invite|save|change|update|reset|delete)\b`)
	signOutWords = lazily(`(?i)(log|sign)[ _-]?(out|off)\b`)
)

// commits reports whether the step sends off what was typed before it.
func (e *event) commits() bool {
	return len(e.writes) > 0 || e.subject.Submits || e.after != e.url && !e.navigates()
}

func (e *event) navigates() bool { return verify.TraitsOf(e.step.Action).Navigates }

func (e *event) types() bool { return verify.TraitsOf(e.step.Action).Types() && e.step.Value != nil }

func (e *event) signsOut() bool {
	return !e.types() && (signOutWords().MatchString(e.subject.Name) || e.navigates() && e.step.Value != nil && signOutWords().MatchString(*e.step.Value))
}

// formOf returns the steps that filled in the form which the last of events sends, and that step.
func formOf(events []*event) []*event {
	start := len(events) - 1
	for start > 0 && !events[start-1].commits() && !events[start-1].navigates() {
		start--
	}
	return events[start:]
}

// signsIn reports whether the last of events sends a sign-in form. One that asks for the name
// first, and for the password on the next page, is two such forms.
func signsIn(events []*event) bool {
	last, passwords, fields := events[len(events)-1], map[string]bool{}, map[string]bool{}
	for _, e := range formOf(events) {
		if e.types() {
			if fields[e.step.Target] = true; e.subject.Password {
				passwords[e.subject.Name] = true
			}
		}
	}
	if !last.commits() || len(fields) == 0 || len(passwords) > 1 {
		return false
	}
	_, path, _ := SplitAddress(verify.ShortURL(last.url, false))
	button := last.subject.Name
	const mostFields = 3 // a name, a password and a code
	return signInWords().MatchString(button) || !signUpWords().MatchString(button) &&
		(signInWords().MatchString(path[strings.LastIndex(strings.TrimSuffix(path, "/"), "/")+1:]) ||
			len(passwords) == 1 && len(fields) <= mostFields && !signUpWords().MatchString(path))
}

// followLogin notes what the newest step has done to the client's login.
func (t *trail) followLogin() {
	e := t.passed[len(t.passed)-1]
	e.login = t.login
	switch {
	case signsIn(t.passed):
		e.signedIn = &login{origin: origin.Of(e.after)}
		t.login = e.signedIn
	case e.signsOut():
		t.login = nil
	}
}

// Replayed notes that a flow has passed for the client. If it is a sign-in, the tasks that are
// recorded next will use it.
func (h *History) Replayed(client string, replayed Entry) {
	if !replayed.isSignIn() {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.trailLocked(client).login = &login{origin: replayed.Site, flow: replayed}
}

// isSignIn reports whether the flow ends by typing a secret and sending it.
func (f Flow) isSignIn() bool {
	acts := slices.DeleteFunc(slices.Clone(f.Steps), func(s Step) bool { return s.Action != verify.ActionClick && s.Value == nil })
	if len(acts) < 2 || f.Site == "" || acts[len(acts)-2].Value == nil {
		return false
	}
	send, typed := acts[len(acts)-1], *acts[len(acts)-2].Value
	return !signUpWords().MatchString(send.Target) &&
		slices.ContainsFunc(f.Parameters(), func(p Parameter) bool { return p.Sensitive && typed == "${"+p.Name+"}" })
}

// useLogin begins the flow with the sign-in that its first step had behind it.
func (r *recorder) useLogin(name string) {
	first := r.events[0]
	before := first.login
	if before == nil || before.origin != origin.Of(first.after) && before.origin != origin.Of(first.url) ||
		before.flow.Name == name || slices.ContainsFunc(r.events, func(e *event) bool { return e.signedIn != nil }) {
		return
	}
	if before.flow.ID == "" {
		r.notes = append(r.notes, "the task was done after a sign-in that is not saved as a flow of its own, so tabproof run starts it signed out; "+
			"save a sign-in right after doing it, and later tasks will use it")
		return
	}
	// A task that signs out would end the login that the other flows of a suite share.
	r.steps = append(r.steps, Step{Step: verify.Step{Action: Use}, Use: before.flow.Name, Once: !slices.ContainsFunc(r.events, (*event).signsOut)})
	// --param USERNAME=ada is meant for the sign-in, and must not also name the user that the task adds.
	r.reserved = before.flow.ParameterNames()
	if first.step.Action != verify.ActionOpen {
		r.steps = append(r.steps, Step{Step: verify.Step{Action: verify.ActionOpen, Value: new(r.address(first.url))}})
	}
}

package step

import (
	"fmt"
	"slices"
	"strings"

	"tabproof/verify"
)

var errNotConfirmed = &verify.Refusal{Reason: "not_confirmed", Hint: "A person has to approve this step (--confirm), and did not. Nothing was sent. Where the client cannot ask them, they approve in the dashboard (tabproof dashboard)."}

func (r *Runner) blockedOrigin(address string) *verify.Refusal {
	return &verify.Refusal{Reason: "origin_blocked", Hint: verify.ShortURL(r.config.Guard.Mask(address), false) + " may not be used: it is outside the origins that --allow-origin lists, or is tabproof's own page."}
}

// allows passes what has no web origin: a blank tab, an error page, a program.
func (r *Runner) allows(address string) bool {
	return !strings.HasPrefix(address, "http") || r.config.Guard.Allows(address)
}

func (r *Runner) checkDestination(tab Tab, o *order) error {
	address := tab.URL()
	switch o.plan.Action {
	case "open":
		address = o.plan.Value
	case "back", "forward": // These are the way out of a page that is not allowed.
		return nil
	}
	if !r.allows(address) {
		return r.blockedOrigin(address)
	}
	// A target may lie in another site's frame, so its origin is checked once it is found.
	if o.plan.Target == nil && o.plan.Action != "type" {
		return r.checkSecrets(o, address)
	}
	return nil
}

func (r *Runner) checkSubject(o *order, subject Subject) error {
	if subject.Password && (o.plan.Action == "fill" || o.plan.Action == "type") {
		r.config.Guard.Remember(o.plan.Value)
	}
	origin := subject.Origin
	if o.plan.Navigates() {
		origin = o.plan.Value
	}
	for _, address := range []string{origin, subject.Href} {
		if !r.allows(address) {
			return r.blockedOrigin(address)
		}
	}
	return r.checkSecrets(o, origin)
}

// checkSecrets refuses a step whose secrets do not belong to origin, which may be a whole URL.
func (r *Runner) checkSecrets(o *order, origin string) error {
	if allowed := o.plan.SecretOrigin; allowed != "" && origin != allowed && !strings.HasPrefix(origin, allowed+"/") {
		return ForeignSecret(allowed, r.config.Guard.Mask(origin))
	}
	return nil
}

// ForeignSecret refuses to send to origin a secret that belongs to allowed.
func ForeignSecret(allowed, origin string) *verify.Refusal {
	return &verify.Refusal{Reason: "origin_blocked",
		Hint: fmt.Sprintf("That secret may be typed only into %s, and this is %q.", allowed, verify.ShortURL(origin, false))}
}

func sameSubject(approved *Subject, s Subject) bool {
	return approved != nil && approved.Role == s.Role && approved.Name == s.Name && approved.Origin == s.Origin &&
		approved.Href == s.Href && slices.Equal(approved.Durable, s.Durable)
}

// question describes a step to the person who must approve it.
func (r *Runner) question(tab Tab, o *order, subject Subject) string {
	what := o.plan.Action
	switch o.plan.Action {
	case "press", "select", "open":
		what += fmt.Sprintf(" %q", verify.ShortURLsIn(r.config.Guard.Mask(o.plan.Value), r.config.FullURLs))
	}
	if subject.Role != "" {
		what += fmt.Sprintf(" %s %q", subject.Role, subject.Name)
	}
	if subject.Submits {
		what += ", which submits a form,"
	}
	where := verify.ShortURL(r.config.Guard.Mask(tab.URL()), r.config.FullURLs)
	if where == "" {
		where = tab.ID()
	}
	return r.config.Guard.Mask(fmt.Sprintf("Allow the agent to %s on %s?", what, where))
}

package step

import (
	"cmp"
	"fmt"
	"strings"

	"tabproof/verify"
)

var errNotConfirmed = &verify.Refusal{Reason: verify.NotConfirmed, Hint: "A person has to approve this step (--confirm), and did not. Nothing was sent. Where the client cannot ask them, they approve in the dashboard (tabproof dashboard)."}

func (r *Runner) blockedOrigin(address string) *verify.Refusal {
	return verify.BlockedOrigin(r.redact.URL(address))
}

// checkDestination applies the origin rules that need no look at the page.
func (r *Runner) checkDestination(tab Tab, j *job) error {
	address := tab.URL()
	switch j.plan.Action {
	case verify.ActionOpen:
		address = j.plan.Value
	case verify.ActionBack, verify.ActionForward: // These are the way out of a page that is not allowed.
		return nil
	}
	if !r.origins.AllowsPage(address) {
		return r.blockedOrigin(address)
	}
	// A target, or the focus that type follows, may lie in another site's frame: checkSubject knows which.
	if j.plan.Target == nil && !j.plan.Traits().Types() {
		return r.checkSecrets(j, address)
	}
	return nil
}

// checkSubject applies the origin rules to the element that was found.
func (r *Runner) checkSubject(j *job, subject Subject) error {
	if subject.Password && j.plan.Traits().Types() {
		r.config.Guard.Remember(j.plan.Value)
	}
	origin := subject.Origin
	if j.plan.Navigates() {
		origin = j.plan.Value
	}
	switch {
	case !r.origins.AllowsFrame(origin):
		return r.blockedOrigin(origin)
	case !r.origins.AllowsFrame(subject.Foreign):
		return r.blockedOrigin(subject.Foreign)
	case !r.origins.AllowsLink(subject.Href):
		return r.blockedOrigin(subject.Href)
	}
	if subject.Foreign != "" && j.plan.Traits().Types() {
		return cmp.Or(r.checkSecrets(j, origin), r.checkSecrets(j, subject.Foreign))
	}
	return r.checkSecrets(j, origin)
}

// checkSecrets refuses a step whose secrets do not belong to origin, which may be a whole URL.
func (r *Runner) checkSecrets(j *job, origin string) error {
	if allowed := j.plan.SecretOrigin; allowed != "" && origin != allowed && !strings.HasPrefix(origin, allowed+"/") {
		return ForeignSecret(allowed, r.redact.URL(origin))
	}
	return nil
}

// ForeignSecret refuses to send to origin a secret that belongs to allowed. Redact origin first.
func ForeignSecret(allowed, origin string) *verify.Refusal {
	return &verify.Refusal{Reason: verify.OriginBlocked,
		Hint: fmt.Sprintf("That secret may be typed only into %s, and this is %q.", allowed, origin)}
}

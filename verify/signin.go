package verify

import (
	"cmp"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
)

// This file says where an action has really led: to a sign-in page, or to the page that it began on.

// signInPath matches the plainWords of the end of a sign-in page's address.
var signInPath = lazily(` ((log|sign) ?(in|on)|sessions? new|sso|authorize|auth|connexion|anmelden)( (php|aspx?|html?|jsp|do|action))? $`)

// pathOf returns an address without its query. A "#/route" counts as part of the path.
func pathOf(address string) string {
	u, err := url.Parse(ShortURL(address, false))
	if err != nil {
		return address
	}
	return strings.TrimSuffix(u.Path+u.Fragment, "/")
}

func isSignInAddress(address string) bool { return signInPath.MatchString(plainWords(pathOf(address))) }

// asksToSignIn reports whether the page has a password field, and at most a name and a code beside it.
func (s *Summary) asksToSignIn() bool { return s != nil && s.Passwords == 1 && s.Fields <= 3 }

// LedToSignIn reports whether opening asked has ended at a sign-in page that it did not ask for: one at another
// address, or one that an application draws in the place of the page that was there before. before may be nil.
func LedToSignIn(asked, now string, before, after *Summary) bool {
	if isSignInAddress(asked) || before.asksToSignIn() {
		return false
	}
	return pathOf(now) != pathOf(asked) && isSignInPage(now, after) || before != nil && before.Passwords == 0 && after.asksToSignIn()
}

// IsOnlySignIn reports whether the page at address is a sign-in form and little else, though its address does not say
// so. A server may draw that in the place of any page. buttons has the names of the page's own.
func IsOnlySignIn(address string, page *Summary, buttons []string) bool {
	const mostButtons = 4 // such as Show password, and two other ways to sign in
	signsIn := func(name string) bool { return isSignInAddress("/" + url.PathEscape(name)) }
	return !isSignInAddress(address) && page.asksToSignIn() && len(buttons) <= mostButtons && slices.ContainsFunc(buttons, signsIn)
}

// WasSentToSignIn is LedToSignIn for a page whose opening nobody watched. A redirect
// shows that it was not asked for, and so does a way back, as in /login?next=/orders.
func WasSentToSignIn(address string, redirected bool, page *Summary) bool {
	_, query, _ := strings.Cut(address, "?")
	return isSignInPage(address, page) && (redirected || strings.Contains(query, "=/") || strings.Contains(query, "%2F"))
}

func isSignInPage(address string, page *Summary) bool {
	return isSignInAddress(address) || page.asksToSignIn()
}

// signedOut reports whether the action ended at a sign-in page that it did not ask for, as when a session has expired.
func (t *Trial) signedOut() bool {
	if t.plan.OnlyWaits() || t.words.after == nil && t.url == "" {
		return false
	}
	before, now := t.before(), cmp.Or(t.url, t.rules.PageURL)
	redirected := t.document != nil && t.document.Redirected
	moved := pathOf(now) != pathOf(t.rules.PageURL)
	arrived := isSignInAddress(now) && moved || t.words.after.asksToSignIn() && before.Passwords == 0 && (redirected || t.sent())
	switch {
	case t.plan.Navigates():
		// Going back to a sign-in page asks for it, and so does opening one. A script may redirect as a server does.
		elsewhere := t.plan.Action == ActionOpen && pathOf(now) != pathOf(t.plan.Value) || t.plan.Action == ActionReload && moved
		arrived = isSignInPage(now, t.words.after) && (redirected || elsewhere)
	case isSignInAddress(t.rules.PageURL):
		return false
	case before.Passwords > 0 && t.words.subject.Submits:
		// Signing up, or changing a password, may rightly end there, but not with a way back to that form.
		return arrived && returnsTo(now, t.rules.PageURL)
	}
	return arrived && !t.asksForSignIn(now)
}

// returnsTo reports whether a sign-in page's address names page as where to go afterwards, as in /login?next=/users/add.
func returnsTo(address, page string) bool {
	u, err := url.Parse(address)
	if err != nil || pathOf(page) == "" {
		return false
	}
	return slices.ContainsFunc(slices.Concat(slices.Collect(maps.Values(u.Query()))...), func(value string) bool { return pathOf(value) == pathOf(page) })
}

// purposeOf returns the part of an address that says what it is for. /auth/google signs in, and /admin/auth/user/add does not.
func purposeOf(address string) string {
	whole := pathOf(address)
	if strings.Count(whole, "/") <= 2 {
		return whole
	}
	return path.Base(whole)
}

func (t *Trial) asksForSignIn(address string) bool {
	asked := []string{t.words.subject.Name, purposeOf(t.words.subject.Href)}
	if t.plan.Navigates() {
		asked = append(asked, purposeOf(t.plan.Value))
	} else if i := slices.IndexFunc(t.requests, func(r request) bool { return r.counts() && r.Cause == ByAction && !r.Loading }); i >= 0 {
		// The first request is the action's own. A later one for /login is the redirect.
		if r := t.requests[i]; r.IsWrite() || !isSignInAddress(r.URL) {
			asked = append(asked, purposeOf(r.URL))
		}
	}
	if ofSession().in(plainWords(strings.Join(asked, " "))) {
		return true
	}
	page := pathOf(address)
	return slices.ContainsFunc(t.plan.asked, func(c Check) bool {
		if c.URL != nil && page != "" && strings.HasSuffix(strings.TrimSuffix(*c.URL, "/"), page[strings.LastIndex(page, "/")+1:]) {
			return true
		}
		present := c.NoText == nil && (c.Exists == nil || *c.Exists)
		return present && slices.ContainsFunc([]*string{c.Text, c.URL, c.Eq, c.Contains, &c.Of}, func(text *string) bool {
			return text != nil && ofSignIn().in(plainWords(*text))
		})
	})
}

// reloadedOnly reports whether the action brought the page that it began on, reading as it did.
// A form does that when it is submitted before the script that should handle it has loaded.
func (t *Trial) reloadedOnly() bool {
	before, after := t.words.before, t.words.after
	return t.document != nil && !t.plan.Navigates() && before != nil && after != nil && before.Digest != "" && before.Digest == after.Digest &&
		pathOf(cmp.Or(t.url, t.rules.PageURL)) == pathOf(t.rules.PageURL)
}

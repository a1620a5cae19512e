package login

import (
	"context"
	"fmt"
	"slices"
	"time"

	"tabproof/cdp"
	"tabproof/verify"
)

// This file holds the signs that a state would sign nobody in. Each gives "" if it is not there.

// pageWait is how long the page has to say whether it shows a password field.
const pageWait = 2 * time.Second

func notSignedIn(doubt string) error {
	return verify.Errorf("not_signed_in", "nothing is saved, since %s; run it again, and finish signing in", doubt)
}

func emptiness(state *cdp.Storage) string {
	if len(state.Cookies)+len(state.Origins) > 0 {
		return ""
	}
	return "there is no cookie and no local storage (a login that is kept in session storage or IndexedDB cannot be saved)"
}

// sameness finds a state with nothing but what every visitor gets, such as a CSRF cookie.
func (s *Session) sameness(state *cdp.Storage) string {
	before := entries(s.signedOut)
	if slices.ContainsFunc(entries(state), func(e entry) bool { return !slices.Contains(before, e) }) {
		return ""
	}
	return "the cookies and local storage are as they were before signing in"
}

// entry is a cookie or an item of local storage. A cookie's expiry is left out, since each visit may renew it.
type entry struct{ place, name, value string }

func entries(state *cdp.Storage) (all []entry) {
	for _, cookie := range state.Cookies {
		all = append(all, entry{cookie.Domain, cookie.Name, cookie.Value})
	}
	for _, origin := range state.Origins {
		for _, item := range origin.LocalStorage {
			all = append(all, entry{origin.Origin, item.Name, item.Value})
		}
	}
	return all
}

func (s *Session) pageDoubt(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, pageWait)
	defer cancel()
	// A page that does not answer, or has no such field, is no sign either way.
	if shown, err := s.Tab.Read(ctx, "input[type=password]", "visible", 0, 0); err == nil && fmt.Sprint(shown.Data) == "true" {
		return "the page still asks for a password"
	}
	return ""
}

package verify

import "strings"

// Origins is the user's test of whether a site may be used, given an address or
// an origin. Its methods are the one rule of what is put to that test. Nil allows everything.
type Origins func(address string) bool

// AllowsPage reports whether a tab or a program at address may be opened, read
// or acted on. Only what belongs to no site is exempt, so a file: page is not.
func (allows Origins) AllowsPage(address string) bool {
	bare, _, _ := strings.Cut(strings.ReplaceAll(address, "?", "#"), "#")
	blank := address == "" || bare == "about:blank" || bare == "about:srcdoc"
	return allows == nil || blank || strings.HasPrefix(address, "app:") || strings.HasPrefix(address, "chrome-error:") || allows(address)
}

// AllowsFrame reports whether a document of that origin may be used inside an
// allowed page. One with an opaque origin, such as <iframe sandbox srcdoc=…>,
// names no site: a socket's handshake spells that "null", and CDP "://".
func (allows Origins) AllowsFrame(origin string) bool {
	return origin == "null" || origin == "://" || allows.AllowsPage(origin)
}

// AllowsLink reports whether a link to href may be followed. One such as
// mailto: or javascript: takes the tab to no other site.
func (allows Origins) AllowsLink(href string) bool {
	scheme, _, _ := strings.Cut(strings.ToLower(href), ":")
	return scheme != "http" && scheme != "https" && scheme != "file" || allows.AllowsPage(href)
}

func notAllowed(address string) string {
	if strings.HasPrefix(address, "file:") {
		return "may not be used: a file must exist inside --files, and under --allow-origin that must list file:// too."
	}
	return "may not be used: it is outside the origins that --allow-origin lists, or is tabproof's own page."
}

// BlockedOrigin refuses to use an address that Origins does not allow. Redact the address first.
func BlockedOrigin(address string) *Refusal {
	return &Refusal{Reason: OriginBlocked, Hint: address + " " + notAllowed(address)}
}

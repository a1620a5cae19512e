// Package origin says which site an address belongs to, as a browser would.
package origin

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/net/idna"
)

// DefaultPort returns the port that an address of this scheme leaves out.
func DefaultPort(scheme string) string {
	return map[string]string{"http": "80", "https": "443"}[scheme]
}

// Of returns the origin of an http or https URL as a browser spells it, or
// "" for any other address.
func Of(address string) string {
	scheme, host, port := Split(address)
	if scheme == "" {
		return ""
	}
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	if port != DefaultPort(scheme) {
		host += ":" + port
	}
	return scheme + "://" + host
}

// authority ends where a browser ends it, at a backslash too: https://other.test\@shop.example
// goes to other.test. Only that much is parsed, since a browser takes paths that net/url rejects,
// such as /a%zz.
var authority = regexp.MustCompile(`^(?i:https?)://[^/\\?#]+`)

// Split returns the parts of an address's origin, with its port even if that is the default. All are "" if it has none.
func Split(address string) (scheme, host, port string) {
	u, err := url.Parse(authority.FindString(strings.TrimPrefix(strings.TrimSpace(address), "blob:")))
	if err != nil || u.Hostname() == "" {
		return "", "", ""
	}
	host = strings.ToLower(u.Hostname())
	if ascii, err := idna.Lookup.ToASCII(host); err == nil {
		host = ascii
	}
	return u.Scheme, host, cmp.Or(u.Port(), DefaultPort(u.Scheme))
}

package guard

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"tabproof/internal/origin"
)

// originPattern is one --allow-origin. An empty scheme is http or https, and an
// empty port the scheme's own.
type originPattern struct {
	scheme, host, port string
	subdomains         bool
}

var originSyntax = regexp.MustCompile(`^(?:(https?)://)?(\*\.)?(\[[0-9a-f:.]+\]|[^/\\?#@:*,\s]+)(?::(\d{1,5}|\*))?/?$`)

func parseOriginPattern(source string) (originPattern, error) {
	if strings.TrimRight(strings.ToLower(strings.TrimSpace(source)), "/") == "file:" {
		return originPattern{scheme: "file"}, nil
	}
	if m := originSyntax.FindStringSubmatch(strings.ToLower(strings.TrimSpace(source))); m != nil {
		if _, host, _ := origin.Split("http://" + m[3]); host != "" {
			return originPattern{scheme: m[1], subdomains: m[2] != "", host: host, port: m[4]}, nil
		}
	}
	return originPattern{}, fmt.Errorf("%q is not an origin; write it with no path, as https://shop.example, "+
		"https://*.shop.example or http://localhost:*, or give file:// for local pages", source)
}

// Restricts reports whether only some origins are allowed.
func (g *Guard) Restricts() bool { return len(g.allowed) > 0 }

// Allows reports whether the site of an absolute URL, or of an origin, is listed;
// with no list, every address is. Ask it through verify.Origins, which knows the
// addresses that belong to no site, such as about:blank.
func (g *Guard) Allows(address string) bool {
	if !g.Restricts() {
		return true
	}
	if strings.HasPrefix(address, "file:") {
		return slices.Contains(g.allowed, originPattern{scheme: "file"})
	}
	scheme, host, port := origin.Split(address)
	return scheme != "" && slices.ContainsFunc(g.allowed, func(p originPattern) bool {
		return cmp.Or(p.scheme, scheme) == scheme &&
			(p.port == "*" || cmp.Or(p.port, origin.DefaultPort(scheme)) == port) &&
			(!p.subdomains && host == p.host || p.subdomains && strings.HasSuffix(host, "."+p.host))
	})
}

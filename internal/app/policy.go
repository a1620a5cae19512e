package app

import (
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"tabproof/internal/guard"
	"tabproof/verify"
)

// policy is the user's guard, with one rule more: no driven tab may use
// tabproof's own pages, or an agent could approve its own steps.
type policy struct {
	*guard.Guard
	port int
}

func (p policy) Allows(address string) bool {
	return !isOwn(address, p.port) && p.Guard.Allows(address)
}

// Allows reports whether an absolute URL may be opened, acted on or read.
func (a *App) Allows(address string) bool {
	return verify.Origins(policy{a.Guard, a.options.Port}.Allows).AllowsPage(address)
}

// isOwn reports whether address is the server's, by any local name. A browser
// rewrites odd spellings such as 127.1, so those are caught once it is there.
func isOwn(address string, port int) bool {
	u, err := url.Parse(address)
	if err != nil || port == 0 {
		return false
	}
	if given, err := strconv.Atoi(u.Port()); err == nil && given != port || err != nil && port != 80 {
		return false
	}
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.Unmap().IsLoopback() || ip.Unmap().IsUnspecified()
	}
	return host == "localhost" || strings.HasSuffix(host, ".localhost")
}

package verify

import "strings"

// connectionHint names the setting behind a connection that the browser could not make, or is empty.
func (t *Trial) connectionHint() string {
	for _, r := range t.requests {
		switch {
		case t.blame(r) == "":
		case strings.HasPrefix(r.Failure, "net::ERR_CERT_"):
			return " The browser does not trust the site's certificate. If that is expected, as on a development server, " +
				"start tabproof with --ignore-https-errors, which applies to managed tabs."
		case strings.HasPrefix(r.Failure, "net::ERR_PROXY_"), strings.HasPrefix(r.Failure, "net::ERR_TUNNEL_"), strings.HasPrefix(r.Failure, "net::ERR_SOCKS_"):
			return " The browser's proxy did not connect it: check --proxy."
		}
	}
	return ""
}

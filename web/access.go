package web

import (
	"crypto/subtle"
	"net/http"
	"net/url"
	"strings"
)

// localHostOnly defeats DNS rebinding: a site that points its own name at 127.0.0.1 could read our
// replies, but its requests still have that name as their Host.
func localHostOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		if !isLocalName((&url.URL{Host: r.Host}).Hostname()) {
			apiError(w, http.StatusForbidden, reasonForeignHost, "tabproof answers only to 127.0.0.1 and localhost")
			return
		}
		next.ServeHTTP(w, r)
	})
}

// keyHoldersOnly wants a header, not a cookie: cookies reach every port of a
// host, and so would reach the page under test.
func keyHoldersOnly(key string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for _, origin := range r.Header.Values("Origin") {
			if !isLocalOrigin(origin) {
				apiError(w, http.StatusForbidden, reasonForeignOrigin, "this route takes requests only from localhost")
				return
			}
		}
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(strings.TrimSpace(given)), []byte(key)) != 1 {
			w.Header().Set("WWW-Authenticate", `Bearer realm="tabproof"`)
			apiError(w, http.StatusUnauthorized, reasonUnauthorized,
				`send "Authorization: Bearer KEY", where KEY is the content of the file "key" in tabproof's home folder`)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func isLocalName(name string) bool {
	return name == "127.0.0.1" || name == "::1" || strings.EqualFold(name, "localhost")
}

func isLocalOrigin(origin string) bool {
	u, err := url.Parse(origin)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.User == nil && isLocalName(u.Hostname())
}

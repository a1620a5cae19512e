package main

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"
)

// maxWrite bounds a request's body, and a socket's message.
const maxWrite = 32 << 20

// proxy stands between the browser and an application. It counts the requests and
// socket messages that match a pattern, and spoils them as a fault says.
type proxy struct {
	backend string         // the application's host and port
	token   *regexp.Regexp // a CSRF token's name, and the first characters of its value
	reverse *httputil.ReverseProxy

	mu      sync.Mutex // guards the rest
	pattern *regexp.Regexp
	fault   fault
	count   int
	// answered is when the last write over HTTP was answered, whether or not it matched.
	answered time.Time
}

// newProxy is given the names of the application's CSRF tokens, as a pattern.
func newProxy(backend, tokens string) *proxy {
	// A token stands in a query or a form (name=), a header (name: ), or a multipart body.
	p := &proxy{backend: backend, token: regexp.MustCompile(`(?i)((?:` + tokens + `)(?:=|: |"\r\n\r\n))(?:%..|\S){6}`)}
	p.reverse = &httputil.ReverseProxy{
		// Host stays the proxy's, since applications compare it with Origin.
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host, r.Out.URL.RawQuery = "http", backend, r.In.URL.RawQuery
		},
		// On a connection that is used again, Go may repeat a request unseen.
		Transport: &http.Transport{DisableKeepAlives: true, DisableCompression: true},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, err.Error(), http.StatusBadGateway)
		},
	}
	return p
}

// arm starts the count again. A nil pattern matches nothing.
func (p *proxy) arm(pattern *regexp.Regexp, f fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pattern, p.fault, p.count = pattern, f, 0
}

func (p *proxy) writes() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.count
}

// sinceAnswer is the time since a write over HTTP was last answered.
func (p *proxy) sinceAnswer() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Since(p.answered)
}

func (p *proxy) noteAnswer() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.answered = time.Now()
}

// match counts what was sent if it is the write, and returns the fault in force.
func (p *proxy) match(method, path string, body []byte) (f fault, isWrite bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if isWrite = p.pattern != nil && p.pattern.MatchString(method+" "+path+"\n"+string(body)); isWrite {
		p.count++
	}
	return p.fault, isWrite
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		p.relaySocket(w, r)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxWrite))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	f, isWrite := p.match(r.Method, r.URL.RequestURI(), body)
	if isWrite || r.Method != http.MethodGet {
		defer p.noteAnswer()
	}
	r = r.Clone(r.Context())
	switch {
	case f == expired:
		dropSession(r)
	case !isWrite:
	case f == dropped:
		panic(http.ErrAbortHandler) // This is net/http's way to hang up.
	case f == status500:
		answer(w, http.StatusInternalServerError, "text/html", "<h1>That did not work</h1>")
		return
	case f == status403:
		answer(w, http.StatusForbidden, "text/html", "<h1>That did not work</h1>")
		return
	case f == staleToken:
		body = p.spoilTokens(r, body)
	case f == swallowed && r.Header.Get("Sec-Fetch-Mode") != "navigate":
		answer(w, http.StatusOK, "application/json", "{}")
		return
	case f == swallowed:
		askForReferer(r)
		body = nil
	}
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	reverse := *p.reverse
	if f != "" {
		// Else the new, anonymous session that "expired" draws would replace the real one.
		reverse.ModifyResponse = func(response *http.Response) error {
			response.Header.Del("Set-Cookie")
			return nil
		}
	}
	reverse.ServeHTTP(w, r)
}

func answer(w http.ResponseWriter, status int, contentType, body string) {
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body) // The browser may have left the page.
}

// dropSession leaves only the CSRF cookie, which outlives a session.
func dropSession(r *http.Request) {
	cookies := r.Cookies()
	r.Header.Del("Cookie")
	for _, cookie := range cookies {
		if strings.Contains(cookie.Name, "csrf") {
			r.AddCookie(cookie)
		}
	}
}

// spoilTokens changes each token but the cookie's, and returns the new body.
func (p *proxy) spoilTokens(r *http.Request, body []byte) []byte {
	spoil := func(text string) string { return p.token.ReplaceAllString(text, "${1}000000") }
	r.URL.RawQuery = spoil(r.URL.RawQuery)
	for name := range r.Header {
		if name != "Cookie" {
			r.Header.Set(name, strings.TrimPrefix(spoil(name+": "+r.Header.Get(name)), name+": "))
		}
	}
	return []byte(spoil(string(body)))
}

// askForReferer turns the submit of a form into a load of the page that the form was on.
func askForReferer(r *http.Request) {
	r.Method = http.MethodGet
	r.Header.Del("Content-Type")
	if page, err := url.Parse(r.Referer()); err == nil && page.Path != "" {
		r.URL = page
	}
}

package document

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"tabproof/internal/origin"
	"tabproof/verify"
)

const (
	// fetchLimit bounds a whole transfer, and stallLimit a silence within it.
	fetchLimit   = 2 * time.Minute
	stallLimit   = 30 * time.Second
	maxRedirects = 10
)

// response is a file on its way. A length below 1 is unknown.
type response struct {
	status int
	length int64
	body   io.ReadCloser
}

// load returns the bytes of a file that starts like a PDF or an Office file.
func (s Source) load(parent context.Context, where place) ([]byte, error) {
	slow := verify.Errorf(reasonFetch, "the file did not arrive in time (%v of silence, or %v in all); "+
		"try again, or download it in the tab and pass its name", stallLimit, fetchLimit)
	ctx, cancel := context.WithTimeoutCause(parent, fetchLimit, slow)
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stall := time.AfterFunc(stallLimit, func() { stop(slow) })
	defer stall.Stop()

	var data []byte
	answer, err := s.request(ctx, where)
	if err == nil {
		data, err = answer.readAll(func() { stall.Reset(stallLimit) })
	}
	if err == nil {
		return data, nil
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if known, ok := errors.AsType[*verify.Error](err); ok {
		return nil, known
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return nil, verify.Errorf(reasonFetch, "the site's certificate is not trusted (%v); if that is expected, start tabproof with "+
			"--ignore-https-errors and use a managed tab, or download the file in the tab and pass its name", untrusted.Err)
	}
	// The wrapper quotes the whole URL, with whatever token its query holds.
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	return nil, verify.Errorf(reasonFetch, "the file could not be fetched: %v; check the url, or download it in the tab and pass its name", err)
}

func (s Source) request(ctx context.Context, where place) (response, error) {
	if where.path != "" {
		return openDownload(where.path)
	}
	if s.Identity != nil || s.Agent == nil {
		return s.fetch(ctx, where.address)
	}
	own := origin.Of(where.address) == origin.Of(s.URL)
	// The page's fetch follows redirects without showing them, so they cannot be vetted. Under
	// --allow-origin the page therefore fetches only from its own origin.
	if own || !s.Restricted {
		answer, err := s.fetchInPage(ctx, where.address)
		if !errors.Is(err, errPageRefused) {
			return answer, err
		}
	}
	// CORS or the page's policy is in the way. A public file needs no cookies.
	answer, err := s.fetch(ctx, where.address)
	if err == nil && (answer.status == http.StatusUnauthorized || answer.status == http.StatusForbidden) {
		_ = answer.body.Close()
		return response{}, verify.Errorf(reasonFetch, "the pasted tab may not fetch this file (CORS or its content policy), and without "+
			"its cookies the server answers %d; attach a tab on the file's own site, or use the extension", answer.status)
	}
	return answer, err
}

func openDownload(path string) (response, error) {
	f, err := os.Open(path) //nolint:gosec // The browser saved this file; the caller only named it.
	if err != nil {
		return response{}, verify.Errorf(reasonFetch, "the downloaded file is gone or unreadable; download it again")
	}
	answer := response{status: http.StatusOK, body: f}
	if info, err := f.Stat(); err == nil {
		answer.length = info.Size()
	}
	return answer, nil
}

// readAll reads and closes the body. It gives up as soon as the status, the
// length or the first bytes show that the rest is of no use.
func (r response) readAll(progress func()) ([]byte, error) {
	defer func() { _ = r.body.Close() }()
	tooLarge := verify.Errorf(reasonTooLarge, "the file is larger than the limit of %d MiB; ask for a smaller one, or a part of it", maxBytes>>20)
	switch {
	case r.status == http.StatusUnauthorized || r.status == http.StatusForbidden:
		return nil, verify.Errorf(reasonFetch, "the server answered %d; sign in to the site in a tab, then read the document with that tab", r.status)
	case r.status/100 != 2:
		return nil, verify.Errorf(reasonFetch, "the server answered %d %s; check the url", r.status, http.StatusText(r.status))
	case r.length > maxBytes:
		return nil, tooLarge
	}

	body := watchedReader{r.body, progress}
	head, err := io.ReadAll(io.LimitReader(body, headBytes))
	var data []byte
	if err == nil {
		if err := rejectHead(head); err != nil {
			return nil, err
		}
		data, err = io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(head), body), maxBytes+1))
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, verify.Errorf(reasonTruncated, "the file is truncated: the connection ended before all of it came; try again")
	case len(data) > maxBytes:
		return nil, tooLarge
	}
	return data, err
}

type watchedReader struct {
	io.Reader
	progress func()
}

func (w watchedReader) Read(p []byte) (int, error) {
	w.progress()
	return w.Reader.Read(p)
}

// fetch gets an address from this process. Each hop of a redirect is vetted,
// and sends only the cookies that the tab holds for it.
func (s Source) fetch(ctx context.Context, address string) (response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return response{}, err
	}
	request.Header.Set("Accept", "*/*")
	jar, err := cookiejar.New(nil)
	if err != nil {
		return response{}, err
	}
	client := http.Client{
		Jar: jar, Transport: tabTransport{s, s.transport()},
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if len(via) > maxRedirects {
				return errors.New("it redirects too many times")
			}
			next.Header.Del("Referer")
			return s.vet(next.URL.String())
		},
	}
	answer, err := client.Do(request) //nolint:bodyclose // readAll closes it.
	if err != nil {
		return response{}, err
	}
	return response{answer.StatusCode, answer.ContentLength, answer.Body}, nil
}

// transport reaches a site in the way that the tab does.
func (s Source) transport() *http.Transport {
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: dial, DisableKeepAlives: true, ForceAttemptHTTP2: true,
		TLSClientConfig: &tls.Config{InsecureSkipVerify: s.IgnoreHTTPSErrors}, //nolint:gosec // Only under --ignore-https-errors.
	}
	if s.Proxy != "" {
		transport.Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(s.Proxy) }
	}
	return transport
}

// tabTransport adds the tab's cookies to those that earlier hops have set.
type tabTransport struct {
	source Source
	next   http.RoundTripper
}

func (t tabTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if t.source.Identity == nil {
		return t.next.RoundTrip(request)
	}
	cookies, userAgent, err := t.source.Identity(request.Context(), request.URL.String())
	if err != nil {
		return nil, err
	}
	// AddCookie would drop the quotes and backslashes that browsers send as they are.
	pairs := slices.Clone(request.Header.Values("Cookie"))
	for pair := range strings.SplitSeq(cookies, "; ") {
		name, _, _ := strings.Cut(pair, "=")
		if pair != "" && (name == "" || len(request.CookiesNamed(name)) == 0) {
			pairs = append(pairs, pair)
		}
	}
	request = request.Clone(request.Context())
	if len(pairs) > 0 {
		request.Header.Set("Cookie", strings.Join(pairs, "; "))
	}
	// Some sites tie a session to the browser that started it.
	request.Header.Set("User-Agent", userAgent)
	if t.source.Amend != nil {
		t.source.Amend(request.URL.String(), origin.Of(request.URL.String()), request.Header)
	}
	return t.next.RoundTrip(request)
}

// dial sends every name under localhost to this machine, as browsers do.
func dial(ctx context.Context, network, address string) (net.Conn, error) {
	if host, port, err := net.SplitHostPort(address); err == nil && strings.HasSuffix(host, ".localhost") {
		address = net.JoinHostPort("localhost", port)
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}

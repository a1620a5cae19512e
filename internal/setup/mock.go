package setup

import (
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"

	"tabproof/cdp"
	"tabproof/verify"
)

const (
	maxMocks = 50
	// maxBodies bounds the bytes of all of a tab's mocks. Escaped, they still fit a message to a pasted tab.
	maxBodies = 256 << 10
)

// Mock is a request and what becomes of it, as a caller writes it.
type Mock struct {
	// Request is matched as in a check.
	Request     string `json:"request"`
	Status      int    `json:"status,omitempty"`
	Body        Text   `json:"body,omitempty"`
	ContentType string `json:"content_type,omitempty"`
	DelayMS     int    `json:"delay_ms,omitempty"`
	Abort       bool   `json:"abort,omitempty"`
	// Times is how many requests it takes, or 0 for all.
	Times int `json:"times,omitempty"`
}

// Rule is a mock in force, with its defaults filled in. With no Status and no Abort it only delays.
type Rule struct {
	Mock
	// ID is unique in the process.
	ID   int
	used atomic.Int64
}

var lastRule atomic.Int64

// Used is how many requests it has taken.
func (r *Rule) Used() int { return int(r.used.Load()) }

// Use counts one more.
func (r *Rule) Use() { r.used.Add(1) }

// Spent reports whether it takes no more.
func (r *Rule) Spent() bool { return r.Times > 0 && r.Used() >= r.Times }

func (m Mock) check() error {
	_, _, badType := mime.ParseMediaType(m.ContentType)
	first, _, spaced := strings.Cut(m.Request, " ")
	beginsWell := !spaced || strings.Contains(first, "/") || verify.MatchesRequest(first, strings.ToUpper(first), "")
	answers := m.Status != 0 || m.Body != "" || m.ContentType != ""
	switch {
	case m.Request == "":
		return errors.New(`give request, such as "POST /api/save"`)
	// Such a pattern would match nothing, and the write that it was meant to hold would reach the server.
	case strings.ContainsAny(m.Request, `*^\`) || strings.Contains(m.Request, "/:") || strings.HasSuffix(m.Request, "$"):
		return fmt.Errorf(`request %q takes no wildcards; give a part of the URL, as in "POST /api/items/"`, m.Request)
	case !beginsWell:
		return fmt.Errorf(`request %q does not begin with a method; write it as "POST /api/save"`, m.Request)
	case m.Status != 0 && (m.Status < 200 || m.Status > 599):
		return fmt.Errorf("status is %d; give 200 to 599", m.Status)
	case m.DelayMS < 0 || m.DelayMS > verify.MaxTimeoutMS:
		return fmt.Errorf("delay_ms is %d; give 0 to %d", m.DelayMS, verify.MaxTimeoutMS)
	case m.Times < 0:
		return errors.New("times cannot be negative")
	case m.Abort && answers:
		return errors.New("abort gives no answer; leave out status, body and content_type, or abort")
	case !m.Abort && !answers && m.DelayMS == 0:
		return errors.New("give status, body, abort or delay_ms")
	case m.Body != "" && hasNoBody(m.Status):
		return fmt.Errorf("status %d has no body", m.Status)
	case m.ContentType != "" && (badType != nil || !strings.Contains(m.ContentType, "/") || !httpguts.ValidHeaderFieldValue(m.ContentType)):
		return fmt.Errorf("content_type is %q; give one such as application/json", m.ContentType)
	}
	return nil
}

func hasNoBody(status int) bool {
	return status == http.StatusNoContent || status == http.StatusResetContent || status == http.StatusNotModified
}

func (m Mock) withDefaults() Mock {
	if m.Status == 0 && m.Body+Text(m.ContentType) != "" {
		m.Status = http.StatusOK
	}
	if m.Status == 0 || m.ContentType != "" {
		return m
	}
	// Most pages call response.json() whatever the status, and would throw on an empty body.
	if m.Body == "" && !hasNoBody(m.Status) {
		m.Body = "{}"
	}
	switch {
	case json.Valid([]byte(m.Body)):
		m.ContentType = "application/json"
	case strings.HasPrefix(strings.TrimSpace(string(m.Body)), "<"):
		m.ContentType = "text/html; charset=utf-8"
	default:
		m.ContentType = "text/plain; charset=utf-8"
	}
	return m
}

// withMocks puts new mocks ahead of the rules so far, and in the place of those for the same request.
func withMocks(rules []*Rule, mocks []Mock) (all []*Rule, err error) {
	for i, m := range mocks {
		if m.Request = strings.TrimSpace(m.Request); m == (Mock{}) {
			continue
		}
		if err := m.check(); err != nil {
			return nil, fmt.Errorf("mocks[%d]: %w", i, err)
		}
		rules = slices.DeleteFunc(slices.Clone(rules), func(r *Rule) bool { return r.Request == m.Request || r.Spent() })
		all = append(all, &Rule{Mock: m.withDefaults(), ID: int(lastRule.Add(1))})
	}
	all = append(all, rules...)
	size := 0
	for _, r := range all {
		size += len(r.Request) + len(r.Body) + len(r.ContentType)
	}
	if len(all) > maxMocks || size > maxBodies {
		return nil, fmt.Errorf(`a tab holds %d mocks of %d KiB in all; give fewer, or reset "mocks"`, maxMocks, maxBodies>>10)
	}
	return all, nil
}

// Answers reports whether a mock would answer a request in the server's place. It uses none up.
func (c Conditions) Answers(method, url string) bool {
	i := slices.IndexFunc(c.Mocks, func(r *Rule) bool { return !r.Spent() && verify.MatchesRequest(r.Request, method, url) })
	return i >= 0 && c.Mocks[i].standsIn()
}

// StandsIn reports whether any mock would.
func (c Conditions) StandsIn() bool { return slices.ContainsFunc(c.Mocks, (*Rule).standsIn) }

func (r *Rule) standsIn() bool { return !r.Spent() && (r.Status != 0 || r.Abort) }

// answer implements cdp.Conditions.Mock.
func (c Conditions) answer(method, url string, preflight bool) *cdp.Mock {
	for _, r := range c.Mocks {
		if r.Spent() || !verify.MatchesRequest(r.Request, method, url) {
			continue
		}
		if !preflight {
			r.Use()
		}
		return &cdp.Mock{Status: r.Status, ContentType: r.ContentType, Body: string(r.Body), Abort: r.Abort,
			Delay: time.Duration(r.DelayMS) * time.Millisecond}
	}
	return nil
}

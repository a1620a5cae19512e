package verify

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
)

// This file compiles the checks that have stored.

// maxStoredPages bounds the pages that the stored checks of one call name. Each is loaded up to nine times.
const maxStoredPages = 4

// StoredPage is a page that stored checks are read in, each time in a fresh copy.
type StoredPage struct {
	// Source is the checks' stored as it was written. Address is the whole URL, which the caller works out.
	Source, Address string
	// Probes are what a copy must read, in the order of its Readings.
	Probes []Probe
	// Before is the copy that the caller read before the action, if it did.
	Before *Copy

	checks []storedCheck
}

type storedCheck struct {
	check
	// sought is the text that it looks for or compares with, if any.
	sought string
}

// addStored adds c's conditions to the page that it names. The pages before first
// belong to an earlier call, which may have read them already, so they stay as they are.
func (p *Plan) addStored(c Check, first int) error {
	source := strings.TrimSpace(c.Stored)
	if u, err := url.Parse(source); err != nil || source == "" || u.User != nil || !slices.Contains([]string{"", "http", "https"}, u.Scheme) {
		return Errorf(BadArgument, `stored is %.80q; give a path such as /orders, or "." for the page that the step starts on`, c.Stored)
	}
	if c.HasEvent() || c.Status != 0 || c.URL != nil {
		return Errorf(BadArgument, "stored reads text or an element in a fresh load of a page; give request, dialog, download, new_tab or url as a check of its own")
	}
	if c == (Check{Stored: c.Stored}) {
		return Errorf(BadArgument, `stored only says where to look; add what to look for, as in {"stored":%q,"text":"Blue teapot"}`, source)
	}
	i := first + slices.IndexFunc(p.Stored[first:], func(page StoredPage) bool { return page.Source == source })
	if i < first {
		if len(p.Stored)-first == maxStoredPages || len(p.Stored) == 2*maxStoredPages {
			return Errorf(BadArgument, "the stored checks name too many pages; give at most %d", maxStoredPages)
		}
		i, p.Stored = len(p.Stored), append(p.Stored, StoredPage{Source: source})
	}
	page := &p.Stored[i]
	inCopy := Plan{Target: p.Target, Probes: page.Probes}
	if err := inCopy.addCheck(c); err != nil {
		return err
	}
	for i, probe := range inCopy.Probes {
		if probe.Read == "js" || probe.Read == "fetch" || probe.Read == "url" {
			return Errorf(BadArgument, "stored reads text or an element, and not %s; leave out one of the two", probe.Read)
		}
		// The element that is acted on is not in the copy, so its target is looked for there.
		if probe.Subject {
			inCopy.Probes[i].Subject, inCopy.Probes[i].Of = false, p.Target
		}
	}
	page.Probes = inCopy.Probes
	for _, k := range inCopy.checks {
		page.checks = append(page.checks, storedCheck{k, *cmp.Or(c.Text, c.Eq, c.Contains, c.Matches, new(""))})
	}
	return nil
}

// name is what a hint calls the page.
func (s *StoredPage) name(redact Redactor) string {
	if s.Source == "." {
		return "this page"
	}
	return redact.Clip(s.Source, maxActual)
}

// isAt reports whether address is the page's own. A server may add or drop a closing
// slash, or a parameter, and a router may add a #fragment. /login is another page,
// and so are ?page=login and #/login if ?page=list or #/list was asked for.
func (s *StoredPage) isAt(address string) bool {
	asked, err := url.Parse(s.Address)
	got, gotErr := url.Parse(address)
	if err != nil || gotErr != nil || asked.Scheme != got.Scheme || !strings.EqualFold(asked.Hostname(), got.Hostname()) || port(asked) != port(got) {
		return false
	}
	for name, values := range got.Query() {
		if want, named := asked.Query()[name]; named && !slices.Equal(want, values) {
			return false
		}
	}
	route := func(u *url.URL) string {
		path, _, _ := strings.Cut(strings.TrimPrefix(u.Fragment, "!"), "?")
		return strings.TrimSuffix(path, "/")
	}
	return strings.TrimSuffix(asked.Path, "/") == strings.TrimSuffix(got.Path, "/") &&
		(!strings.HasPrefix(route(asked), "/") || route(asked) == route(got))
}

func port(u *url.URL) string {
	if u.Port() == "" {
		return map[string]string{"http": "80", "https": "443"}[u.Scheme]
	}
	return u.Port()
}

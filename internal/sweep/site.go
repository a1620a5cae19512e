package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"tabproof/internal/origin"
	"tabproof/internal/page"
	"tabproof/internal/page/wire"
	"tabproof/verify"
)

// This file takes a sweep from one page to the next.

const (
	// MaxPages is the most that Options.Pages may be.
	MaxPages = 1000
	// maxAlike bounds the buttons of one name that are clicked on a page of a site, as in the rows of a long table.
	maxAlike = 10
)

// sweepPages finishes the page that is under way, and goes on to the next ones until the deadline or the limit.
func (r *run) sweepPages(ctx context.Context) error {
	for {
		if err := r.clickAll(ctx); err != nil || !r.finished() || !r.hasNextPage() || r.outOfTime() {
			return err
		}
		next, _ := r.frontier.next()
		began := time.Now()
		if err := r.visit(ctx, next); err != nil {
			return err
		}
		r.worked, r.slowestLoad = true, max(r.slowestLoad, time.Since(began))
	}
}

func (s *State) hasNextPage() bool {
	_, more := s.frontier.next()
	return more && len(s.pages) < s.limit
}

// visit opens a link, and makes it the page under way unless it is to be left out.
func (r *run) visit(ctx context.Context, l link) error {
	began := time.Now()
	result, err := r.load(ctx, l.Address)
	switch known, ok := errors.AsType[*verify.Error](err); {
	case ok && known.Reason == verify.BadArgument: // The link is at fault, and the next may be well.
		result = verify.Result{Hint: known.Hint}
	case err != nil:
		return err
	case result.Reason == verify.Blocked:
		return verify.Errorf(verify.Blocked, "%s asks before it is left, so it may hold unsaved work", r.url)
	}
	next := &progress{home: l.Address, url: r.text(l.Address, maxDetail), from: l.From, failure: r.text(loadFailure(result), maxDetail)}
	var found wire.LinksResult
	if next.failure == "" && isPage(result) {
		if found, err = r.read(ctx, next); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			next.failure, next.buttons = r.text(fmt.Sprint("the page did not answer: ", err), maxDetail), nil
		}
	}
	fate := ""
	switch address := r.tab.URL(); {
	case result.Status == 401 || isPage(result) && r.ledToSignIn(l.Address, next):
		if err := r.checkSession(ctx); err != nil {
			return err
		}
		fate = leftSignIn
	case result.Reason == verify.OriginBlocked:
		fate = leftOtherOrigin
	case next.failure != "":
	case !isPage(result):
		fate = leftFile
	case origin.Of(address) != r.frontier.Origin:
		fate = leftOtherOrigin
	case !r.frontier.arrive(l, address):
		fate = leftSameKind
	default:
		next.home, next.url = address, r.text(address, maxDetail)
		if r.frontier.isTwin(link{Address: address, Named: l.Named}, shapeOf(next.buttons, found)) {
			fate = leftSameKind
		}
		r.frontier.add(next.url, found.Links)
	}
	if r.frontier.done(l, fate); fate != "" {
		return nil
	}
	next.took = time.Since(began)
	return r.enter(ctx, next)
}

// enter makes a page, whose buttons are listed, the one under way.
func (r *run) enter(ctx context.Context, next *progress) error {
	r.pages, r.progress, r.loading = append(r.pages, next), next, false
	if r.isSite() {
		r.leaveRepeated()
		r.tell(fmt.Sprintf("page %d: %s", len(r.pages), strings.TrimSuffix(r.url+": "+r.failure, ": ")))
	}
	if len(r.buttons) == 0 {
		return nil
	}
	if err := r.markStart(ctx); err != nil && !r.isSite() {
		return err
	}
	return ctx.Err() // The first click finds out what is wrong with the page, and the others may be well.
}

// read waits for a page that has just loaded to be drawn, and lists its buttons and links.
func (r *run) read(ctx context.Context, p *progress) (found wire.LinksResult, err error) {
	r.tab.AwaitContent(ctx)
	began, changed, count := time.Now(), time.Now(), -1
	err = poll(ctx, renderPatience, func() (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, callPatience)
		defer cancel()
		// It is asked first, so that what a request brings is in the lists once the request is over.
		drawn, err := wire.Drawn.Call(ctx, r.tab.Call, wire.Nothing{})
		if err != nil {
			return false, err
		}
		if found, err = r.links(ctx); err != nil {
			return false, err
		}
		buttons, total, err := r.tab.Buttons(ctx, r.target)
		if err != nil && !isAbsent(err) {
			return false, err
		}
		p.buttons, p.omitted = buttons, total-len(buttons)
		// A request that outlasts half the patience is taken for a long poll.
		if now := total + len(found.Links); now != count || drawn.Fetching && time.Since(began) < renderPatience/2 {
			changed, count = time.Now(), now
			return !drawn.Scripted, nil
		}
		return !drawn.Timer && !drawn.Listening || time.Since(changed) >= settled, nil
	})
	p.summary = summaryOf(found)
	return found, err
}

func (r *run) links(ctx context.Context) (wire.LinksResult, error) {
	ctx, cancel := context.WithTimeout(ctx, callPatience)
	defer cancel()
	return wire.Links.Call(ctx, r.tab.Call, wire.Nothing{})
}

// discover queues the pages that a click has shown the way to: the one that it went to, or the links of a menu that it opened.
func (r *run) discover(ctx context.Context, button page.Button, click verify.Result) {
	switch {
	case !r.isSite() || click.Sweep.Verdict != verify.Pass:
	case click.URL == "":
		found, _ := r.links(ctx) // An error costs only those links.
		r.frontier.add(r.url, found.Links)
	case !wrote(click) && !button.Submits:
		r.frontier.add(r.url, []wire.SiteLink{{Href: r.tab.URL(), Words: button.Name, Shared: button.Shared}})
	}
}

func wrote(click verify.Result) bool {
	return slices.ContainsFunc(click.Requests, func(q verify.RequestResult) bool { return q.Method != http.MethodGet })
}

// shapeOf is equal for pages that have the same buttons and fields of their own, however many of each.
func shapeOf(buttons []page.Button, found wire.LinksResult) []string {
	parts := slices.Clone(found.Fields)
	for _, b := range buttons {
		if !b.Shared {
			parts = append(parts, likeness(b))
		}
	}
	slices.Sort(parts)
	return slices.Compact(parts)
}

// likeness is equal for buttons that differ only by a number, as those of two rows do.
func likeness(b page.Button) string {
	return withoutDigits(strings.Join([]string{b.Role, b.Name, b.Alias, b.Markup}, " "))
}

// leaveRepeated notes which buttons of the page under way are not to be clicked: those of the
// header that an earlier page had, and the later ones of many alike.
func (r *run) leaveRepeated() {
	r.leftOut = map[int]string{}
	alike := map[string]int{}
	for i, b := range r.buttons {
		if b.Shared && r.tested[sharedKey(b)] {
			r.leftOut[i] = leftRepeated
		} else if alike[likeness(b)]++; alike[likeness(b)] > maxAlike && b.Row != "" {
			r.leftOut[i] = leftAlike
		}
	}
}

// statePattern matches the parts of a name that follow the page's state, as in "Cart 3" or "Theme (now dark)".
var statePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\(.*\)|\s\d+$`) })

// sharedKey is equal for a shared button on every page that has it.
func sharedKey(b page.Button) string {
	steady := func(words string) string { return statePattern().ReplaceAllString(words, "") }
	return digest(b.Role, steady(b.Name), steady(b.Alias), b.Markup, b.Href, b.Action)
}

// noteTested keeps a shared button from having a turn on later pages, unless it was out of reach on this one.
func (r *run) noteTested(b page.Button, outcome Button) {
	if b.Shared && !slices.Contains([]string{verify.Disabled, verify.Covered, verify.NotFound, reasonUnreachable}, outcome.Reason) {
		r.tested[sharedKey(b)] = true
	}
}

// isPage reports whether an open step brought HTML.
func isPage(result verify.Result) bool {
	return len(result.Downloads) == 0 && result.Status != 204 && strings.Contains(cmp.Or(result.ContentType, "html"), "html")
}

// loadFailure says why an open step brought nothing to sweep, or is "".
func loadFailure(result verify.Result) string {
	switch {
	case result.Status >= 400:
		return fmt.Sprintf("the server answered %d", result.Status)
	case result.Verdict == verify.Pass || result.Reason == verify.MetWithErrors || !isPage(result):
		return ""
	case len(result.Requests) > 0 && result.Requests[0].Error != "":
		return result.Requests[0].Error
	case result.Reason == verify.StillPending:
		return "it did not load in time"
	}
	return cmp.Or(result.Hint, result.Reason)
}

// endsSweep reports whether an error leaves the other pages out of reach too.
func endsSweep(err error) bool {
	known, ok := errors.AsType[*verify.Error](err)
	return ok && slices.Contains([]string{verify.SignedOut, verify.TabLost, verify.NotConfirmed}, known.Reason)
}

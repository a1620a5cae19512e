package replay

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"tabproof/internal/flow"
	"tabproof/internal/origin"
	"tabproof/verify"
)

// place is a flow, and where it runs.
type place struct {
	// Entry has no ID if the flow came from a file.
	flow.Entry
	// base is what a path opens under, and "" for wherever the tab is.
	base string
}

// within returns the place of a flow that this one uses.
func (f place) within(used flow.Entry, baseURL string) place {
	return place{used, cmp.Or(baseURL, used.Site, f.base)}
}

// opening returns the flow's first step that is no setup. A flow that has none gives its last.
func (f place) opening() flow.Step {
	i := slices.IndexFunc(f.Steps, func(s flow.Step) bool { return s.Action != flow.Setup })
	if i < 0 {
		i = len(f.Steps) - 1
	}
	return f.Steps[i]
}

// needsPage reports whether the flow can only go on from a page that is open. address fills in that of an open step.
func (f place) needsPage(address func(flow.Step) string) bool {
	switch s := f.opening(); {
	case f.App != "" || f.base != "":
		return false
	case s.Used != nil:
		return f.within(*s.Used, "").needsPage(address)
	case s.Action == verify.ActionOpen:
		_, _, err := flow.SplitAddress(address(s))
		return err != nil
	}
	return true
}

// NeedsPage reports whether a flow names no place to run, so that it must be given a tab.
func NeedsPage(f flow.Flow) bool {
	return len(f.Steps) > 0 && place{flow.Entry{Flow: f}, f.Site}.needsPage(func(s flow.Step) string { return *s.Value })
}

// startsAt reports whether the flow can begin on the page that a tab shows.
func (f place) startsAt(address string, personal bool) bool {
	if f.opening().Action == verify.ActionOpen || f.base != f.Site || !f.Fits(address) {
		return false
	}
	// The path "/" fits every page of the site, but a flow that was recorded on the
	// home page would not find its targets on /cart. A person's tab is taken as it is.
	return personal || f.Path != "/" || verify.ShortURL(address, false) == f.Site+"/"
}

// resolve puts a path under the base, which may have a path of its own: under
// https://host/shop, both /cart and /shop/cart are https://host/shop/cart.
func (f place) resolve(address string) string {
	address = strings.TrimSpace(address)
	site, prefix, err := flow.SplitAddress(f.base)
	if err != nil || !strings.HasPrefix(address, "/") || strings.HasPrefix(address, "//") {
		return address
	}
	if prefix = strings.TrimSuffix(prefix, "/"); strings.HasPrefix(address+"/", prefix+"/") {
		return site + address
	}
	return site + prefix + address
}

// firstPage returns what to open before the next step of the flow at that depth, or "" if that can
// begin where the tab is. It marks the flows that this brings to their page.
func (p *player) firstPage(depth int) string {
	f, address := p.parts[depth], cmp.Or(p.landing, p.tab.URL())
	own := f.resolve(f.Path)
	switch {
	case f.placed || f.App != "":
		return p.landing
	case f.began != "":
		// It began by using a flow, such as a sign-in, and now goes to its own page. If that is
		// where the sign-in began, it would only find the form again.
		if f.placed = true; own == "" || own == f.began || own == address && !p.reload {
			return p.landing
		}
		return own
	case depth > 0 && f.Site == "" && f.Path == "":
		return p.firstPage(depth - 1)
	case f.base == "", depth > 0 && f.Path == "" && origin.Of(address) == origin.Of(f.base):
		return p.landing
	// A task that was recorded on /orders has left the tab on /orders/17, which that path fits too.
	case !f.startsAt(address, p.personal), p.trial && !p.personal:
		return cmp.Or(own, f.base)
	case p.reload && !p.personal:
		return address
	}
	return p.landing
}

// openFirstPage opens the page that s needs, if the tab is not there, and reports whether it tried.
func (p *player) openFirstPage(ctx context.Context, f *part, s flow.Step) bool {
	page := p.firstPage(len(p.parts) - 1)
	f.placed, p.landing, p.reload = true, "", false
	if page == "" || s.Action == verify.ActionOpen && origin.Of(*s.Value) != "" {
		return false
	}
	atStart := p.sent == 0 && len(p.parts) == 1 && f.next == 0
	if p.sent++; atStart {
		p.options.FlowStep = 0
	}
	open := flow.Step{Step: verify.Step{Action: verify.ActionOpen, Value: new(p.runner.Guard.EscapeUnknown(page))}}
	result, err := p.do(ctx, open)
	if p.options.FlowStep > 1 {
		result = result.AfterOthers()
	}
	if f.redirected = result.Redirected != nil && *result.Redirected; err == nil && result.Verdict == verify.Pass {
		f.URL, f.Tab = result.URL, result.Tab
		return true
	}
	result.Hint = strings.TrimSpace("the flow's first page did not open. " + result.Hint)
	if !atStart {
		p.record(ctx, f, played{Result: result, err: err, shown: verify.Step{Action: verify.ActionOpen, Target: verify.ShortURL(page, false)}})
		return true
	}
	f.Result, f.err, f.astray = result, err, true
	p.fail(ctx, f)
	return true
}

// noteBeginning notes the page on which the flows that are under way have sent their first step.
func (p *player) noteBeginning() { p.beganAt(cmp.Or(p.tab.URL(), "about:blank")) }

func (p *player) beganAt(address string) {
	for _, f := range p.parts {
		f.began = cmp.Or(f.began, address)
	}
}

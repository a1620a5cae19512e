package replay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tabproof/internal/args"
	"tabproof/internal/flow"
	"tabproof/internal/guard"
	"tabproof/verify"
)

// prepared is a flow that has been checked and is fit to play.
type prepared struct {
	// Entry has no ID if the flow came from a file.
	flow.Entry
	// steps have their parameters filled in and their files resolved.
	steps []flow.Step
	// base is what a path opens under, and "" for wherever the tab is.
	base string
}

// input is what a run gives a flow.
type input struct {
	params map[string]string
	// baseURL, if set, takes the place of the flow's site.
	baseURL string
	// uploads resolves the files of a step. Nil allows those under --files.
	uploads func(paths []string) ([]string, error)
}

// prepare finds every fault of a flow and its input that can be known before a
// step runs. Its errors are a *verify.Error.
func (r *Runner) prepare(entry flow.Entry, in input) (*prepared, error) {
	if len(entry.Steps) == 0 {
		return nil, verify.Errorf(verify.BadArgument, "%s has only notes; read them with flow_get, or tabproof flow show", entry.Name)
	}
	steps, err := entry.Bind(in.params, r.Guard)
	if err != nil {
		return nil, err
	}
	if in.uploads == nil {
		in.uploads = func(paths []string) ([]string, error) { return r.Uploads(paths) }
	}
	for i := range steps {
		s := &steps[i]
		if err = r.validate(*s); err == nil && len(s.Files) > 0 {
			s.Files, err = in.uploads(s.Files)
		}
		if err != nil {
			return nil, fmt.Errorf("steps[%d] (step %d): %w", i, i+1, err)
		}
		if in.baseURL != "" && entry.Site != "" {
			*s = rebase(*s, entry.Site, in.baseURL)
		}
	}
	return &prepared{Entry: entry, steps: steps, base: cmp.Or(in.baseURL, entry.Site)}, nil
}

func (r *Runner) validate(s flow.Step) error {
	if s.Action == flow.Expect {
		return cmp.Or(verify.CheckOptions(s.Step), r.Steps.ValidateChecks(s.Expect, s.TimeoutMS))
	}
	return r.Steps.Validate(s.Step)
}

// checkParams rejects a parameter that the flow does not use.
func checkParams(f flow.Flow, params map[string]string) error {
	known := f.ParameterNames()
	for _, name := range slices.Sorted(maps.Keys(params)) {
		if !slices.Contains(known, name) {
			return verify.Errorf(verify.BadArgument, "%s has no parameter %.64q; %s", f.Name, name, args.Suggest(name, known))
		}
	}
	return nil
}

// rebase moves to base the addresses of a step that name the site in full.
// Otherwise a flow run with --base-url would open, or wait for, the site that it was recorded on.
func rebase(s flow.Step, site, base string) flow.Step {
	move := func(kind verify.FieldKind, text string) string {
		if kind != verify.FieldAddress && kind != verify.FieldPage || guard.Origin(text) != site {
			return text
		}
		_, rest, _ := flow.SplitAddress(text)
		return strings.TrimSuffix(base, "/") + rest
	}
	if s.Action == verify.ActionOpen {
		s.Value = new(move(verify.FieldAddress, *s.Value))
	}
	for i, c := range s.Expect {
		s.Expect[i] = c.Rewrite(move)
	}
	return s
}

// opens reports whether the flow's first step opens a page.
func (f *prepared) opens() bool { return f.steps[0].Action == verify.ActionOpen }

// needsPage reports whether the flow can only go on from a page that is open.
func (f *prepared) needsPage() bool {
	if f.App != "" || f.base != "" {
		return false
	}
	if !f.opens() {
		return true
	}
	_, _, err := flow.SplitAddress(*f.steps[0].Value)
	return err != nil
}

// NeedsPage reports whether a flow names no place to run, so that it must be given a tab.
func NeedsPage(f flow.Flow) bool {
	return len(f.Steps) > 0 && (&prepared{Entry: flow.Entry{Flow: f}, steps: f.Steps, base: f.Site}).needsPage()
}

// startsAt reports whether the flow can begin on the page that a tab shows.
func (f *prepared) startsAt(address string, personal bool) bool {
	if f.opens() || f.base != f.Site || !f.Fits(address) {
		return false
	}
	// The path "/" fits every page of the site, but a flow that was recorded on the
	// home page would not find its targets on /cart. A person's tab is taken as it is.
	return personal || f.Path != "/" || verify.ShortURL(address, false) == f.Site+"/"
}

// firstPage returns what to open before the first step, or "" if the flow can
// begin in a tab that shows address.
func (f *prepared) firstPage(address string, personal bool) string {
	if f.App != "" || f.base == "" || f.opens() || f.startsAt(address, personal) {
		return ""
	}
	return cmp.Or(f.Path, f.base)
}

// resolve puts a path under the base, which may have a path of its own: under
// https://host/shop, both /cart and /shop/cart are https://host/shop/cart.
func (f *prepared) resolve(address string) string {
	address = strings.TrimSpace(address)
	origin, prefix, err := flow.SplitAddress(f.base)
	if err != nil || !strings.HasPrefix(address, "/") || strings.HasPrefix(address, "//") {
		return address
	}
	if prefix = strings.TrimSuffix(prefix, "/"); strings.HasPrefix(address+"/", prefix+"/") {
		return origin + address
	}
	return origin + prefix + address
}

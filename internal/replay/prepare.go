package replay

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"tabproof/cdp"
	"tabproof/internal/args"
	"tabproof/internal/flow"
	"tabproof/internal/origin"
	"tabproof/internal/setup"
	"tabproof/verify"
)

// prepared is a flow that has been linked and checked, and is fit to play. Playing does not change it.
type prepared struct {
	place
	input
	runner *Runner
	// storage, if not nil, is what the flow's browser context starts with.
	storage *cdp.Storage
	// checked holds the steps that reach a page, in order, with samples for what will be saved.
	checked []verify.Step
}

// input is what a run gives a flow.
type input struct {
	params map[string]string
	// more, if set, is asked for each parameter that params lacks.
	more func(name string) (string, bool)
	// baseURL, if set, takes the place of the flow's site, and of those of the flows that it uses.
	baseURL string
	// uploads resolves the files of a step. Nil allows those under --files.
	uploads func(paths []string) ([]string, error)
}

// prepare finds every fault of a flow, of those that it uses and of its input that can be known
// before a step runs. Its errors are a *verify.Error.
func (r *Runner) prepare(entry flow.Entry, in input) (*prepared, error) {
	if len(entry.Steps) == 0 {
		return nil, verify.Errorf(verify.BadArgument, "%s has only notes; read them with flow_get, or tabproof flow show", entry.Name)
	}
	entry, err := r.Flows.Link(entry)
	if err != nil {
		return nil, err
	}
	given := map[string]string{}
	maps.Copy(given, in.params)
	for _, name := range entry.InputNames() {
		if _, ok := given[name]; !ok && in.more != nil {
			if value, ok := in.more(name); ok {
				given[name] = value
			}
		}
	}
	if in.params = given; in.uploads == nil {
		in.uploads = func(paths []string) ([]string, error) { return r.Uploads(paths) }
	}
	f := &prepared{place: place{entry, cmp.Or(in.baseURL, entry.Site)}, input: in, runner: r}
	scope, err := flow.NewScope(entry.Flow, given, r.Guard, time.Now())
	if err == nil {
		err = f.check(f.place, scope)
	}
	if err == nil {
		f.storage, err = f.readStorage()
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

// check validates each step of a flow, and of those that it uses.
func (f *prepared) check(at place, scope *flow.Scope) error {
	if at.Setup != nil {
		if err := scope.Check(at.SetupStep(), func(s flow.Step) error { return f.validate(at, s) }); err != nil {
			return fmt.Errorf("setup: %w", err)
		}
	}
	for i, s := range at.AllSteps() {
		var err error
		if s.Used != nil {
			if err = f.check(at.within(*s.Used, f.baseURL), scope.Enter(s)); err != nil {
				err = fmt.Errorf("%s: %w", s.Used.Label(), err)
			}
		} else {
			// A file that is named by what will be saved cannot be looked for yet.
			known := scope.Unsaved(flow.Step{Step: verify.Step{Files: s.Files}}) == ""
			err = scope.Check(s, func(s flow.Step) (err error) {
				if err = f.validate(at, s); err == nil && known {
					_, err = f.resolveFiles(at, s.Files)
				}
				return err
			})
		}
		if err != nil {
			return at.StepError(i, err)
		}
	}
	return nil
}

// validate takes a step that is bound.
func (f *prepared) validate(at place, s flow.Step) (err error) {
	r := f.runner
	switch {
	case s.Action == flow.Setup && f.App != "":
		return errors.New("setup is for a browser, and this flow runs in a program")
	case s.Action == flow.Setup:
		if _, err = s.Setup.Scripts(r.AllowEval); err == nil {
			_, err = setup.Conditions{}.With(*s.Setup, setup.Tab{URL: at.base, Expand: r.Guard.ExpandText})
		}
		return err
	case s.Tab == flow.NewTab && len(f.checked) == 0:
		return errors.New(`tab is "new", but no step before it can have opened one; put tab on the step after the one that does`)
	case s.Action != flow.Expect:
		err = r.Steps.Validate(s.Step)
	case len(s.Expect) > 0:
		err = r.Steps.ValidateChecks(s.Expect, s.TimeoutMS)
	}
	for _, v := range s.Save {
		err = cmp.Or(err, r.Steps.ValidateChecks([]verify.Check{v.Check(s)}, 0))
	}
	if err = cmp.Or(err, verify.CheckOptions(s.Step)); err == nil && f.App == "" {
		err = s.CheckSelectors()
	}
	if err == nil {
		f.checked = append(f.checked, s.Step)
	}
	return err
}

// bind makes a step of the flow at ready to send.
func (f *prepared) bind(at *part, s flow.Step) (flow.Step, error) {
	s, err := at.scope.Bind(s)
	if err == nil {
		s.Files, err = f.resolveFiles(at.place, s.Files)
	}
	if err != nil {
		return s, err
	}
	if f.baseURL != "" && at.Site != "" {
		s = rebase(s, at.Site, f.baseURL)
	}
	if s.Action == verify.ActionOpen {
		s.Value = new(at.resolve(*s.Value))
	}
	return s, nil
}

// resolveFiles also looks beside the file of a flow that is used, where its uploads are usually committed.
func (f *prepared) resolveFiles(at place, paths []string) ([]string, error) {
	switch {
	case len(paths) == 0:
		return nil, nil
	case at.File == "":
		return f.uploads(paths)
	}
	folder, err := filepath.Abs(filepath.Dir(at.File))
	if err != nil {
		return nil, err
	}
	return f.runner.Uploads(paths, folder)
}

// readStorage reads the flow's storage_state. A stored flow has no folder, and a model may have
// written it, so it can name only a file that may be uploaded.
func (f *prepared) readStorage() (_ *cdp.Storage, err error) {
	paths := []string{f.Beside(f.StorageState)}
	switch {
	case f.StorageState == "":
		return nil, nil
	case strings.EqualFold(f.StorageState, flow.NoStorage):
		return &cdp.Storage{}, nil
	case f.File == "":
		if paths, err = f.uploads([]string{f.StorageState}); err != nil {
			return nil, fmt.Errorf("storage_state: %w", err)
		}
	}
	storage, err := cdp.ReadStorage(paths[0])
	if err != nil {
		return nil, fmt.Errorf("storage_state: %w", err)
	}
	return storage, nil
}

// needsPage reports whether the flow can only go on from a page that is open.
func (f *prepared) needsPage() bool {
	return f.place.needsPage(func(flow.Step) string { return *f.checked[0].Value })
}

// checkParams rejects a parameter that the flow does not use.
func checkParams(f flow.Flow, params map[string]string) error {
	known := f.ParameterNames()
	for _, name := range slices.Sorted(maps.Keys(params)) {
		if !slices.Contains(f.InputNames(), name) {
			return verify.Errorf(verify.BadArgument, "%s has no parameter %.64q; %s", f.Name, name, args.Suggest(name, known))
		}
	}
	return nil
}

// rebase moves to base the addresses of a step that name the site in full.
// Otherwise a flow run with --base-url would open, or wait for, the site that it was recorded on.
func rebase(s flow.Step, site, base string) flow.Step {
	move := func(kind verify.FieldKind, text string) string {
		if kind != verify.FieldAddress && kind != verify.FieldPage || origin.Of(text) != site {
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

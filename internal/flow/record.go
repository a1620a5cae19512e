package flow

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"tabproof/internal/guard"
	"tabproof/verify"
)

const recordedAnchors = 3

// byLook matches the CSS that knows an element only by its tag within a scope, or by its classes.
var byLook = regexp.MustCompile(`(^|>> )(#?[\w-]+ [\w-]+(\[type=\w+\])?|[\w-]+(\.[\w-]+)+)$`)

// Fill gives f the client's last count steps that passed, with durable targets
// for their refs and parameters for what they typed, and the site and path
// where they began unless f has its own. It returns a note on each check that
// it had to leave out. Its errors are a *verify.Error.
func (h *History) Fill(f *Flow, client string, count int, g *guard.Guard) (notes []string, err error) {
	events := h.events(client)
	switch {
	case count < 1 || count > MaxSteps:
		return nil, verify.Errorf(verify.BadArgument, "from_history is %d; give 1 to %d", count, MaxSteps)
	case len(events) == 0:
		return nil, verify.Errorf(verify.BadArgument, "no step has passed yet; do the task with browser_act first, or give steps")
	case count > len(events):
		notes, count = []string{fmt.Sprintf("only %d steps have passed, and all are saved", len(events))}, len(events)
	}
	first := events[len(events)-count]
	r := recorder{guard: g, notes: notes, first: first.tab, current: first.tab, app: first.app, params: map[string]Param{}}
	for _, e := range events[:len(events)-count] {
		// A later check or target may still show what was typed before the flow.
		r.learn(e)
	}
	r.taken = nil
	for i, e := range events[len(events)-count:] {
		if err := r.add(e); err != nil {
			return nil, verify.Errorf(verify.BadArgument, "step %d of the history (%s): %v", i+1, cmp.Or(e.step.Action, Expect), err)
		}
	}
	f.Steps = r.steps
	r.place(f, first)
	r.declare(f)
	return r.notes, nil
}

// recorder turns events into steps.
type recorder struct {
	guard *guard.Guard
	steps []Step
	notes []string
	// typed has every value typed so far; taken, those typed within the flow.
	typed, taken []typedValue
	params       map[string]Param

	app                    string
	first, current, newest string // tab ids
}

func (r *recorder) add(e *event) (err error) {
	s := Step{Step: e.step}
	s.Action, s.Snapshot, s.Expect = cmp.Or(s.Action, Expect), false, nil
	if s.Tab, err = r.switchTab(e); err != nil {
		return err
	}
	// Make the targets before learn notes what this step typed. The element was found before that,
	// so filling text="Tea" with Tea must not turn its target into a parameter.
	if s.Target != "" {
		targets := r.durable(append([]string{s.Target}, e.subject.Durable...))
		if len(targets) == 0 {
			return errors.New("its element has no target that would last; save steps with a target of your own")
		}
		s.Target, s.Anchors = choose(targets, e.step)
		if hasRef(e.step.Target) && strings.Contains(s.Target, ":nth-") {
			r.note("its target is only a position, and may find another element once the page changes; give it a target of your own")
		}
	}
	if s.To != "" {
		targets := r.durable([]string{s.To, e.durable[s.To]})
		if len(targets) == 0 {
			return errors.New("its drop target has none that would last; save steps with a to of your own")
		}
		s.To = targets[0]
	}
	s.Value, s.DialogText = r.learn(e)
	s.Values = r.options(e)
	s.Step = portableKeys(s.Step, e.subject.Mod)
	for _, part := range []*event{e, e.resumed} {
		if part != nil {
			s.Expect = append(s.Expect, r.checks(part.startingAt(e.url), e.step.Target, s.Target)...)
			s.TimeoutMS = max(s.TimeoutMS, part.step.TimeoutMS)
		}
	}
	if e.resumed != nil {
		// The agent needed a browser_expect after this step timed out. A replay has only the one
		// wait, so make it longer.
		const slowStepMS = 30_000
		s.TimeoutMS = min(max(2*s.TimeoutMS, slowStepMS), verify.MaxTimeoutMS)
	}
	if s.Action != Expect || len(s.Expect) > 0 {
		r.steps = append(r.steps, s)
	}
	return nil
}

// startingAt returns the event as a part of a step that began at url. If the action
// has left that page, {"stored":"."} in the wait that resumed it means another.
func (e *event) startingAt(url string) *event {
	if e.url == url {
		return e
	}
	moved := *e
	moved.step.Expect = slices.Clone(e.step.Expect)
	for i, c := range e.step.Expect {
		if c.Stored == "." {
			moved.step.Expect[i].Stored = e.url
		}
	}
	return &moved
}

// choose picks a step's target and its anchors, leaving out any that could lead
// a replay to another element.
func choose(targets []string, original verify.Step) (target string, anchors []string) {
	// If a target holds a parameter, as text="${PRODUCT}" does, drop those that hold none. An id
	// or a position would find the recorded product whatever the parameter says.
	fixed := func(target string) bool { return len(names(target)) == 0 }
	if i := slices.IndexFunc(targets, func(t string) bool { return !fixed(t) }); i == 0 || i > 0 && hasRef(original.Target) {
		targets = slices.DeleteFunc(targets, fixed)
	}
	// An anchor that goes by position or by classes may find another element after a redesign, so
	// keep it only if a check would notice. In a list even a check may not: deleting the wrong row
	// shows "Deleted" too.
	trustsPosition := len(original.Expect) > 0 && !strings.Contains(original.Target, ">>")
	for _, anchor := range targets[1:] {
		unsure := !trustsPosition && strings.Contains(anchor, ":nth-") || len(original.Expect) == 0 && byLook.MatchString(anchor)
		if len(anchors) < recordedAnchors && !unsure {
			anchors = append(anchors, anchor)
		}
	}
	return targets[0], anchors
}

// switchTab returns the step's tab field, and follows the tabs that it opens.
func (r *recorder) switchTab(e *event) (tab string, err error) {
	switch {
	case e.app != r.app:
		return "", errors.New("it is in another program than the steps before; save each program's steps as a flow of its own")
	case e.tab == r.current, e.app != "":
	case e.tab == r.first:
		tab = FirstTab
	case e.tab == r.newest:
		tab = NewTab
	case e.step.Action != verify.ActionOpen:
		return "", fmt.Errorf("it is in tab %s, which no step before it opened; give a smaller from_history", e.tab)
	case r.current == r.first:
		// The flow opens this address in the tab that it is in.
		r.first = e.tab
	}
	if r.current = e.endTab; e.tab == r.first {
		r.first = e.endTab
	}
	if len(e.opened) > 0 {
		r.newest = e.opened[len(e.opened)-1].ID
	}
	return tab, nil
}

// durable keeps the targets that are fit to store, with parameters for typed values.
func (r *recorder) durable(candidates []string) (kept []string) {
	for _, target := range candidates {
		if target == "" || hasRef(target) || r.secret(target) {
			continue
		}
		if target = r.generalize(target, inTarget); !slices.Contains(kept, target) {
			kept = append(kept, target)
		}
	}
	return kept
}

func (r *recorder) secret(text string) bool {
	return strings.Contains(r.guard.Mask(text), verify.Masked)
}

// checks returns the event's checks that can be stored. was is the step's target as the agent
// wrote it, and is the same target as the flow stores it.
func (r *recorder) checks(e *event, was, is string) (kept []verify.Check) {
	for _, c := range e.step.Expect {
		of, stored := c.Of, c.Stored
		c.Of, c.Stored = "", ""
		// A check holds only strings, numbers and booleans.
		encoded, _ := json.Marshal(c)
		if r.secret(string(encoded)) {
			r.note("a check is left out, since it holds a secret")
			continue
		}
		c = Step{Step: verify.Step{Expect: []verify.Check{c}}}.rewrite(r.generalize).Expect[0]
		if stored != "" {
			c.Stored = r.address(stored)
		}
		if c.URL != nil {
			c.URL = new(r.cutAtEncoded(*c.URL))
		}
		if targets := r.durable([]string{of, e.durable[of]}); len(targets) > 0 {
			c.Of = targets[0]
		} else if of == was {
			c.Of = is
		} else if of != "" {
			r.note("the check of " + of + " is left out, since that element has no target that would last")
			continue
		}
		kept = append(kept, c)
	}
	return kept
}

func (r *recorder) note(text string) {
	r.notes = append(r.notes, fmt.Sprintf("step %d: %s", len(r.steps)+1, text))
}

// place sets where the flow begins, and writes addresses on its site as paths,
// so that --base-url can move it.
func (r *recorder) place(f *Flow, first *event) {
	start := first.url
	if first.step.Action == verify.ActionOpen {
		if _, _, err := SplitAddress(*first.step.Value); err == nil {
			start = *first.step.Value
		} else {
			start = guard.Origin(first.url) + *first.step.Value
		}
	}
	origin, path, err := SplitAddress(start)
	if f.Site == "" && f.App == "" {
		f.Site, f.App = origin, r.app
	}
	if site, _, _ := SplitAddress(f.Site); err != nil || site != origin {
		return
	}
	if path = verify.ShortURL(path, false); !r.secret(path) && !strings.Contains(r.generalize(path, inAddress), "${") {
		f.Path = cmp.Or(f.Path, path)
	}
	asPath := func(address string) string {
		if site, rest, err := SplitAddress(address); err == nil && site == origin && !strings.HasPrefix(rest, "//") {
			return "/" + strings.TrimPrefix(rest, "/")
		}
		return address
	}
	for i, s := range f.Steps {
		if s.Action == verify.ActionOpen {
			f.Steps[i].Value = new(asPath(*s.Value))
		}
		for j, c := range s.Expect {
			if strings.Contains(c.Stored, "://") {
				s.Expect[j].Stored = asPath(c.Stored)
			}
		}
	}
}

// declare lists the parameters in the file, where a reviewer looks for them.
func (r *recorder) declare(f *Flow) {
	for _, name := range f.ParameterNames() {
		if f.Params == nil {
			f.Params = map[string]Param{}
		}
		p := f.Params[name]
		p.Sensitive = p.Sensitive || r.params[name].Sensitive || r.guard.HasSecret(name)
		f.Params[name] = p
	}
}

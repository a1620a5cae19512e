package flow

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"tabproof/internal/guard"
	"tabproof/internal/origin"
	"tabproof/verify"
)

// Recording is what History.Fill did, for the reply and for History.Saved.
type Recording struct {
	// Notes say what was made of the task's values, what was left out, and what is in doubt.
	Notes []string

	events []*event
	// onlySignsIn says that the steps sign in, and make nothing.
	onlySignsIn bool
}

// Fill gives f the client's last count steps that passed, with durable targets for their refs,
// parameters for what they typed and saves for what they made, and the site and path where they
// began unless f has its own. Its errors are a *verify.Error.
func (h *History) Fill(f *Flow, client string, count int, g *guard.Guard) (Recording, error) {
	events, originals := h.events(client)
	var notes []string
	switch {
	case count < 1 || count > MaxSteps:
		return Recording{}, verify.Errorf(verify.BadArgument, "from_history is %d; give 1 to %d", count, MaxSteps)
	case len(events) == 0:
		return Recording{}, verify.Errorf(verify.BadArgument, "no step has passed yet; do the task with browser_act first, or give steps")
	case count > len(events):
		notes, count = []string{fmt.Sprintf("only %d steps have passed, and all are saved", len(events))}, len(events)
	}
	start := len(events) - count
	for _, e := range events {
		e.after = g.Mask(e.after)
	}
	// The 1001 of a check may be a total or an id. That shows only when a later step acts on it, so
	// the steps are made twice, and the second time knows what the first found.
	acted := map[string]bool{}
	var r *recorder
	for range 2 {
		r = newRecorder(events[:start], events[start:], g, acted)
		r.useLogin(f.Name)
		for i, e := range r.events {
			if err := r.add(i); err != nil {
				return Recording{}, verify.Errorf(verify.BadArgument, "step %d of the history (%s): %v", i+1, cmp.Or(e.step.Action, Expect), err)
			}
		}
	}
	if lost := h.lostWrite(client); lost != "" {
		r.notes = append(r.notes, "the last step, "+lost+", wrote to the server, but did not pass and is left out")
	}
	r.addSaves()
	f.Steps = r.steps
	r.locate(f, r.events[0])
	r.declare(f)
	return Recording{Notes: slices.Concat(notes, overlap(r.events, f.Name), r.notes), events: originals[start:],
		onlySignsIn: r.write < 0}, nil
}

// overlap notes that from_history reaches into the task before.
func overlap(events []*event, name string) []string {
	for i, e := range slices.Backward(events) {
		if e.savedIn != "" && e.savedIn != name {
			note := fmt.Sprintf("the first %d of these %d steps reach into %s, which is saved already", i+1, len(events), e.savedIn)
			if rest := len(events) - i - 1; rest > 0 {
				note += fmt.Sprintf("; for the steps since, save again with from_history %d", rest)
			}
			return []string{note}
		}
	}
	return nil
}

// recorder turns events into steps.
type recorder struct {
	guard  *guard.Guard
	events []*event
	// makes says of each event whether it may have made a record. write is the index of the last such so far, or -1.
	makes []bool
	write int
	steps []Step
	notes []string

	typed  []typedValue
	made   []*madeValue
	params map[string]Param
	// reserved has the parameters of the flow that this one uses.
	reserved []string
	// acted has the made values that a step acts on, or types.
	acted map[string]bool

	// seen has the text of the pages so far, of which seenAtWrite bytes came before the last write. visited has their addresses.
	seen, visited string
	seenAtWrite   int
	// known has the ids in those, by value, and old the ones from before the first write.
	known, old map[string][]mention

	app                    string
	first, current, newest string // tab ids
}

func newRecorder(earlier, events []*event, g *guard.Guard, acted map[string]bool) *recorder {
	first := events[0]
	r := &recorder{guard: g, events: events, write: -1, acted: acted, params: map[string]Param{},
		known: map[string][]mention{}, old: map[string][]mention{}, first: first.tab, current: first.tab, app: first.app}
	for i := range events {
		r.makes = append(r.makes, makes(events[:i+1]))
	}
	// Of the earlier steps, only the page that the task begins on counts. An id of an earlier task may
	// be given out again, once its record is deleted.
	for _, e := range slices.Backward(earlier) {
		if first.navigates() || e.endTab != first.tab {
			break
		}
		if r.see(e); e.page != "" {
			break
		}
	}
	return r
}

func (r *recorder) add(i int) (err error) {
	e := r.events[i]
	s := Step{Step: e.step}
	s.Action, s.Snapshot, s.Expect = cmp.Or(s.Action, Expect), false, nil
	if s.Tab, err = r.switchTab(e); err != nil {
		return err
	}
	if e.lostWrite != "" && i > 0 {
		r.note(e.lostWrite + " came before it and wrote to the server, but did not pass and is left out; if it made what later steps act on, do the task again with a check that passes")
	}
	// Make the targets before learn notes what this step typed. The element was found before that,
	// so filling text="Tea" with Tea must not turn its target into a parameter.
	if s.Target != "" {
		targets := r.targets(e)
		if len(targets) == 0 {
			return errors.New("its element has no target that would last; save steps with a target of your own")
		}
		s.Target, s.Anchors = choose(targets, e.step)
		if byPosition := strings.Contains(s.Target, ":nth-") && hasRef(e.step.Target) ||
			r.write >= 0 && e.subject.Row != "" && positional().MatchString(s.Target); byPosition && !r.holdsRecord(s.Target) {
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
	s.Value, s.DialogText = r.learn(i)
	s.Values = r.options(e)
	s.Step = portableKeys(s.Step, e.subject.Mod)
	r.doubt(e, s)
	r.see(&event{url: e.url, subject: e.subject})
	r.discover(i)
	for _, part := range []*event{e, e.resumed} {
		if part != nil {
			s.Expect = append(s.Expect, r.checks(part.startingAt(e.url), e.step.Target, s.Target)...)
			s.TimeoutMS = max(s.TimeoutMS, part.step.TimeoutMS)
		}
	}
	r.see(e)
	if e.resumed != nil {
		// The agent needed a browser_expect after this step timed out. A replay has only the one
		// wait, so make it longer.
		const slowStepMS = 30_000
		s.TimeoutMS = min(max(2*s.TimeoutMS, slowStepMS), verify.MaxTimeoutMS)
	}
	var later []verify.Check
	s.Expect, later = r.loosen(s.Expect, i)
	if s.Action != Expect || len(s.Expect) > 0 {
		r.steps = append(r.steps, s)
	}
	for _, v := range r.made {
		if v.event == i {
			v.step = len(r.steps) - 1
		}
	}
	if len(later) > 0 {
		r.steps = append(r.steps, Step{Step: verify.Step{Action: Expect, Expect: standalone(later, s.Target, e), TimeoutMS: s.TimeoutMS}})
	}
	return nil
}

// standalone makes the checks of event e fit for a step of their own, which has no target and begins where e ended.
func standalone(checks []verify.Check, target string, e *event) []verify.Check {
	for i, c := range checks {
		if probe, err := verify.ParseRead("", c.Read); err == nil && probe.NeedsElement() && c.Text == nil && c.NoText == nil && c.URL == nil {
			checks[i].Of = cmp.Or(c.Of, target)
		}
		if c.Stored == "." && e.after != e.url {
			checks[i].Stored = e.url
		}
	}
	return checks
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

func (r *recorder) secret(text string) bool {
	return strings.Contains(r.guard.Mask(text), verify.Masked)
}

func (r *recorder) note(text string) {
	r.notes = append(r.notes, fmt.Sprintf("step %d: %s", len(r.steps)+1, text))
}

// locate sets where the flow begins, and writes addresses on its site as paths,
// so that --base-url can move it.
func (r *recorder) locate(f *Flow, first *event) {
	start := first.url
	if first.step.Action == verify.ActionOpen {
		if _, _, err := SplitAddress(*first.step.Value); err == nil {
			start = *first.step.Value
		} else {
			start = origin.Of(first.url) + *first.step.Value
		}
	}
	home, path, err := SplitAddress(start)
	if f.Site == "" && f.App == "" {
		f.Site, f.App = home, r.app
	}
	if site, _, _ := SplitAddress(f.Site); err != nil || site != home {
		return
	}
	if path = verify.ShortURL(path, false); !r.secret(path) && !strings.Contains(r.generalize(path, place{use: inAddress, address: true}), "${") {
		f.Path = cmp.Or(f.Path, path)
	}
	asPath := func(address string) string {
		if site, rest, err := SplitAddress(address); err == nil && site == home && !strings.HasPrefix(rest, "//") {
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
	var unique, secrets, escaped []string
	for _, name := range f.ParameterNames() {
		if f.Params == nil {
			f.Params = map[string]Param{}
		}
		p, recorded := f.Params[name], r.params[name]
		p.Sensitive = p.Sensitive || recorded.Sensitive || r.guard.HasSecret(name)
		switch {
		case p.Sensitive:
			secrets = append(secrets, name)
		case p.Default == nil && recorded.Default != nil:
			if strings.Contains(*recorded.Default, "$${") {
				escaped = append(escaped, name)
			}
			if p.Default = recorded.Default; slices.Contains(names(*p.Default), "unique") {
				unique = append(unique, fmt.Sprintf("%s is %.60q", name, *p.Default))
			}
		}
		f.Params[name] = p
	}
	// The steps decide the format, whatever the caller gave. In format 1 a default has no escapes.
	f.Format = 0
	if plain := *f; plain.Normalize() == nil && plain.Format == 1 {
		for _, name := range escaped {
			p := f.Params[name]
			p.Default = new(strings.ReplaceAll(*p.Default, "$${", "${"))
			f.Params[name] = p
		}
	}
	if len(unique) > 0 {
		r.notes = append(r.notes, "so that each run makes a record of its own, the default of "+strings.Join(unique, ", "))
	}
	if len(secrets) > 0 {
		r.notes = append(r.notes, fmt.Sprintf("no secret is stored: a run takes %s from TABPROOF_PARAM_%s or --secrets, and flow_run from params",
			strings.Join(secrets, ", "), strings.Join(secrets, ", TABPROOF_PARAM_")))
	}
}

// Lines has a short line for each step, such as `3. click text=Save, saves ORDER_ID`. None holds a typed value.
func (f Flow) Lines() (lines []string) {
	const maxLine = 100
	for i, s := range f.Steps {
		parts := []string{s.Action, s.Use, s.Target}
		if s.Value != nil && (!verify.TraitsOf(s.Action).Types() || len(names(*s.Value)) > 0) {
			parts = append(parts, *s.Value)
		}
		for _, c := range s.Expect {
			if s.Action == Expect {
				parts = append(parts, *cmp.Or(c.Text, c.URL, c.NoText, &c.Of))
			}
		}
		line := []string{fmt.Sprintf("%d. %s", i+1, verify.Clip(strings.Join(strings.Fields(strings.Join(parts, " ")), " "), maxLine))}
		for _, v := range s.Save {
			line = append(line, "saves "+v.Name)
		}
		lines = append(lines, strings.Join(line, ", "))
	}
	return lines
}

package playwright

import (
	"cmp"
	"maps"
	"slices"

	"tabproof/internal/flow"
	"tabproof/internal/setup"
	"tabproof/verify"
)

// writeFlow writes the current flow: the test's own, or one that it uses. isLast says that no check comes after it.
func (w *writer) writeFlow(isLast bool) {
	f, place, hadSetup := w.flow, w.place, w.hasSetup
	if f.Setup != nil {
		w.writeSetup(*w.marked(f.SetupStep()).Setup, f.caller == nil)
	}
	lastChecked := -1
	for i, s := range f.Steps {
		if len(s.Expect)+len(s.Save) > 0 {
			lastChecked = i
		}
	}
	first := slices.IndexFunc(f.Steps, func(s flow.Step) bool { return s.Action != flow.Use && s.Action != flow.Setup })
	step := func(i int, s flow.Step, isUnvouched bool) {
		w.place = when(f.caller != nil, place+", "+f.Name+" ") + f.StepName(i)
		w.step(s, isUnvouched)
	}
	steps := func() {
		for i, s := range f.Steps {
			if i == first && s.Action != verify.ActionOpen {
				w.start(slices.ContainsFunc(f.Steps[:i], func(s flow.Step) bool { return s.Action == flow.Use }))
			}
			step(i, s, isLast && i > lastChecked)
		}
		// An error may have come while the last checks were being made.
		if f.caller == nil {
			w.lines = append(w.lines, "")
			w.line("await %s;", w.settled(w.mocksFail || w.offline))
		}
	}
	if len(f.Finally) == 0 {
		steps()
	} else {
		w.block("try {", "} finally {", steps)
		outer := w.inFinally
		w.depth, w.inFinally = w.depth+1, true
		for i, s := range f.Finally {
			step(len(f.Steps)+i, s, false)
		}
		w.depth, w.inFinally = w.depth-1, outer
		w.line("}")
	}
	if w.place = place; f.caller != nil && setsUp(f.Flow) {
		w.endSetup(hadSetup)
	}
}

func setsUp(f flow.Flow) bool {
	return f.Setup != nil || slices.ContainsFunc(f.AllSteps(), func(s flow.Step) bool { return s.Setup != nil })
}

func (w *writer) writeSetup(change setup.Change, isFirst bool) {
	write := w.setUp
	if isFirst {
		write = w.setUpFirst
	}
	w.orStop("the setup", func() { write(change) })
}

// endSetup ends what a used flow has set up. hadSetup says that its caller had conditions too.
func (w *writer) endSetup(hadSetup bool) {
	w.orStop("the end of its setup", func() {
		if hadSetup {
			w.lack("its caller has a setup too, which cannot be told from it; keep the two in one flow")
		}
		w.reset("all")
		w.hasSetup = false
	})
}

// orStop is attempt for what later steps rest on. Without it they would test something else, so the test ends there.
func (w *writer) orStop(what string, write func()) {
	if !w.attempt(what, write) {
		w.line("test.fixme(true, %s);", quote("Not exported: "+what))
	}
}

// start opens the page that the current flow starts on. afterUse says that another flow has run before it.
func (w *writer) start(afterUse bool) {
	path, isBlank := "", w.began == ""
	// A used flow with no page of its own starts on its caller's.
	for at := w.flow; at != nil && path == ""; at = at.caller {
		if path = at.Path; !isBlank {
			break
		}
	}
	url := w.address(cmp.Or(path, "/"))
	switch {
	// Going back to where a sign-in began would only find its form again.
	case !isBlank && (path == "" || afterUse && url == w.began):
		return
	case isBlank || afterUse:
		w.line("await page.goto(%s);", url)
	default:
		w.line("await startAt(page, %s);", url)
	}
	w.began = cmp.Or(w.began, url)
	w.line("await %s;", w.settled(w.mocksFail || w.offline))
}

// useFlow writes the flow that a step uses, in its place.
func (w *writer) useFlow(s flow.Step, isLast bool) {
	if s.Once {
		w.note("once is not exported: each test runs %s itself, so that it can run alone", s.Used.Name)
	}
	inner := &scope{Entry: *s.Used, caller: w.flow, passed: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(s.Params)) {
		if inner.isSecret(name) && !w.in(s.Params[name]) && s.Params[name] != "" {
			inner.passed[name] = w.withheld(name)
			continue
		}
		value := w.text(s.Params[name])
		if inner.passed[name] = value; !w.taken[value] {
			inner.passed[name] = w.fresh(name)
			w.line("const %s = %s;", inner.passed[name], value)
		}
	}
	outerMarks := w.marks
	w.flow, w.marks = inner, newMarks(string(inner.JSON()))
	w.writeFlow(isLast)
	w.flow, w.marks = inner.caller, outerMarks
}

package playwright

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tabproof/internal/flow"
	"tabproof/verify"
)

const (
	// stepMS is what a step adds to the test's timeout, besides its own timeout_ms.
	stepMS = 10_000
	// optionalMS is how long the target of an optional step gets to appear.
	optionalMS = 1000
)

// step writes one test.step. isUnvouched says that no check comes after it, so that it must make its own.
func (w *writer) step(written flow.Step, isUnvouched bool) {
	taken, needed := maps.Clone(w.taken), w.needed
	w.needed = nil
	w.timeoutMS += stepMS + written.TimeoutMS + 2000*written.Repeat + 3*stepMS*len(storedPages(written.Expect))
	w.lines = append(w.lines, "")
	w.block("await test.step("+quote(title(written))+", async () => {", "});", func() {
		s, start := w.marked(written), len(w.lines)
		switch s.Action {
		case flow.Use:
			w.useFlow(s, isUnvouched)
		case flow.Setup:
			w.writeSetup(*s.Setup, false)
		default:
			(&stepWriter{w, s, written, isUnvouched}).write()
		}
		w.guardSaved(start, s.Optional)
	})
	// The step's own constants are out of reach now, and the next may take their names.
	maps.DeleteFunc(w.taken, func(name string, _ bool) bool {
		_, isSaved := w.saved[name]
		return !taken[name] && !isSaved && !slices.Contains(slices.Collect(maps.Values(w.declared)), name)
	})
	w.needed = needed
}

// guardSaved keeps a step from running without a value that it needs: text=Order ${ID} would then fit any order.
func (w *writer) guardSaved(start int, optional bool) {
	body := slices.Clone(w.lines[start:])
	w.lines = w.lines[:start]
	for _, name := range slices.Compact(slices.Sorted(slices.Values(w.needed))) {
		if w.inFinally || w.saved[name].optional && optional {
			w.line("if (!%s) return;", name)
		} else if w.saved[name].optional {
			w.assert(name+", "+quote(name+" has been saved"), "not.toBe", `""`)
		}
	}
	w.lines = append(w.lines, body...)
}

// title names a step in Playwright's report. It has no value that is typed, since that may be a secret.
func title(s flow.Step) string {
	about := cmp.Or(s.Target, s.Use)
	switch s.Action {
	case verify.ActionOpen:
		about = cmp.Or(verify.ShortURL(*s.Value, false), "another part of the page")
	case verify.ActionPress, verify.ActionScroll:
		about = *cmp.Or(s.Value, new("")) + when(s.Target != "" && s.Value != nil, " in ") + s.Target
	case flow.Expect:
		if len(s.Expect) == 0 {
			return "save " + s.Save[0].Name
		}
		c := s.Expect[0]
		about = cmp.Or(c.Of, *cmp.Or(c.Text, c.URL, new(when(c.NoText != nil, "no ")+*cmp.Or(c.NoText, &c.Read))))
	}
	return verify.Clip(oneLine(s.Action+" "+about), 100)
}

// stepWriter writes a step that acts or checks.
type stepWriter struct {
	*writer
	// s has marks for its parameters, and written has their names, for notes.
	s, written  flow.Step
	isUnvouched bool
}

func (w *stepWriter) write() {
	s := w.s
	if s.Input == "synthetic" || s.Strict {
		w.note(`not exported: "input" and "strict": Playwright sends trusted input, and waits for its target`)
	}
	switch s.Tab {
	case flow.NewTab:
		w.declare("FIRST_TAB", "page")
		w.line("page = await newestTab(page);")
	case flow.FirstTab:
		w.line("page = %s;", w.declare("FIRST_TAB", "page"))
	}
	if s.TimeoutMS > 0 && len(s.Expect) > 0 {
		w.expect = w.constant("timed", fmt.Sprintf("expect.configure({ timeout: %d })", s.TimeoutMS))
		defer w.dropIfUnused(len(w.lines)-1, w.expect)
	}
	if slices.ContainsFunc(s.Expect, func(c verify.Check) bool { return c.Stored == "." }) {
		w.constant("startURL", "page.url()")
	}
	w.orStop(strings.TrimSpace(w.written.Action+" "+w.written.Target), func() {
		if s.Optional {
			w.skipIfAbsent()
		}
		before := w.readBeforeSaves()
		if s.Repeat > 0 {
			w.repeat()
		} else {
			w.actAndCheck()
		}
		w.checkStored()
		w.save(before)
	})
	w.expect = "expect"
}

// dropIfUnused takes out the line that declares a constant, if no later one needs it.
func (w *writer) dropIfUnused(line int, name string) {
	if !mentions(strings.Join(w.lines[line+1:], "\n"))[name] {
		w.lines = slices.Delete(w.lines, line, line+1)
	}
}

func (w *stepWriter) timeout() string { return when(w.s.TimeoutMS > 0, fmt.Sprint(w.s.TimeoutMS)) }

// need is which of its target's matches the action takes.
func (w *stepWriter) need() need {
	if sets := verify.TraitsOf(w.s.Action).Sets; sets == "checked" || sets == verify.ReadChosen {
		return oneOrHidden
	}
	return one
}

func (w *stepWriter) skipIfAbsent() {
	found := w.locator(w.s.Target, all)
	if len(w.s.Anchors) > 0 {
		found = "await " + call("orAnchors", found, w.anchors(), fmt.Sprint(cmp.Or(w.s.TimeoutMS, optionalMS)))
	}
	w.line("if (!(await appears(%s, %d))) return;", found, cmp.Or(w.s.TimeoutMS, optionalMS))
}

func (w *stepWriter) anchors() string {
	var anchors []string
	for i, anchor := range w.s.Anchors {
		var found string
		if w.attempt("the anchor "+w.written.Anchors[i], func() { found = w.locator(anchor, w.need()) }) {
			anchors = append(anchors, found)
		}
	}
	return "[" + list(anchors...) + "]"
}

// target writes the locator that the action goes to, or "" if it has none.
func (w *stepWriter) target() string {
	s := w.s
	if s.Target == "" || verify.TraitsOf(s.Action).Navigates {
		return ""
	}
	found := w.locator(s.Target, w.need())
	usedTwice := verify.TraitsOf(s.Action).Keys && !verify.TraitsOf(s.Action).Replaces || w.ownCheck() != nil
	if len(s.Anchors) > 0 {
		return w.constant("target", "await "+call("orAnchors", found, w.anchors(), w.timeout()))
	}
	if usedTwice || s.TimeoutMS > stepMS {
		found = w.constant("target", found)
	}
	if s.TimeoutMS > stepMS {
		w.line("await appears(%s, %d);", found, s.TimeoutMS)
	}
	return found
}

// ownCheck returns the check that an action makes of itself, where no later check would miss its effect. The
// helpers for select and check make theirs always.
func (w *stepWriter) ownCheck() func(target string) {
	switch {
	case !w.isUnvouched:
		return nil
	case w.s.Action == verify.ActionFocus:
		return func(target string) { w.assert(target, "toBeFocused") }
	case verify.TraitsOf(w.s.Action).Replaces:
		return func(target string) {
			w.poll("await "+call("fieldValue", target), "toBe", w.text(when(w.s.Action == verify.ActionFill, *cmp.Or(w.s.Value, new("")))))
		}
	}
	return nil
}

// mustHaveEffect reports whether the step's checks, or its lack of any, would let an action pass that did nothing.
func (w *stepWriter) mustHaveEffect() bool {
	s := w.s
	if s.Repeat > 0 || s.Dialog+s.DialogText != "" || s.Action != verify.ActionClick && s.Action != verify.ActionPress && s.Action != verify.ActionDrag {
		return false
	}
	// An element's state may change with nothing that a person reads, and an event or a stored check proves itself.
	provesMore := func(c verify.Check) bool {
		return c.HasEvent() || c.Stored != "" || !slices.Contains([]string{"", "text", "texts", "url", "title", "count"}, c.Read)
	}
	// A key such as Tab or Control+C may do its work with nothing to show for it.
	mayNotShow := s.Action == verify.ActionDrag || s.Action == verify.ActionPress && !strings.EqualFold(*s.Value, "Enter") || s.Button != ""
	return (len(s.Expect) > 0 || !mayNotShow) && !slices.ContainsFunc(s.Expect, provesMore)
}

func (w *stepWriter) actAndCheck() {
	s := w.s
	if pages := storedPages(s.Expect); len(pages) == 1 && s.Action != flow.Expect && !verify.TraitsOf(s.Action).Navigates {
		notes := len(w.notes)
		w.inCopy("expectNotStoredYet", pages[0], "")
		w.notes = w.notes[:notes] // checkStored gives them.
	}
	w.act()
	w.checks(func(c verify.Check) bool { return c.Stored == "" })
}

// act writes the action, with what answers its dialogs and waits for its events.
func (w *stepWriter) act() {
	s, target := w.s, w.target()
	dialogs, accepts := "", s.Dialog == "accept" || s.Dialog == "" && s.DialogText != ""
	answering := call("answerDialogs", "page", "(dialog) => dialog.dismiss()")
	if accepts {
		answering = call("answerDialogs", "page", "(dialog) => "+call("dialog.accept", when(s.DialogText != "", w.text(s.DialogText))))
	}
	if slices.ContainsFunc(s.Expect, func(c verify.Check) bool { return c.Dialog != nil }) {
		dialogs = w.constant("dialogs", answering)
	} else if accepts {
		w.line("%s;", answering)
	}
	var after []func()
	for _, c := range s.Expect {
		after = append(after, w.listen(c, dialogs, when(s.TimeoutMS > 0, "timeout: "+w.timeout()))...)
	}
	if s.Action != flow.Expect {
		w.send(w.action(s, target))
	}
	for _, check := range after {
		check()
	}
	// A field's own requests, such as a search as one types, are waited for with the next step's.
	if traits := verify.TraitsOf(s.Action); s.Action != flow.Expect && (!traits.Replaces || len(s.Expect) > 0) {
		asksForFailure := slices.ContainsFunc(s.Expect, func(c verify.Check) bool { return c.Status >= 400 })
		w.line("await %s;", w.settled(asksForFailure || (w.mocksFail || w.offline) && len(s.Expect) > 0))
	}
	if accepts || dialogs != "" {
		w.line(`page.removeAllListeners("dialog");`)
	}
	if check := w.ownCheck(); check != nil {
		check(target)
	}
}

func (w *writer) settled(errorsExpected bool) string {
	return call("settled", "page", when(errorsExpected, "{ errorsExpected: true }"))
}

func (w *stepWriter) send(statements []string) {
	last := len(statements) - 1
	for i, statement := range statements {
		if i == last && w.mustHaveEffect() {
			statement = call("withEffect", "page", "() => "+statement)
		}
		w.line("await %s;", statement)
	}
}

// checks writes those of the step's checks that chosen picks. One with no equal keeps the test from passing.
func (w *stepWriter) checks(chosen func(verify.Check) bool) {
	for i, c := range w.s.Expect {
		if !chosen(c) {
			continue
		}
		// Only the names of its parameters are in it, and no value.
		source, _ := json.Marshal(w.written.Expect[i])
		if !w.attempt("the check "+string(source), func() { w.check(c, w.s.Target, c.Stored != "" || verify.TraitsOf(w.s.Action).Navigates) }) {
			w.unchecked = append(w.unchecked, w.place)
		}
	}
}

// withChecks writes a call whose last arguments are a function that makes the chosen checks in page, and rest.
func (w *stepWriter) withChecks(opening, page, rest string, chosen func(verify.Check) bool) {
	outer := w.expect
	w.page, w.expect = page, "expect"
	w.block(opening+"async ("+page+", expect) => {", list("}", rest)+");", func() { w.checks(chosen) })
	w.page, w.expect = "page", outer
}

func (w *stepWriter) inCopy(helper, page, timeout string) {
	url := "startURL"
	if page != "." {
		url = w.address(page)
	}
	w.withChecks("await "+helper+"(page, "+url+", ", "copy", timeout, func(c verify.Check) bool { return c.Stored == page })
}

func (w *stepWriter) checkStored() {
	for _, page := range storedPages(w.s.Expect) {
		w.inCopy("expectStored", page, w.timeout())
	}
}

func (w *stepWriter) repeat() {
	inTab := func(c verify.Check) bool { return c.Stored == "" }
	if slices.ContainsFunc(w.s.Expect, verify.Check.HasEvent) || !slices.ContainsFunc(w.s.Expect, inTab) {
		w.lack("repeat is exported only with a check of what the tab shows, and with none of an event")
	}
	w.block("const act = async () => {", "};", w.act)
	w.withChecks(fmt.Sprintf("await repeat(page, %d, act, ", w.s.Repeat), "page", w.timeout(), inTab)
}

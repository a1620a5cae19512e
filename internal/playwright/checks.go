package playwright

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tabproof/verify"
)

// assert writes a web-first assertion, and poll one that reads its value until it fits.
func (w *writer) assert(subject, matcher string, arguments ...string) {
	w.line("await %s(%s).%s;", w.expect, subject, call(matcher, arguments...))
}

func (w *writer) poll(read, matcher string, arguments ...string) {
	if value, isOnlyAwaited := strings.CutPrefix(read, "await "); isOnlyAwaited {
		read = "() => " + value
	} else {
		read = when(strings.Contains(read, "await "), "async ") + "() => " + read
	}
	w.line("await %s.poll(%s).%s;", w.expect, read, call(matcher, arguments...))
}

// check writes the conditions of a check that are read from a page. target is the step's, which a read defaults to.
// opened says that the page has just been loaded, so that nothing in its editors was typed.
func (w *writer) check(c verify.Check, target string, opened bool) {
	for i, text := range []*string{c.Text, c.NoText} {
		if text == nil {
			continue
		}
		scope, absent := w.page, i == 1
		if c.Of != "" {
			scope = w.locator(c.Of, all)
		}
		// Else an element that is gone would pass for one that lacks the text.
		if c.Of != "" && absent {
			w.assert(w.locator(c.Of, oneOrHidden), "not.toHaveCount", "0")
		}
		w.poll("await "+call("textOn", scope, when(opened, "{ editors: true }")), when(absent, "not.")+"toMatch", call("words", w.text(*text)))
	}
	if c.URL != nil {
		w.assert(w.page, "toHaveURL", w.urlWith(*c.URL))
	}
	r := readOf(c)
	if (verify.Probe{Read: r.name}).NeedsElement() {
		r.of = cmp.Or(r.of, target)
	}
	operands := map[string]*string{"eq": c.Eq, "neq": c.Neq, "contains": c.Contains, "not_contains": c.NotContains, "matches": c.Matches,
		"gt": c.Gt, "gte": c.Gte, "lt": c.Lt, "lte": c.Lte}
	maps.DeleteFunc(operands, func(_ string, operand *string) bool { return operand == nil })
	for _, op := range slices.Sorted(maps.Keys(operands)) {
		w.compare(r, op, *operands[op])
	}
	if c.Exists != nil {
		w.exists(r, *c.Exists)
	} else if len(operands) == 0 && stateMatchers[r.name] != "" { // {"read":"visible"} alone asks whether it is.
		w.state(r, true)
	}
}

// urlWith writes the pattern for a part of a URL. A URL of the flow's own site moves with the baseURL.
func (w *writer) urlWith(part string) string {
	if w.site != "" && strings.HasPrefix(part+"/", w.site+"/") {
		return call("urlWith", call("address", w.text(cmp.Or(part[len(w.site):], "/"))))
	}
	return call("urlWith", w.text(part))
}

// read is a check's read of an element, or of the page if of is "".
type read struct{ name, arg, of string }

func readOf(c verify.Check) read {
	name, arg, _ := strings.Cut(cmp.Or(c.Read, "text"), ":")
	return read{name, strings.TrimSpace(arg), c.Of}
}

// ofWords reports whether it reads what is written for a person, where spacing and the shape of a quote do not count.
func (r read) ofWords() bool {
	return slices.Contains([]string{"text", "texts", "title"}, r.name) ||
		r.name == "attr" && slices.Contains([]string{"aria-label", "title", "alt", "placeholder"}, r.arg)
}

// value writes the expression for a read as one string.
func (w *writer) value(r read) string {
	switch r.name {
	case "text":
		return "await " + call("textOf", w.locator(r.of, one))
	case "texts":
		return "(await " + call("textsOf", w.locator(r.of, all)) + `).join(", ")`
	case "value":
		return "await " + call("fieldValue", w.locator(r.of, oneOrHidden))
	case "attr":
		value := "await " + call("attributeOf", w.locator(r.of, oneOrHidden), w.text(r.arg))
		if r.ofWords() {
			return call("plain", value)
		}
		return value
	case "count":
		return "String(await " + w.locator(r.of, all) + ".count())"
	case "visible":
		return "String(await " + w.locator(r.of, all) + ".first().isVisible())"
	case "enabled":
		return "String(await " + w.locator(r.of, oneOrHidden) + ".isEnabled())"
	case "checked":
		return "String(await " + w.locator(r.of, oneOrHidden) + ".isChecked())"
	case "focused":
		return "String(await " + w.locator(r.of, oneOrHidden) + `.evaluate((element) => element.matches(":focus-within")))`
	case "title":
		return "plain(await retrying(() => " + w.page + ".title()))"
	case "url":
		return w.page + ".url()"
	case "js":
		return "await " + call("evaluate", w.locator(cmp.Or(r.of, ":root"), oneOrHidden), w.text(r.arg))
	case "fetch":
		return "await " + call("fetchText", w.page, w.text(r.arg))
	}
	w.lack("the read %s is not known to the export", r.name)
	return ""
}

var (
	stateMatchers  = map[string]string{"enabled": "toBeEnabled", "checked": "toBeChecked", "focused": "toBeFocused", "visible": "toBeVisible"}
	stringMatchers = map[string]string{"eq": "toBe", "neq": "not.toBe", "contains": "toContain", "not_contains": "not.toContain", "matches": "toMatch"}
	numberMatchers = map[string]string{"gt": "toBeGreaterThan", "gte": "toBeGreaterThanOrEqual", "lt": "toBeLessThan", "lte": "toBeLessThanOrEqual"}
	signs          = map[string]string{"gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
)

// compare writes one operator of a check: as Playwright's own assertion where that means the same, and else as a poll.
func (w *writer) compare(r read, op, operand string) {
	equality, not := op == "eq" || op == "neq", when(op == "neq", "not.")
	switch {
	case stateMatchers[r.name] != "" && !w.in(operand):
		w.state(r, strings.EqualFold(operand, "true") == (op == "eq"))
	case r.name == "count" && equality:
		w.assert(w.locator(r.of, all), not+"toHaveCount", w.number(operand))
	case r.name == "attr" && op == "eq" && !r.ofWords():
		w.assert(w.locator(r.of, oneOrHidden), "toHaveAttribute", w.text(r.arg), w.text(operand))
	case r.name == "texts":
		w.compareTexts(r, op, operand)
	case numberMatchers[op] != "" && r.name == "count":
		w.poll("await "+w.locator(r.of, all)+".count()", numberMatchers[op], w.operand(r, op, operand))
	case numberMatchers[op] != "":
		w.poll(call("numberIn", w.value(r)), numberMatchers[op], w.operand(r, op, operand))
	default:
		w.poll(w.value(r), stringMatchers[op], w.operand(r, op, operand))
	}
}

func (w *writer) operand(r read, op, operand string) string {
	switch {
	case op == "matches":
		return w.pattern(operand, "")
	case signs[op] != "" && !w.in(operand) && json.Valid([]byte(operand)) && !strings.ContainsAny(operand, `"[{`):
		return w.number(operand)
	case signs[op] != "":
		return call("numberIn", w.text(operand))
	case r.ofWords():
		return w.words(operand)
	}
	return w.text(operand)
}

func (w *writer) state(r read, holds bool) {
	if r.name == "visible" {
		w.assert(w.locator(r.of, all)+".first()", when(!holds, "not.")+"toBeVisible")
	} else {
		w.assert(w.locator(r.of, oneOrHidden), when(!holds, "not.")+stateMatchers[r.name])
	}
}

func (w *writer) exists(r read, wanted bool) {
	switch r.name {
	case "attr":
		holders := w.locator(r.of, oneOrHidden) + call(".evaluateAll", "(found, name) => found.some((element) => element.hasAttribute(name))", w.text(r.arg))
		w.poll("await retrying(() => "+holders+")", "toBe", fmt.Sprint(wanted))
	case "js":
		w.poll(w.value(r), when(wanted, "not.")+"toMatch", "/^(null|undefined)$/")
	case "fetch":
		w.poll("(await "+w.page+".request.get(new URL("+w.text(r.arg)+", "+w.page+".url()).href)).ok()", "toBe", fmt.Sprint(wanted))
	case "title", "url":
		w.poll(w.value(r), when(!wanted, "not.")+"toBeDefined")
	default:
		w.state(read{name: "visible", of: r.of}, wanted)
	}
}

// compareTexts writes a check of a list, which holds what any of its items holds.
func (w *writer) compareTexts(r read, op, operand string) {
	texts, not := "await "+call("textsOf", w.locator(r.of, all)), when(op == "neq" || op == "not_contains", "not.")
	var items []string
	switch {
	case (op == "eq" || op == "neq") && json.Unmarshal([]byte(operand), &items) == nil:
		w.poll(texts, not+"toEqual", array(items, w.words))
	case op == "eq" || op == "neq":
		w.poll(call("joinings", texts), not+"toContain", w.words(operand))
	case op == "matches":
		w.poll(texts, "toContainEqual", call("expect.stringMatching", w.operand(r, op, operand)))
	case signs[op] != "":
		w.poll(fmt.Sprintf("(%s).some((text) => numberIn(text) %s %s)", texts, signs[op], w.operand(r, op, operand)), "toBe", "true")
	default:
		w.poll(texts, not+"toContainEqual", call("expect.stringContaining", w.words(operand)))
	}
}

// listen writes what must wait for a check's events from before the action, and returns what then checks them.
// dialogs names the messages of the step's dialogs.
func (w *writer) listen(c verify.Check, dialogs, timeout string) (after []func()) {
	if c.Request != nil {
		method, part := splitRequest(*c.Request)
		answer := call("answerTo", quote(method), w.text(part), when(c.Status != 0, fmt.Sprint(c.Status)))
		// The context's, since a form's answer may come in a new tab.
		response := w.constant("response", w.page+call(".context().waitForEvent", `"response"`, object("predicate: "+answer, timeout)))
		after = append(after, func() { w.line("await %s;", response) })
	}
	if c.Dialog != nil {
		after = append(after, func() { w.poll(dialogs, "toContainEqual", call("expect.stringContaining", w.words(*c.Dialog))) })
	}
	if c.Download != nil {
		download := w.constant("download", w.page+call(".waitForEvent", `"download"`, object(timeout)))
		after = append(after, func() { w.line("await %s;", call("expectDownload", "await "+download, w.text(*c.Download))) })
	}
	if c.NewTab != nil {
		tab := w.constant("tab", w.page+call(".context().waitForEvent", `"page"`, object(timeout)))
		after = append(after, func() { w.assert("await "+tab, "toHaveURL", w.urlWith(*c.NewTab)) })
	}
	return after
}

// splitRequest cuts "POST /api/save" after its method, if it has one.
func splitRequest(request string) (method, part string) {
	first, rest, _ := strings.Cut(strings.TrimSpace(request), " ")
	if method = strings.ToUpper(first); verify.MatchesRequest(first, method, "") {
		return method, strings.TrimSpace(rest)
	}
	return "", strings.TrimSpace(request)
}

// storedPages lists the pages that checks are read in, in the order of their first use.
func storedPages(checks []verify.Check) (pages []string) {
	for _, c := range checks {
		if c.Stored != "" && !slices.Contains(pages, c.Stored) {
			pages = append(pages, c.Stored)
		}
	}
	return pages
}

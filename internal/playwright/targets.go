package playwright

import (
	"regexp"
	"strconv"
	"strings"

	"tabproof/verify"
)

// need is what a locator is for, which decides which of a target's matches it keeps.
type need int

const (
	// one is the visible match that an action would take.
	one need = iota
	// oneOrHidden is that, or else a hidden match: a hidden input still has its value, and takes files.
	oneOrHidden
	// all is every visible match.
	all
)

const visibleOnly = ".filter({ visible: true })"

var (
	soleID = regexp.MustCompile(`^[a-z]*#[\w-]+$`)
	// lastTag matches the tag of a selector's last compound, once its brackets and strings are gone.
	lastTag  = regexp.MustCompile(`(?:^|[\s>+~])([a-zA-Z][\w-]*)[^\s>+~]*$`)
	brackets = regexp.MustCompile(`\[[^\]]*\]|\([^)]*\)`)
	// hasText matches the pseudo-class that Playwright reads otherwise: it would find "Order 1" in "Order 17".
	hasText      = regexp.MustCompile(`:(?:has-text|contains)\(\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|/(?:[^/\\]|\\.)+/[gimsu]*|[^)]*?)\s*\)`)
	sameCompound = regexp.MustCompile(`^(?:\[[^\]]*\]|\([^)]*\)|[^\s>+~,])*`)

	// roleSelectors finds what has a role only in tabproof's outlines.
	roleSelectors = map[string]string{"canvas": "canvas", "file": "input[type=file]", "iframe": "iframe, frame", "window": ":root",
		"comment": "[role=comment]", "suggestion": "[role=suggestion]", "mark": "mark, [role=mark]"}
)

// locator writes the expression for a target. It may first write lines that name the parts of a chain.
func (w *writer) locator(source string, wanted need) string {
	parts, err := verify.ParseTarget(source)
	if err != nil {
		w.lack("a parameter stands where Playwright needs a fixed word")
	}
	found := w.page
	for i, part := range parts {
		narrows := part.Kind == "nth" || part.Kind == "in" || strings.HasPrefix(part.Value, ":scope:")
		if i > 0 && !narrows {
			found = w.scope(found, parts[i-1], source)
		}
		if i < len(parts)-1 {
			found = w.part(found, part, all, parts[i+1].Kind != "nth")
		} else {
			found = w.part(found, part, wanted, false)
		}
	}
	return found
}

// scope returns where to look inside the matches of a part, which may be a frame.
func (w *writer) scope(found string, part verify.Part, source string) string {
	tag := ""
	if m := lastTag.FindStringSubmatch(brackets.ReplaceAllString(part.Value, "")); m != nil && part.Kind == "css" {
		tag = strings.ToLower(m[1])
	}
	switch {
	case tag == "iframe" || tag == "frame" || part.Kind == "role" && part.Value == "iframe":
		return found + ".contentFrame()"
	case part.Kind == "role" && part.Name != nil:
		return w.constant(part.Value, found)
	case tag != "" || part.Kind == "role" || part.Kind == "text" || part.Kind == "in" || strings.HasPrefix(part.Value, ":scope:"):
		return found
	case part.Kind == "nth" && !strings.Contains(source, "frame"):
		return found
	}
	return w.constant("scope", "await inside("+found+")")
}

// part writes the locator for one part of a target. isScope says that the next part looks inside it.
func (w *writer) part(scope string, part verify.Part, wanted need, isScope bool) string {
	match := object(when(part.Exact, "exact: true"), when(wanted == all, "all: true"))
	switch part.Kind {
	case "css":
		return w.css(scope, part.Value, wanted, isScope)
	case "xpath":
		return w.selected(scope, w.text("xpath="+part.Value), wanted, isScope)
	case "nth":
		return scope + w.nth(part.N)
	case "in":
		return scope + call(".and", w.rowsWith(part.Value)+`.locator("*")`)
	case "role":
		return w.role(scope, part, wanted)
	case "text", "label", "placeholder", "testid":
		method := map[string]string{"text": "getByText", "label": "getByLabel", "placeholder": "getByPlaceholder", "testid": "getByTestId"}[part.Kind]
		if part.Pattern != "" {
			return scope + call("."+method, w.pattern(part.Pattern, part.Flags)) + visibleOnly
		}
		// These two helpers fall back on a hidden element.
		mayBeHidden := part.Kind == "label" || part.Kind == "testid"
		return call(method, scope, w.text(part.Value), when(part.Kind != "testid", match)) + when(mayBeHidden && wanted == all && !isScope, visibleOnly)
	}
	w.lack("a target by %s= is for desktop programs", part.Kind)
	return scope
}

func (w *writer) nth(n int) string {
	switch n {
	case 0:
		return ".first()"
	case -1:
		return ".last()"
	}
	return call(".nth", w.number(strconv.Itoa(n)))
}

// rowsWith finds the rows that show these words, and that hold no other row which does.
func (w *writer) rowsWith(text string) string {
	rows := w.constant("rows", w.page+`.locator("tr, li, article, [role=row], [role=listitem]")`+w.showing(call("words", w.text(text), `"i"`)))
	return rows + ".filter({ hasNot: " + rows + " })"
}

func (w *writer) showing(pattern string) string {
	return ".filter({ has: " + w.page + ".getByText(" + pattern + ") })"
}

func (w *writer) role(scope string, part verify.Part, wanted need) string {
	role := strings.Replace(part.Value, "image", "img", 1)
	switch selector := roleSelectors[role]; {
	case selector != "" && part.Name == nil:
		return w.selected(scope, quote(selector), wanted, false)
	case role == "file":
		part.Kind, part.Value = "label", *part.Name
		return w.part(scope, part, wanted, false)
	case role == "iframe":
		return scope + call(".getByTitle", w.text(*part.Name))
	case selector != "" || role == "text":
		w.lack("Playwright has no role %s", role)
	case part.Pattern != "":
		return scope + call(".getByRole", quote(role), object("name: "+w.pattern(part.Pattern, part.Flags)))
	case part.Name != nil:
		return call("getByRole", scope, quote(role), object("name: "+w.text(*part.Name), when(part.Exact, "exact: true"), when(wanted == all, "all: true")))
	}
	return scope + call(".getByRole", quote(role))
}

// css writes a selector as a chain, with a filter for each :has-text(). One that is nested, or in a list, stays as it is.
func (w *writer) css(scope, selector string, wanted need, isScope bool) string {
	at := hasText.FindStringSubmatchIndex(selector)
	outside := brackets.ReplaceAllString(hasText.ReplaceAllString(selector, ""), "")
	if at == nil || strings.Contains(outside, ",") || strings.Count(selector[:at[0]], "(") > strings.Count(selector[:at[0]], ")") {
		if at != nil && strings.Contains(selector, "(/") {
			w.lack("Playwright's :has-text() takes no pattern")
		}
		selector = strings.ReplaceAll(selector, ":contains(", ":has-text(")
		// An id names one element, and an action waits until that is visible.
		if soleID.MatchString(selector) && wanted != all {
			return scope + call(".locator", w.selector(selector))
		}
		return w.selected(scope, w.selector(selector), wanted, isScope)
	}
	before, argument, after := selector[:at[0]], selector[at[2]:at[3]], selector[at[1]:]
	// In li:has-text("a"):has-text("b"), the second filters the same element.
	tail := sameCompound.FindString(after)
	if hasText.MatchString(tail) {
		tail = ""
		after = ":scope" + after
	}
	if before == "" || strings.ContainsAny(before[len(before)-1:], " >+~") {
		before += "*"
	}
	if before+tail != ":scope" {
		scope += call(".locator", w.selector(before+tail))
	}
	scope += w.showing(w.soughtBy(argument))
	if after = strings.TrimSpace(after[len(tail):]); after == "" {
		return scope + when(!isScope, visibleOnly)
	}
	return w.css(scope, after, wanted, isScope)
}

// soughtBy writes the pattern for the argument of :has-text().
func (w *writer) soughtBy(argument string) string {
	parts, err := verify.ParseTarget("text=" + argument)
	switch {
	case err != nil:
		w.lack(":has-text(%s) is not understood", argument)
		return ""
	case parts[0].Pattern != "":
		return w.pattern(parts[0].Pattern, parts[0].Flags)
	}
	return call("words", w.text(parts[0].Value), `"i"`, "true")
}

func (w *writer) selected(scope, selector string, wanted need, isScope bool) string {
	if wanted == oneOrHidden {
		return call("preferVisible", scope, selector)
	}
	// A wrapper with no box of its own is not visible, though what it holds is.
	return scope + call(".locator", selector) + when(!isScope, visibleOnly)
}

func (w *writer) pattern(source, flags string) string {
	written, err := w.regexp(source, flags)
	if err != nil {
		w.lack("%v", err)
	}
	return written
}

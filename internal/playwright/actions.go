package playwright

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"tabproof/internal/flow"
	"tabproof/verify"
)

// action returns the statements that send a step's input, without their "await". target is the step's locator, or "".
func (w *writer) action(s flow.Step, target string) []string {
	value := *cmp.Or(s.Value, new(""))
	on := func(method string, arguments ...string) []string {
		return []string{target + "." + call(method, arguments...)}
	}
	keys := func(method string, arguments ...string) string {
		return w.page + ".keyboard." + call(method, arguments...)
	}
	focus := slices.DeleteFunc([]string{call("focusEnd", target)}, func(string) bool { return target == "" })
	switch s.Action {
	case verify.ActionClick:
		return w.click(s, target)
	case verify.ActionHover:
		return []string{w.moveTo(target, s.At)}
	case verify.ActionFill:
		return on("fill", w.text(value))
	case verify.ActionClear:
		return on("clear")
	case verify.ActionFocus:
		return on("focus")
	case verify.ActionType:
		return append(focus, keys("type", w.text(value)))
	case verify.ActionPaste:
		return append(focus, call("paste", w.page, w.text(value), target))
	case verify.ActionPress:
		return append(focus, w.press(s, value))
	case verify.ActionSelect:
		if len(s.Values) == 0 {
			s.Values = []string{value}
		}
		return []string{call("choose", target, array(s.Values, w.text))}
	case verify.ActionCheck, verify.ActionUncheck:
		return []string{call("setChecked", target, fmt.Sprint(s.Action == verify.ActionCheck))}
	case verify.ActionScroll:
		return w.scroll(s, target, strings.TrimSuffix(strings.ToLower(strings.TrimSpace(value)), "px"))
	case verify.ActionDrag:
		return w.drag(s, target)
	case verify.ActionUpload:
		return []string{call("upload", target, array(s.Files, w.file))}
	case verify.ActionOpen:
		url := w.address(value)
		w.began = cmp.Or(w.began, url)
		return []string{w.page + call(".goto", url)}
	case verify.ActionBack:
		return []string{w.page + ".goBack()"}
	case verify.ActionForward:
		return []string{w.page + ".goForward()"}
	case verify.ActionReload:
		return []string{w.page + ".reload()"}
	}
	w.lack("Playwright has no action like %s", s.Action)
	return nil
}

// address writes the URL that an open, or a stored check, names.
func (w *writer) address(text string) string {
	text = strings.TrimSpace(text)
	if plan, err := verify.Compile(verify.Step{Action: verify.ActionOpen, Value: &text}); err == nil && !w.in(text[:min(len(text), 7)]) {
		text = plan.Value // A bare host has its scheme now.
	}
	switch {
	case strings.HasPrefix(text, "#") || strings.HasPrefix(text, "?"):
		return "new URL(" + w.url(text) + ", " + w.page + ".url()).href"
	case w.site != "" && strings.HasPrefix(text+"/", w.site+"/"):
		text = cmp.Or(text[len(w.site):], "/")
	case w.flow.Site != "" && w.flow.Site != w.site && strings.HasPrefix(text, "/"):
		return w.url(w.flow.Site + text) // A used flow of another site stays there.
	}
	if strings.Contains(text, "://") && !w.in(text) {
		return quote(text)
	}
	return call("address", w.url(text))
}

// url escapes the values in an address: any in its query, and in its path a text that was read from a page.
func (w *writer) url(text string) string {
	return w.template(text, func(before, value string) string {
		saved, isSaved := w.saved[value]
		return when(!saved.inAddress && (strings.Contains(before, "?") || isSaved && before != ""), "encodeURIComponent")
	})
}

// file writes a path that is relative to the flow's file, so that it holds from where the test is written.
func (w *writer) file(path string) string {
	if w.flow.File != "" && w.options.Folder != "" && !filepath.IsAbs(path) && !w.in(path[:min(len(path), 7)]) {
		whole, flowErr := filepath.Abs(w.flow.Beside(path))
		folder, folderErr := filepath.Abs(w.options.Folder)
		if relative, err := filepath.Rel(folder, whole); cmp.Or(flowErr, folderErr, err) == nil {
			path = relative
		}
	}
	return call("nearby", w.text(filepath.ToSlash(path)))
}

func modifierKeys(names []string) []string {
	if len(names) == 0 {
		return nil
	}
	// The flow's validation has parsed them.
	chord, _ := verify.ParseChord(strings.Join(names, "+") + "+a")
	return playwrightModifiers(chord)
}

func playwrightModifiers(chord verify.Chord) []string {
	if i := slices.Index(chord.Modifiers, verify.Mod); i >= 0 {
		chord.Modifiers[i] = "ControlOrMeta"
	}
	return chord.Modifiers
}

func (w *writer) press(s flow.Step, key string) string {
	if w.in(key) {
		return w.page + call(".keyboard.press", w.text(strings.Join(append(modifierKeys(s.Modifiers), key), "+")))
	}
	chord, _ := verify.ParseChord(strings.Join(append(slices.Clone(s.Modifiers), key), "+"))
	switch {
	case chord.Key == "F5" && len(chord.Modifiers) == 0: // Playwright's keys never reach the browser's own shortcuts.
		return w.page + ".reload()"
	case chord.Code == "" && utf8.RuneCountInString(chord.Key) == 1 && len(chord.Modifiers) == 0: // A US keyboard lacks it.
		return w.page + call(".keyboard.type", quote(chord.Key))
	case chord.Code == "" || chord.KeyCode > 123 && chord.KeyCode <= 135:
		w.lack("Playwright's keyboard has no %s", chord.Key)
	case chord.Key == " ":
		chord.Key = "Space"
	}
	return w.page + call(".keyboard.press", quote(strings.Join(append(playwrightModifiers(chord), chord.Key), "+")))
}

// point writes the x and the y of "X,Y".
func (w *writer) point(at string) (x, y string) {
	x, y, found := strings.Cut(strings.ReplaceAll(at, "px", ""), ",")
	if !found {
		w.lack("one parameter stands for both numbers of a point; give each its own")
	}
	return w.number(x), w.number(y)
}

func (w *writer) position(member, at string) string {
	if at == "" {
		return ""
	}
	x, y := w.point(at)
	return member + ": " + object("x: "+x, "y: "+y)
}

func (w *writer) moveTo(target, at string) string {
	if target != "" {
		return target + call(".hover", object(w.position("position", at)))
	}
	x, y := w.point(at)
	return w.page + call(".mouse.move", x, y)
}

func (w *writer) click(s flow.Step, target string) (statements []string) {
	held := modifierKeys(s.Modifiers)
	method, button := "click", when(s.Button != "" && s.Button != "left", "button: "+quote(s.Button))
	if s.Count == 2 {
		method = "dblclick"
	}
	count := when(s.Count > 2, fmt.Sprint("clickCount: ", s.Count))
	if target != "" {
		modifiers := when(len(held) > 0, "modifiers: "+array(held, quote))
		return []string{target + call("."+method, object(button, count, modifiers, w.position("position", s.At)))}
	}
	x, y := w.point(s.At)
	statements = []string{w.page + call(".mouse."+method, x, y, object(button, count))}
	for _, key := range held {
		statements = slices.Concat([]string{w.page + call(".keyboard.down", quote(key))}, statements, []string{w.page + call(".keyboard.up", quote(key))})
	}
	return statements
}

func (w *writer) scroll(s flow.Step, target, move string) []string {
	switch {
	case move == "":
		return []string{target + ".scrollIntoViewIfNeeded()"}
	case s.At == "":
		return []string{call("scroll", cmp.Or(target, w.page+`.locator(":root")`), w.text(move))}
	}
	turns := map[string]string{"up": "0, -600", "down": "0, 600", "left": "-600, 0", "right": "600, 0", "top": "0, -1e6", "bottom": "0, 1e6"}
	turn, isNamed := turns[move]
	if !isNamed {
		turn = "0, " + w.number(move)
	}
	return []string{w.moveTo(target, s.At), w.page + call(".mouse.wheel", turn)}
}

func (w *writer) drag(s flow.Step, target string) []string {
	to := target
	if s.To != "" {
		to = w.locator(s.To, one)
	}
	if target == "" {
		// A page takes the first move for the start of the drag, and only the second for where it is going.
		return []string{w.moveTo("", s.At), w.page + ".mouse.down()", w.moveTo(to, s.ToAt), w.moveTo(to, s.ToAt), w.page + ".mouse.up()"}
	}
	return []string{target + call(".dragTo", to, object(w.position("sourcePosition", s.At), w.position("targetPosition", s.ToAt), "steps: 10"))}
}

package program

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"tabproof/desktop"
	"tabproof/verify"
)

// finding is a reading, and the elements that it was read from. Whether those are self-changing
// decides the cause of a change in the reading.
type finding struct {
	verify.Reading
	sources []*element
}

// probe reads one probe from a view.
func (w *watch) probe(v *view, probe verify.Probe) finding {
	var matches []*element
	switch {
	case probe.Read == "title":
		if front := v.front(); front != nil {
			return finding{verify.Reading{Value: front.name}, []*element{front}}
		}
		return finding{Reading: verify.Reading{Missing: true}}
	case probe.Subject:
		if e := v.byID[w.target]; e != nil {
			matches = []*element{e}
		}
	case probe.Of == nil:
		return occurrences(v.elements, nil, probe.Arg, v.cut)
	default:
		matches = w.program.find(v, probe.Of)
	}
	f := finding{verify.Reading{Count: len(matches)}, matches}
	cut := v.cut || slices.ContainsFunc(v.elements, func(e *element) bool { return e.Cut && len(e.inside) > 0 })
	switch {
	case cut && !probe.Subject && (len(matches) == 0 || probe.Read == "count"):
		f.Problem = partlyRead
	case probe.Read == "count":
	case len(matches) == 0:
		f.Missing = true
	case probe.Read == verify.ReadOccurrences:
		var scope []*element
		for _, e := range matches {
			scope = append(scope, e.tree()...)
		}
		return occurrences(distinct(scope), matches, probe.Arg, false)
	case probe.Read == "texts":
		for _, e := range matches {
			f.Values, f.sources = append(f.Values, e.namedText()), append(slices.Clip(f.sources), e.inside...)
		}
	case probe.Read == "visible":
		f.Value = "true"
	case len(matches) > 1:
		f.Problem = fmt.Sprintf("%d elements match", len(matches))
	default:
		f.sources = matches[0].tree()
		w.readElement(matches[0], probe, &f.Reading)
	}
	return f
}

// partlyRead is the problem of a reading from a tree that was too large to read whole. Without it,
// no_text would hold for a row that lies in the unread part.
const partlyRead = "the program shows more than is read at once, and the part that was read lacks it"

func (w *watch) readElement(e *element, probe verify.Probe, r *verify.Reading) {
	switch probe.Read {
	case "text", "value":
		switch field := e.field(); {
		case field.Password:
			w.readPassword(field, r)
		case field.holdsText() && field.Cut:
			r.Value, r.Problem = field.Text, "it holds more text than is read at once"
		case field.holdsText():
			r.Value = field.Text
		case probe.Read == "text":
			if r.Value = e.content(); slices.ContainsFunc(e.tree(), func(e *element) bool { return e.Cut }) {
				r.Problem = "it holds more than is read at once; use a text check"
			}
		case e.Role == "slider" && w.wroteNumber(e):
			r.Value = w.plan.Value // 7.50 was taken as 7.5
		case e.Role == "combobox" || e.Value != "":
			r.Value = e.Value
		case e.Selects():
			r.Value = strings.Join(e.chosen(), ", ")
		default:
			r.Problem = fmt.Sprintf("a %s has no value; read its text", cmp.Or(e.Role, "group"))
		}
	case verify.ReadChosen:
		r.Values = e.chosen()
		r.Value = strings.Join(r.Values, ", ")
	case "enabled":
		r.Value = strconv.FormatBool(e.Is(desktop.Enabled))
	case "focused":
		r.Value = strconv.FormatBool(e.holdsFocus())
	case "checked":
		if r.Value = strconv.FormatBool(e.Is(desktop.Checked)); e.Is(desktop.Mixed) {
			r.Value = "mixed"
		} else if !e.has(isToggle) && e.Role != "button" {
			r.Problem = fmt.Sprintf("a %s cannot be checked", cmp.Or(e.Role, "group"))
		}
	}
}

// filled reports whether this step has sent its value to e.
func (w *watch) filled(e *element) bool {
	return w.acted && w.plan.Action == verify.ActionFill && e.ID == w.own
}

func (w *watch) wroteNumber(e *element) bool {
	want, err := strconv.ParseFloat(strings.TrimSpace(w.plan.Value), 64)
	got, _ := strconv.ParseFloat(e.Value, 64)
	return w.filled(e) && err == nil && got == want
}

// readPassword goes by length, since a program shows a password only as bullets. A field that this
// step filled, and that holds as many characters, is taken to hold the value.
func (w *watch) readPassword(e *element, r *verify.Reading) {
	r.Secret = true
	switch {
	case e.Text == "":
	case w.filled(e) && utf8.RuneCountInString(e.Text) == utf8.RuneCountInString(w.plan.Value):
		r.Value = w.plan.Value
	default:
		r.Value, r.Problem = e.Text, "a program does not show a password's value"
	}
}

// chosen lists a combo box's option, or the selected items inside the element.
func (e *element) chosen() []string {
	if e.Role == "combobox" {
		return []string{cmp.Or(e.Value, e.field().Text)}
	}
	var names []string
	for _, item := range e.inside {
		if item.Is(desktop.Selected) && item.name != "" {
			names = append(names, item.name)
		}
	}
	return names
}

// namedText is the element's text for a check whose of names it. Only then does a field's content
// count, or typing "Saved" into any field would meet {"text":"Saved"}.
func (e *element) namedText() string {
	if field := e.field(); field.holdsText() && !field.Password {
		return squeeze(field.Text)
	}
	return e.content()
}

// occurrences counts want in the text of scope. Typed text counts only in the
// elements that the check named.
func occurrences(scope, named []*element, want string, cut bool) finding {
	var all strings.Builder
	var parts []*element
	var starts []int
	for _, e := range scope {
		text := e.text
		if e.field().holdsText() && slices.Contains(named, e) {
			text = e.namedText()
		}
		if cut = cut || e.Cut && (text != "" || !e.holdsText()); text != "" {
			parts, starts = append(parts, e), append(starts, all.Len())
			all.WriteString(verify.Normalize(text) + " ")
		}
	}
	want = verify.Normalize(want)
	var f finding
	whole := all.String()
	for _, at := range wordIndexes(whole, want) {
		first, _ := slices.BinarySearch(starts, at+1)
		end, _ := slices.BinarySearch(starts, at+len(want))
		f.Count, f.sources = f.Count+1, append(f.sources, parts[first-1:end]...)
		if f.Count <= verify.MaxListed {
			// A negation counts only in the labels that the match itself touches.
			from, to := starts[first-1], len(whole)
			if end < len(starts) {
				to = starts[end]
			}
			f.Found = append(f.Found, verify.OccurrenceAt(whole[from:to-1], at-from, at-from+len(want)))
		}
	}
	switch {
	case f.Count > 0:
	case cut:
		f.Problem = partlyRead
	default:
		f.Value = nearest(parts, want)
	}
	return f
}

// wordIndexes finds want in text, but not inside a longer word or number.
func wordIndexes(text, want string) []int {
	var found []int
	for from := 0; want != ""; {
		i := strings.Index(text[from:], want)
		if i < 0 {
			break
		}
		at := from + i
		end := at + len(want)
		if begins, ends := verify.WordEdges(text, at, end); !begins || !ends {
			from = at + 1
		} else {
			found, from = append(found, at), end
		}
	}
	return found
}

// nearest returns the text that shares most with want, to show in its place.
func nearest(parts []*element, want string) (text string) {
	best := 0
	for _, e := range parts {
		score := 0
		for word := range strings.FieldsSeq(want) {
			if stem := []rune(word); containsFold(e.text, string(stem[:min(len(stem), 4)])) {
				score += 2
			}
		}
		if score > 0 && !e.has(isControl|isWindow) {
			score++
		}
		if score > best {
			best, text = score, clip(e.text)
		}
	}
	return text
}

// sameReading ignores the nearest text of a count of occurrences, which is only shown in the
// reply.
func sameReading(probe verify.Probe, a, b verify.Reading) bool {
	return a.Missing == b.Missing && a.Count == b.Count && a.Problem == b.Problem && slices.Equal(a.Values, b.Values) &&
		slices.Equal(a.Found, b.Found) && (a.Value == b.Value || probe.Read == verify.ReadOccurrences)
}

package sweep

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"golang.org/x/text/width"

	"tabproof/internal/junit"
	"tabproof/verify"
)

// maxLabelColumns bounds the column of names, so that one long name does not push all details right.
const maxLabelColumns = 32

var looks = map[Status]struct{ mark, color string }{
	OK: {"✓", "\x1b[32m"}, Broken: {"✗", "\x1b[31m"}, Unsure: {"⚠", "\x1b[33m"},
}

// Label names the button for a person.
func (b Button) Label() string {
	label := cmp.Or(b.Name, "(no name) "+plain(b.Target))
	if b.Row != "" {
		label += " in " + b.Row
	}
	return label
}

// Line is the button's outcome in brief, such as "✗ Save: page_error".
func (b Button) Line() string {
	return looks[b.Status].mark + " " + verify.Clip(b.Label(), maxName) + ": " + b.Reason
}

// Text is the report for a terminal: a line a button, with the broken ones
// last, where the eye ends up.
func (r Report) Text(color bool) string {
	paint := func(code, text string) string {
		if !color {
			return text
		}
		return code + text + "\x1b[0m"
	}
	const dim = "\x1b[2m"
	labels := 0
	for _, b := range r.Buttons {
		if n := columns(b.Label()); n <= maxLabelColumns {
			labels = max(labels, n)
		}
	}

	var out strings.Builder
	fmt.Fprintf(&out, "%s\n\n", r.URL)
	for _, status := range []Status{OK, Unsure, Broken} {
		for _, b := range r.Buttons {
			if b.Status != status {
				continue
			}
			detail := cmp.Or(b.Detail, b.Reason)
			if status == OK {
				detail = paint(dim, detail)
			}
			padding := strings.Repeat(" ", max(0, labels-columns(b.Label())))
			head := paint(looks[status].color, fmt.Sprintf("%s %-6s", looks[status].mark, status))
			fmt.Fprintf(&out, "%s  %s%s  %s\n", head, b.Label(), padding, detail)
		}
	}
	for _, line := range r.Late {
		fmt.Fprintf(&out, "%s  %s\n", paint(looks[Unsure].color, "⚠ late  "), line)
	}
	if len(r.Buttons) > 0 {
		out.WriteString("\n")
	}

	took := (time.Duration(r.Cost.ElapsedMS) * time.Millisecond).Seconds()
	fmt.Fprintf(&out, "%d ok, %d broken, %d unsure", r.OK, r.Broken, r.Unsure)
	if r.Omitted > 0 {
		fmt.Fprintf(&out, ", %d left out", r.Omitted)
	}
	fmt.Fprintf(&out, " in %.1f s\n", took)
	if r.terminalHint != "" {
		out.WriteString(r.terminalHint + "\n")
	}
	return out.String()
}

// columns is how wide text is in a terminal.
func columns(text string) (n int) {
	for _, r := range text {
		n++
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			n++
		}
	}
	return n
}

// Cases gives a JUnit case for each button: a broken one fails, and an unsure one is skipped.
func (r Report) Cases() []junit.Case {
	cases := make([]junit.Case, len(r.Buttons))
	seen := map[string]int{}
	for i, b := range r.Buttons {
		c := junit.Case{Name: b.Label(), Time: b.took, Output: "target: " + b.Target}
		// CI systems merge the cases that share a name.
		if seen[c.Name]++; seen[c.Name] > 1 {
			c.Name += fmt.Sprintf(" (%d)", seen[c.Name])
		}
		switch b.Status {
		case Broken:
			c.Failure, c.Type, c.Detail = b.Detail, b.Reason, b.Detail
		case Unsure:
			c.Skipped = strings.TrimSuffix(b.Reason+": "+b.Detail, ": ")
		case OK:
		}
		cases[i] = c
	}
	return cases
}

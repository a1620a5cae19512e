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

// leftOutWords finish "3 …" for each reason to leave something out, in the order of a report.
var leftOutWords = []struct{ why, words string }{
	{leftLimit, "past the page limit"}, {leftUnfinished, "not reached yet"}, {leftSignIn, "behind a sign-in"}, {leftRisky, "risky"},
	{leftSameKind, "of a kind already seen"}, {leftFile, "not HTML"}, {leftOtherOrigin, "on another origin"},
	{leftRepeated, "tested on an earlier page"}, {leftAlike, "like those of earlier rows"}, {leftTooMany, "past the most that a page may have"},
}

// leftOutLines say how many pages and buttons were left out, and why.
func (r Report) leftOutLines() (lines []string) {
	line := func(what string, counts map[string]int) string {
		total, parts := 0, []string{}
		for _, reason := range leftOutWords {
			if n := counts[reason.why]; n > 0 {
				total, parts = total+n, append(parts, fmt.Sprint(n, " ", reason.words))
			}
		}
		return strings.TrimSuffix(fmt.Sprintf("%s left out: %d (%s)", what, total, strings.Join(parts, ", ")), " ()")
	}
	switch {
	case r.Site != nil:
		return []string{line("Pages", r.LeftOut.Pages), line("Buttons", r.LeftOut.Buttons)}
	case r.Omitted+r.Remaining > 0:
		return []string{line("Buttons", map[string]int{leftTooMany: r.Omitted, leftUnfinished: r.Remaining})}
	}
	return nil
}

func (p Page) problem() string { return fmt.Sprintf("%s; linked from %s", p.Error, p.From) }

// painter colours text, or leaves it as it is.
type painter bool

func (color painter) paint(code, text string) string {
	if !color {
		return text
	}
	return code + text + "\x1b[0m"
}

func (color painter) status(status Status) string {
	return color.paint(looks[status].color, fmt.Sprintf("%s %-6s", looks[status].mark, status))
}

// Text is the report for a terminal: a line a button, with the broken ones, and
// the pages that have them, last, where the eye ends up.
func (r Report) Text(color bool) string {
	var out strings.Builder
	if r.Site == nil {
		fmt.Fprintf(&out, "%s\n\n%s", r.URL, painter(color).buttons(r.Buttons))
	} else {
		for _, broken := range []bool{false, true} {
			for _, p := range r.Pages {
				if broken == (p.Broken > 0 || p.Error != "") {
					out.WriteString(painter(color).page(p))
				}
			}
		}
	}
	for _, line := range r.Late {
		fmt.Fprintf(&out, "%s  %s\n", painter(color).paint(looks[Unsure].color, "⚠ late  "), line)
	}
	if r.Site == nil && len(r.Buttons) > 0 || len(r.Late) > 0 {
		out.WriteString("\n")
	}

	fmt.Fprintf(&out, "%d ok, %d broken, %d unsure", r.OK, r.Broken, r.Unsure)
	switch {
	case r.Site == nil && r.Omitted+r.Remaining > 0:
		fmt.Fprintf(&out, ", %d left out", r.Omitted+r.Remaining)
	case r.Site != nil && len(r.Pages) == 1:
		out.WriteString(" on 1 page")
	case r.Site != nil:
		fmt.Fprintf(&out, " on %d pages", len(r.Pages))
		if r.FailedPages > 0 {
			fmt.Fprintf(&out, ", of which %d did not load,", r.FailedPages)
		}
	}
	fmt.Fprintf(&out, " in %.1f s\n", (time.Duration(r.Cost.ElapsedMS) * time.Millisecond).Seconds())
	for _, line := range r.refusedLines() {
		out.WriteString(line + "\n")
	}
	if r.Site != nil {
		out.WriteString(strings.Join(r.leftOutLines(), "\n") + "\n")
	}
	if r.terminalHint != "" {
		out.WriteString(r.terminalHint + "\n")
	}
	return out.String()
}

const dim = "\x1b[2m"

func (color painter) page(p Page) string {
	lines := color.buttons(p.buttons)
	if p.Error != "" {
		lines = fmt.Sprintf("%s  %s\n", color.status(Broken), p.problem())
	}
	return fmt.Sprintf("%s\n%s\n", p.URL, cmp.Or(lines, color.paint(dim, "  no button to test")+"\n"))
}

func (color painter) buttons(buttons []Button) string {
	labels := 0
	for _, b := range buttons {
		if n := columns(b.Label()); n <= maxLabelColumns {
			labels = max(labels, n)
		}
	}
	var out strings.Builder
	for _, status := range []Status{OK, Unsure, Broken} {
		for _, b := range buttons {
			if b.Status != status {
				continue
			}
			detail := cmp.Or(b.Detail, b.Reason)
			if status == OK {
				detail = color.paint(dim, detail)
			}
			padding := strings.Repeat(" ", max(0, labels-columns(b.Label())))
			fmt.Fprintf(&out, "%s  %s%s  %s\n", color.status(status), b.Label(), padding, detail)
		}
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
// A page of a site is a class, with a case for its load. A skipped case says what was left out.
func (r Report) Cases() []junit.Case {
	cases := make([]junit.Case, len(r.Buttons))
	seen := map[string]int{}
	for i, b := range r.Buttons {
		c := junit.Case{Name: b.Label(), Class: b.Page, Time: b.took, Output: "target: " + b.Target}
		// CI systems merge the cases that share a name.
		if key := b.Page + " " + c.Name; seen[key] > 0 {
			seen[key]++
			c.Name += fmt.Sprintf(" (%d)", seen[key])
		} else {
			seen[key] = 1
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
	if r.Site != nil {
		for _, p := range r.Pages {
			c := junit.Case{Name: "the page loads", Class: p.URL, Time: p.took}
			if p.Error != "" {
				c.Failure, c.Type, c.Detail = p.Error, verify.PageError, p.problem()
			}
			cases = append(cases, c)
		}
	}
	if lines := r.leftOutLines(); lines != nil {
		cases = append(cases, junit.Case{Name: "left out", Skipped: strings.Join(lines, ". ")})
	}
	if r.Stopped != "" {
		cases = append(cases, junit.Case{Name: "the sweep finishes", Error: r.terminalHint, Type: r.Stopped})
	}
	return cases
}

// Package outline writes the outline of a page or a program, and numbers its refs.
package outline

import (
	"fmt"
	"strconv"
	"strings"

	"tabproof/verify"
)

// Limits on the elements in one outline.
const (
	DefaultLimit = 80
	maxLimit     = 200
)

// Options are the arguments of a snapshot.
type Options struct {
	Target     string `json:"target,omitempty"`
	Mode       string `json:"mode,omitempty"`
	Candidates bool   `json:"candidates,omitempty"`
	Query      string `json:"query,omitempty"`
	Limit      int    `json:"limit,omitempty"`
	Offset     int    `json:"offset,omitempty"`
}

// Normalize validates the options and fills in the limit.
func (o *Options) Normalize() error {
	if o.Mode != "" && o.Mode != "controls" && o.Mode != "form" {
		return verify.Errorf(verify.BadArgument, "mode is %q; use controls or form", o.Mode)
	}
	if o.Limit < 0 || o.Offset < 0 {
		return verify.Errorf(verify.BadArgument, "limit and offset cannot be negative")
	}
	if o.Limit == 0 {
		o.Limit = DefaultLimit
	}
	o.Limit = min(o.Limit, maxLimit)
	return nil
}

// Line is one element, or a heading, alert or text that gives context.
type Line struct {
	Role string `json:"role"`
	Name string `json:"name,omitempty"`
	// Ref is the number of the element's ref, or 0 for none.
	Ref int `json:"ref,omitempty"`
	// States are written as they are, so page text in them must be quoted.
	States []string `json:"states,omitempty"`
	// Row is the text beside an element that its name does not tell apart.
	Row   string `json:"row,omitempty"`
	Depth int    `json:"depth,omitempty"`
}

// String gives a line such as `button "Pay" [e4] disabled`, without indent.
func (l Line) String() string {
	words := []string{l.Role}
	if l.Name != "" {
		words = append(words, strconv.Quote(l.Name))
	}
	if l.Ref != 0 {
		words = append(words, fmt.Sprintf("[e%d]", l.Ref))
	}
	words = append(words, l.States...)
	if l.Row != "" {
		words = append(words, "in", strconv.Quote(l.Row))
	}
	// Whatever a page puts in a role or a state, an element stays on one line.
	return strings.Map(func(r rune) rune {
		if r < ' ' || r >= 0x7f && r <= 0x9f {
			return ' '
		}
		return r
	}, strings.Join(words, " "))
}

// Write gives an outline: the header, the lines that start at offset, and how
// to get the rest of the total.
func Write(header string, lines []Line, offset, total int) string {
	const maxDepth = 4
	var b strings.Builder
	b.WriteString(header)
	for _, line := range lines {
		b.WriteString("\n" + strings.Repeat(" ", max(0, min(line.Depth, maxDepth))) + line.String())
	}
	if next := offset + len(lines); next < total {
		fmt.Fprintf(&b, "\n… %d more: use offset %d, or narrow with query or target", total-next, next)
	} else if len(lines) == 0 {
		fmt.Fprintf(&b, "\n(nothing to list at offset %d; %d in all)", offset, total)
	}
	return b.String()
}

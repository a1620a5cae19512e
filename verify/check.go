package verify

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// check is a compiled Check. It has a probe, or else an event to look for.
type check struct {
	label string
	probe int // index into Plan.Probes, or -1
	holds func(Reading) bool

	event   string // request, dialog, download or new_tab
	method  string
	pattern string
	status  int

	// words is the text that it looks for, normalised, if a negation can undo that.
	words string

	// redacted stands in for label when the reading is a password.
	redacted string

	absence  bool // it holds when something is not there
	presence bool // it may be met by a toast
	counts   bool // its reading counts occurrences of a text
	own      bool // the action's built-in check
	ofValue  bool // it reads the state that the action sets, so it may already hold
}

var plainReads = []string{"text", "texts", "value", "count", "visible", "enabled", "checked", "focused", "title", "url"}

// ParseRead parses the of and read of a check into a probe.
func ParseRead(of, read string) (Probe, error) {
	name, arg, hasArg := strings.Cut(cmp.Or(read, "text"), ":")
	probe := Probe{Read: name, Arg: strings.TrimSpace(arg)}
	takesArg := name == "attr" || name == "js" || name == "fetch"
	if takesArg && probe.Arg == "" || !takesArg && (hasArg || !slices.Contains(plainReads, name)) {
		return Probe{}, Errorf(BadArgument, "read %q is not known; use %s, attr:NAME, js:CODE or fetch:PATH",
			read, strings.Join(plainReads, ", "))
	}
	var err error
	if of != "" {
		probe.Of, err = ParseTarget(of)
	}
	return probe, err
}

// NeedsElement reports whether the probe's read has no meaning without one.
func (p Probe) NeedsElement() bool {
	return !slices.Contains([]string{"title", "url", "js", "fetch", ReadOccurrences}, p.Read)
}

// AddChecks compiles checks into the plan, after those that it has. One that an
// earlier call added is left out, so a step can be resumed again and again with the same checks.
func (p *Plan) AddChecks(checks []Check) error {
	if len(checks) > maxChecks {
		return Errorf(BadArgument, "expect has %d checks; give at most %d", len(checks), maxChecks)
	}
	// A copied plan must not share what is appended here.
	p.checks, p.Probes, p.asked = slices.Clip(p.checks), slices.Clip(p.Probes), slices.Clip(p.asked)
	p.Stored = slices.Clone(p.Stored)
	earlier, earlierPages := p.asked, len(p.Stored)
	for i, c := range checks {
		if slices.ContainsFunc(earlier, func(known Check) bool { return reflect.DeepEqual(known, c) }) {
			continue
		}
		if len(p.asked) == maxResumedChecks {
			return Errorf(BadArgument, "the step that this resumes has %d checks already; repeat some of those, or give none", len(earlier))
		}
		add := p.addCheck
		if c.Stored != "" {
			add = func(c Check) error { return p.addStored(c, earlierPages) }
		}
		if err := add(c); err != nil {
			return Errorf(BadArgument, "check %d: %v", i+1, err)
		}
		p.asked = append(p.asked, c)
	}
	return nil
}

// Events lists the kinds of event that the checks look for: request, dialog,
// download and new_tab.
func (p *Plan) Events() []string {
	var events []string
	for _, c := range p.checks {
		if c.event != "" {
			events = append(events, c.event)
		}
	}
	return events
}

// addCheck adds every condition that c holds: {"text":…,"url":…} is two.
func (p *Plan) addCheck(c Check) error {
	before := len(p.checks)
	if err := cmp.Or(p.addText(c.Text, c.Of, true), p.addText(c.NoText, c.Of, false), p.addURL(c.URL),
		p.addRequest(c), p.addComparison(c)); err != nil {
		return err
	}
	for _, e := range c.operands("event") {
		if e.name != "request" {
			p.checks = append(p.checks, check{label: fmt.Sprintf("%s %q", e.name, e.text), probe: -1, event: e.name, pattern: e.text})
		}
	}
	if len(p.checks) == before {
		return Errorf(BadArgument, "it is empty; give text, no_text, url, request, dialog, download, new_tab, or of and read with an operator")
	}
	return nil
}

func (p *Plan) add(c check, probe Probe) {
	c.probe = len(p.Probes)
	p.checks, p.Probes = append(p.checks, c), append(p.Probes, probe)
}

func (p *Plan) addText(text *string, of string, present bool) (err error) {
	if text == nil {
		return nil
	}
	if Normalize(*text) == "" {
		return Errorf(BadArgument, "its text is empty, so it would say nothing; give the words to look for")
	}
	c := check{label: fmt.Sprintf("text %q", *text), presence: present, absence: !present, counts: present}
	c.holds = func(r Reading) bool { return !r.Missing && r.Problem == "" && (r.Count > 0) == present }
	if !present {
		c.label = "no_" + c.label
	} else {
		c.words = Normalize(*text)
	}
	probe := Probe{Read: ReadOccurrences, Arg: *text}
	if of != "" {
		c.label += " in " + of
		probe.Of, err = ParseTarget(of)
	}
	p.add(c, probe)
	return err
}

func (p *Plan) addURL(pattern *string) error {
	if pattern == nil {
		return nil
	}
	if *pattern == "" {
		return Errorf(BadArgument, "its url is empty, so it would always hold; give a part of the URL")
	}
	holds := func(r Reading) bool { return urlContains(r.Value, *pattern) }
	p.add(check{label: fmt.Sprintf("url %q", *pattern), holds: holds}, Probe{Read: "url"})
	return nil
}

var methodPattern = lazily(`(?i)^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)(?:\s+|$)`)

func (p *Plan) addRequest(c Check) error {
	switch {
	case c.Request == nil && c.Status != 0:
		return Errorf(BadArgument, `status goes with request, as in {"request":"POST /api/save","status":200}`)
	case c.Request == nil:
		return nil
	case strings.TrimSpace(*c.Request) == "":
		return Errorf(BadArgument, `its request is empty; write it as "POST /api/save"`)
	case c.Status != 0 && (c.Status < 100 || c.Status > 599):
		return Errorf(BadArgument, "status %d is not an HTTP status", c.Status)
	}
	source := strings.TrimSpace(*c.Request)
	method, pattern := splitRequest(source)
	label := "request " + source
	if c.Status != 0 {
		label += fmt.Sprintf(" status %d", c.Status)
	}
	p.checks = append(p.checks, check{label: label, probe: -1, event: "request", status: c.Status,
		method: method, pattern: pattern})
	return nil
}

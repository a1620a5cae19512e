package verify

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Limits on a step.
const (
	MaxTimeoutMS = 120_000
	maxChecks    = 20
	// maxResumedChecks bounds a step's checks with all that are added as it is resumed.
	maxResumedChecks = 3 * maxChecks
	maxClicks        = 3
	maxValues        = 100
)

// Plan is a step that has been validated and parsed. With no Action
// it only waits for its checks, as browser_expect does.
type Plan struct {
	Action string
	// Target is empty when the action goes to the page or the focused element.
	Target Target
	// Anchors are other targets for the same element, tried when Target fails.
	Anchors   []Anchor
	To        Target
	Value     string
	Chord     Chord
	Button    string // left, middle or right
	Count     int
	Modifiers []string
	Files     []string
	// At and ToAt, if set, are the points of Step.At and Step.ToAt.
	At, ToAt *Offset
	// Values, if set, are all the options that a select is to have chosen. Value then lists them, for messages.
	Values []string
	// Accept and DialogText answer the dialogs that open during the step.
	Accept     bool
	DialogText string
	Input      string // auto, trusted or synthetic
	Strict     bool
	// SecretOrigin, if set, is the only origin that may be told the secrets in the plan.
	SecretOrigin string
	// Probes are what the tab must read, in the order of a Sample's readings.
	Probes []Probe
	// Stored holds the checks that are read in a copy of a page, and not in the tab.
	Stored []StoredPage

	// asked holds the checks as they were written, and checks the conditions compiled from them.
	asked  []Check
	checks []check
}

// Anchor is a spare target, with the spelling that a reply names it by.
type Anchor struct {
	Source string
	Target Target
}

// Compile validates a step before anything is done to a page. Its errors are
// of type *Error.
func Compile(s Step) (Plan, error) {
	traits := TraitsOf(s.Action)
	switch {
	case !traits.known():
		return Plan{}, unknownAction(s.Action)
	case traits.NeedsTarget && s.Target == "" && s.At == "":
		return Plan{}, Errorf(BadArgument, "%s needs a target: a ref from the outline, CSS, text=, label= or role=", s.Action)
	case traits.NeedsValue && s.Value == nil && len(s.Values) == 0, s.Action == ActionScroll && s.Value == nil && s.Target == "":
		return Plan{}, Errorf(BadArgument, "%s needs a value", s.Action)
	case s.Action == ActionDrag && s.To == "" && s.ToAt == "":
		return Plan{}, Errorf(BadArgument, "drag needs to: the target to drop on, or to_at: the point")
	case s.Action == ActionPaste && s.Value != nil && *s.Value == "":
		return Plan{}, Errorf(BadArgument, "paste needs a value; to empty a field, use clear")
	case s.Action == ActionUpload && len(s.Files) == 0:
		return Plan{}, Errorf(BadArgument, "upload needs files: a list of paths")
	case s.Value != nil && *s.Value != "" && traits.Sets == "checked":
		return Plan{}, Errorf(BadArgument, "%s takes no value; use check to tick and uncheck to clear", s.Action)
	}
	p := Plan{Action: s.Action, Files: s.Files, DialogText: s.DialogText, Strict: s.Strict}
	if s.Value != nil && s.Action != ActionClear {
		p.Value = *s.Value
	}
	for _, parse := range []func(Step) error{p.parseOptions, p.parseTargets, p.parsePoints, p.parseValues, p.parseValue} {
		if err := parse(s); err != nil {
			return Plan{}, err
		}
	}
	if err := p.AddChecks(s.Expect); err != nil {
		return Plan{}, err
	}
	p.addOwnCheck()
	p.addPasteProbe()
	return p, nil
}

// CheckTimeout rejects a timeout_ms that is out of range. Zero is the default.
func CheckTimeout(ms int) error {
	if ms < 0 || ms > MaxTimeoutMS {
		return Errorf(BadArgument, "timeout_ms is %d; give 1 to %d", ms, MaxTimeoutMS)
	}
	return nil
}

func (p *Plan) parseOptions(s Step) (err error) {
	p.Button, p.Input, p.Count = cmp.Or(s.Button, "left"), cmp.Or(s.Input, "auto"), cmp.Or(s.Count, 1)
	p.Accept = s.Dialog == "accept" || (s.Dialog == "" && s.DialogText != "")
	if p.Count < 1 || p.Count > maxClicks {
		return Errorf(BadArgument, "count is %d; give 1 to %d", s.Count, maxClicks)
	}
	p.Modifiers, err = parseModifiers(s.Modifiers)
	return cmp.Or(err, CheckTimeout(s.TimeoutMS),
		oneOf("button", p.Button, "left", "middle", "right"),
		oneOf("input", p.Input, "auto", "trusted", "synthetic"),
		oneOf("dialog", cmp.Or(s.Dialog, "dismiss"), "accept", "dismiss"))
}

func oneOf(name, value string, allowed ...string) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	return Errorf(BadArgument, "%s is %q; use one of %s", name, value, strings.Join(allowed, ", "))
}

func (p *Plan) parseTargets(s Step) (err error) {
	if s.Target != "" && !p.Navigates() {
		if p.Target, err = ParseTarget(s.Target); err != nil {
			return err
		}
	}
	if s.Action == ActionDrag && s.To != "" {
		p.To, err = ParseTarget(s.To)
	}
	return err
}

func (p *Plan) parseValues(s Step) error {
	switch {
	case len(s.Values) == 0:
	case s.Action != ActionSelect:
		return Errorf(BadArgument, "%s takes no values; only select does", s.Action)
	case p.Value != "":
		return Errorf(BadArgument, "give value for one option or values for several, not both")
	case len(s.Values) > maxValues:
		return Errorf(BadArgument, "values has %d options; give at most %d", len(s.Values), maxValues)
	default:
		p.Values, p.Value = s.Values, strings.Join(s.Values, ", ")
	}
	return nil
}

func (p *Plan) parseValue(Step) (err error) {
	switch p.Action {
	case ActionPress:
		p.Chord, err = ParseChord(strings.Join(append(slices.Clone(p.Modifiers), p.Value), "+"))
	case ActionScroll:
		p.Value = strings.TrimSuffix(strings.ToLower(strings.TrimSpace(p.Value)), "px")
		if _, notPixels := strconv.Atoi(p.Value); notPixels != nil && (p.Value != "" || p.Target == nil) {
			err = oneOf("value", p.Value, "up", "down", "left", "right", "top", "bottom", "a number of pixels")
		}
	case ActionOpen:
		p.Value, err = webAddress(p.Value)
	}
	return err
}

// webAddress accepts an http, https or file URL, a path, or a bare host as people
// type it into an address bar.
func webAddress(source string) (string, error) {
	address := strings.TrimSpace(source)
	if strings.HasPrefix(address, "/") || strings.HasPrefix(address, "#") || strings.HasPrefix(address, "?") {
		return address, nil
	}
	if u, err := url.Parse(address); err == nil && u.Scheme == "file" && strings.HasPrefix(u.Path, "/") {
		return u.String(), nil
	}
	if bare, err := url.Parse("//" + address); err == nil && !strings.Contains(address, "://") && bare.User == nil {
		switch host := bare.Hostname(); {
		case host == "localhost" || strings.HasPrefix(host, "127.") || bare.Port() != "":
			address = "http://" + address
		case strings.Contains(host, "."):
			address = "https://" + address
		}
	}
	if u, err := url.Parse(address); err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" {
		return "", Errorf(BadArgument, "%q cannot be opened; give an http or https URL, or a file as file:///home/ada/index.html", source)
	}
	return address, nil
}

package verify

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
)

// This file holds the rules of the actions that check themselves, such as fill.

// addOwnCheck adds an action's built-in check, unless the caller checks the
// target's value in its place: a field that turns 5551234 into 555-1234 needs that.
func (p *Plan) addOwnCheck() {
	read := p.Traits().Sets
	if read == "" || slices.ContainsFunc(p.checks, func(c check) bool { return c.ofValue && p.Probes[c.probe].Read == "value" }) {
		return
	}
	c := check{own: true, ofValue: true, redacted: "value eq (hidden)"}
	var holds func(Reading) bool
	checked := len(p.checks)+len(p.Stored) > 0
	switch p.Action {
	case ActionFill, ActionClear:
		want := fieldText(p.Value)
		c.label = fmt.Sprintf("value eq %q", Clip(p.Value, maxActual))
		c.holds = func(r Reading) bool {
			if r.Problem != "" {
				return len(r.Values) == 1 && r.Values[0] == digest(want)
			}
			if r.Numeric && meansSame(r, want) {
				return true
			}
			// Only the caller's checks can tell that the page means "4242 4242", or a digit in each box, for what was asked.
			laidOut := func(value string) bool { return onlyAddsSpacing(fieldText(value), want) }
			return fieldText(r.Value) == want || checked && want != "" && (laidOut(r.Value) || slices.ContainsFunc(r.Values, laidOut))
		}
	case ActionSelect:
		wanted := p.Values
		if wanted == nil {
			wanted = []string{p.Value}
		}
		c.label = fmt.Sprintf("selected %q", p.Value)
		holds = func(r Reading) bool {
			lacks := func(want string) bool { return !hasOption(r.Values, want) }
			return !slices.ContainsFunc(wanted, lacks) && (p.Values == nil || r.Chosen <= len(p.Values) && p.otherChoices(r) == nil)
		}
	case ActionUpload:
		names := baseNames(p.Files)
		c.label = "files " + strings.Join(names, ", ")
		// Pages empty the input whether they take a file or refuse it, so then only the caller's checks can tell.
		holds = func(r Reading) bool { return slices.Equal(r.Values, names) && (r.Value != "" || checked) }
	default:
		want := fmt.Sprint(p.Action != ActionUncheck)
		c.label = read + " eq " + want
		holds = func(r Reading) bool { return r.Value == want }
	}
	// A field may take the value and then leave the page, as a ticked task does.
	if holds != nil {
		c.holds = func(r Reading) bool { return r.Problem == "" && holds(r) }
	}
	p.add(c, Probe{Subject: true, Read: read})
}

func hasOption(options []string, option string) bool {
	return slices.ContainsFunc(options, func(o string) bool { return strings.EqualFold(Normalize(o), Normalize(option)) })
}

// otherChoices returns what a list shows in the same way as the step's values, and is none of them.
func (p *Plan) otherChoices(r Reading) (others []string) {
	for _, chip := range r.Chips {
		isPeer := func(c Chip) bool { return c.Kind == chip.Kind && hasOption(p.Values, c.Text) }
		if !hasOption(p.Values, chip.Text) && slices.ContainsFunc(r.Chips, isPeer) {
			others = append(others, chip.Text)
		}
	}
	return others
}

var decimal = lazily(`^-?\d*\.?\d+$`)

// meansSame reports whether a numeric field holds want in another spelling: "03" for "3", or 0 for a slider's "Small".
func meansSame(r Reading, want string) bool {
	if !decimal.MatchString(want) {
		return want != "" && slices.Contains(r.Values, want)
	}
	asked, _ := new(big.Rat).SetString(want)
	if !decimal.MatchString(r.Value) {
		return false
	}
	held, _ := new(big.Rat).SetString(r.Value)
	return asked != nil && held != nil && asked.Cmp(held) == 0
}

// fieldText undoes what a browser does to typed text by itself.
var fieldText = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace

// onlyAddsSpacing reports whether value is want with nothing but white space put in.
func onlyAddsSpacing(value, want string) bool {
	for _, r := range value {
		if rest, next := strings.CutPrefix(want, string(r)); next {
			want = rest
		} else if !unicode.IsSpace(r) {
			return false
		}
	}
	return want == ""
}

// digest is what a tab reads in place of a value that is too long to send: the
// number of its UTF-16 units, and their FNV-1a hash.
func digest(text string) string {
	units, hash := utf16.Encode([]rune(text)), uint32(0x811c9dc5)
	for _, unit := range units {
		hash = (hash ^ uint32(unit)) * 0x01000193
	}
	return fmt.Sprintf("%d %d", len(units), hash)
}

func baseNames(paths []string) []string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = path[strings.LastIndexAny(path, `/\`)+1:]
	}
	return names
}

func (t *Trial) ownCourse() *course {
	if i := slices.IndexFunc(t.plan.checks, func(c check) bool { return c.own }); i >= 0 && i < len(t.courses) {
		return &t.courses[i]
	}
	return nil
}

// decideValue judges an action whose own check does not hold.
func (t *Trial) decideValue() (outcome, bool) {
	own := t.ownCourse()
	if own == nil || own.ok {
		return outcome{}, false
	}
	o := outcome{verdict: Ambiguous, reason: ValueChanged}
	asked, met := t.callersChecks()
	failed, _ := t.errors()
	effect, visible := t.effects()
	// A field of tags empties itself as it adds one, and a menu made of a select goes back to its prompt.
	answered := visible || t.work.Messaged || t.anyRequest(func(r request) bool { return r.Cause == ByAction })
	switch others := t.plan.otherChoices(own.last); {
	case own.last.Problem != "":
		o.hint = notCompared
	case others != nil:
		o.quote = fmt.Sprintf("The list also has %q chosen. ", t.text(strings.Join(others, ", "), maxActual))
		o.hint = "Remove what you do not want, as with its own button in the list's box, or add it to values."
	case !own.kept() || t.plan.Action == ActionUpload && effect && !failed: // Pages often take a file and then empty the input.
	case answered && !failed:
		o.hint = "The field does not hold the value, but the {page} reacted, and may have taken it: read the evidence before you repeat it. " +
			`For a field that is meant to reset, add a check of its value, such as {"read":"value","eq":""}.`
	case asked == 0 || met < asked || t.alreadyTrue():
		o = outcome{verdict: Fail, reason: ValueRejected, hint: t.keysHint()}
	}
	return o, true
}

const notCompared = "The field's value could not be compared with what was asked. Read it before you repeat the action."

// keysHint is the hint for a fill to which the page did not react, and otherwise "".
// <input onkeyup="filter()"> never hears of a fill, and a mask that wants keys puts its old value back.
func (t *Trial) keysHint() string {
	if t.plan.Action != ActionFill || len(t.changes) > 1 || t.work.Navigated || t.work.Messaged || t.work.Untracked ||
		t.blocked != "" || t.inputError != "" || t.anyRequest(func(r request) bool { return r.Cause == ByAction }) {
		return ""
	}
	what := "The field took the value, and nothing else followed."
	if own := t.ownCourse(); own != nil && !own.ok {
		what = hints[ValueRejected]
	} else if len(t.changes) == 0 {
		what = hints[NoEffect]
	}
	return what + " fill presses no keys: if the {page} listens for them, clear the field and use type."
}

// kept reports whether the field reads as it did before the action.
func (h *course) kept() bool { return !h.last.Missing && h.last.Value == h.first.Value }

// callersChecks counts the checks that the caller gave, and those of them that are met.
func (t *Trial) callersChecks() (asked, met int) {
	for i, h := range t.courses {
		if !t.plan.checks[i].own {
			asked++
			if h.toast || h.ok {
				met++
			}
		}
	}
	return asked, met
}

// consumed reports whether the field has given up its value while the page showed all else
// that was asked. Nothing will bring the value back, so there is no need to wait for it.
func (t *Trial) consumed() bool {
	own := t.ownCourse()
	asked, met := t.callersChecks()
	_, visible := t.effects()
	return own != nil && !own.ok && (own.kept() || own.last.Value == "") && visible && met == asked
}

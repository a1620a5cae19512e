package flow

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"tabproof/internal/guard"
	"tabproof/verify"
)

var builtInNames = []string{"unique", "uuid", "today"}

// IsBuiltIn reports whether each run has a value of its own for ${name}.
func IsBuiltIn(name string) bool { return slices.Contains(builtInNames, name) }

func builtIns(now time.Time) map[string]string {
	// It starts with a letter, as a user name, a slug or an id may have to.
	random := strings.ToLower(rand.Text())
	unique := strings.TrimLeft(random, "234567") + random
	return map[string]string{"unique": unique[:8], "uuid": uuid.NewString(), "today": now.Format(time.DateOnly)}
}

// Scope gives the names in one flow their values, for one run. The flows that it uses get scopes
// of their own, which share what was given and what is saved.
type Scope struct {
	*runValues
	flow Flow
	// caller is the scope of the flow that uses this one, and passed holds the params of that step.
	caller *Scope
	passed map[string]value
}

type runValues struct {
	guard          *guard.Guard
	given, builtIn map[string]string
	// toSave names all that the run may save.
	toSave []string
	saved  map[string]verify.SavedValue
}

// NewScope starts a run of a linked flow, and has g mask the sensitive values as they are used.
func NewScope(f Flow, given map[string]string, g *guard.Guard, now time.Time) (*Scope, error) {
	found, err := f.parameters()
	if err != nil {
		return nil, err
	}
	var missing []string
	for _, p := range found.taken {
		if _, ok := given[p.Name]; !ok && p.Default == nil && !g.HasSecret(p.Name) {
			missing = append(missing, p.Name)
		}
	}
	if len(missing) > 0 {
		return nil, f.StepError(found.firstUse[missing[0]], fmt.Errorf("missing parameter %s; give it in params or with --param %s=VALUE",
			strings.Join(missing, ", "), missing[0]))
	}
	return &Scope{flow: f, runValues: &runValues{g, given, builtIns(now), found.saved, map[string]verify.SavedValue{}}}, nil
}

// Enter returns the scope of the flow that a use step names.
func (sc *Scope) Enter(s Step) *Scope {
	inner := &Scope{runValues: sc.runValues, flow: s.Used.Flow, caller: sc, passed: map[string]value{}}
	for name, text := range s.Params {
		inner.passed[name] = compose(text, func(name string) (value, bool) { return sc.lookup(name), true })
	}
	return inner
}

// lookup has the order in which a name gets its value. A secret stays a name: only the step loop may
// expand it, as it holds it to its origin.
func (sc *Scope) lookup(name string) (v value) {
	defer func() {
		if sc.IsSensitive(name) && v.first(secret)+v.first(unsaved) == "" {
			var text strings.Builder
			for _, p := range v {
				text.WriteString(p.text)
			}
			sc.guard.Remember(text.String())
		}
	}()
	for at := sc; at != nil; at = at.caller {
		if passed, ok := at.passed[name]; ok {
			return passed
		}
	}
	if saved, ok := sc.saved[name]; ok {
		return value{{kind: fromPage, text: saved.Text, saved: saved}}
	}
	given, isGiven := sc.given[name]
	switch {
	case slices.Contains(sc.toSave, name):
		return value{{kind: unsaved, text: name}}
	case isGiven:
		return compose(given, sc.lookupBuiltIn)
	case sc.guard.HasSecret(name):
		return value{{kind: secret, text: name}}
	}
	for at := sc; at != nil; at = at.caller {
		if text := at.flow.Params[name].Default; text != nil && at.flow.Format == 1 {
			return plain(*text)
		} else if text != nil {
			return compose(*text, sc.lookupBuiltIn)
		}
	}
	return plain(sc.builtIn[name])
}

func (sc *Scope) lookupBuiltIn(name string) (value, bool) {
	if given, ok := sc.given[name]; ok {
		return plain(given), IsBuiltIn(name)
	}
	return plain(sc.builtIn[name]), IsBuiltIn(name)
}

// IsSensitive reports whether the value of that name is to be masked.
func (sc *Scope) IsSensitive(name string) bool {
	return sc.flow.IsSensitive(name) || sc.caller != nil && sc.caller.IsSensitive(name)
}

// Save keeps a value for the rest of the run.
func (sc *Scope) Save(name string, v verify.SavedValue) {
	v.Text = strings.ReplaceAll(v.Text, pageMark, "")
	if v.Secret = v.Secret || sc.IsSensitive(name); v.Secret {
		sc.guard.Remember(v.Text)
	}
	sc.saved[name] = v
}

// Forget drops what the step would save, for one that did not. A flow that makes two orders would
// otherwise take the first one's number for the second's.
func (sc *Scope) Forget(s Step) {
	found, _ := Flow{Steps: []Step{s}}.parameters()
	for _, name := range found.saved {
		delete(sc.saved, name)
	}
}

// SavedHere returns what this scope's flow, and those that it uses, have saved.
func (sc *Scope) SavedHere() map[string]verify.SavedValue {
	found, _ := sc.flow.parameters()
	saved := maps.Clone(sc.saved)
	maps.DeleteFunc(saved, func(name string, _ verify.SavedValue) bool { return !slices.Contains(found.saved, name) })
	return saved
}

// Inputs spells what the flow takes from outside, so that two runs of it can be compared. It leaves
// out the built-ins' values: a sign-up as user_${unique} is the same in every run.
func (sc *Scope) Inputs() string {
	var inputs strings.Builder
	for _, name := range sc.flow.ParameterNames() {
		text := substitute("${"+name+"}", inValue, func(name string) (value, bool) { return sc.lookup(name), true })
		for _, builtIn := range []string{"unique", "uuid"} {
			text = strings.ReplaceAll(text, sc.builtIn[builtIn], "${"+builtIn+"}")
		}
		fmt.Fprintf(&inputs, "%s=%q ", name, text)
	}
	return inputs.String()
}

// Unsaved returns a name that the step needs and that has not been saved, or "".
func (sc *Scope) Unsaved(s Step) string {
	for _, name := range s.names() {
		if missing := sc.lookup(name).first(unsaved); missing != "" {
			return missing
		}
	}
	return ""
}

// Bind returns the step with its names filled in, and validates it. None of them may be Unsaved.
func (sc *Scope) Bind(s Step) (_ Step, err error) {
	s = s.rewrite(func(text string, in use) string {
		for _, name := range names(text) {
			if name := sc.lookup(name).first(secret); name != "" && !in.takesSecrets() {
				err = fmt.Errorf("the secret %s can stand only in a value or in what a check compares with", name)
			}
		}
		filled := substitute(text, in, func(name string) (value, bool) {
			// The guard has the last word on $${NAME}, where NAME is one of its secrets.
			v := sc.lookup(name)
			return v, !in.takesSecrets() || !sc.guard.HasSecret(name) || len(v) != 1 || v[0] != piece{kind: secret, text: name}
		})
		if in == inTarget && strings.Contains(filled, pageMark) && !sameParts(text, forGuard(filled, in, sc.guard)) {
			err = fmt.Errorf(`the text that was saved would change the form of the target %s; put quotes around it, as in text="${NAME}"`, text)
		}
		return forGuard(filled, in, sc.guard)
	})
	expanded := s
	if err == nil {
		expanded.Step, _, err = sc.guard.Expand(s.Step)
	}
	if err == nil {
		err = expanded.compile()
	}
	if err != nil {
		return s, verify.Errorf(verify.BadArgument, "%s", sc.guard.Mask(err.Error()))
	}
	return s, nil
}

// sameParts reports whether filling in a target has left it as many parts as it had.
func sameParts(written, filled string) bool {
	before, beforeErr := verify.ParseTarget(placeholder().ReplaceAllString(written, "1"))
	after, afterErr := verify.ParseTarget(filled)
	return errors.Join(beforeErr, afterErr) != nil || len(before) == len(after)
}

// Check validates a step before the run, with samples in place of what will be saved by then.
// validate is given the step once it is bound.
func (sc *Scope) Check(s Step, validate func(Step) error) error {
	return s.trySamples(func(name string) bool { return sc.lookup(name).first(unsaved) != "" }, func(s Step) error {
		s, err := sc.Bind(s)
		if err != nil {
			return err
		}
		return validate(s)
	})
}

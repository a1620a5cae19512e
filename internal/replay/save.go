package replay

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"tabproof/internal/flow"
	"tabproof/verify"
)

// maxShownValue bounds a saved value in its step's line.
const maxShownValue = 80

// save reads the values of a step that has passed. s is that step, bound. Each save is bound only
// when its turn comes, since it may use the one before it.
func (p *player) save(ctx context.Context, f *part, s flow.Step, done *played) {
	written := f.steps[f.next]
	// If it fails, a step of finally must not act on an older value of the same name.
	defer func() {
		if done.err != nil || done.Verdict != verify.Pass {
			f.scope.Forget(flow.Step{Save: written.Save})
		}
	}()
	var notes []string
	for ; len(written.Save) > 0; written.Save = written.Save[1:] {
		v := written.Save[0]
		value, found := p.readValue(ctx, f, s, v, done)
		if !found {
			done.note += "; could not save " + v.Name
			return
		}
		notes = append(notes, p.keep(f, v.Name, value))
	}
	if len(notes) == 0 {
		return
	}
	f.saved, done.note = append(f.saved, notes...), done.note+"; saved "+strings.Join(notes, ", ")
	// The step's evidence was masked before a token that it brought was known to be one.
	done.URL, done.Changes = p.runner.Guard.Mask(done.URL), slices.Clone(done.Changes)
	for i, change := range done.Changes {
		done.Changes[i] = p.runner.Guard.Mask(change)
	}
}

// keep saves a value, and returns how a step's line shows it.
func (p *player) keep(f *part, name string, value verify.SavedValue) string {
	f.scope.Save(name, value)
	shown := p.runner.Guard.Mask(value.Text)
	if value.Link != "" {
		shown = verify.ShortURL(shown, false)
	}
	return fmt.Sprintf("%s=%q", name, verify.Clip(shown, maxShownValue))
}

// readValue waits for one value as a check would. If there is none, done says why.
func (p *player) readValue(ctx context.Context, f *part, s flow.Step, v flow.Saved, done *played) (value verify.SavedValue, found bool) {
	check, ok := p.checkToSave(f, s, v, done)
	if !ok {
		return value, false
	}
	if v.Pick != "" {
		return p.awaitPick(ctx, f, s, v, check, done)
	}
	values := p.readValues(ctx, f, s, v, check, done)
	if values == nil {
		return value, false
	}
	return values[0], true
}

// checkToSave returns the check that a save reads, with its names filled in. If it cannot, done says why.
func (p *player) checkToSave(f *part, s flow.Step, v flow.Saved, done *played) (check verify.Check, ok bool) {
	reading := flow.Step{Step: verify.Step{Action: flow.Expect}, Save: []flow.Saved{v}}
	if name := f.scope.Unsaved(reading); name != "" {
		done.Result = verify.LacksValue(name)
		return check, false
	}
	reading.Target = cmp.Or(p.healingAnchor(f, s, done), f.steps[f.next].Target)
	if reading, done.err = f.scope.Bind(reading); done.err != nil {
		return check, false
	}
	return reading.Save[0].Check(reading), true
}

// readValues returns all that a save's check finds, once it holds. If that is nothing, done says why.
func (p *player) readValues(ctx context.Context, f *part, s flow.Step, v flow.Saved, check verify.Check, done *played) []verify.SavedValue {
	read, err := p.awaitValue(ctx, check, s.TimeoutMS, done.StillLoading() && v.Pick != verify.PickNew)
	if done.err = err; err != nil {
		return nil
	}
	values := read.Values(check, v.Matches == "", p.tab.URL())
	if len(values) == 0 || read.Verdict != verify.Pass {
		done.Result = done.WithoutValue(v.Name, read, f.scope.IsSensitive(v.Name))
		return nil
	}
	if len(read.Late) > 0 {
		done.Late = slices.Concat(done.Late, read.Late)
		done.Result = done.AfterOthers()
	}
	return values
}

// awaitValue waits for check. With loading, the page may still show the value from before the
// action, which would meet the check at once, so it first gets a timeout in which to change.
func (p *player) awaitValue(ctx context.Context, check verify.Check, timeoutMS int, loading bool) (verify.Result, error) {
	options := p.options
	options.Unrecorded = true
	var late []string
	wait := func(c verify.Check) (verify.Result, error) {
		result, err := p.runner.Steps.Expect(ctx, p.tab, []verify.Check{c}, timeoutMS, options)
		late = append(late, result.Late...)
		result.Late = late
		return result, err
	}
	read, err := wait(check)
	if changed, ok := read.Changed(check); err == nil && read.Verdict == verify.Pass && loading && ok {
		changed = changed.Rewrite(func(kind verify.FieldKind, text string) string {
			if kind == verify.FieldValue {
				return p.runner.Guard.Literal(text)
			}
			return text
		})
		if _, err = wait(changed); err == nil {
			return wait(check)
		}
	}
	return read, err
}

package sweep

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"tabproof/internal/page"
	"tabproof/internal/page/wire"
	"tabproof/verify"
)

const (
	// renderPatience is how long a page that has loaded may take to draw its buttons.
	renderPatience = 4 * time.Second
	// settled is how long a new page's buttons must stay the same to be all there.
	settled = 600 * time.Millisecond
	// lookAgain is the pause between two looks at a page that is still drawing.
	lookAgain = 50 * time.Millisecond
)

// poll calls look until it is done or patience runs out, and at least once.
func poll(ctx context.Context, patience time.Duration, look func() (done bool, err error)) error {
	for deadline := time.Now().Add(patience); ; {
		if done, err := look(); done || err != nil || !time.Now().Before(deadline) {
			return err
		}
		select {
		case <-time.After(lookAgain):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// list lists the buttons in a region. One that has gone has none.
func (r *run) list(ctx context.Context, region string, namesakes ...string) ([]page.Button, error) {
	ctx, cancel := context.WithTimeout(ctx, callPatience)
	defer cancel()
	buttons, _, err := r.tab.Buttons(ctx, region, namesakes...)
	if isAbsent(err) {
		return nil, nil
	}
	return buttons, err
}

// isAbsent reports whether an error says that the page has no such region.
func isAbsent(err error) bool {
	known, ok := errors.AsType[*verify.Error](err)
	return ok && slices.Contains([]string{verify.NotFound, verify.StaleRef, verify.MultipleMatches}, known.Reason)
}

// listButtons lists the buttons for a sweep of one page.
func (r *run) listButtons(ctx context.Context) (err error) {
	justOpened, total := r.options.Open != "", 0
	changed := time.Now()
	err = poll(ctx, renderPatience, func() (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, callPatience)
		defer cancel()
		before := total
		r.buttons, total, err = r.tab.Buttons(ctx, r.target)
		if known, ok := errors.AsType[*verify.Error](err); ok && known.Reason == verify.NotFound && justOpened && time.Since(changed) < renderPatience/2 {
			return false, nil
		}
		if total != before {
			changed = time.Now()
		}
		if !justOpened || total == 0 || time.Since(changed) < settled || err != nil {
			return !justOpened, err
		}
		// An application's shell has buttons before the answer that fills it, or that sends it to sign in.
		drawn, err := wire.Drawn.Call(ctx, r.tab.Call, wire.Nothing{})
		return err != nil || !drawn.Fetching || time.Since(changed) >= renderPatience/2, nil
	})
	r.omitted = total - len(r.buttons)
	return err
}

// makeTargetDurable replaces a ref, which would not outlive a reload.
func (r *run) makeTargetDurable(ctx context.Context) {
	if parsed, _ := verify.ParseTarget(r.target); len(parsed) > 0 && parsed[0].Kind == "ref" {
		if value, err := r.tab.Read(ctx, r.target, "target", 0, 0); err == nil {
			if durable, ok := value.Data.(string); ok {
				r.target = durable
			}
		}
	}
}

// find returns button i as it is now. The list is always made anew, because a
// target that counts ("nth=2") slides to a neighbour when a row comes or goes.
func (r *run) find(ctx context.Context, i int, patience time.Duration) (button page.Button, found bool, err error) {
	if r.loading {
		patience, r.loading = max(patience, renderPatience), false
	}
	// The last Remove button of a cart has no namesake left, but only its row says which one it is.
	var namesakes []string
	if r.buttons[i].Row != "" {
		namesakes = []string{r.buttons[i].Name}
	}
	err = poll(ctx, patience, func() (bool, error) {
		now, err := r.list(ctx, r.target, namesakes...)
		button, found = match(r.buttons, i, now)
		return found && (!button.Disabled || r.buttons[i].Disabled), err
	})
	return button, found, err
}

// match finds before[i] among the buttons that the page has now. Each test, from the strictest
// down, is trusted only if it fits as many buttons now as before: if one of two "Edit" buttons has
// gone, nothing says which.
func match(before []page.Button, i int, now []page.Button) (page.Button, bool) {
	want := before[i]
	sameName := func(b page.Button) bool { return b.Role == want.Role && b.Name == want.Name }
	for _, alike := range []func(page.Button) bool{
		func(b page.Button) bool { return sameName(b) && b.Row == want.Row },
		// Removing a row renumbers those below it.
		func(b page.Button) bool { return sameName(b) && withoutDigits(b.Row) == withoutDigits(want.Row) },
		// A click may change a row's text, or a button's own.
		func(b page.Button) bool { return sameName(b) && b.Target == want.Target && !byPosition(b.Target) },
		sameName,
		func(b page.Button) bool {
			return b.Role == want.Role && b.Target == want.Target && !byPosition(b.Target)
		},
	} {
		if peers := filter(now, alike); len(peers) > 0 && len(peers) == len(filter(before, alike)) {
			return peers[len(filter(before[:i], alike))], true
		}
	}
	return page.Button{}, false
}

func withoutDigits(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsDigit), "")
}

// byPosition reports whether a target picks its element by counting, as
// "li >> nth=2" and "li:nth-of-type(3)" do. One that does not parse is assumed to.
func byPosition(target string) bool {
	parts, err := verify.ParseTarget(target)
	return err != nil || slices.ContainsFunc(parts, func(p verify.Part) bool {
		return p.Kind == "nth" || p.Kind == "css" && strings.Contains(p.Value, ":nth-")
	})
}

func filter(buttons []page.Button, keep func(page.Button) bool) (kept []page.Button) {
	for _, b := range buttons {
		if keep(b) {
			kept = append(kept, b)
		}
	}
	return kept
}

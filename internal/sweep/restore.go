package sweep

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"tabproof/internal/origin"
	"tabproof/internal/page"
	"tabproof/internal/page/wire"
	"tabproof/verify"
)

const (
	// callPatience bounds a question to the page, which a click may have frozen.
	callPatience = 10 * time.Second
	// routePatience is shorter, for after a click that changed the address: that may be a PDF,
	// which has no agent and would never answer.
	routePatience = 2 * time.Second
)

var errFrozen = errors.New("the page stopped answering")

// closerPattern matches whole names only, and leaves out "OK": the button that
// ends a dialog must not be one that agrees to it.
var closerPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^\s*(?:[×✕✖✗x]\s*)?(?:[×✕✖✗x]|close(?: (?:this |the )?(?:dialog|modal|menu|window|panel|popup|drawer))?|` +
		`cancel|dismiss|no,? thanks|not now|got it|fermer|annuler|schließen|abbrechen|cerrar|cancelar|关\s?闭|關\s?閉|取\s?消|閉じる|キャンセル|닫기|취소)\s*[×✕✖]?\s*$`)
})

func (r *run) ask(ctx context.Context, method wire.Method[wire.SweepParams, wire.SweepState]) (state wire.SweepState, err error) {
	ctx, cancel := context.WithTimeout(ctx, callPatience)
	defer cancel()
	state, err = method.Call(ctx, r.tab.Call, wire.SweepParams{Hold: r.pasted})
	if errors.Is(err, context.DeadlineExceeded) {
		err = errFrozen
	}
	return state, err
}

// markPage takes the page as it is now for the state to come back to. In a
// pasted tab it also stops navigations, until releasePage.
func (r *run) markPage(ctx context.Context) error {
	_, err := r.ask(ctx, wire.SweepMark)
	return err
}

// markStart is markPage for the first time. It also notes which buttons are in
// a dialog that is already open.
func (r *run) markStart(ctx context.Context) error {
	state, err := r.ask(ctx, wire.SweepMark)
	r.onTop = map[string]bool{}
	for _, overlay := range state.Overlays {
		// An error costs only the order in which buttons are clicked.
		inside, _ := r.list(ctx, overlay)
		for _, b := range inside {
			r.onTop[b.Target] = true
		}
	}
	return err
}

// uncover shuts whatever lies over the page, even if no click opened it,
// and reports whether the page is now clear.
func (r *run) uncover(ctx context.Context) (bool, error) {
	state, err := r.ask(ctx, wire.SweepUncover)
	if err == nil {
		state, err = r.shut(ctx, state)
	}
	if err == nil && len(state.Overlays) > 0 {
		// Mark the page again, or the overlay that stays would be put down to the next click.
		return false, r.markPage(ctx)
	}
	return err == nil, err
}

// shut tries Escape, a Close button and a click outside, until no overlay is left.
func (r *run) shut(ctx context.Context, state wire.SweepState) (_ wire.SweepState, err error) {
	for _, attempt := range []func(context.Context, []string) error{r.pressEscape, r.clickCloser, r.clickAway} {
		if err != nil || len(state.Overlays) == 0 {
			break
		}
		if err = attempt(ctx, state.Overlays); err == nil {
			state, err = r.ask(ctx, wire.SweepUndo)
		}
	}
	return state, err
}

func (r *run) releasePage(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	// If this fails, the page stops holding navigations after a time by itself.
	_, _ = r.ask(ctx, wire.SweepRelease)
}

// cleanUp undoes what a click opened or where it led, by the gentlest way that
// works: loading the page again loses whatever was done in it before the sweep.
func (r *run) cleanUp(ctx context.Context, click verify.Result) (held string, err error) {
	for _, opened := range click.NewTabs {
		if r.CloseTab != nil && opened.ID != "" {
			_ = r.CloseTab(ctx, opened.ID) // It may have closed itself.
		}
	}
	if !r.pasted && wasTurnedAway(click) {
		return "", r.restore(ctx)
	}
	if !r.pasted && click.URL != "" && origin.Of(r.tab.URL()) != origin.Of(r.home) {
		return "", r.restoreSoon(ctx)
	}
	patience := callPatience
	if !r.pasted && click.URL != "" {
		patience = routePatience
	}
	brief, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	state, err := r.ask(brief, wire.SweepUndo)
	// If the page does not answer, load it again, unless it is frozen at the same address: there
	// the reload would hang too.
	left := click.URL != "" || !errors.Is(err, errFrozen)
	if state.Replaced && r.isAsGoodAsHome(click) {
		r.loading = true
		return "", r.markPage(ctx)
	}
	if err != nil && left && !r.pasted && ctx.Err() == nil || state.Replaced {
		return "", r.restoreSoon(ctx)
	}
	r.edited = r.edited || state.Edited
	held = state.Held
	r.loading = click.URL != ""
	if err == nil {
		state, err = r.shut(ctx, state)
	}
	if err == nil && (len(state.Overlays) > 0 || state.Moved || state.Replaced) {
		err = r.restoreSoon(ctx)
	}
	return held, err
}

// restoreSoon is restore, but a sweep of a site puts it off until a button needs the page. Often
// none does, and loads take most of such a sweep's time.
func (r *run) restoreSoon(ctx context.Context) error {
	if !r.isSite() {
		return r.restore(ctx)
	}
	r.spoilt = true
	return nil
}

// isAsGoodAsHome reports whether a sweep of a site can go on in the document that a click has
// loaded: the same page, sorted or filtered. If buttons of rows are left, the rows may be others now.
func (r *run) isAsGoodAsHome(click verify.Result) bool {
	order := r.clickOrder()
	home, _, _ := strings.Cut(r.home, "?")
	now, _, _ := strings.Cut(r.tab.URL(), "?")
	return r.isSite() && click.Sweep.Verdict == verify.Pass && !wrote(click) && now == home &&
		slices.Equal(kindOf(r.tab.URL(), true), kindOf(r.home, true)) &&
		!slices.ContainsFunc(order[len(r.outcomes)+1:], func(i int) bool { return r.buttons[i].Row != "" })
}

func (r *run) pressEscape(ctx context.Context, _ []string) error {
	_, _ = r.do(ctx, verify.Step{Action: verify.ActionPress, Value: new("Escape")}) // shut asks the page whether it worked.
	return ctx.Err()
}

// clickCloser clicks a Close or Cancel button inside what has opened.
func (r *run) clickCloser(ctx context.Context, overlays []string) error {
	for _, overlay := range overlays {
		inside, err := r.list(ctx, overlay)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(inside, func(b page.Button) bool { return !b.Disabled && closerPattern().MatchString(b.Name) }); i >= 0 {
			_, _ = r.do(ctx, verify.Step{Action: verify.ActionClick, Target: inside[i].Target}) // shut asks the page whether it worked.
			break
		}
	}
	return ctx.Err()
}

func (r *run) clickAway(ctx context.Context, _ []string) error {
	_, err := r.ask(ctx, wire.SweepClickAway)
	return err
}

// restore loads the page again. A pasted tab would not survive that, so it
// goes on from where it is.
func (r *run) restore(ctx context.Context) error {
	r.touched, r.edited, r.spoilt = false, false, false
	if r.pasted {
		return r.markPage(ctx)
	}
	r.shown = nil
	if err := r.reopen(ctx, r.progress); err != nil {
		return err
	}
	r.loading = true
	return r.markPage(ctx)
}

// reopen loads a page that has loaded before.
func (r *run) reopen(ctx context.Context, p *progress) error {
	result, err := r.load(ctx, p.home)
	switch {
	case err != nil:
		return err
	case result.Reason == verify.StillPending:
		return fmt.Errorf("the page did not load again (%s)", result.Reason)
	case result.Status == 401:
		return verify.Errorf(verify.SignedOut, "%s now answers 401", p.url)
	}
	return r.stillSignedIn(ctx, p)
}

// load brings a new document from an address. It opens the address rather
// than reload: reloading the answer to a form would send the form again.
func (r *run) load(ctx context.Context, address string) (result verify.Result, err error) {
	// The address is the page's text. A step would put a secret in the place of ?q=${PASSWORD}.
	address = strings.ReplaceAll(address, "${", "$%7B")
	document, _, hasFragment := strings.Cut(address, "#")
	steps := []verify.Step{{Action: verify.ActionOpen, Value: &address}}
	if current, _, _ := strings.Cut(r.tab.URL(), "#"); hasFragment && current == document {
		// Going from /app#b to /app#a only scrolls or routes, and loads nothing, so a reload must
		// follow.
		steps = []verify.Step{{Action: verify.ActionOpen, Value: &document}, steps[0], {Action: verify.ActionReload}}
	}
	for _, s := range steps {
		if r.options.Open != "" || len(r.pages) > 1 {
			s.Dialog = "accept" // "Leave this page?" The sweep opened it, so all that is unsaved there is its own.
		}
		if result, err = r.do(ctx, s); err != nil || result.Reason == verify.StillPending {
			break
		}
		if result.Reason == verify.TabLost || result.Reason == verify.NotConfirmed {
			return result, verify.Errorf(result.Reason, "the page did not load again (%s)", result.Reason)
		}
	}
	return result, err
}

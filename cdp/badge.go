package cdp

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"tabproof/snippet"
)

const (
	// badgeWorld names the isolated world that the badge runs in. It shares the page's DOM but none
	// of its script, and only it has the binding, so a page cannot report a press that nobody made.
	badgeWorld = "tabproof badge"
	// hideWait is how long a screenshot waits for a busy page to hide its badge.
	hideWait = 2 * time.Second
)

// badge is the state of a tab's badge.
type badge struct {
	// shown is nil in a tab that has none.
	shown *snippet.Badge
	// world is the unique id of its world in the top document, once there has been one.
	world string
	// screenshots counts those under way.
	screenshots int
}

// HasWindow reports whether a person could see the tab.
func (t *Tab) HasWindow() bool { return t.browser.windowed.Load() }

// ShowBadge marks the tab as driven, in this document and those to come. Its buttons
// come as Pressed events. It does not block, and does nothing where there is no window.
func (t *Tab) ShowBadge(shown snippet.Badge) {
	if !t.HasWindow() {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	first := t.badge.shown == nil
	if t.badge.shown = &shown; first {
		post(t.session, runtime.AddBinding, runtime.AddBindingParams{Name: snippet.BadgeBinding, ExecutionContextName: badgeWorld})
		t.makeBadgeWorldLocked()
	}
	t.drawBadgeLocked("")
}

// makeBadgeWorldLocked asks for a world in the top document alone. A script for new
// documents would get one in every frame, and each takes the page about a millisecond.
func (t *Tab) makeBadgeWorldLocked() {
	post(t.session, page.CreateIsolatedWorld, page.CreateIsolatedWorldParams{FrameID: t.top(), WorldName: badgeWorld})
}

// onTopWorld takes each world that the top frame gets: the page's own, then the badge's.
func (t *Tab) onTopWorld(e contextCreation) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.badge.shown == nil:
	case e.Context.AuxData.IsDefault:
		t.makeBadgeWorldLocked()
	case e.Context.Name == badgeWorld:
		t.badge.world = e.Context.UniqueID
		t.drawBadgeLocked(t.browser.badgeScript)
	}
}

// drawBadgeLocked sends the badge its state, after script. With no world it returns nil.
func (t *Tab) drawBadgeLocked(script string) (drawn <-chan struct{}) {
	if t.badge.world == "" {
		return nil
	}
	state, _ := json.Marshal(t.badge.shown) // Its fields always encode.
	expression := fmt.Sprintf("%s;%s(%s,%t)", script, snippet.BadgeGlobal, state, t.badge.screenshots > 0)
	return begin(t.session, runtime.Evaluate, runtime.EvaluateParams{Expression: expression, UniqueContextID: t.badge.world}).ready
}

func (t *Tab) onBadgeCall(button string) {
	if button != "" {
		t.emit(snippet.Event{Pressed: button})
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.drawBadgeLocked("")
}

// hideBadge keeps the badge out of a screenshot, until restore is called.
func (t *Tab) hideBadge(ctx context.Context) (restore func()) {
	count := func(change int) <-chan struct{} {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.badge.screenshots += change
		return t.drawBadgeLocked("")
	}
	if drawn := count(1); drawn != nil {
		select {
		case <-drawn:
		case <-ctx.Done():
		case <-time.After(hideWait):
		}
	}
	return func() { count(-1) }
}

package cdp

import (
	"context"
	"fmt"
	"math"
	"time"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/input"

	"tabproof/snippet"
)

const (
	dragSteps = 6
	// dragNudge is the first move, in pixels: past the threshold at which a
	// drag starts, and short enough to stay on the thing that is dragged.
	dragNudge = 8
	// dragRest is the pause before the release. Sortable lists look at where
	// the pointer is on a timer, commonly every 50 ms.
	dragRest = 120 * time.Millisecond
)

// dragEvent passes the page's drag data back untouched.
type dragEvent struct {
	Type string       `json:"type"`
	X    float64      `json:"x"`
	Y    float64      `json:"y"`
	Data jsonv2.Value `json:"data"`
}

var dispatchDrag = protocol.Command[dragEvent, protocol.Empty]{Method: input.CommandDispatchDragEvent}

// drag is a drag under way. It consists of mouse moves until the page starts an
// HTML drag (<li draggable=true>). Chrome would hand that to the operating system,
// which ignores injected input, so we intercept it and send drag events ourselves.
type drag struct {
	tab     *Tab
	started <-chan occurrence
	data    jsonv2.Value
}

// Drag presses at one point, moves in steps, rests and releases at another.
func (t *Tab) Drag(ctx context.Context, from, to snippet.Point) error {
	started, stop := t.expect("Input.dragIntercepted")
	defer stop()
	post(t.session, input.SetInterceptDrags, input.SetInterceptDragsParams{Enabled: true})
	defer post(t.session, input.SetInterceptDrags, input.SetInterceptDragsParams{})

	d := drag{tab: t, started: started}
	press := mouseEvent{Type: "mousePressed", X: from.X, Y: from.Y, Button: "left", Buttons: 1, ClickCount: 1, Force: pressure}
	t.clicked.Store(nil)
	if err := dispatch(ctx, t, input.DispatchMouseEvent, move(from), press); err != nil {
		return err
	}
	if err := d.travel(ctx, from, to); err != nil {
		// Leave no button down, and drop nothing half way.
		post(t.session, input.CancelDragging, protocol.Empty{})
		post(t.session, input.DispatchMouseEvent, mouseEvent{Type: "mouseReleased", X: from.X, Y: from.Y, Button: "left"})
		return err
	}
	if d.data != nil {
		return dispatch(ctx, t, dispatchDrag, dragEvent{"drop", to.X, to.Y, d.data})
	}
	return dispatch(ctx, t, input.DispatchMouseEvent, mouseEvent{Type: "mouseReleased", X: to.X, Y: to.Y, Button: "left", ClickCount: 1})
}

func (d *drag) travel(ctx context.Context, from, to snippet.Point) error {
	dx, dy := to.X-from.X, to.Y-from.Y
	var shares []float64
	if nudge := dragNudge / math.Hypot(dx, dy); nudge < 1.0/dragSteps {
		shares = append(shares, nudge)
	}
	for step := 1; step <= dragSteps; step++ {
		shares = append(shares, float64(step)/dragSteps)
	}
	for _, share := range shares {
		if err := d.moveTo(ctx, snippet.Point{X: from.X + dx*share, Y: from.Y + dy*share}); err != nil {
			return err
		}
	}
	select {
	case <-time.After(dragRest):
	case <-ctx.Done():
		return ctx.Err()
	}
	// An element hears dragenter on the first move over it, and only the
	// dragover of a later one lets it accept the drop.
	return d.moveTo(ctx, to)
}

func (d *drag) moveTo(ctx context.Context, p snippet.Point) error {
	select {
	case start := <-d.started:
		if err := on(start.params, func(e dragEvent) { d.data = e.Data }); err != nil {
			return fmt.Errorf("decode the page's drag: %w", err)
		}
		if err := dispatch(ctx, d.tab, dispatchDrag, dragEvent{"dragEnter", p.X, p.Y, d.data}); err != nil {
			return err
		}
	default:
	}
	if d.data != nil {
		return dispatch(ctx, d.tab, dispatchDrag, dragEvent{"dragOver", p.X, p.Y, d.data})
	}
	return dispatch(ctx, d.tab, input.DispatchMouseEvent, mouseEvent{Type: "mouseMoved", X: p.X, Y: p.Y, Button: "left", Buttons: 1, Force: pressure})
}

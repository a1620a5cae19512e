package cdp

import (
	"context"
	"slices"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
)

// allowForPanning moves the points of pointer events from the page's viewport to the screen's. A phone shows only a part
// of the viewport of a page that is too wide for it, and Chrome measures input from the corner of that part.
func allowForPanning[P any](ctx context.Context, t *Tab, events []P) ([]P, error) {
	if !t.mobile.Load() {
		return events, nil
	}
	var xs, ys []*float64
	events = slices.Clone(events)
	for i := range events {
		switch e := any(&events[i]).(type) {
		case *mouseEvent:
			xs, ys = append(xs, &e.X), append(ys, &e.Y)
		case *dragEvent:
			xs, ys = append(xs, &e.X), append(ys, &e.Y)
		}
	}
	if len(xs) == 0 {
		return events, nil
	}
	metrics, err := call(ctx, t.session, page.GetLayoutMetrics, protocol.Empty{})
	if err != nil || metrics.CSSVisualViewport == nil {
		return events, err
	}
	for i := range xs {
		*xs[i] -= metrics.CSSVisualViewport.OffsetX
		*ys[i] -= metrics.CSSVisualViewport.OffsetY
	}
	return events, nil
}

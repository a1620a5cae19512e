package cdp

import (
	"context"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"

	"tabproof/snippet"
	"tabproof/verify"
)

// maxScreenshotSide is the largest texture that Chrome draws, in pixels. A
// longer page is cut there.
const maxScreenshotSide = 16384

const screencastSide = 8 // pixels

// keepDrawing starts a screencast of every tab that may be hidden once front
// comes to the front. A screencast has a cost, so the front tab of our own
// headless browser gets none: no person can cover it. It needs the turn.
func (b *browser) keepDrawing(front *Tab) {
	for _, t := range b.tabs {
		if t.context == front.context && (t != front || !b.owned || !b.options.Headless) {
			t.startScreencast()
		}
	}
}

// startScreencast keeps a hidden tab drawing. Even with focus emulation, Chrome
// gives such a tab one frame a second: animations crawl, and screenshots hang.
// A tab that is being captured keeps its full rate. We never acknowledge the
// tiny pictures, so Chrome soon stops sending them.
func (t *Tab) startScreencast() {
	if !t.screencasting {
		t.screencasting = true
		post(t.session, page.StartScreencast, page.StartScreencastParams{Format: "jpeg", MaxWidth: screencastSide, MaxHeight: screencastSide})
	}
}

// Screenshot returns a PNG of the viewport, of clip, or of the whole page.
func (t *Tab) Screenshot(ctx context.Context, clip *snippet.Rect, fullPage bool) ([]byte, error) {
	ctx, stop := t.unlessDialog(ctx)
	defer stop(nil)
	defer t.hideBadge(ctx)()
	params := page.CaptureScreenshotParams{Format: "png"}
	if clip != nil || fullPage {
		metrics, err := call(ctx, t.session, page.GetLayoutMetrics, protocol.Empty{})
		if err != nil {
			return nil, cause(ctx, err)
		}
		view, content := metrics.CSSVisualViewport, metrics.CSSContentSize
		if view == nil || content == nil {
			return nil, snippet.ErrNoAgent
		}
		area := page.Viewport{Width: content.Width, Height: content.Height, Scale: 1}
		if clip != nil {
			// On a phone the view may be panned inside the viewport that clip is measured in.
			area.X, area.Y, area.Width, area.Height = view.PageX-view.OffsetX+clip.X, view.PageY-view.OffsetY+clip.Y, clip.Width, clip.Height
		}
		if area.Width < 1 || area.Height < 1 {
			return nil, verify.Errorf(verify.BadArgument, "the target has no area to capture; choose one that is visible")
		}
		area.Width, area.Height = min(area.Width, maxScreenshotSide), min(area.Height, maxScreenshotSide)
		// Going beyond the viewport resizes the page for a moment, so only when needed.
		beyond := area.X < view.PageX || area.X+area.Width > view.PageX+view.ClientWidth ||
			area.Y < view.PageY || area.Y+area.Height > view.PageY+view.ClientHeight
		params.Clip, params.CaptureBeyondViewport = &area, &beyond
	}
	shot, err := call(ctx, t.session, page.CaptureScreenshot, params)
	return shot.Data, cause(ctx, err)
}

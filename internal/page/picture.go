package page

import (
	"bytes"
	"context"
	"image"
	"image/draw"
	"image/png"
	"math"

	"tabproof/internal/page/wire"
	"tabproof/snippet"
	"tabproof/verify"
)

const (
	// paintMargin, in CSS pixels, covers a glyph's overhang, and the shift of a page that loses its scroll bar for the picture.
	paintMargin = 3
	pageMargin  = 20
	// secretShown is the reason of the error for a picture that is not taken because it would show a secret.
	secretShown = "secret_shown"
)

var errWholePageSecret = &verify.Error{Reason: secretShown, Hint: "the page shows a secret; leave out full_page, and it is painted over"}

// Screenshot is a PNG of the viewport, of target, or of the whole page, for a file that is kept. It paints over the
// frames of origins that are not allowed, and fails while a secret shows.
func (t *Tab) Screenshot(ctx context.Context, target string, fullPage bool) ([]byte, error) {
	if !t.can.Screenshots {
		return nil, unsupported("take a screenshot")
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	s, err := t.beginSurvey(ctx, target, fullPage)
	if err != nil {
		return nil, err
	}
	shot, err := t.camera.Screenshot(ctx, s.params.Area, s.params.WholePage)
	if err == nil {
		err = s.take(ctx)
	}
	switch {
	case err != nil:
		return nil, explain(err)
	case s.secret:
		return nil, verify.Errorf(secretShown, "the page shows a secret")
	case len(s.painted) == 0:
		return shot, nil
	}
	canvas, _, err := s.paint(shot, snippet.Rect{Width: s.area.Width, Height: s.area.Height})
	if err != nil {
		return nil, err
	}
	return encodePNG(canvas)
}

// beginSurvey takes the first look at what is to be pictured. The page goes on running, so a secret
// may come or move before the picture is taken: look again after it.
func (t *Tab) beginSurvey(ctx context.Context, target string, fullPage bool) (*survey, error) {
	clip, whole, err := t.clipOf(ctx, target)
	if err != nil {
		return nil, err
	}
	s := t.newSurvey(wire.ShownParams{Area: clip, WholePage: fullPage && clip == nil})
	s.whole = whole
	return s, explain(s.take(ctx))
}

func (t *Tab) newSurvey(params wire.ShownParams) *survey {
	params.Texts = t.hasSecrets()
	return &survey{tab: t, params: params, painted: map[snippet.Rect]bool{}}
}

// clipOf brings target into view, and returns its place in the top viewport, or nil for "".
// If a scroller hides some of it, clip is the part that shows, and whole is all of it, measured from clip's corner.
func (t *Tab) clipOf(ctx context.Context, target string) (clip, whole *snippet.Rect, err error) {
	if target == "" {
		return nil, nil, nil
	}
	reply, frame, _, err := seek(ctx, t, target, wire.Box, func(target verify.Target) wire.BoxParams {
		return wire.BoxParams{Region: wire.Region{Target: target}}
	})
	if err != nil {
		return nil, nil, err
	}
	clip, whole = &reply.Box, reply.Whole
	if whole != nil {
		whole.X, whole.Y = whole.X-clip.X, whole.Y-clip.Y
	}
	chain, _ := t.holders(frame)
	for _, holder := range chain {
		content, _, err := ask(ctx, t, holder.frame, wire.Box, wire.BoxParams{Handle: holder.n})
		if err != nil {
			return nil, nil, explain(err)
		}
		clip.X, clip.Y = clip.X+content.Box.X, clip.Y+content.Box.Y
	}
	return clip, whole, nil
}

// survey collects what a picture must not show.
type survey struct {
	tab    *Tab
	params wire.ShownParams
	// area is what is pictured, in CSS pixels of the viewport. It is empty where the page has no agent.
	area, viewport snippet.Rect
	// whole is the target's box, measured from the area's corner, if the area is only the part of it that shows.
	whole *snippet.Rect
	// painted holds the places, measured from the area's corner.
	painted map[snippet.Rect]bool
	secret  bool
}

func (s *survey) take(ctx context.Context) error {
	doc := s.tab.documentOf("")
	if doc.id == "" {
		return nil // A PDF or a browser's own page has no agent to ask.
	}
	shown, doc, err := ask(ctx, s.tab, "", wire.Shown, s.params)
	if err != nil {
		return err
	}
	s.area, s.viewport = shown.Area, shown.Viewport
	for _, box := range s.boxes(ctx, "", doc, shown, 0) {
		box.X, box.Y = box.X-shown.Area.X, box.Y-shown.Area.Y
		s.painted[box] = true
	}
	return nil
}

// boxes returns the places to paint in a frame and in those inside it, in that frame's viewport.
func (s *survey) boxes(ctx context.Context, frame string, doc document, shown wire.ShownResult, depth int) []snippet.Rect {
	t, boxes := s.tab, shown.Fields
	texts := make([]string, len(shown.Texts))
	for i, piece := range shown.Texts {
		texts[i] = piece.Text
	}
	for i, masked := range t.maskPieces(texts, " ") {
		if masked != texts[i] {
			boxes = append(boxes, shown.Texts[i].Box)
		}
	}
	s.secret = s.secret || len(boxes) > 0
	for _, f := range shown.Frames {
		child, origin := t.originBehind(ctx, handle{frame, doc.id, f.Handle}, f.Address)
		inner, allowed := t.documentOf(child), t.options.Origins.AllowsFrame(origin) && depth < maxFrameDepth
		if allowed && (child == "" || inner.id == "") {
			continue
		}
		var within wire.ShownResult
		if allowed {
			brief, cancel := context.WithTimeout(ctx, 2*foreignPatience)
			var err error
			within, err = wire.Shown.Call(brief, t.agent(child), wire.ShownParams{Texts: s.params.Texts, Hidden: s.params.Hidden})
			cancel()
			allowed = err == nil && (within.Area.Width > 0 || s.params.Hidden)
		}
		if !allowed {
			boxes = append(boxes, f.Box)
			continue
		}
		scale := f.Box.Width / max(1, within.Area.Width)
		for _, box := range s.boxes(ctx, child, inner, within, depth+1) {
			boxes = append(boxes, snippet.Rect{Point: snippet.Point{X: f.Box.X + box.X*scale, Y: f.Box.Y + box.Y*scale},
				Width: box.Width * scale, Height: box.Height * scale})
		}
	}
	return boxes
}

// paint blacks out the survey's places in shot, a PNG of part of its area, and reports whether there were any.
func (s *survey) paint(shot []byte, part snippet.Rect) (canvas *image.RGBA, painted bool, err error) {
	taken, err := png.Decode(bytes.NewReader(shot))
	if err != nil {
		return nil, false, err
	}
	canvas = image.NewRGBA(taken.Bounds())
	draw.Draw(canvas, canvas.Bounds(), taken, image.Point{}, draw.Src)
	margin := float64(paintMargin)
	if s.params.WholePage || s.area.Height > s.viewport.Height || s.area.Width > s.viewport.Width {
		margin = pageMargin
	}
	scale := float64(canvas.Bounds().Dx()) / part.Width
	pixel := func(css float64) int { return int(math.Round(css * scale)) }
	for box := range s.painted {
		x, y := box.X-part.X, box.Y-part.Y
		area := image.Rect(pixel(x-margin), pixel(y-margin), pixel(x+box.Width+margin), pixel(y+box.Height+margin))
		draw.Draw(canvas, area, image.Black, image.Point{}, draw.Src)
		painted = painted || area.Overlaps(canvas.Bounds())
	}
	return canvas, painted, nil
}

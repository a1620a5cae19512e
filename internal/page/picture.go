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

// Picture is a PNG, in which Painted places are blacked out.
type Picture struct {
	PNG     []byte
	Painted int
	secret  bool
}

// Screenshot is Picture for a file that is kept. It fails while a secret shows.
func (t *Tab) Screenshot(ctx context.Context, target string, fullPage bool) ([]byte, error) {
	picture, err := t.Picture(ctx, target, fullPage)
	if err == nil && picture.secret {
		return nil, verify.Errorf(secretShown, "the page shows a secret")
	}
	return picture.PNG, err
}

// Picture is of the viewport, of target, or of the whole page. It paints over
// secrets, and over the frames of origins that are not allowed.
func (t *Tab) Picture(ctx context.Context, target string, fullPage bool) (Picture, error) {
	if !t.can.Screenshots {
		return Picture{}, unsupported("take a screenshot")
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	clip, err := t.clipOf(ctx, target)
	if err != nil {
		return Picture{}, err
	}
	params := wire.ShownParams{Area: clip, WholePage: fullPage && clip == nil, Texts: t.hasSecrets()}
	// The page goes on running, so a secret may come or move between a look at it and the picture.
	s := survey{tab: t, painted: map[snippet.Rect]bool{}}
	if err := s.take(ctx, params); err != nil {
		return Picture{}, explain(err)
	}
	shot, err := t.camera.Screenshot(ctx, clip, params.WholePage)
	if err == nil {
		err = s.take(ctx, params)
	}
	switch {
	case err != nil:
		return Picture{}, explain(err)
	case s.secret && params.WholePage: // Chrome lays the page out anew for it, so the secret's place is not known.
		return Picture{}, verify.Errorf(secretShown, "the page shows a secret; leave out full_page, and it is painted over")
	case len(s.painted) == 0:
		return Picture{PNG: shot}, nil
	}
	margin := float64(paintMargin)
	if params.WholePage {
		margin = pageMargin
	}
	shot, err = s.paint(shot, margin)
	return Picture{PNG: shot, Painted: len(s.painted), secret: s.secret}, err
}

// clipOf brings target into view, and returns its place in the top viewport, or nil for "".
func (t *Tab) clipOf(ctx context.Context, target string) (*snippet.Rect, error) {
	if target == "" {
		return nil, nil
	}
	reply, frame, _, err := seek(ctx, t, target, wire.Box, func(target verify.Target) wire.BoxParams {
		return wire.BoxParams{Region: wire.Region{Target: target}}
	})
	if err != nil {
		return nil, err
	}
	clip := &reply.Box
	chain, _ := t.holders(frame)
	for _, holder := range chain {
		content, _, err := ask(ctx, t, holder.frame, wire.Box, wire.BoxParams{Handle: holder.n})
		if err != nil {
			return nil, explain(err)
		}
		clip.X, clip.Y = clip.X+content.Box.X, clip.Y+content.Box.Y
	}
	return clip, nil
}

// survey collects what a picture must not show.
type survey struct {
	tab *Tab
	// painted holds the places, measured from the picture's corner. width is the picture's, in the same CSS pixels.
	painted map[snippet.Rect]bool
	width   float64
	secret  bool
}

func (s *survey) take(ctx context.Context, params wire.ShownParams) error {
	doc := s.tab.documentOf("")
	if doc.id == "" {
		return nil // A PDF or a browser's own page has no agent to ask.
	}
	shown, doc, err := ask(ctx, s.tab, "", wire.Shown, params)
	if err != nil {
		return err
	}
	s.width = shown.Area.Width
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
			within, err = wire.Shown.Call(brief, t.agent(child), wire.ShownParams{Texts: t.hasSecrets()})
			cancel()
			allowed = err == nil && within.Area.Width > 0
		}
		if !allowed {
			boxes = append(boxes, f.Box)
			continue
		}
		scale := f.Box.Width / within.Area.Width
		for _, box := range s.boxes(ctx, child, inner, within, depth+1) {
			boxes = append(boxes, snippet.Rect{Point: snippet.Point{X: f.Box.X + box.X*scale, Y: f.Box.Y + box.Y*scale},
				Width: box.Width * scale, Height: box.Height * scale})
		}
	}
	return boxes
}

func (s *survey) paint(shot []byte, margin float64) ([]byte, error) {
	taken, err := png.Decode(bytes.NewReader(shot))
	if err != nil {
		return nil, err
	}
	canvas := image.NewRGBA(taken.Bounds())
	draw.Draw(canvas, canvas.Bounds(), taken, image.Point{}, draw.Src)
	scale := float64(canvas.Bounds().Dx()) / s.width
	pixel := func(css float64) int { return int(math.Round(css * scale)) }
	for box := range s.painted {
		area := image.Rect(pixel(box.X-margin), pixel(box.Y-margin), pixel(box.X+box.Width+margin), pixel(box.Y+box.Height+margin))
		draw.Draw(canvas, area, image.Black, image.Point{}, draw.Src)
	}
	var out bytes.Buffer
	err = png.Encode(&out, canvas)
	return out.Bytes(), err
}

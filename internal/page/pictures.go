package page

import (
	"bytes"
	"context"
	"image/png"
	"math"
	"time"

	"tabproof/snippet"
	"tabproof/verify"
)

// Limits on the pictures of one reply.
const (
	// maxSide is in pixels. Some models refuse a longer one, and then every later turn of the conversation.
	maxSide = 2000
	// maxPictureBytes makes 3.4 MB in base64. A client may close its connection at a larger message.
	maxPictureBytes = 2_550_000
	maxParts        = 4
	// partsBudget is when no further part is begun, so that a slow machine gives fewer parts and not a timeout.
	partsBudget = 15 * time.Second
	// tallestWhole, in CSS pixels, is still legible when it is scaled to maxSide. Anything taller comes in parts.
	tallestWhole = 2500
	// widest, in CSS pixels, is where an area is cut on the right.
	widest = 2 * maxSide
)

// Picture is one image of a reply.
type Picture struct {
	Data []byte
	JPEG bool
	// Part is what it shows, in CSS pixels from the corner of the page, the target or the viewport.
	Part snippet.Rect
	// Scale is its pixels to a CSS pixel, or 0 if the page cannot say.
	Scale float64
	// Painted says that some places are blacked out.
	Painted bool
}

// Pictures show an area of Width by Height CSS pixels from the top down, as far as a reply can hold.
type Pictures struct {
	Parts         []Picture
	Width, Height float64
	// Whole is the target's box, measured from the area's corner, if a scroller hides the rest of it.
	Whole *snippet.Rect
}

// Pictures are of the viewport, of target, or of the whole page, from offset CSS pixels down. They
// paint over secrets, and over the frames of origins that are not allowed.
func (t *Tab) Pictures(ctx context.Context, target string, fullPage bool, offset int) (Pictures, error) {
	if !t.can.Screenshots {
		return Pictures{}, unsupported("take a screenshot")
	}
	s, err := t.beginSurvey(ctx, target, fullPage)
	if err != nil {
		return Pictures{}, err
	}
	all := Pictures{Width: s.area.Width, Height: s.area.Height, Whole: s.whole}
	if offset > 0 && float64(offset) >= all.Height {
		return all, verify.Errorf(verify.BadArgument, "offset %d is past the end, at %.0f pixels; give the offset of the last reply", offset, all.Height)
	}
	parts := s.parts(float64(offset))
	shots := make([][]byte, len(parts))
	began := time.Now()
	for i, part := range parts {
		if time.Since(began) > partsBudget {
			parts = parts[:i]
			break
		}
		if shots[i], err = s.shoot(ctx, part); err == nil {
			err = s.take(ctx)
		}
		if err != nil {
			return all, explain(err)
		}
	}
	if s.secret && s.params.WholePage { // Chrome lays the page out anew for it, so the secret's place is not known.
		return all, errWholePageSecret
	}
	room := maxPictureBytes
	for i, part := range parts {
		picture, err := s.develop(shots[i], part, room/(len(parts)-i), i == 0)
		if err != nil {
			return all, err
		}
		if room -= len(picture.Data); room < 0 {
			break
		}
		all.Parts = append(all.Parts, picture)
	}
	return all, nil
}

// parts divides the area below top. The viewport is never divided.
func (s *survey) parts(top float64) (parts []snippet.Rect) {
	whole := snippet.Rect{Width: s.area.Width, Height: s.area.Height}
	if s.params.Area == nil && !s.params.WholePage {
		return []snippet.Rect{whole}
	}
	for len(parts) == 0 || len(parts) < maxParts && top < whole.Height {
		part := snippet.Rect{Point: snippet.Point{Y: top}, Width: min(whole.Width, widest), Height: whole.Height - top}
		if part.Height > tallestWhole || len(parts) > 0 {
			part.Height = min(part.Height, maxSide)
		}
		parts, top = append(parts, part), top+part.Height
	}
	return parts
}

func (s *survey) shoot(ctx context.Context, part snippet.Rect) ([]byte, error) {
	if part.Width == s.area.Width && part.Height == s.area.Height {
		return s.tab.camera.Screenshot(ctx, s.params.Area, s.params.WholePage)
	}
	part.X, part.Y = part.X+s.area.X, part.Y+s.area.Y
	return s.tab.camera.Screenshot(ctx, &part, false)
}

// develop paints a shot of part, scales it to maxSide, and tries to keep it within share bytes.
// The first of a reply cannot be left for the next, so it is made smaller until a reply can hold it.
func (s *survey) develop(shot []byte, part snippet.Rect, share int, first bool) (Picture, error) {
	size, err := png.DecodeConfig(bytes.NewReader(shot))
	if err != nil {
		return Picture{}, err
	}
	picture, factor := Picture{Data: shot, Part: part}, 1.0
	if part.Width > 0 {
		picture.Scale = float64(size.Width) / part.Width
	}
	if side := float64(max(size.Width, size.Height)); side > maxSide {
		// On a dense screen, go down to CSS pixels, in which a point is given.
		factor = min(maxSide/side, 1/math.Max(picture.Scale, 1))
	}
	if factor == 1 && len(s.painted) == 0 && len(shot) <= share {
		return picture, nil
	}
	canvas, painted, err := s.paint(shot, part)
	if err != nil {
		return Picture{}, err
	}
	for picture.Painted = painted; ; factor *= shrinkStep {
		scaled := canvas
		if factor < 1 {
			scaled = shrink(canvas, factor)
		}
		if factor < 1 || painted {
			shot = nil
		}
		if picture.Data, picture.JPEG, err = compress(scaled, shot, share); err != nil || !first || len(picture.Data) <= maxPictureBytes {
			picture.Scale *= factor
			return picture, err
		}
	}
}

package page

import (
	"bytes"
	"image"
	"image/jpeg"
	"image/png"
	"math"
)

// This file makes a picture small enough for a message and a model.

const (
	jpegQuality = 80
	// shrinkStep is how much smaller each side gets while even a JPEG is too heavy.
	shrinkStep = 0.8
)

func encodePNG(picture image.Image) ([]byte, error) {
	var out bytes.Buffer
	err := png.Encode(&out, picture)
	return out.Bytes(), err
}

// compress gives a PNG if that weighs at most share bytes, and else the lighter of that and a JPEG.
// asPNG is the picture's PNG, if there is one already.
func compress(picture image.Image, asPNG []byte, share int) (data []byte, isJPEG bool, err error) {
	if asPNG == nil {
		asPNG, err = encodePNG(picture)
	}
	if err != nil || len(asPNG) <= share {
		return asPNG, false, err
	}
	var out bytes.Buffer
	if err := jpeg.Encode(&out, picture, &jpeg.Options{Quality: jpegQuality}); err != nil || out.Len() >= len(asPNG) {
		return asPNG, false, err
	}
	return out.Bytes(), true, nil
}

// shrink scales a picture down by a factor below 1. Each new pixel is the mean of the area that it
// covers, so that a thin line of a letter grows pale and does not vanish.
func shrink(from *image.RGBA, factor float64) *image.RGBA {
	size := from.Bounds().Size()
	scaled := func(side int) int { return max(1, int(math.Round(float64(side)*factor))) }
	return narrowAndTurn(narrowAndTurn(from, scaled(size.X)), scaled(size.Y))
}

// narrowAndTurn scales each row to width, and writes it as a column. Done twice, it scales both sides.
func narrowAndTurn(from *image.RGBA, width int) *image.RGBA {
	size := from.Bounds().Size()
	to := image.NewRGBA(image.Rect(0, 0, size.Y, width))
	for y := range size.Y {
		row := from.Pix[y*from.Stride:]
		for x := range width {
			// Measure the row in width*size.X units, so that overlaps are whole numbers: a source pixel is then width
			// units long, and a scaled one size.X.
			start, end := x*size.X, (x+1)*size.X
			var sum [4]int
			for old := start / width; old*width < end; old++ {
				overlap := min(end, (old+1)*width) - max(start, old*width)
				for c := range sum {
					sum[c] += overlap * int(row[4*old+c])
				}
			}
			for c, total := range sum {
				to.Pix[x*to.Stride+4*y+c] = uint8((total + size.X/2) / size.X)
			}
		}
	}
	return to
}

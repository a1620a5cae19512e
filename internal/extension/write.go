package extension

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"image/png"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"

	"tabproof/internal/jsonfile"
	"tabproof/snippet"
	"tabproof/verify"
)

const writeFailed = "write_failed"

// Write writes the unpacked extension into folder, paired with home, and
// returns the folder's whole path. The folder must be new, empty or an earlier
// copy. The extension tries port, unless it is 0, beside those that servers announce.
func Write(folder, home string, port int) (string, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return "", err
	}
	if err := checkFolder(folder); err != nil {
		return "", err
	}
	unpacked, err := snippet.Extension()
	if err != nil {
		return "", err
	}
	files := maps.Clone(unpacked.Files)
	files[".gitignore"] = []byte("# This folder holds a secret.\n*\n")
	if files["icon.png"], err = icon(); err != nil {
		return "", err
	}
	// pairing.json comes first. If the writing is interrupted, checkFolder knows
	// the folder by it, and the command can be run again.
	err = storeIn(home).pair(folder, port)
	for name, content := range files {
		if err == nil {
			err = jsonfile.Write(filepath.Join(folder, name), content, 0o600)
		}
	}
	if _, explained := errors.AsType[*verify.Error](err); err != nil && !explained {
		err = verify.Errorf(writeFailed, "cannot write the extension: %v; choose a folder and a --home that you can write", err)
	}
	return folder, err
}

func checkFolder(folder string) error {
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return verify.Errorf(verify.BadArgument, "cannot use %s as a folder: %v", folder, err)
	}
	if len(entries) == 0 {
		return nil
	}
	var c card
	err = readJSON(filepath.Join(folder, pairingFile), &c)
	if c.Format > format {
		return verify.Errorf(badPairing, "%s holds the extension of a later tabproof; upgrade this one, or choose another folder", folder)
	}
	if err != nil || c.Running == nil {
		return verify.Errorf(verify.BadArgument, "%s holds other files; name a new or empty folder, such as %s",
			folder, filepath.Join(folder, "tabproof-extension"))
	}
	return nil
}

// icon draws a white tick on a green disc, as a PNG: Chrome takes no SVG.
func icon() ([]byte, error) {
	const size, radius, halfStroke = 128, 62, 8
	green := color.NRGBA{R: 0x15, G: 0x70, B: 0x3c}
	picture := image.NewNRGBA(image.Rect(0, 0, size, size))
	cover := func(depth float64) float64 { return min(max(depth, 0), 1) }
	for y := range size {
		for x := range size {
			px, py := float64(x)+0.5, float64(y)+0.5
			tick := cover(halfStroke - min(distance(px, py, 36, 66, 56, 86), distance(px, py, 56, 86, 92, 46)))
			whiten := func(c uint8) uint8 { return c + uint8(tick*float64(255-c)) }
			disc := cover(radius - math.Hypot(px-size/2, py-size/2))
			picture.SetNRGBA(x, y, color.NRGBA{whiten(green.R), whiten(green.G), whiten(green.B), uint8(255 * disc)})
		}
	}
	var encoded bytes.Buffer
	err := png.Encode(&encoded, picture)
	return encoded.Bytes(), err
}

// distance is from a point to the segment between a and b.
func distance(x, y, ax, ay, bx, by float64) float64 {
	dx, dy := bx-ax, by-ay
	along := min(max(((x-ax)*dx+(y-ay)*dy)/(dx*dx+dy*dy), 0), 1)
	return math.Hypot(x-ax-along*dx, y-ay-along*dy)
}

package harness

import (
	"context"
	"image"
	"image/color"
	"image/png"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
	"github.com/jezek/xgb/xtest"
)

// Screen is a private X display, with the eyes, mouse and keyboard of a person in front of it.
// What it sends is real input, which reaches a browser's own bars and dialogs too.
type Screen struct {
	Display string

	conn *xgb.Conn
	info *xproto.ScreenInfo
}

// xgb logs to standard error for every display that needs no authentication.
var silenceXGB = sync.OnceFunc(func() { xgb.Logger.SetOutput(io.Discard) })

// StartScreen starts a display with no window on it.
func StartScreen(t TB) *Screen {
	t.Helper()
	silenceXGB()
	s := &Screen{Display: startXvfb(t)}
	var err error
	s.conn, err = xgb.NewConnDisplay(s.Display)
	check(t, "connect to the display", err)
	t.Cleanup(s.conn.Close)
	check(t, "start XTEST", xtest.Init(s.conn))
	s.info = xproto.Setup(s.conn).DefaultScreen(s.conn)
	return s
}

// ManageWindows starts a window manager. With none, no window is ever activated, and the
// keyboard's focus inside a browser is not where a person would find it.
func (s *Screen) ManageWindows(t TB) {
	t.Helper()
	manager := exec.CommandContext(context.Background(), "openbox", "--sm-disable")
	manager.Env = []string{"DISPLAY=" + s.Display, "HOME=" + TempDir(t)}
	Spawn(t, manager)
	Until(t, "the window manager", func() bool {
		root, err := xproto.GetWindowAttributes(s.conn, s.info.Root).Reply()
		return err == nil && root.AllEventMasks&xproto.EventMaskSubstructureRedirect != 0
	})
}

func (s *Screen) send(t TB, kind, detail byte, at image.Point) {
	t.Helper()
	check(t, "send input", xtest.FakeInputChecked(s.conn, kind, detail, 0, s.info.Root, int16(at.X), int16(at.Y), 0).Check())
}

// Click clicks the left button at a point of the screen.
func (s *Screen) Click(t TB, at image.Point) {
	t.Helper()
	s.send(t, xproto.MotionNotify, 0, at)
	s.send(t, xproto.ButtonPress, 1, at)
	s.send(t, xproto.ButtonRelease, 1, at)
}

// Type types lower-case letters and digits; "\n" is Enter.
func (s *Screen) Type(t TB, text string) {
	t.Helper()
	const enter = 0xff0d
	setup := xproto.Setup(s.conn)
	keys, err := xproto.GetKeyboardMapping(s.conn, setup.MinKeycode, byte(setup.MaxKeycode-setup.MinKeycode+1)).Reply()
	check(t, "read the keyboard's layout", err)
	for _, r := range text {
		if r == '\n' {
			r = enter
		}
		i := slices.Index(keys.Keysyms, xproto.Keysym(r))
		if i < 0 {
			t.Fatalf("no key types %q", r)
		}
		code := byte(setup.MinKeycode) + byte(i/int(keys.KeysymsPerKeycode))
		s.send(t, xproto.KeyPress, code, image.Point{})
		s.send(t, xproto.KeyRelease, code, image.Point{})
	}
}

// Look returns what the screen shows.
func (s *Screen) Look(t TB) image.Image {
	t.Helper()
	width, height := s.info.WidthInPixels, s.info.HeightInPixels
	reply, err := xproto.GetImage(s.conn, xproto.ImageFormatZPixmap, xproto.Drawable(s.info.Root), 0, 0, width, height, ^uint32(0)).Reply()
	check(t, "read the screen", err)
	for pixel := range slices.Chunk(reply.Data, 4) {
		pixel[0], pixel[2], pixel[3] = pixel[2], pixel[0], 0xff // X has blue first.
	}
	return &image.RGBA{Pix: reply.Data, Stride: 4 * int(width), Rect: image.Rect(0, 0, int(width), int(height))}
}

// Keep saves what the screen shows as NAME.png, if TEST_SCREENSHOTS names a folder for that.
func (s *Screen) Keep(t TB, name string) {
	t.Helper()
	if folder := os.Getenv("TEST_SCREENSHOTS"); folder != "" {
		file, err := os.Create(filepath.Join(folder, name+".png"))
		check(t, "make a screenshot's file", err)
		check(t, "save a screenshot", png.Encode(file, s.Look(t)))
		check(t, "save a screenshot", file.Close())
	}
}

// Patches returns the areas of a picture that have a colour such as 0xff00ff, from left to right.
// Specks, as at the edges of letters, are left out.
func Patches(picture image.Image, rgb uint32) (patches []image.Rectangle) {
	const leastSide = 12
	want := color.RGBA{R: uint8(rgb >> 16), G: uint8(rgb >> 8), B: uint8(rgb), A: 0xff}
	area := picture.Bounds()
	points := map[image.Point]bool{}
	for y := range area.Dy() {
		for x := range area.Dx() {
			if color.RGBAModel.Convert(picture.At(x, y)) == want {
				points[image.Pt(x, y)] = true
			}
		}
	}
	for start := range points {
		var patch image.Rectangle
		for next := []image.Point{start}; len(next) > 0; {
			p := next[len(next)-1]
			if next = next[:len(next)-1]; points[p] {
				delete(points, p)
				patch = patch.Union(image.Rect(p.X, p.Y, p.X+1, p.Y+1))
				next = append(next, image.Pt(p.X+1, p.Y), image.Pt(p.X-1, p.Y), image.Pt(p.X, p.Y+1), image.Pt(p.X, p.Y-1))
			}
		}
		if min(patch.Dx(), patch.Dy()) >= leastSide {
			patches = append(patches, patch)
		}
	}
	slices.SortFunc(patches, func(a, b image.Rectangle) int { return a.Min.X - b.Min.X })
	return patches
}

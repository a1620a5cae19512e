package desktop

import (
	"context"
	"errors"
	"image"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
)

// AT-SPI cannot activate a window: GTK 3 does it only by moving the focus to
// some widget, and GTK 4 not at all. Nor does it know what lies on top, or how
// a program is scaled. For those, the X server is asked.

const maxXWindows = 2000

// Silence xgb, which logs to standard error for every display that needs no authentication.
var silenceXGB = sync.OnceFunc(func() { xgb.Logger.SetOutput(io.Discard) })

// screen is a connection to the X server. Its methods give zero values on any
// error, since windows come and go while they are looked at.
type screen struct {
	conn *xgb.Conn
	root xproto.Window
}

// askX returns what ask does, or the zero value if there is no X server to ask.
func askX[T any](ctx context.Context, ask func(context.Context, screen) T) (answer T) {
	silenceXGB()
	ctx, cancel := context.WithTimeout(ctx, inputTimeout)
	defer cancel()
	// No call of xgb takes a deadline. These end when the server answers or goes.
	answers := make(chan T, 1)
	go func() {
		defer close(answers)
		if conn, err := xgb.NewConn(); err == nil {
			defer conn.Close()
			answers <- ask(ctx, screen{conn, xproto.Setup(conn).DefaultScreen(conn).Root})
		}
	}()
	select {
	case answer = <-answers:
	case <-ctx.Done():
	}
	return answer
}

// Raise asks for a window to be brought to the front and given the keyboard.
// The window's Active state says whether it was.
func (a *App) Raise(ctx context.Context, window *Node) error {
	if askX(ctx, func(ctx context.Context, s screen) bool {
		w, _ := s.find(a.pid, window)
		return w != 0 && ctx.Err() == nil && s.activate(w) == nil
	}) {
		return nil
	}
	return a.Focus(ctx, window) // enough for Qt
}

// Aim turns a point of a window, in the units of Box and Locate, into pixels of
// the screen. It reports false if a click there would not reach the program.
func (a *App) Aim(ctx context.Context, window *Node, at image.Point) (image.Point, bool) {
	type aim struct {
		at           image.Point
		known, clear bool
	}
	found := askX(ctx, func(_ context.Context, s screen) aim {
		w, frame := s.find(a.pid, window)
		if w == 0 {
			return aim{}
		}
		scale := max(1, (frame.Width+window.Box.Width/2)/max(1, window.Box.Width))
		scaled := at.Mul(scale)
		if !a.KnowsScreen() {
			scaled = scaled.Add(image.Pt(frame.X, frame.Y))
			if shadow := s.property(w, "_GTK_FRAME_EXTENTS"); len(shadow) == 16 { // left, right, top, bottom
				scaled = scaled.Add(image.Pt(int(xgb.Get32(shadow)), int(xgb.Get32(shadow[8:]))))
			}
		}
		return aim{scaled, true, s.ownerAt(scaled) == a.pid}
	})
	if found.known {
		return found.at, found.clear
	}
	return at, a.KnowsScreen() && window.Is(Active) && window.Box.Holds(at.X, at.Y)
}

// find returns the X window, if any, of a window of the program pid.
func (s screen) find(pid int, window *Node) (best xproto.Window, frame Box) {
	bestScore, managed := 0, s.managed()
	for _, w := range s.topLevels(managed) {
		if s.owner(w) != pid {
			continue
		}
		if box, score := s.compare(w, window, managed); score > bestScore {
			best, frame, bestScore = w, box, score
		}
	}
	return best, frame
}

func (s screen) owner(w xproto.Window) int {
	if pid := s.property(w, "_NET_WM_PID"); len(pid) == 4 {
		return int(xgb.Get32(pid))
	}
	return 0
}

// ownerAt returns the process whose window is on top at a point.
func (s screen) ownerAt(at image.Point) int {
	if at.X < 0 || at.Y < 0 || at.X > math.MaxInt16 || at.Y > math.MaxInt16 {
		return 0
	}
	// A window manager puts frames of its own around the program's window.
	for w := s.root; ; {
		under, err := xproto.TranslateCoordinates(s.conn, s.root, w, int16(at.X), int16(at.Y)).Reply()
		if err != nil || under.Child == 0 {
			return 0
		}
		if w = under.Child; s.owner(w) != 0 {
			return s.owner(w)
		}
	}
}

// managed reports whether a window manager runs. Its properties outlive it.
func (s screen) managed() bool {
	attributes, err := xproto.GetWindowAttributes(s.conn, s.root).Reply()
	return err == nil && attributes.AllEventMasks&xproto.EventMaskSubstructureRedirect != 0
}

func (s screen) topLevels(managed bool) (windows []xproto.Window) {
	if managed {
		for id := range slices.Chunk(s.property(s.root, "_NET_CLIENT_LIST"), 4) {
			if len(id) == 4 {
				windows = append(windows, xproto.Window(xgb.Get32(id)))
			}
		}
	} else if tree, err := xproto.QueryTree(s.conn, s.root).Reply(); err == nil {
		windows = tree.Children[:min(len(tree.Children), maxXWindows)]
	}
	return windows
}

// compare scores how well an X window fits one of the same program's tree.
func (s screen) compare(w xproto.Window, window *Node, managed bool) (box Box, score int) {
	attributes, err1 := xproto.GetWindowAttributes(s.conn, w).Reply()
	size, err2 := xproto.GetGeometry(s.conn, xproto.Drawable(w)).Reply()
	origin, err3 := xproto.TranslateCoordinates(s.conn, w, s.root, 0, 0).Reply()
	// A window manager can bring back a minimised window.
	if errors.Join(err1, err2, err3) != nil || attributes.OverrideRedirect || !managed && attributes.MapState != xproto.MapStateViewable {
		return Box{}, 0
	}
	box = Box{int(origin.DstX), int(origin.DstY), int(size.Width), int(size.Height)}
	// The title counts most. Then comes the size, which frames and shadows change a little.
	const titleScore = 1 << 20
	distance := func(a, b int) int { return max(a-b, b-a) }
	score = max(1, titleScore/2-distance(box.Width, window.Box.Width)-distance(box.Height, window.Box.Height)-
		distance(box.X, window.Box.X)-distance(box.Y, window.Box.Y))
	if string(s.property(w, "_NET_WM_NAME")) == window.Name {
		score += titleScore
	}
	return box, score
}

func (s screen) activate(w xproto.Window) error {
	if !s.managed() {
		xproto.ConfigureWindow(s.conn, w, xproto.ConfigWindowStackMode, []uint32{xproto.StackModeAbove})
		return xproto.SetInputFocusChecked(s.conn, xproto.InputFocusPointerRoot, w, xproto.TimeCurrentTime).Check()
	}
	const onUsersBehalf = 2 // EWMH's source for a pager, which focus stealing prevention lets through
	message := xproto.ClientMessageEvent{Format: 32, Window: w, Type: s.atom("_NET_ACTIVE_WINDOW"),
		Data: xproto.ClientMessageDataUnionData32New([]uint32{onUsersBehalf, xproto.TimeCurrentTime, 0, 0, 0})}
	const toManager = xproto.EventMaskSubstructureRedirect | xproto.EventMaskSubstructureNotify
	return xproto.SendEventChecked(s.conn, false, s.root, toManager, string(message.Bytes())).Check()
}

func (s screen) atom(name string) xproto.Atom {
	reply, err := xproto.InternAtom(s.conn, true, uint16(len(name)), name).Reply()
	if err != nil {
		return xproto.AtomNone
	}
	return reply.Atom
}

func (s screen) property(w xproto.Window, name string) []byte {
	reply, err := xproto.GetProperty(s.conn, false, w, s.atom(name), xproto.GetPropertyTypeAny, 0, maxXWindows).Reply()
	if err != nil {
		return nil
	}
	return reply.Value
}

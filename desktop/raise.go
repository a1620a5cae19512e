package desktop

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
)

// AT-SPI has no call that activates a window. GTK 3 does it only by moving the
// focus to some widget, and GTK 4 not at all, so the X server is asked.

const maxXWindows = 2000

// xgb would complain on standard error of every display that needs no cookie.
var silenceXGB = sync.OnceFunc(func() { xgb.Logger.SetOutput(io.Discard) })

// Raise asks for a window to be brought to the front and given the keyboard;
// the window's Active state says whether it was. It returns the window's place
// on the screen, which is empty if there is no X window for it.
func (a *App) Raise(ctx context.Context, window *Node) (Box, error) {
	silenceXGB()
	ctx, cancel := context.WithTimeout(ctx, inputTimeout)
	defer cancel()
	// No call of xgb takes a deadline. This one ends when the server answers or goes.
	raised := make(chan Box, 1)
	go func() { raised <- raiseX(ctx, a.pid, window) }()
	select {
	case box := <-raised:
		if box != (Box{}) {
			return box, nil
		}
	case <-ctx.Done():
		return Box{}, ctx.Err()
	}
	return Box{}, a.Focus(ctx, window) // enough for Qt
}

// screen is a connection to the X server. Its methods give zero values on any
// error, since windows come and go while they are looked at.
type screen struct {
	conn *xgb.Conn
	root xproto.Window
}

func raiseX(ctx context.Context, pid int, window *Node) Box {
	conn, err := xgb.NewConn()
	if err != nil {
		return Box{}
	}
	defer conn.Close()
	s := screen{conn, xproto.Setup(conn).DefaultScreen(conn).Root}
	windows, managed := s.topLevels()
	var best xproto.Window
	var place Box
	bestScore := 0
	for _, w := range windows {
		if owner := s.property(w, "_NET_WM_PID"); len(owner) != 4 || int(xgb.Get32(owner)) != pid {
			continue
		}
		if box, score := s.compare(w, window, managed); score > bestScore {
			best, place, bestScore = w, box, score
		}
	}
	if bestScore == 0 || ctx.Err() != nil || s.activate(best, managed) != nil {
		return Box{}
	}
	return place
}

// topLevels lists the programs' windows, and says whether a window manager runs.
func (s screen) topLevels() (windows []xproto.Window, managed bool) {
	for id := range slices.Chunk(s.property(s.root, "_NET_CLIENT_LIST"), 4) {
		if len(id) == 4 {
			windows = append(windows, xproto.Window(xgb.Get32(id)))
		}
	}
	if len(windows) > 0 {
		return windows, true
	}
	tree, err := xproto.QueryTree(s.conn, s.root).Reply()
	if err != nil {
		return nil, false
	}
	return tree.Children[:min(len(tree.Children), maxXWindows)], false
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
	// The title counts most; then the size, which frames and shadows put off a little.
	const titleScore = 1 << 20
	distance := func(a, b int) int { return max(a-b, b-a) }
	score = max(1, titleScore/2-distance(box.Width, window.Box.Width)-distance(box.Height, window.Box.Height)-
		distance(box.X, window.Box.X)-distance(box.Y, window.Box.Y))
	if string(s.property(w, "_NET_WM_NAME")) == window.Name {
		score += titleScore
	}
	return box, score
}

func (s screen) activate(w xproto.Window, managed bool) error {
	if !managed {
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

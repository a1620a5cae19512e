package desktop

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"tabproof/verify"
)

// The registry makes real input through the X server. It goes to whichever
// window has the keyboard or is under the pointer: the caller must see to that.

// inputTimeout bounds one event, which is never abandoned half sent.
const inputTimeout = 2 * time.Second

// The kinds of GenerateKeyboardEvent.
const (
	keySymbol       uint32 = 3
	lockModifiers   uint32 = 5
	unlockModifiers uint32 = 6
)

var modifierMasks = map[string]int32{"Shift": 1, "Control": 4, verify.Mod: 4, "Alt": 8, "Meta": 64}

var keysyms = map[string]int32{
	"Backspace": 0xff08, "Tab": 0xff09, "\t": 0xff09, "Enter": 0xff0d, "Pause": 0xff13, "Escape": 0xff1b,
	"Home": 0xff50, "ArrowLeft": 0xff51, "ArrowUp": 0xff52, "ArrowRight": 0xff53, "ArrowDown": 0xff54,
	"PageUp": 0xff55, "PageDown": 0xff56, "End": 0xff57, "Insert": 0xff63, "ContextMenu": 0xff67,
	"Shift": 0xffe1, "Control": 0xffe3, "CapsLock": 0xffe5, "Alt": 0xffe9, "Meta": 0xffeb, "Delete": 0xffff,
}

// keysym translates the Key of a chord into X's number for it.
func keysym(key string) int32 {
	const f1, unicodeBase = 0xffbe, 0x1000000
	if symbol, named := keysyms[key]; named {
		return symbol
	}
	if digits, ok := strings.CutPrefix(key, "F"); ok && digits != "" {
		n, _ := strconv.ParseInt(digits, 10, 8) // ParseChord makes only F1 to F24
		return f1 + int32(n) - 1
	}
	r, _ := utf8.DecodeRuneInString(key)
	if r > 0xff {
		return unicodeBase + r
	}
	return r
}

// Press presses and releases a key.
func (a *App) Press(ctx context.Context, chord verify.Chord) error {
	return a.holding(ctx, chord.Modifiers, func(ctx context.Context) error {
		return a.device(ctx, "GenerateKeyboardEvent", keysym(chord.Key), "", keySymbol)
	})
}

// Click clicks count times at a point of the screen.
func (a *App) Click(ctx context.Context, x, y int, button string, count int, modifiers []string) error {
	event := fmt.Sprintf("b%dc", map[string]int{"left": 1, "middle": 2, "right": 3}[button])
	return a.holding(ctx, modifiers, func(ctx context.Context) (err error) {
		for i := 0; i < count && err == nil; i++ {
			err = a.device(ctx, "GenerateMouseEvent", int32(x), int32(y), event)
		}
		return err
	})
}

// holding runs send with modifiers held. Once begun it outlives ctx, or a
// cancelled step would leave the user's Control key down.
func (a *App) holding(ctx context.Context, modifiers []string, send func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	var mask int32
	for _, modifier := range modifiers {
		mask |= modifierMasks[modifier]
	}
	if mask == 0 {
		return send(ctx)
	}
	// If the release fails the registry has gone, and nothing can be done about it.
	defer func() { _ = a.device(ctx, "GenerateKeyboardEvent", mask, "", unlockModifiers) }()
	if err := a.device(ctx, "GenerateKeyboardEvent", mask, "", lockModifiers); err != nil {
		return err
	}
	return send(ctx)
}

func (a *App) device(ctx context.Context, method string, args ...any) error {
	ctx, cancel := context.WithTimeout(ctx, inputTimeout)
	defer cancel()
	// Only an error reply proves that nothing was sent. After a timeout the event may have
	// arrived, so that is left to the verdict.
	if err := call(ctx, a.bus.conn, devices, atspi+"DeviceEventController."+method, args...).Err; errorName(err) != "" {
		return unavailable("the accessibility registry cannot make input (%v); keys and pointer clicks need an X display", err)
	}
	return nil
}

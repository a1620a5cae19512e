package cdp

import (
	"errors"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
)

// hungAfter is how long the browser may take to say its version. No page has a part in
// that answer, so a frozen page cannot delay it.
const hungAfter = 8 * time.Second

const hungNotice = "The browser stopped answering, so it was ended and started again. Its tabs and session cookies have gone."

var errHung = errors.New("the browser did not answer in " + hungAfter.String())

// dropIfHung asks a browser that we started for a sign of life, and does not wait. With none, the
// connection is dropped as after a crash: every waiting call ends, the process is killed, and the
// next use starts another. Without it, each call would wait out its own deadline, for ever.
func (b *browser) dropIfHung() {
	if !b.owned {
		return
	}
	silence := time.AfterFunc(hungAfter, func() { b.conn.drop(errHung) })
	b.root.send(cdpbrowser.CommandGetVersion, protocol.Empty{}, func(jsonv2.Value, error) { silence.Stop() })
}

// hung reports whether a launch that is over ended because its browser had hung.
func (l *launch) hung() bool { return l.err == nil && errors.Is(l.browser.conn.fault(), errHung) }

// notify adds to what a person should know about the browser.
func (s *State) notify(notice string) {
	if s.Notice != "" && notice != "" {
		s.Notice += " "
	}
	s.Notice += notice
}

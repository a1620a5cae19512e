package page

import (
	"context"
	"time"

	"tabproof/internal/page/wire"
)

// This file waits for an application that loads as an empty shell, and is drawn later.

const (
	// shellBound ends the wait whatever the page does, and restBound once the shell has filled.
	shellBound = 10 * time.Second
	restBound  = 2 * time.Second
	// maxScripts bounds the scripts in flight that a tab keeps track of.
	maxScripts = 1000
	shellPoll  = 25 * time.Millisecond
)

// Content is what a page shows once the wait for it is over.
type Content int

// The kinds of Content.
const (
	Ready      Content = iota
	NoControls         // it shows something, but its outline is empty
	Loading            // it still shows little but a sign of waiting
	Hollow             // it shows only its header, navigation or footer
	Blank
)

func contentOf(d wire.DrawnResult) Content {
	switch {
	case d.Waiting:
		return Loading
	case d.Hollow && !d.Graphic && (d.Text > 0 || d.Lines > 0):
		return Hollow
	case d.Lines != 0:
		return Ready
	case d.Text > 0 || d.Graphic:
		return NoControls
	}
	return Blank
}

func (c Content) isShell() bool { return c == Loading || c == Hollow || c == Blank }

// patience is how long a page may stay as it is, with nothing being fetched, before the wait ends. A socket earns
// a blank page little: a development server keeps one open beside an application that has crashed.
func patience(d wire.DrawnResult) time.Duration {
	switch content := contentOf(d); {
	case !d.Scripted:
		return 0
	case content == Loading && (d.Listening || d.Timer):
		return 5 * time.Second
	case content.isShell() && (d.Listening || d.Timer):
		return 2500 * time.Millisecond
	case d.Sparse && d.Listening: // Streamlit draws an app piece by piece, as each comes over its socket.
		return time.Second
	}
	return 200 * time.Millisecond
}

// AwaitContent waits while the page is an empty shell that may still fill, and then for it to come to rest. A
// page that is drawn already costs one round trip. One that cannot be asked counts as Ready.
func (t *Tab) AwaitContent(ctx context.Context) Content {
	if t.documentOf("").id == "" {
		return Ready
	}
	ctx, cancel := context.WithTimeout(ctx, shellBound)
	defer cancel()
	first, cancelFirst := context.WithTimeout(ctx, restBound)
	defer cancelFirst()
	last, _, err := ask(first, t, "", wire.Drawn, wire.Nothing{})
	if err != nil {
		return Ready
	}
	if !contentOf(last).isShell() {
		return contentOf(last)
	}
	for stirred, emptyAt := time.Now(), time.Now(); time.Since(emptyAt) < restBound; {
		if last.Fetching || t.loadsScripts() {
			stirred = time.Now()
		} else if time.Since(stirred) >= patience(last) {
			break
		}
		pause(ctx, shellPoll)
		next, _, err := ask(ctx, t, "", wire.Drawn, wire.Nothing{})
		if err != nil {
			break
		}
		if contentOf(last).isShell() {
			emptyAt = time.Now()
		}
		if next.Lines != last.Lines || contentOf(next) != contentOf(last) || next.Text != last.Text && !next.Waiting {
			stirred = time.Now()
		}
		last = next
	}
	return contentOf(last)
}

// loadsScripts reports whether the top document is fetching a script, as for an import(), which its agent cannot see.
func (t *Tab) loadsScripts() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.scripts) > 0
}

package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/term"

	"tabproof/internal/jsonfile"
	"tabproof/verify"
)

// sayf prints a line that may hold a flow's or a page's text. A reader that has
// gone away is no reason to stop.
func sayf(w io.Writer, format string, values ...any) {
	_, _ = fmt.Fprintln(w, verify.Printable(fmt.Sprintf(format, values...)))
}

// printJSON prints, on one line, a value that may hold a page's text.
func printJSON(w io.Writer, value any) error {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := w.Write(jsonfile.EscapeControls(line.Bytes()))
	return unlessReaderLeft(err)
}

// unlessReaderLeft drops the error of a write to a pipe whose reader, such as head, has had enough.
func unlessReaderLeft(err error) error {
	if errors.Is(err, syscall.EPIPE) {
		return nil
	}
	return err
}

func isTerminal(stream io.Writer) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// takesEscapes reports whether out obeys escape codes, such as the one that clears a line.
func takesEscapes(out io.Writer) bool {
	// The old Windows console would print the codes; its successor sets WT_SESSION.
	oldConsole := runtime.GOOS == "windows" && os.Getenv("WT_SESSION") == ""
	return isTerminal(out) && os.Getenv("TERM") != "dumb" && !oldConsole
}

// takesColour is the one test of whether to colour what is written to out.
func takesColour(out io.Writer) bool { return takesEscapes(out) && os.Getenv("NO_COLOR") == "" }

// The styles of paint, as terminal parameters.
const (
	bold   = "1"
	faint  = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
)

// paint styles text for standard output, if that takes colour.
func (e *environment) paint(style, text string) string {
	if !takesColour(e.Stdout) {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

// terminal is the person's screen and keyboard, shared by the flows that run at once.
type terminal struct {
	mu    sync.Mutex // guards the rest, and keeps progress off an open question
	out   io.Writer
	lines <-chan string
}

func (t *terminal) say(line string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	sayf(t.out, "%s", line)
}

// ask is the guard.Asker of --confirm.
func (t *terminal) ask(ctx context.Context, question string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !isTerminal(os.Stdin) {
		sayf(t.out, "%s Nobody can answer, since standard input is not a terminal.", question)
		return false
	}
	if t.lines == nil {
		t.lines = inputLines()
	}
	// Drop what was typed earlier: a late "y" to the last question must not approve this one.
	for len(t.lines) > 0 {
		<-t.lines
	}
	sayf(t.out, "%s [y/N]", question)
	select {
	case line := <-t.lines:
		return strings.EqualFold(line, "y") || strings.EqualFold(line, "yes")
	case <-ctx.Done():
		return false
	}
}

// inputLines reads standard input until it ends. A read of it cannot be
// cancelled, so the goroutine belongs to the process.
func inputLines() <-chan string {
	const typedAhead = 16
	lines := make(chan string, typedAhead)
	go func() {
		defer close(lines)
		for scanner := bufio.NewScanner(os.Stdin); scanner.Scan(); {
			lines <- strings.TrimSpace(scanner.Text())
		}
	}()
	return lines
}

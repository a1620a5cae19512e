// Package cdp finds and runs Chrome, and hands out connections to its tabs.
// The same code drives a browser that we start, one that runs elsewhere, and a
// person's own through the extension.
package cdp

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"tabproof/snippet"
	"tabproof/verify"
)

const (
	launchTimeout = 30 * time.Second
	// exitNotice is how long a failed call waits to learn that its browser or tab has gone.
	exitNotice = 250 * time.Millisecond
)

// The reasons of the errors about the browser itself.
const (
	browserMissing = "browser_not_found"
	browserFailed  = "browser_failed"
)

// Options configure a Chrome.
type Options struct {
	// Path is the browser's program; empty takes the first of Installed.
	Path string
	// URL, if set, is the http:// or ws:// address of a browser that runs
	// elsewhere. Path, Args, Headless, Profile and Downloads then do not apply.
	URL string
	// Args are further switches for the browser, which win over our own.
	Args     []string
	Headless bool
	// Notice is added to that of each launch's State.
	Notice string
	// Profile is the folder that keeps logins; empty means a temporary one.
	Profile string
	// Downloads is the folder where downloads are saved; empty means one in the profile.
	Downloads string
	// Width and Height are the viewport's. Zero means 1280x800 when headless,
	// and else whatever the window gives.
	Width, Height int
	// Storage is what the default context starts from, at each launch.
	Storage *Storage
	// Allow, if set, is asked before each top-level navigation is fetched.
	Allow func(url string) bool
	// AllowFile, if set, is asked before a file: page, or any file that it asks for, is loaded.
	// It holds only in a browser that we start.
	AllowFile func(url string) bool
	// OnTab is told of each tab that a page opens, before the opener's NewTab
	// event, and of each that a person shares, with a nil opener. Like Allow,
	// it must not block or call the browser; it may call Listen.
	OnTab func(tab, opener *Tab)
	// OnStop is told when a person stops the agent in the extension, or resumes. It must not block.
	OnStop func(stopped bool)
	Log    *slog.Logger
}

// State describes a Chrome at one moment.
type State struct {
	Running, Headless      bool
	Version, Path, Profile string
	// Notice says what a person should know, such as that the profile is a temporary one.
	Notice string
}

// Chrome is a browser that starts on first use, and again after it has ended.
// It is safe for concurrent use: callers share one launch.
type Chrome struct {
	life context.Context // ends with Close
	end  context.CancelFunc
	runs sync.WaitGroup

	mu      sync.Mutex // guards the rest
	options Options
	current *launch
}

// launch is one run of the browser, or one attempt at it.
type launch struct {
	started chan struct{} // closed once instance or err is set
	cleaned chan struct{} // closed once nothing is left of it
	life    context.Context
	end     context.CancelFunc
	*instance
	err error
}

// New starts nothing.
func New(options Options) *Chrome {
	c := &Chrome{options: options}
	c.life, c.end = context.WithCancel(context.Background())
	return c
}

// SetOptions replaces the options from the next launch on.
func (c *Chrome) SetOptions(options Options) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.options = options
}

// State never launches the browser.
func (c *Chrome) State() State {
	c.mu.Lock()
	defer c.mu.Unlock()
	if l := c.current; l != nil && closed(l.started) && !l.over() {
		return l.state
	}
	return State{Headless: c.options.Headless, Path: c.options.Path, Profile: c.options.Profile}
}

func (l *launch) over() bool {
	return l.life.Err() != nil || closed(l.started) && (l.err != nil || closed(l.browser.conn.done))
}

func (c *Chrome) running(ctx context.Context) (*browser, error) {
	c.mu.Lock()
	if c.life.Err() != nil {
		c.mu.Unlock()
		return nil, verify.Errorf(browserFailed, "tabproof is shutting down")
	}
	if previous := c.current; previous == nil || previous.over() {
		l, options := &launch{started: make(chan struct{}), cleaned: make(chan struct{})}, c.options
		l.life, l.end = context.WithCancel(c.life)
		c.current = l
		c.runs.Go(func() { c.keep(l, previous, options) })
	}
	l := c.current
	c.mu.Unlock()
	select {
	case <-l.started:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if l.err != nil {
		return nil, l.err
	}
	return l.browser, nil
}

// keep owns a launch from its start to its end. It does not use a caller's
// context: the next caller may still want the browser.
func (c *Chrome) keep(l, previous *launch, options Options) {
	defer close(l.cleaned)
	defer l.end()
	if previous != nil {
		<-previous.cleaned // It holds the profile.
	}
	ctx, cancel := context.WithTimeout(l.life, launchTimeout)
	l.instance, l.err = start(ctx, options)
	cancel()
	if l.err == nil && previous != nil && previous.hung() {
		l.state.notify(hungNotice)
	}
	close(l.started)
	if l.err != nil {
		return
	}
	select {
	case <-l.browser.conn.done:
		l.browser.options.Log.Debug("the browser has gone")
	case <-l.life.Done():
	}
	l.stop()
}

// using runs use on the browser, and once more on a new one if it finds that
// the browser has just died.
func using[T any](ctx context.Context, c *Chrome, use func(*browser) (T, error)) (result T, err error) {
	for range 2 {
		var b *browser
		if b, err = c.running(ctx); err != nil {
			return result, err
		}
		b.dropIfHung()
		if result, err = use(b); !errors.Is(err, snippet.ErrClosed) {
			return result, err
		}
		select {
		case <-b.conn.done:
		case <-time.After(exitNotice):
		}
	}
	return result, verify.Errorf(browserFailed, "the browser keeps ending or losing its tabs; run `tabproof doctor`")
}

// NewTab returns a blank tab in the default context.
func (c *Chrome) NewTab(ctx context.Context) (*Tab, error) {
	return using(ctx, c, func(b *browser) (*Tab, error) { return b.newTab(ctx, "", false) })
}

// NewContext returns a throw-away context that starts from storage, which may be nil.
func (c *Chrome) NewContext(ctx context.Context, storage *Storage) (*Context, error) {
	return using(ctx, c, func(b *browser) (*Context, error) { return b.newContext(ctx, storage) })
}

// Storage is Context.Storage for the default context.
func (c *Chrome) Storage(ctx context.Context) (*Storage, error) {
	return using(ctx, c, func(b *browser) (*Storage, error) { return (&Context{browser: b}).Storage(ctx) })
}

// Stop ends the browser if it runs, and returns once it has gone. The next use
// starts one with the latest options.
func (c *Chrome) Stop() {
	c.mu.Lock()
	l := c.current
	c.mu.Unlock()
	if l != nil {
		l.end()
		<-l.cleaned
	}
}

// Close ends the browser for good, and returns once its processes have gone.
// A browser that runs elsewhere only loses the tabs that we opened.
func (c *Chrome) Close() error {
	c.mu.Lock()
	c.end()
	c.mu.Unlock()
	c.runs.Wait()
	return nil
}

// Trial checks that a browser works, and has nothing to do with verify.Trial.
// It starts a headless browser in a throw-away profile, or connects to the
// one at options.URL, opens a tab, and returns the browser's version.
func Trial(ctx context.Context, options Options) (string, error) {
	c := New(Options{Path: options.Path, URL: options.URL, Args: options.Args, Headless: true, Log: options.Log})
	_, err := c.NewTab(ctx)
	version := c.State().Version
	_ = c.Close()
	return version, err
}

// Package cdp finds and runs Chrome, and hands out connections to its tabs.
package cdp

import (
	"context"
	"errors"
	"log/slog"

	"tabproof/snippet"
	"tabproof/verify"
)

// Options configure a Chrome.
type Options struct {
	// Path is the browser's program; empty takes the first of Installed.
	Path string
	// URL, if set, is the http:// or ws:// address of a browser that runs elsewhere.
	URL      string
	Headless bool
	// Profile is the folder that keeps logins; empty means a temporary one.
	Profile string
	// Downloads is the folder where downloads are saved; empty means a temporary one.
	Downloads string
	// Width and Height are the viewport's; zero means 1280x800.
	Width, Height int
	// Storage is what the default context starts from.
	Storage *Storage
	// Allow, if set, is asked before each top-level navigation is fetched.
	Allow func(url string) bool
	// OnTab is told of each tab that a page opens, before the opener's NewTab event. It must not block or call the browser.
	OnTab func(tab, opener *Tab)
	Log   *slog.Logger
}

// State describes a Chrome at one moment.
type State struct {
	Running, Headless      bool
	Version, Path, Profile string
	// Notice says what a person should know, such as that the profile is a temporary one.
	Notice string
}

// Chrome is a browser that starts on first use, and again after a crash.
type Chrome struct{}

// New starts nothing.
func New(options Options) *Chrome { return &Chrome{} }

// SetOptions replaces the options from the next launch on.
func (c *Chrome) SetOptions(options Options) {}

// State never launches the browser.
func (c *Chrome) State() State { return State{} }

// NewTab returns a blank tab in the default context.
func (c *Chrome) NewTab(ctx context.Context) (*Tab, error) { return nil, errors.ErrUnsupported }

// NewContext returns a throw-away context that starts from storage, which may be nil.
func (c *Chrome) NewContext(ctx context.Context, storage *Storage) (*Context, error) {
	return nil, errors.ErrUnsupported
}

// Storage returns the cookies and local storage of the default context.
func (c *Chrome) Storage(ctx context.Context) (*Storage, error) { return nil, errors.ErrUnsupported }

// Close ends the browser for good.
func (c *Chrome) Close() error { return nil }

// Installed lists the browsers found, best first.
func Installed() []string { return nil }

// HasDisplay reports whether a window could be shown.
func HasDisplay() bool { return false }

// Trial starts and ends a browser in a throw-away profile, and returns its version.
func Trial(ctx context.Context, options Options) (string, error) { return "", errors.ErrUnsupported }

// Context is a set of tabs with cookies and storage of their own.
type Context struct{}

// NewTab returns a blank tab.
func (c *Context) NewTab(ctx context.Context) (*Tab, error) { return nil, errors.ErrUnsupported }

// Storage returns the context's cookies and local storage.
func (c *Context) Storage(ctx context.Context) (*Storage, error) { return nil, errors.ErrUnsupported }

// Close closes the context's tabs and forgets its data.
func (c *Context) Close(ctx context.Context) error { return nil }

// Storage is Playwright's storage state.
type Storage struct {
	Cookies []Cookie        `json:"cookies"`
	Origins []OriginStorage `json:"origins"`
}

// Cookie is a cookie in Playwright's format. Expires is in Unix seconds; -1 or 0 is a session cookie.
type Cookie struct {
	Name     string  `json:"name"`
	Value    string  `json:"value"`
	URL      string  `json:"url,omitempty"`
	Domain   string  `json:"domain"`
	Path     string  `json:"path"`
	Expires  float64 `json:"expires"`
	HTTPOnly bool    `json:"httpOnly"`
	Secure   bool    `json:"secure"`
	SameSite string  `json:"sameSite,omitempty"`
}

// OriginStorage is the local storage of one origin.
type OriginStorage struct {
	Origin       string `json:"origin"`
	LocalStorage []Item `json:"localStorage"`
}

// Item is one entry of a web storage.
type Item struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// ReadStorage reads a storage state file.
func ReadStorage(path string) (*Storage, error) { return nil, errors.ErrUnsupported }

// Write saves the state, readable by its owner only.
func (s *Storage) Write(path string) error { return errors.ErrUnsupported }

// Tab is a connection to one tab. It satisfies page.Browser.
type Tab struct{}

func (t *Tab) ID() string                                          { return "" }
func (t *Tab) Focus(ctx context.Context) error                     { return nil }
func (t *Tab) Resize(ctx context.Context, width, height int) error { return nil }
func (t *Tab) Close(ctx context.Context) error                     { return nil }

// Identity returns the Cookie and User-Agent headers that the tab would send to url.
func (t *Tab) Identity(ctx context.Context, url string) (cookie, userAgent string, err error) {
	return "", "", nil
}

// Seed puts items into the local and session storage of origin. The tab must still be blank.
func (t *Tab) Seed(ctx context.Context, origin string, local, session []Item) error { return nil }

func (t *Tab) Call(ctx context.Context, frame, method string, params, result any) error { return nil }
func (t *Tab) Listen(func(snippet.Event))                                               {}
func (t *Tab) Done() <-chan struct{}                                                    { return nil }
func (t *Tab) Navigate(ctx context.Context, url string) error                           { return nil }
func (t *Tab) Reload(ctx context.Context) error                                         { return nil }
func (t *Tab) Traverse(ctx context.Context, delta int) (bool, error)                    { return false, nil }
func (t *Tab) Click(ctx context.Context, at snippet.Point, button string, count int, modifiers []string) error {
	return nil
}
func (t *Tab) Hover(ctx context.Context, at snippet.Point) error                 { return nil }
func (t *Tab) Drag(ctx context.Context, from, to snippet.Point) error            { return nil }
func (t *Tab) Wheel(ctx context.Context, at snippet.Point, dx, dy float64) error { return nil }
func (t *Tab) Press(ctx context.Context, chord verify.Chord) error               { return nil }
func (t *Tab) Type(ctx context.Context, text string) error                       { return nil }
func (t *Tab) InsertText(ctx context.Context, text string) error                 { return nil }
func (t *Tab) SetFiles(ctx context.Context, frame string, handle int, paths []string) error {
	return nil
}
func (t *Tab) ChooseFiles(ctx context.Context, paths []string, open func() error) error { return nil }
func (t *Tab) AnswerDialogs(accept bool, text string) (stop func())                     { return func() {} }
func (t *Tab) ChildFrame(ctx context.Context, frame string, handle int) (string, error) {
	return "", nil
}
func (t *Tab) Screenshot(ctx context.Context, clip *snippet.Rect, fullPage bool) ([]byte, error) {
	return nil, nil
}

// Package extension pairs with the browser extension and serves its tunnel.
package extension

import (
	"context"
	"errors"
	"log/slog"
	"net/http"

	"tabproof/cdp"
)

// Path is where a Hub is mounted. It needs the Host check and no other guard.
const Path = "/api/ws/extension"

// Options configure a Hub.
type Options struct {
	// Home is the folder that holds the pairing.
	Home string
	// Allow is as in cdp.Options.
	Allow func(url string) bool
	// OnTab is told of each tab that the person shares (opener is nil) or that a page opens. It must not block or call the browser.
	OnTab func(tab, opener *cdp.Tab)
	Log   *slog.Logger
}

// Status is what doctor reports.
type Status struct {
	// Paired says that the extension has been written for this home.
	Paired, Connected bool
	// Fits says that the connected extension is the one that this binary writes.
	Fits bool
	// Browser names the connected browser. Problem says what is wrong, and the fix.
	Browser, Problem string
}

// Hub is the server's side of the extension.
type Hub struct{}

// New starts nothing.
func New(options Options) *Hub { return &Hub{} }

// Announce tells the extension's folder of the port that the hub is served on.
func (h *Hub) Announce(port int) {}

func (h *Hub) ServeHTTP(w http.ResponseWriter, r *http.Request) { http.NotFound(w, r) }

// NewTab opens a blank tab in the person's browser, in the background.
func (h *Hub) NewTab(ctx context.Context) (*cdp.Tab, error) { return nil, errors.ErrUnsupported }

// Status describes the connection now.
func (h *Hub) Status() Status { return Status{} }

// Close drops the connections, and leaves the person's tabs open.
func (h *Hub) Close() error { return nil }

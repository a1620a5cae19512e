package cdp

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"

	"tabproof/snippet"
)

// This file rids a tab of what would send a refused write again: its documents, its workers and what they stored.

// liftWait bounds the wait for the extension to hear that a refusal is over.
const liftWait = time.Second

// addScript needs the turn.
func (w *WriteRefusal) addScript(s *session) {
	script := page.AddScriptToEvaluateOnNewDocumentParams{Source: w.confine, RunImmediately: new(true)}
	s.send(page.CommandAddScriptToEvaluateOnNewDocument, script, func(reply jsonv2.Value, err error) {
		var added page.AddScriptToEvaluateOnNewDocumentResult
		if _, covered := w.sessions[s]; covered && err == nil && decode(reply, &added) == nil {
			w.sessions[s] = added.Identifier
		}
	})
}

// removeScripts needs the turn.
func (w *WriteRefusal) removeScripts() {
	for s, id := range w.sessions {
		if id != "" {
			post(s, page.RemoveScriptToEvaluateOnNewDocument, page.RemoveScriptToEvaluateOnNewDocumentParams{Identifier: id})
			w.sessions[s] = ""
		}
	}
}

// MissesWorkers reports whether the page may have a worker from before the refusal. Chrome does not
// pause the requests of such a one, so the page must be loaded again.
func (w *WriteRefusal) MissesWorkers(ctx context.Context) bool {
	t := w.tab
	all, err := call(ctx, t.browser.root, target.GetTargets, target.GetTargetsParams{})
	misses := w.foundWorkers || err != nil && !t.browser.tunnelled
	t.session.conn.inTurn(func() {
		misses = misses || slices.ContainsFunc(t.allSessions(), func(s *session) bool { return s.ofWorker && s.serviceWorker == "" }) ||
			slices.ContainsFunc(all.TargetInfos, func(info *target.Info) bool {
				return info.Type == "shared_worker" && w.origins[originOf(info.URL)]
			})
	})
	return misses
}

// SaveStorage notes what the page's origin has in its storage, for Leave to put back. Only the first call does anything.
func (w *WriteRefusal) SaveStorage(ctx context.Context) error {
	if w.savedAt != "" {
		return nil
	}
	d, err := w.tab.document("")
	if err != nil || !isWebOrigin(d.origin) {
		return err
	}
	w.backup = "tabproof-" + rand.Text()
	if w.saved, err = w.do(ctx, snippet.RefusalTask{Do: "save", Backup: w.backup}); err == nil {
		w.savedAt = d.origin
	}
	return err
}

func (w *WriteRefusal) do(ctx context.Context, task snippet.RefusalTask) (json.RawMessage, error) {
	script, err := task.Script()
	if err != nil {
		return nil, err
	}
	d, err := w.tab.document("")
	if err != nil {
		return nil, err
	}
	result, err := w.tab.evaluate(ctx, d, script, true)
	if err != nil {
		return nil, err
	}
	return json.RawMessage(result.Value), nil
}

// Leave closes the tabs that the page opened, ends the page and its service workers, and puts its storage back. The tab
// is then an empty page at address, which a reload fills. Writes are still refused, and new documents are no longer confined.
func (w *WriteRefusal) Leave(ctx context.Context, address string) error {
	t := w.tab
	var opened []*Tab
	var workers []target.ID
	t.session.conn.inTurn(func() {
		for _, other := range t.browser.tabs {
			if other.refusal == w && other != t {
				opened = append(opened, other)
			}
		}
		for s := range w.sessions {
			if s.serviceWorker != "" {
				workers = append(workers, s.serviceWorker)
			}
		}
	})
	for _, other := range opened {
		if err := other.Close(ctx); err != nil {
			return err
		}
	}
	defer t.AnswerDialogs(true, func(string) string { return "" })() // "Leave site?"
	if err := t.startStub(ctx); err != nil {
		return err
	}
	return errors.Join(w.empty(ctx, address, workers), t.stopStub(ctx))
}

// empty needs the tab to be stubbed.
func (w *WriteRefusal) empty(ctx context.Context, address string, serviceWorkers []target.ID) error {
	t := w.tab
	// With its fragment, the address might only scroll the page that is there.
	bare, _, _ := strings.Cut(address, "#")
	first := bare
	if w.savedAt != "" && w.savedAt != originOf(address) {
		first = w.savedAt + "/"
	}
	if err := t.visit(ctx, first, "0", new(0)); err != nil {
		return err
	}
	t.session.conn.inTurn(w.removeScripts)
	for _, id := range serviceWorkers {
		// It fails for one that has gone. One that is closed starts afresh when a page needs it.
		_ = run(ctx, t.browser.root, target.CloseTarget, target.CloseTargetParams{TargetID: id})
	}
	if w.savedAt != "" {
		if _, err := w.do(ctx, snippet.RefusalTask{Do: "restore", Backup: w.backup, Saved: w.saved}); err != nil {
			return fmt.Errorf("put the page's storage back: %w", err)
		}
	}
	if first != bare {
		if err := t.visit(ctx, bare, "0", new(0)); err != nil {
			return err
		}
	}
	if address == bare {
		return nil
	}
	quoted, _ := json.Marshal(address) // A string always encodes.
	return t.evaluateTop(ctx, `history.replaceState(null, "", `+string(quoted)+`), 0`, new(0))
}

// Lift lets writes through again. The tab's conditions are as they were.
func (w *WriteRefusal) Lift() {
	t := w.tab
	ctx, cancel := context.WithTimeout(context.Background(), liftWait)
	defer cancel()
	var sent []*future[protocol.Empty]
	t.session.conn.inTurn(func() {
		for _, other := range t.browser.tabs {
			if other.refusal == w {
				other.refusal = nil
			}
		}
		w.removeScripts()
		for s := range w.sessions {
			s.interceptors = slices.DeleteFunc(slices.Clone(s.interceptors), func(user *interceptor) bool { return slices.Contains(w.interceptors, user) })
			s.sendPatterns(func(error) {})
			if s != t.browser.root {
				if bypass := begin(s, network.SetBypassServiceWorker, network.SetBypassServiceWorkerParams{Bypass: t.bypassesWorkers()}); !s.ofWorker {
					sent = append(sent, bypass)
				}
			}
		}
		clear(w.sessions)
	})
	for _, f := range sent {
		_, _ = f.wait(ctx) // A frame that has gone needs nothing.
	}
	_, _ = w.tellExtension(ctx, false) // It fails if the extension has let go of the tab.
}

// bypassesWorkers reports whether the page's requests must go round its service worker. It needs the turn.
func (t *Tab) bypassesWorkers() bool { return t.refusal != nil || t.conditions.intercepts() }

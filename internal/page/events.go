package page

import (
	"net/http"
	"strings"

	"tabproof/internal/page/wire"
	"tabproof/internal/traffic"
	"tabproof/snippet"
	"tabproof/verify"
)

const maxURL = 8 << 10

// hear is the connection's listener.
func (t *Tab) hear(e snippet.Event) {
	if e.Pressed != "" {
		if t.options.Pressed != nil {
			t.options.Pressed(t.id, e.Pressed)
		}
		return
	}
	var push any
	if e.Push != nil {
		var err error
		if push, err = wire.DecodePush(e.Push); err != nil {
			return // Only a page that tampers with its agent sends this, and it harms no other.
		}
	}
	if e.NewTab != nil && t.options.TabID != nil {
		e.NewTab = &verify.NewTab{ID: t.options.TabID(e.NewTab.ID), URL: e.NewTab.URL}
	}
	t.update(func() {
		if push != nil {
			t.pushLocked(e, push)
		} else {
			t.eventLocked(e)
		}
		if t.watch != nil {
			t.watch.reconcileLocked()
		}
	})
}

// runningLocked reports whether what happens in the tab now belongs to a step.
func (t *Tab) runningLocked() bool { return t.watch != nil && t.watch.phase == running }

func (t *Tab) pushLocked(e snippet.Event, push any) {
	late := false
	switch push := push.(type) {
	case *wire.Hello:
		t.helloLocked(e, push)
		t.renewMocksLocked()
	case *wire.Leaving:
		t.posted.method = push.Method
	case *wire.FormRead:
		t.fields = t.fields.With(traffic.Fields(push.Fields))
	case *wire.MockUsed:
		t.mockUsedLocked(push.ID)
	case *wire.Late:
		t.numberLateLocked(e.Frame, push.Request)
		late = t.memory.Late(push)
	case *wire.Report:
		if t.watch != nil && t.watch.id == push.Watch {
			t.watch.reportLocked(e.Frame, push)
		} else {
			for i := range push.Requests {
				t.numberLateLocked(e.Frame, &push.Requests[i])
			}
			late = t.memory.Crossed(push)
		}
	}
	if late && t.runningLocked() {
		t.watch.emitLocked(t.memory.TakeLate())
	}
}

func (t *Tab) helloLocked(e snippet.Event, hello *wire.Hello) {
	fresh := t.tree.documents[e.Frame].id != hello.Doc
	if fresh {
		if t.tree.has(e.Frame) && t.watch != nil {
			t.watch.goneLocked(e.Frame)
		}
		t.tree.add(e.Frame, hello.Doc, e.Origin)
	}
	if e.Frame != "" || isErrorPage(hello.URL) {
		return
	}
	// The page reports its own URL, and could lie. Keep it only if it agrees with the origin that the connection saw.
	t.url = hello.URL[:min(len(hello.URL), maxURL)]
	if strings.HasPrefix(e.Origin, "http") && !strings.HasPrefix(verify.ShortURL(t.url, true), e.Origin+"/") &&
		t.url != "about:blank" {
		t.url = e.Origin + "/"
	}
	if fresh && !t.can.Navigation {
		if hello.Redirected {
			t.posted.method = http.MethodGet
		}
		t.posted.arrive(t.url)
	}
	if t.runningLocked() {
		t.watch.emitLocked(verify.Observation{URL: t.url})
	}
}

// isErrorPage recognises what Chrome shows when a load fails. The tab keeps the address that failed.
func isErrorPage(address string) bool { return strings.HasPrefix(address, "chrome-error:") }

// eventLocked takes what the connection itself saw.
func (t *Tab) eventLocked(e snippet.Event) {
	w, running := t.watch, t.runningLocked()
	acting := running && !w.plan.OnlyWaits()
	switch {
	case e.Crashed:
		if acting {
			w.crashedLocked(e.Frame)
		}
	case e.Gone:
		t.tree.remove(e.Frame)
		if w != nil {
			w.goneLocked(e.Frame)
		}
	case e.Navigation != nil:
		if e.Frame == "" {
			t.posted.follow(*e.Navigation)
		}
		if e.Frame == "" && (e.Navigation.Stage == snippet.Sent || e.Navigation.Stage == snippet.Failed) {
			t.loadFailure = e.Navigation.Failure
		}
		if e.Frame == "" && e.Navigation.Stage == snippet.Committed && e.Navigation.URL != "" {
			t.url, t.title = e.Navigation.URL, ""
			clear(t.scripts)
		}
		if running {
			w.applyLocked(e.Frame, w.evidence.Navigation(e.Frame, *e.Navigation, false, t.url))
		}
	case e.Opening != nil:
		if running {
			opened := len(t.memory.Recent().NewTabs) > 0
			w.applyLocked(e.Frame, w.evidence.Navigation(e.Frame, *e.Opening, opened, t.url))
		}
	case e.Script != nil:
		if delete(t.scripts, e.Script.ID); e.Frame == "" && !e.Script.Done && len(t.scripts) < maxScripts {
			t.scripts[e.Script.ID] = true
		}
		if !acting {
			return
		}
		if news, changed := w.evidence.Script(e.Frame, t.tree.has(e.Frame), *e.Script); changed {
			w.applyLocked(e.Frame, news)
		}
	case e.Write != nil:
		if !acting {
			return
		}
		if news, changed := w.evidence.Write(*e.Write); changed {
			w.applyLocked(e.Frame, news)
		}
	case e.WorkerWrite != nil:
		if !acting {
			t.memory.WorkerWrite(*e.WorkerWrite)
		} else if news, evidence := w.evidence.WorkerWrite(*e.WorkerWrite, &t.memory); evidence {
			w.applyLocked(e.Frame, news)
		}
	default:
		if o := t.memory.Event(e); running {
			w.applyLocked(e.Frame, w.evidence.Event(o))
		}
	}
}

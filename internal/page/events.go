package page

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"tabproof/snippet"
	"tabproof/verify"
)

const (
	// maxRemembered bounds each list that a tab keeps between steps.
	maxRemembered = 20
	maxDocuments  = 200
	maxURL        = 8 << 10
)

// memory is what a tab has seen that a later step may need.
type memory struct {
	lateLogs     []verify.Log
	lateRequests []verify.Request
	downloads    []verify.Download
	newTabs      []verify.NewTab
	// workerRoutines names the writes that workers have made between steps.
	workerRoutines []string
	// recent holds the events since the last action, for a step that only waits.
	recent verify.Observation
}

func remember[T any](list []T, item T) []T {
	return append(list[max(0, len(list)+1-maxRemembered):], item)
}

// replace puts item in the place of its earlier self, and reports whether it is new.
func replace[T any](list *[]T, item T, same func(T) bool) bool {
	i := slices.IndexFunc(*list, same)
	if i < 0 {
		*list = remember(*list, item)
	} else {
		(*list)[i] = item
	}
	return i < 0
}

// hear is the connection's listener.
func (t *Tab) hear(e snippet.Event) {
	var p push
	if e.Push != nil && json.Unmarshal(e.Push, &p) != nil {
		return // Only a page that tampers with its agent sends this, and it harms no other.
	}
	if e.NewTab != nil && t.options.TabID != nil {
		e.NewTab = &verify.NewTab{ID: t.options.TabID(e.NewTab.ID), URL: e.NewTab.URL}
	}
	t.update(func() {
		switch {
		case p.Type == "hello":
			t.greetLocked(e, p)
		case p.Type == "report" && t.watch != nil && t.watch.id == p.Watch:
			t.watch.reportLocked(e.Frame, p)
		case e.Push != nil:
			t.lateLocked(p)
		case e.Gone:
			delete(t.documents, e.Frame)
			t.forgetFramesLocked(e.Frame)
			t.watch.goneLocked(e.Frame)
		case e.Navigation != nil:
			if e.Frame == "" && e.Navigation.Stage == snippet.Committed && e.Navigation.URL != "" {
				t.url, t.title = e.Navigation.URL, ""
			}
			t.watch.navigationLocked(e.Frame, *e.Navigation, false)
		case e.Opening != nil:
			t.watch.navigationLocked(e.Frame, *e.Opening, len(t.memory.recent.NewTabs) > 0)
		case e.Script != nil:
			t.watch.scriptLocked(e.Frame, *e.Script)
		case e.WorkerWrite != nil:
			t.workerWriteLocked(*e.WorkerWrite)
		default:
			t.eventLocked(e)
		}
		t.watch.reconcileLocked()
	})
}

func (t *Tab) greetLocked(e snippet.Event, p push) {
	known, had := t.documents[e.Frame]
	if known.id != p.Doc && (had || len(t.documents) < maxDocuments) {
		if had {
			t.watch.goneLocked(e.Frame)
		}
		t.documents[e.Frame] = document{id: p.Doc, origin: e.Origin, born: time.Now()}
	}
	// An error page keeps the address that failed. A page can lie about its
	// path, but its origin is the connection's word.
	if e.Frame != "" || strings.HasPrefix(p.URL, "chrome-error:") {
		return
	}
	t.url = p.URL[:min(len(p.URL), maxURL)]
	if strings.HasPrefix(e.Origin, "http") && !strings.HasPrefix(verify.ShortURL(t.url, true), e.Origin+"/") &&
		t.url != "about:blank" {
		t.url = e.Origin + "/"
	}
	if t.watch != nil && t.watch.begun {
		t.watch.emitLocked(verify.Observation{URL: t.url})
	}
}

// lateLocked keeps errors that came after their verdict: those that the agent
// calls late, and those in a report that crossed the end of its step.
func (t *Tab) lateLocked(p push) {
	m := &t.memory
	for _, log := range p.Logs {
		if log.Thrown && (p.Type == "late" || log.Cause == verify.ByAction) {
			m.lateLogs = remember(m.lateLogs, log)
		}
	}
	for _, r := range p.Requests {
		if (r.Status >= 400 || r.Failure != "" || r.Body != "") && !r.Loading && (p.Type == "late" || r.Cause == verify.ByAction) {
			m.lateRequests = remember(m.lateRequests, r.Request)
		}
	}
	if t.watch != nil && t.watch.begun {
		t.watch.emitLocked(m.takeLate())
	}
}

func (m *memory) takeLate() verify.Observation {
	o := verify.Observation{LateLogs: m.lateLogs, LateRequests: m.lateRequests}
	m.lateLogs, m.lateRequests = nil, nil
	return o
}

// eventLocked handles a dialog, a download or a new tab. News of one that began
// before the last action is not that action's.
func (t *Tab) eventLocked(e snippet.Event) {
	var o verify.Observation
	m := &t.memory
	switch {
	case e.Dialog != nil:
		o.Dialogs = []verify.Dialog{*e.Dialog}
		m.recent.Dialogs = remember(m.recent.Dialogs, *e.Dialog)
	case e.Download != nil:
		same := func(d verify.Download) bool { return d.ID == e.Download.ID }
		if replace(&m.downloads, *e.Download, same) || slices.ContainsFunc(m.recent.Downloads, same) {
			o.Downloads = []verify.Download{*e.Download}
			replace(&m.recent.Downloads, *e.Download, same)
		}
	case e.NewTab != nil:
		same := func(n verify.NewTab) bool { return n.ID == e.NewTab.ID }
		if replace(&m.newTabs, *e.NewTab, same) || slices.ContainsFunc(m.recent.NewTabs, same) {
			o.NewTabs = []verify.NewTab{*e.NewTab}
			replace(&m.recent.NewTabs, *e.NewTab, same)
		}
	}
	if w := t.watch; w != nil && w.begun {
		w.journey.note(w, &o)
		w.emitLocked(o)
	}
}

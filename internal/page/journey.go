package page

import (
	"context"
	"slices"
	"time"

	"tabproof/snippet"
	"tabproof/verify"
)

const (
	// downloadLag is how long after a navigation ends in nothing it may still prove a download.
	downloadLag = 500 * time.Millisecond
	// agentLag is how long after a commit a document may take to have an agent.
	// A PDF, or a page that runs no scripts, never has one.
	agentLag = 1500 * time.Millisecond
)

// journey follows the navigations and script loads of one step. It is guarded
// by the tab's lock.
type journey struct {
	// underway holds the frames that are between a request and a document or its lack.
	underway map[string]bool
	// arriving holds those whose new document has not reported yet.
	arriving map[string]bool
	// lingering is set while a navigation that ended in nothing may be a download.
	lingering bool
	// sent holds each frame's navigation request until it has an outcome.
	sent map[string]verify.Request
	// unclaimed holds the frames' requests that ended before any agent said that the action moved a frame.
	unclaimed []verify.Request
	// answer is the top frame's last request that was answered.
	answer verify.Request
	hops   int
	// timerMS is the delay of the timer that left the page, and so ended its notices.
	timerMS int

	navigated, committed, abandoned bool
	// stray says that the page's own timer, not the action, began the navigation.
	stray, frameLeft bool
	// hindered says that a dialog or the allowed origins kept the page in place.
	hindered, downloaded bool

	scripts map[string]bool
}

// hear takes from an agent's report what bears on navigation.
func (j *journey) hear(w *watch, frame string, r push, o *verify.Observation) {
	if r.FrameLeft {
		for _, request := range j.unclaimed {
			request.Cause = verify.ByAction
			o.Requests = append(o.Requests, request)
		}
		j.frameLeft, j.unclaimed = true, nil
	}
	if frame == "" && r.Left != "" && !j.committed {
		j.stray, j.timerMS = r.Left == verify.Background, r.LeftTimerMS
	}
	if frame == "" || frame == w.home {
		j.navigated = j.navigated || r.Work.Navigated
	}
	delete(j.arriving, frame)
	if frame == "" && r.Refusal != "" && j.answer.ID != "" {
		j.answer.Body = r.Refusal
		o.Requests = append(o.Requests, j.answer)
	}
	if j.downloaded {
		j.settleDownloadLinks(w, o)
	}
	if p := w.parts[frame]; r.Status != 0 && !p.reported {
		o.Document = &verify.Document{Status: r.Status}
		o.Requests = append(o.Requests, verify.Request{ID: p.doc.id, Method: "GET", URL: w.tab.url, Kind: "navigation",
			Cause: verify.ByAction, Status: r.Status, Answered: true})
	}
}

func (j *journey) note(w *watch, o *verify.Observation) {
	j.hindered = j.hindered || slices.ContainsFunc(o.Dialogs, func(d verify.Dialog) bool { return d.Type == "beforeunload" && !d.Accepted })
	if len(o.Downloads) == 0 {
		return
	}
	j.downloaded, j.lingering = true, false
	j.settleDownloadLinks(w, o)
}

// settleDownloadLinks answers the request of a download link: the agent knows
// when one is followed, and only the browser when it is answered.
func (j *journey) settleDownloadLinks(w *watch, o *verify.Observation) {
	for _, p := range w.parts {
		if r, open := p.open[p.doc.id+" download"]; open {
			r.Answered = true
			o.Requests = append(o.Requests, r.Request)
			delete(p.open, r.ID)
		}
	}
}

// gone notes the end of a document. In a pasted tab it is the only sign of a navigation.
func (j *journey) gone(w *watch, frame string) {
	if frame == "" && w.tab.browser == nil {
		j.commit(frame)
	}
}

func (j *journey) commit(frame string) {
	if j.arriving == nil {
		j.arriving = map[string]bool{}
	}
	j.arriving[frame] = true
	j.navigated, j.committed = j.navigated || !j.stray, j.committed || frame == ""
}

// describe adds the journey's state to the work.
func (j *journey) describe(w *watch, work *verify.Work) {
	work.Navigated = j.navigated
	work.Loading = work.Loading || len(j.underway) > 0 || len(j.arriving) > 0 || j.lingering
	work.Busy = work.Busy || len(j.scripts) > 0
	switch top := w.parts[""]; {
	case work.Loading:
	case top != nil && top.inherits:
		work.Loaded = top.work.Loaded
	default:
		work.Loaded = (j.committed || j.abandoned || j.navigated) && !work.Busy && !work.Rendering
	}
	// A move that has been asked for and has not begun is not yet a page to judge.
	if w.plan.Navigates() && !j.committed && !j.abandoned && !j.navigated {
		work.Loading = true
	}
}

// navigationLocked follows a frame, or with opened a tab that the action opened.
// It may be called on a nil watch.
func (w *watch) navigationLocked(frame string, n snippet.Navigation, opened bool) {
	if w == nil || !w.begun {
		return
	}
	j := &w.journey
	major := frame == "" || frame == w.home
	if j.underway == nil {
		j.underway, j.sent = map[string]bool{}, map[string]verify.Request{}
	}
	var o verify.Observation
	r, pending := j.sent[frame]
	settle := func() {
		// The agent's word that the action moved a frame can come after the request has begun, or ended.
		if r.Cause = j.causeOf(major, opened, r.Method); r.Cause != verify.Background {
			o.Requests = append(o.Requests, r)
		} else if !major {
			j.unclaimed = remember(j.unclaimed, r)
		}
		delete(j.sent, frame)
	}
	// A request that is superseded or cancelled has no stage of its own for that.
	if pending && (n.Stage == snippet.Sent || n.Stage == snippet.Committed || n.Stage == snippet.Abandoned) {
		r.Answered, r.Aborted = true, true
		settle()
	}
	switch n.Stage {
	case snippet.Requested:
		if major {
			j.underway[frame] = true
		}
	case snippet.Sent:
		r = verify.Request{ID: n.ID, Method: n.Method, URL: n.URL, Kind: "navigation", Cause: j.causeOf(major, opened, n.Method)}
		if len(j.sent) < maxDocuments || major {
			j.sent[frame] = r
		}
		if r.Cause != verify.Background {
			o.Requests = append(o.Requests, r)
		}
		if frame == "" {
			j.hops++
		}
	case snippet.Answered, snippet.Failed:
		if pending && r.ID == n.ID {
			r.Answered, r.Status, r.Failure = true, n.Status, n.Failure
			settle()
		}
		if frame == "" && n.Stage == snippet.Answered {
			j.answer = r
			o.Document = &verify.Document{Status: n.Status, Redirected: j.hops > 1, ContentType: n.ContentType}
		}
	case snippet.Blocked:
		j.hindered, o.Forbidden = true, n.URL
	case snippet.Committed, snippet.Abandoned:
		if major {
			w.arriveLocked(frame, n.Stage == snippet.Committed)
			o.URL = w.tab.url
		}
	}
	w.emitLocked(o)
}

func (j *journey) causeOf(major, opened bool, method string) verify.Cause {
	switch {
	case major && !j.stray || !major && j.frameLeft || opened:
		return verify.ByAction
	case method != "GET":
		return verify.Unknown
	}
	return verify.Background
}

func (w *watch) arriveLocked(frame string, committed bool) {
	j := &w.journey
	delete(j.underway, frame)
	if committed {
		clear(j.scripts)
		j.commit(frame)
		w.delivered = true
		w.afterLocked(agentLag, func() {
			if _, has := w.tab.documents[frame]; !has && j.arriving[frame] {
				delete(j.arriving, frame)
				w.sampleLocked(verify.Unknown, 0)
			}
		})
		return
	}
	j.abandoned = true
	switch {
	case j.hindered || j.downloaded:
	case j.hops > 0:
		j.lingering = true
		w.afterLocked(downloadLag, func() { j.lingering = false })
	case w.plan.Navigates():
		j.navigated = true // It moved within the document.
	}
	if w.plan.Navigates() {
		w.restLocked()
	}
}

// afterLocked runs change under the lock after a while, if the watch still lives.
func (w *watch) afterLocked(d time.Duration, change func()) {
	go func() {
		if pause(w.life, d); w.life.Err() == nil {
			w.tab.update(func() {
				change()
				w.emitLocked(verify.Observation{})
			})
		}
	}()
}

// scriptLocked counts a script's load as work: import() leaves no other trace
// while it is in flight. It may be called on a nil watch.
func (w *watch) scriptLocked(frame string, s snippet.Script) {
	if w == nil || !w.begun || w.plan.Action == "" {
		return
	}
	j := &w.journey
	_, foreign := w.tab.documents[frame]
	switch {
	case s.Done && j.scripts[s.ID]:
		if delete(j.scripts, s.ID); len(j.scripts) == 0 {
			w.restLocked()
		}
	case s.Done || foreign && frame != "" && frame != w.home || len(j.scripts) == maxInFlight:
		return
	case j.scripts == nil:
		j.scripts = map[string]bool{s.ID: true}
	default:
		j.scripts[s.ID] = true
	}
	w.emitLocked(verify.Observation{})
}

// restLocked counts as work the time that the page needs to run what has just arrived.
func (w *watch) restLocked() {
	frame := w.home
	if w.parts[frame] == nil {
		return
	}
	w.callLocked(callTimeout, func(ctx context.Context) {
		// If the document has gone, so has the need.
		_ = w.tab.conn.Call(ctx, frame, "rest", object{"watch": w.id}, nil)
	}, nil)
}

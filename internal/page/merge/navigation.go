package merge

import (
	"slices"

	"tabproof/internal/page/wire"
	"tabproof/snippet"
	"tabproof/verify"
)

// navigation follows the navigations of one step, which three witnesses tell of:
//
//	the old document's agent  who began it (Report.Left), which the browser cannot know
//	the browser               its stages: requested, sent, answered, then committed or abandoned
//	the new document's agent  that there is a page to judge again, by its first report
//
// The step counts as loading from the first stage until the last witness. A pasted
// tab has no browser, so there the end of the old document stands for the commit.
type navigation struct {
	// asked says that the action is itself a navigation.
	asked bool

	// underway holds the frames between "requested" and "committed" or "abandoned",
	// and arriving those whose new document has not reported yet.
	underway, arriving map[string]bool
	// committed says that the top frame has a new document, and abandoned that a navigation left the old one in place.
	committed, abandoned bool
	// navigated says that the action changed the document, or its URL.
	navigated bool

	// Why a navigation was abandoned: hindered by a dialog or the allowed origins, or
	// downloaded. mayDownload is set while it is too early to tell.
	hindered, downloaded, mayDownload bool

	departure
	requests pageRequests
}

// departure is the old document's report of what began a navigation: the action, or the page itself.
type departure struct {
	// byPage says that the page left by itself, as on a session timer. timerMS is
	// the delay of the action's timer, if one of those left.
	byPage  bool
	timerMS int
	// frameByAction says that the action navigated a same-origin frame.
	frameByAction bool
}

// pageRequests are the requests for documents.
type pageRequests struct {
	// sent holds each frame's until it has an outcome.
	sent map[string]verify.Request
	// unclaimed holds the frames' that ended before any agent said that the action navigated a frame.
	unclaimed []verify.Request
	// answer is the top frame's last that was answered, and hops counts its redirects and itself.
	answer verify.Request
	hops   int
}

func newNavigation(asked bool) navigation {
	return navigation{asked: asked, underway: map[string]bool{}, arriving: map[string]bool{},
		requests: pageRequests{sent: map[string]verify.Request{}}}
}

func (n *navigation) loading() bool {
	return len(n.underway) > 0 || len(n.arriving) > 0 || n.mayDownload
}

func (n *navigation) ended() bool { return n.committed || n.abandoned || n.navigated }

// hear takes from a report what bears on navigation, and returns the requests that it changes.
func (n *navigation) hear(frame string, major bool, r *wire.Report) (changed []verify.Request) {
	if r.FrameLeft {
		for _, request := range n.requests.unclaimed {
			request.Cause = verify.ByAction
			changed = append(changed, request)
		}
		n.frameByAction, n.requests.unclaimed = true, nil
	}
	if frame == "" && r.Left != "" && !n.committed {
		n.byPage, n.timerMS = r.Left == verify.Background, r.LeftTimerMS
	}
	n.navigated = n.navigated || major && r.Work.Navigated
	delete(n.arriving, frame)
	// A form that is posted to an API brings its JSON answer as the new document.
	if answer := n.requests.answer; frame == "" && r.Body != "" && answer.ID != "" {
		answer.Body = r.Body
		changed = append(changed, answer)
	}
	return changed
}

func (n *navigation) event(o verify.Observation) {
	n.hindered = n.hindered || slices.ContainsFunc(o.Dialogs, func(d verify.Dialog) bool { return d.Type == "beforeunload" && !d.Accepted })
	if len(o.Downloads) > 0 {
		n.downloaded, n.mayDownload = true, false
	}
}

func (n *navigation) commit(frame string) {
	n.arriving[frame] = true
	n.navigated, n.committed = n.navigated || !n.byPage, n.committed || frame == ""
}

func (d departure) causeOf(r verify.Request, major, opened bool) verify.Cause {
	switch {
	case opened, major && !d.byPage, !major && d.frameByAction:
		return verify.ByAction
	case r.IsWrite():
		return verify.Unknown
	}
	return verify.Background
}

// Navigation takes a stage of a frame's navigation, or with opened, of the first
// load of a tab that the action opened. url is the tab's address.
func (s *Step) Navigation(frame string, stage snippet.Navigation, opened bool, url string) (news News) {
	n, major := &s.navigation, s.major(frame)
	requests := &n.requests
	r, pending := requests.sent[frame]
	end := func() {
		// Work out the cause again: the page agent's report that the action started this navigation can arrive after
		// the request has begun.
		if r.Cause = n.causeOf(r, major, opened); r.Cause != verify.Background {
			news.Requests = append(news.Requests, r)
		} else if !major {
			requests.unclaimed = remember(requests.unclaimed, r)
		}
		delete(requests.sent, frame)
	}
	// No event says that a request was cancelled or replaced by another. If one is still open at these stages, end it
	// as aborted.
	if pending && (stage.Stage == snippet.Sent || stage.Stage == snippet.Committed || stage.Stage == snippet.Abandoned) {
		r.Answered, r.Aborted = true, true
		end()
	}
	switch stage.Stage {
	case snippet.Requested:
		if major {
			n.underway[frame] = true
		}
	case snippet.Sent:
		r = verify.Request{ID: stage.ID, Method: stage.Method, URL: stage.URL, Kind: "navigation"}
		if r.Cause = n.causeOf(r, major, opened); r.Cause != verify.Background {
			news.Requests = append(news.Requests, r)
		}
		if len(requests.sent) < maxFrames || major {
			requests.sent[frame] = r
		}
		if frame == "" {
			requests.hops++
		}
	case snippet.Answered, snippet.Failed:
		if pending && r.ID == stage.ID {
			r.Answered, r.Status, r.Failure = true, stage.Status, stage.Failure
			end()
		}
		if frame == "" && stage.Stage == snippet.Answered {
			requests.answer = r
			news.Document = &verify.Document{Status: stage.Status, Redirected: requests.hops > 1, ContentType: stage.ContentType}
		}
	case snippet.Blocked:
		n.hindered, news.Forbidden = true, stage.URL
	case snippet.Committed:
		if major {
			delete(n.underway, frame)
			s.Replaced(frame)
			clear(s.scripts)
			news.URL, news.AwaitAgent = url, true
		}
	case snippet.Abandoned:
		if major {
			delete(n.underway, frame)
			news.URL, news.Rest, news.AwaitDownload = url, n.asked, n.abandon()
		}
	}
	return news
}

// abandon notes that the old document stays, and reports whether a download may be why.
func (n *navigation) abandon() bool {
	n.abandoned = true
	switch {
	case n.hindered || n.downloaded:
	case n.requests.hops > 0: // The browser tells of a download only after it has given up the navigation.
		n.mayDownload = true
		return true
	case n.asked: // With no request made, it went to #section, or back over a pushState.
		n.navigated = true
	}
	return false
}

// Replaced notes that the frame has a new document. The input has then done its work, whether or not that was confirmed.
func (s *Step) Replaced(frame string) {
	s.navigation.commit(frame)
	s.delivered = true
}

// NoAgent stops waiting for the agent of a frame's new document, and reports whether
// it was still awaited. A PDF, or a page that runs no scripts, never has one.
func (s *Step) NoAgent(frame string) bool {
	awaited := s.navigation.arriving[frame]
	delete(s.navigation.arriving, frame)
	return awaited
}

// NoDownload stops waiting to hear that an abandoned navigation was a download. It may have been a 204.
func (s *Step) NoDownload() { s.navigation.mayDownload = false }

// Brought reports whether a new document in the frame is the action's doing. always
// says that it is unless the page left by itself, as for the frame that the action was aimed at.
func (s *Step) Brought(always bool) bool {
	return (always || s.navigation.frameByAction) && !s.navigation.byPage
}

// LeftTimerMS is the delay of the action's timer that left the page, and so ended its notices.
func (s *Step) LeftTimerMS() int { return s.navigation.timerMS }

// Package merge turns what a tab's agents and its browser report into the
// observations of one step. It has no lock, goroutine or clock: events go in, and
// News comes out, which also says what the caller should ask or wait for.
//
// A frame is named as in snippet.Event, where "" is the top one.
package merge

import (
	"maps"
	"slices"

	"tabproof/internal/page/wire"
	"tabproof/snippet"
	"tabproof/verify"
)

const (
	maxInFlight = 400
	maxFrames   = 200
	maxMessages = 50
)

// News is an observation, without its Work, and what the caller should do next.
type News struct {
	verify.Observation
	// Rest asks for the home frame's agent to be called with wire.Rest, since
	// something has arrived that the page has yet to run.
	Rest bool
	// Consult asks for that of every other frame, to which the action may have posted a message.
	Consult bool
	// AwaitAgent and AwaitDownload ask for NoAgent or NoDownload to be called after a while.
	AwaitAgent, AwaitDownload bool
}

// Delivery is what has become of a step's input.
type Delivery int

// The stages of delivery.
const (
	Unconfirmed Delivery = iota
	// Leaving says that the page has begun to navigate, and may never confirm it.
	Leaving
	Delivered
	// Missed says that the agent stopped it, because it landed on another element.
	Missed
)

// Step merges the evidence of one step.
type Step struct {
	// home is the frame that the action is aimed at.
	home              string
	delivered, missed bool
	// messaged says that the action has written to a socket or a worker, in any document so far.
	messaged bool
	// stalled is set while the home frame leaves a ping unanswered.
	stalled bool

	documents  map[string]*document // by frame
	navigation navigation
	statuses   statuses
	// parting holds the messages with which the documents that have gone began to leave.
	parting []verify.Message
	// scripts and workerWrites hold the IDs of those in flight.
	scripts, workerWrites map[string]bool
}

// document is what the agent of one frame has reported.
type document struct {
	id      string
	work    verify.Work
	changes []verify.Change
	omitted int
	// messages are those that it shows. parting are those from before it began to leave,
	// since many pages say "Connection lost" as the browser then cuts their sockets.
	messages, parting []verify.Message
	left              bool
	// open holds the requests that have no outcome yet.
	open map[string]verify.Request
	// channels holds the IDs of the sockets and streams that the step has used.
	channels []string
}

// NewStep returns a Step. navigates says that the action is open, back, forward or reload.
func NewStep(navigates bool) *Step {
	return &Step{documents: map[string]*document{}, navigation: newNavigation(navigates),
		scripts: map[string]bool{}, workerWrites: map[string]bool{}}
}

// Aim starts over with the frame in which the target is now looked for.
func (s *Step) Aim(home string) {
	s.home = home
	clear(s.documents)
}

// major reports whether the step must wait for the frame's navigations.
func (s *Step) major(frame string) bool { return frame == "" || frame == s.home }

// Reported reports whether the frame's agent has been heard from.
func (s *Step) Reported(frame string) bool { return s.documents[frame] != nil }

// Source is where a report comes from: a frame, the ID of its document, and the tab's address.
type Source struct{ Frame, Document, URL string }

// Report takes an agent's report, apart from its samples. changes is r.Changes
// with its handles turned into refs.
func (s *Step) Report(from Source, r *wire.Report, changes []verify.Change) News {
	news := News{Observation: verify.Observation{Logs: r.Logs, LogsOmitted: r.LogsOmitted, Dialogs: r.Dialogs, Blocked: r.Blocked}}
	d, known := s.documents[from.Frame]
	if !known {
		d = &document{id: from.Document, open: map[string]verify.Request{}}
		s.documents[from.Frame] = d
	}
	news.Channels = d.talked(r.Channels)
	for _, request := range r.Requests {
		request.ID = d.id + " " + request.ID // Each agent counts from 1.
		news.Requests = append(news.Requests, s.statuses.complete(request))
		if request.Answered && !request.Open {
			delete(d.open, request.ID)
		} else if len(d.open) < maxInFlight {
			d.open[request.ID] = request
		}
	}
	if r.Changes != nil {
		d.changes, d.omitted = changes, r.ChangesOmitted
		news.Changes, news.ChangesOmitted = s.changes()
	}
	if r.Messages != nil {
		d.messages = r.Messages[:min(len(r.Messages), maxMessages)]
		news.Messages = s.messages()
	}
	if !d.left {
		d.parting, d.left = d.messages, r.Left != ""
	}
	if from.Frame == s.home {
		news.Before = r.Before
	}
	if s.major(from.Frame) {
		news.After = r.After
	}
	news.Requests = append(news.Requests, s.navigation.hear(from.Frame, s.major(from.Frame), r)...)
	news.Requests = append(news.Requests, s.answerDownloadLinks()...)
	if r.Status != 0 && !known {
		// In a pasted tab, this is all that is learnt of the request that brought the document.
		news.Document = &verify.Document{Status: r.Status, Redirected: r.Redirected}
		news.Requests = append(news.Requests, verify.Request{ID: d.id, Method: "GET", URL: from.URL, Kind: "navigation",
			Cause: verify.ByAction, Status: r.Status, Answered: true})
	}
	d.work, s.messaged = r.Work, s.messaged || r.Work.Messaged
	if from.Frame == s.home {
		s.stalled = false
		if r.Work.Delivered {
			news.Consult = !s.delivered && !r.Missed
			s.delivered, s.missed = !r.Missed, r.Missed
		}
	}
	return news
}

func (s *Step) changes() (changes []verify.Change, omitted int) {
	changes = []verify.Change{}
	for _, frame := range slices.Sorted(maps.Keys(s.documents)) {
		changes, omitted = append(changes, s.documents[frame].changes...), omitted+s.documents[frame].omitted
	}
	return changes, omitted
}

func (s *Step) messages() []verify.Message {
	messages := append([]verify.Message{}, s.parting...)
	for _, frame := range slices.Sorted(maps.Keys(s.documents)) {
		messages = append(messages, s.documents[frame].messages...)
	}
	return messages
}

// Gone takes the end of a frame's document: its changes go with it, and its open requests are cut off.
func (s *Step) Gone(frame string) (news News) {
	d := s.documents[frame]
	if d == nil {
		return news
	}
	for _, id := range slices.Sorted(maps.Keys(d.open)) {
		request := d.open[id]
		request.CutOff = true
		news.Requests = append(news.Requests, s.statuses.complete(request))
	}
	news.Channels = d.closeChannels()
	delete(s.documents, frame)
	if len(d.messages)+len(d.parting) > 0 {
		s.parting = append(s.parting, d.parting[:min(len(d.parting), maxMessages-len(s.parting))]...)
		news.Messages = s.messages()
	}
	news.Changes, news.ChangesOmitted = s.changes()
	return news
}

// Event takes a dialog, a download or a new tab.
func (s *Step) Event(o verify.Observation) News {
	s.navigation.event(o)
	o.Requests = append(o.Requests, s.answerDownloadLinks()...)
	return News{Observation: o}
}

// answerDownloadLinks ends the requests of <a download> once a download has begun.
// The agent's word of the one and the browser's of the other come in either order.
func (s *Step) answerDownloadLinks() (answered []verify.Request) {
	for _, d := range s.documents {
		if r, open := d.open[d.id+" "+wire.DownloadLink]; open && s.navigation.downloaded {
			r.Answered = true
			answered = append(answered, r)
			delete(d.open, r.ID)
		}
	}
	return answered
}

// Script counts a script's load as work, since import() leaves no other trace while
// it is in flight. ownAgent says that the frame has an agent of its own. It reports whether anything changed.
func (s *Step) Script(frame string, ownAgent bool, script snippet.Script) (news News, changed bool) {
	switch {
	case script.Done && s.scripts[script.ID]:
		delete(s.scripts, script.ID)
		news.Rest = len(s.scripts) == 0
	case script.Done || ownAgent && !s.major(frame) || len(s.scripts) == maxInFlight:
		return news, false
	default:
		s.scripts[script.ID] = true
	}
	return news, true
}

// Deliver notes that the input has arrived, where no agent can say so.
func (s *Step) Deliver() { s.delivered = true }

// Delivery says what has become of the input.
func (s *Step) Delivery() Delivery {
	switch {
	case s.missed:
		return Missed
	case s.delivered:
		return Delivered
	case len(s.navigation.underway) > 0:
		return Leaving
	}
	return Unconfirmed
}

// Stall notes whether the page answers pings, and reports whether that is a change.
func (s *Step) Stall(stalled bool) (changed bool) {
	changed, s.stalled = stalled != s.stalled, stalled
	return changed
}

// Work sums up the state of the action's work. asking says that a call to an agent
// is under way, and newTop that the top document is one that the action brought.
func (s *Step) Work(asking, newTop bool) verify.Work {
	work := verify.Work{Delivered: s.delivered, Messaged: s.messaged, Navigated: s.navigation.navigated,
		Rendering: asking, Loading: s.stalled || s.navigation.loading(), Busy: len(s.scripts) > 0}
	if work.Busy {
		work.BusyWith = "a script"
	}
	for frame, d := range s.documents {
		work.BusyWith = max(work.BusyWith, d.work.BusyWith)
		work.Rendering = work.Rendering || d.work.Rendering
		work.Live, work.Later = work.Live || d.work.Live, work.Later || d.work.Later
		if ms := d.work.TimerMS; ms > 0 && (work.TimerMS == 0 || ms < work.TimerMS) {
			work.TimerMS = ms
		}
		work.Held, work.Unseen = work.Held || d.work.Held, max(work.Unseen, d.work.Unseen)
		work.Busy = work.Busy || d.work.Busy || d.work.Loading
		work.Loading = work.Loading || d.work.Loading && s.major(frame)
	}
	switch {
	case work.Loading:
	case newTop:
		work.Loaded = s.Reported("") && s.documents[""].work.Loaded
	default: // No load event will be heard of: the document stayed, or has no agent.
		work.Loaded = s.navigation.ended() && !work.Busy && !work.Rendering
	}
	// Between asking for a navigation and its first sign, the old page must not be judged.
	work.Loading = work.Loading || s.navigation.asked && !s.navigation.ended()
	return work
}

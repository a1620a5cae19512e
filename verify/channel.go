package verify

import (
	"slices"
	"strings"
	"time"
)

// This file says what the messages on the action's sockets and streams mean, and how long they are waited for.

// Channel is what has newly passed on a socket or stream that has to do with the action.
type Channel struct {
	ID string `json:"id"`
	// URL is empty for a worker, which is reported only if it is a new document's.
	URL string `json:"url"`
	// Socket is false for a stream, on which the page can send nothing.
	Socket bool `json:"socket,omitempty"`
	// Opened says that the action opened it, and Loading that a new document opened or used it while it loaded.
	Opened  bool `json:"opened,omitempty"`
	Loading bool `json:"loading,omitempty"`
	Closed  bool `json:"closed,omitempty"`
	// Standing says that it was open when the server took on a job for the action, as with a 202.
	Standing bool `json:"standing,omitempty"`
	// Earlier comes once, with the last messages from before the action.
	Earlier []Frame `json:"earlier,omitempty"`
	Frames  []Frame `json:"frames,omitempty"`
}

// Frame is one message on a Channel.
type Frame struct {
	// Sent is false for one that the page received.
	Sent bool `json:"sent,omitempty"`
	// Body is the start of its text, and empty if it is binary.
	Body string `json:"body,omitempty"`
	// For an earlier frame, AgeMS is how long before the action it passed, and Prompted says that an earlier action sent it.
	AgeMS    int  `json:"age_ms,omitempty"`
	Prompted bool `json:"prompted,omitempty"`
}

const (
	// quietChannel is how long a socket or stream must say nothing for its answer to count as complete.
	quietChannel = 300 * time.Millisecond
	// answerWithinMS is how long an earlier message must have gone without an answer to count as
	// unanswered, and how long the first word of a job is awaited on a channel that may never bring one.
	answerWithinMS = 1000
	// feedFrames is how many frames, in the second before the action and with none sent, make a socket a feed.
	feedFrames  = 3
	maxChannels = 50
)

var (
	// heartbeat matches a frame that only keeps a connection alive: plain, or of socket.io, SockJS, STOMP, SignalR or Phoenix.
	heartbeat = lazily(`(?i)^(\W*(ping|pong|heartbeat|keep-?alive|hb)\W*\d*\W*|[23h]|\s+|:.*\s*|\{\}|\{"type": ?6\}\x1e|\[null,"\d+","phoenix",.*)$|` +
		`^(data: ?)?\{.{0,40}"(type|msg|event|op|action|method)": ?"(\w+[:._])?(ping|pong|heartbeat|keep_?alive|ka)"|^event: ?(ping|heartbeat|keep-?alive)\n`)
	// notice matches a message to which servers do not answer: that somebody is typing, or wants to hear of a topic.
	notice = lazily(`(?i)^.{0,40}\b(\w+_)?(typing|presence|cursor|awareness|mousemove|ack)(_\w+)?"|^typing\b|` +
		`"(type|command|action|op|event|method)": ?"(\w+:)?(un)?subscribe"|^\{"id":"[^"]*","type":"complete"\}|^(\[")?(UN)?SUBSCRIBE(\n|\\n)`)
	// greeting matches the same for a socket that has just been opened.
	greeting = lazily(`(?i)^.{0,40}\b(hello|join|init|auth\w*|identify|register|subscribe|token)\b`)
	// progress matches a frame which says that the outcome is still to come.
	progress = lazily(`(?i)("(status|state|type|msg|event|step|stage|phase)": ?"(\w+[-_.:])?|^(data: ?)?)` +
		`(queued|pending|accepted|processing|(in[-_ ]?)?progress|running|working|begun|started|starts|estimation|generating)("|[.…]*$)`)
	// reloadAddress matches the sockets and streams on which development servers push new code.
	reloadAddress = lazily(`(?i)webpack[-_]hmr|/_next/hmr|livereload|live_reload|browser-sync|__vite|/sockjs-node|/ng-cli-ws|__reload__`)
	// reloadGreeting matches the first frames of those whose address is the page's own: Vite's and webpack's.
	reloadGreeting = lazily(`^\{"type":"(connected|hot|liveReload|hash)"(\}|,"data":"\w+"\})$`)
	frameWord      = lazily(`[A-Za-z_]{2,}`)
)

// channel is the history of one Channel.
type channel struct {
	Channel
	// exempt marks a reload socket, telemetry or an ignored address.
	exempt bool
	habits habits
	// sent and received count frames other than heartbeats. asked counts those sent that should get an answer.
	sent, received, asked int
	// underWay is set while the last frame received says that more is to come.
	underWay bool
	refused  bool
	last     time.Time
}

// habits is what a socket's earlier frames show of it.
type habits struct {
	// silent says that it leaves messages unanswered, though not those whose names are in answers.
	silent  bool
	answers []string
	// feed says that it talks all the time, so that it will never be quiet.
	feed bool
}

// nameOf returns what messages of one kind have in common: their first words, as in {"type":"save",…}.
func nameOf(f Frame) string { return strings.Join(frameWord.FindAllString(f.Body, 2), " ") }

func habitsOf(earlier []Frame) (h habits) {
	frames := slices.DeleteFunc(slices.Clone(earlier), func(f Frame) bool { return heartbeat.MatchString(f.Body) })
	for i, f := range frames {
		if !f.Sent {
			continue
		}
		next := slices.IndexFunc(frames[i+1:], func(later Frame) bool { return !later.Sent })
		// An unanswered message from an earlier action may mean that the server hangs. Take the socket for one that
		// does not answer only if the server has sent something since.
		alive := !f.Prompted || slices.ContainsFunc(earlier, func(later Frame) bool { return !later.Sent && later.AgeMS < f.AgeMS })
		switch {
		case next == 0 || next > 0 && f.AgeMS-frames[i+1+next].AgeMS < answerWithinMS:
			h.answers = append(h.answers, nameOf(f))
		case f.AgeMS >= answerWithinMS && alive:
			h.silent = true
		}
	}
	n := len(frames)
	h.feed = n >= feedFrames && frames[n-feedFrames].AgeMS < answerWithinMS &&
		!slices.ContainsFunc(frames, func(f Frame) bool { return f.Sent && f.AgeMS < int(workBudget.Milliseconds()) })
	return h
}

// reloads reports whether the channel is a development server's hot-reload socket. An application's socket may send
// the same greeting, so that counts only while the page writes nothing to it.
func (c Channel) reloads() bool {
	greeted := len(c.Earlier) > 0 && reloadGreeting.MatchString(c.Earlier[0].Body)
	return reloadAddress.MatchString(c.URL) || greeted && !slices.ContainsFunc(c.Frames, func(f Frame) bool { return f.Sent })
}

func (c *channel) expectsAnswer(f Frame) bool {
	switch {
	case slices.Contains(c.habits.answers, nameOf(f)) || strings.Contains(f.Body, "mutation"):
		return true
	case c.habits.silent:
		return false
	}
	return !notice.MatchString(f.Body) && (!c.Opened || !greeting.MatchString(f.Body))
}

func (t *Trial) addChannels(updates []Channel, now time.Time) {
	for _, update := range updates {
		i := slices.IndexFunc(t.channels, func(c channel) bool { return c.ID == update.ID })
		if i < 0 {
			if i = len(t.channels); i == maxChannels {
				continue
			}
			t.channels = append(t.channels, channel{Channel: update, last: now, habits: habitsOf(update.Earlier),
				exempt: update.reloads() || isNoise(Request{URL: update.URL}, t.rules.Ignore)})
		}
		c := &t.channels[i]
		// The message and the close may come in one update, and must be taken in that order.
		c.Earlier, c.Frames, c.Closed = nil, nil, false
		for _, f := range update.Frames {
			if !c.exempt && !heartbeat.MatchString(f.Body) {
				t.addFrame(c, f, now)
			}
		}
		if update.Closed && c.silence() {
			t.addRequests([]Request{c.request("the socket closed before an answer", "")}, now)
		}
		c.Closed, c.Standing = update.Closed, update.Standing
	}
}

func (t *Trial) addFrame(c *channel, f Frame, now time.Time) {
	if !c.habits.feed || f.Sent || c.received < c.sent {
		c.last = now
	}
	if f.Sent {
		if c.sent++; c.expectsAnswer(f) {
			c.asked++
		}
		return
	}
	c.received++
	c.underWay = progress.MatchString(f.Body)
	if c.refused || c.Loading {
		return
	}
	// Wrap the frame as a request, so that a refusal in it is judged and listed like a body error. Other frames are
	// not recorded as requests.
	r, read := c.request("", f.Body), ofRead
	if t.wrote() {
		read = ofFollowUp
	}
	if i := slices.IndexFunc(t.requests, func(known request) bool { return known.URL == c.URL && known.Streaming }); i >= 0 {
		r.Method, r.Query = t.requests[i].Method, t.requests[i].Query
	}
	if c.refused = readRequest(r, read).failed; c.refused {
		t.addRequests([]Request{r}, now)
	}
}

// request stands for the channel in the list of requests.
func (c *channel) request(failure, body string) Request {
	r := Request{ID: c.ID, Method: "GET", URL: c.URL, Kind: "stream", Cause: Unknown, Answered: true, Failure: failure, Body: body}
	if c.sent > 0 {
		r.Method = ""
	}
	return r
}

// silence reports whether the action asked something on the channel, and nothing at all has come back.
func (c *channel) silence() bool { return c.asked > 0 && c.received == 0 && !c.Loading && !c.Closed }

// awaits reports whether the action's outcome is still to come on a channel.
func (t *Trial) awaits(c channel) bool {
	switch {
	case t.proven():
		return false
	case c.silence():
		return true
	}
	// A stream that the action opened to hear how its job goes is followed to the end. On
	// the page's standing socket, {"state":"running"} may be the very outcome of a Start button.
	return c.Opened && c.underWay && !c.Closed && !c.Loading && !c.refused && (c.asked > 0 || t.wrote())
}

// unanswered reports whether the action's outcome is still to come on a socket or stream.
func (t *Trial) unanswered() bool { return slices.ContainsFunc(t.channels, t.awaits) }

// unansweredResults lists the sockets and streams on which the action's outcome is still to come.
func (t *Trial) unansweredResults() (results []RequestResult) {
	for _, c := range t.channels {
		// A stream that was opened by fetch is already listed among the open requests, so do not list it twice.
		if t.awaits(c) && !t.anyRequest(func(r request) bool { return r.URL == c.URL && r.open() }) {
			results = append(results, RequestResult{Method: newRequest(c.request("", "")).Method, URL: t.path(c.URL), Pending: true})
		}
	}
	return results
}

// followUntil is when the action's sockets and streams need no more waiting for, if nothing more comes.
func (t *Trial) followUntil() (until time.Time) {
	// A new document may be drawn over its socket, which only matters to a check that something is absent.
	// A check that is not met keeps the step waiting anyway, since the page is live.
	loading := t.checksAbsence()
	if t.proven() {
		return until
	}
	if loading && t.anyRequest(request.standing) {
		return t.settleBy
	}
	for _, c := range t.channels {
		quiet := quietChannel
		if c.Standing && c.received == 0 {
			quiet = answerWithinMS * time.Millisecond
		}
		switch {
		case c.exempt || c.Closed || c.Loading && !loading || c.sent == 0 && !c.Opened && !c.Standing:
		case c.asked > 0 && c.received < c.sent, // An answer is missing.
			c.received == 0 && (c.Loading || c.Opened && !c.Socket), // It has yet to say its first word.
			c.underWay && (c.asked > 0 || c.Standing && !c.habits.feed):
			return t.settleBy
		case c.last.Add(quiet).After(until):
			until = c.last.Add(quiet)
		}
	}
	return until
}

package verify

import (
	"cmp"
	"slices"
	"strconv"
	"time"
)

// Bounds on the evidence that one step keeps.
const (
	maxLogs   = 50
	maxEvents = 20
)

// Rules are the user's settings that bear on a verdict and its wording.
type Rules struct {
	// Ignore lists parts of URLs whose requests are never errors.
	Ignore   []string
	FullURLs bool
	// PageURL is where the step began; URLs of its origin are written as paths.
	PageURL string
	// Mask hides secrets in text before it is cut short. Nil hides nothing.
	Mask func(string) string
	// WritesRefused says that the tab answers 500 to every write.
	WritesRefused bool
}

// Trial gathers one step's evidence and judges it. It is not safe for
// concurrent use.
type Trial struct {
	plan   *Plan
	rules  Rules
	redact Redactor

	acted bool
	// settleBy is when a pass stops waiting for work other than writes.
	actedAt, settleBy, lastSeen, lastActivity time.Time

	courses  []course // one for each check, once the first sample is in
	cameTrue bool     // all the checks held at once, through some change

	seen      int // observations so far
	work      Work
	requests  []request
	channels  []channel
	logs      []Log
	late      []string
	changes   []Change
	dialogs   []Dialog
	downloads []Download
	newTabs   []NewTab
	omitted   map[string]int
	document  *Document
	sight     sight
	words     words
	stored    storedChecks
	paste     pasteCourse

	// evicted holds the IDs of the open requests that there was no room for, and
	// whether each is an unanswered write. evictedError says that an error went too.
	evicted      map[string]bool
	evictedError bool

	url, blocked, forbidden, inputError string
	lost, hasMocks                      bool
}

// NewTrial starts a trial of plan. Checks that are added to the plan later join
// the trial with the first sample that covers them.
func NewTrial(plan *Plan, rules Rules) *Trial {
	return &Trial{plan: plan, rules: rules, redact: Redactor{Mask: rules.Mask, FullURLs: rules.FullURLs},
		omitted: map[string]int{}, evicted: map[string]bool{}}
}

// AlreadyDone reports whether a check or uncheck has nothing to do.
func (t *Trial) AlreadyDone() bool {
	if t.plan.Traits().Sets != "checked" {
		return false
	}
	own := t.ownCourse()
	return own != nil && own.ok
}

// Begin starts the clocks. acted is false when there was nothing to send.
func (t *Trial) Begin(now time.Time, acted bool) {
	t.acted = t.acted || acted
	t.actedAt, t.lastSeen, t.lastActivity, t.settleBy = now, now, now, now.Add(workBudget)
}

// Observe adds what the tab saw at now.
func (t *Trial) Observe(o Observation, now time.Time) {
	for _, earlier := range o.Samples {
		t.Observe(Observation{Sample: &earlier}, now)
	}
	// The budget for other work does not run while a write or a document is awaited.
	if !t.actedAt.IsZero() && (t.writePending() || t.work.Loading || t.acted && !t.work.Delivered) {
		t.settleBy = t.settleBy.Add(now.Sub(t.lastSeen))
	}
	t.seen++
	t.lastSeen = now
	if o.Work != nil {
		if working(t.work) != working(*o.Work) {
			t.lastActivity = now
		}
		t.work = *o.Work
	}
	if o.Changes != nil {
		t.changes, t.omitted["changes"], t.lastActivity = o.Changes, o.ChangesOmitted, now
	}
	t.addRequests(o.Requests, now)
	t.addChannels(o.Channels, now)
	t.addLogs(o)
	t.sight.observe(o)
	t.words.observe(o)
	t.dialogs = append(t.dialogs, o.Dialogs[:min(len(o.Dialogs), maxEvents-len(t.dialogs))]...)
	t.downloads = upsert(t.downloads, o.Downloads, func(d Download) string { return d.ID })
	t.newTabs = upsert(t.newTabs, o.NewTabs, func(n NewTab) string { return n.ID })
	t.url, t.blocked, t.forbidden = cmp.Or(o.URL, t.url), cmp.Or(t.blocked, o.Blocked), cmp.Or(t.forbidden, o.Forbidden)
	t.document, t.inputError = cmp.Or(o.Document, t.document), cmp.Or(t.inputError, o.InputError)
	t.lost, t.hasMocks = t.lost || o.Lost, t.hasMocks || o.HasMocks
	if o.Sample != nil && len(o.Sample.Readings) == len(t.plan.Probes) {
		t.addSample(*o.Sample, now)
	}
	t.updateEvents()
	if t.holds() && slices.ContainsFunc(t.courses, func(c course) bool { return !c.stale() }) {
		t.cameTrue = true
	}
}

func working(w Work) bool { return !w.Delivered || w.Loading || w.Busy || w.Rendering }

func upsert[T any](list, updates []T, id func(T) string) []T {
	for _, update := range updates {
		if i := slices.IndexFunc(list, func(item T) bool { return id(item) == id(update) }); i >= 0 {
			list[i] = update
		} else if len(list) < maxEvents {
			list = append(list, update)
		}
	}
	return list
}

func (t *Trial) addLogs(o Observation) {
	t.omitted["console_delta"] += o.LogsOmitted
	for _, log := range o.Logs {
		if log.Cause == Background {
			continue
		}
		if len(t.logs) == maxLogs {
			t.omitted["console_delta"]++
			least := slices.IndexFunc(t.logs, func(l Log) bool { return l.rank() > log.rank() })
			if least < 0 {
				continue
			}
			t.logs = slices.Delete(t.logs, least, least+1)
		}
		t.logs = append(t.logs, log)
	}
	for _, log := range o.LateLogs {
		t.addLate(log.Message)
	}
	for _, late := range o.LateMessages {
		// Other people's words come over the socket too, so a late one must be set apart as a message.
		if m := newMessage(late, nil); m.prominent && m.isError(circumstances{sent: true, tried: true}) {
			t.addLate("the page says " + strconv.Quote(t.redact.Secrets(m.Text)))
		}
	}
	for _, late := range o.LateRequests {
		if r := newRequest(late); r.failed && !isNoise(late, t.rules.Ignore) && (!t.rules.WritesRefused || !r.changes()) {
			t.addLateRequest(r)
		}
	}
}

func (t *Trial) addLate(line string) {
	if len(t.late) < maxEvents && !slices.Contains(t.late, line) {
		t.late = append(t.late, line)
	}
}

// IsError reports whether the log is an error in the verdict table's sense. What
// a new document throws while it loads is not: a broken advertisement must not fail an open.
func (l Log) IsError() bool { return l.Thrown && !l.Loading }

// rank orders logs by how much they matter, the lowest first.
func (l Log) rank() int {
	switch {
	case l.IsError() && l.Cause == ByAction:
		return 0
	case l.IsError():
		return 1
	case l.Level == "error":
		return 2
	case l.Level == "warn":
		return 3
	}
	return 4
}

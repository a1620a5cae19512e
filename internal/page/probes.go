package page

import (
	"cmp"
	"math"
	"slices"

	"tabproof/internal/page/wire"
	"tabproof/verify"
)

// maxWatched bounds the frames that read one step's probes.
const maxWatched = 24

// prober knows which frame must read which of a step's probes, and joins their
// readings into samples. It does no I/O, and is guarded by the tab's lock.
type prober struct {
	tree    *frameTree
	plan    *verify.Plan
	redact  verify.Redactor
	origins verify.Origins
	// secretOrigin is the plan's, or that of the checks which resumed it.
	secretOrigin string

	home   string // the frame that the action is aimed at
	routes []route
	agents map[string]*agent // by frame
	// lastOld is the arrival of the last document that came before the action.
	lastOld int
	// revealed says, of each iframe seen, whether it was the action that put it on show.
	revealed map[handle]bool
	// entered holds the iframes whose frame has been asked for.
	entered map[handle]bool
	// paused holds samples back while agents are given new probes, since some would still read the old.
	paused bool
	// last holds the latest readings, which outlive a subject's document.
	last []verify.Reading
	// problem is an agent's objection to its probes, such as bad CSS.
	problem *verify.Error
}

// route is a probe and the frame in which its target starts.
type route struct {
	probe verify.Probe
	frame string
}

// agent is the state of one document's page agent within a step.
type agent struct {
	doc document
	// probes is what it was last asked to read; busy is set until it has answered.
	probes   []*verify.Probe
	busy     bool
	readings []wire.Reading
	// inherits says that the action brought its document.
	inherits bool
	// bystander says that neither the target nor a probe leads into it. An advertisement may redraw itself
	// or throw at any message, so only its requests and its messages to the person are evidence.
	bystander bool
}

func newProber(tree *frameTree, plan *verify.Plan, options Options) *prober {
	return &prober{tree: tree, plan: plan, redact: options.Redactor, origins: options.Origins, secretOrigin: plan.SecretOrigin, lastOld: math.MaxInt, paused: true,
		agents: map[string]*agent{}, revealed: map[handle]bool{}, entered: map[handle]bool{}}
}

func (p *prober) actionSent() { p.lastOld = p.tree.arrivals }

// isNew reports whether the frame's document came after the action.
func (p *prober) isNew(frame string) bool { return p.tree.documents[frame].arrival > p.lastOld }

// wasRevealed reports whether the action put the frame on show.
func (p *prober) wasRevealed(frame string) bool { return p.revealed[p.tree.links[frame].holder] }

// agentOf returns the frame's agent, which its first report may be the first to need.
func (p *prober) agentOf(frame string) *agent {
	if p.agents[frame] == nil {
		p.agents[frame] = &agent{doc: p.tree.documents[frame]}
	}
	return p.agents[frame]
}

// installed notes the probes that doc's agent has taken, unless the document has gone since.
func (p *prober) installed(frame string, doc document, probes []*verify.Probe) {
	if p.tree.documents[frame] == doc {
		p.agentOf(frame).probes = probes
	}
}

// withholds reports whether text holds a secret that the document in frame must
// not learn. Whatever its agent is told, a page can read.
func (p *prober) withholds(frame, text string) bool {
	return p.secretOrigin != "" && p.tree.documents[frame].origin != p.secretOrigin && p.redact.Secrets(text) != text
}

// isBlocked reports whether frame holds a document that --allow-origin keeps checks out of.
func (p *prober) isBlocked(frame string) bool {
	return frame != "" && !p.origins.AllowsFrame(p.tree.documents[frame].origin)
}

// told is text as far as the document in frame may learn it.
func (p *prober) told(frame, text string) string {
	if p.withholds(frame, text) {
		return ""
	}
	return text
}

// start returns where a probe is read first, or nil if it no longer can be.
func (p *prober) start(r route) (string, *verify.Probe) {
	probe := r.probe
	switch {
	case !probe.Subject && !p.tree.has(r.frame):
		return "", &probe // The top agent reads another document's handle as missing.
	case !probe.Subject:
		return r.frame, &probe
	case !p.isNew(p.home):
		return p.home, &probe
	}
	// The subject has gone with its document. After a click on "#cart", a check of
	// its text can be made of the next page's "#cart". After a fill, a field of the
	// same name would be taken for the one that was filled, so that is read no more.
	sameAgain := p.plan.Action == verify.ActionClick || p.plan.Action == verify.ActionPress
	if !sameAgain || p.home != "" || p.plan.Target[0].Kind == "ref" {
		return p.home, nil
	}
	probe.Subject, probe.Of = false, p.plan.Target
	return "", &probe
}

// assignment says what each frame must read: nil where a probe is not its business.
type assignment struct {
	frames map[string][]*verify.Probe
	size   int
	// unknown lists the iframes that a reading leads into, and whose frame is not known yet.
	unknown []handle
}

func (a assignment) of(frame string) []*verify.Probe {
	if a.frames[frame] == nil {
		return make([]*verify.Probe, a.size)
	}
	return a.frames[frame]
}

// assign follows each probe from where it starts, through the readings that lead into other frames.
func (p *prober) assign() assignment {
	a := assignment{frames: map[string][]*verify.Probe{}, size: len(p.routes)}
	var give func(frame string, i int, probe *verify.Probe, depth int)
	give = func(frame string, i int, probe *verify.Probe, depth int) {
		full := a.frames[frame] == nil && len(a.frames) == maxWatched
		if probe == nil || depth > maxFrameDepth || full || p.isBlocked(frame) || p.withholds(frame, probe.Arg) {
			return
		}
		a.frames[frame] = a.of(frame)
		a.frames[frame][i] = probe
		reading, _ := p.reading(frame, i)
		for _, d := range reading.Into {
			holder := handle{frame, p.agents[frame].doc.id, d.Handle}
			if child, known := p.tree.child(holder); known {
				give(child, i, &verify.Probe{Of: d.Of, Read: probe.Read, Arg: probe.Arg}, depth+1)
			} else {
				a.unknown = append(a.unknown, holder)
			}
		}
	}
	for i, r := range p.routes {
		frame, probe := p.start(r)
		give(frame, i, probe, 0)
	}
	return a
}

// record takes an agent's sample, and returns it with what the agent cannot know:
// that the action brought its document, and by which timer it left the last one.
func (p *prober) record(frame string, s wire.Sample, leftTimerMS int) wire.Sample {
	a := p.agentOf(frame)
	first := a.readings == nil
	if a.inherits || first && p.wasRevealed(frame) {
		s.Cause = verify.ByAction
	}
	if frame == "" && a.inherits && first {
		s.TimerMS = leftTimerMS
	}
	sent := p.lastOld != math.MaxInt
	for _, r := range s.Readings {
		for _, d := range r.Into {
			holder := handle{frame, a.doc.id, d.Handle}
			if _, seen := p.revealed[holder]; !seen && len(p.revealed) < maxDocuments {
				p.revealed[holder] = sent && s.Cause == verify.ByAction && !a.inherits
			}
		}
	}
	a.readings = s.Readings
	return s
}

// unread stands for a reading that no agent has given.
var unread = verify.Reading{Problem: "its page or frame has not loaded"}

func (p *prober) reading(frame string, i int) (reading wire.Reading, read bool) {
	if a := p.agents[frame]; a != nil && len(a.readings) == len(p.routes) {
		return a.readings[i], true
	}
	return wire.Reading{Reading: unread}, false
}

// join gives a probe's reading in a frame together with those that it leads into.
func (p *prober) join(frame string, i, depth int) (joined verify.Reading, read bool) {
	if p.isBlocked(frame) {
		origin := p.tree.documents[frame].origin
		return verify.Reading{Problem: "it is in a frame of " + origin + ", which --allow-origin does not list", Unread: origin}, true
	}
	own, read := p.reading(frame, i)
	if read && p.withholds(frame, p.routes[i].probe.Arg) {
		return verify.Reading{Problem: "it holds a secret of another origin, which this page is not told"}, true
	}
	joined = own.Reading
	for _, d := range own.Into {
		inner, innerRead := unread, false
		if child, ok := p.tree.child(handle{frame, p.agents[frame].doc.id, d.Handle}); ok && depth < maxFrameDepth {
			inner, innerRead = p.join(child, i, depth+1)
		}
		// A cross-site frame in a pasted tab, or one that shows a PDF, has no page agent to report its origin. Use
		// its address to decide whether it is allowed.
		if !innerRead && !p.origins.AllowsFrame(d.Origin) {
			inner.Unread = d.Origin
		}
		if len(d.Of) > 0 || p.routes[i].probe.Read != verify.ReadOccurrences {
			return inner, innerRead
		}
		// Text is counted over all frames. One that cannot be read, such as a PDF, adds none.
		joined.Count, joined.Value = joined.Count+inner.Count, cmp.Or(joined.Value, inner.Value)
		joined.Unread = cmp.Or(joined.Unread, inner.Unread)
		joined.Found, joined.Editable = slices.Concat(joined.Found, inner.Found), slices.Concat(joined.Editable, inner.Editable)
	}
	return joined, read
}

// sample returns the readings as they stand, as a list of one, or of none while paused.
func (p *prober) sample(cause verify.Cause, timerMS int) []verify.Sample {
	if p.paused {
		return nil
	}
	readings := make([]verify.Reading, len(p.routes))
	for i, r := range p.routes {
		frame, probe := p.start(r)
		var read bool
		readings[i], read = p.join(frame, i, 0)
		if r.probe.Subject && i < len(p.last) && (probe == nil || !read) {
			readings[i] = p.last[i]
			readings[i].Missing, readings[i].Count = true, 0
		}
	}
	p.last = readings
	return []verify.Sample{{Readings: readings, Cause: cause, TimerMS: timerMS}}
}

// namesForeignFrame reports whether a check is of an element in another origin's frame, or of that frame.
func (p *prober) namesForeignFrame() bool {
	for i, r := range p.routes {
		top, _ := p.reading("", i)
		if r.probe.Of != nil && slices.ContainsFunc(top.Into, func(d wire.Descent) bool { return len(d.Of) > 0 || d.Named }) {
			return true
		}
	}
	return false
}

package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"tabproof/test/harness"
)

const (
	// patience is the timeout of a step that should work, since the machine may be busy.
	patience = 15 * time.Second
	// spoiledTimeout is that of the others, which often wait it out. It is the product's default.
	spoiledTimeout = 5 * time.Second
	// lateness is how long after its verdict a write may still reach the proxy or the database.
	lateness = 3 * time.Second
)

// round is one play through an application's scenes, on fresh data. A write can
// work only once, so its stored checks need a round of their own.
type round struct {
	app    *app
	mode   harness.Mode
	stored bool
}

func (r round) String() string {
	name := r.app.Name + "-" + string(r.mode)
	if r.stored {
		name += "-stored"
	}
	return name
}

// player plays a round.
type player struct {
	round
	*options
	t    harness.TB
	site *served
	tab  *tab
	log  *json.Encoder
	rows []row
}

// play plays the chosen scenes. Those before them are played only as they work,
// and are not counted: they sign in and make the data.
func (p *player) play() {
	scenes := p.app.Scenes
	for len(scenes) > 0 && !p.scenes.MatchString(scenes[len(scenes)-1].Name) {
		scenes = scenes[:len(scenes)-1]
	}
	for _, sc := range scenes {
		chosen, last := p.scenes.MatchString(sc.Name), len(sc.Steps)-1
		switch refused := sc.Steps[last]; {
		case !refused.Refused:
			if chosen {
				p.spoilEachWrite(sc)
			}
			p.work(sc, chosen)
		case chosen && !p.stored:
			p.spoil(sc, last, "", refused.Expect)
			if refused.Expect != nil {
				p.spoil(sc, last, "", nil)
			}
		}
	}
}

func (p *player) spoilEachWrite(sc scene) {
	for i, s := range sc.Steps {
		for _, f := range p.app.Faults {
			if !slices.Contains(p.faults, f) {
				continue
			}
			for _, checks := range s.checksUnder(f, p.stored) {
				if p.spoil(sc, i, f, checks) {
					return // The write was made, so the proof can tell nothing more.
				}
			}
		}
	}
}

// checksUnder lists the checks with which the step is played under a fault, once for each entry.
func (s step) checksUnder(f fault, stored bool) [][]harness.Args {
	switch {
	case s.Write == nil || slices.Contains(s.Skip, f) || stored && f != swallowed:
		return nil
	case stored:
		// They stand alone, or a check of the page could withhold the pass in their place.
		return [][]harness.Args{s.Stored}
	case s.Expect != nil && f.hasNoStatus(strings.Contains(s.Pattern, socketMethod)):
		return [][]harness.Args{s.Expect, nil}
	}
	return [][]harness.Args{s.Expect}
}

// spoil plays a scene up to a step that should not work, and then that step. It
// reports whether the step worked all the same.
func (p *player) spoil(sc scene, index int, f fault, checks []harness.Args) (worked bool) {
	p.tab.open(p.site.origin+sc.Open, p.app.Ready)
	for _, earlier := range sc.Steps[:index] {
		p.setUp(sc, earlier)
	}
	s := sc.Steps[index].retried().checkedBy(checks)
	p.site.arm(p.t, s.Write, f)
	defer p.site.arm(p.t, nil, "")
	reply := p.tab.act(s, spoiledTimeout)
	afterAnswer := min(reply.Took, p.site.proxy.sinceAnswer())
	if s.Write != nil {
		soon(func() bool { return p.site.proxy.writes() > 0 })
	}
	time.Sleep(200 * time.Millisecond) // A write that slipped through needs time to show in the database.
	worked = s.Proof != "" && p.site.proves(p.t, s.Proof)
	trial := trial(f)
	if s.Refused {
		trial = refusal
	}
	r := p.row(sc, s, trial, reply)
	r.AfterAnswerMS = afterAnswer.Milliseconds()
	p.note(r, s, worked)
	return worked
}

// work plays a scene with nothing spoiled.
func (p *player) work(sc scene, counted bool) {
	if reply, ok := p.tab.open(p.site.origin+sc.Open, p.app.Ready); ok && counted && !p.stored {
		open := step{Action: "open", Value: sc.Open}
		p.note(p.row(sc, open, working, reply), open, true)
	}
	for i, s := range sc.Steps {
		var reply harness.Reply
		switch {
		case !counted || p.stored && s.Stored == nil:
			reply = p.setUp(sc, s)
		case p.stored:
			if reply = p.workStep(sc, s.retried().checkedBy(s.Stored)); turnedAway(reply) {
				reply = p.setUp(sc, s) // Later scenes need the write.
			}
		default:
			if reply = p.workStep(sc, s); turnedAway(reply) && s.Retry != "" {
				reply = p.workStep(sc, s.retried())
			}
		}
		if turnedAway(reply) {
			p.abandon(sc, sc.Steps[i+1:], counted)
			return
		}
	}
}

// abandon counts the steps that cannot be reached as unplayed, lest the figures hide them.
func (p *player) abandon(sc scene, rest []step, counted bool) {
	for _, s := range rest {
		if counted && (!p.stored || s.Stored != nil) {
			r := p.row(sc, s, working, harness.Reply{})
			r.Verdict, r.Reason, r.Score = "none", "an earlier step was turned away", unplayed
			p.count(r)
		}
	}
	if p.verbose {
		fmt.Println(p.tab.outline())
	}
}

func (p *player) workStep(sc scene, s step) harness.Reply {
	p.site.arm(p.t, s.Write, "")
	defer p.site.arm(p.t, nil, "")
	reply := p.tab.act(s, patience)
	done := func() bool { return s.Proof == "" || p.site.proves(p.t, s.Proof) }
	// A pass must be true when it is given. A fail is false even if the write lands after it.
	p.note(p.row(sc, s, working, reply), s, done() || !reply.Is("pass") && !turnedAway(reply) && soon(done))
	return reply
}

// setUp plays a step for the sake of a later one. It is logged, and not counted.
func (p *player) setUp(sc scene, s step) harness.Reply {
	s = s.retried()
	reply := p.tab.act(s, patience)
	p.record(p.row(sc, s, preparing, reply))
	return reply
}

func (p *player) row(sc scene, s step, trial trial, reply harness.Reply) row {
	return row{
		App: p.app.Name, Mode: p.mode, Stored: p.stored, Scene: sc.Name, Step: s.arguments(), Trial: trial,
		Verdict: reply.Kind(), Reason: reply.Reason, TurnedAway: turnedAway(reply), MS: reply.Took.Milliseconds(), Reply: reply.Text,
		Waited: p.tab.waited(),
	}
}

// note scores the row of step s, and counts it.
func (p *player) note(r row, s step, worked bool) {
	r.Worked, r.Writes = worked, p.site.proxy.writes()
	r.Unsent = s.Write != nil && r.Writes == 0
	r.Score, r.Double = r.score(), r.sentTwice()
	p.count(r)
}

func (p *player) count(r row) {
	p.rows = append(p.rows, r)
	p.record(r)
	switch {
	case p.verbose:
		fmt.Printf("%s: %s\n    %s\n    waited for %s\n", p.round, r, r.Reply, r.Waited)
	case r.Score != right || r.Double:
		fmt.Printf("%s: %s\n", p.round, r)
	}
}

func (p *player) record(r row) {
	if err := p.log.Encode(r); err != nil {
		p.t.Fatalf("write the log: %v", err)
	}
}

// turnedAway reports whether the step was not sent to the page.
func turnedAway(reply harness.Reply) bool { return reply.IsError || reply.Is("fail") && !reply.Acted }

// soon reports whether done comes true within lateness.
func soon(done func() bool) bool {
	for deadline := time.Now().Add(lateness); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

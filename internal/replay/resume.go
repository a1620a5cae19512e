package replay

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"tabproof/verify"
)

// pausedLife is how long a flow that ran out of time can be resumed.
const pausedLife = 10 * time.Minute

// errOutOfTime ends the rounds of a repeated step whose call must reply.
var errOutOfTime = errors.New("the call's time is used up")

// pausedFlows keeps each client's last flow that ran out of time. The player itself is kept, since
// a step's number would not say which tab is "first", or how many rounds a repeated step has left.
type pausedFlows struct {
	mu       sync.Mutex // guards byClient
	byClient map[string]pausedFlow
}

type pausedFlow struct {
	*player
	since time.Time
}

func (p *pausedFlows) put(client string, flow *player) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byClient == nil {
		p.byClient = map[string]pausedFlow{}
	}
	maps.DeleteFunc(p.byClient, func(_ string, old pausedFlow) bool { return old.expired() })
	p.byClient[client] = pausedFlow{flow, time.Now()}
}

// take returns, once, the client's paused flow of that name, or nil.
func (p *pausedFlows) take(client, name string) *player {
	p.mu.Lock()
	defer p.mu.Unlock()
	paused, ok := p.byClient[client]
	if !ok || paused.flow.Name != name || paused.expired() {
		return nil
	}
	delete(p.byClient, client)
	return paused.player
}

func (p pausedFlow) expired() bool { return time.Since(p.since) > pausedLife }

// mayPause is false once a step has failed: the reply would say incomplete, and finally might never run.
func (p *player) mayPause() bool { return !slices.ContainsFunc(p.parts, (*part).hasFailed) }

// pause ends the call of a flow that has steps left, and no time for them.
func (p *player) pause() {
	root := p.parts[0]
	where := root.StepName(root.next)
	if !root.inFinally() {
		where += fmt.Sprint(" of ", len(root.Flow.Steps))
	}
	if used := p.top(); used != root {
		where += fmt.Sprintf(" (%s of %s)", used.StepName(used.next), used.Label())
	}
	goOn := "The flow has come as far as " + where + ". Call flow_run with its name and resume:true to go on; without resume it would start again."
	if slices.ContainsFunc(p.parts, func(f *part) bool { return len(f.undo)+len(f.Finally) > 0 }) {
		goOn += " Until it ends, its setup stays in force and its finally waits."
	}
	root.paused, root.Result = true, root.Unfinished(goOn)
}

func nothingToResume(name string) error {
	return verify.Errorf(verify.BadArgument, "no run of %s is waiting to be resumed: it has ended, or waited over %v; "+
		"look at the page before you run it again", name, pausedLife)
}

package trace

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"tabproof/internal/step"
	"tabproof/verify"
)

const (
	// shotTimeout ends the screenshot of a hidden or frozen tab, which may never come.
	shotTimeout = 5 * time.Second
	// closeGrace is how long an exit waits for screenshots.
	closeGrace = 2 * time.Second
	// maxShotsPerTab bounds the screenshots under way, so that a burst of
	// failures cannot keep a browser busy with them.
	maxShotsPerTab = 2
	maxTabs        = 256
)

// screenshotter is a tab that may be able to take a PNG of itself.
type screenshotter interface {
	Screenshot(ctx context.Context, target string, fullPage bool) ([]byte, error)
}

// shot is the screenshot of step n. It is late if the tab finished another
// step first, so that it may show that step's work.
type shot struct {
	n    int
	png  []byte
	late bool
}

// camera takes screenshots in the background. It never takes a tab's turn, so the next step does
// not wait for it.
type camera struct {
	deliver func(shot)
	ctx     context.Context
	cancel  context.CancelFunc
	wg      sync.WaitGroup

	mu   sync.Mutex // guards tabs and what it holds
	tabs *simplelru.LRU[string, *tabState]
}

type tabState struct {
	lastStep int
	// showsSecret is set once a secret was typed where it can be read. Pixels
	// cannot be masked, and the page may repeat the secret at any later time.
	showsSecret bool
	underWay    int
	idle        chan struct{} // closed when underWay falls to 0
}

func newCamera(deliver func(shot)) *camera {
	c := &camera{deliver: deliver}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	c.tabs, _ = simplelru.NewLRU[string, *tabState](maxTabs, nil) // fails only for a size below 1
	return c
}

// note is told of every step, before prepare.
func (c *camera) note(tabID string, n int, record step.Record) {
	c.mu.Lock()
	defer c.mu.Unlock()
	state, known := c.tabs.Get(tabID)
	if !known {
		state = &tabState{}
		c.tabs.Add(tabID, state)
	}
	state.lastStep = n
	state.showsSecret = state.showsSecret || typedSecretInTheClear(record)
}

func typedSecretInTheClear(record step.Record) bool {
	value, typed := record.Step.Value, verify.TraitsOf(record.Step.Action).Types()
	return typed && record.Result.Acted && !record.Subject.Password &&
		value != nil && (strings.Contains(*value, "${") || strings.Contains(*value, verify.Masked))
}

func (c *camera) showsSecret(tabID string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	state, known := c.tabs.Peek(tabID)
	return known && state.showsSecret
}

// prepare returns a function that starts the entry's screenshot and does not
// wait for it, or else the reason why there will be none.
func (c *camera) prepare(tab step.Tab, entry Entry) (take func(), reason string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	source, able := tab.(screenshotter)
	state, _ := c.tabs.Peek(entry.Tab)
	switch {
	case !able || tab.ID() != entry.Tab:
		return nil, "this tab cannot take one"
	case state.showsSecret:
		return nil, "the tab may show a secret that was typed into it"
	case state.underWay >= maxShotsPerTab:
		return nil, "the tab was still taking earlier ones"
	}
	if state.underWay++; state.underWay == 1 {
		state.idle = make(chan struct{})
	}
	return func() { c.wg.Go(func() { c.take(source, state, entry.N) }) }, ""
}

func (c *camera) take(source screenshotter, state *tabState, n int) {
	ctx, cancel := context.WithTimeout(c.ctx, shotTimeout)
	defer cancel()
	png, err := source.Screenshot(ctx, "", false)

	c.mu.Lock()
	late := state.lastStep != n
	if state.showsSecret { // typed meanwhile
		png = nil
	}
	if state.underWay--; state.underWay == 0 {
		close(state.idle)
	}
	c.mu.Unlock()
	// A pasted or closed tab has no screenshot to give, and the step stands without one.
	if err == nil && len(png) > 0 {
		c.deliver(shot{n: n, png: png, late: late})
	}
}

func (c *camera) await(ctx context.Context, tabID string) {
	var idle chan struct{}
	c.mu.Lock()
	if state, known := c.tabs.Peek(tabID); known {
		idle = state.idle
	}
	c.mu.Unlock()
	if idle != nil {
		select {
		case <-idle:
		case <-ctx.Done():
		}
	}
}

func (c *camera) close() {
	grace := time.AfterFunc(closeGrace, c.cancel)
	c.wg.Wait()
	grace.Stop()
	c.cancel()
}

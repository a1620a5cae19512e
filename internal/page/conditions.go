package page

import (
	"context"
	"slices"
	"strings"

	"tabproof/cdp"
	"tabproof/internal/page/wire"
	"tabproof/internal/setup"
	"tabproof/verify"
)

// conditioner is a Conn whose browser can hold every condition. Without it, the agent mocks fetch and XHR.
type conditioner interface {
	SetConditions(ctx context.Context, conditions cdp.Conditions) error
	LiftConditions()
}

var _ conditioner = (*cdp.Tab)(nil)

// Conditions returns those that hold.
func (t *Tab) Conditions() setup.Conditions {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.conditions
}

// SetConditions replaces them, or fails and changes nothing. managed says that the browser is not a person's own.
func (t *Tab) SetConditions(ctx context.Context, next setup.Conditions, managed bool) (err error) {
	browser, able := t.conn.(conditioner)
	switch names := slices.DeleteFunc(next.Names(), func(name string) bool { return name == "mocks" }); {
	case !managed && slices.Contains(names, "permissions"):
		return verify.Errorf(verify.Unsupported, "permissions are the person's to give in their own browser; ask them, or open the page in managed Chrome with browser_open and new_tab")
	case able:
		err = explain(browser.SetConditions(ctx, next.ForBrowser(managed)))
	case len(names) > 0:
		return unsupported("set " + strings.Join(names, " or ") + ", and can only mock fetch and XHR")
	default:
		_, err = wire.SetMocks.Call(ctx, t.Call, mocksOf(next))
	}
	if err == nil {
		t.update(func() { t.conditions, t.lifted = next, false })
	}
	return err
}

// LiftConditions puts the tab back as it was, for a person who has taken it back. It does not block.
func (t *Tab) LiftConditions() {
	go func() {
		t.update(func() {
			t.lifted = t.lifted || len(t.conditions.Names()) > 0
			t.conditions = setup.Conditions{}
		})
		if browser, able := t.conn.(conditioner); able {
			browser.LiftConditions()
		} else {
			t.sendMocks()
		}
	}()
}

// checkLifted fails once after LiftConditions. A click on Save that was meant for a mock would otherwise reach the server.
func (t *Tab) checkLifted() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.lifted {
		return nil
	}
	t.lifted = false
	return verify.Errorf("conditions_lifted", "the person's stop ended what browser_setup had set in %s, mocks included. "+
		"Nothing was done: set it again, or repeat this to go on without", t.id)
}

// sendMocks gives a pasted tab's agent the mocks that hold.
func (t *Tab) sendMocks() {
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	// An agent that does not hear this has gone, or says hello again when its socket is back.
	_, _ = wire.SetMocks.Call(ctx, t.agent(""), mocksOf(t.Conditions()))
}

// renewMocksLocked takes the hello of a pasted tab's agent, which may be a new document's.
func (t *Tab) renewMocksLocked() {
	if _, able := t.conn.(conditioner); !able && (len(t.conditions.Mocks) > 0 || t.lifted) {
		go t.sendMocks()
	}
}

func (t *Tab) mockUsedLocked(id int) {
	for _, rule := range t.conditions.Mocks {
		if rule.ID == id {
			rule.Use()
		}
	}
}

func mocksOf(c setup.Conditions) wire.MocksParams {
	mocks := []wire.Mock{}
	for _, r := range c.Mocks {
		if !r.Spent() {
			mocks = append(mocks, wire.Mock{ID: r.ID, Request: r.Request, Status: r.Status, Body: string(r.Body),
				ContentType: r.ContentType, DelayMS: r.DelayMS, Abort: r.Abort, Left: max(0, r.Times-r.Used())})
		}
	}
	return wire.MocksParams{Mocks: mocks}
}

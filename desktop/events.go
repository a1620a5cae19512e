package desktop

import (
	"context"
	"fmt"
	"slices"

	"github.com/godbus/dbus/v5"
)

// Event says that something about an object may have changed.
type Event struct {
	Source ID
	Kind   EventKind
}

// EventKind sorts events by what they could mean to a step.
type EventKind int

// The kinds of event.
const (
	// Stirred is an event that changes no content, and only calls for a new read: a move of focus,
	// caret or selection, or the program's exit.
	Stirred EventKind = iota
	// Edited is a change of text, name, value, state or children.
	Edited
	// Toggled is an object that was shown or hidden.
	Toggled
)

// Toolkits send only the events that some client has registered for.
var wantedEvents = []string{
	"object:state-changed", "object:children-changed", "object:property-change", "object:text-changed",
	"object:text-caret-moved", "object:text-selection-changed", "object:selection-changed",
	"object:row-inserted", "object:row-deleted", "object:row-reordered", "object:model-changed", "window:",
}

func (a *App) matchRules() []string {
	return []string{
		fmt.Sprintf("type='signal',sender='%s',interface='%sEvent.Object'", a.root.bus, atspi),
		fmt.Sprintf("type='signal',sender='%s',interface='%sEvent.Window'", a.root.bus, atspi),
		fmt.Sprintf("type='signal',sender='%s',member='NameOwnerChanged',arg0='%s'", daemonName, a.root.bus),
	}
}

func (a *App) subscribe(ctx context.Context) error {
	calls := a.batch()
	ignore := func(any) {}
	for _, rule := range a.matchRules() {
		calls.call(daemon, daemonName+".AddMatch", ignore, rule)
	}
	a.bus.mu.Lock()
	registered := a.bus.registered
	a.bus.mu.Unlock()
	if !registered {
		for _, event := range wantedEvents {
			calls.call(registry, registryName+".RegisterEvent", ignore, event, []string{}, "")
		}
	}
	if err := calls.run(ctx); err != nil {
		return err
	}
	a.bus.mu.Lock()
	defer a.bus.mu.Unlock()
	a.bus.registered = true
	return nil
}

// signalFunc gets signals in order, on the connection's own goroutine. The
// handlers of godbus either reorder them or queue them without bound.
type signalFunc func(member string, signal *dbus.Signal)

func (f signalFunc) DeliverSignal(_, member string, signal *dbus.Signal) { f(member, signal) }

func (b *Bus) deliver(member string, signal *dbus.Signal) {
	if len(signal.Body) == 0 {
		return
	}
	sender, detail := signal.Sender, as[string](signal.Body[0])
	if sender == daemonName {
		sender = detail // the name whose owner has changed
	}
	b.mu.Lock()
	app := b.apps[sender]
	b.mu.Unlock()
	if app != nil {
		app.listen(Event{ID{sender, signal.Path}, kindOf(member, detail)})
	}
}

func kindOf(member, detail string) EventKind {
	switch member {
	case "TextChanged", "ChildrenChanged", "RowInserted", "RowDeleted", "RowReordered", "ModelChanged":
		return Edited
	case "PropertyChange":
		if detail == "accessible-name" || detail == "accessible-value" {
			return Edited
		}
	case "StateChanged":
		if detail == "showing" {
			return Toggled
		}
		if slices.Contains([]string{"checked", "pressed", "sensitive", "selected", "expanded"}, detail) {
			return Edited
		}
	}
	return Stirred
}

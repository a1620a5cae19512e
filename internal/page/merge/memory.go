package merge

import (
	"slices"

	"tabproof/internal/page/wire"
	"tabproof/snippet"
	"tabproof/verify"
)

// maxRemembered bounds each list that is kept between steps.
const maxRemembered = 20

// Memory is what a tab has seen that a later step may need. Its zero value is ready.
type Memory struct {
	late      verify.Observation
	downloads []verify.Download
	newTabs   []verify.NewTab
	// recent holds the dialogs, downloads and new tabs since the last action.
	recent verify.Observation
	// workerWrites names each write that a worker made between steps, as often as that counts.
	workerWrites []string
}

func remember[T any](list []T, item T) []T {
	return append(list[max(0, len(list)+1-maxRemembered):], item)
}

// replace puts item in the place of its earlier self, and reports whether it is new.
func replace[T any](list *[]T, item T, same func(T) bool) bool {
	i := slices.IndexFunc(*list, same)
	if i < 0 {
		*list = remember(*list, item)
	} else {
		(*list)[i] = item
	}
	return i < 0
}

// Late keeps, of what ended outside any step, the errors. It reports whether there was one.
func (m *Memory) Late(late *wire.Late) (kept bool) {
	if late.Log != nil && late.Log.IsError() {
		m.late.LateLogs, kept = remember(m.late.LateLogs, *late.Log), true
	}
	for _, message := range late.Messages {
		m.late.LateMessages, kept = remember(m.late.LateMessages, message), true
	}
	if late.Request != nil && late.Request.FailedAnew(late.Previous) {
		m.late.LateRequests, kept = remember(m.late.LateRequests, *late.Request), true
	}
	return kept
}

// Crossed is Late for a report that was on its way when its step ended.
func (m *Memory) Crossed(r *wire.Report) (kept bool) {
	for _, log := range r.Logs {
		kept = log.Cause == verify.ByAction && m.Late(&wire.Late{Log: &log}) || kept
	}
	requests := slices.Clone(r.Requests)
	for _, c := range r.Channels {
		requests = append(requests, asRequests(c)...)
	}
	for _, request := range requests {
		kept = request.Cause == verify.ByAction && m.Late(&wire.Late{Request: &request}) || kept
	}
	return kept
}

// TakeLate hands over the late errors, which one step reports once.
func (m *Memory) TakeLate() (late verify.Observation) {
	late, m.late = m.late, verify.Observation{}
	return late
}

// Event takes a dialog, a download or a new tab, and returns it if it is the last
// action's. The end of a download that began before that action is not.
func (m *Memory) Event(e snippet.Event) (o verify.Observation) {
	switch {
	case e.Dialog != nil:
		o.Dialogs = []verify.Dialog{*e.Dialog}
		m.recent.Dialogs = remember(m.recent.Dialogs, *e.Dialog)
	case e.Download != nil:
		same := func(d verify.Download) bool { return d.ID == e.Download.ID }
		if replace(&m.downloads, *e.Download, same) || slices.ContainsFunc(m.recent.Downloads, same) {
			o.Downloads = []verify.Download{*e.Download}
			replace(&m.recent.Downloads, *e.Download, same)
		}
	case e.NewTab != nil:
		same := func(n verify.NewTab) bool { return n.ID == e.NewTab.ID }
		if replace(&m.newTabs, *e.NewTab, same) || slices.ContainsFunc(m.recent.NewTabs, same) {
			o.NewTabs = []verify.NewTab{*e.NewTab}
			replace(&m.recent.NewTabs, *e.NewTab, same)
		}
	}
	return o
}

// Acting notes that an action is about to be sent.
func (m *Memory) Acting() { m.recent = verify.Observation{} }

// Recent returns the events since the last action, which a step that only waits may check.
func (m *Memory) Recent() verify.Observation { return m.recent }

// Downloads lists the most recent finished downloads, oldest first.
func (m *Memory) Downloads() []verify.Download {
	return slices.DeleteFunc(slices.Clone(m.downloads), func(d verify.Download) bool { return !d.Done || d.Failure != "" })
}

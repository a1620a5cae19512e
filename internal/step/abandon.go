package step

// Abandon stops watching the tab's parked step, if it has one, because a person is taking the tab.
// Else what they do there could be credited to that step, and it would answer their dialogs.
func (r *Runner) Abandon(tabID string) { r.unpark(tabID).close() }

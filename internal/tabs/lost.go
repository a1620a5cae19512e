package tabs

import "slices"

// lostNote follows the error for a tab that is not open, and says how to keep a pasted tab that was
// lost between two calls, as by a reload. An empty id stands for the last that was lost.
func (r *Registry) lostNote(id string) string {
	r.mu.Lock()
	// A tab that has only just gone is still in the list.
	known := append([]*Tab{r.lost}, r.tabs...)
	r.mu.Unlock()
	for _, tab := range slices.Backward(known) {
		if tab != nil && tab.gone() && (id == "" || id == tab.ID()) && tab.StayAttached() != "" {
			return ". " + tab.ID() + " has gone. " + tab.StayAttached()
		}
	}
	return ""
}

package relay

import "fmt"

// StayAttached tells an agent how a tab that was lost as this one was can be kept next time. It is
// empty if nothing would have helped, as when the agent itself let the tab go.
func (s *Session) StayAttached() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.ending == evicted:
		return fmt.Sprintf("Only %d pasted tabs stay attached: close those that you are done with.", maxSessions)
	case s.endedLocked() && s.ending != left:
		return ""
	case s.kept:
		return "A kept tab stays attached while it is on the same origin and tabproof's windows beside it are open. " +
			"The extension (tabproof extension DIR) follows a tab to other sites."
	}
	return "A pasted tab is detached by a reload or a link to another page, and by closing its bridge window if it has one. " +
		"To stay attached across pages, use browser_tabs with action attach and keep:true."
}

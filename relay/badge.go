package relay

import "tabproof/snippet"

// ShowBadge sets what the tab's badge shows, and does not block. Every ping and welcome carries
// it, so it also reaches a page whose socket is down now, and a keeper window that takes over later.
func (s *Session) ShowBadge(badge snippet.Badge) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.badge = &badge
	if s.socket != nil {
		signal(s.socket.ping)
	}
}

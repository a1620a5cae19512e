package tools

func (s *Server) addPrompts() {}

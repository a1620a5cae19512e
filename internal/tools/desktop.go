package tools

func (s *Server) addDesktopTools() {}

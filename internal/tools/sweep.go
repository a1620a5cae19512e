package tools

func (s *Server) addSweepTools() {}

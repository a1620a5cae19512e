package tools

func (s *Server) addDocumentTools() {}

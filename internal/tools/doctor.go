package tools

func (s *Server) addDoctorTool() {}

package tools

func (s *Server) addFlowTools() {}

// flowsHint names the enabled flows that fit a page that browser_open has opened.
func (c *call) flowsHint(url string) string { return "" }

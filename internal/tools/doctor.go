package tools

import (
	"context"

	"github.com/mark3labs/mcp-go/mcp"

	"tabproof/internal/doctor"
)

func (s *Server) addDoctorTool() {
	add(s, tool{name: "doctor", readOnly: true, description: "Check the set-up, with fixes."},
		func(ctx context.Context, c *call, _ struct{}) (*mcp.CallToolResult, error) {
			return c.json(doctor.Run(ctx, c.app, doctor.Own(c.app)))
		})
}

package main

import (
	"tabproof/internal/app"
	"tabproof/web"
)

type dashboardCommands struct{}

// mountDashboard adds the dashboard's routes, and returns what ends its work.
func mountDashboard(server *web.Server, a *app.App) (done func()) { return func() {} }

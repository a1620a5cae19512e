package web

import (
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"strings"

	"tabproof/internal/app"
	"tabproof/internal/args"
	"tabproof/internal/flow"
	"tabproof/internal/settings"
	"tabproof/internal/tabs"
	"tabproof/internal/trace"
	"tabproof/verify"
)

const (
	dashboardAPI = "/api/dashboard/"
	// dashboardClient is who the dashboard's steps are recorded as.
	dashboardClient = "dashboard"
	maxFormBytes    = 1 << 20
)

// dashboard serves a person's view of an App. It starts no goroutine: all its
// work ends with the request that asked for it.
type dashboard struct {
	app    *app.App
	traces *trace.Store
	// instance differs in each process. A page that sees it change knows that the server has
	// restarted, and that its cursor into the steps is void.
	instance string
}

// MountDashboard mounts the page, which holds no data, and the routes behind
// it, which all need the key.
func (s *Server) MountDashboard(a *app.App) {
	d := &dashboard{app: a, traces: a.Traces.Store(), instance: rand.Text()}
	s.mountDashboardPage()
	s.mountSignIn()
	s.mountStop(d)
	for route, answer := range map[string]func(*http.Request) (any, error){
		"GET live":                           d.live,
		"POST approvals/{id}":                d.answer,
		"GET tabs":                           d.tabs,
		"POST tabs/{id}/detach":              d.detach,
		"POST tabs/{id}/sweep":               d.unlessStopped(d.sweep),
		"GET attach":                         d.attach,
		"GET flows":                          d.flows,
		"GET flows/{id}":                     d.flow,
		"POST flows/{id}/enable":             d.enableFlow,
		"POST flows/{id}/disable":            d.disableFlow,
		"POST flows/{id}/delete":             d.deleteFlow,
		"POST flows/{id}/run":                d.unlessStopped(d.runFlow),
		"GET settings":                       d.settings,
		"POST settings":                      d.saveSettings,
		"POST settings/trial":                d.testLaunch,
		"POST browser/restart":               d.restartBrowser,
		"GET traces":                         d.runs,
		"GET traces/{id}":                    d.run,
		"GET traces/{id}/export":             d.export,
		"GET traces/{id}/screenshots/{file}": d.screenshot,
	} {
		s.Handle(strings.Replace(route, " ", " "+dashboardAPI, 1), d.handler(answer))
	}
}

// download is an answer that is not JSON.
type download func(w io.Writer) error

// object is an answer with too few fields to deserve a type.
type object = map[string]any

func (d *dashboard) handler(answer func(*http.Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
		body, err := answer(r)
		if err != nil {
			d.writeError(w, err)
		} else if write, ok := body.(download); ok {
			w.Header().Set("Content-Type", "application/octet-stream")
			_ = write(w) // It fails only if the client has gone.
		} else {
			apiReply(w, http.StatusOK, body)
		}
	}
}

func (d *dashboard) writeError(w http.ResponseWriter, err error) {
	if invalid, ok := errors.AsType[settings.Invalid](err); ok {
		apiReply(w, http.StatusBadRequest, object{"reason": settings.BadSetting, "hint": invalid.Error(), "fields": invalid})
		return
	}
	status, reason := http.StatusInternalServerError, reasonInternal
	if known, ok := errors.AsType[*verify.Error](err); ok {
		switch reason = known.Reason; reason {
		case trace.NotFound, flow.NotFound, tabs.UnknownTab:
			status = http.StatusNotFound
		case verify.BadArgument:
			status = http.StatusBadRequest
		default:
			status = http.StatusConflict
		}
	}
	apiError(w, status, reason, d.app.Redact.Text(err.Error()))
}

// readForm decodes a request's JSON. No body at all is an empty form.
func readForm(r *http.Request, form any) error {
	data, err := io.ReadAll(r.Body)
	if err == nil && len(data) > 0 {
		err = args.Decode(data, form)
	}
	if err != nil {
		return verify.Errorf(verify.BadArgument, "the request cannot be read: %v", err)
	}
	return nil
}

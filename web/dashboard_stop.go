package web

import (
	"context"
	"errors"
	"html/template"
	"net/http"

	"tabproof/internal/person"
	"tabproof/snippet"
	"tabproof/verify"
)

// resumePolicy lets the page post its one form. No page may frame it, and lay it under a person's pointer.
const resumePolicy = "default-src 'none'; style-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

var resumePage = template.Must(template.New("").Parse(`<!doctype html><html lang="en"><meta charset="utf-8"><title>tabproof</title>
<link rel="stylesheet" href="/dashboard/style.css"><main class="stack"><p>{{.Text}}</p>
{{if .Asks}}<form method="post"><button class="primary">Resume</button></form>{{end}}</main>`))

// mountStop mounts Pause and Resume, and the window in which a pasted tab's person resumes.
func (s *Server) mountStop(d *dashboard) {
	s.Handle("GET "+dashboardAPI+"stop", d.handler(d.stopState))
	s.Handle("POST "+dashboardAPI+"stop", d.handler(func(r *http.Request) (any, error) {
		d.app.Person.Stop(person.InDashboard)
		return d.stopState(r)
	}))
	s.Handle("POST "+dashboardAPI+"resume", d.handler(func(r *http.Request) (any, error) {
		d.app.Person.Resume()
		return d.stopState(r)
	}))
	s.HandlePublic("GET "+snippet.ResumePath, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		showResumePage(w, http.StatusOK, "Let the agent go on, in every tab that it has?", true)
	}))
	s.HandlePublic("POST "+snippet.ResumePath, http.HandlerFunc(d.resumeFromWindow))
}

func (d *dashboard) stopState(*http.Request) (any, error) {
	return object{"stopped": d.app.Person.Stopped()}, nil
}

// resumeFromWindow needs no key, since two things stand in for it. Only a badge is told the stop's
// name; and the page around a badge, which may learn the name too, cannot send this header.
func (d *dashboard) resumeFromWindow(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.Header.Get("Sec-Fetch-Site") != "same-origin":
		showResumePage(w, http.StatusForbidden, "Only the button on this page resumes.", false)
	case !d.app.Person.ResumeFrom(r.URL.Query().Get("stop")):
		showResumePage(w, http.StatusConflict, "That stop is over. If the agent is stopped again, press Resume on the badge again.", false)
	default:
		showResumePage(w, http.StatusOK, "Resumed. You can close this window.", false)
	}
}

func showResumePage(w http.ResponseWriter, status int, text string, asks bool) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", resumePolicy)
	w.WriteHeader(status)
	_ = resumePage.Execute(w, object{"Text": text, "Asks": asks}) // It fails only if the client has gone.
}

// unlessStopped makes a route that drives a tab obey the stop, as a tool does.
func (d *dashboard) unlessStopped(answer func(*http.Request) (any, error)) func(*http.Request) (any, error) {
	return func(r *http.Request) (body any, err error) {
		err = d.app.UnlessStopped(r.Context(), func(ctx context.Context) error {
			body, err = answer(r.WithContext(ctx))
			return err
		})
		if known, ok := errors.AsType[*verify.Error](err); ok && known.Reason == verify.StoppedByPerson {
			return nil, verify.Errorf(known.Reason, "tabproof is stopped. Resume, then try again.")
		}
		return body, err
	}
}

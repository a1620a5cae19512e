package verify

import (
	"fmt"
	"strings"
	"testing"
)

func TestSweepWithWritesRefused(t *testing.T) {
	refusing := func(name string) *story {
		s := tell(t, clicks)
		s.rules.WritesRefused, s.rules.PageURL = true, "http://a.test/"
		return s.see(Observation{Subject: &Subject{Name: name}})
	}
	write := func(change func(*Request)) Request {
		return with(with(post("1", 500), func(r *Request) { r.Mocked = true }), change)
	}
	to := func(path string) Request { return write(func(r *Request) { r.URL = "http://a.test" + path }) }
	wrote := func() *story { return refusing("Save").sends(to("/save")) }
	says := func(messages ...Message) Observation { return Observation{Messages: messages} }
	shows := func(sign, role, text string) Observation {
		return Observation{Changes: []Change{{Line: fmt.Sprintf("%s %s %q", sign, role, text), Visible: true, Sign: sign, Role: role, Text: text}}}
	}
	timer := func(ms int) func(*Work) { return func(w *Work) { w.Live, w.TimerMS = true, ms } }
	form := write(func(r *Request) { r.Kind = "navigation" })
	disabled := Observation{Changes: []Change{{Visible: true, Sign: "~", Role: "button", Text: "Save", Disabled: true}}}
	for name, c := range map[string]struct {
		story *story
		want  string
	}{
		"an error message":         {wrote().see(says(Message{Text: "Could not save"})), `pass/error_shown POST /save was refused, and the page says "Could not save"`},
		"one in German":            {wrote().see(says(Message{Text: "Speichern fehlgeschlagen"})), "pass/error_shown"},
		"one in Japanese":          {wrote().see(says(Message{Text: "保存に失敗しました"})), "pass/error_shown"},
		"one word":                 {wrote().see(says(Message{Text: "Error"})), "pass/error_shown"},
		"a red notice":             {wrote().see(says(Message{Text: "Nie udało się", Role: "status", Red: true})), "pass/error_shown"},
		"an alert()":               {wrote().see(Observation{Dialogs: []Dialog{{Type: "alert", Message: "Save failed"}}}), "pass/error_shown"},
		"a question":               {wrote().see(Observation{Dialogs: []Dialog{{Type: "confirm", Message: "That failed. Try again?"}}}), "pass/error_shown"},
		"a mark in its row":        {wrote().see(shows("~", "row", "Teapot Not saved")), "pass/error_shown"},
		"our answer, echoed":       {wrote().see(says(Message{Text: `Result: {"error":"` + RefusedWrite + `"}`, Among: 30})), "pass/error_shown"},
		"a form's error page":      {refusing("Save").sends(form).see(Observation{Document: &Document{Status: 500}}), "pass/error_shown"},
		"a form in a hidden frame": {refusing("Save").sends(form), "fail/silent_failure"},
		"an error by a new row":    {wrote().see(says(Message{Text: "Created just now"}, Message{Text: "Could not save"})), "pass/error_shown"},

		"a success message":       {wrote().see(says(Message{Text: "Saved"})), `fail/false_success POST /save was refused, and the page says "Saved"`},
		"success beside an error": {wrote().see(says(Message{Text: "Saved", Role: "status"}, Message{Text: "Could not save"})), "fail/false_success"},
		"a cheerful notice":       {wrote().see(says(Message{Text: "Nice work", Role: "status"})).see(shows("+", "status", "Nice work")), "fail/false_success"},
		"a new row":               {wrote().see(shows("+", "text", "Buy tea")), "fail/false_success"},
		"a row that has gone":     {wrote().see(shows("-", "text", "Buy tea")), "fail/false_success"},
		"the next page":           {wrote().see(Observation{URL: "http://a.test/thanks"}), "fail/false_success"},

		"nothing":               {wrote(), "fail/silent_failure POST /save was refused, and the page shows nothing"},
		"only the console":      {wrote().throws(ByAction), "fail/silent_failure POST /save was refused, and the page shows nothing; only the console has boom"},
		"a spinner for ever":    {wrote().see(shows("~", "button", "Saving…")), "fail/silent_failure"},
		"a button that is dead": {wrote().see(disabled), "fail/silent_failure"},

		"an alert that is unclear":      {wrote().see(says(Message{Text: "Nie udało się", Role: "alert"})), "ambiguous/met_with_errors"},
		"words that tell both ways":     {wrote().see(says(Message{Text: "Error report sent", Role: "status"})), "ambiguous/met_with_errors"},
		"a sentence that tells neither": {wrote().see(says(Message{Text: "Our servers are having a moment", Role: "status"})), "ambiguous/met_with_errors"},
		"retries that go on":            {wrote().sends(write(func(r *Request) { r.ID = "2" })).works(timer(4000)), "ambiguous/still_pending"},

		"analytics":            {refusing("Help").changes(true).sends(to("/analytics")), "pass/changed"},
		"a button that tracks": {refusing("Track parcel").sends(to("/parcels/track")), "fail/silent_failure"},
		"a beacon":             {refusing("Help").changes(true).sends(write(func(r *Request) { r.Kind = "beacon" })), "pass/changed"},
		"a heartbeat":          {refusing("Help").changes(true).sends(write(func(r *Request) { r.Cause = Background })), "pass/changed"},
		"the next page's own":  {refusing("Next").changes(true).sends(write(func(r *Request) { r.Loading = true })), "pass/changed"},
		"a query":              {refusing("More").changes(true).sends(with(post("1", 200), func(r *Request) { r.Query = true })), "pass/changed"},
		"no write, and a bug":  {refusing("Sort").throws(ByAction), "fail/page_error"},
	} {
		got := c.story.after(2000).Judge(c.story.now).Sweep
		if text := fmt.Sprintf("%s/%s %s", got.Verdict, got.Reason, got.Refused); !strings.HasPrefix(text, c.want) {
			t.Errorf("%s: got %s, want %s", name, text, c.want)
		}
	}

	for name, c := range map[string]struct {
		story *story
		waits bool
	}{
		"a debounced write":             {refusing("Like").changes(true).works(timer(2500)), true},
		"a toast that may come":         {wrote().works(timer(4000)), true},
		"the timer that hides an error": {wrote().see(says(Message{Text: "Could not save"})).works(timer(4000)), false},
		"a spinner with no work behind": {wrote().see(shows("~", "button", "Saving…")), false},
	} {
		if wait := c.story.after(2100).Wait(c.story.now); wait > 0 != c.waits {
			t.Errorf("%s: waits %v", name, wait)
		}
	}
}

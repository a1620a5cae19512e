package verify

import (
	"strings"
	"testing"
	"time"
)

func said(body string) Frame  { return Frame{Sent: true, Body: body} }
func heard(body string) Frame { return Frame{Body: body} }

func ago(ms int, f Frame) Frame {
	f.AgeMS = ms
	return f
}

func (s *story) talks(c Channel, frames ...Frame) *story {
	c.Frames = frames
	return s.see(Observation{Channels: []Channel{c}})
}

func TestSocketsAndStreams(t *testing.T) {
	var (
		socket   = Channel{ID: "s", URL: "ws://a.test/live", Socket: true}
		opened   = Channel{ID: "s", URL: "ws://a.test/live", Socket: true, Opened: true}
		stream   = Channel{ID: "e", URL: "http://a.test/events", Opened: true}
		loading  = Channel{ID: "e", URL: "http://a.test/events", Opened: true, Loading: true}
		standing = Channel{ID: "s", URL: socket.URL, Socket: true, Standing: true}
		vite     = Channel{ID: "s", Socket: true, Standing: true, Earlier: []Frame{heard(`{"type":"connected"}`)}}
		save     = said(`{"type":"save"}`)
		prompted = Frame{Sent: true, Prompted: true, Body: `{"type":"move"}`, AgeMS: 5000}
	)
	saved := func() *story { return tell(t, saves, none).reads(ByAction, once) }
	after := func(earlier ...Frame) Channel {
		return Channel{ID: "s", URL: socket.URL, Socket: true, Earlier: earlier}
	}
	at := func(address string) Channel { return Channel{ID: "s", URL: address, Socket: true} }
	const ms, pass, pending, doubt = time.Millisecond, "pass/expected", "ambiguous/still_pending", "ambiguous/met_with_errors"
	for name, c := range map[string]struct {
		story *story
		wait  time.Duration
		want  string
	}{
		"no answer":                        {saved().talks(socket, save), untilObserved, pending},
		"a heartbeat is no answer":         {saved().talks(socket, save, heard("2"), heard(`{"type":"ping","message":1}`)), untilObserved, pending},
		"an answer, and then quiet":        {saved().talks(socket, save).after(100).talks(socket, heard("ok")).after(100), 200 * ms, pass},
		"one answer of two":                {saved().talks(socket, save, save, heard("ok")), workBudget, pass},
		"a burst is followed":              {saved().talks(socket, said(""), heard("")).after(250).talks(socket, heard("")), 300 * ms, pass},
		"a refusal":                        {saved().talks(socket, save, heard("ok"), heard(`{"error":"No"}`)), 300 * ms, doubt},
		"closed before an answer":          {saved().talks(socket, save).talks(Channel{ID: "s", Closed: true}), 0, doubt},
		"closed in the same report":        {saved().talks(Channel{ID: "s", Socket: true, Closed: true}, save), 0, doubt},
		"only a heartbeat is sent":         {saved().talks(socket, said("ping")), 0, pass},
		"a notice":                         {saved().talks(socket, said(`42["typing",true]`)), 300 * ms, pass},
		"a subscription":                   {saved().talks(socket, said(`{"command":"subscribe"}`)), 300 * ms, pass},
		"a mutation by graphql-ws":         {saved().talks(socket, said(`{"type":"subscribe","payload":{"query":"mutation{a}"}}`)), untilObserved, pending},
		"a new socket's greeting":          {saved().talks(opened, said(`{"auth":"abc"}`)), 300 * ms, pass},
		"a reload socket":                  {saved().talks(at("ws://a.test/_next/webpack-hmr"), save), 0, pass},
		"an ignored socket":                {saved().talks(at("ws://a.test/ignored"), save), 0, pass},
		"the page's own go unanswered":     {saved().talks(after(ago(3000, said("seen"))), save), 300 * ms, pass},
		"but this kind was answered":       {saved().talks(after(ago(9000, save), ago(8990, heard("ok")), ago(3000, said("seen"))), save), untilObserved, pending},
		"a server that hangs":              {saved().talks(after(prompted), save), untilObserved, pending},
		"one that has spoken since":        {saved().talks(after(prompted, ago(100, heard("2"))), save), 300 * ms, pass},
		"a feed is never quiet":            {saved().talks(after(ago(300, heard("1")), ago(200, heard("5")), ago(100, heard("7"))), save, heard("8")).after(200).talks(socket, heard("9")), 100 * ms, pass},
		"running may be the outcome":       {saved().talks(socket, save, heard(`{"state":"running"}`)), workBudget, pass},
		"a job that is under way":          {saved().sends(post("1", 202)).talks(stream, heard(`{"state":"running"}`)), untilObserved, pending},
		"the same in a bare word":          {saved().sends(post("1", 202)).talks(stream, heard("processing")), untilObserved, pending},
		"a job that is done":               {saved().sends(post("1", 202)).talks(stream, heard(`{"state":"running"}`), heard(`{"state":"done"}`)), 300 * ms, pass},
		"a job that fails":                 {saved().sends(post("1", 202)).talks(stream, heard(`{"state":"failed"}`)), 300 * ms, doubt},
		"watching somebody else's job":     {saved().talks(stream, heard(`{"state":"failed"}`), heard(`{"state":"running"}`)), 300 * ms, pass},
		"a silent stream after signing in": {saved().sends(post("1", 200)).talks(stream), workBudget, pass},
		"a job, and a standing socket":     {saved().sends(post("1", 202)).talks(standing), time.Second, pass},
		"which says that it failed":        {saved().sends(post("1", 202)).talks(standing, heard(`{"event":"job.failed"}`)), 300 * ms, doubt},
		"a job, and Vite's socket":         {saved().sends(post("1", 202)).talks(vite), 0, pass},
		"a new document's stream":          {saved().talks(loading), 0, pass},
		"the same, checked for absence":    {tell(t, removes, once).reads(ByAction, none).talks(loading), workBudget, pass},
	} {
		wait := c.story.Wait(c.story.now)
		r := c.story.after(5000).Judge(c.story.now)
		if got := string(r.Verdict) + "/" + r.Reason; got != c.want || wait != c.wait {
			t.Errorf("%s: got %s after %v, want %s after %v", name, got, wait, c.want, c.wait)
		}
	}
}

func TestWhichFailuresAreCertain(t *testing.T) {
	to := func(path string, r Request) Request {
		return with(r, func(r *Request) { r.URL = "http://a.test" + path })
	}
	get := func(status int) Request { return with(post("g", status), func(r *Request) { r.Method = "GET" }) }
	routine := func(r Request) Request { return with(r, func(r *Request) { r.Precedents = 2 }) }
	query := with(post("q", 200), func(r *Request) { r.Query = true })
	const fail, doubt, pass = "fail/page_error", "ambiguous/met_with_errors", "pass/changed"
	for name, c := range map[string]struct {
		requests []Request
		want     string
	}{
		"a body's shape":                    {[]Request{with(post("1", 200), func(r *Request) { r.Body = `{"ok":false}` })}, doubt},
		"admin-ajax's 0":                    {[]Request{with(to("/admin-ajax.php", post("1", 200)), func(r *Request) { r.Body = "0" })}, doubt},
		"a read":                            {[]Request{get(500)}, fail},
		"a read after a write":              {[]Request{post("1", 200), get(500)}, doubt},
		"a read after a query":              {[]Request{query, get(500)}, fail},
		"a first try":                       {[]Request{post("1", 403), with(post("2", 200), func(r *Request) { r.Key = "other" })}, doubt},
		"a write, and then a report":        {[]Request{post("1", 500), to("/log", post("2", 200))}, fail},
		"a no-cors write":                   {[]Request{with(post("1", 400), func(r *Request) { r.Opaque = true })}, doubt},
		"the site's tracking":               {[]Request{routine(to("/analytics/events", post("1", 503)))}, pass},
		"the name with no precedent":        {[]Request{to("/parcels/track", post("1", 503))}, doubt},
		"a save at a heartbeat's address":   {[]Request{routine(to("/ajax", post("1", 503)))}, fail},
		"a calendar's events":               {[]Request{routine(to("/api/events", post("1", 503)))}, fail},
		"a restarted long poll":             {[]Request{routine(to("/longpolling/poll", post("1", 0)))}, pass},
		"a new poll":                        {[]Request{to("/api/poll", post("1", 0))}, "ambiguous/still_pending"},
		"a message by socket.io's polling":  {[]Request{routine(to("/socket.io/?transport=polling", post("1", 500)))}, fail},
		"a service worker passes a try on":  {[]Request{post("1", 503), with(post("w", 503), func(r *Request) { r.ByWorker, r.Cause, r.Key = true, Unknown, "w" }), post("2", 200)}, pass},
		"a service worker hides the status": {[]Request{post("1", 202), with(post("w", 503), func(r *Request) { r.ByWorker, r.Cause, r.Key = true, Unknown, "w" })}, doubt},
	} {
		s := tell(t, clicks).changes(true)
		for _, r := range c.requests {
			s.sends(r)
		}
		if r := s.after(5000).Judge(s.now); string(r.Verdict)+"/"+r.Reason != c.want {
			t.Errorf("%s: got %s/%s, want %s", name, r.Verdict, r.Reason, c.want)
		}
	}
}

func TestDetailIsMaskedBoundedAndShownOnce(t *testing.T) {
	s := tell(t, clicks)
	s.redact.Mask = strings.NewReplacer("hunter2", Masked).Replace
	for _, id := range []string{"1", "2"} {
		s.sends(with(post(id, 500), func(r *Request) { r.Body = "Bad hunter2 " + strings.Repeat("x", 9000) }))
	}
	got := s.want(t, "fail/page_error").Requests
	if !strings.HasPrefix(got[0].Detail, "Bad *** x") || len(got[0].Detail) > shownDetail+len("…") || got[1].Detail != "" {
		t.Errorf("got %+v", got)
	}
}

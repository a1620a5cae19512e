package verify

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

// story plays observations to a trial on a clock of its own.
type story struct {
	*Trial
	now  time.Time
	work Work
}

func compileJSON(source string) (Plan, error) {
	var s Step
	if err := json.Unmarshal([]byte(source), &s); err != nil {
		panic(err)
	}
	return Compile(s)
}

func tell(t *testing.T, step string, before ...Reading) *story {
	t.Helper()
	plan, err := compileJSON(step)
	if err != nil {
		t.Fatal(err)
	}
	s := &story{Trial: NewTrial(&plan, Rules{Ignore: []string{"/ignored"}}), now: time.Unix(0, 0), work: Work{Delivered: true}}
	s.Observe(Observation{Sample: &Sample{Readings: before}}, s.now)
	s.Begin(s.now, true)
	return s.see(Observation{})
}

func (s *story) see(o Observation) *story {
	o.Work = new(s.work)
	s.Observe(o, s.now)
	return s
}

func (s *story) after(ms int) *story {
	s.now = s.now.Add(time.Duration(ms) * time.Millisecond)
	return s
}

func (s *story) reads(cause Cause, readings ...Reading) *story {
	return s.see(Observation{Sample: &Sample{Readings: readings, Cause: cause}})
}

func (s *story) sends(r Request) *story { return s.see(Observation{Requests: []Request{r}}) }

func (s *story) throws(cause Cause) *story {
	return s.see(Observation{Logs: []Log{{Level: "error", Message: "boom", Thrown: true, Cause: cause}}})
}

func (s *story) changes(visible bool) *story {
	return s.see(Observation{Changes: []Change{{Line: "+ text", Visible: visible}}})
}

func (s *story) works(change func(*Work)) *story {
	change(&s.work)
	return s.see(Observation{})
}

func post(id string, status int) Request {
	return Request{ID: id, Method: "POST", URL: "http://a.test/save", Kind: "fetch", Cause: ByAction, Status: status, Answered: status != 0}
}

func with(r Request, change func(*Request)) Request {
	change(&r)
	return r
}

const (
	saves   = `{"action":"click","target":"#b","expect":[{"text":"Saved"}]}`
	removes = `{"action":"click","target":"#b","expect":[{"no_text":"Row"}]}`
	clicks  = `{"action":"click","target":"#b"}`
	fills   = `{"action":"fill","target":"#i","value":"new"}`
)

var none, once, twice = Reading{}, Reading{Count: 1}, Reading{Count: 2}

func TestTable(t *testing.T) {
	saved := func() *story { return tell(t, saves, none).reads(ByAction, once) }
	get := func(status int) Request { return with(post("g", status), func(r *Request) { r.Method = "GET" }) }
	tidied := func(ms int) Observation {
		return Observation{Sample: &Sample{Readings: []Reading{none}, Cause: ByAction, TimerMS: ms}}
	}
	for name, c := range map[string]struct {
		story *story
		want  string
	}{
		"it works":              {saved(), "pass/expected"},
		"the tab goes":          {saved().see(Observation{Lost: true}), "ambiguous/tab_lost"},
		"a write is unanswered": {saved().sends(post("1", 0)), "ambiguous/still_pending"},
		"a read is open":        {saved().sends(get(0)), "pass/expected"},
		"absent while loading":  {tell(t, removes, once).reads(ByAction, none).sends(get(0)), "ambiguous/still_pending"},
		"taken back":            {saved().reads(ByAction, none), "ambiguous/reverted"},
		"rolled back":           {saved().sends(post("1", 500)).reads(ByAction, none), "fail/reverted"},
		"a toast":               {saved().after(600).see(tidied(600)), "pass/expected"},
		"a flash":               {saved().after(100).see(tidied(600)), "ambiguous/reverted"},
		"a short timer":         {saved().after(900).see(tidied(100)), "ambiguous/reverted"},
		"it throws":             {tell(t, saves, none).throws(ByAction), "fail/page_error"},
		"an unknown error":      {tell(t, saves, none).throws(Unknown), "ambiguous/unexpected_change"},
		"met, but refused":      {saved().sends(post("1", 422)), "ambiguous/met_with_errors"},
		"met, but in doubt":     {saved().throws(Unknown), "ambiguous/met_with_errors"},
		"the page's own error":  {saved().throws(Background), "pass/expected"},
		"refused inside a 200":  {saved().sends(with(post("1", 200), func(r *Request) { r.Body = `{"ok":false}` })), "ambiguous/met_with_errors"},
		"retried":               {saved().sends(post("1", 503)).sends(post("2", 200)), "pass/expected"},
		"sent side by side":     {saved().sends(post("1", 0)).sends(post("2", 0)).sends(post("1", 503)).sends(post("2", 200)), "ambiguous/met_with_errors"},
		"a missing resource":    {saved().sends(get(404)), "pass/expected"},
		"telemetry":             {saved().sends(with(post("1", 500), func(r *Request) { r.URL = "https://o1.ingest.sentry.io/x" })), "pass/expected"},
		"an ignored request":    {saved().sends(with(post("1", 500), func(r *Request) { r.URL += "/ignored" })), "pass/expected"},
		"already there":         {tell(t, saves, once), "ambiguous/already_true"},
		"there once more":       {tell(t, saves, once).reads(ByAction, twice), "pass/expected"},
		"a feed adds it":        {tell(t, saves, once).reads(Background, twice), "ambiguous/already_true"},
		"a coincidence":         {tell(t, saves, none).reads(Background, once), "ambiguous/unattributed"},
		"a job seen by a poll":  {tell(t, saves, none).sends(post("1", 202)).reads(Background, once), "pass/expected"},
		"something else":        {tell(t, saves, none).changes(true), "ambiguous/unexpected_change"},
		"nothing":               {tell(t, saves, none), "fail/no_effect"},
		"unchecked, visible":    {tell(t, clicks).changes(true), "pass/changed"},
		"unchecked, invisible":  {tell(t, clicks).changes(false), "ambiguous/no_visible_effect"},
		"unchecked, nothing":    {tell(t, clicks), "ambiguous/no_effect"},
		"unchecked, an error":   {tell(t, clicks).changes(true).throws(ByAction), "fail/page_error"},
		"unchecked, dismissed":  {tell(t, clicks).see(Observation{Dialogs: []Dialog{{Type: "confirm"}}}), "ambiguous/blocked"},
		"filled":                {tell(t, fills, Reading{Value: "old"}).reads(ByAction, Reading{Value: "new"}), "pass/expected"},
		"filled already":        {tell(t, fills, Reading{Value: "new"}), "pass/expected"},
		"fill rejected":         {tell(t, fills, Reading{Value: "old"}), "fail/value_rejected"},
		"fill changed":          {tell(t, fills, Reading{Value: "old"}).reads(ByAction, Reading{Value: "ne"}), "ambiguous/value_changed"},
	} {
		r := c.story.after(5000).Judge(c.story.now)
		if got := string(r.Verdict) + "/" + r.Reason; got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestWait(t *testing.T) {
	saved := func() *story { return tell(t, saves, none).reads(ByAction, once) }
	busy, live := func(w *Work) { w.Busy = true }, func(w *Work) { w.Live = true }
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		story *story
		want  time.Duration
	}{
		"a pass with no work is immediate":    {saved(), 0},
		"a write is waited for":               {saved().sends(post("1", 0)), untilObserved},
		"other work has two seconds":          {saved().works(busy).after(500), 1500 * ms},
		"a write does not use them up":        {saved().sends(post("1", 0)).after(3000).sends(post("1", 200)).works(busy), 2000 * ms},
		"an idle page is given up on early":   {tell(t, saves, none), 250 * ms},
		"a live page is not":                  {tell(t, saves, none).works(live), untilObserved},
		"nor is one that used the network":    {tell(t, saves, none).sends(post("1", 200)), untilObserved},
		"unless that failed":                  {tell(t, saves, none).sends(post("1", 500)), 250 * ms},
		"with no checks, even a live page is": {tell(t, clicks).works(live), 450 * ms},
		"untracked work needs quiet":          {saved().works(func(w *Work) { w.Untracked = true }).after(100), 200 * ms},
	} {
		if got := c.story.Wait(c.story.now); got != c.want {
			t.Errorf("%s: waits %v, want %v", name, got, c.want)
		}
	}
}

// TestNoStoryPassesFalsely checks, over random evidence, what a pass and a fail always imply.
func TestNoStoryPassesFalsely(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	causes := []Cause{ByAction, Background, Unknown}
	verdicts := map[Verdict]int{}
	for range 8000 {
		first := random.IntN(2)
		s := tell(t, saves, Reading{Count: first})
		count, moved := first, false
		var ownError, doubt, pending bool
		for i := range random.IntN(6) {
			cause := causes[random.IntN(3)]
			switch s.after(random.IntN(300)); random.IntN(4) {
			case 0, 1:
				next := random.IntN(3)
				moved, count = moved || next != count, next
				s.reads(cause, Reading{Count: count})
			case 2:
				s.throws(cause)
				ownError, doubt = ownError || cause == ByAction, doubt || cause == Unknown
			default:
				status := []int{0, 200, 500}[random.IntN(3)]
				s.sends(with(post(strings.Repeat("i", i+1), status), func(r *Request) { r.Cause, r.Key = cause, r.ID }))
				pending = pending || status == 0 && cause != Background
				ownError, doubt = ownError || status == 500 && cause == ByAction, doubt || status == 500 && cause == Unknown
			}
		}
		r := s.Judge(s.now)
		verdicts[r.Verdict]++
		switch {
		case r.Verdict == Pass && (count == 0 || !moved || ownError || doubt || pending):
			t.Fatalf("a false pass: %+v", s.Trial)
		case r.Verdict == Fail && (count > 0 || pending || !ownError && r.Reason != "no_effect"):
			t.Fatalf("a false fail, %s: %+v", r.Reason, s.Trial)
		case pending && s.Wait(s.now) == 0:
			t.Fatalf("answers with a write in flight: %+v", s.Trial)
		}
	}
	if min(verdicts[Pass], verdicts[Fail], verdicts[Ambiguous]) < 200 {
		t.Errorf("the stories are too one-sided to prove much: %v", verdicts)
	}
}

func TestFloodsKeepTheErrorAndStaySmall(t *testing.T) {
	s := tell(t, saves, none).reads(ByAction, once).sends(post("bad", 500))
	for i := range 3 * maxRequests {
		id := strings.Repeat("x", i+1)
		s.sends(with(post(id, 200), func(r *Request) { r.Key = id }))
		s.see(Observation{Logs: []Log{{Level: "log", Message: id, Cause: ByAction}}})
	}
	r := s.throws(ByAction).Judge(s.now)
	reply, _ := json.Marshal(r)
	if r.Requests[0].Status != 500 || r.Console[0].Message != "boom" || r.Omitted["requests"] == 0 || len(reply) > 2000 {
		t.Errorf("got %s", reply)
	}
}

func TestPasswordsAreNeverShown(t *testing.T) {
	s := tell(t, fills, Reading{Secret: true, Value: "old"}).reads(ByAction, Reading{Secret: true, Value: "ne"})
	if got := s.Judge(s.now).Checks[0]; got != (CheckResult{Check: "value eq (hidden)"}) {
		t.Errorf("got %+v", got)
	}
}

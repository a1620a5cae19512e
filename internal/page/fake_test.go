package page

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"tabproof/internal/page/wire"
	"tabproof/internal/step"
	"tabproof/snippet"
	"tabproof/verify"
)

const site = "http://shop.test"

// story is a tab whose agents and browser are played by the test, on a clock of its
// own. Left alone, it has a button, every check reads as unmet, and input does nothing.
type story struct {
	*testing.T
	tab    *Tab
	runner *step.Runner
	listen func(snippet.Event)
	done   chan struct{}

	// onInput plays the page's reaction to an action.
	onInput func() error

	mu    sync.Mutex // guards the rest
	watch int
	// answers replaces the result of an agent's method, named "method" in the top frame and "frame method" elsewhere.
	answers map[string]func(params []byte) (any, error)
	// log has a word for each call and each input, but for pings.
	log  []string
	told map[string]string // all that each frame was sent
}

// trusted is a story with a browser.
type trusted struct{ *story }

var _ Browser = trusted{}

// play runs a story in a managed tab. A goroutine that outlives it fails the test.
func play(t *testing.T, name string, tell func(*story)) {
	playOn(t, name, func(s *story) Conn { return trusted{s} }, tell)
}

func playPasted(t *testing.T, name string, tell func(*story)) {
	playOn(t, name, func(s *story) Conn { return s }, tell)
}

func playOn(t *testing.T, name string, conn func(*story) Conn, tell func(*story)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			s := &story{T: t, runner: step.NewRunner(step.Config{}), done: make(chan struct{}),
				answers: map[string]func([]byte) (any, error){}, told: map[string]string{}}
			s.onInput = func() error { s.reports(wire.Report{}); return nil }
			s.tab = New("t1", conn(s), Options{})
			s.arrives("", "first", site+"/")
			tell(s)
			s.runner.Forget("t1")
			time.Sleep(time.Minute)
		})
	})
}

func (s *story) Listen(listen func(snippet.Event)) { s.listen = listen }
func (s *story) Done() <-chan struct{}             { return s.done }

func (s *story) note(word string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.log = append(s.log, word)
}

// errFrozen, as an answer, is none: the call lasts until its context ends.
var errFrozen = errors.New("frozen")

func (s *story) Call(ctx context.Context, frame, method string, params, result any) error {
	name := strings.TrimSpace(frame + " " + method)
	encoded, _ := json.Marshal(params)
	var watching wire.WatchParams
	_ = json.Unmarshal(encoded, &watching)
	s.mu.Lock()
	s.watch, s.told[frame] = max(s.watch, watching.Watch), s.told[frame]+string(encoded)
	played := s.answers[name]
	s.mu.Unlock()
	if method != wire.Ping.Name {
		s.note(name)
	}
	var answer any
	var err error
	switch unmet := sample(verify.Unknown, make([]int, len(watching.Probes))...); {
	case played != nil:
		answer, err = played(encoded)
	case method == wire.Arm.Name:
		answer = s.armed(wire.ByPointer, unmet)
	case method == wire.Watch.Name:
		s.push(frame, wire.Report{Samples: unmet, Work: verify.Work{Delivered: watching.Inherit, Loaded: true}})
	case method == wire.Act.Name:
		answer, err = wire.Answer{Done: true}, s.onInput()
	case method == wire.Mark.Name && frame == "":
		s.reports(wire.Report{})
	}
	if errors.Is(err, errFrozen) {
		<-ctx.Done()
		return ctx.Err()
	}
	encoded, _ = json.Marshal(answer)
	return errors.Join(err, json.Unmarshal(encoded, result))
}

func (s trusted) input(word string) error { s.note(word); return s.onInput() }

func (s trusted) Click(context.Context, snippet.Point, string, int, []string) error {
	return s.input("CLICK")
}
func (s trusted) Hover(context.Context, snippet.Point) error               { return s.input("HOVER") }
func (s trusted) Drag(context.Context, snippet.Point, snippet.Point) error { return s.input("DRAG") }
func (s trusted) Wheel(context.Context, snippet.Point, float64, float64) error {
	return s.input("WHEEL")
}
func (s trusted) Press(context.Context, verify.Chord) error             { return s.input("PRESS") }
func (s trusted) Type(context.Context, string) error                    { return s.input("TYPE") }
func (s trusted) InsertText(context.Context, string) error              { return s.input("INSERT") }
func (s trusted) SetFiles(context.Context, string, int, []string) error { return s.input("FILES") }
func (s trusted) ChooseFiles(context.Context, []string, func() error) error {
	return s.input("CHOOSER")
}
func (s trusted) Navigate(context.Context, string) error                  { return s.input("NAVIGATE") }
func (s trusted) Reload(context.Context) error                            { return s.input("RELOAD") }
func (s trusted) Traverse(context.Context, int) (bool, error)             { return false, nil }
func (s trusted) AnswerDialogs(bool, func(string) string) func()          { return func() {} }
func (s trusted) ChildFrame(context.Context, string, int) (string, error) { return "ad", nil }
func (s trusted) Screenshot(context.Context, *snippet.Rect, bool) ([]byte, error) {
	return []byte("png"), nil
}

// What the agents and the browser say.

// sample has a reading for each count of occurrences.
func sample(cause verify.Cause, counts ...int) []wire.Sample {
	s := wire.Sample{Cause: cause, Readings: []wire.Reading{}}
	for _, count := range counts {
		s.Readings = append(s.Readings, wire.Reading{Reading: verify.Reading{Count: count}})
	}
	return []wire.Sample{s}
}

var saved = sample(verify.ByAction, 1)

func post(status int) verify.Request {
	return verify.Request{ID: "1", Method: "POST", URL: site + "/save", Kind: "fetch", Cause: verify.ByAction, Status: status, Answered: status != 0}
}

func (s *story) armed(input wire.InputMethod, before []wire.Sample) wire.Answer {
	return wire.Answer{Input: input, At: &snippet.Point{X: 5, Y: 5}, Subject: wire.Description{Role: "button"},
		Report: &wire.Report{Samples: before}}
}

func (s *story) answer(method string, result any, err error) {
	s.on(method, func([]byte) (any, error) { return result, err })
}

func (s *story) on(method string, answer func(params []byte) (any, error)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answers[method] = answer
}

func (s *story) send(frame, origin string, message any) {
	encoded, _ := json.Marshal(message)
	s.listen(snippet.Event{Frame: frame, Origin: origin, Push: encoded})
}

func (s *story) arrives(frame, doc, address string) {
	s.send(frame, address[:strings.LastIndex(address, "/")], wire.Hello{Type: "hello", Doc: doc, URL: address})
}

func (s *story) push(frame string, r wire.Report) {
	s.mu.Lock()
	r.Type, r.Watch = "report", s.watch
	s.mu.Unlock()
	s.send(frame, site, r)
}

// reports is a report of the top frame's after the input.
func (s *story) reports(r wire.Report) {
	r.Work.Delivered = true
	s.push("", r)
}

func (s *story) stages(stages ...snippet.Navigation) {
	for _, stage := range stages {
		s.listen(snippet.Event{Navigation: &stage})
	}
}

// requests plays a navigation up to its answer.
func (s *story) requests(method, path string, status int) {
	s.stages(snippet.Navigation{Stage: snippet.Requested}, snippet.Navigation{Stage: snippet.Sent, ID: "n", Method: method, URL: site + path},
		snippet.Navigation{Stage: snippet.Answered, ID: "n", Status: status})
}

func (s *story) navigates(method, path string, status int) {
	s.requests(method, path, status)
	s.listen(snippet.Event{Gone: true})
	s.stages(snippet.Navigation{Stage: snippet.Committed, URL: site + path})
	s.arrives("", "second", site+path)
}

// then has the page react to input.
func (s *story) then(react func()) { s.onInput = func() error { react(); return nil } }

func later(d time.Duration, happen func()) { time.AfterFunc(d, happen) }

// What the caller does, and sees.

type outcome struct {
	*story
	verify.Result
	err error
}

func (s *story) do(source string) outcome {
	var written verify.Step
	if err := json.Unmarshal([]byte(source), &written); err != nil {
		s.Fatal(err)
	}
	result, err := s.runner.Do(s.Context(), s.tab, written, step.Options{})
	return outcome{s, result, err}
}

func (s *story) resume() outcome {
	result, err := s.runner.Expect(s.Context(), s.tab, nil, 0, step.Options{})
	return outcome{s, result, err}
}

// want checks "verdict/reason" or "error/reason", and that the reply holds each text.
func (o outcome) want(want string, texts ...string) outcome {
	o.Helper()
	got := string(o.Verdict) + "/" + o.Reason
	reply, _ := json.Marshal(o.Result)
	if problem, ok := errors.AsType[*verify.Error](o.err); ok {
		got, reply = "error/"+problem.Reason, []byte(problem.Hint)
	}
	if got != want || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(string(reply), text) }) {
		o.Errorf("got %s (%v), want %s with %q: %s", got, o.err, want, texts, reply)
	}
	return o
}

// sent checks all the calls and input so far.
func (s *story) sent(want string) {
	s.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if got := strings.Join(s.log, ", "); got != want {
		s.Errorf("sent %s; want %s", got, want)
	}
}

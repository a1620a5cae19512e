package verify

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func (s *story) want(t *testing.T, want string) Result {
	t.Helper()
	r := s.after(5000).Judge(s.now)
	if got := string(r.Verdict) + "/" + r.Reason; got != want {
		t.Errorf("got %s, want %s: %+v", got, want, r)
	}
	return r
}

func TestWhichRequestsFail(t *testing.T) {
	for name, c := range map[string]struct {
		request Request
		want    bool
	}{
		"a 200":                 {post("1", 200), false},
		"a 500":                 {post("1", 500), true},
		"no answer yet":         {post("1", 0), false},
		"a write's 404":         {post("1", 404), true},
		"a read's 404":          {with(post("1", 404), func(r *Request) { r.Method = "GET" }), false},
		"a body error":          {with(post("1", 200), func(r *Request) { r.Body = `{"ok":false}` }), true},
		"a bounce to sign-in":   {with(post("1", 200), func(r *Request) { r.Redirect = "/login" }), true},
		"an abort":              {with(post("1", 0), func(r *Request) { r.Answered, r.Aborted = true, true }), false},
		"a write that was cut":  {with(post("1", 0), func(r *Request) { r.CutOff = true }), true},
		"cut after its status":  {with(post("1", 200), func(r *Request) { r.CutOff = true }), false},
		"a read that was cut":   {with(post("1", 0), func(r *Request) { r.Method, r.CutOff = "GET", true }), false},
		"a socket that is shut": {Request{Kind: "stream", Answered: true, Failure: "the socket is closed"}, true},
	} {
		if got := c.request.Failed(); got != c.want {
			t.Errorf("%s: failed is %v", name, got)
		}
	}
}

func TestFactsThatOnlyCastDoubt(t *testing.T) {
	saved := func() *story { return tell(t, saves, none).reads(ByAction, once) }
	cutOff := with(post("1", 0), func(r *Request) { r.CutOff = true })
	shut := Request{ID: "s", URL: "ws://a.test/", Kind: "stream", Cause: ByAction, Answered: true, Failure: "the socket is closed"}

	saved().sends(post("1", 0)).sends(cutOff).want(t, "ambiguous/met_with_errors")
	tell(t, saves, none).sends(cutOff).want(t, "ambiguous/unexpected_change")
	if r := tell(t, saves, none).sends(shut).want(t, "ambiguous/unexpected_change"); len(r.Requests) != 1 || r.Requests[0].Method != "SEND" {
		t.Errorf("got %+v", r.Requests)
	}
	for status, want := range map[int]string{200: "pass/expected", 404: "pass/expected", 500: "ambiguous/met_with_errors"} {
		saved().sends(with(post("1", status), func(r *Request) { r.Method, r.Cause = "", Unknown })).want(t, want)
	}
	saved().see(Observation{Logs: []Log{{Level: "error", Thrown: true, Loading: true, Cause: ByAction}}}).want(t, "pass/expected")
}

func (s *story) floods(method string, status int) *story {
	for i := range 2 * maxRequests {
		id := "flood" + strconv.Itoa(i)
		s.sends(Request{ID: id, Key: id, Method: method, URL: "http://a.test/tile", Kind: "fetch", Cause: ByAction, Status: status, Answered: status != 0})
	}
	return s
}

func TestAFloodChangesNoVerdict(t *testing.T) {
	saved := func() *story { return tell(t, saves, none).reads(ByAction, once) }
	const posts = `{"action":"click","target":"#b","expect":[{"request":"POST /save"}]}`

	saved().floods("GET", 0).sends(post("1", 0)).floods("GET", 0).want(t, "ambiguous/still_pending")
	saved().sends(post("1", 0)).floods("GET", 0).sends(post("1", 200)).want(t, "pass/expected")
	saved().sends(post("1", 0)).floods("POST", 0).floods("POST", 200).want(t, "ambiguous/still_pending")
	saved().floods("POST", 0).floods("POST", 200).want(t, "pass/expected")
	saved().sends(post("1", 500)).floods("GET", 0).want(t, "ambiguous/met_with_errors")
	tell(t, posts).sends(post("1", 200)).floods("GET", 200).want(t, "pass/expected")
	tell(t, posts).sends(post("1", 200)).floods("POST", 200).want(t, "pass/expected")
}

func TestResumingAddsEachCheckOnce(t *testing.T) {
	plan, _ := compileJSON(saves)
	for range 5 {
		if err := plan.AddChecks([]Check{{Text: new("Saved")}, {URL: new("/done")}}); err != nil {
			t.Fatal(err)
		}
	}
	if len(plan.Probes) != 2 {
		t.Errorf("got %d probes, want 2", len(plan.Probes))
	}
	var err error
	for i := 0; err == nil && i <= maxResumedChecks; i++ {
		err = plan.AddChecks([]Check{{Text: new(strconv.Itoa(i))}})
	}
	if err == nil || len(plan.Probes) != maxResumedChecks {
		t.Errorf("got %d probes and %v, want a bound", len(plan.Probes), err)
	}
}

func TestRewriteReachesEveryText(t *testing.T) {
	var c Check
	for _, field := range reflect.ValueOf(&c).Elem().Fields() {
		switch field.Interface().(type) {
		case string:
			field.SetString("secret")
		case *string:
			field.Set(reflect.ValueOf(new("secret")))
		case int, *bool:
		default:
			t.Errorf("Rewrite does not walk a field of type %s", field.Type())
		}
	}
	got := c.Rewrite(func(kind FieldKind, _ string) string { return string(kind) })
	for field, value := range reflect.ValueOf(got).Fields() {
		if text := reflect.Indirect(value); text.Kind() == reflect.String && text.String() == "secret" {
			t.Errorf("%s was not rewritten", field.Name)
		}
	}
	kinds := []string{got.Of, got.Read, *got.NoText, *got.NewTab, *got.Matches, *got.Lte}
	if want := []string{"target", "read", "sought", "address", "pattern", "value"}; !slices.Equal(kinds, want) || *c.Text != "secret" {
		t.Errorf("got kinds %v, and the original's text %q", kinds, *c.Text)
	}
	if !(Check{Download: new("")}).HasEvent() || (Check{Text: new("x")}).HasEvent() {
		t.Error("HasEvent is wrong")
	}
}

func TestAnUnknownActionWorksNowhere(t *testing.T) {
	if got := TraitsOf("tap"); got != (Traits{Name: "tap"}) {
		t.Errorf("got %+v", got)
	}
	for _, action := range []string{"tap", ActionWait} {
		if _, err := Compile(Step{Action: action, Target: "#b"}); err == nil || !strings.HasSuffix(err.Error(), "back, forward or reload") {
			t.Errorf("%q: got %v", action, err)
		}
	}
}

func TestOrigins(t *testing.T) {
	allows := Origins(func(address string) bool { return strings.HasPrefix(address, "https://ok.test") })
	for address, want := range map[string][3]bool{ // as a page, a frame's origin and a link
		"https://ok.test/a":  {true, true, true},
		"https://no.test/":   {false, false, false},
		"file:///etc/passwd": {false, false, false},
		"data:text/html,hi":  {false, false, true},
		"mailto:a@no.test":   {false, false, true},
		"null":               {false, true, true},
		"about:blank#top":    {true, true, true},
		"app:zenity":         {true, true, true},
		"":                   {true, true, true},
	} {
		if got := [3]bool{allows.AllowsPage(address), allows.AllowsFrame(address), allows.AllowsLink(address)}; got != want {
			t.Errorf("%q: got %v, want %v", address, got, want)
		}
	}
	if !Origins(nil).AllowsPage("file:///a") {
		t.Error("with no list, everything is allowed")
	}
}

func TestRedactorMasksBeforeItCuts(t *testing.T) {
	r := Redactor{Mask: strings.NewReplacer("ab?cd=ef", Masked).Replace}
	if got := r.URL("https://u:p@a.test/ab?cd=ef?token=1") + " " + r.Clip("key ab?cd=ef", 6); got != "https://a.test/*** key **…" {
		t.Errorf("got %q", got)
	}
}

func TestHints(t *testing.T) {
	for reason, hint := range hints {
		if got := browserWords.Replace(hint) + programWords.Replace(hint); strings.Contains(got, "{") {
			t.Errorf("%s has a placeholder that nothing fills: %s", reason, got)
		}
	}
	r := tell(t, fills, Reading{Value: "old"}).see(Observation{InputError: "no chooser opened"}).want(t, "fail/value_rejected")
	if !strings.Contains(r.Hint, "no chooser opened") {
		t.Errorf("got hint %q", r.Hint)
	}
	r = tell(t, fills, Reading{Value: "old"}).works(func(w *Work) { w.Untracked = true }).want(t, "fail/value_rejected")
	if r.Hint != "The program kept the old value." {
		t.Errorf("got hint %q", r.Hint)
	}
}

func TestFlowRules(t *testing.T) {
	late := Result{Verdict: Pass, Reason: Expected, Late: []string{"POST /save 500"}}
	if got := late.AfterOthers(); got.Verdict != Ambiguous || got.Reason != MetWithErrors {
		t.Errorf("a late error: got %+v", got)
	}
	clicked, gone := Result{Verdict: Pass, Reason: Changed, Acted: true, Changes: []string{"+ row"}}, (&Refusal{Reason: NotFound}).Result()
	if got := clicked.CheckedBy(Result{Verdict: Fail, Reason: Unmet}); got.Reason != Unmet || len(got.Changes) != 1 {
		t.Errorf("unmet after a round: got %+v", got)
	}
	if got := gone.CheckedBy(Result{Verdict: Fail, Reason: Unmet}); got.Reason != NotFound {
		t.Errorf("unmet on the last page: got %+v", got)
	}
	if got := gone.CheckedBy(Result{Verdict: Pass, Reason: Expected}); got.Verdict != Pass {
		t.Errorf("met on the last page: got %+v", got)
	}
}

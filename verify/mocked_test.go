package verify

import (
	"fmt"
	"strings"
	"testing"
)

func TestMockedFailures(t *testing.T) {
	const (
		refuses = `{"action":"click","target":"#b","expect":[{"text":"Could not save"}]}`
		asks500 = `{"action":"click","target":"#b","expect":[{"request":"POST /save","status":500}]}`
		lists   = `{"action":"click","target":"#b","expect":[{"text":"Milk"}]}`
	)
	mocked := func(status int) Request { return with(post("1", status), func(r *Request) { r.Mocked = true }) }
	says := func(texts ...string) Observation {
		return Observation{Messages: each(texts, func(text string) Message { return Message{Text: text, Among: len(texts)} })}
	}
	met := func(step string) *story { return tell(t, step, none).reads(ByAction, once) }
	for name, c := range map[string]struct {
		story *story
		want  string
	}{
		"it owns up":                {met(refuses).sends(mocked(500)).see(says("Could not save")), "pass/expected"},
		"and logs the error":        {met(refuses).sends(mocked(500)).throws(ByAction).see(says("Could not save")), "pass/expected"},
		"the failure is real":       {met(refuses).sends(post("1", 500)).see(says("Could not save")), "ambiguous/met_with_errors"},
		"a real one is beside it":   {met(refuses).sends(mocked(500)).sends(post("2", 500)).see(says("Could not save")), "ambiguous/met_with_errors"},
		"it says both":              {met(refuses).sends(mocked(500)).see(says("Could not save", "Saved")), "ambiguous/met_with_errors"},
		"it lies":                   {met(saves).sends(mocked(500)).see(says("Saved")), "ambiguous/met_with_errors"},
		"it lies, unchecked":        {tell(t, asks500).sends(mocked(500)).see(says("Saved")), "ambiguous/met_with_errors"},
		"it keeps its new row":      {met(lists).sends(mocked(500)).see(says("Milk")), "ambiguous/met_with_errors"},
		"the error is not asked":    {met(lists).sends(mocked(500)).see(says("Milk", "Could not save")), "ambiguous/met_with_errors"},
		"it is silent":              {tell(t, refuses, none).sends(mocked(500)), "fail/page_error"},
		"a status is no message":    {tell(t, asks500).sends(mocked(500)), "ambiguous/met_with_errors"},
		"nor is a row about errors": {tell(t, asks500).sends(mocked(500)).see(says("Error handling guide")), "ambiguous/met_with_errors"},
		"a status with an error":    {tell(t, asks500).sends(mocked(500)).see(says("Could not save")), "pass/expected"},
		"a real status":             {tell(t, asks500).sends(post("1", 500)), "pass/expected"},
		"it shows the status":       {met(strings.Replace(refuses, "Could not save", "HTTP 500", 1)).sends(mocked(500)).see(says("HTTP 500")), "pass/expected"},
		"the mock is missed":        {met(saves).sends(with(post("1", 200), func(r *Request) { r.ForMock = true })).see(says("Saved")), "ambiguous/unexpected_change"},
		"a retry works":             {met(saves).sends(mocked(503)).sends(post("2", 200)).see(says("Saved")), "pass/expected"},
		"a mocked success throws":   {met(saves).sends(mocked(200)).throws(ByAction).see(says("Saved")), "ambiguous/met_with_errors"},
	} {
		if r := c.story.after(1000).Judge(c.story.now); string(r.Verdict)+"/"+r.Reason != c.want {
			t.Errorf("%s: got %s/%s, want %s", name, r.Verdict, r.Reason, c.want)
		}
	}
}

func TestACutListKeepsWhatIsMockedOrChecked(t *testing.T) {
	s := tell(t, `{"action":"click","target":"#b","expect":[{"request":"POST /checked"}]}`)
	for i := range maxRequests + 10 {
		s.sends(with(post(fmt.Sprint(i), 200), func(r *Request) {
			if r.Mocked = i == 7; i == 8 {
				r.URL += "/checked"
			}
		}))
	}
	if got := s.after(1000).Judge(s.now).Requests; !got[0].Mocked || !strings.HasSuffix(got[1].URL, "/checked") {
		t.Errorf("got %+v, want the mocked request and then the checked one", got)
	}
}

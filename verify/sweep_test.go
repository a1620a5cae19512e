package verify

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestSweepTable(t *testing.T) {
	changed := func() *story { return tell(t, clicks).changes(true) }
	logs := func(cause Cause, message string, count int) Observation {
		return Observation{Logs: slices.Repeat([]Log{{Level: "error", Message: message, Cause: cause}}, count)}
	}
	missing := with(post("2", 404), func(r *Request) { r.Method = "GET" })
	for name, c := range map[string]struct {
		story *story
		want  string
	}{
		"it works":                 {changed(), "pass/changed []"},
		"nothing happens":          {tell(t, clicks), "ambiguous/no_effect []"},
		"it throws":                {changed().throws(ByAction), "fail/page_error [boom]"},
		"its write fails":          {changed().sends(post("1", 500)), "fail/page_error [POST http://a.test/save 500]"},
		"it logs an error":         {changed().see(logs(ByAction, "oops", 1)), "fail/console_error [oops]"},
		"something may log one":    {changed().see(logs(Unknown, "oops", 1)), "ambiguous/met_with_errors [oops]"},
		"something may throw":      {changed().throws(Unknown), "ambiguous/met_with_errors [boom]"},
		"the page logs one itself": {changed().see(logs(Background, "oops", 1)), "pass/changed []"},
		"a read finds nothing":     {changed().sends(missing).throws(ByAction), "fail/page_error [boom]"},
		"it leaves the origins":    {changed().see(Observation{Forbidden: "http://b.test/"}), "ambiguous/origin_blocked []"},
		"it has checks":            {tell(t, saves, none).throws(ByAction), "/ []"},
	} {
		got := c.story.after(2000).Judge(c.story.now).Sweep
		if text := fmt.Sprintf("%s/%s %v", got.Verdict, got.Reason, got.Errors); text != c.want {
			t.Errorf("%s: got %s, want %s", name, text, c.want)
		}
	}

	t.Run("an error that the reply has no room for", func(t *testing.T) {
		s := changed().see(logs(Unknown, "noise", shownLogs)).see(logs(ByAction, "save failed", 1)).after(2000)
		result := s.Judge(s.now)
		if shown := fmt.Sprint(result.Console); strings.Contains(shown, "save failed") {
			t.Fatalf("the cap hides nothing: %s", shown)
		}
		if got := result.Sweep; got.Verdict != Fail || got.Reason != ConsoleError || !slices.Equal(got.Errors, []string{"save failed"}) {
			t.Errorf("got %+v", got)
		}
	})
}

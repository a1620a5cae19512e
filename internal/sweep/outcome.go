package sweep

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"tabproof/internal/guard"
	"tabproof/internal/outline"
	"tabproof/internal/page"
	"tabproof/verify"
)

// Bounds, in characters, on the page's text in a report.
const (
	maxName   = 80
	maxEffect = 80
	maxDetail = 400
)

// The reasons that a sweep adds to those of verify.
const (
	reasonSkipped      = "skipped"
	reasonUnreachable  = "unreachable"
	reasonHeld         = "navigation_held"
	reasonInterrupted  = "interrupted"
	reasonUnresponsive = verify.PageUnresponsive
)

var (
	skipped        = unsure(reasonSkipped, "risky, so not clicked")
	skippedSignOut = unsure(reasonSkipped, "not clicked, since the other pages need the session")
)

func unsure(reason, detail string) Button {
	return Button{Status: Unsure, Reason: reason, Detail: detail}
}

// skip returns the outcome of a button that is not to be clicked, and whether b is one.
func (r *run) skip(b page.Button) (Button, bool) {
	if r.includeRisky {
		return skippedSignOut, r.isSite() && signsOut(b)
	}
	// A button with no words, such as <button id="delete-row">×</button>, has only its target to
	// say what it does.
	wordless := !strings.ContainsFunc(b.Name, unicode.IsLetter) || strings.EqualFold(b.Name, "x")
	// <a role=button href=/orders/8/cancel> acts by a GET, which no refusal holds.
	leadsToRisk := b.Href != "" && isRiskyAddress(b.Href) || b.Submits && guard.Risky(b.Action)
	return skipped, guard.Risky(b.Name) || guard.Risky(b.Alias) || leadsToRisk || wordless && guard.Risky(b.Target)
}

// describe words the judgement that verify has given a click.
func describe(result verify.Result) Button {
	judged, errorList := result.Sweep, strings.Join(result.Sweep.Errors, "; ")
	switch {
	case !result.Acted, judged.Verdict == "":
		return unsure(result.Reason, result.Hint)
	case judged.Refused != "":
		status := map[verify.Verdict]Status{verify.Pass: OK, verify.Fail: Broken, verify.Ambiguous: Unsure}[judged.Verdict]
		return Button{Status: status, Reason: judged.Reason, Detail: judged.Refused}
	case judged.Verdict == verify.Fail:
		return Button{Status: Broken, Reason: judged.Reason, Detail: cmp.Or(errorList, result.Hint)}
	case judged.Verdict == verify.Pass:
		return Button{Status: OK, Reason: judged.Reason, Detail: verify.Clip(effect(result), maxEffect)}
	case judged.Reason == verify.MetWithErrors:
		return unsure(judged.Reason, "the page changed, but with an error that may be the click's: "+errorList)
	}
	return unsure(judged.Reason, cmp.Or(errorList, whyUnsure(result)))
}

func requestLine(request verify.RequestResult) string {
	line := request.Method + " " + request.URL
	if request.Status != 0 {
		line += fmt.Sprint(" ", request.Status)
	}
	return strings.TrimSpace(line + " " + request.Error)
}

// effect names the most telling thing that a click did.
func effect(result verify.Result) string {
	switch {
	case len(result.Downloads) > 0:
		return "downloaded " + result.Downloads[0].Name
	case len(result.NewTabs) > 0:
		return strings.TrimSpace("opened a tab " + result.NewTabs[0].URL)
	case len(result.Dialogs) > 0:
		return fmt.Sprintf("%s %q", result.Dialogs[0].Type, result.Dialogs[0].Message)
	case result.URL != "":
		return "went to " + result.URL
	}
	return outline.Gist(result.Changes)
}

// whyUnsure says why a click proved nothing. A step's own hint, such as "call browser_expect", is
// of no use in a sweep's report.
func whyUnsure(result verify.Result) string {
	switch {
	case result.Reason == verify.NoEffect && result.Input == "synthetic":
		return "nothing happened; the page may ignore synthetic clicks"
	case result.Reason == verify.NoEffect:
		return "nothing happened"
	case result.Reason == verify.Blocked && len(result.Dialogs) > 0:
		return effect(result) + " was dismissed"
	case result.Reason == verify.ErrorShown:
		quote, _, _ := strings.Cut(result.Hint, ". That looks like an error")
		return quote
	case result.Reason == verify.StillPending:
		for _, request := range result.Requests {
			if request.Pending {
				return requestLine(request) + " had no answer in time"
			}
		}
		return "its work had not finished in time"
	case result.Reason == verify.NoVisibleEffect && len(result.Requests) > 0:
		return "nothing shows after " + requestLine(result.Requests[0])
	case result.Reason == verify.NoVisibleEffect:
		return "it did something that does not show"
	}
	return result.Hint
}

// text makes the page's text fit for a report: masked, on one line, and short.
func (s *Sweeper) text(text string, limit int) string {
	return verify.Clip(plain(s.Redact.Text(text)), limit)
}

// plain drops what could steer a terminal or reorder a line.
func plain(text string) string { return strings.Join(strings.Fields(verify.Printable(text)), " ") }

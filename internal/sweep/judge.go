package sweep

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"tabproof/internal/guard"
	"tabproof/internal/page"
	"tabproof/verify"
)

// Bounds, in characters, on the page's text in a report.
const (
	maxName   = 80
	maxEffect = 80
	maxDetail = 400
)

var (
	skipped    = unsure("skipped", "risky, so not clicked")
	refPattern = regexp.MustCompile(` \[e\d+\]`)
)

func unsure(reason, detail string) Button {
	return Button{Status: Unsure, Reason: reason, Detail: detail}
}

func (r *run) skips(b page.Button) bool {
	if r.options.IncludeRisky {
		return false
	}
	// An icon has only its id or its class to say what it does.
	wordless := !strings.ContainsFunc(b.Name, unicode.IsLetter) || strings.EqualFold(b.Name, "x")
	return guard.Risky(b.Name) || guard.Risky(b.Alias) || wordless && (guard.Risky(b.Target) || guard.Risky(b.Href))
}

// judge turns a click's verdict into a status. It is stricter than the verdict
// in one way: with no check to go by, any console.error counts.
func judge(result verify.Result) Button {
	own, doubtful := loggedErrors(result)
	failed := failedRequests(result)
	switch {
	case !result.Acted:
		return unsure(result.Reason, result.Hint)
	case result.Reason == "page_error":
		return Button{Status: Broken, Reason: result.Reason, Detail: cmp.Or(list(append(failed, own...)), result.Hint)}
	case len(own) > 0:
		return Button{Status: Broken, Reason: "console_error", Detail: list(append(failed, own...))}
	case result.Reason == "met_with_errors", result.Verdict == verify.Pass && len(doubtful) > 0:
		return unsure("met_with_errors", "the page changed, but with an error that may be the click's: "+list(append(failed, doubtful...)))
	case result.Verdict == verify.Pass:
		return Button{Status: OK, Reason: result.Reason, Detail: verify.Clip(effect(result), maxEffect)}
	}
	return unsure(result.Reason, cmp.Or(list(append(failed, doubtful...)), whyUnsure(result)))
}

// loggedErrors lists the console's errors: the click's, and those of unknown cause.
func loggedErrors(result verify.Result) (own, doubtful []string) {
	for _, log := range result.Console {
		if log.Level != "error" {
			continue
		}
		line := verify.Clip(log.Message, maxDetail/2)
		if log.Source != "" {
			line += " (" + log.Source + ")"
		}
		switch log.Cause {
		case verify.Unknown:
			doubtful = append(doubtful, line)
		case verify.Background:
		default:
			own = append(own, line)
		}
	}
	return own, doubtful
}

func failedRequests(result verify.Result) (lines []string) {
	for _, request := range result.Requests {
		if request.Status >= 400 || request.Error != "" {
			lines = append(lines, requestLine(request))
		}
	}
	return lines
}

func requestLine(request verify.RequestResult) string {
	line := request.Method + " " + request.URL
	if request.Status != 0 {
		line += fmt.Sprint(" ", request.Status)
	}
	return strings.TrimSpace(line + " " + request.Error)
}

func list(lines []string) string { return strings.Join(lines, "; ") }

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
	if len(result.Changes) == 0 {
		return ""
	}
	// What appeared says more than what it replaced. Its ref would be stale by now.
	line := result.Changes[0]
	for _, change := range result.Changes {
		if !strings.HasPrefix(change, "-") {
			line = change
			break
		}
	}
	return refPattern.ReplaceAllString(line, "")
}

// whyUnsure replaces the hints that tell an agent how to go on with one step.
func whyUnsure(result verify.Result) string {
	switch {
	case result.Reason == "no_effect" && result.Input == "synthetic":
		return "nothing happened; the page may ignore synthetic clicks"
	case result.Reason == "no_effect":
		return "nothing happened"
	case result.Reason == "blocked" && len(result.Dialogs) > 0:
		return effect(result) + " was dismissed"
	case result.Reason == verify.StillPending:
		for _, request := range result.Requests {
			if request.Pending {
				return requestLine(request) + " had no answer in time"
			}
		}
		return "its work had not finished in time"
	case result.Reason == "no_visible_effect" && len(result.Requests) > 0:
		return "nothing shows after " + requestLine(result.Requests[0])
	case result.Reason == "no_visible_effect":
		return "it did something that does not show"
	}
	return result.Hint
}

func (s *Sweeper) mask(text string) string {
	if s.Mask == nil {
		return text
	}
	return s.Mask(text)
}

// text makes the page's text fit for a report: masked, on one line, and short.
func (s *Sweeper) text(text string, limit int) string {
	return verify.Clip(plain(verify.ShortURLsIn(s.mask(text), s.FullURLs)), limit)
}

// plain drops what could steer a terminal or reorder a line.
func plain(text string) string { return strings.Join(strings.Fields(verify.Printable(text)), " ") }

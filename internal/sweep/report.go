package sweep

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"tabproof/verify"
)

// Status is what a sweep makes of one button.
type Status string

// The statuses.
const (
	OK     Status = "ok"     // the click had a visible effect
	Broken Status = "broken" // it caused an error
	Unsure Status = "unsure" // nothing was seen, or it was not clicked
)

// Button is the outcome for one button.
type Button struct {
	// Page is its page's address, in a sweep of a site.
	Page string `json:"page,omitempty"`
	Name string `json:"name"`
	// Row is the text beside a button that its name does not tell apart.
	Row    string `json:"row,omitempty"`
	Target string `json:"target"`
	Status Status `json:"status"`
	Reason string `json:"reason"`
	Detail string `json:"detail,omitempty"`

	took time.Duration
	// place is the button's in page order.
	place int
	// picture is a PNG of the page after the click, or nil.
	picture []byte
}

// Page is the outcome for one page of a site.
type Page struct {
	URL    string `json:"url"`
	OK     int    `json:"ok,omitempty"`
	Broken int    `json:"broken,omitempty"`
	Unsure int    `json:"unsure,omitempty"`
	// Error says why the page did not load, and From which page links to it.
	Error string `json:"error,omitempty"`
	From  string `json:"from,omitempty"`

	buttons []Button
	// took is the time of its load.
	took time.Duration
}

// Site is what a report has only when the sweep follows links.
type Site struct {
	Pages       []Page `json:"pages"`
	FailedPages int    `json:"failed_pages,omitempty"`
	// LeftOut is of the whole sweep so far, whatever the offset.
	LeftOut LeftOut `json:"left_out"`
	// Unlisted counts the buttons that were tested and counted, but that a brief report does not list.
	Unlisted int `json:"unlisted,omitempty"`
}

// LeftOut counts what a sweep of a site has not tested, by why.
type LeftOut struct {
	Pages   map[string]int `json:"pages"`
	Buttons map[string]int `json:"buttons"`
}

// maxListed bounds the buttons of a brief report, unless more are broken.
const maxListed = 25

// Report is a sweep, or the part of one that a call made, in the shape of the tool's reply.
type Report struct {
	Tab     string   `json:"tab"`
	URL     string   `json:"url"`
	OK      int      `json:"ok"`
	Broken  int      `json:"broken"`
	Unsure  int      `json:"unsure"`
	Buttons []Button `json:"buttons,omitempty"`
	*Site
	// Stopped is the reason of the error that cut the sweep short.
	Stopped string `json:"stopped,omitempty"`
	// Remaining counts the buttons whose turn has not come, and NextOffset continues with them.
	Remaining  int `json:"remaining,omitempty"`
	NextOffset int `json:"next_offset,omitempty"`
	// Omitted counts the buttons past the most that one sweep takes.
	Omitted int `json:"omitted,omitempty"`
	// RefusedWrites counts the writes that were kept from the server, those of no button included. It is nil if writes were let through.
	RefusedWrites *int `json:"refused_writes,omitempty"`
	// Late holds errors that came after their button's verdict, from any earlier click.
	Late []string    `json:"late,omitempty"`
	Hint string      `json:"hint,omitempty"`
	Cost verify.Cost `json:"cost"`

	// terminalHint is Hint in the words of the command line.
	terminalHint string
	// byPage has the buttons by page, also for a sweep of one.
	byPage []Page
}

// report has the outcomes from the offset on, in page order. cut is the error that ended the call, or nil.
func (r *run) report(cut error) Report {
	report := Report{Tab: r.tab.ID(), URL: r.pages[0].url, Late: slices.Clone(r.late), Remaining: r.remaining()}
	skip := r.options.Offset
	for _, p := range r.pages {
		report.Omitted += p.omitted
		isNew := skip == 0
		if r.isSite() && !isNew {
			skip--
		}
		given := min(skip, len(p.outcomes))
		if skip -= given; isNew || given < len(p.outcomes) {
			part := p.page(given, r.isSite())
			report.byPage, report.Buttons = append(report.byPage, part), append(report.Buttons, part.buttons...)
		}
	}
	if cut == nil && (!r.finished() || r.hasNextPage()) {
		report.NextOffset = r.offset()
	}
	if r.isSite() {
		report.Site = &Site{Pages: report.byPage, LeftOut: r.countLeftOut()}
	}
	report.summarize()
	r.advise(&report, cut)
	if r.isSite() && r.options.Brief {
		report.abridge()
	}
	return report
}

// page is the outcome for a page, less the first buttons, which an earlier reply has given.
func (p *progress) page(given int, inSite bool) Page {
	part := Page{URL: p.url, Error: p.failure, took: p.took, buttons: slices.Clone(p.outcomes[given:])}
	slices.SortFunc(part.buttons, func(a, b Button) int { return a.place - b.place })
	part.OK, part.Broken, part.Unsure = count(part.buttons)
	if p.failure != "" {
		part.From = p.from
	}
	if inSite {
		for i := range part.buttons {
			part.buttons[i].Page = p.url
		}
	}
	return part
}

func (s *State) countLeftOut() LeftOut {
	waiting := leftUnfinished
	if !s.hasNextPage() {
		waiting = leftLimit
	}
	left := LeftOut{Pages: s.frontier.left(), Buttons: map[string]int{}}
	left.Pages[waiting] = len(s.frontier.Queue)
	for _, p := range s.pages {
		left.Buttons[leftTooMany] += p.omitted
		left.Buttons[leftUnfinished] += p.remaining()
		for _, why := range p.leftOut {
			left.Buttons[why]++
		}
		for _, outcome := range p.outcomes {
			if outcome.Reason == reasonSkipped {
				left.Buttons[leftRisky]++
			}
		}
	}
	for _, counts := range []map[string]int{left.Pages, left.Buttons} {
		maps.DeleteFunc(counts, func(_ string, n int) bool { return n <= 0 })
	}
	return left
}

// abridge keeps the broken buttons and, while there is room, the unsure ones that were clicked, the other unsure ones, and those that work.
func (r *Report) abridge() {
	rank := func(b Button) int {
		return slices.Index([]bool{b.Status == Broken, b.Status == Unsure && b.Reason != reasonSkipped && b.Reason != verify.Disabled, b.Status == Unsure, true}, true)
	}
	slices.SortStableFunc(r.Buttons, func(a, b Button) int { return rank(a) - rank(b) })
	listed := min(len(r.Buttons), max(maxListed, r.Broken))
	r.Buttons, r.Unlisted = r.Buttons[:listed], len(r.Buttons)-listed
}

func count(buttons []Button) (ok, broken, unsure int) {
	counts := map[Status]int{}
	for _, b := range buttons {
		counts[b.Status]++
	}
	return counts[OK], counts[Broken], counts[Unsure]
}

// Failed reports whether a button is broken, or a page did not load.
func (r Report) Failed() bool { return r.Broken > 0 || r.Site != nil && r.FailedPages > 0 }

// hint is one piece of advice, worded with the tool's arguments and with the command's flags.
type hint struct{ tool, terminal string }

const lateAdvice = "Some errors came after their button had been judged, so an ok button may be their cause: see late."

var (
	hintNoButtons = hint{
		"No visible button was found. If they are in an iframe, give it as the target.",
		"No visible button was found. If they are in an iframe, give it as --target.",
	}
	hintLate    = hint{lateAdvice, lateAdvice}
	hintOmitted = hint{
		"The page has more buttons than one sweep takes; give a target to sweep the rest.",
		"The page has more buttons than one sweep takes; give --target to sweep the rest.",
	}
	hintSkipped = hint{
		"Risky buttons were not clicked. If the person agrees, include_risky clicks them too.",
		"Risky buttons were not clicked. --include-risky clicks them too.",
	}
)

// summarize counts the outcomes, and says what the report leaves open.
func (r *Report) summarize() {
	r.OK, r.Broken, r.Unsure = count(r.Buttons)
	for _, p := range r.byPage {
		if p.Error != "" {
			r.FailedPages++
		}
	}
	var advice hint
	switch {
	case r.NextOffset > 0:
		advice.tool = fmt.Sprintf("The sweep is not finished. Call browser_sweep with offset:%d to go on; without it, every button is clicked again.", r.NextOffset)
	case len(r.Buttons) == 0 && r.Site == nil:
		advice = hintNoButtons
	case len(r.Late) > 0:
		advice = hintLate
	case r.Omitted > 0:
		advice = hintOmitted
	case slices.ContainsFunc(r.Buttons, func(b Button) bool { return b.Detail == skipped.Detail }):
		advice = hintSkipped
	}
	r.Hint, r.terminalHint = advice.tool, advice.terminal
}

// advise puts first in the hint how the sweep ended, if that was not by coming to its end.
func (r *run) advise(report *Report, cut error) {
	var advice hint
	switch known, _ := errors.AsType[*verify.Error](cut); {
	case known != nil:
		report.Stopped, advice.terminal = known.Reason, "The sweep is not finished: "+known.Hint+"."
		if advice.tool = advice.terminal; known.Reason == verify.SignedOut {
			advice.tool += fmt.Sprintf(" Sign in, and call browser_sweep with offset:%d to go on.", r.offset())
		} else if known.Reason == verify.Blocked {
			advice.tool += fmt.Sprintf(` Save it, or leave it by a step with dialog:"accept", and call browser_sweep with offset:%d to go on.`, r.offset())
		}
	case cut != nil:
		report.Stopped, advice.terminal = reasonInterrupted, "The sweep is not finished: it was interrupted."
		advice.tool = advice.terminal
	case r.atSignIn:
		advice.tool = "The tab was sent to a sign-in page, and only that was swept. To test the page behind it, sign in and sweep again."
	case report.NextOffset > 0 || report.Site == nil:
	case report.LeftOut.Pages[leftLimit] > 0 && r.options.Brief:
		advice.tool = fmt.Sprintf("The site has more pages. To sweep them too, give a larger pages, and offset:%d.", r.offset())
	case report.LeftOut.Pages[leftSignIn] > 0:
		advice = hint{"Some pages need a sign-in; sign in, and sweep again.", "Some pages need a sign-in; --storage-state gives the sweep one."}
	}
	report.Hint, report.terminalHint = strings.TrimSpace(advice.tool+" "+report.Hint), strings.TrimSpace(advice.terminal+" "+report.terminalHint)
}

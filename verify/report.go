package verify

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// How much of each list a result shows.
const (
	shownChanges  = 12
	shownRequests = 6
	shownLogs     = 5
	shownEvents   = 5
	shownMessages = 4
	maxMessage    = 240
	maxLeading    = 400
)

// Judge gives the verdict on the evidence so far. The caller fills in the tab,
// the input, the fallback and the cost.
func (t *Trial) Judge(now time.Time) Result {
	o := t.decide(now)
	r := Result{Verdict: o.verdict, Reason: o.reason, Acted: t.acted, Hint: t.hint(o), Checks: t.checkResults()}
	r.Sweep = t.sweep(o)
	t.reportStored(&r)
	t.reportRead(&r)
	if t.url != "" && (t.url != t.rules.PageURL || t.plan.Navigates()) {
		r.URL = t.text(t.redact.URL(t.url), 2*maxMessage)
	}
	if t.document != nil && t.plan.Navigates() {
		r.Status, r.Redirected, r.ContentType = t.document.Status, &t.document.Redirected, t.document.ContentType
	}
	r.Changes = shown(&r, "changes", t.changeLines(), shownChanges, t.omitted)
	r.Requests = shown(&r, "requests", t.requestResults(o), shownRequests, t.omitted)
	r.Hint += detailsHint(r)
	r.Console = shown(&r, "console_delta", t.logResults(), shownLogs, t.omitted)
	r.Late = shown(&r, "late", each(t.late, func(line string) string { return t.text(line, maxMessage) }), shownEvents, nil)
	r.Dialogs = shown(&r, "dialogs", each(t.dialogs, func(d Dialog) Dialog {
		d.Message = t.text(d.Message, maxMessage)
		return d
	}), shownEvents, nil)
	r.Downloads = shown(&r, "downloads", each(t.downloads, func(d Download) Download {
		d.Failure, d.Start = cmp.Or(d.Failure, t.text(d.mismatch(), maxMessage)), nil
		d.Name, d.Path, d.URL = t.text(d.Name, maxMessage), t.redact.Secrets(d.Path), ""
		if !d.Done {
			d.Failure = "not finished yet"
		}
		return d
	}), shownEvents, nil)
	r.NewTabs = shown(&r, "new_tabs", each(t.newTabs, func(n NewTab) NewTab {
		n.URL = t.text(t.redact.URL(n.URL), maxMessage)
		return n
	}), shownEvents, nil)
	return r
}

func each[T, U any](list []T, change func(T) U) []U {
	var changed []U
	for _, item := range list {
		changed = append(changed, change(item))
	}
	return changed
}

// shown caps a list, and counts in r what that and earlier caps left out.
func shown[T any](r *Result, name string, list []T, limit int, earlier map[string]int) []T {
	if left := max(0, len(list)-limit) + earlier[name]; left > 0 {
		if r.Omitted == nil {
			r.Omitted = map[string]int{}
		}
		r.Omitted[name] = left
	}
	return list[:min(len(list), limit)]
}

// text makes page text fit for a reply.
func (t *Trial) text(s string, limit int) string { return t.redact.Clip(s, limit) }

func (t *Trial) checkResults() []CheckResult {
	var results []CheckResult
	for i, h := range t.courses {
		c := t.plan.checks[i]
		result := CheckResult{Check: Clip(t.redact.Secrets(c.label), maxMessage), OK: h.ok || h.toast}
		secret := h.first.Secret || h.last.Secret
		if secret {
			result.Check = c.redacted
		}
		if !result.OK && !secret {
			result.Actual = t.text(t.actual(c, h.last), maxActual)
		}
		results = append(results, result)
	}
	return results
}

func (t *Trial) actual(c check, r Reading) string {
	if c.probe < 0 {
		if i := slices.IndexFunc(t.requests, func(r request) bool { return c.matchesRequest(r.Request) }); i >= 0 {
			return t.requestLine(t.requests[i])
		}
		return "none"
	}
	switch read := t.plan.Probes[c.probe].Read; {
	case r.Problem != "":
		return r.Problem
	case read == "count":
		return strconv.Itoa(r.Count)
	case r.Missing:
		return "(missing)"
	case read == "url" || read == "attr" && slices.Contains([]string{"href", "src", "action"}, t.plan.Probes[c.probe].Arg):
		return t.redact.URL(r.Value)
	case read == "texts":
		return strings.Join(r.Values, " | ")
	case read == ReadOccurrences && r.Count > 0:
		return "still there"
	case read == ReadOccurrences:
		return r.Value
	}
	return cmp.Or(r.Value, "(empty)")
}

// changeLines lists the new messages, and then what else shows, or else what does not.
func (t *Trial) changeLines() []string {
	leading := t.leadingMessages()
	lines := each(leading, func(m message) string {
		role := m.Role
		if !isProse(role) && role != "heading" {
			role = "text"
		}
		return "+ " + role + " " + strconv.Quote(t.text(m.Text, maxLeading))
	})
	visible := slices.ContainsFunc(t.changes, func(c Change) bool { return c.Visible })
	for _, c := range t.changes {
		// A line's text lacks the words of its links, and may be cut short.
		told := c.Sign == "+" && (isProse(c.Role) || c.Role == "heading") && slices.ContainsFunc(leading, func(m message) bool {
			return hasWordsOf(m.Text, strings.TrimSuffix(c.Text, "…"))
		})
		if c.Visible == visible && c.Line != "" && !told {
			lines = append(lines, t.text(c.Line, maxMessage))
		}
	}
	return lines
}

// leadingMessages returns the first few new messages, errors first. Dialogs have their own list.
func (t *Trial) leadingMessages() (leading []message) {
	errors := t.errorMessages()
	for i, m := range slices.Concat(errors, t.messages()) {
		isLine := m.Place != "dialog" && m.Place != "control"
		isNotice := m.prominent && !m.Standing && m.Place != "label" && !t.plan.Navigates() &&
			(m.Among <= FewLines || m.Role == "alert" || m.Role == "status" || m.saysSuccess || m.namedError || m.namedWarning)
		known := slices.ContainsFunc(leading, func(other message) bool { return other.Text == m.Text })
		if isLine && (i < len(errors) || isNotice) && !known && len(leading) < shownMessages {
			leading = append(leading, m)
		}
	}
	return leading
}

// hasWordsOf reports whether the words of part come in whole, in their order.
func hasWordsOf(whole, part string) bool {
	for word := range strings.FieldsSeq(part) {
		var found bool
		if _, whole, found = strings.Cut(whole, word); !found {
			return false
		}
	}
	return true
}

func (t *Trial) logResults() []Log {
	logs := slices.SortedStableFunc(slices.Values(t.logs), func(a, b Log) int { return a.rank() - b.rank() })
	return each(logs, func(l Log) Log {
		result := Log{Level: l.Level, Message: t.text(l.Message, maxMessage)}
		if l.Source != "" {
			result.Source = t.path(l.Source)
		}
		if l.Cause == Unknown {
			result.Cause = Unknown
		}
		return result
	})
}

package page

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"tabproof/internal/outline"
	"tabproof/internal/step"
	"tabproof/verify"
)

// shownEntries is how many console entries or requests a read gives by default.
const shownEntries = 50

// Value is one page of what was read.
type Value struct {
	// Data is ready for encoding/json.
	Data any
	// NextOffset continues a value that was cut, and is 0 at its end.
	NextOffset int
}

// Read reads as browser_read does. Offset and limit count the characters of a
// text and the items of a list; a limit of 0 is the most that a reply holds.
func (t *Tab) Read(ctx context.Context, of, read string, offset, limit int) (Value, error) {
	if offset < 0 || limit < 0 {
		return Value{}, verify.Errorf(verify.BadArgument, "offset and limit cannot be negative")
	}
	probe := verify.Probe{Read: read}
	switch read {
	case "console":
		return t.readConsole(ctx, offset, limit)
	case "requests":
		return t.readRequests(ctx, offset, limit)
	case "content", "html", "links", "target":
	default:
		var err error
		if probe, err = verify.ParseRead("", read); err != nil {
			return Value{}, verify.Errorf(verify.BadArgument, "%v; or content, html, links, target, console or requests", err)
		}
	}
	wholePage := !probe.NeedsElement() || slices.Contains([]string{"text", "content", "html", "links"}, probe.Read)
	if of == "" && !wholePage {
		return Value{}, verify.Errorf(verify.BadArgument, "read %q needs of: the element to read", read)
	}
	if err := step.CheckEval(t.options.AllowEval, probe); err != nil {
		return Value{}, err
	}
	return t.readElement(ctx, of, probe, offset, limit)
}

func (t *Tab) readElement(ctx context.Context, of string, probe verify.Probe, offset, limit int) (Value, error) {
	var reply struct {
		descending
		Data       json.RawMessage `json:"data"`
		Margins    [2]string       `json:"margins"`
		Links      []outline.Line  `json:"links"`
		NextOffset int             `json:"next_offset"`
	}
	frame, doc, err := t.seek(ctx, of, "read", func(target verify.Target) any {
		params := object{"read": probe.Read, "arg": probe.Arg, "offset": offset, "limit": limit, "full_urls": t.options.FullURLs}
		if len(target) > 0 {
			params["of"] = target
		}
		return params
	}, &reply)
	if err != nil {
		return Value{}, err
	}
	value := Value{NextOffset: reply.NextOffset}
	if probe.Read == "links" {
		links := []string{}
		for _, link := range reply.Links {
			link.States = []string{t.shortURL(strings.Join(link.States, ""))}
			links = append(links, t.number(frame, doc, link).String())
		}
		value.Data = links
		return value, nil
	}
	if reply.Data != nil {
		if err := json.Unmarshal(reply.Data, &value.Data); err != nil {
			return Value{}, fmt.Errorf("decode what was read: %w", err)
		}
	}
	if text, ok := value.Data.(string); ok {
		value.Data = t.finishText(frame, probe.Read, text, reply.Margins)
	}
	return value, nil
}

func (t *Tab) finishText(frame, read, text string, margins [2]string) string {
	switch read {
	case "target":
		_, prefix := t.holders(frame)
		return prefix + text
	case "url":
		return t.shortURL(text)
	}
	return maskEdges(margins[0], text, margins[1], t.options.Mask)
}

// maskEdges hides the pieces of a secret that begins before text or ends after
// it. A cut that splits no secret is one where masking the two sides apart
// gives the same as masking them together.
func maskEdges(before, text, after string, mask func(string) string) string {
	const hidden = "***"
	whole := before + text + after
	reach := max(len(before), len(after))
	clean := func(at int) bool {
		if at < len(whole) && !utf8.RuneStart(whole[at]) {
			return false
		}
		left, right := whole[max(0, at-reach):at], whole[at:min(len(whole), at+reach)]
		return mask(left)+mask(right) == mask(left+right)
	}
	first, last := len(before), len(before)+len(text)
	start, end := first, last
	for before != "" && start < end && !clean(start) {
		start++
	}
	for after != "" && end > start && !clean(end) {
		end--
	}
	text = whole[start:end]
	if start > first {
		text = hidden + text
	}
	if end < last {
		text += hidden
	}
	return text
}

// Entry is a console entry with its time.
type Entry struct {
	verify.Log
	AtMS int64 `json:"at_ms"`
}

// Console returns the last 200 console entries, and how many older ones went.
func (t *Tab) Console(ctx context.Context) (entries []Entry, dropped int, err error) {
	entries, dropped, err = history[Entry](ctx, t, "console")
	for i := range entries {
		entries[i].Message = t.shortURLsIn(entries[i].Message)
		entries[i].Source = t.shortURL(entries[i].Source)
	}
	return entries, dropped, err
}

// history fetches one of the agent's bounded lists, oldest first.
func history[T any](ctx context.Context, t *Tab, method string) (entries []T, dropped int, err error) {
	const maxEntries = 200
	var reply struct {
		Entries []T `json:"entries"`
		Dropped int `json:"dropped"`
	}
	err = t.Call(ctx, method, nil, &reply)
	return reply.Entries[max(0, len(reply.Entries)-maxEntries):], reply.Dropped, err
}

func (t *Tab) readConsole(ctx context.Context, offset, limit int) (Value, error) {
	entries, dropped, err := t.Console(ctx)
	return latest(entries, dropped, offset, limit, func(e Entry) string {
		return strings.TrimSpace(fmt.Sprintf("%s %s %.380s %s", timeOfDay(e.AtMS), e.Level, e.Message, e.Source))
	}), err
}

func (t *Tab) readRequests(ctx context.Context, offset, limit int) (Value, error) {
	type timed struct {
		verify.Request
		AtMS int64 `json:"at_ms"`
		MS   int64 `json:"ms"`
	}
	entries, dropped, err := history[timed](ctx, t, "requests")
	return latest(entries, dropped, offset, limit, func(r timed) string {
		outcome := fmt.Sprintf("%d in %d ms", r.Status, r.MS)
		switch {
		case !r.Answered:
			outcome = "pending"
		case r.Aborted:
			outcome = "aborted"
		case r.Failure != "":
			outcome = "failed: " + t.shortURLsIn(r.Failure)
		case r.Status == 0:
			outcome = "sent"
		}
		return fmt.Sprintf("%s %s %.300s %s", timeOfDay(r.AtMS), r.Method, t.shortURL(r.URL), outcome)
	}), err
}

// latest gives the newest entries in the order of time. The offset counts back
// from the newest, so paging leads into the past.
func latest[T any](entries []T, dropped, offset, limit int, line func(T) string) Value {
	if limit == 0 || limit > shownEntries {
		limit = shownEntries
	}
	end := max(0, len(entries)-offset)
	start := max(0, end-limit)
	lines := []string{}
	if dropped > 0 {
		lines = append(lines, fmt.Sprintf("(%d older entries dropped)", dropped))
	}
	for _, entry := range entries[start:end] {
		lines = append(lines, line(entry))
	}
	value := Value{Data: lines}
	if start > 0 {
		value.NextOffset = offset + end - start
	}
	return value
}

func timeOfDay(ms int64) string { return time.UnixMilli(ms).Format("15:04:05.000") }

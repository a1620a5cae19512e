package page

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"tabproof/internal/page/wire"
	"tabproof/internal/step"
	"tabproof/verify"
)

// How many console entries or requests a read gives by default, and how many can be paged through.
const (
	shownEntries = 50
	maxEntries   = 200
	// maxEntriesText bounds the characters of a read that asks for more than the default.
	maxEntriesText = 20_000
)

// Value is one page of what was read.
type Value struct {
	// Data is ready for encoding/json.
	Data any
	// NextOffset continues a value that was cut, and is 0 at its end.
	NextOffset int
	// Note says what the value leaves out.
	Note string
}

// Read reads as browser_read does. Offset and limit count the characters of a
// text and the items of a list; a limit of 0 is the most that a reply holds.
func (t *Tab) Read(ctx context.Context, of, read string, offset, limit int) (Value, error) {
	if offset < 0 || limit < 0 {
		return Value{}, verify.Errorf(verify.BadArgument, "offset and limit cannot be negative")
	}
	if id, ofRequest := strings.CutPrefix(read, "request:"); ofRequest {
		return t.readRequest(ctx, id, offset, limit)
	}
	probe := verify.Probe{Read: read}
	switch read {
	case "console":
		return t.readConsole(ctx, offset, limit)
	case "requests":
		return t.listRequests(ctx, offset, limit)
	case "storage":
		return t.readStorage(ctx, offset, limit)
	case "content", "markdown", "table", "html", "links", "target":
	default:
		var err error
		if probe, err = verify.ParseRead("", read); err != nil {
			return Value{}, verify.Errorf(verify.BadArgument, "%v; or content, markdown, table, html, links, target, console, requests, request:ID or storage", err)
		}
	}
	wholePage := !probe.NeedsElement() || slices.Contains([]string{"text", "content", "markdown", "table", "html", "links"}, probe.Read)
	if of == "" && !wholePage {
		return Value{}, verify.Errorf(verify.BadArgument, "read %q needs of: the element to read", read)
	}
	if err := step.CheckEval(t.options.AllowEval, probe); err != nil {
		return Value{}, err
	}
	return t.readElement(ctx, of, probe, offset, limit)
}

func (t *Tab) readElement(ctx context.Context, of string, probe verify.Probe, offset, limit int) (Value, error) {
	redact := t.options.Redactor
	reply, frame, doc, err := seek(ctx, t, of, wire.Read, func(target verify.Target) wire.ReadParams {
		probe.Of = target
		return wire.ReadParams{Probe: probe, Offset: offset, Limit: limit, FullURLs: redact.FullURLs}
	})
	if err != nil {
		return Value{}, err
	}
	value := Value{Data: reply.Data, NextOffset: reply.NextOffset, Note: verify.Clip(reply.Note, maxNote)}
	switch text, isText := reply.Data.(string); {
	case probe.Read == "links":
		links := []string{}
		for _, link := range reply.Links {
			link.Line.States = []string{redact.URL(link.Address)}
			links = append(links, t.number(frame, doc, link.Line).String())
		}
		value.Data = links
	case probe.Read == "texts":
		pieces := []string{reply.Before}
		items, _ := reply.Data.([]any)
		for _, item := range items {
			pieces = append(pieces, fmt.Sprint(item))
		}
		value.Data = t.maskPieces(append(pieces, reply.After), " ")[1:len(pieces)]
	case probe.Read == "table":
		value.Data = t.maskRows(reply)
	case !isText:
	case probe.Read == "markdown":
		value.Data = t.maskMarkdown(reply, text)
	case probe.Read == "target":
		_, prefix := t.holders(frame)
		value.Data = prefix + text
	case probe.Read == "url":
		value.Data = redact.URL(t.maskCuts(reply, text))
	default:
		value.Data = t.maskCuts(reply, text)
	}
	return value, nil
}

// maskCuts hides the pieces of any secret that the agent cut: at the ends of a page
// of text, or inside an address, as when the secret "ab?cd" is in <a href="/x/ab?cd">.
func (t *Tab) maskCuts(reply wire.ReadResult, text string) string {
	// The masker hides a short piece of a secret only beside an ellipsis, as in "hunt…". So put one on each side of
	// every cut, and remove them afterwards.
	const cut = "…" + wire.Dropped + "…"
	mark := strings.NewReplacer(wire.Dropped, cut).Replace
	return strings.ReplaceAll(t.maskPieces([]string{mark(reply.Before), mark(text), mark(reply.After)}, "")[1], cut, "")
}

// Entry is a console entry with its time.
type Entry = wire.Entry

// Console returns the last 200 console entries, and how many older ones went.
func (t *Tab) Console(ctx context.Context) (entries []Entry, dropped int, err error) {
	reply, err := wire.Console.Call(ctx, t.Call, wire.Nothing{})
	entries = bounded(reply.Entries)
	for i, entry := range entries {
		entries[i].Message, entries[i].Source = t.options.Redactor.Text(entry.Message), t.options.Redactor.URL(entry.Source)
	}
	return entries, reply.Dropped, err
}

// bounded keeps the newest entries, in case a page has tampered with its agent's own bound.
func bounded[T any](entries []T) []T { return entries[max(0, len(entries)-maxEntries):] }

func (t *Tab) readConsole(ctx context.Context, offset, limit int) (Value, error) {
	entries, dropped, err := t.Console(ctx)
	return latest(entries, dropped, offset, limit, func(e Entry) string {
		return strings.TrimSpace(fmt.Sprintf("%s %s %.380s %s", timeOfDay(e.AtMS), e.Level, e.Message, e.Source))
	}), err
}

// latest gives the newest entries in the order of time. The offset counts back
// from the newest, so paging leads into the past.
func latest[T any](entries []T, dropped, offset, limit int, line func(T) string) Value {
	end := max(0, len(entries)-offset)
	start := end
	for size := 0; start > 0 && end-start < cmp.Or(limit, shownEntries); start-- {
		if size += utf8.RuneCountInString(line(entries[start-1])); size > maxEntriesText && end-start >= shownEntries {
			break
		}
	}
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

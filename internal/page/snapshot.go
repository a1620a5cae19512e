package page

import (
	"context"
	"slices"
	"time"

	"tabproof/internal/outline"
	"tabproof/internal/page/wire"
	"tabproof/verify"
)

// countTimeout bounds, for a whole outline, the counting of what other sites' frames hold.
const countTimeout = 200 * time.Millisecond

// maxCounts bounds what a frame says that it holds, in characters.
const maxCounts = 80

// Snapshot returns the outline.
func (t *Tab) Snapshot(ctx context.Context, options outline.Options) (string, error) {
	if err := options.Normalize(); err != nil {
		return "", err
	}
	reply, frame, doc, err := seek(ctx, t, options.Target, wire.Outline, func(target verify.Target) wire.OutlineParams {
		return wire.OutlineParams{Region: wire.Region{Target: target}, Mode: options.Mode, Candidates: options.Candidates,
			Query: options.Query, Limit: options.Limit, Offset: options.Offset}
	})
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, countTimeout)
	defer cancel()
	lines := reply.Lines[:min(len(reply.Lines), options.Limit)]
	for i, line := range lines {
		if slices.Contains(reply.ForeignFrames, line.Ref) {
			line.States = append(line.States, t.contents(ctx, handle{frame, doc.id, line.Ref}))
		}
		lines[i] = t.number(frame, doc, line)
	}
	t.maskNames(lines)
	if frame == "" && isErrorPage(reply.URL) {
		reply.URL = t.URL()
	}
	header := outline.Line{Role: "page", Name: reply.Title, States: []string{verify.Clip(t.options.Redactor.URL(reply.URL), 200)}}
	return t.options.Redactor.Text(outline.Write(header.String(), lines, options.Offset, reply.Total)), nil
}

// contents says what another site's frame holds.
func (t *Tab) contents(ctx context.Context, holder handle) string {
	var counts string
	child, err := t.enter(ctx, holder, "")
	if err == nil {
		counts, err = wire.Contents.Call(ctx, t.agent(child), wire.Nothing{})
	}
	if err != nil {
		return "cross-site"
	}
	return verify.Clip(counts, maxCounts)
}

// Button is a visible button, or a thing that acts as one.
type Button = wire.Button

// Buttons lists, in page order, the buttons inside target or the whole page.
// It lists at most 500, and says how many there are.
func (t *Tab) Buttons(ctx context.Context, target string, namesakes ...string) (buttons []Button, total int, err error) {
	reply, frame, _, err := seek(ctx, t, target, wire.Buttons, func(target verify.Target) wire.ButtonsParams {
		return wire.ButtonsParams{Region: wire.Region{Target: target}, Namesakes: namesakes}
	})
	_, prefix := t.holders(frame)
	for i := range reply.Buttons {
		reply.Buttons[i].Target = prefix + reply.Buttons[i].Target
	}
	return reply.Buttons, reply.Total, err
}

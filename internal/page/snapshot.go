package page

import (
	"context"
	"slices"
	"time"

	"tabproof/internal/outline"
	"tabproof/internal/page/wire"
	"tabproof/snippet"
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
func (t *Tab) Buttons(ctx context.Context, target string) (buttons []Button, total int, err error) {
	reply, frame, _, err := seek(ctx, t, target, wire.Buttons, func(target verify.Target) wire.Region { return wire.Region{Target: target} })
	_, prefix := t.holders(frame)
	for i := range reply.Buttons {
		reply.Buttons[i].Target = prefix + reply.Buttons[i].Target
	}
	return reply.Buttons, reply.Total, err
}

// Screenshot returns a PNG of the viewport, of target, or of the whole page.
func (t *Tab) Screenshot(ctx context.Context, target string, fullPage bool) ([]byte, error) {
	if !t.can.Screenshots {
		return nil, unsupported("take a screenshot")
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var clip *snippet.Rect
	if target != "" {
		reply, frame, _, err := seek(ctx, t, target, wire.Box, func(target verify.Target) wire.BoxParams {
			return wire.BoxParams{Region: wire.Region{Target: target}}
		})
		if err != nil {
			return nil, err
		}
		clip = &reply.Box
		chain, _ := t.holders(frame)
		for _, holder := range chain {
			content, _, err := ask(ctx, t, holder.frame, wire.Box, wire.BoxParams{Handle: holder.n})
			if err != nil {
				return nil, explain(err)
			}
			clip.X, clip.Y = clip.X+content.Box.X, clip.Y+content.Box.Y
		}
	}
	png, err := t.camera.Screenshot(ctx, clip, fullPage && clip == nil)
	return png, explain(err)
}

package page

import (
	"context"
	"fmt"
	"strings"
	"time"

	"tabproof/internal/outline"
	"tabproof/snippet"
	"tabproof/verify"
)

// countTimeout bounds, for a whole outline, the counting of what other sites' frames hold.
const countTimeout = 200 * time.Millisecond

// Snapshot returns the outline.
func (t *Tab) Snapshot(ctx context.Context, options outline.Options) (string, error) {
	if err := options.Normalize(); err != nil {
		return "", err
	}
	var reply struct {
		descending
		Title string         `json:"title"`
		URL   string         `json:"url"`
		Lines []outline.Line `json:"lines"`
		Total int            `json:"total"`
	}
	frame, doc, err := t.seek(ctx, options.Target, "outline", func(target verify.Target) any {
		return object{"target": target, "mode": options.Mode, "candidates": options.Candidates,
			"query": options.Query, "limit": options.Limit, "offset": options.Offset}
	}, &reply)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, countTimeout)
	defer cancel()
	lines := reply.Lines[:min(len(reply.Lines), options.Limit)]
	for i, line := range lines {
		if line.Role == "iframe" && !strings.HasSuffix(strings.Join(line.States, ""), "controls") {
			line.States = append(line.States, t.contents(ctx, handle{frame, doc.id, line.Ref}))
		}
		lines[i] = t.number(frame, doc, line)
	}
	if frame == "" && strings.HasPrefix(reply.URL, "chrome-error:") {
		reply.URL = t.URL()
	}
	header := outline.Line{Role: "page", Name: reply.Title, States: []string{fmt.Sprintf("%.200s", t.shortURL(reply.URL))}}
	return t.shortURLsIn(outline.Write(header.String(), lines, options.Offset, reply.Total)), nil
}

// contents says what another site's frame holds.
func (t *Tab) contents(ctx context.Context, holder handle) string {
	var count int
	child, err := t.enter(ctx, holder, "")
	if err == nil {
		err = t.conn.Call(ctx, child, "controls", nil, &count)
	}
	if err != nil {
		return "cross-site"
	}
	return fmt.Sprintf("%d controls", count)
}

// Button is a visible button, or a thing that acts as one.
type Button struct {
	Role string `json:"role"`
	Name string `json:"name"`
	// Alias is its tooltip, and the text that its name overrides.
	Alias string `json:"alias"`
	// Row is the text beside it, where its name does not tell it apart.
	Row string `json:"row"`
	// Target finds it again, also after a reload.
	Target   string `json:"target"`
	Disabled bool   `json:"disabled"`
	// Submits marks a form's submit button; Href is where it is known to lead.
	Submits bool   `json:"submits"`
	Href    string `json:"href"`
}

// Buttons lists, in page order, the buttons inside target or the whole page.
// It lists at most 500, and says how many there are.
func (t *Tab) Buttons(ctx context.Context, target string) (buttons []Button, total int, err error) {
	var reply struct {
		descending
		Buttons []Button `json:"buttons"`
		Total   int      `json:"total"`
	}
	frame, _, err := t.seek(ctx, target, "buttons", func(target verify.Target) any { return object{"target": target} }, &reply)
	_, prefix := t.holders(frame)
	for i := range reply.Buttons {
		reply.Buttons[i].Target = prefix + reply.Buttons[i].Target
	}
	return reply.Buttons, reply.Total, err
}

// Screenshot returns a PNG of the viewport, of target, or of the whole page.
func (t *Tab) Screenshot(ctx context.Context, target string, fullPage bool) ([]byte, error) {
	if t.browser == nil {
		return nil, unsupported("take a screenshot")
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var clip *snippet.Rect
	if target != "" {
		var reply struct {
			descending
			snippet.Rect
		}
		frame, _, err := t.seek(ctx, target, "box", func(target verify.Target) any { return object{"target": target} }, &reply)
		if err != nil {
			return nil, err
		}
		clip = &reply.Rect
		chain, _ := t.holders(frame)
		for _, holder := range chain {
			var origin snippet.Point
			if _, err := t.ask(ctx, holder.frame, "box", object{"handle": holder.n}, &origin); err != nil {
				return nil, explain(err)
			}
			clip.X, clip.Y = clip.X+origin.X, clip.Y+origin.Y
		}
	}
	png, err := t.browser.Screenshot(ctx, clip, fullPage && clip == nil)
	return png, explain(err)
}

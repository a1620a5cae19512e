package tools

import (
	"context"
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"tabproof/internal/app"
	"tabproof/internal/page"
	"tabproof/verify"
)

type screenshotArgs struct {
	Target   string `json:"target"`
	FullPage bool   `json:"full_page"`
	Offset   int    `json:"offset"`
	PDF      bool   `json:"pdf"`
	Tab      string `json:"tab"`
}

func (a screenshotArgs) check() error {
	switch {
	case a.PDF && (a.Target != "" || a.Offset != 0):
		return verify.Errorf(verify.BadArgument, "a PDF is of the whole page; leave out target and offset")
	case a.Offset < 0:
		return verify.Errorf(verify.BadArgument, "offset cannot be negative")
	case a.Offset > 0 && a.Target == "" && !a.FullPage:
		return verify.Errorf(verify.BadArgument, "offset continues a long picture; give it with full_page or target")
	}
	return nil
}

func browserScreenshot(ctx context.Context, c *call, a screenshotArgs) (*mcp.CallToolResult, error) {
	if err := a.check(); err != nil {
		return nil, err
	}
	ctx, tab, err := c.readable(ctx, a.Tab)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, app.OpenTimeout)
	defer cancel()
	if a.PDF {
		path, err := c.app.SavePDF(ctx, tab)
		if err != nil {
			return nil, err
		}
		// Not masked: it holds nothing of the page's, and a short password could garble it.
		return mcp.NewToolResultText(string(mustEncode(map[string]string{"path": path}))), nil
	}
	pictures, err := tab.Pictures(ctx, a.Target, a.FullPage, a.Offset)
	if err != nil {
		return nil, err
	}
	reply := &mcp.CallToolResult{}
	for _, picture := range pictures.Parts {
		kind := "image/png"
		if picture.JPEG {
			kind = "image/jpeg"
		}
		reply.Content = append(reply.Content, mcp.NewImageContent(base64.StdEncoding.EncodeToString(picture.Data), kind))
	}
	if notes := describePictures(pictures); len(notes) > 0 {
		reply.Content = append(reply.Content, mcp.NewTextContent(strings.Join(notes, " ")))
	}
	return reply, nil
}

// describePictures says how the pictures differ from a plain PNG of all that was asked for, in CSS pixels.
func describePictures(all page.Pictures) (notes []string) {
	say := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	first, last := all.Parts[0], all.Parts[len(all.Parts)-1]
	var spans, scales []string
	for _, p := range all.Parts {
		spans = append(spans, fmt.Sprintf("%.0f-%.0f", p.Part.Y, p.Part.Y+p.Part.Height))
		// A box 80.4 wide gives 80 pixels, which is no scaling.
		if p.Scale == 0 || math.Abs(p.Scale-1)*p.Part.Width <= 1.5 {
			p.Scale = 1
		}
		scales = append(scales, fmt.Sprintf("%.3g", p.Scale))
	}
	if whole := all.Whole; whole != nil {
		x, y := math.Abs(whole.X), math.Abs(whole.Y)
		say("Of the target's %.0f by %.0f CSS pixels, only x %.0f-%.0f, y %.0f-%.0f can be seen. The rest is scrolled out of view or clipped; scroll, and call again.",
			whole.Width, whole.Height, x, x+all.Width, y, y+all.Height)
	}
	if first.Part.Height < all.Height {
		say("It is %.0f CSS pixels high; shown, a picture each: y %s.", all.Height, strings.Join(spans, ", "))
	}
	if end := last.Part.Y + last.Part.Height; end <= all.Height-1 {
		say("For the rest, call again with offset %.0f.", end)
	}
	if first.Part.Width < all.Width {
		say("It is cut at %.0f of its %.0f CSS pixels across; for the rest, scroll right and picture the viewport.", first.Part.Width, all.Width)
	}
	if len(slices.Compact(slices.Clone(scales))) > 1 {
		say("Their scales are %s: divide a point in a picture by its scale to get CSS pixels.", strings.Join(scales, ", "))
	} else if scales[0] != "1" {
		say("The scale is %s: divide a point in the picture by that to get CSS pixels, as at takes.", scales[0])
	}
	if slices.ContainsFunc(all.Parts, func(p page.Picture) bool { return p.JPEG }) {
		say("JPEG is used where PNG would be too large.")
	}
	if slices.ContainsFunc(all.Parts, func(p page.Picture) bool { return p.Painted }) {
		say("tabproof painted the black boxes, over a secret or a frame that it may not read.")
	}
	return notes
}

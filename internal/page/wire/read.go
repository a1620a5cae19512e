package wire

import (
	"tabproof/internal/outline"
	"tabproof/snippet"
	"tabproof/verify"
)

// The methods that read a page.
var (
	Ping    = method[Nothing, bool]("ping")
	Title   = method[Nothing, TitleResult]("title")
	Outline = method[OutlineParams, OutlineResult]("outline")
	Read    = method[ReadParams, ReadResult]("read")
	Buttons = method[ButtonsParams, ButtonsResult]("buttons")
	// Contents says what the document holds, for the line of its iframe in an outline.
	Contents = method[Nothing, string]("contents")
	// Box scrolls a target into view, and gives its place in the agent's viewport.
	Box = method[BoxParams, BoxResult]("box")
	// Shown says what a picture would show, and where.
	Shown = method[ShownParams, ShownResult]("shown")
	// Durable turns a ref into a target that holds on a later visit.
	Durable  = method[verify.Part, DurableResult]("durable")
	Console  = method[Nothing, ConsoleResult]("console")
	Requests = method[Nothing, RequestsResult]("requests")
)

// Descents is the part of a result by which an agent passes a call on to another frame's.
type Descents struct {
	Into []Descent `json:"into,omitempty"`
}

// Next returns the descents.
func (d Descents) Next() []Descent { return d.Into }

// TitleResult is the document's title.
type TitleResult struct {
	Title string `json:"title"`
}

// Region is a part of the page, or with no target the whole.
type Region struct {
	Target verify.Target `json:"target,omitempty"`
}

// OutlineParams are those of outline.Options.
type OutlineParams struct {
	Region
	Mode       string `json:"mode,omitempty"`
	Candidates bool   `json:"candidates,omitempty"`
	Query      string `json:"query,omitempty"`
	Limit      int    `json:"limit"`
	Offset     int    `json:"offset"`
}

// OutlineResult is one page of an outline of Total lines.
type OutlineResult struct {
	Descents
	Title string         `json:"title,omitempty"`
	URL   string         `json:"url,omitempty"`
	Lines []outline.Line `json:"lines,omitempty"`
	Total int            `json:"total,omitempty"`
	// ForeignFrames holds the handles of the listed frames that this agent cannot look into.
	ForeignFrames []int `json:"foreign_frames,omitempty"`
}

// ReadParams ask for one page of a value.
type ReadParams struct {
	verify.Probe
	Offset   int  `json:"offset"`
	Limit    int  `json:"limit"`
	FullURLs bool `json:"full_urls"`
}

// ReadResult holds Links for the read "links", and Data for any other.
type ReadResult struct {
	Descents
	Data       any    `json:"data,omitempty"`
	Links      []Link `json:"links,omitempty"`
	NextOffset int    `json:"next_offset,omitempty"`
	// Before and After are the text on either side of a page of text, so that a secret across the cut can be masked.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Note says what the value leaves out.
	Note string `json:"note,omitempty"`
}

// Dropped stands in the text of a read where the agent left out an address's query or
// credentials. A secret may have been cut there, so the server masks before it removes the mark.
const Dropped = "\uf8fe"

// Syntax stands before each character of Markdown that the agent added to the page's text. Without it the
// server could not find the secret a*b in a\*b, or one that is partly in bold.
const Syntax = "\uf8fd"

// Link is a link's line, and where it leads.
type Link struct {
	Line    outline.Line `json:"line"`
	Address string       `json:"address"`
}

// ButtonsParams name a region.
type ButtonsParams struct {
	Region
	// Namesakes are names whose buttons get their Row even if only one is left.
	Namesakes []string `json:"namesakes,omitempty"`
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
	Submits bool   `json:"submits,omitempty"`
	Href    string `json:"href,omitempty"`
	// Shared says that it is in the site's header, navigation or footer. Markup, and
	// Action, which is where its form goes, tell it from another page's of the same name.
	Shared bool   `json:"shared,omitempty"`
	Markup string `json:"markup,omitempty"`
	Action string `json:"action,omitempty"`
}

// ButtonsResult lists the first of Total buttons.
type ButtonsResult struct {
	Descents
	Buttons []Button `json:"buttons,omitempty"`
	Total   int      `json:"total,omitempty"`
}

// BoxParams name a region, or by Handle an iframe, whose box is then where its content starts.
type BoxParams struct {
	Region
	Handle int `json:"handle,omitempty"`
}

// BoxResult is an element's place.
type BoxResult struct {
	Descents
	Box snippet.Rect `json:"box,omitzero"`
	// Whole is given if a scroller hides a part of the element. Box is then the part that shows.
	Whole *snippet.Rect `json:"whole,omitempty"`
}

// ShownParams name an area of the viewport, or the whole page, or else the viewport. Texts asks for its text.
type ShownParams struct {
	Area      *snippet.Rect `json:"area,omitempty"`
	WholePage bool          `json:"whole_page,omitempty"`
	Texts     bool          `json:"texts,omitempty"`
	// Hidden also asks for the fields and frames that do not show, since a style sheet for print may show them.
	Hidden bool `json:"hidden,omitempty"`
}

// ShownResult lists what lies in Area, in the agent's viewport.
type ShownResult struct {
	Area     snippet.Rect `json:"area"`
	Viewport snippet.Rect `json:"viewport"`
	Texts    []ShownText  `json:"texts,omitempty"`
	// Fields are those that show a password, or a secret that was typed into them.
	Fields []snippet.Rect `json:"fields,omitempty"`
	Frames []ShownFrame   `json:"frames,omitempty"`
}

// ShownText is a text node, or the text of a field.
type ShownText struct {
	Text string       `json:"text"`
	Box  snippet.Rect `json:"box"`
}

// ShownFrame is another origin's frame, and the place of its content.
type ShownFrame struct {
	ForeignFrame
	Box snippet.Rect `json:"box"`
}

// DurableResult has a target, or says why there is none.
type DurableResult struct {
	Target string    `json:"target,omitempty"`
	Stale  Staleness `json:"stale,omitempty"`
}

// Entry is a console entry with its time.
type Entry struct {
	verify.Log
	AtMS int64 `json:"at_ms"`
}

// ConsoleResult holds the latest entries, oldest first, and counts the older ones.
type ConsoleResult struct {
	Entries []Entry `json:"entries"`
	Dropped int     `json:"dropped"`
}

// TimedRequest is a request with when it began, and how long its answer took.
type TimedRequest struct {
	verify.Request
	AtMS int64 `json:"at_ms"`
	MS   int64 `json:"ms,omitempty"`
}

// RequestsResult holds the latest requests, oldest first, and counts the older ones.
type RequestsResult struct {
	Entries []TimedRequest `json:"entries"`
	Dropped int            `json:"dropped"`
}

package wire

// The methods that copy a pasted tab's state into managed Chrome.
var (
	// CarryRead gives a CarriedState as JSON, in chunks, since storage can outgrow a message.
	CarryRead    = method[CarryReadParams, CarryChunk]("carryRead")
	CarryRestore = method[CarryRestoreParams, CarryProgress]("carryRestore")
)

// CarriedState is what script can read of a page.
type CarriedState struct {
	URL     string        `json:"url"`
	Cookie  string        `json:"cookie"`
	Local   []StorageItem `json:"local"`
	Session []StorageItem `json:"session"`
	Fields  []Field       `json:"fields"`
}

// StorageItem is an entry of local or session storage.
type StorageItem struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Field is a form control's state. Key names it the same way in both pages. A
// checkbox's or a radio's value is "on", or it has none.
type Field struct {
	Key    string   `json:"key"`
	Values []string `json:"values"`
}

// CarryReadParams say how much of the state has been read.
type CarryReadParams struct {
	Offset int `json:"offset"`
}

// CarryChunk is the next part of a text of Total bytes.
type CarryChunk struct {
	Chunk string `json:"chunk"`
	Total int    `json:"total"`
}

// CarryRestoreParams give the fields to fill, if the page is of that origin.
type CarryRestoreParams struct {
	Origin string  `json:"origin"`
	Fields []Field `json:"fields"`
}

// CarryProgress lists the fields that are not there. A page may still be drawing them.
type CarryProgress struct {
	URL     string  `json:"url"`
	Loaded  bool    `json:"loaded"`
	Missing []Field `json:"missing"`
}

// The methods that fetch a document with a pasted tab's cookies.
var (
	DownloadStart = method[DownloadParams, DownloadHead]("downloadStart")
	DownloadRead  = method[DownloadID, DownloadChunk]("downloadRead")
	DownloadEnd   = method[DownloadID, Nothing]("downloadEnd")
)

// DownloadID names a download, and is the server's to choose.
type DownloadID struct {
	ID string `json:"id"`
}

// DownloadParams say what to fetch.
type DownloadParams struct {
	DownloadID
	URL string `json:"url"`
	// SameOrigin stops a redirect to another origin, which the guard could not be asked about first.
	SameOrigin bool `json:"same_origin"`
}

// DownloadHead is the start of the answer, or why there is none.
type DownloadHead struct {
	Status  int    `json:"status,omitempty"`
	Length  int64  `json:"length,omitempty"`
	Failure string `json:"failure,omitempty"`
}

// DownloadChunk is the next part of the body, or why there is none.
type DownloadChunk struct {
	Data    []byte `json:"data,omitempty"`
	Done    bool   `json:"done,omitempty"`
	Failure string `json:"failure,omitempty"`
}

// The methods with which a sweep brings a page back to how it was, between two clicks.
var (
	// SweepMark takes the page as it is for the state to come back to.
	SweepMark = method[SweepParams, SweepState]("sweepMark")
	// SweepUndo undoes what it can without the page's help. SweepUncover also
	// shuts what was in the way at the mark, such as a cookie notice.
	SweepUndo    = method[SweepParams, SweepState]("sweepUndo")
	SweepUncover = method[SweepParams, SweepState]("sweepUncover")
	// SweepClickAway clicks beside what has opened.
	SweepClickAway = method[SweepParams, SweepState]("sweepClickAway")
	SweepRelease   = method[SweepParams, SweepState]("sweepRelease")
)

// SweepParams say whether to stop the page's navigations, which would lose a pasted tab.
type SweepParams struct {
	Hold bool `json:"hold"`
}

// SweepState is how the page differs from when it was marked.
type SweepState struct {
	// Replaced says that this is another document.
	Replaced bool `json:"replaced,omitempty"`
	// Moved says that the document is the same, but at another address.
	Moved bool `json:"moved,omitempty"`
	// Edited says that a field holds something else.
	Edited bool `json:"edited,omitempty"`
	// Overlays holds a target for each dialog, menu or backdrop that has opened.
	Overlays []string `json:"overlays,omitempty"`
	// Held is where the page tried to go, and was stopped.
	Held string `json:"held,omitempty"`
}

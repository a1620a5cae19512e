package wire

import "tabproof/verify"

// The methods that load and read the copy of a page for stored checks.
var (
	// CopySession tells the tab's agent that a copy is about to load in another tab, and gives the session storage that it would lack.
	CopySession = method[Nothing, []StorageItem]("copySession")
	// CopyOpen loads a copy in a hidden frame, for a tab that cannot open another.
	CopyOpen = method[CopyOpenParams, Nothing]("copyOpen")
	// CopyLook reports on such a copy or, with no ID, on the agent's own document if that is one.
	CopyLook = method[CopyLookParams, CopyFacts]("copyLook")
	// CopyClose tells the tab's agent that a copy of either kind is over.
	CopyClose = method[CopyCloseParams, Nothing]("copyClose")
)

// CopyID names a copy in a frame, and is the server's to choose.
type CopyID struct {
	ID string `json:"id"`
}

// CopyOpenParams say what to load.
type CopyOpenParams struct {
	CopyID
	URL string `json:"url"`
	// Unrendered says that the page is known to refuse a frame.
	Unrendered bool `json:"unrendered,omitempty"`
}

// CopyLookParams say what to read.
type CopyLookParams struct {
	CopyID
	Probes []verify.Probe `json:"probes"`
	// Last asks for the messages and the tokens too.
	Last bool `json:"last,omitempty"`
}

// CopyFacts are what a look found.
type CopyFacts struct {
	verify.Copy
	Tokens []Token `json:"tokens,omitempty"`
}

// Token is an anti-forgery token, and the place that holds it in a page.
type Token struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// CopyCloseParams give the tokens that the copy got, since its load may have ended the tab's.
type CopyCloseParams struct {
	CopyID
	Tokens []Token `json:"tokens,omitempty"`
}

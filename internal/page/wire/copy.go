package wire

import "tabproof/verify"

// The methods that load and read the copy of a page for stored checks.
var (
	// CopySession gives the tab's session storage, which a copy in another tab would lack.
	CopySession = method[Nothing, []StorageItem]("copySession")
	// CopyOpen loads a copy in a hidden frame, for a tab that cannot open another.
	CopyOpen = method[CopyOpenParams, Nothing]("copyOpen")
	// CopyLook reports on such a copy or, with no ID, on the agent's own document if that is one.
	CopyLook  = method[CopyLookParams, verify.Copy]("copyLook")
	CopyClose = method[CopyID, Nothing]("copyClose")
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
}

package wire

import "tabproof/internal/outline"

// Candidates suggests elements for a target that matches none, or whose ref is stale.
var Candidates = method[CandidatesParams, CandidatesResult]("candidates")

// CandidatesParams have no target where its ref has expired.
type CandidatesParams struct {
	Region
	// Was is the line in which the target's ref was given out.
	Was *outline.Line `json:"was,omitempty"`
	// ForField says that the action sets a field.
	ForField bool `json:"for_field,omitempty"`
}

// CandidatesResult has no lines if the target is Found after all.
type CandidatesResult struct {
	Descents
	Found bool           `json:"found,omitempty"`
	Lines []outline.Line `json:"lines,omitempty"`
}

package verify

import (
	"slices"
)

// This file says what a download means.

// Download is a file that the action fetched. Path is set once it is saved.
type Download struct {
	ID      string `json:"-"`
	Name    string `json:"name"`
	URL     string `json:"url,omitempty"`
	Path    string `json:"path,omitempty"`
	Done    bool   `json:"-"`
	Failure string `json:"failure,omitempty"`
}

func (t *Trial) downloading() bool {
	return slices.ContainsFunc(t.downloads, func(d Download) bool { return !d.Done })
}

// downloadFailed reports whether a download did not bring the file.
func (t *Trial) downloadFailed() bool {
	return slices.ContainsFunc(t.downloads, func(d Download) bool { return d.Failure != "" })
}

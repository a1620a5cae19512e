package verify

import (
	"path"
	"slices"
	"strings"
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
	// Start is the first bytes of the saved file, where they can be read.
	Start *string `json:"-"`
}

func (t *Trial) downloading() bool {
	return slices.ContainsFunc(t.downloads, func(d Download) bool { return !d.Done })
}

// downloadFailed reports whether a download did not bring the file.
func (t *Trial) downloadFailed() bool {
	return slices.ContainsFunc(t.downloads, func(d Download) bool { return d.Failure != "" || d.mismatch() != "" && !t.proven() })
}

// signatures gives, by extension, what every such file has near its start. An encrypted Office file is
// a compound file, and no ZIP archive. Sites export HTML as .xls and .doc, so those have none.
var signatures = map[string][]string{
	".pdf": {"%PDF"}, ".zip": {"PK"}, ".gz": {"\x1f\x8b", "ustar"},
	".xlsx": office, ".docx": office, ".pptx": office, ".odt": office, ".ods": office, ".epub": office,
	".png": image, ".jpg": image, ".jpeg": image, ".gif": image, ".webp": image,
}

var (
	office = []string{"PK", "\xd0\xcf\x11\xe0"}
	// An image under another image's extension opens all the same.
	image = []string{"PNG", "\xff\xd8\xff", "GIF8", "WEBP", "ftyp"}

	dataFiles = wordSet(".csv .tsv .json .xml .ics .vcf .sql .yaml .yml")
	htmlStart = lazily(`(?i)^\W*<(!doctype html|html)`)
)

// mismatch says how a saved file is not what its name promises, as when a page saves an error as users.xlsx.
func (d Download) mismatch() string {
	if d.Start == nil {
		return ""
	}
	start, extension := *d.Start, strings.ToLower(path.Ext(d.Name))
	marks, binary := signatures[extension]
	if slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(start, mark) }) {
		return ""
	}
	// A log, or a saved answer of an API, may rightly be about an error.
	if words := ofRead.refusal(start); words != "" && (binary || dataFiles[extension] || extension == ".xls") {
		return "it holds an error: " + words
	}
	switch {
	case (binary || dataFiles[extension]) && htmlStart.MatchString(start):
		return "it holds a web page"
	case binary && start == "":
		return "it is empty"
	case binary:
		return "it is not a " + extension + " file"
	}
	return ""
}

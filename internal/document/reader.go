// Package document fetches a PDF or a DOCX and pages through its text.
package document

import (
	"path"
	"strings"
)

// OpenHint is what to tell a caller who opened a document as a page.
const OpenHint = "this is a document, not a page; read its text with browser_document and the same url"

// Looks reports whether a response's content type, or a download's file name,
// suggests a document. Either may be empty.
func Looks(contentType, name string) bool {
	contentType, extension := strings.ToLower(contentType), strings.ToLower(path.Ext(name))
	return strings.Contains(contentType, "/pdf") || strings.Contains(contentType, "wordprocessingml") ||
		extension == ".pdf" || extension == ".docx"
}

// Reader reads documents. It is safe for concurrent use, costs nothing until
// its first read, and gives its memory back when idle.
type Reader struct{ cacheDir string }

// NewReader returns a Reader that keeps the compiled PDF engine in cacheDir.
func NewReader(cacheDir string) *Reader { return &Reader{cacheDir: cacheDir} }

// Close frees the reader's memory.
func (r *Reader) Close() {}

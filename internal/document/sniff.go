package document

import (
	"bytes"
	"net/http"
	"regexp"
	"strings"

	"tabproof/verify"
)

// headBytes is how much of a file decides its format. A PDF's header may stand
// anywhere in its first kilobyte.
const headBytes = 1024

type format int

const (
	formatOther format = iota
	formatHTML
	formatPDF
	formatZip
	// formatOLE is the container of old Office files, and of new ones that have a password.
	formatOLE
)

var (
	htmlPattern = regexp.MustCompile(`(?i)^(\x{feff}|\s)*(<\?xml[^>]*>\s*)?<(!doctype html|!--|html|head|body|meta|title|script|form|div|main|h1|p\b)`)
	pdfPattern  = regexp.MustCompile(`%PDF-\d`)
)

// sniff goes by content alone, since names and content types are often wrong.
func sniff(data []byte) format {
	head := data[:min(len(data), headBytes)]
	switch {
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return formatZip
	case bytes.HasPrefix(head, []byte("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")):
		return formatOLE
	case htmlPattern.Match(head):
		return formatHTML
	case pdfPattern.Match(head):
		return formatPDF
	}
	return formatOther
}

// rejectHead says what a file is, if its first bytes rule out a document.
func rejectHead(head []byte) error {
	if len(head) == 0 {
		return verify.Errorf(reasonTruncated, "the file is empty (0 bytes); check the url, or download it again")
	}
	switch sniff(head) {
	case formatPDF, formatZip, formatOLE:
		return nil
	case formatHTML:
		return verify.Errorf(reasonWebPage, "a web page (HTML) came in the file's place, often a login page; "+
			"open the url with browser_open, sign in if it asks, then read the document again with that tab")
	default:
		kind, _, _ := strings.Cut(http.DetectContentType(head), ";")
		if bytes.HasPrefix(head, []byte(`{\rtf`)) {
			kind = "RTF"
		}
		return verify.Errorf(reasonUnsupported, "the file's content is %s, not PDF or DOCX; "+
			"for text or an image, use browser_open and then browser_read or browser_screenshot", kind)
	}
}

// rejectOLE tells the Office files apart by the names of their streams.
func rejectOLE(data []byte) error {
	has := func(name string) bool {
		inUTF16 := strings.Join(strings.Split(name, ""), "\x00")
		return bytes.Contains(data, []byte(inUTF16))
	}
	if has("EncryptedPackage") {
		return verify.Errorf(reasonEncrypted, "this Office file is encrypted with a password; ask the person for a copy without one")
	}
	return verify.Errorf(reasonUnsupported,
		"this is an old binary Office file, such as a Word 97-2003 .doc; ask for it as DOCX or PDF, or convert it")
}

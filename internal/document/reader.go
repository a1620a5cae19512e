// Package document fetches a PDF or a DOCX and pages through its text.
package document

import (
	"cmp"
	"context"
	"path"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/tetratelabs/wazero"

	"tabproof/verify"
)

const (
	// maxBytes bounds a file, and what a DOCX unpacks to.
	maxBytes = 100 << 20
	// maxChars bounds the text of one reply.
	maxChars = 20_000
	// maxReads bounds the files that are in memory at once.
	maxReads = 3
	// parseLimit bounds the time spent on a file's content in one read.
	parseLimit = 30 * time.Second
	// idleLife is how long the last file and the PDF engine stay in memory.
	idleLife = time.Minute
)

// The reasons of this package's errors.
const (
	reasonFetch       = "fetch_failed"
	reasonEngine      = "pdf_engine"
	reasonWebPage     = "not_a_document"
	reasonUnsupported = "unsupported_format"
	reasonTooLarge    = "too_large"
	reasonTruncated   = "truncated"
	reasonDamaged     = "damaged"
	reasonEncrypted   = "encrypted"
	reasonNoText      = "no_text"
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

// Request holds the arguments of one read.
type Request struct {
	// URL is an address, or the name or path of a finished download. When
	// empty, it is the document that the tab shows or last downloaded.
	URL string `json:"url"`
	// Pages is a list of ranges such as "1-3,7"; empty means all.
	Pages string `json:"pages"`
	// Offset and Limit count the characters of the chosen pages' text.
	Offset int `json:"offset"`
	Limit  int `json:"limit"`
}

// Excerpt is a stretch of a document's text, in the shape of the tool's reply.
type Excerpt struct {
	Type string `json:"type"`
	// Download names the downloaded file that was read, if it was one.
	Download string `json:"download,omitempty"`
	// Pages is how many the whole PDF has.
	Pages      int    `json:"pages,omitempty"`
	Text       string `json:"text"`
	NextOffset int    `json:"next_offset,omitempty"`
	Hint       string `json:"hint,omitempty"`
}

// file is a fetched document. It is safe for concurrent use.
type file interface {
	// text gives the text of the pages from their start. It may stop early,
	// once it has more than enough characters.
	text(ctx context.Context, pages []pageRange, enough int) (Excerpt, error)
}

// Reader reads documents. It is safe for concurrent use, costs nothing until
// its first read, and gives its memory back when idle.
type Reader struct {
	cacheDir string
	slots    chan struct{}

	mu       sync.Mutex // guards the rest
	reads    int
	idle     *time.Timer
	compiled wazero.CompilationCache
	last     file
	lastKey  fileKey
}

// fileKey includes the tab because one address gives each login its own file.
type fileKey struct {
	tab   string
	place place
}

// NewReader returns a Reader that keeps the compiled PDF engine in cacheDir.
func NewReader(cacheDir string) *Reader {
	return &Reader{cacheDir: cacheDir, slots: make(chan struct{}, maxReads)}
}

// Read returns a stretch of a document's text. A read at offset 0 fetches the
// file; a later offset continues in the same copy while that is in memory.
// Its errors are a *verify.Error or that of ctx.
func (r *Reader) Read(ctx context.Context, source Source, request Request) (Excerpt, error) {
	if request.Offset < 0 || request.Limit < 0 {
		return Excerpt{}, verify.Errorf(verify.BadArgument, "offset and limit cannot be negative")
	}
	offset, limit := min(request.Offset, maxBytes), min(cmp.Or(request.Limit, maxChars), maxChars)
	pages, err := parsePages(request.Pages)
	if err != nil {
		return Excerpt{}, err
	}
	where, err := source.locate(request.URL)
	if err != nil {
		return Excerpt{}, err
	}
	if err := r.begin(ctx); err != nil {
		return Excerpt{}, err
	}
	defer r.end()

	doc, err := r.open(ctx, source, where, offset > 0)
	if err != nil {
		return Excerpt{}, err
	}
	// Masking can shorten the text, so ask for more until the window is full.
	var excerpt Excerpt
	for enough, had := offset+limit, -1; ; enough += maxChars {
		if excerpt, err = doc.text(ctx, pages, enough); err != nil {
			return Excerpt{}, err
		}
		whole := source.Redact.Secrets(excerpt.Text)
		excerpt.Text, excerpt.NextOffset = window(whole, offset, limit)
		if excerpt.NextOffset > 0 || len(whole) == had {
			break
		}
		had = len(whole)
	}
	if excerpt.Text == "" {
		return Excerpt{}, verify.Errorf(verify.BadArgument,
			"offset %d is past the end of the text; pass the next_offset of a reply, with the same pages", request.Offset)
	}
	excerpt.Download = source.Redact.Secrets(where.name)
	return excerpt, nil
}

// window returns limit characters of text from offset, and the offset of the
// rest, or 0 if there is none.
func window(text string, offset, limit int) (part string, next int) {
	start, count := len(text), 0
	for i := range text {
		switch count {
		case offset:
			start = i
		case offset + limit:
			return text[start:i], count
		}
		count++
	}
	return text[start:], 0
}

func (r *Reader) open(ctx context.Context, source Source, where place, continues bool) (file, error) {
	key := fileKey{source.TabID, where}
	r.mu.Lock()
	doc, same := r.last, r.lastKey == key
	r.mu.Unlock()
	if continues && same && doc != nil {
		return doc, nil
	}

	data, err := source.load(ctx, where)
	if err != nil {
		return nil, err
	}
	if sniff(data) == formatPDF {
		doc, err = newPDF(data, r.engineCache)
	} else {
		doc, err = readDOCX(ctx, data)
	}
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.last, r.lastKey = doc, key
	return doc, nil
}

// engineCache holds the PDF engine's machine code, which takes seconds to
// compile. Without a usable folder it lasts only until the reader is idle.
func (r *Reader) engineCache() wazero.CompilationCache {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.compiled == nil {
		var err error
		if r.compiled, err = wazero.NewCompilationCacheWithDir(r.cacheDir); err != nil {
			r.compiled = wazero.NewCompilationCache()
		}
	}
	return r.compiled
}

func (r *Reader) begin(ctx context.Context) error {
	select {
	case r.slots <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.reads++
	return nil
}

func (r *Reader) end() {
	<-r.slots
	r.mu.Lock()
	defer r.mu.Unlock()
	r.reads--
	if r.idle != nil {
		r.idle.Stop()
	}
	r.idle = time.AfterFunc(idleLife, func() {
		r.Close()
		// An idle process allocates too little to start a collection by itself.
		debug.FreeOSMemory()
	})
}

// Close frees the reader's memory, unless a read is using it. The reader can
// still be used.
func (r *Reader) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.reads > 0 {
		return
	}
	if r.idle != nil {
		r.idle.Stop()
	}
	if r.compiled != nil {
		_ = r.compiled.Close(context.Background()) // It only unmaps memory.
	}
	r.idle, r.compiled, r.last = nil, nil, nil
}

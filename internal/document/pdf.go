package document

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/tetratelabs/wazero"

	"tabproof/verify"
)

// maxPages bounds the page count, which a file merely claims.
const maxPages = 100_000

// pdfFile reads its pages on demand and remembers them, so that the start of a
// long file comes quickly.
type pdfFile struct {
	data  []byte
	cache func() wazero.CompilationCache

	mu    sync.Mutex // guards the rest
	count int
	pages map[int]pdfPage
}

// pdfPage is a page's text, or else why it has none.
type pdfPage struct {
	text string
	lack lack
	// gaps are the ways in which the text may be less than the page shows.
	gaps []gap
}

type lack string

const (
	lackBlank    lack = "it is blank, a scan or a picture"
	lackEncoding lack = "its fonts do not say which characters they draw"
	lackDamaged  lack = "it is damaged"
)

// gap is something on a page that its text leaves out, in words that follow "page 3 has".
type gap string

const (
	gapUnknown     gap = "symbols that could not be read, each shown as �"
	gapUnmapped    gap = "characters whose font does not say what they are, so they may be wrong"
	gapPicture     gap = "a large picture, such as a scan, which is not read"
	gapAnnotations gap = "notes, stamps or strike-outs, which are not read"
	gapCrowded     gap = "too many parts to check them all, so characters may be missing"
)

func gapsHint(gaps map[gap][]int) string {
	const shownPages = 10
	var notes []string
	for _, g := range slices.Sorted(maps.Keys(gaps)) {
		pages := gaps[g]
		list := strings.ReplaceAll(strings.Trim(fmt.Sprint(pages[:min(len(pages), shownPages)]), "[]"), " ", ", ")
		switch {
		case len(pages) == 1:
			notes = append(notes, fmt.Sprintf("page %s has %s", list, g))
		case len(pages) <= shownPages:
			notes = append(notes, fmt.Sprintf("pages %s have %s", list, g))
		default:
			notes = append(notes, fmt.Sprintf("pages %s and more have %s", list, g))
		}
	}
	if len(notes) == 0 {
		return ""
	}
	return strings.Join(notes, "; ") + "; if that matters, look with browser_open and browser_screenshot"
}

func newPDF(data []byte, cache func() wazero.CompilationCache) (*pdfFile, error) {
	// PDFium reads what it can of a truncated file and reports no error, so half a document would
	// pass for the whole. A whole file has an end marker, with no object after it.
	end := max(bytes.LastIndex(data, []byte("%%EOF")), bytes.LastIndex(data, []byte("startxref")))
	if end < 0 || bytes.Contains(data[end:], []byte(" obj")) {
		return nil, verify.Errorf(reasonTruncated, "the PDF is truncated: it stops after %d bytes, before its end marker; download it again", len(data))
	}
	return &pdfFile{data: data, cache: cache, pages: map[int]pdfPage{}}, nil
}

func (f *pdfFile) text(ctx context.Context, ranges []pageRange, enough int) (Excerpt, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	engine := &engine{data: f.data, cache: f.cache}
	defer engine.close()
	if f.count == 0 {
		count, err := engine.pageCount(ctx)
		if err != nil {
			return Excerpt{}, err
		}
		f.count = count
	}
	numbers, err := choosePages(ranges, f.count)
	if err != nil {
		return Excerpt{}, err
	}

	var text strings.Builder
	length, found := 0, false
	lacks, gaps := map[lack]bool{}, map[gap][]int{}
	for i, n := range numbers {
		if found && length > enough {
			break
		}
		page, known := f.pages[n]
		if !known {
			if page, err = engine.page(ctx, n); err != nil {
				return Excerpt{}, err
			}
			f.pages[n] = page
		}
		block := page.block(n, f.count)
		if i > 0 {
			block = "\n\n" + block
		}
		text.WriteString(block)
		length += utf8.RuneCountInString(block)
		found, lacks[page.lack] = found || page.text != "", true
		for _, g := range page.gaps {
			gaps[g] = append(gaps[g], n)
		}
	}
	if !found {
		return Excerpt{}, noText(lacks, len(numbers), f.count)
	}
	return Excerpt{Type: "pdf", Pages: f.count, Text: text.String(), Hint: gapsHint(gaps)}, nil
}

// block is the page as a reply shows it.
func (p pdfPage) block(n, count int) string {
	switch {
	case p.text == "":
		return fmt.Sprintf("[page %d has no text: %s]", n, p.lack)
	case count == 1:
		return p.text
	}
	return fmt.Sprintf("[page %d]\n%s", n, p.text)
}

func noText(lacks map[lack]bool, chosen, count int) error {
	const advice = "look at it with browser_open and browser_screenshot, or run OCR on it"
	where := "the PDF has"
	if chosen < count {
		where = fmt.Sprintf("the chosen pages (%d of %d) have", chosen, count)
	}
	switch {
	case lacks[lackDamaged]:
		return errDamagedPDF
	case lacks[lackEncoding]:
		return verify.Errorf(reasonNoText, "%s no readable text, as %s; %s", where, lackEncoding, advice)
	}
	return verify.Errorf(reasonNoText, "%s no text layer, so it is scanned or blank; %s", where, advice)
}

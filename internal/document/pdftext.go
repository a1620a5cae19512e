package document

import (
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"golang.org/x/text/unicode/norm"
)

// textPage is the characters of one page, in reading order.
type textPage struct {
	pdfium pdfium.Pdfium
	handle references.FPDF_TEXTPAGE
}

func (t textPage) read() (pdfPage, error) {
	count, err := t.pdfium.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: t.handle})
	if err != nil {
		return pdfPage{}, err
	}
	chars := make([]rune, max(count.Count, 0))
	for i := range chars {
		char, err := t.pdfium.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: t.handle, Index: i})
		if err != nil {
			return pdfPage{}, err
		}
		chars[i] = rune(min(char.Unicode, unicode.MaxRune))
	}
	if garbled, err := t.garbled(chars); garbled || err != nil {
		return pdfPage{lack: lackEncoding}, err
	}
	t.markCells(chars)
	if text := tidy(chars); text != "" {
		return pdfPage{text: text}, nil
	}
	return pdfPage{lack: lackBlank}, nil
}

// garbled reports whether most of a sample of the page is glyph numbers, which
// PDFium hands out as characters when a font has no map to Unicode.
func (t textPage) garbled(chars []rune) (bool, error) {
	const samples = 100
	seen, bad := 0, 0
	for i := 0; i < len(chars); i += 1 + len(chars)/samples {
		if unicode.IsSpace(chars[i]) {
			continue
		}
		seen++
		// Old TeX fonts have no map either, but number their letters as ASCII does.
		if 'a' <= chars[i] && chars[i] <= 'z' {
			continue
		}
		mapping, err := t.pdfium.FPDFText_HasUnicodeMapError(&requests.FPDFText_HasUnicodeMapError{TextPage: t.handle, Index: i})
		if err != nil {
			return false, err
		}
		if mapping.HasUnicodeMapError || unicode.In(chars[i], unicode.Co, unicode.Cc) {
			bad++
		}
	}
	return bad*2 > seen, nil
}

// markCells keeps a table's shape. A space that is wider than the line is high becomes a tab, and
// a space by which PDFium joined two rows becomes a newline.
func (t textPage) markCells(chars []rune) {
	for i := 1; i < len(chars)-1; i++ {
		if chars[i] != ' ' || unicode.IsSpace(chars[i-1]) || unicode.IsSpace(chars[i+1]) {
			continue
		}
		before, err := t.pdfium.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: t.handle, Index: i - 1})
		if err != nil {
			continue // A character with no box is no column's edge.
		}
		after, err := t.pdfium.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: t.handle, Index: i + 1})
		if err != nil {
			continue
		}
		switch a, b := before.Rect, after.Rect; {
		case b.Right < a.Left && (b.Top+b.Bottom)/2 < a.Bottom:
			chars[i] = '\n'
		case b.Left-a.Right > a.Top-a.Bottom:
			chars[i] = '\t'
		}
	}
}

// lookAlikes undoes a habit of PDF writers: where a font draws a radical and an
// ideograph with one glyph, they record the radical, which no search would
// find. These are the common ones that Unicode normalisation leaves alone.
var lookAlikes = strings.NewReplacer(
	"⺠", "民", "⻄", "西", "⻅", "见", "⻆", "角", "⻉", "贝", "⻋", "车", "⻑", "長", "⻓", "长", "⻔", "门", "⻘", "青",
	"⻙", "韦", "⻚", "页", "⻛", "风", "⻜", "飞", "⻝", "食", "⻢", "马", "⻣", "骨", "⻤", "鬼", "⻥", "鱼", "⻦", "鸟",
	"⻨", "麦", "⻩", "黄", "⻫", "斉", "⻬", "齐", "⻭", "歯", "⻮", "齿", "⻯", "竜", "⻰", "龙", "⻲", "亀", "⻳", "龟",
)

// tidy writes PDFium's characters as plain text.
func tidy(chars []rune) string {
	const lineEndHyphen = 2
	var b strings.Builder
	for i := 0; i < len(chars); i++ {
		c := chars[i]
		if utf16.IsSurrogate(c) && i+1 < len(chars) && utf16.IsSurrogate(chars[i+1]) {
			c = utf16.DecodeRune(c, chars[i+1])
			i++
		}
		switch {
		case c == lineEndHyphen:
			b.WriteByte('-')
		case unicode.Is(unicode.Radical, c), 'ﬀ' <= c && c <= 'ﬆ':
			b.WriteString(norm.NFKC.String(string(c)))
		case printable(c):
			b.WriteRune(c)
		}
	}
	return strings.TrimSpace(lookAlikes.Replace(b.String()))
}

func printable(c rune) bool {
	return c == '\n' || c == '\t' || !unicode.In(c, unicode.Cc, unicode.Noncharacter_Code_Point)
}

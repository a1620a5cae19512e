package document

import (
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
	"golang.org/x/text/unicode/norm"
)

// lineEndHyphen is what PDFium gives for a hyphen at the end of a line.
const lineEndHyphen = 2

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
	gaps, garbled, err := t.identify(chars)
	if garbled || err != nil {
		return pdfPage{lack: lackEncoding}, err
	}
	t.markCells(chars)
	t.markPowers(chars)
	if text := tidy(chars); text != "" {
		return pdfPage{text: text, gaps: gaps}, nil
	}
	return pdfPage{lack: lackBlank}, nil
}

// identify puts unknown in the place of each character that means nothing. When a font has no map to
// Unicode, PDFium hands out its glyph numbers as characters; garbled says that most of the page is those.
func (t textPage) identify(chars []rune) (gaps []gap, garbled bool, err error) {
	var seen, unknowns, unmapped int
	for i, c := range chars {
		if unicode.IsSpace(c) {
			continue
		}
		// Old TeX fonts have no map either, but number their letters as ASCII does.
		if seen++; 'a' <= c && c <= 'z' {
			continue
		}
		mapping, err := t.pdfium.FPDFText_HasUnicodeMapError(&requests.FPDFText_HasUnicodeMapError{TextPage: t.handle, Index: i})
		if err != nil {
			return nil, false, err
		}
		switch {
		case unicode.Is(unicode.Co, c):
			chars[i] = unknown
			if font, err := t.pdfium.FPDFText_GetFontInfo(&requests.FPDFText_GetFontInfo{TextPage: t.handle, Index: i}); err == nil {
				chars[i] = inFont(fontFamily(font.FontName), c)
			}
		case !printable(c) && (c != lineEndHyphen || mapping.HasUnicodeMapError):
			chars[i] = unknown
		case mapping.HasUnicodeMapError && c != unknown:
			unmapped++
		}
		if chars[i] == unknown {
			unknowns++
		}
	}
	if unknowns > 0 {
		gaps = append(gaps, gapUnknown)
	}
	if unmapped > 0 {
		gaps = append(gaps, gapUnmapped)
	}
	return gaps, (unknowns+unmapped)*2 > seen, nil
}

// box is where a character's line is. One that has no box, as a space that PDFium added, gives false.
func (t textPage) box(i int) (structs.FPDF_FS_RECTF, bool) {
	box, err := t.pdfium.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: t.handle, Index: i})
	if err != nil {
		return structs.FPDF_FS_RECTF{}, false
	}
	return box.Rect, true
}

// markPowers raises the small digits that stand high after a number, so that 10⁶ does not read as 106.
func (t textPage) markPowers(chars []rune) {
	for base := range len(chars) - 1 {
		if chars[base] < '0' || chars[base] > '9' || !strings.ContainsRune(onTheLine, chars[base+1]) {
			continue
		}
		a, ok := t.box(base)
		height := a.Top - a.Bottom
		for i := base + 1; ok && i < len(chars) && strings.ContainsRune(onTheLine, chars[i]); i++ {
			b, ok := t.box(i)
			if !ok || b.Top-b.Bottom > 0.9*height || b.Bottom < a.Bottom+0.2*height || b.Bottom > a.Top || b.Left < a.Left {
				break
			}
			chars[i], _ = utf8.DecodeRuneInString(raised(string(chars[i])))
		}
	}
}

// markCells keeps a table's shape. A space that is wider than the line is high becomes a tab, and
// a space by which PDFium joined two rows becomes a newline.
func (t textPage) markCells(chars []rune) {
	for i := 1; i < len(chars)-1; i++ {
		if chars[i] != ' ' || unicode.IsSpace(chars[i-1]) || unicode.IsSpace(chars[i+1]) {
			continue
		}
		a, hasBefore := t.box(i - 1)
		b, hasAfter := t.box(i + 1)
		switch {
		case !hasBefore || !hasAfter: // A character with no box is no column's edge.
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

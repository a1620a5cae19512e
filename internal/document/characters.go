package document

import (
	"strings"
	"unicode"
)

// unknown stands for a character that is drawn, but whose meaning the file does not give.
const unknown = '\uFFFD'

// A symbol font draws other signs at the codes of letters: "m" in Symbol is µ. Files give such a
// code as it is, or moved up into the private use area by symbolShift.
const symbolShift = 0xF000

// Adobe's Symbol encoding, from the codes 0x20 and 0xA0 on. The pieces of tall brackets are unknown.
var (
	symbolLow  = []rune(" !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼")
	symbolHigh = []rune("€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑")
)

// dingbats are the bullets, ticks and boxes of the picture fonts. Their other signs are unknown.
var dingbats = map[string]map[rune]rune{
	"wingdings": {' ': ' ', 0x4A: '☺', 0x4C: '☹', 0x6C: '●', 0x6E: '■', 0x6F: '☐', 0x71: '☐', 0x76: '❖', 0x78: '☒', 0x9F: '•', 0xA7: '▪', 0xA8: '☐',
		0xD8: '➢', 0xDF: '←', 0xE0: '→', 0xFB: '✗', 0xFC: '✓', 0xFD: '☒', 0xFE: '☑'},
	"wingdings2": {' ': ' ', 0x4F: '✗', 0x50: '✓', 0x52: '☑', 0x54: '☒', 0xA3: '☐'},
	"wingdings3": {' ': ' '},
	"webdings":   {' ': ' '},
}

// fontFamily makes one name of "Wingdings 2", "ABCDEF+Wingdings2" and "Wingdings2-Regular".
func fontFamily(font string) string {
	font, _, _ = strings.Cut(font[strings.IndexByte(font, '+')+1:], "-")
	return strings.TrimSuffix(strings.ToLower(strings.ReplaceAll(font, " ", "")), "mt")
}

// inFont returns the character that a font draws for c, or unknown.
func inFont(family string, c rune) rune {
	code := c
	if symbolShift <= c && c <= symbolShift+0xFF {
		code -= symbolShift
	}
	signs, pictures := dingbats[family]
	switch {
	case code < ' ' && code == c:
		return c
	case code > 0xFF || family != "symbol" && !pictures:
		if !unicode.Is(unicode.Co, c) {
			return c
		}
	case pictures:
		if sign, known := signs[code]; known {
			return sign
		}
	case ' ' <= code && int(code-' ') < len(symbolLow):
		return symbolLow[code-' ']
	case 0xA0 <= code && int(code-0xA0) < len(symbolHigh):
		return symbolHigh[code-0xA0]
	}
	return unknown
}

// The characters that Unicode has above and below the line, each in the order of onTheLine.
const (
	onTheLine    = "0123456789+-−"
	superscripts = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻"
	subscripts   = "₀₁₂₃₄₅₆₇₈₉₊₋₋"
)

// raised writes a superscript, so that 10⁶ does not read as 106: with Unicode's own signs, else as ^(text).
func raised(text string) string { return offTheLine(text, superscripts, "^") }

// lowered is raised for a subscript.
func lowered(text string) string { return offTheLine(text, subscripts, "_") }

func offTheLine(text, signs, mark string) string {
	if strings.Trim(text, " ®™©") == "" {
		return text
	}
	if strings.Trim(text, onTheLine+" ") != "" {
		return mark + "(" + text + ")"
	}
	for i, c := range []rune(onTheLine) {
		text = strings.ReplaceAll(text, string(c), string([]rune(signs)[i]))
	}
	return text
}

package document

import (
	"context"
	"encoding/xml"
	"regexp"
	"strconv"
	"strings"
)

// Word splits a word into runs at will, so a struck-out 100 may be the runs "1" and "00". Each run's
// text is put between marks, and joinStretches makes one stretch of neighbours that are alike. The
// marks are control characters, which XML cannot hold.
const (
	struckFrom, struckTo   = "\x01", "\x02"
	raisedFrom, raisedTo   = "\x03", "\x04"
	loweredFrom, loweredTo = "\x05", "\x06"
)

var (
	strikes     = strings.NewReplacer(struckTo+struckFrom, "", struckFrom, "~~", struckTo, "~~")
	neighbours  = strings.NewReplacer(raisedTo+raisedFrom, "", loweredTo+loweredFrom, "")
	offLineText = regexp.MustCompile("[" + raisedFrom + loweredFrom + "][^" + raisedTo + loweredTo + "]*[" + raisedTo + loweredTo + "]")
)

func joinStretches(text string) string {
	return offLineText.ReplaceAllStringFunc(neighbours.Replace(strikes.Replace(text)), func(stretch string) string {
		inner := stretch[1 : len(stretch)-1]
		if strings.HasPrefix(stretch, raisedFrom) {
			return raised(inner)
		}
		return lowered(inner)
	})
}

// characters are the empty elements that stand for one.
var characters = map[string]string{"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}

// run writes a stretch of text that has one formatting.
func (w *wordReader) run(ctx context.Context, out *strings.Builder) {
	format := properties{}
	style := w.runStyle(format, w.paragraphStyle)
	var visit func(xml.StartElement)
	visit = func(child xml.StartElement) {
		switch name := child.Name.Local; {
		case name == "rPr":
			w.properties(ctx, format)
			style = w.runStyle(format, w.paragraphStyle)
		case style.hidden:
			w.skip(ctx)
		case name == "t":
			var text strings.Builder
			w.children(ctx, &text, func(xml.StartElement) { w.skip(ctx) })
			w.write(out, text.String(), style)
		case name == "sym":
			w.skip(ctx)
			sign := style
			sign.font = attribute(child, "font")
			code, err := strconv.ParseUint(attribute(child, "char"), 16, 16)
			if err != nil {
				code = unknown
			}
			w.write(out, string(rune(code)), sign)
		case name == "AlternateContent":
			w.firstAlternative(ctx, out, visit)
		default:
			out.WriteString(characters[name])
			w.element(ctx, child, out)
		}
	}
	w.children(ctx, nil, visit)
}

func (w *wordReader) write(out *strings.Builder, text string, style runStyle) {
	family := fontFamily(style.font)
	text = strings.Map(func(c rune) rune {
		if !printable(c) {
			return -1
		}
		return inFont(family, c)
	}, text)
	if strings.ContainsRune(text, unknown) {
		w.note(noteUnknown)
	}
	if strings.TrimSpace(text) != "" {
		w.hasText = true
		switch style.script {
		case "superscript":
			text = raisedFrom + text + raisedTo
		case "subscript":
			text = loweredFrom + text + loweredTo
		}
		if style.struck {
			w.note(noteStruck)
			text = struckFrom + text + struckTo
		}
	}
	out.WriteString(text)
}

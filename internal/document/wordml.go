package document

import (
	"archive/zip"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxDepth = 200
	// maxTokenBytes bounds one tag or run of text, which the decoder holds whole.
	maxTokenBytes = 16 << 20
	// maxColumns is Word's own limit on a table.
	maxColumns = 63
)

var headingStyle = regexp.MustCompile(`^(?i:heading) ?([1-6])$`)

// wordReader turns WordprocessingML into text. It goes by local names, which
// the strict and the transitional schema share.
type wordReader struct {
	// revised is set once a tracked change has been seen.
	revised bool

	input   io.LimitedReader
	decoder *xml.Decoder
	depth   int
	// err is the first failure in a part; after it, every element is empty.
	err error
}

// properties is what matters of a paragraph's, run's, row's or cell's formatting.
type properties struct {
	prefix          string
	hidden, deleted bool
	span            int
}

func (w *wordReader) read(ctx context.Context, part *zip.File) (string, error) {
	content, err := part.Open()
	if err != nil {
		return "", errDamagedDOCX
	}
	defer func() { _ = content.Close() }()
	// A part is UTF-8, or UTF-16 with a byte order mark.
	w.input = io.LimitedReader{R: transform.NewReader(content, unicode.BOMOverride(transform.Nop)), N: maxTokenBytes}
	w.decoder = xml.NewDecoder(&w.input)
	w.decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }

	var text strings.Builder
	w.children(ctx, nil, func(root xml.StartElement) { w.element(ctx, root, &text) })
	return strings.TrimSpace(strings.Map(func(c rune) rune {
		if printable(c) {
			return c
		}
		return -1
	}, text.String())), w.err
}

// children calls visit, which must read the child to its end, for each child of
// the open element. Character data goes to text, if that is not nil.
func (w *wordReader) children(ctx context.Context, text *strings.Builder, visit func(xml.StartElement)) {
	w.depth++
	defer func() { w.depth-- }()
	for w.err == nil {
		w.input.N = maxTokenBytes
		token, err := w.decoder.Token()
		switch {
		case ctx.Err() != nil:
			w.err = context.Cause(ctx)
		case errors.Is(err, io.EOF) && w.depth == 1:
			return
		case err != nil || w.depth > maxDepth:
			w.err = errDamagedDOCX
		}
		switch token := token.(type) {
		case xml.StartElement:
			visit(token)
		case xml.EndElement:
			return
		case xml.CharData:
			if text != nil {
				text.Write(token)
			}
		}
	}
}

func (w *wordReader) skip(ctx context.Context) {
	w.children(ctx, nil, func(xml.StartElement) { w.skip(ctx) })
}

// inside writes the text of the open element's children.
func (w *wordReader) inside(ctx context.Context, out *strings.Builder) {
	w.children(ctx, nil, func(child xml.StartElement) { w.element(ctx, child, out) })
}

// characters are the empty elements that stand for one.
var characters = map[string]string{"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}

func (w *wordReader) element(ctx context.Context, start xml.StartElement, out *strings.Builder) {
	switch name := start.Name.Local; name {
	case "t":
		w.children(ctx, out, func(xml.StartElement) { w.skip(ctx) })
	case "r":
		if text, format := w.formatted(ctx, "rPr"); !format.hidden {
			out.WriteString(text)
		}
	case "p":
		w.paragraph(ctx, out)
	case "tr":
		w.row(ctx, out)
	case "ins", "moveTo":
		w.revised = true
		w.inside(ctx, out)
	case "del", "moveFrom":
		w.revised = true
		w.skip(ctx)
	case "Fallback", "rt":
		// A second copy of a text box for old readers, and a ruby's reading aid.
		w.skip(ctx)
	case "txbxContent":
		out.WriteString("\n")
		w.inside(ctx, out)
	case "footnoteReference", "endnoteReference":
		out.WriteString("[" + strings.TrimSuffix(name, "Reference") + " " + attribute(start, "id") + "]")
		w.skip(ctx)
	case "footnote", "endnote":
		var note strings.Builder
		w.inside(ctx, &note)
		if text := strings.TrimSpace(note.String()); text != "" {
			out.WriteString(attribute(start, "id") + ": " + text + "\n")
		}
	default:
		out.WriteString(characters[name])
		w.inside(ctx, out)
	}
}

// formatted reads an element whose properties are in its child of that name.
func (w *wordReader) formatted(ctx context.Context, propertiesName string) (string, properties) {
	var text strings.Builder
	var format properties
	w.children(ctx, nil, func(child xml.StartElement) {
		if child.Name.Local == propertiesName {
			w.properties(ctx, &format)
		} else {
			w.element(ctx, child, &text)
		}
	})
	return text.String(), format
}

func (w *wordReader) properties(ctx context.Context, format *properties) {
	w.children(ctx, nil, func(child xml.StartElement) {
		name, value := child.Name.Local, attribute(child, "val")
		switch name {
		case "pStyle":
			if level := headingStyle.FindStringSubmatch(value); level != nil {
				format.prefix = strings.Repeat("#", int(level[1][0]-'0')) + " "
			}
		case "numId":
			if format.prefix == "" && value != "0" {
				format.prefix = "- "
			}
		case "vanish":
			format.hidden = value != "0" && value != "false" && value != "off"
		case "del", "moveFrom", "cellDel":
			format.deleted, w.revised = true, true
		case "gridSpan":
			format.span, _ = strconv.Atoi(value)
		}
		if strings.HasSuffix(name, "Change") {
			w.skip(ctx) // It holds the formatting from before a tracked change.
		} else {
			w.properties(ctx, format)
		}
	})
}

func (w *wordReader) paragraph(ctx context.Context, out *strings.Builder) {
	text, format := w.formatted(ctx, "pPr")
	switch {
	case format.deleted:
		// Only the paragraph's end was deleted, which joins it to the next.
		out.WriteString(text)
	case strings.TrimSpace(text) != "":
		out.WriteString(format.prefix + text + "\n")
	case out.Len() > 0 && !strings.HasSuffix(out.String(), "\n"):
		out.WriteString("\n")
	}
}

// row writes a table's row as one line, with a cell for each column.
func (w *wordReader) row(ctx context.Context, out *strings.Builder) {
	var cells []string
	var format properties
	var visit func(xml.StartElement)
	visit = func(child xml.StartElement) {
		switch child.Name.Local {
		case "trPr":
			w.properties(ctx, &format)
		case "tc":
			text, cell := w.formatted(ctx, "tcPr")
			if !cell.deleted {
				cells = append(cells, strings.Join(strings.Fields(text), " "))
			}
			for i := 1; i < cell.span && len(cells) < maxColumns; i++ {
				cells = append(cells, "")
			}
		default:
			// A content control may wrap a cell.
			w.children(ctx, nil, visit)
		}
	}
	w.children(ctx, nil, visit)
	if !format.deleted && strings.Join(cells, "") != "" {
		out.WriteString(strings.Join(cells, " | ") + "\n")
	}
}

func attribute(element xml.StartElement, name string) string {
	for _, attr := range element.Attr {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}

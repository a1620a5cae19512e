package document

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"slices"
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

// What a reply's hint says of a DOCX, where its text is not all that Word shows.
const (
	noteRevised  = "the document has tracked changes, and reads as if all were accepted"
	noteStruck   = "text between ~~ is struck out"
	noteNumbers  = "the numbers of list items and headings are left out"
	noteUnknown  = "each � is a symbol that could not be read"
	noteNotRead  = "pictures, charts and embedded files are not read, and are marked where they stand"
	notePartLost = "a part of the file is missing or damaged, so notes, headers or styles may be left out"
)

// wordReader turns WordprocessingML into text. It goes by local names, which
// the strict and the transitional schema share.
type wordReader struct {
	definitions
	// notes are the constants above that apply, in the order in which they were met.
	notes []string
	// hasText is set by the first character of text, and not by a mark such as "[picture]".
	hasText bool
	// paragraphStyle is the id of the open paragraph's style.
	paragraphStyle string

	input   io.LimitedReader
	decoder *xml.Decoder
	depth   int
	// err is the first failure in a part; after it, every element is empty.
	err error
}

func newWordReader() *wordReader {
	return &wordReader{definitions: definitions{styles: map[string]properties{}, lists: map[string]string{}, numbered: map[listLevel]bool{}}}
}

func (w *wordReader) note(note string) {
	if !slices.Contains(w.notes, note) {
		w.notes = append(w.notes, note)
	}
}

// walk calls visit for the root element of a part.
func (w *wordReader) walk(ctx context.Context, part *zip.File, visit func(xml.StartElement)) error {
	content, err := part.Open()
	if err != nil {
		return errDamagedDOCX
	}
	defer func() { _ = content.Close() }()
	w.input = io.LimitedReader{R: asUTF8(content), N: maxTokenBytes}
	w.decoder = newXMLDecoder(&w.input)
	w.children(ctx, nil, visit)
	return w.err
}

// asUTF8 decodes a part, which is UTF-8, or UTF-16 with a byte order mark.
func asUTF8(part io.Reader) io.Reader {
	return transform.NewReader(part, unicode.BOMOverride(transform.Nop))
}

// newXMLDecoder reads what asUTF8 gives, whichever encoding its first line names.
func newXMLDecoder(input io.Reader) *xml.Decoder {
	decoder := xml.NewDecoder(input)
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	return decoder
}

func (w *wordReader) read(ctx context.Context, part *zip.File) (string, error) {
	var text strings.Builder
	err := w.walk(ctx, part, func(root xml.StartElement) { w.element(ctx, root, &text) })
	return strings.TrimSpace(strings.Map(func(c rune) rune {
		if printable(c) {
			return c
		}
		return -1
	}, joinStretches(text.String()))), err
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

// unread names the elements that show something which is not read.
var unread = map[string]string{
	"pic": "picture", "imagedata": "picture", "contentPart": "drawing", "chart": "chart", "relIds": "diagram",
	"object": "embedded object", "altChunk": "embedded document", "subDoc": "linked document",
}

func (w *wordReader) element(ctx context.Context, start xml.StartElement, out *strings.Builder) {
	switch name := start.Name.Local; name {
	case "r":
		w.run(ctx, out)
	case "p":
		w.paragraph(ctx, out)
	case "tr":
		w.row(ctx, out)
	case "ins", "moveTo":
		w.note(noteRevised)
		w.inside(ctx, out)
	case "del", "moveFrom":
		w.note(noteRevised)
		w.skip(ctx)
	case "rt":
		w.skip(ctx) // A ruby's reading aid.
	case "AlternateContent":
		w.firstAlternative(ctx, out, func(child xml.StartElement) { w.element(ctx, child, out) })
	case "txbxContent":
		out.WriteString("\n")
		w.inside(ctx, out)
	case "checkBox", "ddList":
		w.formField(ctx, name, out)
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
		w.other(ctx, name, out)
	}
}

// firstAlternative visits the content of the open element's children, until one has written something. Each
// holds the same thing, for readers of different ages: a text box is in both, and an emoji only in the last.
func (w *wordReader) firstAlternative(ctx context.Context, out *strings.Builder, visit func(xml.StartElement)) {
	before := out.Len()
	w.children(ctx, nil, func(xml.StartElement) {
		if out.Len() == before {
			w.children(ctx, nil, visit)
		} else {
			w.skip(ctx)
		}
	})
}

func (w *wordReader) other(ctx context.Context, name string, out *strings.Builder) {
	if write, isFormula := formulas[name]; isFormula {
		out.WriteString(write(w.formula(ctx, name)))
	} else if what, isUnread := unread[name]; isUnread {
		w.note(noteNotRead)
		w.skip(ctx)
		out.WriteString("[" + what + "]")
		if strings.HasSuffix(what, "document") {
			out.WriteString("\n") // It stands between paragraphs.
		}
	} else {
		w.inside(ctx, out)
	}
}

// formField writes the state of an old kind of checkbox or dropdown, which has no text of its own.
func (w *wordReader) formField(ctx context.Context, kind string, out *strings.Builder) {
	state := properties{}
	var choices []string
	w.children(ctx, nil, func(child xml.StartElement) {
		switch name, value := child.Name.Local, attribute(child, "val"); name {
		case "listEntry":
			choices = append(choices, value)
		case "checked", "result", "default":
			state[name] = value
		}
		w.skip(ctx)
	})
	decides := "default"
	for _, name := range []string{"checked", "result"} {
		if _, set := state[name]; set {
			decides = name
		}
	}
	switch chosen := state.number(decides); {
	case kind == "checkBox" && state.on(decides):
		out.WriteString("☒")
	case kind == "checkBox":
		out.WriteString("☐")
	case 0 <= chosen && chosen < len(choices):
		out.WriteString(choices[chosen])
	}
	w.hasText = true
}

// formatted reads an element whose properties are in its child of that name. If it is not nil,
// known is told of them before the content is read.
func (w *wordReader) formatted(ctx context.Context, propertiesName string, known func(properties)) (string, properties) {
	var text strings.Builder
	format := properties{}
	w.children(ctx, nil, func(child xml.StartElement) {
		if child.Name.Local != propertiesName {
			w.element(ctx, child, &text)
		} else if w.properties(ctx, format); known != nil {
			known(format)
		}
	})
	return text.String(), format
}

func (w *wordReader) paragraph(ctx context.Context, out *strings.Builder) {
	// A text box has paragraphs inside a paragraph.
	defer func(outer string) { w.paragraphStyle = outer }(w.paragraphStyle)
	w.paragraphStyle = w.defaultStyle
	text, format := w.formatted(ctx, "pPr", func(format properties) { w.paragraphStyle = cmp.Or(format["pStyle"], w.defaultStyle) })
	switch {
	case format.deleted():
		// Only the paragraph's end was deleted, which joins it to the next.
		out.WriteString(text)
	case strings.TrimSpace(text) != "":
		prefix, numbered := w.prefix(format, w.paragraphStyle)
		if numbered {
			w.note(noteNumbers)
		}
		out.WriteString(prefix + text + "\n")
	case out.Len() > 0 && !strings.HasSuffix(out.String(), "\n"):
		out.WriteString("\n")
	}
}

// row writes a table's row as one line, with a cell for each column.
func (w *wordReader) row(ctx context.Context, out *strings.Builder) {
	var cells []string
	skipColumns := func(count int) {
		for ; count > 0 && len(cells) < maxColumns; count-- {
			cells = append(cells, "")
		}
	}
	format := properties{}
	var visit func(xml.StartElement)
	visit = func(child xml.StartElement) {
		switch child.Name.Local {
		case "trPr":
			w.properties(ctx, format)
			skipColumns(format.number("gridBefore"))
		case "tc":
			text, cell := w.formatted(ctx, "tcPr", nil)
			if !cell.deleted() {
				// A bar of the cell's own, or of a table inside it, would push the rest a column on.
				cells = append(cells, strings.ReplaceAll(strings.Join(strings.Fields(text), " "), "|", `\|`))
			}
			skipColumns(cell.number("gridSpan") - 1)
		default:
			// A content control may wrap a cell.
			w.children(ctx, nil, visit)
		}
	}
	w.children(ctx, nil, visit)
	if !format.deleted() && strings.Join(cells, "") != "" {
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

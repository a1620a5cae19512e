package sheet

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// record is a line of CSV, or several if a quoted value holds a line break.
type record struct {
	line  int
	cells []string
}

// dialect is how a file separates its values.
type dialect struct {
	comma rune
	// spaced is for a file typed as "name, email". In any other a space is part of the value.
	spaced bool
}

// separatorLine is how Excel is told the separator: a first line such as sep=;
var separatorLine = regexp.MustCompile(`(?i)^"?sep=([,;\t|])"?[,;\t| ]*\r?\n`)

func (s *Sheet) parseCSV(text string) error {
	if !strings.Contains(text, "\n") { // Excel's "CSV (Macintosh)" ends its lines with CR alone.
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	separators := ",;\t|"
	if m := separatorLine.FindStringSubmatch(text); m != nil {
		separators, text = m[1], "\n"+text[len(m[0]):] // An empty line keeps the numbers of the rest.
	}
	records, err := dialectOf(text, separators).read(text, maxRows+2)
	if err != nil || len(records) == 0 {
		return err
	}
	header, rows := records[0], records[1:]
	if err := s.readHeader(header); err != nil {
		return err
	}
	// Some programs end every row with a separator. If only some rows are longer, a value has
	// a comma in it, and those after it have moved to the wrong columns.
	alike := !slices.ContainsFunc(rows, func(r record) bool { return len(r.cells) != len(rows[0].cells) })
	for _, row := range rows {
		cells, err := header.name(row, alike)
		if err == nil {
			err = s.addRow(cells, row.line)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// dialectOf takes the separator that gives the header and the first row the most columns in common.
// The header alone would not do for: Size, colour, fit;Price
func dialectOf(text, separators string) dialect {
	var best dialect
	var bestWidths []int
	for _, comma := range separators {
		// With spaced, `a, "b"` is no error. A tab would itself be trimmed as a space.
		records, _ := dialect{comma, comma != '\t'}.read(text, 2)
		widths := []int{0, 0} // in common, and of the header
		if len(records) > 0 {
			widths[1] = len(records[0].cells)
			widths[0] = min(widths[1], len(records[len(records)-1].cells))
		}
		if slices.Compare(widths, bestWidths) > 0 {
			best, bestWidths = dialect{comma: comma}, widths
		}
	}
	if best.comma != '\t' {
		header, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
		spaces := strings.Count(header, string(best.comma)+" ")
		best.spaced = spaces > 0 && spaces == strings.Count(header, string(best.comma))
	}
	return best
}

// read returns up to limit records that are not empty. With an error it returns those before it.
func (d dialect) read(text string, limit int) (records []record, _ error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.TrimLeadingSpace, reader.FieldsPerRecord = d.comma, d.spaced, -1
	for len(records) < limit {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if broken, ok := errors.AsType[*csv.ParseError](err); ok {
			return records, fmt.Errorf(`line %d: a quotation mark is not closed, or stands inside a value; quote the whole value and double the mark, as in "a 5"" disk"`, broken.StartLine)
		} else if err != nil {
			return records, err
		}
		if line, _ := reader.FieldPos(0); slices.ContainsFunc(cells, filled) {
			records = append(records, record{line, cells})
		}
	}
	return records, nil
}

func filled(cell string) bool { return strings.TrimSpace(cell) != "" }

// readHeader also trims the names in header.
func (s *Sheet) readHeader(header record) error {
	s.Line = header.line
	for i, name := range header.cells {
		name = strings.Join(strings.Fields(name), " ")
		if header.cells[i] = name; name == "" {
			continue
		}
		if first := s.Column(name); first != "" {
			return sameColumn(header.line, first, name)
		}
		if err := s.addColumn(name, header.line); err != nil {
			return err
		}
	}
	return nil
}

// name gives each of a row's values the name of its column. With mayBeLonger, the row may end in empty cells that the header lacks.
func (r record) name(row record, mayBeLonger bool) (map[string]string, error) {
	advice := "put quotation marks around a value that holds the separator"
	if len(row.cells) < len(r.cells) {
		advice = "give each column a value, even an empty one"
	} else if len(slices.DeleteFunc(slices.Clone(r.cells), func(name string) bool { return name == "" })) == 1 {
		advice += ", and remove any title above the header"
	}
	ragged := fmt.Errorf("line %d: the row has %d values, but the header on line %d has %d; %s", row.line, len(row.cells), r.line, len(r.cells), advice)
	shared := min(len(r.cells), len(row.cells))
	if slices.ContainsFunc(slices.Concat(r.cells[shared:], row.cells[shared:]), filled) || len(row.cells) > shared && !mayBeLonger {
		return nil, ragged
	}
	cells, repeats := map[string]string{}, 0
	for i, name := range r.cells[:shared] {
		switch value := row.cells[i]; {
		case name != "":
			if cells[name] = value; strings.TrimSpace(value) == name {
				repeats++
			}
		case filled(value) && i > 0: // pandas and R number the rows in a first column that has no name.
			return nil, fmt.Errorf("line %d: column %d has a value, but no name in the header on line %d; name it, and remove any title above the header", row.line, i+1, r.line)
		}
	}
	if repeats > 1 && repeats == len(cells) {
		return nil, fmt.Errorf("line %d: the header stands here a second time; remove this line", row.line)
	}
	return cells, nil
}

package sheet

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"tabproof/internal/jsonfile"
)

const jsonShape = `give a list with an object for each run, such as [{"EMAIL": "ann@example.com"}]`

// parseJSON goes token by token, since a map would lose the order of the columns and the line of each row.
func (s *Sheet) parseJSON(text []byte) error {
	if err := jsonfile.CheckSyntax(text); err != nil {
		return fmt.Errorf("%w; %s", err, jsonShape)
	}
	r := jsonReader{Decoder: json.NewDecoder(bytes.NewReader(text)), text: text}
	r.UseNumber() // 1.50 and 12345678901234567890 are typed as they are written.
	if r.next() != json.Delim('[') {
		return fmt.Errorf("line %d: this is not a list; %s", r.line(), jsonShape)
	}
	for r.More() {
		if r.next() != json.Delim('{') {
			return fmt.Errorf("line %d: this row is not an object; %s", r.line(), jsonShape)
		}
		line := r.line()
		cells, err := s.readObject(&r)
		if err == nil && len(cells) > 0 {
			err = s.addRow(cells, line)
			s.Line = s.Rows[0].Line
		}
		if err != nil {
			return err
		}
	}
	return r.err
}

func (s *Sheet) readObject(r *jsonReader) (map[string]string, error) {
	cells, spelt := map[string]string{}, map[string]string{}
	for r.More() {
		name, value := strings.TrimSpace(fmt.Sprint(r.next())), r.next()
		if _, nested := value.(json.Delim); nested {
			return nil, fmt.Errorf("line %d: %.40q holds a list or an object; give a string, a number, true or false", r.line(), name)
		}
		if name == "" {
			return nil, fmt.Errorf("line %d: a value has no name; name it, or remove it", r.line())
		}
		if s.Column(name) == "" {
			if err := s.addColumn(name, r.line()); err != nil {
				return nil, err
			}
		}
		column := s.Column(name)
		if first, twice := spelt[column]; twice {
			return nil, sameColumn(r.line(), first, name)
		}
		if spelt[column] = name; value != nil {
			cells[column] = fmt.Sprint(value)
		}
	}
	r.next()
	return cells, r.err
}

// jsonReader reads JSON whose syntax has been checked.
type jsonReader struct {
	*json.Decoder
	text []byte
	err  error
}

func (r *jsonReader) next() json.Token {
	token, err := r.Token()
	r.err = errors.Join(r.err, err)
	return token
}

// line is that of the last token.
func (r *jsonReader) line() int { return bytes.Count(r.text[:r.InputOffset()], []byte("\n")) + 1 }

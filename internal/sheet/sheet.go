// Package sheet reads a data file: rows of named values, as CSV that a spreadsheet has saved, or as JSON.
package sheet

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"tabproof/internal/jsonfile"
	"tabproof/verify"
)

// Limits on one file.
const (
	maxBytes   = 4 << 20
	maxRows    = 1000
	maxColumns = 200
)

// Sheet is a data file that has at least one row.
type Sheet struct {
	File string
	// Columns are the names as the file spells them. No two have the same Key.
	Columns []string
	// Line is that of the header or, in JSON, of the first row.
	Line int
	Rows []Row
}

// Row is one row that is not empty.
type Row struct {
	// Number counts the rows from 1, and Line is where in the file this one starts.
	Number, Line int
	// Cells go by the names in Columns. Only a row of JSON can lack one.
	Cells map[string]string
}

// Key is what two names share if they mean one column: "First name", FIRST_NAME and firstName.
func Key(name string) string {
	key := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
	if key == "" {
		return name // such as "#"
	}
	return key
}

// Column returns the file's spelling of a column's name, or "" if it has no such column.
func (s *Sheet) Column(name string) string {
	key := Key(name)
	if i := slices.IndexFunc(s.Columns, func(column string) bool { return Key(column) == key }); i >= 0 {
		return s.Columns[i]
	}
	return ""
}

// Read reads a data file. Its error is a *verify.Error with the file, the line
// and the cause. It quotes no value, since any may be a password.
func Read(path string) (*Sheet, error) {
	s := &Sheet{File: path}
	data, err := jsonfile.ReadBytes(path, maxBytes)
	if err == nil {
		err = s.parse(data)
	}
	if err != nil {
		return nil, verify.Errorf(verify.BadArgument, "%s: %v", path, err)
	}
	return s, nil
}

func (s *Sheet) parse(data []byte) error {
	// .xlsx, .ods and .numbers are ZIP files, and .xls is an OLE file.
	if bytes.HasPrefix(data, []byte("PK\x03\x04")) || bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")) {
		return errors.New(`it is a workbook, such as .xlsx, and not text; save the sheet as "CSV UTF-8"`)
	}
	text, err := jsonfile.ToUTF8(data)
	switch start := bytes.TrimSpace(text); {
	case err != nil:
		return err
	case len(start) == 0:
		return errors.New("it is empty; give a line of column names, and then a line for each run")
	case strings.EqualFold(filepath.Ext(s.File), ".json"), bytes.HasPrefix(start, []byte(`{"`)), strings.ContainsRune("[{", rune(start[0])) && json.Valid(start):
		err = s.parseJSON(text)
	default:
		err = s.parseCSV(string(text))
	}
	if err == nil && len(s.Rows) == 0 {
		return fmt.Errorf("line %d: no row of values follows; give one for each run", max(s.Line, 1))
	}
	return err
}

func (s *Sheet) addColumn(name string, line int) error {
	if len(s.Columns) == maxColumns {
		return fmt.Errorf("line %d: there are more than %d columns, which is the limit; remove those that no flow uses", line, maxColumns)
	}
	s.Columns = append(s.Columns, name)
	return nil
}

func (s *Sheet) addRow(cells map[string]string, line int) error {
	if len(s.Rows) == maxRows {
		return fmt.Errorf("line %d: there are more than %d rows, which is the limit; split the file", line, maxRows)
	}
	s.Rows = append(s.Rows, Row{Number: len(s.Rows) + 1, Line: line, Cells: cells})
	return nil
}

func sameColumn(line int, first, second string) error {
	return fmt.Errorf("line %d: %.40q and %.40q name the same column; keep one", line, first, second)
}

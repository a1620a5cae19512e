package sheet

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

// read gives a file's rows as "LINE:value|value", or its error.
func read(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := Read(path)
	if err != nil {
		return strings.TrimPrefix(err.Error(), filepath.Dir(path)+string(filepath.Separator))
	}
	var rows []string
	for _, row := range s.Rows {
		rows = append(rows, fmt.Sprintf("%d:%s|%s", row.Line, row.Cells[s.Column("FIRST_NAME")], row.Cells[s.Column("QTY")]))
	}
	return strings.Join(rows, " ")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, c := range []struct{ name, content, want string }{
		{"a.csv", "first_name,qty\nZoë,007", "2:Zoë|007"},
		{"a.csv", "\ufeff First Name ;QTY\r\nAnn;1,5\r\n", "2:Ann|1,5"},
		{"a.csv", "firstName,qty\rAnn,1\rBo,2\r", "2:Ann|1 3:Bo|2"},
		{"a.txt", "first name\tnote\tqty\nAnn, Jr\t\t1\n", "2:Ann, Jr|1"},
		{"a.csv", "sep=;\r\nfirst_name\r\nAnn, Jr\r\n", "3:Ann, Jr|"},
		{"a.csv", "Size, colour, fit;qty\nL;2\n", "2:|2"},
		{"a.csv", "\n,,,\n,first_name,,qty,\n,Ann,,1,\n,,,,\n  \n,Bo,,,\n", "4:Ann|1 7:Bo|"},
		{"a.csv", ",first_name,qty\n0,Ann,1\n", "2:Ann|1"},
		{"a.csv", "first_name,qty\nAnn,1,\nBo,2,\n", "2:Ann|1 3:Bo|2"},
		{"a.csv", "first_name,qty\r\n\"Ann\r\n\"\"B\"\"\",1\r\nBo,2\r\n", "2:Ann\n\"B\"|1 4:Bo|2"},
		{"a.csv", "qty, first_name\n1, \"Ann, Jr\"\n", "2:Ann, Jr|1"},
		{"a.csv", "qty,first_name\n1, Ann \n", "2: Ann |1"},
		{"a.json", "[\n{\"first_name\":true,\"qty\":1.50},\n{},\n{\"QTY\":12345678901234567890,\"first_name\":null}]", "2:true|1.50 4:|12345678901234567890"},
		{"stdin", `[{"qty":1e3}]`, "1:|1e3"},
	} {
		if got := read(t, c.name, c.content); got != c.want {
			t.Errorf("%q gave %q, want %q", c.content, got, c.want)
		}
	}
}

func TestBadFilesNameTheLineAndTheCause(t *testing.T) {
	var wide []string
	for i := range maxColumns + 1 {
		wide = append(wide, fmt.Sprint("c", i))
	}
	for _, c := range []struct{ name, content, want string }{
		{"a.csv", " \n", "a.csv: it is empty"},
		{"a.csv", "a,b\n,\n", "a.csv: line 1: no row of values follows"},
		{"a.csv", "a,b\n1,2\n1\n", "a.csv: line 3: the row has 1 values, but the header on line 1 has 2"},
		{"a.csv", "a,b\n1,2\n1,5,\n", "a.csv: line 3: the row has 3 values"},
		{"a.csv", "Users\na,b\n1,2\n", "remove any title above the header"},
		{"a.csv", "Users,\na,b\n1,2\n", "a.csv: line 2: column 2 has a value, but no name"},
		{"a.csv", "E-mail,email\n1,2\n", `a.csv: line 1: "E-mail" and "email" name the same column`},
		{"a.csv", "a,b\n1,2\na,b\n", "a.csv: line 3: the header stands here a second time"},
		{"a.csv", "a,b\n1,\"2\n3,4\n", "a.csv: line 2: a quotation mark is not closed"},
		{"a.csv", "a\nZo\xeb\n", "a.csv: line 2, column 3: this is not UTF-8"},
		{"a.csv", "PK\x03\x04\x14\x00", "a.csv: it is a workbook"},
		{"a.csv", "a\n" + strings.Repeat("1\n", maxRows+1), "a.csv: line 1002: there are more than 1000 rows"},
		{"a.csv", strings.Join(wide, ","), "a.csv: line 1: there are more than 200 columns"},
		{"a.csv", strings.Repeat("a", maxBytes+1), "a.csv: it is larger than the limit of 4 MiB"},
		{"a.json", `[]`, "a.json: line 1: no row"},
		{"a.json", `{"rows":[]}`, "a.json: line 1: this is not a list"},
		{"a.json", "[{\"a\":1},\n[1]]", "a.json: line 2: this row is not an object"},
		{"a.json", `[{"a":{"b":1}}]`, `"a" holds a list or an object`},
		{"a.json", `[{"a":1,"A":2}]`, `"a" and "A" name the same column`},
		{"a.jsonl", "{\"a\":1}\n{\"a\":2}\n", "a.jsonl: line 2, column 1: broken JSON"},
	} {
		if got := read(t, c.name, c.content); !strings.Contains(got, c.want) {
			t.Errorf("%.60q gave %.200q, want %q", c.content, got, c.want)
		}
	}
}

func TestAnyTableReadsBackInAnyDialect(t *testing.T) {
	cell := rapid.StringOf(rapid.RuneFrom([]rune("ab1 ,;|\t\n\"'é東😀=#")))
	rapid.Check(t, func(r *rapid.T) {
		var rows []map[string]string
		var text strings.Builder
		w := csv.NewWriter(&text)
		w.Comma, w.UseCRLF = rapid.SampledFrom([]rune(",;\t|")).Draw(r, "comma"), rapid.Bool().Draw(r, "crlf")
		if rapid.Bool().Draw(r, "sep") {
			text.WriteString("sep=" + string(w.Comma) + "\r\n")
		}
		table := [][]string{[]string{"id", "First name", "QTY", "é"}[:rapid.IntRange(2, 4).Draw(r, "columns")]}
		for range rapid.IntRange(1, 5).Draw(r, "rows") {
			row, want := []string{}, map[string]string{}
			for _, name := range table[0] {
				row = append(row, cell.Draw(r, "cell"))
				want[name] = row[len(row)-1]
			}
			row[0], want["id"] = row[0]+"x", row[0]+"x" // An empty row is skipped.
			table, rows = append(table, row, make([]string, len(row))), append(rows, want)
		}
		if err := w.WriteAll(table); err != nil {
			r.Fatal(err)
		}
		encoder := unicode.UTF8.NewEncoder()
		switch rapid.IntRange(0, 3).Draw(r, "encoding") {
		case 1:
			encoder = unicode.UTF8BOM.NewEncoder()
		case 2:
			encoder = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
		case 3:
			encoder = unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder()
		}
		data, _ := encoder.Bytes([]byte(text.String()))
		var s Sheet
		var got []map[string]string
		err := s.parse(data)
		for _, row := range s.Rows {
			got = append(got, row.Cells)
		}
		if err != nil || !reflect.DeepEqual(got, rows) {
			r.Fatalf("%q gave %q, %v; want %q", data, got, err, rows)
		}
	})
}

func TestAnyTextGivesRowsOrACause(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "b", ",", ";", "\t", "\n", "\r", " ", `"`, "[", "]", "{", "}", `"a":`, "1", "sep=", "\xff", "\x00"})
	rapid.Check(t, func(r *rapid.T) {
		var s Sheet
		text := strings.Join(rapid.SliceOf(pieces).Draw(r, "text"), "")
		if err := s.parse([]byte(text)); err == nil && (len(s.Rows) == 0 || len(s.Columns) == 0) || err != nil && !strings.Contains(err.Error(), ";") {
			r.Fatalf("%q gave %d rows, and the error %v", text, len(s.Rows), err)
		}
	})
}

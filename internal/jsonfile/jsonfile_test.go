package jsonfile

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

func TestEncodings(t *testing.T) {
	const clean = "{\r\n\"name\": \"é密😀\"\r\n}"
	for _, e := range []encoding.Encoding{unicode.UTF8, unicode.UTF8BOM,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)} {
		saved, _ := e.NewEncoder().String(clean)
		if got, err := ReadFrom(strings.NewReader(saved), 1<<20); err != nil || string(got) != clean {
			t.Errorf("%v: got %q, %v", e, got, err)
		}
	}
}

func TestFaultsHaveAPlace(t *testing.T) {
	for content, want := range map[string]string{
		" \n":                            "it is empty",
		"{\n  \"é\": 1,\n}":              "line 3, column 1: broken JSON",
		`{"a":1} x`:                      "line 1, column 9",
		`{"a":[`:                         "unexpected end",
		"{\"a\":\"caf\xe9\"}":            "line 1, column 10: this is not UTF-8",
		`[{"a":1},{"a":1e999,"a":2}]`:    `"a" is given twice`,
		strings.Repeat(" ", 1<<20) + "1": "limit of 1 MiB",
	} {
		if _, err := ReadFrom(strings.NewReader(content), 1<<20); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", content, err, want)
		}
	}
}

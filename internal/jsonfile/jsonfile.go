// Package jsonfile reads JSON files as people's editors save them, and writes
// files so that a crash cannot leave half of one.
package jsonfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/robustio"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// Read returns a file's JSON as clean UTF-8. Its errors do not name the file.
func Read(path string, limit int) ([]byte, error) { return clean(ReadBytes(path, limit)) }

// ReadFrom is Read for a stream.
func ReadFrom(r io.Reader, limit int) ([]byte, error) { return clean(readAtMost(r, limit)) }

// ReadBytes returns a file as it is, and refuses one of over limit bytes. Its errors do not name the file.
func ReadBytes(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer func() { _ = file.Close() }()
	return readAtMost(file, limit)
}

func readAtMost(r io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err != nil {
		return nil, withoutPath(err)
	}
	if len(data) > limit {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", limit>>20)
	}
	return data, nil
}

func clean(data []byte, err error) ([]byte, error) {
	if err == nil {
		data, err = ToUTF8(data)
	}
	if err != nil {
		return nil, err
	}
	return data, CheckSyntax(data)
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// ToUTF8 decodes UTF-16, and drops a byte order mark.
//
// x/text's unicode.BOMOverride is not enough: flows and secrets may be UTF-16
// with no mark, as "iconv -t UTF-16LE" writes it, and it would take that for
// UTF-8. JSON starts with an ASCII character, so the place of the zero byte gives
// the byte order: "{" is 7B 00 or 00 7B. Invalid UTF-8 is an error, where the
// library's decoder would put U+FFFD into a password unseen.
func ToUTF8(data []byte) (_ []byte, err error) {
	if utf16 := utf16Of(data); utf16 != nil {
		if data, err = utf16.NewDecoder().Bytes(data); err != nil {
			return nil, fmt.Errorf("decode UTF-16: %w", err)
		}
	}
	data = bytes.TrimLeft(data, "\ufeff")
	for at := 0; at < len(data); {
		r, size := utf8.DecodeRune(data[at:])
		if r == utf8.RuneError && size == 1 || r == 0 {
			return nil, fmt.Errorf("%s: this is not UTF-8 or UTF-16 text; save the file as UTF-8", Position(data, at))
		}
		at += size
	}
	return data, nil
}

// utf16Of returns the UTF-16 that data is in, or nil. A byte order mark passes through it as a character.
func utf16Of(data []byte) encoding.Encoding {
	switch {
	case len(data) < 2:
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0 && data[1] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// CheckSyntax says where text is not JSON. It also refuses a repeated key, of which a decoder would silently
// keep only the last: a second "expect" would drop the first one's checks.
func CheckSyntax(data []byte) error {
	if len(bytes.TrimSpace(data)) == 0 {
		return errors.New("it is empty")
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); ok {
		return fmt.Errorf("%s: broken JSON: %w", Position(data, int(syntax.Offset)-1), syntax)
	}
	return uniqueKeys(json.NewDecoder(bytes.NewReader(data)), data)
}

func uniqueKeys(decoder *json.Decoder, data []byte) error {
	decoder.UseNumber()
	opening, err := decoder.Token()
	if _, nested := opening.(json.Delim); err != nil || !nested {
		return err
	}
	seen := map[json.Token]bool{}
	for decoder.More() {
		if opening == json.Delim('{') {
			key, err := decoder.Token()
			if err != nil {
				return err
			}
			if seen[key] {
				return fmt.Errorf("%s: %q is given twice; keep one", Position(data, int(decoder.InputOffset())-1), key)
			}
			seen[key] = true
		}
		if err := uniqueKeys(decoder, data); err != nil {
			return err
		}
	}
	_, err = decoder.Token()
	return err
}

// Position names the place of a byte in UTF-8 text, as in "line 3, column 7".
// An offset outside the text stands for its nearer end.
func Position(data []byte, offset int) string {
	before := data[:max(0, min(offset, len(data)))]
	column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
	return fmt.Sprintf("line %d, column %d", bytes.Count(before, []byte("\n"))+1, column)
}

// Marshal gives indented JSON that keeps <, > and & readable.
func Marshal(value any) ([]byte, error) {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return EscapeControls(b.Bytes()), err
}

// Write replaces the file at path in one step, making its folder if need be.
func Write(path string, data []byte, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	RemoveDrafts(filepath.Dir(path))
	temp, err := os.CreateTemp(filepath.Dir(path), draftPrefix+"*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temp.Name()) }()
	_, err = temp.Write(data)
	if err := errors.Join(err, temp.Chmod(mode), temp.Sync(), temp.Close()); err != nil {
		return err
	}
	// On Windows a plain rename fails while another process reads the file, as the extension does each second.
	return robustio.Rename(temp.Name(), path)
}

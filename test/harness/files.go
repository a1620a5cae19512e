package harness

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// DOCX makes a Word file of that body, with a picture of the given bytes.
func DOCX(body string, picture io.Reader) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	part, _ := w.Create("word/document.xml")
	fmt.Fprintf(part, `<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body>%s</w:body></w:document>`, body)
	if picture != nil {
		part, _ = w.Create("word/media/image1.png")
		_, _ = io.Copy(part, picture)
	}
	_ = w.Close()
	return out.Bytes()
}

// Paragraph is one paragraph of a DOCX body.
func Paragraph(text string) string { return "<w:p><w:r><w:t>" + text + "</w:t></w:r></w:p>" }

// WantNowhere fails the test if a text is in what the user saw, or in any file
// that tabproof wrote outside the browser's profile.
func WantNowhere(t TB, seen string, folders []string, texts ...string) {
	t.Helper()
	search := func(where, content string) {
		for _, text := range texts {
			if i := strings.Index(content, text); i >= 0 {
				t.Errorf("%s holds %q: %s", where, text, content[max(0, i-100):min(len(content), i+100)])
			}
		}
	}
	search("the output", seen)
	for _, folder := range folders {
		err := filepath.WalkDir(folder, func(path string, entry os.DirEntry, err error) error {
			if err == nil && entry.Name() == "profile" {
				return filepath.SkipDir
			}
			if err == nil && entry.Type().IsRegular() {
				data, _ := os.ReadFile(path)
				search(path, string(data))
			}
			return err
		})
		if err != nil {
			t.Errorf("search %s: %v", folder, err)
		}
	}
}

package documents

import (
	"archive/zip"
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"tabproof/test/harness"
)

// bulkyArchive makes an archive that declares a part of that size.
func bulkyArchive(size uint64) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	_, _ = w.CreateRaw(&zip.FileHeader{Name: "word/document.xml", Method: zip.Deflate, UncompressedSize64: size})
	_ = w.Close()
	return out.Bytes()
}

func TestDocumentBadInput(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/login": `<!doctype html><title>Sign in</title><input type=password>`})
	p := harness.Start(t, harness.Options{})
	serve := func(path, data string) string { return site.Serve(path, "application/pdf", []byte(data)) }
	const ole = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
	word := string(harness.DOCX(harness.Paragraph("Hello"), nil))
	site.Handle("/huge", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", fmt.Sprint(101<<20)) })
	site.Handle("/endless", func(w http.ResponseWriter, _ *http.Request) {
		for chunk := bytes.Repeat([]byte("%PDF-1.7"), 1<<16); ; {
			if _, err := w.Write(chunk); err != nil {
				return
			}
		}
	})
	site.Handle("/cut", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "9000")
		fmt.Fprint(w, "%PDF-1.7")
	})
	local := p.Write(t, "own.docx", word)
	for _, c := range [][3]string{
		{serve("/old.docx", ole+"W\x00o\x00r\x00d\x00"), "unsupported_format", ".doc"},
		{serve("/locked", ole+strings.Join(strings.Split("EncryptedPackage", ""), "\x00")), "encrypted", "password"},
		{serve("/half", word[:len(word)/2]), "truncated", "DOCX"},
		{serve("/empty", ""), "truncated", "empty"},
		{serve("/png", "\x89PNG\r\n\x1a\n...."), "unsupported_format", "image/png"},
		{serve("/bulky", string(bulkyArchive(101<<20))), "too_large", "unpacks"},
		{site.URL + "/api/302?to=/login", "not_a_document", "login page"},
		{site.URL + "/api/403", "fetch_failed", "sign in"},
		{site.URL + "/api/404", "fetch_failed", "404"},
		{site.URL + "/huge", "too_large", "100 MiB"},
		{site.URL + "/endless", "too_large", "100 MiB"},
		{site.URL + "/cut", "truncated", "connection"},
		{local, "bad_argument", "http"},
		{"file://" + local, "bad_argument", "http"},
		{"", "bad_argument", "http"},
		{p.URL + "/api/test/sessions", "origin_blocked", "own"},
	} {
		t.Run(c[1], func(t *testing.T) {
			p.Call(t, "browser_document", harness.Args{"url": c[0]}).Want(t, "error/"+c[1]).Shows(t, c[2])
		})
	}
	url := serve("/good", word)
	p.Call(t, "browser_document", harness.Args{"url": url, "pages": "2"}).Want(t, "error/bad_argument").Shows(t, "no fixed pages")
	p.Call(t, "browser_document", harness.Args{"url": url, "offset": 5}).Want(t, "error/bad_argument").Shows(t, "past the end")
	if tabs := p.Tabs(t); len(tabs) != 0 {
		t.Errorf("reading documents opened %v", tabs)
	}
}

func TestDocumentBehindALogin(t *testing.T) {
	// The picture makes it longer than one message from a pasted tab.
	contract := harness.DOCX(harness.Paragraph("合同 계약")+
		`<w:p><w:del><w:r><w:delText>ten</w:delText></w:r></w:del><w:ins><w:r><w:t>twenty</w:t></w:r></w:ins></w:p>`+
		`<w:tbl><w:tr><w:tc>`+harness.Paragraph("Fee")+`</w:tc><w:tc>`+harness.Paragraph("20")+`</w:tc></w:tr></w:tbl>`, io.LimitReader(rand.Reader, 3<<20))
	for _, mode := range harness.Modes {
		t.Run(string(mode), func(t *testing.T) {
			site := harness.NewSite(t, nil)
			site.Handle("/signed-in", func(w http.ResponseWriter, _ *http.Request) {
				http.SetCookie(w, &http.Cookie{Name: "session", Value: "s3", HttpOnly: true, Path: "/"})
				fmt.Fprint(w, `<!doctype html><form method=post action=/export><button>Export</button></form>`)
			})
			site.Handle("/contract", func(w http.ResponseWriter, r *http.Request) {
				if _, err := r.Cookie("session"); err != nil {
					w.WriteHeader(http.StatusUnauthorized)
					return
				}
				_, _ = w.Write(contract)
			})
			site.Handle("POST /export", func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Disposition", `attachment; filename="export.bin"`)
				_, _ = w.Write(harness.DOCX(harness.Paragraph("Exported once"), nil))
			})
			site.Serve("/public", "application/zip", harness.DOCX(harness.Paragraph("For all"), nil))
			p := harness.Start(t, harness.Options{Mode: mode})
			p.Open(t, site.URL+"/signed-in")

			p.Call(t, "browser_document", `{"url":"/api/302?to=/contract"}`).Want(t, "reply").
				Shows(t, `合同 계약\ntwenty\nFee | 20`, "tracked changes").Hides(t, "ten")
			p.Call(t, "browser_document", harness.Args{"url": site.Other + "/public"}).Want(t, "reply").Shows(t, "For all")
			// The cookie stays with its own site.
			p.Call(t, "browser_document", harness.Args{"url": "/api/302?to=" + site.Other + "/contract"}).Want(t, "error/fetch_failed").Shows(t, "401")
			if mode == harness.Managed {
				p.Call(t, "browser_act", `{"action":"click","target":"button","expect":[{"download":"export"}]}`).Want(t, "pass")
				p.Call(t, "browser_document", `{"url":"export.bin"}`).Want(t, "reply").Shows(t, "Exported once")
			}
		})
	}
}

func TestDocumentKeepsToAllowedOrigins(t *testing.T) {
	for _, mode := range []harness.Mode{harness.Managed, harness.Pasted} {
		t.Run(string(mode), func(t *testing.T) {
			site := harness.NewSite(t, nil)
			var asked atomic.Int32
			site.Handle("/elsewhere", func(http.ResponseWriter, *http.Request) { asked.Add(1) })
			p := harness.Start(t, harness.Options{Mode: mode, Flags: []string{"--allow-origin", site.URL}})
			p.Open(t, site.URL+"/blank")
			for _, url := range []string{site.Other + "/elsewhere", "/api/302?to=" + site.Other + "/elsewhere"} {
				p.Call(t, "browser_document", harness.Args{"url": url}).Want(t, "error/origin_blocked")
			}
			if asked.Load() != 0 {
				t.Error("the other origin was asked")
			}
		})
	}
}

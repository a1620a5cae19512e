package test

import (
	"archive/zip"
	"bytes"
	"compress/zlib"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"tabproof/test/harness"
)

// documentPrint has Chromium print a page to PDF.
func documentPrint(t *testing.T, browser *harness.Browser, site *harness.Site, html string) []byte {
	t.Helper()
	site.Show(harness.Pages{"/print": `<meta charset="utf-8">` + html}, nil)
	page := browser.Open(t, site.URL+"/print")
	defer page.Close()
	var printed struct{ Data []byte }
	page.Send(t, "Page.printToPDF", nil, &printed)
	return printed.Data
}

// documentPDF writes a one-page PDF by hand, for what Chromium will not print.
// Its extra objects are numbered from 5.
func documentPDF(catalog, page, trailer, content string, extra ...string) []byte {
	objects := append([]string{
		"<</Type/Catalog/Pages 2 0 R" + catalog + ">>",
		"<</Type/Pages/Kids[3 0 R]/Count 1>>",
		"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R" + page + ">>",
		content,
	}, extra...)
	var out, table bytes.Buffer
	out.WriteString("%PDF-1.4\n")
	for i, object := range objects {
		fmt.Fprintf(&table, "%010d 00000 n \n", out.Len())
		fmt.Fprintf(&out, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	fmt.Fprintf(&out, "xref\n0 %d\n0000000000 65535 f \n%strailer\n<</Size %[1]d/Root 1 0 R%[3]s>>\nstartxref\n%[4]d\n%%%%EOF\n",
		len(objects)+1, table.String(), trailer, out.Len())
	return out.Bytes()
}

func documentStream(entries, data string) string {
	return fmt.Sprintf("<<%s/Length %d>>\nstream\n%s\nendstream", entries, len(data), data)
}

// documentDOCX makes a DOCX of that body, with a picture of the given bytes.
func documentDOCX(body string, picture io.Reader) []byte {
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

// documentBulky makes an archive that declares a part of that size.
func documentBulky(size uint64) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	_, _ = w.CreateRaw(&zip.FileHeader{Name: "word/document.xml", Method: zip.Deflate, UncompressedSize64: size})
	_ = w.Close()
	return out.Bytes()
}

func documentParagraph(text string) string { return "<w:p><w:r><w:t>" + text + "</w:t></w:r></w:p>" }

func documentServe(site *harness.Site, path, contentType string, data []byte) string {
	site.Handle(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = w.Write(data)
	})
	return site.URL + path
}

func TestDocumentPDF(t *testing.T) {
	site, browser := harness.NewSite(t, nil), harness.StartBrowser(t)
	const newPage = `<div style="break-after:page"></div>`
	const picture = `<canvas id=c></canvas><script>c.getContext("2d").fillText("Scanned", 9, 9)</script>`
	printed := documentPrint(t, browser, site, `<h1>Annual report</h1><p>An efficient café.<p lang=zh>中文测试：长江车门<p lang=ja>日本語のテキスト<p lang=ko>한국어 문서`+
		newPage+`<table width=500><tr><td>Blue widget<td>12<tr><td>Red gadget<td>7</table>`+newPage+picture+
		newPage+strings.Repeat("<p>"+strings.Repeat("filler words ", 100), 20)+"<p>The end")
	report := documentServe(site, "/report.docx", "text/plain", printed)
	scan := documentServe(site, "/scan.pdf", "application/pdf", documentPrint(t, browser, site, picture))
	p := harness.Start(t, harness.Options{})
	read := func(t *testing.T, args harness.Args) harness.Reply { return p.Call(t, "browser_document", args) }

	if _, err := os.Stat(filepath.Join(p.Home, "cache")); err == nil {
		t.Error("the PDF engine was started before its first use")
	}
	t.Run("by content", func(t *testing.T) {
		read(t, harness.Args{"url": report, "pages": "1-3"}).Want(t, "reply").Hides(t, "filler", "next_offset").
			Shows(t, `"type":"pdf"`, "efficient café", "中文测试：长江车门", "日本語のテキスト", "한국어 문서", `Blue widget\t12\nRed gadget\t7`, "page 3 has no text")
		read(t, harness.Args{"url": report, "pages": 2}).Shows(t, "[page 2]").Hides(t, "Annual")
		read(t, harness.Args{"url": report, "pages": "3"}).Want(t, "error/no_text")
		read(t, harness.Args{"url": report, "pages": "99"}).Want(t, "error/bad_argument").Shows(t, "no page 99")
	})
	t.Run("paging", func(t *testing.T) {
		whole, replies := "", 0
		for offset := any(0); offset != nil; replies++ {
			r := read(t, harness.Args{"url": report, "offset": offset}).Want(t, "reply")
			whole, offset = whole+r.Data["text"].(string), r.Data["next_offset"]
		}
		if n := strings.Count(whole, "filler"); replies != 2 || n != 2000 || !strings.HasSuffix(whole, "The end") {
			t.Errorf("got %d fillers in %d replies, want 2000 in 2 and then the end", n, replies)
		}
	})

	const helvetica = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
	hello := documentStream("", "BT /F 12 Tf 50 700 Td (Name) Tj ET")
	t.Run("a filled form", func(t *testing.T) {
		form := documentPDF("/AcroForm<</Fields[5 0 R]>>", helvetica+"/Annots[5 0 R]", "", hello,
			"<</Type/Annot/Subtype/Widget/FT/Tx/T(name)/V(Ada)/F 4/Rect[100 695 200 715]/AP<</N 6 0 R>>>>",
			documentStream("/Subtype/Form/BBox[0 0 100 20]"+helvetica, "BT /F 12 Tf 2 5 Td (Ada) Tj ET"))
		read(t, harness.Args{"url": documentServe(site, "/form.pdf", "application/pdf", form)}).Want(t, "reply").Shows(t, "Name", "Ada")
	})

	var packed bytes.Buffer
	packer, _ := zlib.NewWriterLevel(&packed, zlib.BestSpeed)
	for spaces, n := bytes.Repeat([]byte(" "), 1<<20), 0; n < 150; n++ {
		_, _ = packer.Write(spaces)
	}
	_ = packer.Close()
	key := "<" + strings.Repeat("ab", 32) + ">"
	for name, c := range map[string]struct {
		data          []byte
		outcome, says string
	}{
		"truncated": {printed[:len(printed)*9/10], "error/truncated", "truncated"},
		"damaged":   {[]byte("%PDF-1.7\nnothing of use\n%%EOF"), "error/damaged", "damaged"},
		"encrypted": {documentPDF("", helvetica, "/ID[<00><00>]/Encrypt 5 0 R", hello, "<</Filter/Standard/V 1/R 2/P -4/O"+key+"/U"+key+">>"), "error/encrypted", "password"},
		"unmapped": {documentPDF("", "/Resources<</Font<</F 5 0 R>>>>", "", documentStream("", "BT /F 12 Tf 50 700 Td <0037004B004C00560003004C0056> Tj ET"),
			"<</Type/Font/Subtype/Type0/BaseFont/X/Encoding/Identity-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType2/BaseFont/X>>]>>"), "error/no_text", "fonts"},
		"swollen": {documentPDF("", "", "", documentStream("/Filter/FlateDecode", packed.String())), "error/too_large", "MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			read(t, harness.Args{"url": documentServe(site, "/"+name, "application/pdf", c.data)}).Want(t, c.outcome).Shows(t, c.says)
		})
	}
	t.Run("scanned", func(t *testing.T) {
		read(t, harness.Args{"url": scan}).Want(t, "error/no_text").Shows(t, "scanned")
	})
	t.Run("opened", func(t *testing.T) {
		p.Call(t, "browser_open", harness.Args{"url": documentServe(site, "/view", "application/pdf", printed) + "?id=1"}).Shows(t, "browser_document")
		read(t, harness.Args{"pages": "1"}).Want(t, "reply").Shows(t, "Annual report")
	})
}

func TestDocumentBadInput(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/login": `<!doctype html><title>Sign in</title><input type=password>`})
	p := harness.Start(t, harness.Options{})
	serve := func(path, data string) string { return documentServe(site, path, "application/pdf", []byte(data)) }
	const ole = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
	word := string(documentDOCX(documentParagraph("Hello"), nil))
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
		{serve("/bulky", string(documentBulky(101<<20))), "too_large", "unpacks"},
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
	contract := documentDOCX(documentParagraph("合同 계약")+
		`<w:p><w:del><w:r><w:delText>ten</w:delText></w:r></w:del><w:ins><w:r><w:t>twenty</w:t></w:r></w:ins></w:p>`+
		`<w:tbl><w:tr><w:tc>`+documentParagraph("Fee")+`</w:tc><w:tc>`+documentParagraph("20")+`</w:tc></w:tr></w:tbl>`, io.LimitReader(rand.Reader, 3<<20))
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
				_, _ = w.Write(documentDOCX(documentParagraph("Exported once"), nil))
			})
			documentServe(site, "/public", "application/zip", documentDOCX(documentParagraph("For all"), nil))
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

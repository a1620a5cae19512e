package documents

import (
	"bytes"
	"compress/zlib"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tabproof/test/harness"
)

// printPDF has Chromium print a page to PDF.
func printPDF(t *testing.T, browser *harness.Browser, site *harness.Site, html string) []byte {
	t.Helper()
	site.Show(harness.Pages{"/print": `<meta charset="utf-8">` + html}, nil)
	page := browser.Open(t, site.URL+"/print")
	defer page.Close()
	var printed struct{ Data []byte }
	page.Send(t, "Page.printToPDF", nil, &printed)
	return printed.Data
}

// writePDF writes a one-page PDF by hand, for what Chromium will not print.
// Its extra objects are numbered from 5.
func writePDF(catalog, page, trailer, content string, extra ...string) []byte {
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

func pdfStream(entries, data string) string {
	return fmt.Sprintf("<<%s/Length %d>>\nstream\n%s\nendstream", entries, len(data), data)
}

func TestDocumentPDF(t *testing.T) {
	site, browser := harness.NewSite(t, nil), harness.StartBrowser(t)
	const newPage = `<div style="break-after:page"></div>`
	const picture = `<canvas id=c></canvas><script>c.getContext("2d").fillText("Scanned", 9, 9)</script>`
	printed := printPDF(t, browser, site, `<h1>Annual report</h1><p>An efficient café.<p lang=zh>中文测试：长江车门<p lang=ja>日本語のテキスト<p lang=ko>한국어 문서`+
		newPage+`<table width=500><tr><td>Blue widget<td>12<tr><td>Red gadget<td>7</table>`+newPage+picture+
		newPage+strings.Repeat("<p>"+strings.Repeat("filler words ", 100), 20)+"<p>The end")
	report := site.Serve("/report.docx", "text/plain", printed)
	scan := site.Serve("/scan.pdf", "application/pdf", printPDF(t, browser, site, picture))
	p := harness.Start(t, harness.Options{})
	read := func(t *testing.T, args harness.Args) harness.Reply { return p.Call(t, "browser_document", args) }

	if _, err := os.Stat(filepath.Join(p.Home, "cache")); err == nil {
		t.Error("the PDF engine was started before its first use")
	}
	// Compiling the engine takes seconds, and minutes under the race detector, so runs share the result.
	shared := filepath.Join(harness.BuildDir(t), "pdf")
	if err := errors.Join(os.MkdirAll(shared, 0o700), os.Symlink(shared, filepath.Join(p.Home, "cache"))); err != nil {
		t.Fatal(err)
	}
	t.Run("by content", func(t *testing.T) {
		read(t, harness.Args{"url": report, "pages": "1-3"}).Want(t, "reply").Hides(t, "filler", "next_offset", "hint").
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
	hello := pdfStream("", "BT /F 12 Tf 50 700 Td (Name) Tj ET")
	t.Run("a filled form", func(t *testing.T) {
		form := writePDF("/AcroForm<</Fields[5 0 R]>>", helvetica+"/Annots[5 0 R]", "", hello,
			"<</Type/Annot/Subtype/Widget/FT/Tx/T(name)/V(Ada)/F 4/Rect[100 695 200 715]/AP<</N 6 0 R>>>>",
			pdfStream("/Subtype/Form/BBox[0 0 100 20]"+helvetica, "BT /F 12 Tf 2 5 Td (Ada) Tj ET"))
		read(t, harness.Args{"url": site.Serve("/form.pdf", "application/pdf", form)}).Want(t, "reply").Shows(t, "Name", "Ada")
	})

	t.Run("it keeps its meaning, or says what is missing", func(t *testing.T) {
		const (
			fonts = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>/G 5 0 R>>/XObject<</X 6 0 R>>>>"
			// Neither font is embedded. The first names its characters by the GBK code, and the second not at all.
			simSun = "<</Type/Font/Subtype/Type0/BaseFont/SimSun/Encoding/GBK-EUC-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType2" +
				"/BaseFont/SimSun/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>/DW 1000/FontDescriptor<</Type/FontDescriptor" +
				"/FontName/SimSun/Flags 6/FontBBox[-25 -254 1000 880]/ItalicAngle 0/Ascent 880/Descent -120/CapHeight 880/StemV 93>>>>]>>"
			unmapped = "<</Type/Font/Subtype/Type0/BaseFont/X/Encoding/Identity-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType2/BaseFont/X>>]>>"
			unpaid   = "BT /G 12 Tf 50 700 Td <B1BEC6DA> Tj 24 0 Td <CEB4> Tj 12 0 Td <B8B6BFEE> Tj -36 -20 Td <CEB4> Tj 12 0 Td <CEB4> Tj ET"
			total    = "BT /F 12 Tf 50 700 Td (Amount due ) Tj "
		)
		for name, c := range map[string]struct{ font, content, annotations, text, hint string }{
			"a character drawn alone": {simSun, unpaid, "", "本期未付款\n未未", ""},
			"the same in a group":     {simSun, "/X Do", "", "本期未付款\n未未", ""},
			"a power":                 {simSun, total + "(10) Tj /F 8 Tf 4 Ts (6) Tj ET", "", "Amount due 10⁶", ""},
			"glyph numbers":           {unmapped, total + "/G 12 Tf <00140015> Tj ET", "", "Amount due ��", "could not be read"},
			"wrong letters":           {unmapped, total + "/G 12 Tf <00370038> Tj ET", "", "Amount due 78", "may be wrong"},
			"a stamped scan":          {simSun, total + "ET 600 0 0 690 0 0 cm BI /W 1/H 1/BPC 8/CS/G ID x EI", "", "Amount due", "a large picture"},
			"a note":                  {simSun, total + "ET", "/Annots[<</Subtype/FreeText/Contents(Void)/Rect[0 0 99 99]>>]", "Amount due", "page 1 has notes"},
		} {
			file := writePDF("", fonts+c.annotations, "", pdfStream("", c.content), c.font, pdfStream("/Subtype/Form/BBox[0 0 600 800]"+fonts, unpaid))
			var got struct{ Text, Hint string }
			read(t, harness.Args{"url": site.Serve("/meaning.pdf/"+strings.ReplaceAll(name, " ", "-"), "application/pdf", file)}).Decode(t, &got)
			if got.Text != c.text || !strings.Contains(got.Hint, c.hint) || c.hint == "" && got.Hint != "" {
				t.Errorf("%s: got %q with the hint %q, want %q with %q", name, got.Text, got.Hint, c.text, c.hint)
			}
		}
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
		"encrypted": {writePDF("", helvetica, "/ID[<00><00>]/Encrypt 5 0 R", hello, "<</Filter/Standard/V 1/R 2/P -4/O"+key+"/U"+key+">>"), "error/encrypted", "password"},
		"unmapped": {writePDF("", "/Resources<</Font<</F 5 0 R>>>>", "", pdfStream("", "BT /F 12 Tf 50 700 Td <0037004B004C00560003004C0056> Tj ET"),
			"<</Type/Font/Subtype/Type0/BaseFont/X/Encoding/Identity-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType2/BaseFont/X>>]>>"), "error/no_text", "fonts"},
		"swollen": {writePDF("", "", "", pdfStream("/Filter/FlateDecode", packed.String())), "error/too_large", "MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			read(t, harness.Args{"url": site.Serve("/"+name, "application/pdf", c.data)}).Want(t, c.outcome).Shows(t, c.says)
		})
	}
	t.Run("scanned", func(t *testing.T) {
		read(t, harness.Args{"url": scan}).Want(t, "error/no_text").Shows(t, "scanned")
	})
	t.Run("opened", func(t *testing.T) {
		p.Call(t, "browser_open", harness.Args{"url": site.Serve("/view", "application/pdf", printed) + "?id=1"}).Shows(t, "browser_document")
		read(t, harness.Args{"pages": "1"}).Want(t, "reply").Shows(t, "Annual report")
	})
}

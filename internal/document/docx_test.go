package document

import (
	"archive/zip"
	"bytes"
	"errors"
	"strings"
	"testing"

	"go.uber.org/goleak"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"tabproof/verify"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func zipped(parts map[string]string) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for name, content := range parts {
		f, _ := w.Create(name)
		_, _ = f.Write([]byte(content))
	}
	_ = w.Close()
	return out.Bytes()
}

func wordXML(body string) string {
	return `<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body>` + body + `</w:body></w:document>`
}

func docx(body string) []byte { return zipped(map[string]string{"word/document.xml": wordXML(body)}) }
func run(text string) string  { return "<w:r><w:t>" + text + "</w:t></w:r>" }
func para(text string) string { return "<w:p>" + run(text) + "</w:p>" }
func cell(text string) string { return "<w:tc>" + para(text) + "</w:tc>" }

func reason(err error) string {
	if e, ok := errors.AsType[*verify.Error](err); ok {
		return e.Reason
	}
	return ""
}

func wantText(t *testing.T, data []byte, want string) {
	t.Helper()
	doc, err := readDOCX(t.Context(), data)
	if err != nil {
		t.Fatal(err)
	}
	if got := doc.(docxFile).whole.Text; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWordText(t *testing.T) {
	for name, c := range map[string]struct{ body, want string }{
		"runs join":     {"<w:p>" + run("Hel") + run("lo 世界") + "</w:p>" + para("a &amp; b"), "Hello 世界\na & b"},
		"tabs":          {`<w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr><w:r><w:t>a</w:t><w:tab/><w:t>b</w:t><w:br/><w:t>c</w:t></w:r></w:p>`, "a\tb\nc"},
		"heading":       {`<w:p><w:pPr><w:pStyle w:val="Heading2"/></w:pPr>` + run("Terms") + `</w:p>`, "## Terms"},
		"list":          {`<w:p><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr>` + run("one") + `</w:p>`, "- one"},
		"tracked":       {`<w:p>` + run("Pay ") + `<w:del><w:r><w:delText>10</w:delText></w:r></w:del><w:ins>` + run("20") + `</w:ins></w:p>`, "Pay 20"},
		"moved":         {`<w:p><w:moveFrom>` + run("x") + `</w:moveFrom>` + run("a") + `<w:moveTo>` + run("x") + `</w:moveTo></w:p>`, "ax"},
		"joined":        {`<w:p><w:pPr><w:rPr><w:del/></w:rPr></w:pPr>` + run("one ") + `</w:p>` + para("line"), "one line"},
		"hidden":        {`<w:p><w:r><w:rPr><w:vanish/></w:rPr><w:t>no</w:t></w:r>` + run("yes") + `</w:p>`, "yes"},
		"once hidden":   {`<w:p><w:r><w:rPr><w:rPrChange><w:rPr><w:vanish/></w:rPr></w:rPrChange></w:rPr><w:t>yes</w:t></w:r></w:p>`, "yes"},
		"field":         {`<w:p><w:r><w:instrText>PAGE</w:instrText></w:r>` + run("3") + `</w:p>`, "3"},
		"ruby":          {`<w:p><w:r><w:ruby><w:rt>` + run("とう") + `</w:rt><w:rubyBase>` + run("東") + `</w:rubyBase></w:ruby></w:r></w:p>`, "東"},
		"text box once": {`<w:p><mc:AlternateContent><mc:Choice><w:txbxContent>` + para("box") + `</w:txbxContent></mc:Choice><mc:Fallback>` + para("box") + `</mc:Fallback></mc:AlternateContent></w:p>`, "box"},
		"table":         {`<w:tbl><w:tr>` + cell("a") + cell("") + `<w:sdt>` + cell("c") + `</w:sdt></w:tr></w:tbl>`, "a |  | c"},
		"merged cell":   {`<w:tr><w:tc><w:tcPr><w:gridSpan w:val="2"/></w:tcPr>` + para("a") + para("b") + `</w:tc>` + cell("c") + `</w:tr>`, "a b |  | c"},
		"deleted row":   {`<w:tr><w:trPr><w:del/></w:trPr>` + cell("old") + `</w:tr><w:tr>` + cell("new") + `</w:tr>`, "new"},
	} {
		t.Run(name, func(t *testing.T) { wantText(t, docx(c.body), c.want) })
	}
}

func styled(format, text string) string {
	return "<w:r><w:rPr>" + format + "</w:rPr><w:t>" + text + "</w:t></w:r>"
}

func TestWordKeepsItsMeaning(t *testing.T) {
	const (
		up, down, struck = `<w:vertAlign w:val="superscript"/>`, `<w:vertAlign w:val="subscript"/>`, `<w:strike/>`
		styles           = `<w:styles><w:style w:styleId="Secret"><w:rPr><w:vanish/></w:rPr></w:style>
			<w:style w:styleId="Heir"><w:basedOn w:val="Secret"/></w:style><w:style w:styleId="Loop"><w:basedOn w:val="Loop"/></w:style>
			<w:style w:styleId="berschrift2"><w:name w:val="heading 2"/></w:style>
			<w:style w:styleId="Kapitel"><w:pPr><w:outlineLvl w:val="0"/></w:pPr></w:style>
			<w:style w:styleId="Punkt"><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style></w:styles>`
		lists = `<w:numbering><w:abstractNum w:abstractNumId="7"><w:lvl w:ilvl="0"><w:numFmt w:val="bullet"/></w:lvl>
			<w:lvl w:ilvl="1"><w:numFmt w:val="decimal"/></w:lvl></w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="7"/></w:num></w:numbering>`
	)
	sym := func(font, code string) string {
		return `<w:r><w:sym w:font="` + font + `" w:char="` + code + `"/></w:r>`
	}
	field := func(data string) string { return `<w:r><w:fldChar><w:ffData>` + data + `</w:ffData></w:fldChar></w:r>` }
	math := func(name, inner string) string { return "<m:" + name + ">" + inner + "</m:" + name + ">" }
	arg := func(name, text string) string { return math(name, math("r", math("t", text))) }
	style := func(id string) string { return `<w:pPr><w:pStyle w:val="` + id + `"/></w:pPr>` }
	for name, c := range map[string]struct{ content, want, hint string }{
		"symbols":         {run("5 ") + sym("Symbol", "F06D") + run("g ") + sym("Symbol", "F0A3") + sym("Wingdings", "F0FE"), "5 µg ≤☑", ""},
		"a symbol font":   {styled(`<w:rFonts w:ascii="Symbol"/>`, "Wlz\uf0b3\uf0e5"), "Ωλζ≥∑", ""},
		"unknown symbols": {run("a\ue000") + sym("Webdings", "F061") + sym("Symbol", "zz"), "a���", noteUnknown},
		"scripts":         {run("10") + styled(up, "-") + styled(up, "6") + run(" H") + styled(down, "2") + run("O 1") + styled(up, "s") + styled(up, "t"), "10⁻⁶ H₂O 1^(st)", ""},
		"a note's mark":   {run("a") + `<w:r><w:rPr>` + up + `</w:rPr><w:footnoteReference w:id="1"/></w:r>`, "a[footnote 1]", ""},
		"struck out":      {styled(struck, "1") + styled(struck, "00") + styled(`<w:strike w:val="0"/>`, "80"), "~~100~~80", noteStruck},
		"a fraction":      {arg("e", "3") + math("f", arg("num", "1")+arg("den", "n+1")), "3(1/(n+1))", ""},
		"a root":          {math("rad", "<m:deg/>"+math("e", math("sSup", arg("e", "x")+arg("sup", "2")))), "√(x²)", ""},
		"a sum":           {math("nary", `<m:naryPr><m:chr m:val="∑"/></m:naryPr>`+arg("sub", "i=1")+arg("sup", "9")+arg("e", "i")), "∑_(i=1)⁹ i", ""},
		"a matrix":        {math("m", math("mr", arg("e", "1")+arg("e", "2"))+math("mr", arg("e", "3")+arg("e", "4"))), "[1, 2; 3, 4]", ""},
		"checkboxes": {field(`<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>`) + run("Yes ") +
			field(`<w:checkBox><w:default w:val="1"/><w:checked w:val="0"/></w:checkBox>`) + run("No"), "☒Yes ☐No", ""},
		"a dropdown":         {field(`<w:ddList><w:result w:val="1"/><w:listEntry w:val="Silver"/><w:listEntry w:val="Gold"/></w:ddList>`), "Gold", ""},
		"a late first cell":  {`<w:tr>` + cell("a") + cell("b|c") + `</w:tr><w:tr><w:trPr><w:gridBefore w:val="1"/></w:trPr>` + cell("2") + `</w:tr>`, "a | b\\|c\n | 2", ""},
		"an embedded file":   {run("See ") + `<w:altChunk/>`, "See [embedded document]", noteNotRead},
		"a picture":          {run("Paid: ") + `<w:r><w:drawing><pic:pic/></w:drawing></w:r>`, "Paid: [picture]", noteNotRead},
		"an emoji":           {`<w:r><mc:AlternateContent><mc:Choice><w16se:symEx/></mc:Choice><mc:Fallback><w:t>😀</w:t></mc:Fallback></mc:AlternateContent></w:r>`, "😀", ""},
		"hidden by a style":  {styled(`<w:rStyle w:val="Heir"/>`, "no") + styled(`<w:rStyle w:val="Loop"/>`, "yes"), "yes", ""},
		"a hidden paragraph": {style("Heir") + run("no") + styled(`<w:vanish w:val="0"/>`, "yes"), "yes", ""},
		"a German heading":   {style("berschrift2") + run("Preise"), "## Preise", ""},
		"an outline level":   {style("Kapitel") + run("Eins"), "# Eins", ""},
		"a list by style":    {style("Punkt") + run("one"), "- one", ""},
		"a numbered list":    {`<w:pPr><w:numPr><w:ilvl w:val="1"/><w:numId w:val="1"/></w:numPr></w:pPr>` + run("one"), "- one", noteNumbers},
	} {
		doc, err := readDOCX(t.Context(), zipped(map[string]string{
			"word/document.xml": wordXML("<w:p>" + c.content + "</w:p>"), "word/styles.xml": styles, "word/numbering.xml": lists,
			"word/_rels/document.xml.rels": `<Relationships><Relationship Type="x/styles" Target="styles.xml"/>` +
				`<Relationship Type="x/numbering" Target="numbering.xml"/></Relationships>`,
		}))
		if got, _ := doc.(docxFile); err != nil || got.whole.Text != c.want || got.whole.Hint != c.hint {
			t.Errorf("%s: got %q with the hint %q (%v), want %q with %q", name, got.whole.Text, got.whole.Hint, err, c.want, c.hint)
		}
	}
}

func TestWordSaysThatAPartIsLost(t *testing.T) {
	for _, relations := range []string{`<Relationships><Relationship Type="x/footnotes" Target="gone.xml"/></Relationships>`, `<Relationships`} {
		doc, err := readDOCX(t.Context(), zipped(map[string]string{"word/document.xml": wordXML(para("a")), "word/_rels/document.xml.rels": relations}))
		if got, _ := doc.(docxFile); err != nil || got.whole.Hint != notePartLost {
			t.Errorf("%s: got %+v, %v", relations, got, err)
		}
	}
}

func TestWordParts(t *testing.T) {
	inUTF16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`<?xml version="1.0" encoding="UTF-16"?><hdr>` + para("Draft") + `</hdr>`)
	wantText(t, zipped(map[string]string{
		"_rels/.rels":        `<Relationships><Relationship Type="x/officeDocument" Target="/word/Document2.xml"/></Relationships>`,
		"word/document2.xml": wordXML(`<w:p>` + run("Claim") + `<w:r><w:footnoteReference w:id="2"/></w:r></w:p>`),
		"word/_rels/document2.xml.rels": `<Relationships><Relationship Type="x/footnotes" Target="notes.xml"/>` +
			`<Relationship Type="x/header" Target="h1.xml"/><Relationship Type="x/header" Target="h2.xml"/></Relationships>`,
		"word/notes.xml": `<footnotes><footnote id="0"><p/></footnote><footnote id="2">` + para("Source") + `</footnote></footnotes>`,
		"word/h1.xml":    inUTF16,
		"word/h2.xml":    inUTF16,
	}), "Claim[footnote 2]\n\n[footnotes]\n2: Source\n\n[header]\nDraft")
}

func TestBadWordFiles(t *testing.T) {
	for name, c := range map[string]struct {
		data []byte
		want string
	}{
		"blank":       {docx("<w:p/>"), reasonNoText},
		"a picture":   {docx("<w:p><w:r><pic:pic/></w:r></w:p>"), reasonNoText},
		"unclosed":    {docx(para("a") + "<w:p>"), reasonDamaged},
		"too deep":    {docx(strings.Repeat("<w:p>", 500) + strings.Repeat("</w:p>", 500)), reasonDamaged},
		"entity":      {zipped(map[string]string{"word/document.xml": `<!DOCTYPE d [<!ENTITY e "x">]>` + wordXML(para("&e;"))}), reasonDamaged},
		"spreadsheet": {zipped(map[string]string{"xl/workbook.xml": "<workbook/>"}), reasonUnsupported},
	} {
		if _, err := readDOCX(t.Context(), c.data); reason(err) != c.want {
			t.Errorf("%s: got %v, want %s", name, err, c.want)
		}
	}
}

func TestSpoiltWordFileNeverGivesOtherText(t *testing.T) {
	whole := docx(para("first") + para("second"))
	rapid.Check(t, func(rt *rapid.T) {
		data := bytes.Clone(whole)
		at := rapid.IntRange(0, len(data)-1).Draw(rt, "at")
		if rapid.Bool().Draw(rt, "cut") {
			data = data[:at]
		} else {
			data[at] = rapid.Byte().Draw(rt, "byte")
		}
		doc, err := readDOCX(t.Context(), data)
		if err == nil && doc.(docxFile).whole.Text != "first\nsecond" || err != nil && reason(err) == "" {
			rt.Fatalf("got %v, %v", doc, err)
		}
	})
}

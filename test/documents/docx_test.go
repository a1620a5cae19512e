package documents

import (
	"testing"

	"tabproof/test/harness"
)

func TestDocumentDOCXKeepsItsMeaning(t *testing.T) {
	site, p := harness.NewSite(t, nil), harness.Start(t, harness.Options{})
	file := harness.DOCX(`<w:p><w:r><w:t>5 </w:t><w:sym w:font="Symbol" w:char="F06D"/><w:t>g in 10</w:t></w:r>
		<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>6</w:t></w:r></w:p>
		<w:p><w:r><w:rPr><w:strike/></w:rPr><w:t>100</w:t></w:r><w:r><w:t>80</w:t></w:r></w:p><w:altChunk/>`, nil)
	p.Call(t, "browser_document", harness.Args{"url": site.Serve("/dose.docx", "application/zip", file)}).Want(t, "reply").
		Shows(t, `"text":"5 µg in 10⁶\n~~100~~80\n[embedded document]"`, "struck out", "embedded files are not read")
}

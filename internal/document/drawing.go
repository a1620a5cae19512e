package document

import (
	"slices"
	"unicode/utf8"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
)

const (
	// maxObjects bounds the objects and annotations that are looked at on one page. A map may have millions.
	maxObjects = 50_000
	// thinText is the width, in points, below which PDFium leaves a piece of text out of a page's text.
	thinText = 0.01
	// A page with fewer characters than this, over a large picture, is taken for a scan with a stamped line.
	fewCharacters = 300
)

// meaningful are the annotations that add to what a page says, or take from it.
var meaningful = []enums.FPDF_ANNOTATION_SUBTYPE{
	enums.FPDF_ANNOT_SUBTYPE_TEXT, enums.FPDF_ANNOT_SUBTYPE_FREETEXT, enums.FPDF_ANNOT_SUBTYPE_STRIKEOUT, enums.FPDF_ANNOT_SUBTYPE_STAMP,
	enums.FPDF_ANNOT_SUBTYPE_CARET, enums.FPDF_ANNOT_SUBTYPE_INK, enums.FPDF_ANNOT_SUBTYPE_FILEATTACHMENT,
	enums.FPDF_ANNOT_SUBTYPE_WATERMARK, enums.FPDF_ANNOT_SUBTYPE_REDACT,
}

// drawing is what one page of a PDF draws: its pieces of text, its pictures and its annotations.
type drawing struct {
	pdfium pdfium.Pdfium
	page   requests.Page

	objects int
	// pictured is the part of the page, from 0 to 1, that pictures cover, and area the whole in square points.
	pictured, area float64
	annotated      bool
}

// survey looks at all that the page draws. It must come before the page's text is loaded.
func (d *drawing) survey() error {
	size, err := d.pdfium.GetPageSize(&requests.GetPageSize{Page: d.page})
	if err != nil {
		return err
	}
	d.area = size.Width * size.Height
	if err := d.surveyAnnotations(); err != nil {
		return err
	}
	count, err := d.pdfium.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: d.page})
	for i := 0; err == nil && i < count.Count && d.objects < maxObjects; i++ {
		object, failure := d.pdfium.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: d.page, Index: i})
		if err = failure; err == nil {
			_, err = d.visit(object.PageObject, true)
		}
	}
	return err
}

func (d *drawing) surveyAnnotations() error {
	count, err := d.pdfium.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: d.page})
	if err != nil {
		return err
	}
	for i := 0; i < count.Count && !d.annotated && d.objects < maxObjects; i++ {
		d.objects++
		// An entry that is no annotation gives an error, and shows nothing in a viewer either.
		if found, err := d.pdfium.FPDFPage_GetAnnot(&requests.FPDFPage_GetAnnot{Page: d.page, Index: i}); err == nil {
			kind, err := d.pdfium.FPDFAnnot_GetSubtype(&requests.FPDFAnnot_GetSubtype{Annotation: found.Annotation})
			d.annotated = err == nil && slices.Contains(meaningful, kind.Subtype)
		}
	}
	return nil
}

// visit reports whether an object is a picture, or a group with one in it. Only the size of an
// object that is on the page itself, and not in a group, is in the page's points.
func (d *drawing) visit(object references.FPDF_PAGEOBJECT, onPage bool) (picture bool, err error) {
	d.objects++
	kind, err := d.pdfium.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object})
	if err != nil {
		return false, err
	}
	switch kind.Type {
	case enums.FPDF_PAGEOBJ_TEXT:
		return false, d.widen(object)
	case enums.FPDF_PAGEOBJ_FORM:
		picture, err = d.visitGroup(object)
	default:
		picture = kind.Type == enums.FPDF_PAGEOBJ_IMAGE
	}
	if err != nil || !picture || !onPage {
		return picture, err
	}
	box, err := d.pdfium.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: object})
	if err == nil {
		d.pictured += float64((box.Right-box.Left)*(box.Top-box.Bottom)) / d.area
	}
	return true, err
}

func (d *drawing) visitGroup(group references.FPDF_PAGEOBJECT) (hasPicture bool, err error) {
	count, err := d.pdfium.FPDFFormObj_CountObjects(&requests.FPDFFormObj_CountObjects{PageObject: group})
	if err != nil {
		return false, err
	}
	for i := 0; i < count.Count && d.objects < maxObjects; i++ {
		member, err := d.pdfium.FPDFFormObj_GetObject(&requests.FPDFFormObj_GetObject{PageObject: group, Index: uint64(i)})
		if err != nil {
			return false, err
		}
		picture, err := d.visit(member.PageObject, false)
		if err != nil {
			return false, err
		}
		hasPicture = hasPicture || picture
	}
	return hasPicture, nil
}

// widen keeps a piece of text that has no width from being left out. PDFium measures the glyphs'
// outlines, and has none for a Chinese font that the file does not embed, so a 未 ("not") that is drawn
// by itself would vanish. Stroked text is wider by its pen, and a transform has it measured again.
func (d *drawing) widen(text references.FPDF_PAGEOBJECT) error {
	box, err := d.pdfium.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: text})
	if err != nil || box.Right-box.Left >= thinText {
		return err
	}
	_, err = d.pdfium.FPDFTextObj_SetTextRenderMode(&requests.FPDFTextObj_SetTextRenderMode{PageObject: text, TextRenderMode: enums.FPDF_TEXTRENDERMODE_STROKE})
	if err == nil {
		_, err = d.pdfium.FPDFPageObj_SetStrokeWidth(&requests.FPDFPageObj_SetStrokeWidth{PageObject: text, StrokeWidth: 10 * thinText})
	}
	if err == nil {
		_, err = d.pdfium.FPDFPageObj_Transform(&requests.FPDFPageObj_Transform{PageObject: text, Transform: structs.FPDF_FS_MATRIX{A: 1, D: 1}})
	}
	return err
}

// gaps says what the page shows besides its text.
func (d *drawing) gaps(text string) (gaps []gap) {
	if d.annotated {
		gaps = append(gaps, gapAnnotations)
	}
	if d.pictured > 0.5 && text != "" && utf8.RuneCountInString(text) < fewCharacters {
		gaps = append(gaps, gapPicture)
	}
	if d.objects >= maxObjects {
		gaps = append(gaps, gapCrowded)
	}
	return gaps
}

package document

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"tabproof/verify"
)

const (
	// maxParts bounds the files in the archive, each of which costs memory to list.
	maxParts = 20_000
	// maxRelationsBytes bounds a list of relations, which is decoded whole.
	maxRelationsBytes = 4 << 20
)

var (
	errDamagedDOCX = verify.Errorf(reasonDamaged, "the DOCX is damaged and cannot be read; download it again, or ask for another copy")
	errNotWord     = verify.Errorf(reasonUnsupported,
		"this is a ZIP archive with no Word document in it, such as a spreadsheet or slides; ask for it as PDF or DOCX")
	errUnpacksTooLarge = verify.Errorf(reasonTooLarge, "the DOCX unpacks to more than the limit of %d MiB; ask for a smaller one", maxBytes>>20)
)

// aroundTheBody lists the kinds of part that Word shows around the body, in the order in which they are read.
var aroundTheBody = []string{"footnotes", "endnotes", "comments", "header", "footer"}

// docxFile is the whole text of a DOCX.
type docxFile struct{ whole Excerpt }

func (f docxFile) text(_ context.Context, pages []pageRange, _ int) (Excerpt, error) {
	if pages != nil {
		return Excerpt{}, verify.Errorf(verify.BadArgument, "a DOCX has no fixed pages; leave out pages, and use offset and limit")
	}
	return f.whole, nil
}

// readDOCX reads the body, and then the parts that Word shows around it.
func readDOCX(parent context.Context, data []byte) (file, error) {
	if sniff(data) == formatOLE {
		return nil, rejectOLE(data)
	}
	parts, err := unzip(data)
	if err != nil {
		return nil, err
	}
	main := "word/document.xml"
	if related, _ := parts.related(""); len(related["officeDocument"]) > 0 {
		main = related["officeDocument"][0]
	}
	if parts[main] == nil || strings.HasPrefix(main, "xl/") || strings.HasPrefix(main, "ppt/") {
		return nil, errNotWord
	}

	ctx, cancel := context.WithTimeoutCause(parent, parseLimit,
		verify.Errorf(reasonTooLarge, "the DOCX took over %v to read; ask for a smaller one", parseLimit))
	defer cancel()
	word := newWordReader()
	related, complete := parts.related(main)
	if !complete {
		word.note(notePartLost)
	}
	for _, name := range slices.Concat(related["styles"], related["numbering"]) {
		if err := word.define(ctx, parts[name]); err != nil {
			return nil, err
		}
	}
	body, err := word.read(ctx, parts[main])
	if err != nil {
		return nil, err
	}
	sections := []string{body}
	for _, kind := range aroundTheBody {
		for _, name := range related[kind] {
			text, err := word.read(ctx, parts[name])
			if err != nil {
				return nil, err
			}
			// Each section of a document tends to repeat the same header.
			if section := "[" + kind + "]\n" + text; text != "" && !slices.Contains(sections, section) {
				sections = append(sections, section)
			}
		}
	}

	if !word.hasText {
		return nil, verify.Errorf(reasonNoText, "the DOCX has no text: it is blank, or holds only pictures or embedded files; ask the person to look at it")
	}
	return docxFile{Excerpt{Type: "docx", Text: strings.TrimSpace(strings.Join(sections, "\n\n")), Hint: strings.Join(word.notes, "; ")}}, nil
}

// archive holds a DOCX's parts by their names, in lower case.
type archive map[string]*zip.File

func unzip(data []byte) (archive, error) {
	if bytes.Count(data, []byte("PK\x01\x02")) > maxParts {
		return nil, verify.Errorf(reasonTooLarge, "the archive holds over %d files, too many for a DOCX; check the url", maxParts)
	}
	reader, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, verify.Errorf(reasonTruncated, "the DOCX is truncated: its archive has no table of contents; download it again")
	}
	parts := archive{}
	// The declared sizes can be trusted: archive/zip refuses to read past them.
	room := uint64(maxBytes)
	for _, part := range reader.File {
		if part.UncompressedSize64 > room {
			return nil, errUnpacksTooLarge
		}
		room -= part.UncompressedSize64
		parts[strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))] = part
	}
	return parts, nil
}

// related lists the parts that one refers to, by the kind of the relation. The
// part "" is the archive itself. complete is false if text or styles may be among what it cannot find.
func (a archive) related(name string) (related map[string][]string, complete bool) {
	folder, base := path.Split(name)
	list := a[folder+"_rels/"+base+".rels"]
	if list == nil {
		return nil, true
	}
	content, err := list.Open()
	if err != nil {
		return nil, false
	}
	defer func() { _ = content.Close() }()
	var decoded struct {
		Relationship []struct {
			Type   string `xml:",attr"`
			Target string `xml:",attr"`
		}
	}
	if newXMLDecoder(io.LimitReader(asUTF8(content), maxRelationsBytes)).Decode(&decoded) != nil {
		return nil, false
	}
	related, complete = map[string][]string{}, true
	seen := map[string]bool{}
	for _, relation := range decoded.Relationship {
		target, absolute := strings.CutPrefix(strings.ToLower(relation.Target), "/")
		if !absolute {
			target = path.Join(folder, target)
		}
		if kind := path.Base(relation.Type); a[target] != nil && !seen[target] {
			related[kind], seen[target] = append(related[kind], target), true
		} else if a[target] == nil && (kind == "styles" || slices.Contains(aroundTheBody, kind)) {
			complete = false
		}
	}
	return related, complete
}

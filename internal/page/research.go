package page

import (
	"fmt"
	"regexp"
	"strings"

	"tabproof/internal/page/wire"
)

// This file masks the reads markdown and table, in which a secret may be spread over several pieces.

// maxNote bounds what an agent says that a value leaves out, in characters.
const maxNote = 400

var syntaxRun = regexp.MustCompile(`(?s)(?:` + wire.Syntax + `.)+`)

// maskMarkdown first masks the page's own text as if no Markdown stood in it, and then the whole, for the addresses of links.
func (t *Tab) maskMarkdown(reply wire.ReadResult, text string) string {
	parts := []*string{&reply.Before, &text, &reply.After}
	var pieces []string
	for _, part := range parts {
		pieces = append(pieces, syntaxRun.Split(*part, -1)...)
	}
	pieces = t.maskPieces(pieces, "")
	next := func() (piece string) {
		piece, pieces = pieces[0], pieces[1:]
		return piece
	}
	for _, part := range parts {
		var out strings.Builder
		for _, run := range syntaxRun.FindAllString(*part, -1) {
			out.WriteString(next() + strings.ReplaceAll(run, wire.Syntax, ""))
		}
		*part = out.String() + next()
	}
	return t.maskCuts(reply, text)
}

// maskRows masks the cells of a table as one text.
func (t *Tab) maskRows(reply wire.ReadResult) [][]string {
	given, _ := reply.Data.([]any)
	pieces, widths := []string{reply.Before}, make([]int, len(given))
	for i, row := range given {
		cells, _ := row.([]any)
		widths[i] = len(cells)
		for _, cell := range cells {
			pieces = append(pieces, fmt.Sprint(cell))
		}
	}
	pieces = t.maskPieces(append(pieces, reply.After), " ")[1:]
	rows := make([][]string, len(given))
	for i, width := range widths {
		rows[i], pieces = pieces[:width], pieces[width:]
	}
	return rows
}

package page

import (
	"strings"

	"tabproof/internal/outline"
	"tabproof/verify"
)

// Span is a place in a text, in bytes.
type Span = struct{ Start, End int }

// Secrets finds the values that must not be shown.
type Secrets interface {
	// Find returns their places in text, in order and apart.
	Find(text string) []Span
	// HasSecrets reports whether there are any.
	HasSecrets() bool
}

func (t *Tab) hasSecrets() bool { return t.options.Secrets != nil && t.options.Secrets.HasSecrets() }

// maskPieces masks texts that follow one another on the page, as one. Masked one by one, the four
// cells of a card number, or two pages of a text that was cut inside a token, would each be let through.
func (t *Tab) maskPieces(pieces []string, between string) []string {
	if !t.hasSecrets() {
		return pieces
	}
	secrets := t.options.Secrets.Find(strings.Join(pieces, between))
	masked, start := make([]string, len(pieces)), 0
	for i, piece := range pieces {
		for len(secrets) > 0 && secrets[0].End <= start {
			secrets = secrets[1:]
		}
		var out strings.Builder
		done := 0
		for _, s := range secrets {
			from, to := max(s.Start-start, 0), min(s.End-start, len(piece))
			if from >= to { // This secret and the rest begin after the piece.
				break
			}
			out.WriteString(piece[done:from] + verify.Masked)
			done = to
		}
		masked[i], start = out.String()+piece[done:], start+len(piece)+len(between)
	}
	return masked
}

// maskNames is maskPieces for the names of lines that are listed together.
func (t *Tab) maskNames(lines []outline.Line) {
	names := make([]string, len(lines))
	for i, line := range lines {
		names[i] = line.Name
	}
	for i, name := range t.maskPieces(names, " ") {
		lines[i].Name = name
	}
}

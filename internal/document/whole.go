package document

import (
	"context"
	"errors"

	"tabproof/verify"
)

// TextOfPDF returns all the text of a PDF that the caller has in memory, unmasked.
func (r *Reader) TextOfPDF(ctx context.Context, data []byte) (string, error) {
	if err := r.begin(ctx); err != nil {
		return "", err
	}
	defer r.end()
	doc, err := newPDF(data, r.engineCache)
	if err != nil {
		return "", err
	}
	excerpt, err := doc.text(ctx, nil, maxBytes)
	if problem, ok := errors.AsType[*verify.Error](err); ok && problem.Reason == reasonNoText {
		return "", nil
	}
	return excerpt.Text, err
}

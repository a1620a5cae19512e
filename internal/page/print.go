package page

import (
	"context"

	"tabproof/internal/page/wire"
	"tabproof/verify"
)

// printer is a connection that can print its page.
type printer interface {
	PDF(ctx context.Context) ([]byte, error)
}

// ErrSecretInPDF refuses a PDF, in which nothing can be painted over.
var ErrSecretInPDF = &verify.Error{Reason: secretShown,
	Hint: "the PDF would hold a secret, and cannot be painted over; take a screenshot without pdf, or read markdown"}

// PDF prints the page. It fails if a screenshot would paint over any of it, or over a field or a frame
// that is hidden now. Text that shows only in print is the caller's to look for.
func (t *Tab) PDF(ctx context.Context) ([]byte, error) {
	conn, able := t.conn.(printer)
	if !able {
		return nil, unsupported("save a PDF")
	}
	s := t.newSurvey(wire.ShownParams{WholePage: true, Hidden: true})
	look := func() error {
		switch err := s.take(ctx); {
		case err != nil:
			return explain(err)
		case s.secret:
			return ErrSecretInPDF
		case len(s.painted) > 0:
			return verify.Errorf(verify.OriginBlocked, "the page has a frame that tabproof may not read, and a PDF cannot be painted over; "+
				"take a screenshot with full_page, or ask the person to list the frame's origin in --allow-origin")
		}
		return nil
	}
	if err := look(); err != nil {
		return nil, err
	}
	data, err := conn.PDF(ctx)
	if err != nil {
		return nil, explain(err)
	}
	if err := look(); err != nil {
		return nil, err
	}
	return data, nil
}

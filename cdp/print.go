package cdp

import (
	"context"
	"errors"

	cdpio "github.com/chromedp/cdproto/io"
	"github.com/chromedp/cdproto/page"

	"tabproof/snippet"
	"tabproof/verify"
)

const (
	maxPDFBytes = 64 << 20
	// pdfChunk is how much is fetched at a time. In one message, a huge PDF would end the connection.
	pdfChunk = 1 << 20
)

// PDF prints the page with its backgrounds, on the paper that its style sheet asks for, or else on US Letter.
func (t *Tab) PDF(ctx context.Context) ([]byte, error) {
	ctx, stop := t.unlessDialog(ctx)
	defer stop(nil)
	defer t.hideBadge(ctx)()
	printed, err := call(ctx, t.session, page.PrintToPDF, page.PrintToPDFParams{
		PrintBackground: new(true), PreferCSSPageSize: new(true), GenerateTaggedPDF: new(false), TransferMode: "ReturnAsStream",
	})
	if _, explained := errors.AsType[*verify.Error](err); err != nil && !explained && ctx.Err() == nil && !errors.Is(err, snippet.ErrClosed) {
		return nil, verify.Errorf(verify.Unsupported, "the browser did not print this tab (%v); "+
			"open the page in managed Chrome with browser_open and new_tab, or take a screenshot with full_page", err)
	} else if err != nil {
		return nil, cause(ctx, err)
	}
	defer post(t.session, cdpio.Close, cdpio.CloseParams{Handle: printed.Stream})
	var data []byte
	for len(data) <= maxPDFBytes {
		chunk, err := call(ctx, t.session, cdpio.Read, cdpio.ReadParams{Handle: printed.Stream, Size: pdfChunk})
		if err != nil {
			return nil, cause(ctx, err)
		}
		if data = append(data, chunk.Data...); chunk.EOF {
			return data, nil
		}
	}
	return nil, verify.Errorf(verify.Unsupported, "the PDF is over %d MiB; read markdown, or take screenshots", maxPDFBytes>>20)
}

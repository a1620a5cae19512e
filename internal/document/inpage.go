package document

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"time"

	"tabproof/internal/page/wire"
)

// errPageRefused says that the page's fetch failed with no answer to show.
var errPageRefused = errors.New("the page could not fetch it")

// fetchInPage has the page fetch an address, since only the page can use a
// pasted tab's cookies.
func (s Source) fetchInPage(ctx context.Context, address string) (response, error) {
	id := wire.DownloadID{ID: rand.Text()}
	body := &pageBody{
		next: func() (wire.DownloadChunk, error) { return wire.DownloadRead.Call(ctx, s.Agent, id) },
		end: func() error {
			brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
			defer cancel()
			_, err := wire.DownloadEnd.Call(brief, s.Agent, id)
			return err
		},
	}
	started, err := wire.DownloadStart.Call(ctx, s.Agent, wire.DownloadParams{DownloadID: id, URL: address, SameOrigin: s.Restricted})
	if err == nil && started.Failure != "" {
		err = errPageRefused
	}
	if err != nil {
		_ = body.Close() // The page drops a forgotten download by itself.
		return response{}, err
	}
	return response{started.Status, started.Length, body}, nil
}

// pageBody reads a response from the page, a chunk at a time.
type pageBody struct {
	next  func() (wire.DownloadChunk, error)
	end   func() error
	chunk wire.DownloadChunk
}

func (b *pageBody) Read(p []byte) (n int, err error) {
	if len(b.chunk.Data) == 0 && !b.chunk.Done {
		if b.chunk, err = b.next(); err != nil {
			return 0, err
		}
		if b.chunk.Failure != "" || len(b.chunk.Data) == 0 && !b.chunk.Done {
			return 0, io.ErrUnexpectedEOF
		}
	}
	if len(b.chunk.Data) == 0 {
		return 0, io.EOF
	}
	n = copy(p, b.chunk.Data)
	b.chunk.Data = b.chunk.Data[n:]
	return n, nil
}

func (b *pageBody) Close() error { return b.end() }

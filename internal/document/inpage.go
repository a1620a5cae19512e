package document

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"time"
)

// errPageRefused says that the page's fetch failed with no answer to show.
var errPageRefused = errors.New("the page could not fetch it")

// fetchInPage has the page fetch an address, since only the page can use a
// pasted tab's cookies.
func (s Source) fetchInPage(ctx context.Context, address string) (response, error) {
	id := rand.Text()
	call := func(ctx context.Context, method string, result any) error {
		return s.Agent(ctx, method, map[string]any{"id": id, "url": address, "sameOrigin": s.Restricted}, result)
	}
	body := &pageBody{
		next: func() (chunk pageChunk, err error) {
			err = call(ctx, "downloadRead", &chunk)
			return chunk, err
		},
		end: func() error {
			brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
			defer cancel()
			return call(brief, "downloadEnd", nil)
		},
	}
	var started struct {
		Status  int    `json:"status"`
		Length  int64  `json:"length"`
		Failure string `json:"failure"`
	}
	err := call(ctx, "downloadStart", &started)
	if err == nil && started.Failure != "" {
		err = errPageRefused
	}
	if err != nil {
		_ = body.Close() // The page drops a forgotten download by itself.
		return response{}, err
	}
	return response{started.Status, started.Length, body}, nil
}

type pageChunk struct {
	Data    []byte `json:"data"`
	Done    bool   `json:"done"`
	Failure string `json:"failure"`
}

// pageBody reads a response from the page, a chunk at a time.
type pageBody struct {
	next  func() (pageChunk, error)
	end   func() error
	chunk pageChunk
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

package cdp

import (
	"slices"

	"tabproof/snippet"
	"tabproof/verify"
)

// This file reports the status of each write that a page fetches. The page's agent cannot
// see that of a no-cors request, nor of a keepalive one whose document has gone.

const maxWrites = 100

type rawResponse struct {
	RequestID string `json:"requestId"`
	Status    int    `json:"statusCode"`
}

func (t *Tab) beginWrite(e loadEvent) {
	r := verify.Request{ID: e.RequestID, Method: e.Request.Method, URL: e.Request.URL, Kind: "fetch"}
	if e.Redirect != nil {
		t.endWrite(r.ID, e.Redirect.Status)
	} else if r.IsWrite() {
		// Chrome sends no final event for a write whose page has left, so the list would grow for ever. Drop the
		// oldest when it is full.
		t.writes = append(t.writes[max(0, len(t.writes)+1-maxWrites):], r)
		t.emit(snippet.Event{Write: &r})
	}
}

// onRawResponse takes the network service's word, which comes even if Chrome keeps the answer from the page.
func (t *Tab) onRawResponse(e rawResponse) { t.endWrite(e.RequestID, e.Status) }

func (t *Tab) endWrite(id string, status int) {
	i := slices.IndexFunc(t.writes, func(r verify.Request) bool { return r.ID == id })
	if i < 0 || status == 0 {
		return
	}
	r := t.writes[i]
	r.Answered, r.Status = true, status
	t.writes = slices.Delete(t.writes, i, i+1)
	t.emit(snippet.Event{Write: &r})
}

package page

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"tabproof/cdp"
	"tabproof/internal/page/wire"
	"tabproof/internal/traffic"
	"tabproof/verify"
)

// This file keeps the tab's requests, from the browser's reports or else from the agent's, and reads them out.

// recorder is a Conn whose browser reports every request.
type recorder interface {
	Record(func(cdp.Exchange))
}

var _ recorder = (*cdp.Tab)(nil)

func (t *Tab) recorded(x cdp.Exchange) {
	e := t.traffic.Record(x)
	// With delay_ms, a step may hear of the request before a mock takes it, and no more until the timeout.
	// And only the browser knows how a beacon ends.
	if r := e.Reported; r.ID != "" && !r.Answered && (e.Mocked && !r.Mocked || r.Kind == "beacon") {
		t.update(func() {
			if t.watch != nil && t.watch.id == e.Watch {
				t.watch.emitLocked(verify.Observation{Requests: []verify.Request{r}})
			}
		})
	}
}

// numberLocked gives a request the number by which its details are read. Its ID must be unique in the tab.
func (t *Tab) numberLocked(r verify.Request, watch int) verify.Request {
	r.ForMock = t.conditions.Answers(r.Method, r.URL)
	if _, byBrowser := t.conn.(recorder); byBrowser {
		r = t.traffic.Match(r, watch)
	} else {
		r = t.traffic.Adopt(r, t.url, 0)
	}
	// This request may be the one that used its mock up.
	r.ForMock = r.ForMock || r.Mocked && (r.Status != 0 || !slices.Contains(t.conditions.Names(), "offline"))
	return r
}

// numberLateLocked is numberLocked for a request of a frame's agent that no step has merged.
func (t *Tab) numberLateLocked(frame string, r *verify.Request) {
	if r != nil {
		r.ID = t.tree.documents[frame].id + " " + r.ID
		*r = t.numberLocked(*r, 0)
	}
}

// requests returns the tab's requests that may be shown, oldest first, and how many older ones have been dropped.
func (t *Tab) requests(ctx context.Context) (entries []traffic.Entry, dropped int, err error) {
	unheard := 0
	if _, byBrowser := t.conn.(recorder); !byBrowser {
		reply, doc, err := ask(ctx, t, "", wire.Requests, wire.Nothing{})
		if err != nil {
			return nil, 0, explain(err)
		}
		for _, r := range bounded(reply.Entries) {
			r.ID = doc.id + " " + r.ID
			t.traffic.Adopt(r.Request, t.URL(), time.Duration(r.MS)*time.Millisecond+1)
		}
		unheard = reply.Dropped
	}
	entries, dropped = t.traffic.Entries()
	// The tab may have been at a site that is not allowed, or have a frame of one.
	entries = slices.DeleteFunc(entries, func(e traffic.Entry) bool { return !t.options.Origins.AllowsPage(e.Page) })
	return entries, max(dropped, unheard-max(0, len(entries)-maxEntries)), nil
}

func (t *Tab) listRequests(ctx context.Context, offset, limit int) (Value, error) {
	entries, dropped, err := t.requests(ctx)
	dropped += len(entries) - len(bounded(entries))
	return latest(bounded(entries), dropped, offset, limit, func(e traffic.Entry) string { return e.Line(t.options.Redactor) }), err
}

// readRequest reads request:ID.
func (t *Tab) readRequest(ctx context.Context, id string, offset, limit int) (Value, error) {
	entries, _, err := t.requests(ctx)
	if err != nil {
		return Value{}, err
	}
	number, _ := strconv.Atoi(strings.TrimSpace(id)) // No request has the number 0.
	i := slices.IndexFunc(entries, func(e traffic.Entry) bool { return e.Number == number })
	if i < 0 {
		return Value{}, verify.Errorf(verify.NotFound, `%s has no request %.20q, or has dropped it for newer ones; read "requests" for the ids`, t.id, id)
	}
	e := entries[i]
	if _, byBrowser := t.conn.(recorder); byBrowser {
		e = t.withBrowsersBodies(ctx, e)
	} else if e, err = t.withAgentsDetails(ctx, e); err != nil {
		return Value{}, err
	}
	// Chrome shows its debugger answers that it keeps from the page, such as that of <img src="https://intranet/">.
	if !t.options.Origins.AllowsPage(e.URL) && traffic.Header(e.ResponseHeaders, "Access-Control-Allow-Origin") == "" {
		e.Received, e.ResponseHeaders = traffic.Body{}, nil
	}
	var passwords wire.PasswordsResult
	// An error page or a PDF has no agent, and no password field either.
	if t.documentOf("").id != "" {
		if passwords, err = wire.Passwords.Call(ctx, t.Call, wire.Nothing{}); err != nil {
			return Value{}, err
		}
	}
	t.mu.Lock()
	t.fields = t.fields.With(traffic.Fields(passwords.Fields))
	fields := t.fields
	t.mu.Unlock()
	return pageOfText(e.Details(t.options.Redactor, passwords.Values, fields), offset, limit), nil
}

// withBrowsersBodies asks for the bodies that are not kept yet. The details say so of one that cannot be had.
func (t *Tab) withBrowsersBodies(ctx context.Context, e traffic.Entry) traffic.Entry {
	var sent, received []byte
	if e.Sent.Data == nil && e.HasRequestBody && e.Next == 0 {
		sent, _ = e.Body(ctx, true)
	}
	if e.Received.Data == nil && e.Done && e.MayHaveBody() {
		received, _ = e.Body(ctx, false)
	}
	return t.traffic.Keep(e, traffic.Body{Data: sent, Size: len(sent)}, traffic.Body{Data: received, Size: len(received)})
}

func (t *Tab) withAgentsDetails(ctx context.Context, e traffic.Entry) (traffic.Entry, error) {
	id, ofThisPage := strings.CutPrefix(e.ID, t.documentOf("").id+" ")
	if !ofThisPage {
		e.HasRequestBody = verify.Request{Method: e.Method}.IsWrite()
		return e, nil
	}
	details, err := wire.Details.Call(ctx, t.Call, wire.DetailsParams{ID: id})
	e.RequestHeaders, e.Sent = sideOf(details.Sent, e.Sent)
	e.ResponseHeaders, e.Received = sideOf(details.Received, e.Received)
	e.HasRequestBody = details.Sent.HasBody
	return e, err
}

func sideOf(side wire.Side, body traffic.Body) (map[string]string, traffic.Body) {
	headers := map[string]string{}
	for _, header := range side.Headers {
		headers[header.Name] = header.Text
	}
	if body.Dropped = side.Dropped; side.Text != nil {
		body = traffic.Body{Data: []byte(*side.Text), Size: len(*side.Text)}
	}
	if side.Cut {
		body.Size = -1
	}
	return headers, body
}

// pageOfText cuts a text that has been masked whole, so that no secret can lie across two pages.
func pageOfText(text string, offset, limit int) Value {
	if limit == 0 || limit > maxEntriesText {
		limit = maxEntriesText
	}
	all := []rune(text)
	start := min(offset, len(all))
	end := min(start+limit, len(all))
	value := Value{Data: string(all[start:end])}
	if end < len(all) {
		value.NextOffset = end
	}
	return value
}

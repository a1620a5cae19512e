package traffic

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"tabproof/verify"
)

const (
	aborted   = "net::ERR_ABORTED"
	timeOfDay = "15:04:05.000"
)

// Line is the entry in a list, such as "09:26:53.120 POST https://shop.example/cart 422 in 12 ms [request:7]".
func (e Entry) Line(redact verify.Redactor) string {
	return fmt.Sprintf("%s %s %.300s %s [request:%d]", e.At.Format(timeOfDay), e.Method, redact.URL(e.URL), redact.Text(e.outcome()), e.Number)
}

func (e Entry) outcome() string {
	outcome := fmt.Sprintf("%d in %d ms", e.Status, cmp.Or(e.Took, e.Waited).Milliseconds())
	switch {
	case e.Failure == aborted:
		outcome = "aborted"
	case e.Failure != "" && e.Status != 0:
		outcome += ", failed: " + e.Failure
	case e.Failure != "":
		outcome = "failed: " + e.Failure
	case e.Status != 0:
	case e.Done:
		outcome = "sent"
	default:
		outcome = "pending"
	}
	if e.Mocked {
		outcome += " mocked:true"
	}
	return outcome
}

// Details is all that is known of the entry, as a text. passwords are masked as well as what redact knows.
func (e Entry) Details(redact verify.Redactor, passwords []string, fields Fields) string {
	m := &masker{redact: redact, unseen: fields, secrets: slices.Clone(passwords)}
	// The secrets of one part are masked in all, so every part is read before any is written.
	sentHeaders, receivedHeaders := m.headers(e.RequestHeaders), m.headers(e.ResponseHeaders)
	sent, received := m.body(e.Sent, e.RequestHeaders, true), m.body(e.Received, e.ResponseHeaders, false)
	timing := e.outcome() + ", sent at " + e.At.Format(timeOfDay)
	if e.Waited > 0 {
		timing += fmt.Sprintf(", headers after %d ms", e.Waited.Milliseconds())
	}
	if e.Source != "" {
		timing += ", answered by " + e.Source
	}
	if e.Next != 0 {
		timing += fmt.Sprintf(", redirected to request:%d", e.Next)
	}
	parts := []string{e.Method + " " + redact.URL(m.mask(e.URL)) + "\n" + redact.Text(timing),
		"Request headers:" + m.show(sentHeaders), "Response headers:" + m.show(receivedHeaders)}
	bodies := []string{"Request body" + m.show(cmp.Or(sent, e.whyNoRequestBody())), "Response body" + m.show(cmp.Or(received, e.whyNoResponseBody()))}
	// A long upload would otherwise put a short refusal on a later page.
	if len(bodies[0]) > 4000 && len(bodies[1]) < len(bodies[0]) {
		slices.Reverse(bodies)
	}
	return strings.Join(append(parts, bodies...), "\n\n")
}

const dropped = ": dropped, to make room for newer ones"

func (e Entry) whyNoRequestBody() string {
	switch {
	case e.Sent.Dropped:
		return dropped
	case e.HasRequestBody:
		return ": not kept; it is a file or a stream, or is too large, or its page has gone"
	}
	return ": none"
}

// MayHaveBody reports whether an answer has come that can have one.
func (e Entry) MayHaveBody() bool {
	empty := e.Status == 0 || e.Status == http.StatusNoContent || e.Method == http.MethodHead || Header(e.ResponseHeaders, "Content-Length") == "0"
	return !empty && e.Next == 0
}

func (e Entry) whyNoResponseBody() string {
	switch {
	case e.Received.Dropped:
		return dropped
	case !e.Done:
		return ": still to come"
	case !e.MayHaveBody():
		return ": none"
	}
	return ": not kept" + about(-1, e.ResponseHeaders) + "; the page did not or may not read it, or it is too large, or it was dropped with its page or for newer ones"
}

// Header returns the value of a header, in whatever case its name is written.
func Header(headers map[string]string, name string) string {
	for other, value := range headers {
		if strings.EqualFold(other, name) {
			return value
		}
	}
	return ""
}

// about gives a body's type and size in brackets, as far as they are known.
func about(size int, headers map[string]string) string {
	facts := []string{Header(headers, "Content-Type"), ""}
	if size >= 0 {
		facts[1] = fmt.Sprintf("%d bytes", size)
	} else if length := Header(headers, "Content-Length"); length != "" {
		facts[1] = length + " bytes"
	}
	if facts = slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }); len(facts) == 0 {
		return ""
	}
	return " (" + strings.Join(facts, ", ") + ")"
}

func (m *masker) headers(headers map[string]string) (lines string) {
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		// HTTP/2 repeats the method and the address as headers such as ":path".
		if strings.HasPrefix(name, ":") {
			continue
		}
		for value := range strings.SplitSeq(headers[name], "\n") {
			lines += "\n" + name + ": " + m.header(name, value)
		}
	}
	return cmp.Or(lines, " none")
}

// body is what follows the words "Request body" or "Response body", or "" if none is kept.
func (m *masker) body(b Body, headers map[string]string, sent bool) string {
	data, cut := b.Data, b.Size != len(b.Data)
	// The cut may have fallen inside a character.
	for range utf8.UTFMax - 1 {
		if last, size := utf8.DecodeLastRune(data); cut && last == utf8.RuneError && size == 1 {
			data = data[:len(data)-1]
		}
	}
	switch {
	case b.Data == nil:
		return ""
	case len(data) == 0:
		return ": none"
	case !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0:
		m.fields(string(data), sent) // A form with a file may also have a password, which the answer echoes.
		return ": binary" + about(b.Size, headers)
	case cut:
		// The cut may fall inside a secret. The ellipsis lets the masker recognise and hide its start.
		return fmt.Sprintf("%s, cut after %d bytes:\n%s…", about(b.Size, headers), len(data), m.fields(string(data), sent))
	}
	return ":\n" + m.fields(string(data), sent)
}

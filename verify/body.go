package verify

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"html"
	"net/url"
	"strings"
)

// This file takes a 2xx body, or a message on a socket or stream, apart into its JSON
// values, and holds the rules for text that is not JSON. body_fields.go has those for the values.
// The tab passes on each body as it came, so a new rule needs no change elsewhere.

// A bodyOf says what a body answers, which decides how readily it is taken for a refusal.
type bodyOf int

const (
	// ofRead may well describe something else that failed, as GET /jobs/7 does.
	ofRead bodyOf = iota
	// ofFollowUp is a read after the action's write, so a bare {"state":"failed"} is that write's outcome.
	ofFollowUp
	ofWrite
)

// maxDepth bounds the nesting of JSON that is read.
const maxDepth = 32

// bodyError returns what the answer to a write says went wrong, or "".
func bodyError(body string) string { return ofWrite.refusal(body) }

var (
	// guardPrefix matches what keeps JSON from being run as a script, and a JSONP call.
	guardPrefix = lazily(`^(\)\]\}'?,?|(while ?\(1\)|for ?\(;;\));|\{\} ?&&|/\*-secure-|\*/|(/\*\*/ ?)?[\w$.]+\()\s*`)
	// framePrefix matches what stands before the JSON of one frame: "data:" in an event stream, a row's
	// number in a server action, a packet's type in socket.io, SockJS's "a", and a binary length.
	framePrefix = lazily(`^(data: ?|[0-9a-f]{1,6}:|\d+(/[\w/-]*,\d*)?|a|[\x00-\x02]\x00.{0,3}?)?[{\[]`)
)

// refusal returns the words with which a body says no, or "".
func (of bodyOf) refusal(body string) string {
	body = strings.TrimSpace(strings.TrimPrefix(body, "\ufeff"))
	if words := of.textRefusal(body); words != "" {
		return words
	}
	if strings.HasPrefix(body, "<") {
		// PHP prints its warnings, as HTML, ahead of the JSON. The scripts of a real page are not read.
		body = body[strings.LastIndexByte(body, '\n')+1:]
	}
	for rest := strings.TrimPrefix(body, guardPrefix.FindString(body)); rest != ""; {
		if prefix := framePrefix.FindString(rest); prefix != "" {
			value, length := decodeStart(rest[len(prefix)-1:])
			if words := of.valueRefusal(value); words != "" {
				return words
			}
			rest = rest[len(prefix)-1+length:]
		}
		// SignalR and socket.io's polling end a frame with the record separator.
		end := strings.IndexAny(rest, "\n\x1e")
		if end < 0 {
			break
		}
		rest = rest[end+1:]
	}
	return ""
}

// decodeStart decodes the JSON value with which text starts, and says how long it is. Of
// a value that is cut short it gives what is there, since only the start of a long body is kept.
func decodeStart(text string) (value any, length int) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	value, _ = decodeValue(decoder, 0)
	return value, int(decoder.InputOffset())
}

func decodeValue(decoder *json.Decoder, depth int) (value any, whole bool) {
	token, err := decoder.Token()
	if err != nil || depth > maxDepth {
		return nil, false
	}
	switch token {
	case json.Delim('['):
		list := []any{}
		for whole = true; whole && decoder.More(); {
			value, whole = decodeValue(decoder, depth+1)
			list = append(list, value)
		}
		return list, whole && closes(decoder)
	case json.Delim('{'):
		fields := map[string]any{}
		for whole = true; whole && decoder.More(); {
			key, err := decoder.Token()
			name, named := key.(string)
			if err != nil || !named {
				return fields, false
			}
			fields[name], whole = decodeValue(decoder, depth+1)
		}
		return fields, whole && closes(decoder)
	}
	return token, true
}

func closes(decoder *json.Decoder) bool {
	_, err := decoder.Token()
	return err == nil
}

// textRefusals match a refusal that is not JSON. The last group that matched holds its words.
var textRefusals = []lazyRegexp{
	lazily(`(?i)^((?:error|err|fail|failed|failure|exception|forbidden|unauthori[sz]ed|access denied)(?:[:!|] ?.*|\.?))$`),
	lazily(`(?s)^(ERROR)\r?\n(?:.*?\bmessage:([^\n]+))?`),                          // STOMP
	lazily(`(?m)^event: ?(error|failed|failure)\r?\n(?:id:.*\n)?(?:data: ?(.+))?`), // an event stream
	lazily(`(?m)^[0-9a-f]{1,6}:E(\{.*)`),                                           // a server action that threw
	lazily(`^44(?:/[\w/-]*,)?(\{.*)`),                                              // socket.io refuses to connect
	lazily(`^\d+\|(error)\|\d*\|([^|]+)?`),                                         // an ASP.NET partial postback
	lazily(`^//(EX)\[`),                                                            // GWT
	lazily(`<b>(?:Fatal|Parse) error</b>: +(.+)`),                                  // PHP
}

// xmlRefusals are the same for XML: XML-RPC, SOAP, WordPress, JSF, and the plain kinds.
var xmlRefusals = []lazyRegexp{
	lazily(`(?is)<(?:[\w-]+:)?(fault)[ >](?:.*?(?:faultstring|reason)\b[^>]*>(?:\s*<[^!>]*>)*\s*(?:<!\[CDATA\[)?([^<\]]+))?`),
	lazily(`(?i)<(?:wp_error|errors?)(?: [^>/]*)?>(?:\s*<[^!/>]*>)*\s*(?:<!\[CDATA\[)?([^<\]\s][^<\]]*)`),
	lazily(`(?i)<(?:status|result|return_code)>(?:<!\[CDATA\[)?(error|fail|failed|failure)[<\]]`),
	lazily(`(?i)\b(success>false|stat(?:us)?="(?:fail|error)"|validationFailed":true)`),
}

var (
	xmlStart = lazily(`(?i)^<(\?xml|[\w-]+:\w|methodResponse|response|result|errors?\b|xml>|rsp\b)`)
	// notRefusals are sent as errors, and steer the client: a redirect, or a request for the query's whole text.
	notRefusals = lazily(`NEXT_REDIRECT|BAILOUT_TO_CLIENT|(?i)persisted_?query_?not_?found`)

	grpcStatus  = lazily(`(?i)grpc-status: ?([1-9]\d*)`)
	grpcMessage = lazily(`(?i)grpc-message: ?([^\r\n]+)`)
	// grpcText matches the base64 of a gRPC-web trailer, which is the last frame.
	grpcText = lazily(`gAAA[A-Za-z0-9+/]+=*$`)
)

func (of bodyOf) textRefusal(body string) string {
	if of == ofWrite && body == "-1" {
		return "the answer is -1"
	}
	if strings.HasPrefix(body, "{") || strings.HasPrefix(body, "[") {
		return ""
	}
	if words := grpcRefusal(body); words != "" {
		return words
	}
	patterns := textRefusals
	switch {
	case of == ofRead: // It may be a log or a test report.
		patterns = textRefusals[:1]
	case xmlStart.MatchString(body):
		patterns = xmlRefusals
	}
	for _, pattern := range patterns {
		for _, groups := range pattern.FindAllStringSubmatch(body, maxEvents) {
			words := strings.TrimSpace(html.UnescapeString(cmp.Or(groups[len(groups)-1], groups[1])))
			if !saysNoError(words) && !notRefusals.MatchString(words) {
				return detailOf(words)
			}
		}
	}
	return ""
}

func grpcRefusal(body string) string {
	if trailer, err := base64.StdEncoding.DecodeString(grpcText.FindString(body)); err == nil && len(trailer) > 0 {
		body = string(trailer)
	}
	status := grpcStatus.FindStringSubmatch(body)
	if status == nil || strings.HasPrefix(body, "<") {
		return ""
	}
	words := "grpc-status " + status[1]
	if message := grpcMessage.FindStringSubmatch(body); message != nil {
		plain, _ := url.PathUnescape(message[1]) // It is "" if the escapes are bad.
		words += ": " + cmp.Or(plain, message[1])
	}
	return words
}

// secretField matches a JSON or form field whose value is not to be shown, up to the end of that value.
var secretField = lazily(`(?i)((?:token|secret|password|passwd|api_?key|authorization|cookie|session_?id|nonce)"?(?:=|": ?"))[^"&\s][^"&]*`)

// detailOf returns what a person would want to read of a body: the message of JSON that has one, or else its start.
func detailOf(body string) string {
	if value, _ := decodeStart(body); value != nil {
		fields, _ := value.(map[string]any)
		o := newObject(fields)
		said, reason := o.message(), o.errorWords(ofWrite, atTop)
		if said != "" && reason != "" && !strings.Contains(said, reason) {
			said += ": " + reason
		}
		body = cmp.Or(said, reason, body)
	}
	return secretField.ReplaceAllString(strings.Join(strings.Fields(body), " "), "${1}"+Masked)
}

package verify

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// This file says whether a JSON value is a refusal. An envelope, which says how a call went, can be one
// in four ways: an error field, a false flag, a failing status, or a failing code. A record, which
// describes a thing, may have the same fields and mean nothing by them: {"id":7,"name":"CI","status":"failed"}.

// A nesting is where an object stands in a body.
type nesting int

const (
	atTop nesting = iota
	// inData is the payload of the outermost envelope, and inWrapper an envelope within another.
	inData
	inWrapper
	inBatch
	// inField is under a key of the application's own, as the result of a GraphQL mutation is.
	inField
)

// maxNesting bounds the search for a refusal. Livewire's is the deepest: components[0].snapshot.memo.errors.
const maxNesting = 5

// maxOwnFields is the most fields of the application's own that stand beside an error in the answer to a read.
const maxOwnFields = 4

func (o object) isRecord(of bodyOf, at nesting) bool {
	switch {
	case o.has(protocolKeys) && o.onlyEnvelope():
		return false
	case at == inBatch:
		_, answers := o["body"]
		_, returns := o["returnvalue"]
		return !o.onlyEnvelope() || o.has(idKeys) && !answers && !returns
	case o.has(idKeys):
		return !o.onlyEnvelope() || o["title"] != nil || of == ofRead || at == inData || at == inField
	}
	// An exception has a name too: {"name":"ValidationError","message":"Too long"}.
	return o.has(recordKeys) && !strings.HasSuffix(o.text("name"), "Error")
}

// valueRefusal returns the words with which a whole JSON value says no, or "".
func (of bodyOf) valueRefusal(value any) string {
	if list, ok := value.([]any); ok && len(list) > 0 {
		if first, _ := list[0].(map[string]any); first["_1"] != nil {
			result, _ := unflatten(list, 0, maxNesting).(map[string]any)
			value = map[string]any{"result": result["data"], "error": result["error"]}
		}
	}
	words := of.find(value, atTop, maxNesting)
	if notRefusals.MatchString(words) {
		return ""
	}
	return secretField.ReplaceAllString(words, "${1}"+Masked)
}

// unflatten rebuilds the objects of a Remix action, whose keys and values are indexes into one list:
// [{"_1":2},"error","Too long"] stands for {"error":"Too long"}.
func unflatten(list []any, index, depth int) any {
	if index < 0 || index >= len(list) || depth == 0 {
		return nil
	}
	at := func(reference string) any {
		i, err := strconv.Atoi(reference)
		if err != nil {
			return nil
		}
		return unflatten(list, i, depth-1)
	}
	switch v := list[index].(type) {
	case map[string]any:
		fields := map[string]any{}
		// Indexes can form a cycle, so the width is bounded as well as the depth.
		for _, key := range slices.Sorted(maps.Keys(v))[:min(len(v), 8)] {
			name, _ := at(strings.TrimPrefix(key, "_")).(string)
			fields[name] = at(object(v).text(key))
		}
		return fields
	case []any:
		if len(v) > 0 {
			first, _ := v[0].(json.Number)
			return []any{at(first.String())}
		}
	}
	return list[index]
}

func (of bodyOf) find(value any, at nesting, depth int) string {
	if depth == 0 {
		return ""
	}
	switch v := value.(type) {
	case map[string]any:
		return of.objectRefusal(newObject(v), at, depth)
	case string:
		if strings.HasPrefix(v, "{") || strings.HasPrefix(v, "[") {
			inner, _ := decodeStart(v)
			return of.find(inner, at, depth-1)
		}
	case []any:
		if at == atTop || at == inBatch {
			return of.listRefusal(v, at, depth)
		}
	}
	return ""
}

// listRefusal reads a batch of answers, or a frame: socket.io's ["event", data], or Phoenix's [join, ref, topic, "event", data].
func (of bodyOf) listRefusal(list []any, at nesting, depth int) string {
	if len(list) == 0 || list[0] == "$" { // "$" starts a React element among a server action's rows.
		return ""
	}
	event, items := "", inBatch
	if _, batch := list[0].(map[string]any); at == atTop && (!batch || len(list) == 1 && of == ofWrite && !hasID(list[0])) {
		items = inWrapper
		if event, _ = list[0].(string); len(list) == 5 {
			event, _ = list[3].(string)
		}
	}
	if of != ofRead && failingStatus.MatchString(event) {
		return cmp.Or(errorText(list[len(list)-1]), event)
	}
	for _, item := range list {
		if text, ok := item.(string); ok && len(list) == 1 && at == atTop {
			return of.find(text, atTop, depth) // SockJS sends each frame as a string in a list.
		}
		if words := of.find(item, items, depth); words != "" {
			return words
		}
	}
	return ""
}

func hasID(value any) bool {
	fields, _ := value.(map[string]any)
	return newObject(fields).has(idKeys)
}

func (of bodyOf) objectRefusal(o object, at nesting, depth int) string {
	record := o.isRecord(of, at)
	switch {
	case record && (of != ofWrite || at == inBatch):
		return ""
	case record && at != atTop:
		return o.errorWords(of, inField)
	}
	if words := cmp.Or(o.errorWords(of, at), o.flagWords(at)); words != "" || o.saysYes() {
		return words
	}
	// A payment that comes back with {"status":"failed"} and a reason was refused, record or not.
	if at != inField && (!record || o.has([]string{"failuremessage", "failurereason", "failurecode", "reason"})) {
		if words := cmp.Or(o.statusWords(of, at), o.codeWords(at)); words != "" {
			return words
		}
	}
	if kind := o.text("typename"); of == ofWrite && strings.HasSuffix(kind, "Error") {
		return cmp.Or(o.message(), kind)
	}
	for _, key := range slices.Sorted(maps.Keys(o)) {
		_, nested := o[key].(map[string]any)
		inner := inField
		switch {
		case record:
			continue
		case of == ofWrite && noticesKey.MatchString(key) && failingNotice(o[key]) != "":
			return failingNotice(o[key])
		case key == "data" && at == atTop:
			inner = inData
		case wrapperKeys[key] && (at != inField || key == "flash"):
			inner = inWrapper
		case batchKeys[key] && at == atTop && of == ofWrite:
			inner = inBatch
		case !nested || of != ofWrite:
			continue
		}
		if words := of.find(o[key], inner, depth-1); words != "" {
			return words
		}
	}
	return ""
}

// failingNotice returns the words of the first error in a list of notices: [{"severity":"error","text":"Period closed"}].
func failingNotice(value any) string {
	if fields, ok := value.(map[string]any); ok {
		value = fields["results"] // OData wraps each list so.
	}
	list, _ := value.([]any)
	for _, item := range list {
		fields, _ := item.(map[string]any)
		notice := newObject(fields)
		// One with a date or an author is a line of a chat or a log.
		if failingSeverity.MatchString(cmp.Or(notice.text("severity"), notice.text("level"), notice.text("type"))) &&
			!notice.has([]string{"createdat", "timestamp", "time", "ts", "author", "user", "role"}) {
			return cmp.Or(notice.message(), notice.text("text"), notice.text("summary"), notice.text("diagnostics"))
		}
	}
	return ""
}

func (o object) errorWords(of bodyOf, at nesting) string {
	// A file of translations has "error" among its many keys, and a job that failed gives its own.
	_, byField := o["errors"].(map[string]any)
	switch own := o.ownFields(); {
	case of != ofWrite && (own > maxOwnFields || own > 0 && byField),
		of == ofRead && (own > 1 || strings.EqualFold(cmp.Or(o.text("status"), o.text("state")), "failed")):
		return ""
	}
	for _, key := range slices.Sorted(maps.Keys(o)) {
		// Below the envelope, "error" may be any field of the data, such as a colour or a count.
		ofEnvelope := at != inData && at != inField
		if !fieldErrorKey.MatchString(key) && (!ofEnvelope || !slices.Contains(errorKeys, key)) {
			continue
		}
		words := errorText(o[key])
		switch value := o[key].(type) {
		case bool, json.Number:
			// A read's {"errors":3} is a count on a dashboard.
			if words != "" && ofEnvelope && (of == ofWrite || o.message() != "" || value == true) {
				return cmp.Or(o.message(), key+" is "+words)
			}
		case []any:
			// Errors with ids, or under the data of a read, are the rows of an error tracker.
			if words != "" && (at == atTop && of == ofWrite || !hasID(value[0]) && (ofEnvelope || of == ofWrite)) {
				return words
			}
		default:
			if words != "" && !isCodeZero(value) && (ofEnvelope || of == ofWrite) {
				return words
			}
		}
	}
	return ""
}

func (o object) flagWords(at nesting) string {
	for _, key := range flagKeys {
		// {"success":0,"skipped":4} counts rows.
		if flag := strings.ToLower(o.text(key)); flag == "false" || flag == "0" && at == atTop && o.onlyEnvelope() {
			output, _ := o["output"].(map[string]any)
			return cmp.Or(errorText(output["error"]), o.message(), errorText(o["data"]), key+" is "+flag)
		}
	}
	return ""
}

// saysYes reports whether the envelope says outright that the call worked, which settles what its other fields mean.
func (o object) saysYes() bool {
	return slices.ContainsFunc(flagKeys, func(key string) bool { return o[key] == true })
}

func (o object) statusWords(of bodyOf, at nesting) string {
	message := o.message()
	for _, key := range statusKeys {
		status, _ := o[key].(string)
		// {"msg":"error"} may be a line of a chat, and {"status":"failed"} the state of whatever was read.
		bare := of != ofRead && at != inBatch && (at != inData || o.onlyEnvelope())
		explained := (message != "" || o["error"] != nil) && (of != ofRead || !strings.EqualFold(status, "failed"))
		switch {
		case key == "msg" && (!o.onlyEnvelope() || strings.Contains(status, " ")), o[key] != false && saysNoError(status):
		case failingStatus.MatchString(status) && (bare || explained):
			return cmp.Or(message, errorText(o["payload"]), errorText(o["response"]), key+" is "+status)
		case o[key] == false && message != "" && !succeeds(message):
			return message
		}
	}
	return ""
}

func succeeds(message string) bool {
	return succeedingWords.MatchString(message) && !failingWords.MatchString(message)
}

func (o object) codeWords(at nesting) string {
	message := o.message()
	if succeeds(message) {
		return ""
	}
	for _, key := range errorCodeKeys {
		if code := o.text(key); !saysNoError(code) {
			return cmp.Or(message, key+" is "+code)
		}
	}
	for _, key := range codeKeys {
		code := o.text(key)
		number, err := strconv.Atoi(code)
		var fails bool
		switch {
		case code == "" || at == inData && !o.onlyEnvelope():
		case httpFailure.MatchString(code):
			fails = message != "" || o.onlyEnvelope() || o["title"] != nil
		case message == "" || strings.HasPrefix(code, "20") && successCode.MatchString(code):
		case err != nil: // {"code":"SAVE10","message":"Coupon applied"}
			fails = key != "status" && !saysNoError(code) && failingWords.MatchString(code+" "+message)
		case number == 0:
			// Some servers give 1 to a success and 0 to a failure, and others the reverse.
			fails = failingWords.MatchString(message) && errorText(o["data"]) == ""
		case successCode.MatchString(code) || key == "status" && number > 0 || number == 1 && errorText(o["data"]) != "":
			fails = failingWords.MatchString(message)
		default:
			fails = true
		}
		if fails {
			return cmp.Or(message, o.text("title"), errorText(o["body"]), key+" is "+code)
		}
	}
	return ""
}

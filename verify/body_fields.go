package verify

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file says whether a JSON value is a refusal. An envelope, which says how a call went, can be one
// in four ways: an error field, a false flag, a failing status, or a failing code. A record, which
// describes a thing, may have the same fields and mean nothing by them: {"id":7,"name":"CI","status":"failed"}.

// Keys are compared in lower case, without "_", "-", "." and "@".
var (
	errorKeys = strings.Fields(`errors error err errormessage errormessages errormsg errordescription exception exc exctype
		fault servererror odataerror haserror haserrors iserror raiseexception`)
	// fieldErrorKey matches the lists of a form's errors, which mean the same at any depth.
	fieldErrorKey = regexp.MustCompile(`^(\w*user|validation|field|form)?errors$`)
	flagKeys      = strings.Fields(`ok success succeeded successful issuccess issuccessful wassuccessful`)
	statusKeys    = strings.Fields(`status state type result outcome stat event msg code resultcode returncode`)
	errorCodeKeys = strings.Fields(`errcode errno errorcode errorno retcode`)
	codeKeys      = strings.Fields(`code statuscode httpstatuscode status ret resultcode returncode responsecode`)
	messageKeys   = strings.Fields(`message msg errmsg errormessage errormsg errordescription retmsg failuremessage failurereason
		reason detail statusmessage info`)
	// wrapperKeys hold another envelope, perhaps as JSON in a string, and batchKeys a list of them.
	wrapperKeys = wordSet(`data result response payload body output json message d meta header head status baseresp
		responsestatus returnvalue actiondata flash snapshot`)
	batchKeys = wordSet(`actions responses results components compositeresponse servermessages`)

	idKeys = strings.Fields(`id uuid pk`)
	// recordKeys name a thing or date it, or mark a row of a log.
	recordKeys = strings.Fields(`name slug createdat updatedat level severity`)
	// protocolKeys show that an id is a call's, and not a record's.
	protocolKeys = strings.Fields(`jsonrpc returnvalue success`)
	envelopeKeys = wordSet(strings.Join(slices.Concat(errorKeys, flagKeys, statusKeys, errorCodeKeys, codeKeys, messageKeys, idKeys,
		protocolKeys, slices.Collect(maps.Keys(wrapperKeys))), " ") +
		` extensions effects headers httpheaders referenceid requestid traceid timestamp time ref topic title indicator progress`)
)

var (
	// failingStatus leaves out "rejected", "declined" and "cancelled": they are what a Reject button is for.
	failingStatus = regexp.MustCompile(`(?i)^((\w+[-_.: ])*(error|fail|failed|failure|exception)|errored|err|fatal|fault|ko|nok|ng|invalid|` +
		`forbidden|unauthori[sz]ed|unauthenticated|(access|permission)[-_ ]denied|not[-_ ]?ok)$`)
	noError = regexp.MustCompile(`(?i)^(0+|200|ok|okay|none|null|nil|false|no|no[-_ ]?errors?|success|succeeded|successful|` +
		`\$undefined|\w+:ok|(操作|请求)?成功)?[.!]?$`)
	failingWords = regexp.MustCompile(`(?i)error|fail|invalid|denied|forbidden|unauth|unsuccess|unable|expired|exceeded|required|` +
		`\bcannot|n't\b|(\b|_)not(\b|_)|already|失败|失敗|错误|异常|无效|过期|不能|不存在|不足|已存在|未|无权|ошибк|не удал`)
	succeedingWords = regexp.MustCompile(`(?i)success|succeed|\b(ok|done|saved|created|updated|deleted|added|removed|sent)\b|成功|успе[шх]`)
	// successCode matches the codes that some servers give to a success: 0, 200, 1000, 20000.
	successCode = regexp.MustCompile(`^(0+|20\d|[12]0{2,})$`)
	httpFailure = regexp.MustCompile(`^[45]\d\d$`)

	keyMarks = strings.NewReplacer("_", "", "-", "", ".", "", "@", "")
)

func saysNoError(words string) bool { return noError.MatchString(words) }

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

// object is a JSON object, by its keys as they are compared.
type object map[string]any

func newObject(fields map[string]any) object {
	o := object{}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		o[strings.ToLower(keyMarks.Replace(key))] = fields[key]
	}
	return o
}

// text returns a field that is a string, a number or a boolean.
func (o object) text(key string) string {
	switch v := o[key].(type) {
	case string:
		return v
	case json.Number:
		return v.String()
	case bool:
		return strconv.FormatBool(v)
	}
	return ""
}

func (o object) has(keys []string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return o.text(key) != "" })
}

func (o object) message() string {
	for _, key := range messageKeys {
		if words, _ := o[key].(string); words != "" {
			return words
		}
	}
	return ""
}

// onlyEnvelope reports whether it has no field of the application's own.
func (o object) onlyEnvelope() bool {
	for key := range o {
		if !envelopeKeys[key] {
			return false
		}
	}
	return true
}

func (o object) isRecord(of bodyOf, at nesting) bool {
	switch {
	case o.has(protocolKeys) && o.onlyEnvelope():
		return false
	case at == inBatch:
		_, answers := o["body"]
		_, returns := o["returnvalue"]
		return !o.onlyEnvelope() || o.has(idKeys) && !answers && !returns
	case o.has(idKeys):
		return !o.onlyEnvelope() || of == ofRead || at == inData || at == inField
	}
	// An exception has a name too: {"name":"ValidationError","message":"Too long"}.
	return o.has(recordKeys) && !strings.HasSuffix(o.text("name"), "Error")
}

// valueRefusal returns the words with which a whole JSON value says no, or "".
func (of bodyOf) valueRefusal(value any) string {
	if list, ok := value.([]any); ok && len(list) > 0 {
		if first, _ := list[0].(map[string]any); first["_1"] != nil {
			value = unflatten(list, 0, maxNesting)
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
	if words := cmp.Or(o.errorWords(of, at), o.flagWords()); words != "" || o.saysYes() {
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

func (o object) errorWords(of bodyOf, at nesting) string {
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

func (o object) flagWords() string {
	for _, key := range flagKeys {
		// {"success":0,"skipped":4} counts rows.
		if flag := strings.ToLower(o.text(key)); flag == "false" || flag == "0" && o.onlyEnvelope() {
			return cmp.Or(o.message(), errorText(o["data"]), key+" is "+flag)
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
		explained := message != "" && (of != ofRead || !strings.HasSuffix(strings.ToLower(status), "ed")) || o["error"] != nil
		switch {
		case key == "msg" && (at != atTop || strings.Contains(status, " ")):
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

// isCodeZero recognises {"code":0}, with which many servers say "no error". With
// words beside it, it is an error: PHP gives every exception the code 0.
func isCodeZero(value any) bool {
	fields, _ := value.(map[string]any)
	o := newObject(fields)
	return o.text("code") != "" && saysNoError(o.text("code")) && errorText(slices.Collect(maps.Values(fields))) == ""
}

// errorText words the value of an error field. It is "" for the values with which servers say "no error".
func errorText(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case []any:
		for _, item := range v {
			if text := errorText(item); text != "" {
				return text
			}
		}
		return ""
	case map[string]any:
		o := newObject(v)
		// Odoo's own message is always "Odoo Server Error", and the reason is under data.
		data, _ := o["data"].(map[string]any)
		if text := cmp.Or(newObject(data).message(), o.message()); !saysNoError(text) {
			return text
		}
		if text := cmp.Or(errorText(o["error"]), errorText(o["json"])); text != "" {
			return text
		}
		// A form's fields may each have an empty place for an error: {"name":null,"email":[]}.
		if !slices.ContainsFunc(slices.Collect(maps.Values(v)), func(field any) bool { return field == false || errorText(field) != "" }) {
			return ""
		}
		text, _ := json.Marshal(v) // It was just decoded, so it encodes.
		return string(text)
	}
	if text := (object{"": value}).text(""); !saysNoError(text) {
		return text
	}
	return ""
}

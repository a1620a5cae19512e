package verify

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// This file holds the keys and words with which servers say how a call went, and reads them out of JSON.

// Keys are compared in lower case, without "_", "-", "." and "@".
var (
	errorKeys = strings.Fields(`errors error err errormessage errormessages errormsg errordescription exception exc exctype
		fault servererror odataerror haserror haserrors iserror raiseexception`)
	// fieldErrorKey matches the lists of a form's errors, which mean the same at any depth.
	fieldErrorKey = lazily(`^(\w*user|validation|field|form)?errors$`)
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

	// noticesKey matches the lists of notices that come beside a write's result, as SAP's RETURN table does.
	noticesKey = lazily(`(messages|notices|flashes|alerts|issues|return)$`)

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
	failingStatus = lazily(`(?i)^((\w+[-_.: ])*(error|fail|failed|failure|exception)|errored|err|fatal|fault|ko|nok|ng|invalid|` +
		`forbidden|unauthori[sz]ed|unauthenticated|(access|permission)[-_ ]denied|not[-_ ]?ok)$`)
	failingSeverity = lazily(`(?i)^(e|error|fatal|danger|critical)$`)
	noError         = lazily(`(?i)^(0+|200|ok|okay|none|null|nil|false|no[-_ ]?errors?|success|succeeded|successful|` +
		`\$undefined|\w+:ok|(操作|请求)?成功)?[.!]?$`)
	failingWords = lazily(`(?i)error|fail|invalid|denied|forbidden|unauth|unsuccess|unable|expired|exceeded|required|` +
		`\bcannot|n't\b|(\b|_)not(\b|_)|already|失败|失敗|错误|异常|无效|过期|不能|不存在|不足|已存在|未|无权|ошибк|не удал`)
	succeedingWords = lazily(`(?i)success|succeed|\b(ok|done|saved|created|updated|deleted|added|removed|sent)\b|成功|успе[шх]`)
	// successCode matches the codes that some servers give to a success: 0, 200, 1000, 20000.
	successCode = lazily(`^(0+|20\d|[12]0{2,})$`)
	httpFailure = lazily(`^[45]\d\d$`)

	keyMarks = strings.NewReplacer("_", "", "-", "", ".", "", "@", "")
)

func saysNoError(words string) bool { return noError.MatchString(words) }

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

// ownFields counts the fields that are the application's own, and no part of an envelope.
func (o object) ownFields() (n int) {
	for key := range o {
		if !envelopeKeys[key] {
			n++
		}
	}
	return n
}

func (o object) onlyEnvelope() bool { return o.ownFields() == 0 }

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
		// A form's fields may each have an empty place for an error: {"name":null,"email":[]}.
		empty := true
		for _, key := range slices.Sorted(maps.Keys(o)) {
			text := errorText(o[key])
			if text != "" && (key == "error" || key == "json") {
				return text
			}
			empty = empty && text == "" && o[key] != false
		}
		if empty {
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

package verify

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// This file holds every rule about the body of a 2xx answer to a write. The tab
// passes on each small body as it came, so a new rule needs no change elsewhere.

// bodyError returns what a body says went wrong, or "".
func bodyError(body string) string {
	var parsed any
	// A body that is not JSON leaves parsed nil. One number that is out of range leaves the rest readable.
	_ = json.Unmarshal([]byte(body), &parsed)
	if batch, ok := parsed.([]any); ok {
		return batchError(batch)
	}
	fields, _ := parsed.(map[string]any)
	return answerError(fields)
}

func answerError(fields map[string]any) string {
	for _, key := range []string{"errors", "error"} {
		if text := errorText(fields[key]); text != "" && !isCodeZero(fields[key]) {
			return cmp.Or(messageBeside(fields[key], fields), text)
		}
	}
	for _, key := range []string{"ok", "success"} {
		if fields[key] == false {
			return cmp.Or(errorText(fields["message"]), key+" is false")
		}
	}
	return ""
}

// batchKeys matches the sorted keys of a failed GraphQL, JSON-RPC or tRPC answer.
// Any other list holds records, and [{"id":7,"error":"disk full"}] may be a row of a log.
var batchKeys = regexp.MustCompile(`^(data,)?errors(,extensions)?$|^error(,id,jsonrpc)?$`)

func batchError(batch []any) string {
	for _, item := range batch {
		fields, _ := item.(map[string]any)
		if text := answerError(fields); text != "" && batchKeys.MatchString(strings.Join(slices.Sorted(maps.Keys(fields)), ",")) {
			return text
		}
	}
	return ""
}

// isCodeZero recognises {"code":0}, with which many servers say "no error". With
// words beside it, it is an error: PHP gives every exception the code 0.
func isCodeZero(value any) bool {
	fields, _ := value.(map[string]any)
	return fields["code"] == 0.0 && errorText(slices.Collect(maps.Values(fields))) == ""
}

// messageBeside finds the words for an "error" that is only a flag or a code,
// as in {"error":true,"message":"Sold out"}.
func messageBeside(value any, fields map[string]any) string {
	switch value.(type) {
	case bool, float64:
		return errorText(fields["message"])
	}
	return ""
}

// errorText is "" for the empty values with which servers say "no error".
func errorText(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return v
	case []any:
		for _, item := range v {
			if text := errorText(item); text != "" {
				return text
			}
		}
		return ""
	case map[string]any:
		if text, ok := v["message"].(string); ok && text != "" || len(v) == 0 {
			return text
		}
	default:
		if v == false || v == 0.0 {
			return ""
		}
	}
	text, _ := json.Marshal(value) // It was just decoded, so it encodes.
	return string(text)
}

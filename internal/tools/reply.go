package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"tabproof/internal/step"
	"tabproof/snippet"
	"tabproof/verify"
)

// The reasons of this package's own errors.
const (
	reasonCancelled = "cancelled"
	reasonTimeout   = "timeout"
	reasonInternal  = "internal_error"
	reasonRefsOnly  = "refs_only"
)

// encode writes compact JSON that leaves <, > and & as they are.
func encode(value any) ([]byte, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n")), err
}

// mustEncode is for values whose types cannot fail to encode.
func mustEncode(value any) []byte {
	data, err := encode(value)
	if err != nil {
		panic(err)
	}
	return data
}

// members is a JSON object that keeps its order.
type members []member

type member struct {
	name  string
	value json.RawMessage
}

func (m members) MarshalJSON() ([]byte, error) {
	pairs := make([][]byte, len(m))
	for i, member := range m {
		pairs[i] = slices.Concat(mustEncode(member.name), []byte(":"), member.value)
	}
	return slices.Concat([]byte("{"), bytes.Join(pairs, []byte(",")), []byte("}")), nil
}

// jsonAtom matches a string, with its colon if it is a key, or a number.
var jsonAtom = regexp.MustCompile(`"(?:[^"\\]|\\.)*":?|-?\d[\d.eE+-]*`)

// ownWords are the keys whose values are tabproof's, never a page's, and are not masked. If a
// password is "pass", then "verdict":"***" would both break the reply and give the password away.
var ownWords = []string{`"verdict":`, `"reason":`, `"status":`, `"tab":`, `"id":`, `"kind":`, `"input":`}

// maskValues masks the string values of compact JSON whose keys are ours.
func maskValues(data []byte, mask func(string) string) []byte {
	var previous []byte
	return jsonAtom.ReplaceAllFunc(data, func(atom []byte) []byte {
		own := slices.Contains(ownWords, string(previous))
		if previous = atom; own || !bytes.HasSuffix(atom, []byte(`"`)) {
			return atom
		}
		return maskAtom(atom, mask)
	})
}

// maskAll masks every key, string and number of compact JSON that a page made.
func maskAll(data []byte, mask func(string) string) []byte {
	return jsonAtom.ReplaceAllFunc(data, func(atom []byte) []byte {
		if key, isKey := bytes.CutSuffix(atom, []byte(":")); isKey {
			return slices.Concat(maskAtom(key, mask), []byte(":"))
		}
		return maskAtom(atom, mask)
	})
}

func maskAtom(atom []byte, mask func(string) string) []byte {
	var plain string
	if json.Unmarshal(atom, &plain) != nil {
		plain = string(atom) // a number
	}
	if masked := mask(plain); masked != plain {
		return mustEncode(masked)
	}
	return atom
}

// json replies with value as one compact object, its strings masked.
func (c *call) json(value any) (*mcp.CallToolResult, error) {
	data, err := encode(value)
	if err != nil {
		return nil, err
	}
	return mcp.NewToolResultText(string(maskValues(data, c.app.Redact.Secrets))), nil
}

// text replies with plain text, such as an outline, masked.
func (c *call) text(text string) (*mcp.CallToolResult, error) {
	return mcp.NewToolResultText(c.app.Redact.Secrets(text)), nil
}

// result replies with a verdict, which the runner has masked.
func (c *call) result(result verify.Result) (*mcp.CallToolResult, error) {
	return mcp.NewToolResultText(string(mustEncode(result))), nil
}

// inputRequired is the error of a call that has done nothing yet, and that the
// client is to repeat with the input that reply asks for.
type inputRequired struct{ reply *mcp.CallToolResult }

func (inputRequired) Error() string { return "the client must supply more input" }

// failure is the tool error that err stands for.
func (c *call) failure(err error) *mcp.CallToolResult {
	if more, ok := errors.AsType[inputRequired](err); ok {
		return more.reply
	}
	problem := explain(err)
	problem.Hint = c.app.Redact.Secrets(problem.Hint)
	return mcp.NewToolResultError(string(mustEncode(problem)))
}

// panicked is the error of a call whose handler panicked.
func panicked(cause any) error {
	return verify.Errorf(reasonInternal, "tabproof has a bug (%v); look at the page before repeating an action", cause)
}

// explain gives any error a reason and a hint.
func explain(err error) verify.Error {
	if known, ok := errors.AsType[*verify.Error](err); ok {
		return verify.Error{Reason: known.Reason, Hint: err.Error()}
	}
	if refusal, ok := errors.AsType[*verify.Refusal](err); ok {
		return verify.Error{Reason: refusal.Reason, Hint: err.Error()}
	}
	switch {
	case errors.Is(err, step.ErrLost), errors.Is(err, snippet.ErrClosed):
		return verify.Error{Reason: verify.TabLost, Hint: err.Error() + "; see what is left with browser_tabs, or call browser_open"}
	case errors.Is(err, context.Canceled):
		return verify.Error{Reason: reasonCancelled, Hint: "the call was cancelled; an action that was already sent is not undone"}
	case errors.Is(err, context.DeadlineExceeded):
		return verify.Error{Reason: reasonTimeout, Hint: err.Error() + "; the page or the browser did not answer in time"}
	default:
		return verify.Error{Reason: reasonInternal, Hint: err.Error() + "; doctor may say why"}
	}
}

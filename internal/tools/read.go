package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"tabproof/internal/outline"
	"tabproof/internal/tabs"
	"tabproof/verify"
)

// Limits on one browser_read.
const (
	maxValues = 20
	maxText   = 20_000 // characters, of all values together
	// leastText is what a value still gets once those before it have used up maxText.
	leastText = 200
)

type snapshotArgs struct {
	outline.Options
	Tab string `json:"tab"`
}

func browserSnapshot(ctx context.Context, c *call, a snapshotArgs) (*mcp.CallToolResult, error) {
	if err := a.Normalize(); err != nil {
		return nil, err
	}
	ctx, tab, err := c.readable(ctx, a.Tab)
	if err != nil {
		return nil, err
	}
	ctx, cancel := c.reading(ctx)
	defer cancel()
	lines, err := tab.Snapshot(ctx, a.Options)
	if err != nil {
		return nil, err
	}
	return c.text(lines)
}

type valueArgs struct {
	Name string `json:"name"`
	Of   string `json:"of"`
	Read string `json:"read"`
}

type readArgs struct {
	Values []valueArgs `json:"values"`
	Offset int         `json:"offset"`
	Limit  int         `json:"limit"`
	Tab    string      `json:"tab"`
}

// check validates the arguments, and names the values that have no name.
func (a readArgs) check() error {
	switch {
	case len(a.Values) == 0:
		return verify.Errorf(verify.BadArgument, `give values, as in [{"name":"total","of":"#total"}] or [{"name":"page","read":"content"}]`)
	case len(a.Values) > maxValues:
		return verify.Errorf(verify.BadArgument, "values has %d items; give at most %d", len(a.Values), maxValues)
	case a.Offset < 0 || a.Limit < 0:
		return verify.Errorf(verify.BadArgument, "limit and offset cannot be negative")
	}
	for i := range a.Values {
		v := &a.Values[i]
		v.Name = cmp.Or(v.Name, v.Of, v.Read, "text")
		if slices.ContainsFunc(a.Values[:i], func(other valueArgs) bool { return other.Name == v.Name }) {
			return verify.Errorf(verify.BadArgument, "two values are named %q; give each a name of its own", v.Name)
		}
	}
	return nil
}

type readReply struct {
	Values members `json:"values"`
	// Errors says why each value that is null could not be read.
	Errors map[string]verify.Error `json:"errors,omitempty"`
	// Cut has the offset that continues each value that was cut; NextOffset is the least.
	NextOffset int            `json:"next_offset,omitempty"`
	Cut        map[string]int `json:"cut,omitempty"`
	// Hint says what the values leave out.
	Hint string `json:"hint,omitempty"`
}

func browserRead(ctx context.Context, c *call, a readArgs) (*mcp.CallToolResult, error) {
	if err := a.check(); err != nil {
		return nil, err
	}
	ctx, tab, err := c.readable(ctx, a.Tab)
	if err != nil {
		return nil, err
	}
	probes := make([]verify.Probe, len(a.Values))
	for i, v := range a.Values {
		probes[i], _ = verify.ParseRead("", v.Read) // What does not parse is no script, and Read will say what is wrong.
	}
	if err := c.app.Runner.ApproveScripts(ctx, tab.Tab, c.options(), probes...); err != nil {
		return nil, err
	}
	ctx, cancel := c.reading(ctx)
	defer cancel()
	reply, err := c.readValues(ctx, tab, a)
	if err != nil {
		return nil, err
	}
	return mcp.NewToolResultText(string(mustEncode(reply))), nil
}

func (c *call) readValues(ctx context.Context, tab *tabs.Tab, a readArgs) (readReply, error) {
	reply := readReply{Errors: map[string]verify.Error{}, Cut: map[string]int{}}
	room := maxText
	for _, v := range a.Values {
		limit := a.Limit
		// Shrink the limit to the room that is left in the reply. Not for console and requests: their limit counts
		// entries, so a number of characters would raise it.
		if room < maxText && v.Read != "console" && v.Read != "requests" {
			limit = min(cmp.Or(limit, maxText), max(room, leastText))
		}
		value, err := tab.Read(ctx, v.Of, v.Read, a.Offset, limit)
		if err != nil {
			// One missing element should not cost the caller the other values.
			problem := explain(err)
			if len(a.Values) == 1 || !slices.Contains([]string{verify.NotFound, verify.MultipleMatches, verify.StaleRef}, problem.Reason) {
				return reply, fmt.Errorf("value %q: %w", v.Name, err)
			}
			problem.Hint = c.app.Redact.Secrets(problem.Hint)
			reply.Errors[v.Name] = problem
		}
		data, err := encode(value.Data)
		if err != nil {
			return reply, err
		}
		room -= len([]rune(string(data)))
		reply.Values = append(reply.Values, member{v.Name, maskAll(data, c.app.Redact.Secrets)})
		if value.Note != "" && !strings.Contains(reply.Hint, value.Note) {
			reply.Hint = strings.TrimSpace(reply.Hint + " " + c.app.Redact.Secrets(value.Note))
		}
		if value.NextOffset > 0 {
			reply.Cut[v.Name] = value.NextOffset
			reply.NextOffset = min(cmp.Or(reply.NextOffset, value.NextOffset), value.NextOffset)
		}
	}
	if len(a.Values) == 1 {
		reply.Cut = nil
	}
	return reply, nil
}

package stdio

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
)

// maxBatch bounds the messages of one batch, whose replies are held until the last is ready.
const maxBatch = 100

// receive handles one line: a message, or a batch of them under the one protocol version that has batches.
func (d *dispatcher) receive(ctx context.Context, line []byte) {
	var batch []json.RawMessage
	if d.session.ProtocolVersion() != mcp.ProtocolVersion20250326 || json.Unmarshal(line, &batch) != nil || len(batch) == 0 {
		d.dispatch(ctx, line, d.session.write)
		return
	}
	if len(batch) > maxBatch {
		d.session.write(d.rejection(nil, mcp.INVALID_REQUEST, fmt.Sprintf("a batch may hold %d messages, so none was run", maxBatch)))
		return
	}
	var (
		mu      sync.Mutex // guards the rest
		replies []any
		awaited = len(batch)
	)
	for _, message := range batch {
		d.dispatch(ctx, message, func(reply any) {
			mu.Lock()
			defer mu.Unlock()
			if reply != nil {
				replies = append(replies, reply)
			}
			if awaited--; awaited == 0 && len(replies) > 0 {
				d.session.write(replies)
			}
		})
	}
}

package stdio

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type numberKey struct{}

// serve pipes lines to a server whose one tool tells the position in which its call arrived.
func serve(t *testing.T, lines ...string) string {
	t.Helper()
	tools := server.NewMCPServer("test", "1")
	tools.AddTool(mcp.NewTool("which"), func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return mcp.NewToolResultText(fmt.Sprintf("(%d came as %d)", request.GetInt("n", 0), ctx.Value(numberKey{}))), nil
	})
	var out strings.Builder
	arrived := 0
	err := Serve(t.Context(), strings.NewReader(strings.Join(lines, "\n")), &out, Options{Server: tools, Log: slog.New(slog.DiscardHandler),
		Arrived: func(ctx context.Context) (context.Context, func()) {
			arrived++
			return context.WithValue(ctx, numberKey{}, arrived), func() {}
		}})
	if err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func call(n int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"which","arguments":{"n":%[1]d}}}`, n)
}

func TestCallsArriveInOrder(t *testing.T) {
	// In a bubble, the wait for the last replies cannot run out on a slow machine.
	synctest.Test(t, func(t *testing.T) {
		var calls []string
		for n := 1; n <= 50; n++ {
			calls = append(calls, call(n))
		}
		out := serve(t, calls...)
		for n := 1; n <= len(calls); n++ {
			if want := fmt.Sprintf("(%d came as %[1]d)", n); !strings.Contains(out, want) {
				t.Fatalf("no %s in:\n%s", want, out)
			}
		}
	})
}

func TestABadLineCostsOnlyItself(t *testing.T) {
	for want, line := range map[string]string{
		"not valid JSON":      `{"id":`,
		"one JSON-RPC object": `[]`,
		"longer than 16 MiB":  strings.Repeat("x", MaxMessage+1),
	} {
		synctest.Test(t, func(t *testing.T) {
			if out := serve(t, line, call(1)); !strings.Contains(out, want) || !strings.Contains(out, "(1 came as 1)") {
				t.Errorf("want %q and the call's reply, got:\n%s", want, out)
			}
		})
	}
}

func TestUnreadRepliesStopTheInput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, requests := io.Pipe()
		replies, out := io.Pipe()
		go func() {
			_ = Serve(t.Context(), in, out, Options{Server: server.NewMCPServer("test", "1"), Log: slog.New(slog.DiscardHandler)})
			_ = out.Close()
		}()
		const total = 3 * maxInFlight
		var sent atomic.Int32
		go func() {
			for n := range total {
				fmt.Fprintf(requests, `{"jsonrpc":"2.0","id":%d,"method":"ping"}`+"\n", n)
				sent.Add(1)
				time.Sleep(time.Millisecond) // Each has been handled before the next comes.
			}
			_ = requests.Close()
		}()
		time.Sleep(time.Minute)
		if taken := sent.Load(); taken > maxInFlight+5 {
			t.Errorf("%d requests were taken while no reply was read", taken)
		}
		answered := 0
		for lines := bufio.NewScanner(replies); lines.Scan(); {
			answered += strings.Count(lines.Text(), `"result"`)
		}
		if answered != total {
			t.Errorf("got %d results once they were read, want %d", answered, total)
		}
	})
}

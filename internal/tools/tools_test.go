package tools

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"go.uber.org/goleak"

	"tabproof/cdp"
	"tabproof/internal/app"
	"tabproof/internal/settings"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// The browser's connections must keep fitting: a mismatch would still compile in the product.
var _ identifier = (*cdp.Tab)(nil)

func newServer(t *testing.T) *Server {
	t.Helper()
	loaded, err := settings.Load(settings.Given{"home": {t.TempDir()}})
	if err != nil {
		t.Fatal(err)
	}
	a, err := app.New(loaded, app.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = a.Close() })
	return New(a)
}

func TestMaskingSparesKeysAndOwnWords(t *testing.T) {
	mask := strings.NewReplacer("pass", "***", `a"<b`, "***", "1234", "***").Replace
	const reply = `{"verdict":"pass","pass":["pass","x a\"<b\\"],"n":1234,"title":"\"reason\":"}`
	if got, want := string(maskValues([]byte(reply), mask)),
		`{"verdict":"pass","pass":["***","x ***\\"],"n":1234,"title":"\"reason\":"}`; got != want {
		t.Errorf("maskValues: got %s, want %s", got, want)
	}
	if got, want := string(maskAll([]byte(reply), mask)),
		`{"verdict":"***","***":["***","x ***\\"],"n":"***","title":"\"reason\":"}`; got != want {
		t.Errorf("maskAll: got %s, want %s", got, want)
	}
}

func TestQueueKeepsOrderWhenSomeLeaveEarly(t *testing.T) {
	var l queue
	var places []*place
	for range 50 {
		places = append(places, l.join("t1"))
	}
	if err := l.join("t2").wait(t.Context()); err != nil {
		t.Fatal(err)
	}
	var served, want []int
	var wg sync.WaitGroup
	for i, p := range slices.Backward(places) {
		if i%7 == 3 {
			p.leave()
			p.leave()
			continue
		}
		want = slices.Insert(want, 0, i)
		wg.Go(func() {
			defer p.leave()
			if p.wait(t.Context()) == nil {
				served = append(served, i)
			}
		})
	}
	wg.Wait()
	if !slices.Equal(served, want) {
		t.Errorf("served %v, want %v", served, want)
	}
}

func TestAPanicIsAToolErrorAndFreesTheTurn(t *testing.T) {
	released := false
	reply := newServer(t).answer(t.Context(), mcp.CallToolRequest{}, true, func(_ context.Context, c *call) (*mcp.CallToolResult, error) {
		c.release = func() { released = true }
		panic("oops")
	})
	if text := mcp.GetTextFromContent(reply.Content[0]); !reply.IsError || !released || !strings.Contains(text, `"reason":"internal_error"`) {
		t.Errorf("got %s; released: %v", text, released)
	}
}

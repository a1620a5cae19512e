package tools

import (
	"context"
	"fmt"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/mark3labs/mcp-go/server"

	"tabproof/verify"
)

const (
	// maxAgents bounds the numbers that are remembered: an HTTP client can leave without a word.
	maxAgents    = 1024
	maxAgentName = 40
)

// agentNames numbers the clients in the order of their first calls, since two
// windows of one program give the same name. Its zero value is ready.
type agentNames struct {
	mu      sync.Mutex // guards the rest
	last    int
	numbers *simplelru.LRU[string, int]
}

// name is what a question calls the client that makes this request, such as: agent 2 "codex".
func (a *agentNames) name(ctx context.Context, client string) string {
	name := fmt.Sprint("agent ", a.number(client))
	if given := givenName(ctx); given != "" {
		name += fmt.Sprintf(" %q", verify.Clip(given, maxAgentName))
	}
	return name
}

func (a *agentNames) number(client string) int {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.numbers == nil {
		a.numbers, _ = simplelru.NewLRU[string, int](maxAgents, nil) // It fails only for a size below one.
	}
	number, known := a.numbers.Get(client)
	if !known {
		a.last++
		number = a.last
		a.numbers.Add(client, number)
	}
	return number
}

// givenName is what the client calls itself.
func givenName(ctx context.Context) string {
	if shell, ok := shellOf(ctx); ok {
		return shell.name()
	}
	if info := server.RequestProtocolInfoFromContext(ctx); info != nil && info.ClientInfo != nil {
		return info.ClientInfo.Name
	}
	if session, ok := server.ClientSessionFromContext(ctx).(server.SessionWithClientInfo); ok {
		return session.GetClientInfo().Name
	}
	return ""
}

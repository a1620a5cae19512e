package tools

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"tabproof/internal/guard"
	"tabproof/internal/step"
	"tabproof/verify"
)

const approvalID = "approval"

// confirming wraps every tool, so that --confirm can ask the person through the
// client. Where the client cannot ask, the guard turns to the dashboard.
func (s *Server) confirming(next handler) handler {
	if s.app.Settings.Get().Confirm == "never" {
		return next
	}
	paused := &pausedCalls{byToken: map[string]*pausedCall{}}
	return func(ctx context.Context, c *call) (*mcp.CallToolResult, error) {
		can := capabilities(ctx).Elicitation
		asks, caller := can != nil && (can.Form != nil || can.URL == nil), step.Caller{Name: s.agents.name(ctx, c.client)}
		if asks && server.IsModernRequest(ctx) {
			return paused.handle(step.WithCaller(ctx, caller), c, next)
		}
		// Here the call stays open while the person decides.
		caller.Since = time.Now()
		if ctx = step.WithCaller(ctx, caller); !asks {
			return next(ctx, c)
		}
		return next(guard.WithAsker(ctx, func(ctx context.Context, question string) bool {
			answer, err := s.mcp.RequestElicitation(ctx, mcp.ElicitationRequest{Params: approvalForm(question)})
			return err == nil && approves(answer)
		}), c)
	}
}

// approvalForm has a field because some clients accept an empty form unasked.
func approvalForm(question string) mcp.ElicitationParams {
	return mcp.ElicitationParams{Message: question, RequestedSchema: json.RawMessage(
		`{"type":"object","properties":{"approve":{"type":"boolean","title":"Allow this step"}},"required":["approve"]}`)}
}

func approves(answer *mcp.ElicitationResult) bool {
	if answer == nil || answer.Action != mcp.ElicitationResponseActionAccept {
		return false
	}
	fields, _ := answer.Content.(map[string]any)
	return fields["approve"] == true
}

// pausedCalls serves the newest MCP protocol, in which a server asks a question by ending the
// call, and the client repeats the call with the answer. Running it again would send a list's
// earlier steps twice. So the first run stays waiting, and the repeat finds it by a random token
// that came with the question.
type pausedCalls struct {
	mu      sync.Mutex // guards byToken
	byToken map[string]*pausedCall
}

// pausedCall is a handler that outlives its request. It ends when a request
// that waits for it is cancelled, or when a question's time runs out.
type pausedCall struct {
	client  string
	cancel  context.CancelFunc
	asked   chan *mcp.CallToolResult
	answers chan bool
	done    chan struct{}
	// question is the latest one, and is guarded by the mutex of pausedCalls.
	question string
	// reply and err may be read once done is closed.
	reply *mcp.CallToolResult
	err   error
}

func (p *pausedCalls) handle(ctx context.Context, c *call, next handler) (*mcp.CallToolResult, error) {
	var running *pausedCall
	answer := server.ElicitationResponse(c.request.Params.InputResponses, approvalID)
	if token := c.request.Params.RequestState; token == "" {
		running = p.start(ctx, c, next)
	} else if question := p.question(token, c.client); question != nil && answer == nil {
		return question, nil // No answer is not a no, so the person is asked again.
	} else if running = p.take(token, c.client); running != nil {
		c.arrival.leave()
		running.answers <- approves(answer)
	} else {
		refusal := verify.Refusal{Reason: verify.NotConfirmed, Hint: "the question had expired, so its step was not sent; steps before it are not undone"}
		return c.result(refusal.Result())
	}
	select {
	case question := <-running.asked:
		return question, nil
	case <-ctx.Done():
		running.cancel()
		<-running.done
	case <-running.done:
	}
	return running.reply, running.err
}

func (p *pausedCalls) start(ctx context.Context, c *call, next handler) *pausedCall {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	running := &pausedCall{client: c.client, cancel: cancel, asked: make(chan *mcp.CallToolResult),
		answers: make(chan bool, 1), done: make(chan struct{})}
	// The handler needs a call of its own: c gives up its tab's turn when this request ends, and
	// the handler runs on.
	own := &call{app: c.app, server: c.server, request: c.request, client: c.client, arrival: c.arrival, release: func() {}}
	go func() {
		defer close(running.done)
		defer cancel()
		defer own.finish()
		defer func() {
			if cause := recover(); cause != nil {
				running.err = panicked(cause)
			}
		}()
		running.reply, running.err = next(guard.WithAsker(ctx, func(ctx context.Context, question string) bool {
			return p.ask(ctx, running, question)
		}), own)
	}()
	return running
}

func (p *pausedCalls) ask(ctx context.Context, running *pausedCall, question string) bool {
	token := rand.Text()
	p.mu.Lock()
	p.byToken[token], running.question = running, question
	p.mu.Unlock()
	select {
	case running.asked <- approvalRequest(token, question):
	case <-ctx.Done():
	}
	select {
	case approved := <-running.answers:
		return approved
	case <-ctx.Done():
		// Nobody waits for the rest of the call, and a late answer must not reach a later question.
		running.cancel()
		p.take(token, running.client)
		return false
	}
}

func approvalRequest(token, question string) *mcp.CallToolResult {
	return server.NewInputRequestBuilder(token).Elicit(approvalID, approvalForm(question)).ToolResult()
}

// question repeats the question that came with token, or is nil if it is no longer open.
func (p *pausedCalls) question(token, client string) *mcp.CallToolResult {
	p.mu.Lock()
	defer p.mu.Unlock()
	if running := p.byToken[token]; running != nil && running.client == client {
		return approvalRequest(token, running.question)
	}
	return nil
}

// take returns, once, the call that waits for the answer to token.
func (p *pausedCalls) take(token, client string) *pausedCall {
	p.mu.Lock()
	defer p.mu.Unlock()
	running := p.byToken[token]
	if running == nil || running.client != client {
		return nil
	}
	delete(p.byToken, token)
	return running
}

package tools

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"tabproof/internal/stdio"
)

// screened answers the malformed requests that mcp-go would answer wrongly. It calls a batch invalid
// JSON, and gives 404 for a missing session id, which tells a client that its session has expired.
func screened(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			next.ServeHTTP(w, r)
			return
		}
		// Whatever is too long or cut short is left for mcp-go to refuse.
		body, err := io.ReadAll(io.LimitReader(r.Body, stdio.MaxMessage+1))
		if err == nil && len(body) <= stdio.MaxMessage {
			if id, code, problem := faultOf(r.Header, body); problem != "" {
				w.Header().Set("Content-Type", "application/json")
				w.WriteHeader(http.StatusBadRequest)
				_ = json.NewEncoder(w).Encode(stdio.Rejection(r.Header.Get(mcp.HeaderProtocolVersion), id, code, problem)) // The caller may have hung up.
				return
			}
		}
		r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(body), r.Body))
		next.ServeHTTP(w, r)
	})
}

func faultOf(header http.Header, body []byte) (id json.RawMessage, code int, problem string) {
	if !json.Valid(body) {
		return nil, mcp.PARSE_ERROR, "the body is not valid JSON"
	}
	if bytes.TrimSpace(body)[0] == '[' {
		return nil, mcp.INVALID_REQUEST, "batches are not taken over HTTP, so none of this one was run; send one message a request"
	}
	if header.Get(server.HeaderKeySessionID) != "" || mcp.IsModernProtocol(header.Get(mcp.HeaderProtocolVersion)) {
		return nil, 0, ""
	}
	var message struct {
		ID     json.RawMessage
		Method mcp.MCPMethod
		Params struct {
			Meta *mcp.Meta `json:"_meta"`
		}
	}
	if json.Unmarshal(body, &message) != nil || message.Method == "" || message.Method == mcp.MethodInitialize ||
		mcp.IsModernProtocol(message.Params.Meta.ProtocolVersion()) {
		return nil, 0, ""
	}
	return message.ID, mcp.INVALID_REQUEST, "the header Mcp-Session-Id is missing; send the one that came with the reply to initialize"
}

package web

import (
	"encoding/json"
	"net/http"

	"tabproof/verify"
)

// The reasons of this package's own errors.
const (
	reasonInternal      = "internal"
	reasonNoAnswer      = "no_answer"
	reasonNotWaiting    = "not_waiting"
	reasonForeignOrigin = "foreign_origin"
	reasonForeignHost   = "foreign_host"
	reasonUnauthorized  = "unauthorized"
	reasonBadHome       = "bad_home"
	reasonBadKey        = "bad_key"
	reasonNoPort        = "no_port"
	reasonNoServer      = "no_server"
	reasonServerError   = "server_error"
)

func apiReply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // It fails only if the client has gone.
}

func apiError(w http.ResponseWriter, status int, reason, hint string) {
	apiReply(w, status, verify.Error{Reason: reason, Hint: hint})
}

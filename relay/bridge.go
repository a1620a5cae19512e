package relay

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"

	"tabproof/snippet"
)

const bridgePage = `<!doctype html><html lang="en"><meta charset="utf-8"><title>tabproof bridge</title>
<meta name="color-scheme" content="light dark"><style>%s</style>
<h1>tabproof bridge</h1><p id="status">Waiting for the tab that opened this window.</p><script>%s</script>`

const bridgeStyle = `body{font:14px/1.45 system-ui,sans-serif;margin:16px;overflow-wrap:anywhere}h1{font-size:15px;margin:0}`

// ServeBridge serves snippet.BridgePath: the window that holds the socket for a page whose content
// policy forbids it one. It holds no secret, and needs no access check but that of Host.
func (r *Relay) ServeBridge(w http.ResponseWriter, _ *http.Request) {
	script, err := snippet.BridgeScript()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", fmt.Sprintf(
		"default-src 'none'; script-src %s; style-src %s; connect-src ws://127.0.0.1:%d; frame-ancestors 'none'",
		policyHash(script), policyHash(bridgeStyle), r.config.Port))
	_, _ = fmt.Fprintf(w, bridgePage, bridgeStyle, script)
}

func policyHash(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

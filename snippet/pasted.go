package snippet

import (
	"fmt"
	"strings"
	"sync"
)

// Invitation is what a snippet needs to reach the relay.
type Invitation struct {
	Port int
	// Token is hexadecimal, and so is safe inside a script.
	Token string
	Keep  bool
}

// repaste lets an earlier paste answer for this one. It comes before the bundle,
// which must not save built-ins that an earlier agent still wraps.
const repaste = `{const{role,port,keep,token,s}=tabproofStart;` +
	`if((role=="paste"||role=="load")&&self.__tabproofPasted?.(port,keep,token))return void s?.close()}`

// The function has a name so that it can copy its own source into a keeper window.
var pastedProgram = sync.OnceValues(func() (string, error) {
	code, err := bundle("pasted/main.ts")
	return "(function tabproofProgram(tabproofStart){\"use strict\";" + repaste + strings.TrimSpace(code) + "})", err
})

var bridgeScript = sync.OnceValues(func() (string, error) { return bundle("pasted/bridge-window.ts") })

// Program returns what a Loader gets over its socket: an expression whose value is a function.
func Program() (string, error) { return pastedProgram() }

// BridgeScript returns the script of the window that is served at BridgePath.
func BridgeScript() (string, error) { return bridgeScript() }

// SelfContained returns a snippet that holds the whole agent, and so needs no eval.
func SelfContained(invitation Invitation) (string, error) {
	program, err := pastedProgram()
	if err != nil {
		return "", err
	}
	return fmt.Sprintf(`%s({role:"paste",port:%d,token:%q,keep:%t})`,
		program, invitation.Port, invitation.Token, invitation.Keep), nil
}

// Loader returns one line of at most 500 characters, which gets the agent over
// its socket. It uses single quotes, which need no escape in a JSON reply.
func Loader(invitation Invitation) string {
	return fmt.Sprintf(`((port,keep,f=()=>console.error('tabproof: this snippet is used, expired or blocked here. `+
		`Run tabproof snippet in a terminal and paste that.'))=>{if(self.__tabproofPasted?.(port,keep))return;`+
		`try{let s=new WebSocket('ws://127.0.0.1:'+port+'%s?load=1&token=%s');s.onerror=f;`+
		`s.onmessage=e=>{s.onmessage=s.onerror=null;try{(0,eval)(e.data)({role:'load',port,keep,s})}`+
		`catch{s.close();f()}}}catch{f()}})(%d,%t)`,
		SocketPath, invitation.Token, invitation.Port, invitation.Keep)
}

// Package wire defines, once, the messages between the server and the page
// agent. The agent's copy, snippet/agent/wire.gen.ts, is generated from these types.
//
// In a line or a target on the wire, a ref is a handle: the number that one
// document's agent gave to an element.
package wire

//go:generate env UPDATE_GOLDEN=1 go test -run TestGeneratedCopyIsCurrent .

import (
	"context"
	"reflect"
)

// Method is one of the agent's methods, with the types of its parameters and its result.
type Method[Params, Result any] struct{ Name string }

// Caller sends a call to one agent, and decodes its result.
type Caller func(ctx context.Context, method string, params, result any) error

// Call runs the method.
func (m Method[Params, Result]) Call(ctx context.Context, call Caller, params Params) (result Result, err error) {
	err = call(ctx, m.Name, params, &result)
	return result, err
}

// signature is what the generator needs of a Method.
type signature struct {
	name           string
	params, result reflect.Type
}

var signatures []signature

func method[Params, Result any](name string) Method[Params, Result] {
	signatures = append(signatures, signature{name, reflect.TypeFor[Params](), reflect.TypeFor[Result]()})
	return Method[Params, Result]{name}
}

// Nothing stands for no parameters, or no result.
type Nothing struct{}

// NoWatch is the reason of the error with which an agent answers for a step that
// it is not watching, as after a navigation.
const NoWatch = "no_watch"

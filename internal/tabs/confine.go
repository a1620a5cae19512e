package tabs

import (
	"context"
	"slices"
)

type sessionKey struct{}

// Confine keeps a client to the session of that name, or with "" to the tabs that are in none. It
// can still name any tab. Without this, an agent that has opened no page yet would act on another
// agent's, since that is the only one. The managed tabs that are opened under the returned context join the session.
func (r *Registry) Confine(ctx context.Context, client, session string) context.Context {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.confined.Add(client, session)
	return context.WithValue(ctx, sessionKey{}, session)
}

// SessionOf is the session that ctx was confined to, or "".
func SessionOf(ctx context.Context) string {
	session, _ := ctx.Value(sessionKey{}).(string)
	return session
}

// defaultsFor lists the tabs that a client's call may go to when it names none.
func (r *Registry) defaultsFor(client string) []*Tab {
	r.mu.Lock()
	session, confined := r.confined.Get(client)
	r.mu.Unlock()
	return slices.DeleteFunc(r.List(), func(t *Tab) bool { return confined && t.Session != session })
}

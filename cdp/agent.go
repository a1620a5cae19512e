package cdp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/chromedp/cdproto"
	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/runtime"

	"tabproof/snippet"
)

// document is the main world of one frame's current document.
type document struct {
	session *session
	frame   protocol.FrameID
	origin  string
	// id is only unique within a process, so commands use uniqueID. That also
	// keeps Chrome from replaying an unanswered call in the next document.
	id       int64
	uniqueID string

	// Guarded by the turn.
	pushed bool // its agent has sent us a message
	// successor is a document that the parent's process has reported for this frame,
	// while the frame's own process still has this one. It takes over if it outlives
	// this one, as when a cross-site iframe navigates back to its parent's site.
	successor *document

	// life ends with the document.
	life context.Context
	end  context.CancelFunc
}

type contextCreation struct {
	Context struct {
		ID       int64  `json:"id"`
		UniqueID string `json:"uniqueId"`
		Origin   string `json:"origin"`
		Name     string `json:"name"`
		AuxData  struct {
			IsDefault bool             `json:"isDefault"`
			FrameID   protocol.FrameID `json:"frameId"`
		} `json:"auxData"`
	} `json:"context"`
}

type contextDestruction struct {
	UniqueID string `json:"executionContextUniqueId"`
}

type bindingCall struct {
	Name    string `json:"name"`
	Payload string `json:"payload"`
	Context int64  `json:"executionContextId"`
}

// top is the id of the top frame, which is that of its target.
func (t *Tab) top() protocol.FrameID { return protocol.FrameID(t.id) }

// frameName is the name of a frame in events and calls.
func (t *Tab) frameName(id protocol.FrameID) string {
	if id == t.top() {
		return ""
	}
	return string(id)
}

// asker is the name of the frame that opened a dialog. Before version 137 Chrome does not say which,
// and a secret for the page's prompt must then not be given to what may be another site's.
func (t *Tab) asker(e dialogOpening) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if e.FrameID != "" {
		return t.frameName(e.FrameID)
	}
	top := t.documents[t.top()]
	for _, d := range t.documents {
		if top == nil || d.origin != top.origin {
			return "unknown"
		}
	}
	return ""
}

func (t *Tab) onDocument(s *session, e contextCreation) {
	c := e.Context
	if c.AuxData.FrameID == t.top() {
		t.onTopWorld(e)
	}
	if !c.AuxData.IsDefault {
		return
	}
	d := &document{session: s, frame: c.AuxData.FrameID, origin: c.Origin, id: c.ID, uniqueID: c.UniqueID}
	if d.origin == "" || d.origin == "://" {
		d.origin = "null"
	}
	switch old := t.documents[d.frame]; {
	case old == nil:
	case old.uniqueID == d.uniqueID:
		return
	case old.session.parent == s:
		// The parent's process reports a document for a frame that has its own process.
		// Either the frame is moving back to its parent's, or this is a late event about
		// the document that it had there before. Whichever is destroyed first was the old one.
		old.successor = d
		return
	default:
		old.successor = nil
		t.dropDocuments(func(other *document) bool { return other == old })
	}
	t.addDocument(d)
}

func (t *Tab) addDocument(d *document) {
	d.life, d.end = context.WithCancel(context.Background())
	t.mu.Lock()
	t.documents[d.frame] = d
	t.mu.Unlock()
	t.browser.noteOrigin(t.context, d.origin)
}

func (t *Tab) dropDocumentsOf(s *session) {
	t.dropDocuments(func(d *document) bool { return d.session == s })
}

func (t *Tab) dropDocuments(gone func(*document) bool) {
	for id, d := range t.documents {
		if d.successor != nil && gone(d.successor) {
			d.successor = nil
		}
		if !gone(d) {
			continue
		}
		t.mu.Lock()
		delete(t.documents, id)
		t.mu.Unlock()
		for request, loader := range t.scripts {
			if loader == d {
				t.endScript(request)
			}
		}
		if d.pushed {
			t.emit(snippet.Event{Frame: t.frameName(id), Gone: true})
		}
		d.end()
		if d.successor != nil {
			t.addDocument(d.successor)
			t.reintroduce(d.successor)
		}
	}
}

func (t *Tab) onPush(s *session, e bindingCall) {
	switch {
	case e.Name == snippet.BadgeBinding:
		t.onBadgeCall(e.Payload)
		return
	case e.Name != snippet.Binding:
		return
	case e.Payload == snippet.Touched:
		t.onTouched()
		return
	}
	for _, d := range t.documents {
		if d.session == s && d.id == e.Context {
			d.pushed = true
			t.emit(snippet.Event{Frame: t.frameName(d.frame), Origin: d.origin, Push: json.RawMessage(e.Payload)})
			return
		}
	}
}

// reintroduce runs the agent's script again, which makes it say hello.
func (t *Tab) reintroduce(d *document) {
	post(d.session, runtime.Evaluate, runtime.EvaluateParams{Expression: t.browser.agent, UniqueContextID: d.uniqueID})
}

func (t *Tab) document(frame string) (*document, error) {
	id := protocol.FrameID(frame)
	if frame == "" {
		id = t.top()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	switch d := t.documents[id]; {
	case closed(t.done):
		return nil, snippet.ErrClosed
	case d == nil:
		return nil, snippet.ErrNoAgent
	default:
		return d, nil
	}
}

// evaluate runs an expression in a document. The page's Content-Security-Policy
// does not apply, and the page gets no user gesture from it.
func (t *Tab) evaluate(ctx context.Context, d *document, expression string, byValue bool) (*runtime.RemoteObject, error) {
	ctx, stop := t.unlessDialog(ctx)
	defer stop(nil)
	defer context.AfterFunc(d.life, func() { stop(snippet.ErrNoAgent) })()
	reply, err := call(ctx, d.session, runtime.Evaluate, runtime.EvaluateParams{
		Expression: expression, UniqueContextID: d.uniqueID,
		AwaitPromise: new(true), ReturnByValue: &byValue, AllowUnsafeEvalBlockedByCSP: new(true),
	})
	_, rejected := errors.AsType[*cdproto.Error](err)
	switch {
	case err != nil && closed(t.done):
		return nil, snippet.ErrClosed
	case rejected || errors.Is(err, snippet.ErrClosed):
		// Chrome has many ways to say that the document has gone.
		return nil, snippet.ErrNoAgent
	case err != nil:
		return nil, cause(ctx, err)
	case reply.ExceptionDetails != nil:
		return nil, thrown(reply.ExceptionDetails)
	case reply.Result == nil:
		return nil, snippet.ErrNoAgent
	}
	return reply.Result, nil
}

func thrown(details *runtime.ExceptionDetails) error {
	text := details.Text
	if details.Exception != nil {
		text, _, _ = strings.Cut(details.Exception.Description, "\n")
	}
	return fmt.Errorf("the page threw %s", text)
}

// Call runs a method of a frame's agent. It fails with snippet.ErrNoAgent if the
// frame has no document or loses it, and with the agent's *verify.Error. What the
// agent pushed before its reply reaches the listener before Call returns. While
// the frame waits for the answer to a navigation, Chrome holds the call back.
func (t *Tab) Call(ctx context.Context, frame, method string, params, result any) error {
	d, err := t.document(frame)
	if err != nil {
		return err
	}
	arguments, err := json.Marshal([]any{method, params})
	if err != nil {
		return fmt.Errorf("encode the call %s: %w", method, err)
	}
	value, err := t.evaluate(ctx, d, "this."+snippet.Global+"?.call("+string(arguments[1:len(arguments)-1])+")", true)
	if err != nil {
		return err
	}
	if value.Type != "string" {
		return snippet.ErrNoAgent
	}
	var reply snippet.Reply
	var text string
	if err = decode(value.Value, &text); err == nil {
		err = json.Unmarshal([]byte(text), &reply)
	}
	if err != nil {
		return fmt.Errorf("decode the reply to %s: %w", method, err)
	}
	return reply.Decode(result)
}

// withElement calls use with the element behind an agent's handle, and then releases it.
func (t *Tab) withElement(ctx context.Context, frame string, handle int, use func(*session, runtime.RemoteObjectID) error) error {
	d, err := t.document(frame)
	if err != nil {
		return err
	}
	element, err := t.evaluate(ctx, d, "this."+snippet.Global+"?.element("+strconv.Itoa(handle)+")", false)
	if err != nil {
		return err
	}
	if element.ObjectID == "" {
		return snippet.ErrNoAgent
	}
	defer post(d.session, runtime.ReleaseObject, runtime.ReleaseObjectParams{ObjectID: element.ObjectID})
	return use(d.session, element.ObjectID)
}

// describeNode is DOM.describeNode, cut down to the one field that we read.
var describeNode = protocol.Command[dom.DescribeNodeParams, struct {
	Node struct {
		FrameID string `json:"frameId"`
	} `json:"node"`
}]{Method: dom.CommandDescribeNode}

// ChildFrame returns the frame of the iframe behind an agent's handle.
func (t *Tab) ChildFrame(ctx context.Context, frame string, handle int) (child string, err error) {
	err = t.withElement(ctx, frame, handle, func(s *session, element runtime.RemoteObjectID) error {
		described, err := call(ctx, s, describeNode, dom.DescribeNodeParams{ObjectID: element})
		if child = described.Node.FrameID; err == nil && child == "" {
			return snippet.ErrNoAgent
		}
		return err
	})
	return child, err
}

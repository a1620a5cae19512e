package daemon

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"time"

	"tabproof/verify"
)

const (
	// patience is how long a server may take to start, to end, or to give a sign of life.
	patience = 30 * time.Second
	// stopPatience is how long a server gets to answer a stop, which takes it no work.
	stopPatience = 5 * time.Second
)

// errNotTaken says that a request was certainly not acted on, and is the only error after which it is sent again.
var errNotTaken = errors.New("the server takes no calls")

// Client is a command's side.
type Client struct {
	Home, Version string
	// Arguments make this program the background server.
	Arguments []string
}

// Call sends a request at most once, to the running server or else to one that it starts.
func (c Client) Call(ctx context.Context, request Request) (reply Reply, err error) {
	body, err := json.Marshal(request)
	if err != nil {
		return reply, err
	}
	f := folderOf(c.Home)
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(poll) {
		server, found := f.serving()
		if !found {
			if server, err = c.start(ctx); err != nil {
				return reply, err
			}
		}
		if server.Version != c.Version {
			return reply, verify.Errorf(reasonOtherVersion, "the background server is tabproof %s, and this is %s; "+
				"run `tabproof stop`, which closes its tabs, and then this command again", server.Version, c.Version)
		}
		switch err = server.post(ctx, CallPath, body, patience, &reply); {
		case err == nil:
			return reply, nil
		case ctx.Err() != nil:
			return reply, ctx.Err()
		case !errors.Is(err, errNotTaken):
			return reply, verify.Errorf(reasonServerLost, "the background server ended or stopped answering during this command (%v). "+
				"An action may have been sent: look before you repeat it. If this goes on, run `tabproof stop`", err)
		case errors.Is(err, os.ErrPermission):
			deadline = time.Now()
		}
	}
	return reply, verify.Errorf(reasonNoServer, "%v; allow this program to connect to 127.0.0.1, or run `tabproof stop`", err)
}

// Stop ends the server, of whatever version, and waits until its process has gone. It reports whether one ran.
func (c Client) Stop(ctx context.Context) (ran bool, err error) {
	f := folderOf(c.Home)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for asked := false; f.alive(); time.Sleep(poll) {
		ran = true
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return ran, verify.Errorf(reasonServerLost, "the background server did not end; end the process that holds %s", f.path(lifeLock))
		} else if ctx.Err() != nil {
			return ran, ctx.Err()
		}
		if server, found := f.serving(); found && !asked {
			err := server.post(ctx, StopPath, nil, stopPatience, nil)
			if asked = !errors.Is(err, errNotTaken); errors.Is(err, os.ErrDeadlineExceeded) {
				server.kill()
			}
		}
	}
	// The next command starts afresh, with no note of an earlier server's end.
	f.forget()
	return ran, nil
}

// kill is for a server that hangs. Its browser ends with it.
func (r record) kill() {
	if process, err := os.FindProcess(r.PID); err == nil {
		_ = process.Kill() // Stop sees by the lock whether it worked.
	}
}

// post has a connection of its own, so that nothing can send the request again, and so that closing
// it cancels the call. It gives up after that long a silence.
func (r record) post(ctx context.Context, path string, body []byte, silence time.Duration, reply *Reply) error {
	address := fmt.Sprint("127.0.0.1:", r.Port)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+address+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+r.Key)
	conn, err := (&net.Dialer{Timeout: silence}).DialContext(ctx, "tcp4", address)
	if err != nil {
		return fmt.Errorf("%w: %w", errNotTaken, err)
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if err := errors.Join(conn.SetWriteDeadline(time.Now().Add(silence)), request.Write(conn)); err != nil {
		return err
	}
	response, err := http.ReadResponse(bufio.NewReader(impatient{conn, silence}), request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode == http.StatusServiceUnavailable:
		return errNotTaken
	case response.StatusCode != http.StatusOK:
		return errors.New(response.Status)
	case reply == nil:
		return nil
	}
	return json.NewDecoder(io.LimitReader(response.Body, maxMessage)).Decode(reply)
}

// impatient gives each read a deadline of its own.
type impatient struct {
	conn    net.Conn
	silence time.Duration
}

func (i impatient) Read(p []byte) (int, error) {
	if err := i.conn.SetReadDeadline(time.Now().Add(i.silence)); err != nil {
		return 0, err
	}
	return i.conn.Read(p)
}

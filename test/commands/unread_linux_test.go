package commands

import (
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"tabproof/test/harness"
)

func TestAClientThatReadsNoRepliesIsHeldBack(t *testing.T) {
	input, requests, err := os.Pipe()
	replies, output, outputErr := os.Pipe()
	if err := errors.Join(err, outputErr); err != nil {
		t.Fatal(err)
	}
	cmd := harness.NewUser(t).Command(t, "mcp")
	cmd.Stdin, cmd.Stdout = input, output
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() {
		_ = errors.Join(cmd.Process.Kill(), cmd.Wait(), input.Close(), requests.Close(), replies.Close(), output.Close())
	}()
	send := func(id int) error {
		_ = requests.SetWriteDeadline(time.Now().Add(time.Second))
		_, err := fmt.Fprintf(requests, `{"jsonrpc":"2.0","id":%d,"method":"tools/list"}`+"\n", id)
		return err
	}
	_ = replies.SetReadDeadline(time.Now().Add(time.Minute))
	err = send(0)
	if _, readErr := replies.Read(make([]byte, 1)); err != nil || readErr != nil {
		t.Fatalf("the server did not answer: %v, %v", err, readErr)
	}
	// The pauses let each batch be answered, so that it is the unread replies that fill the server.
	for id := 1; id < 10_000 && err == nil; id++ {
		if err = send(id); id%100 == 0 {
			time.Sleep(20 * time.Millisecond)
		}
	}
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("got %v, want the server to stop taking requests", err)
	}
}

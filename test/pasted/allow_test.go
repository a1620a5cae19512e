package pasted

import (
	"bufio"
	"fmt"
	"net"
	"regexp"
	"strings"
	"testing"
	"time"

	"tabproof/test/harness"
)

// Chromium connects, asks the person whether the page may reach this device, and sends its request only
// after their Allow. A headless one never asks, so this plays its part on a bare connection.
func TestASocketWaitsForThePersonsAllow(t *testing.T) {
	p := harness.Start(t, harness.Options{})
	path := regexp.MustCompile(`/api/ws/[^']+`).FindString(p.Loader(t, nil))
	conn, err := net.Dial("tcp4", strings.TrimPrefix(p.URL, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	answer := make(chan string, 1)
	time.AfterFunc(12*time.Second, func() {
		fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: 127.0.0.1:%d\r\nOrigin: https://shop.test\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"+
			"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n", path, p.Port)
		status, err := bufio.NewReader(conn).ReadString('\n')
		answer <- fmt.Sprint(status, err)
	})
	t.Parallel() // The package's other tests run while the person thinks.
	if got := <-answer; !strings.Contains(got, "101 Switching Protocols") {
		t.Errorf("got %q, want the socket accepted", got)
	}
}

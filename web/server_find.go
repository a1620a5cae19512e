package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"tabproof/verify"
)

const (
	lockWait     = 5 * time.Second
	requestWait  = 15 * time.Second
	maxReplySize = 16 << 20
)

// Each server locks an empty file that is named for its port. The system drops
// the lock when the process dies, so the key never goes to a stranger who has
// taken the port since.
func lockPath(home string, port int) string {
	return filepath.Join(home, "servers", strconv.Itoa(port)+".lock")
}

func announce(home string, port int) (withdraw func(), err error) {
	path := lockPath(home, port)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, badHome(home, err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, badHome(home, fmt.Errorf("lock %s: %w", path, err))
	}
	now := time.Now()
	// Find takes the newest server by this time. If it is not set, Find may pick an older one.
	_ = os.Chtimes(path, now, now)
	return sync.OnceFunc(func() {
		_ = lock.Close()
		_ = os.Remove(path)
	}), nil
}

func isAnnounced(home string, port int) bool {
	lock := flock.New(lockPath(home, port), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	_ = lock.Close()
	return err == nil && !free
}

// Running is a server of another process.
type Running struct {
	Port int
	// Origin is its address, such as http://127.0.0.1:7878.
	Origin string
	Key    string
	// Others lists the ports of the home's other servers.
	Others []int
}

// Find returns the home's server on port if there is one, and else its newest.
func Find(home string, port int) (Running, error) {
	entries, err := os.ReadDir(filepath.Dir(lockPath(home, port)))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return Running{}, badHome(home, err)
	}
	var found Running
	var newest time.Time
	for _, entry := range entries {
		candidate, err := strconv.Atoi(strings.TrimSuffix(entry.Name(), ".lock"))
		if err != nil || !isAnnounced(home, candidate) {
			continue
		}
		info, err := entry.Info()
		if err != nil {
			continue
		}
		if found.Port == 0 || candidate == port || found.Port != port && info.ModTime().After(newest) {
			found.Port, candidate, newest = candidate, found.Port, info.ModTime()
		}
		if candidate != 0 {
			found.Others = append(found.Others, candidate)
		}
	}
	if found.Port == 0 {
		return Running{}, verify.Errorf(reasonNoServer, "no tabproof server is running for %s; "+
			"start your MCP client (which runs `tabproof mcp`) or `tabproof serve`, then try again", home)
	}
	found.Origin = originAt(found.Port)
	found.Key, err = readKey(home)
	return found, err
}

// Do sends a request with the key and no body, and decodes its JSON reply into result.
func (r Running) Do(ctx context.Context, method, path string, result any) error {
	request, err := http.NewRequestWithContext(ctx, method, r.Origin+path, nil)
	if err != nil {
		return fmt.Errorf("ask the server: %w", err)
	}
	request.Header.Set("Authorization", "Bearer "+r.Key)
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: requestWait}
	response, err := client.Do(request)
	if err != nil {
		return verify.Errorf(reasonNoServer, "the server at %s does not answer (%v); restart it", r.Origin, err)
	}
	defer func() { _ = response.Body.Close() }()
	decoder := json.NewDecoder(io.LimitReader(response.Body, maxReplySize))
	if response.StatusCode != http.StatusOK {
		if known := new(verify.Error); decoder.Decode(known) == nil && known.Hint != "" {
			return known
		}
		return verify.Errorf(reasonServerError, "the server at %s answered %s; restart it", r.Origin, response.Status)
	}
	if err := decoder.Decode(result); err != nil {
		return fmt.Errorf("read the server's reply: %w", err)
	}
	return nil
}

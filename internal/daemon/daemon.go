// Package daemon keeps one background server for the shell commands of a home folder: how it is
// started, found, called and ended. It knows nothing of the tools that it carries.
//
// The server holds a lock for as long as its process lives, and says where it listens in a
// record that only the user can read. A command trusts the record only while the lock is held, so
// the key never goes to a stranger who has taken the port of a server that was killed.
package daemon

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"tabproof/internal/jsonfile"
)

// The routes. StopPath and the record must stay as they are: they are how one version ends another.
const (
	CallPath = "/api/shell/call"
	StopPath = "/api/shell/stop"
)

// The reasons of this package's errors.
const (
	reasonNoServer     = "no_server"
	reasonServerLost   = "server_lost"
	reasonOtherVersion = "other_version"
)

const (
	// heartbeat is how often the server shows a waiting command that it is alive.
	heartbeat = 2 * time.Second
	// poll is the pause between two looks at a server that is starting or ending.
	poll       = 5 * time.Millisecond
	maxMessage = 64 << 20
)

// Request is one command's call of a tool.
type Request struct {
	Session   string          `json:"session"`
	Dir       string          `json:"dir"`
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
	// Settings are those that the server must share with the command, by name.
	Settings map[string]string `json:"settings"`
}

// Reply is a tool's answer.
type Reply struct {
	Texts   []string `json:"texts"`
	Images  []Image  `json:"images"`
	IsError bool     `json:"is_error"`
	// Note is the server's own word to the command, apart from the tool's.
	Note string `json:"note"`
}

// Image is a picture in a reply.
type Image struct {
	Type string `json:"type"`
	Data []byte `json:"data"`
}

// record is what a server says of itself.
type record struct {
	Version string `json:"version"`
	PID     int    `json:"pid"`
	Port    int    `json:"port"`
	Key     string `json:"key"`
	// Sessions have used the server, and are to be told by the next one that their tabs are gone.
	Sessions []string `json:"sessions"`
	// Idled says that it ended by itself.
	Idled bool `json:"idled,omitempty"`
}

// folder is where a home keeps the files below.
type folder string

func folderOf(home string) folder { return folder(filepath.Join(home, "shell")) }

const (
	// lifeLock is the server's, and startLock that of the command which is starting one.
	lifeLock  = "server.lock"
	startLock = "start.lock"
	// liveRecord becomes lastRecord when its server has ended.
	liveRecord = "server.json"
	lastRecord = "last.json"
	logFile    = "server.log"
)

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

// alive reports whether a server's process exists. It may be starting or ending.
func (f folder) alive() bool {
	lock := flock.New(f.path(lifeLock), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	_ = lock.Close()
	return err == nil && !free
}

// serving returns the record of the server that takes calls. The lock is looked at first, since
// an old record is moved away before the next server starts.
func (f folder) serving() (record, bool) {
	if !f.alive() {
		return record{}, false
	}
	return f.read(liveRecord)
}

func (f folder) read(name string) (r record, ok bool) {
	data, err := jsonfile.ReadBytes(f.path(name), maxMessage)
	return r, err == nil && json.Unmarshal(data, &r) == nil
}

func (f folder) write(name string, r record) error {
	data, err := jsonfile.Marshal(r)
	if err != nil {
		return err
	}
	return jsonfile.Write(f.path(name), data, 0o600)
}

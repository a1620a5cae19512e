package extension

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"tabproof/internal/jsonfile"
	"tabproof/verify"
)

const (
	format = 1
	// pairingFile names both the home's record and the extension's card.
	pairingFile     = "pairing.json"
	maxPairingBytes = 1 << 20
	lockWait        = 5 * time.Second
	lockRetry       = 10 * time.Millisecond
	badPairing      = "bad_pairing"
)

// store is the pairing's folder in the home. Beside the record, it has a file
// in running/ for each server, which that server holds a lock on.
type store string

// record is the home's side of the pairing.
type record struct {
	Format int    `json:"format"`
	Secret string `json:"secret"`
	// Folders are where the extension has been written.
	Folders []string `json:"folders"`
}

// card is the extension's side. The extension reads it every second, and so
// finds each server, on any port, without probing other programs' ports.
type card struct {
	Format  int    `json:"format"`
	Secret  string `json:"secret"`
	Port    int    `json:"port,omitempty"`
	Running []int  `json:"running"`
}

func storeIn(home string) store { return store(filepath.Join(home, "pairing")) }

func (s store) path(names ...string) string { return filepath.Join(string(s), filepath.Join(names...)) }

// read returns the record, whose Secret is empty if there is no pairing yet.
func (s store) read() (record, error) {
	var r record
	path := s.path(pairingFile)
	err := readJSON(path, &r)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return record{}, nil
	case r.Format > format:
		return record{}, verify.Errorf(badPairing, "%s has format %d, from a later tabproof; upgrade this one", path, r.Format)
	case err == nil && r.Secret == "":
		err = errors.New("it holds no secret")
	}
	if err != nil {
		return record{}, verify.Errorf(badPairing, `cannot read %s: %v; delete it, and run "tabproof extension DIR" again`, path, err)
	}
	return r, nil
}

// locked runs change while no other process changes the pairing.
func (s store) locked(change func() error) error {
	if err := os.MkdirAll(s.path("running"), 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	lock := flock.New(s.path("lock"))
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	return errors.Join(change(), lock.Unlock())
}

// pair gives a folder its card, making the secret if this is the first.
func (s store) pair(folder string, port int) error {
	return s.locked(func() error {
		r, err := s.read()
		if err != nil {
			return err
		}
		if r.Secret == "" {
			r = record{Format: format, Secret: rand.Text()}
		}
		if !slices.Contains(r.Folders, folder) {
			r.Folders = append(r.Folders, folder)
		}
		if err := writeJSON(s.path(pairingFile), r); err != nil {
			return err
		}
		return writeJSON(filepath.Join(folder, pairingFile), card{format, r.Secret, port, s.running()})
	})
}

// join lists a server on every card, until leave is called or the process dies.
func (s store) join(port int) (leave func() error, err error) {
	mark := flock.New(s.path("running", strconv.Itoa(port)))
	leave = func() error { return errors.Join(mark.Unlock(), s.locked(s.publish)) }
	return leave, s.locked(func() error {
		if _, err := mark.TryLock(); err != nil {
			return err
		}
		return s.publish()
	})
}

// running lists the ports of the live servers, and forgets the others. It needs the lock.
func (s store) running() []int {
	ports := []int{}
	marks, _ := os.ReadDir(s.path("running"))
	for _, entry := range marks {
		port, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		mark := flock.New(s.path("running", entry.Name()))
		if free, _ := mark.TryLock(); !free {
			ports = append(ports, port)
			continue
		}
		_, _ = mark.Unlock(), os.Remove(mark.Path())
	}
	return ports
}

// publish brings the cards up to date. It needs the lock.
func (s store) publish() error {
	running := s.running()
	r, err := s.read()
	for _, folder := range r.Folders {
		var c card
		path := filepath.Join(folder, pairingFile)
		// The folder may have gone, or been paired with another home since.
		if readJSON(path, &c) == nil && c.Format == format && c.Secret == r.Secret {
			c.Running = running
			err = errors.Join(err, writeJSON(path, c))
		}
	}
	return err
}

func readJSON(path string, value any) error {
	data, err := jsonfile.Read(path, maxPairingBytes)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, value)
}

func writeJSON(path string, value any) error {
	data, err := jsonfile.Marshal(value)
	if err != nil {
		return err
	}
	return jsonfile.Write(path, data, 0o600)
}

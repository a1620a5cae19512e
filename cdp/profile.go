package cdp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	temporaryPrefix = "tabproof-profile-"
	lockFile        = "tabproof.lock"
	sessionFile     = "tabproof-session.json"
	sessionFormat   = 1
	// staleAfter spares a temporary profile that another process has made and not yet locked.
	staleAfter = time.Minute

	// A killed browser's helpers may write for a moment longer.
	removeTries = 20
	removePause = 50 * time.Millisecond

	// These turn off the bubbles that cover the page and take the keyboard from it.
	firstPreferences = `{"credentials_enable_service":false,"profile":{"password_manager_leak_detection":false},` +
		`"autofill":{"profile_enabled":false,"credit_card_enabled":false},"translate":{"enabled":false},` +
		`"download_bubble":{"partial_view_enabled":false}}`
)

var (
	errProfileBusy       = errors.New("another browser is using the profile")
	errProfileUnwritable = errors.New("it may not write there")
)

// profile is a browser's data folder, locked against other tabproof processes.
type profile struct {
	dir       string
	lock      *flock.Flock
	temporary bool
	notice    string
	// used says that our browser ran on it. Only then may we remove the socket that
	// the profile links to: otherwise it may belong to a browser that still runs.
	used bool
	// wasHeld says that a browser's lock was in it before our browser started.
	wasHeld bool
	// foreign says that the session file is a later version's, and must stay.
	foreign bool
}

// openProfile locks dir. If dir is empty or locked, or a launch has found it unusable,
// it makes a temporary profile in parent.
func openProfile(dir, parent string, unusable error) (*profile, error) {
	removeStaleProfiles(parent, time.Now())
	if dir != "" && unusable == nil {
		if p, err := lockProfile(dir); !errors.Is(err, errProfileBusy) {
			return p, err
		}
	}
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	temporary, err := os.MkdirTemp(parent, temporaryPrefix)
	if err != nil {
		return nil, err
	}
	p, err := lockProfile(temporary)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(temporary))
	}
	p.temporary = true
	const consequence = ", so this one has a temporary profile: it starts signed out, and keeps no logins."
	switch {
	case errors.Is(unusable, errProfileBusy):
		p.notice = "Another browser holds " + dir + consequence
	case unusable != nil:
		p.notice = "The browser may not write in " + dir + consequence + " Run `tabproof doctor`."
	case dir != "":
		p.notice = "Another tabproof is using the browser profile" + consequence
	}
	return p, nil
}

func lockProfile(dir string) (*profile, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Join(dir, "Default"), 0o700); err != nil {
		return nil, err
	}
	p := &profile{dir: dir, lock: flock.New(filepath.Join(dir, lockFile))}
	if locked, err := p.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, errProfileBusy
	}
	preferences := filepath.Join(dir, "Default", "Preferences")
	if _, err := os.Stat(preferences); errors.Is(err, fs.ErrNotExist) {
		if err := os.WriteFile(preferences, []byte(firstPreferences), 0o600); err != nil {
			return nil, errors.Join(err, p.lock.Unlock())
		}
	}
	p.wasHeld = p.heldByBrowser()
	return p, nil
}

// heldByBrowser reports whether the profile has Chrome's own lock, or had it at our start: a browser
// that is exiting can turn ours away and be gone a moment later. The second name is that on Windows.
func (p *profile) heldByBrowser() bool {
	return !p.temporary && (p.wasHeld || slices.ContainsFunc([]string{"SingletonLock", "lockfile"}, func(name string) bool {
		_, err := os.Lstat(filepath.Join(p.dir, name))
		return err == nil
	}))
}

func (p *profile) release() {
	if p.used {
		removeSocket(p.dir)
	}
	_ = p.lock.Unlock()
	if p.temporary {
		removeProfile(p.dir)
	}
}

// removeSocket removes the folder of the socket that a profile links to, which a killed Chrome leaves.
func removeSocket(dir string) {
	if socket, err := os.Readlink(filepath.Join(dir, "SingletonSocket")); err == nil && filepath.Base(socket) == "SingletonSocket" {
		folder := filepath.Dir(socket)
		_, _, _ = os.Remove(socket), os.Remove(filepath.Join(folder, "SingletonCookie")), os.Remove(folder)
	}
}

func removeProfile(dir string) {
	removeSocket(dir)
	for try := 1; os.RemoveAll(dir) != nil && try < removeTries; try++ {
		time.Sleep(removePause)
	}
}

// removeStaleProfiles removes the temporary profiles of processes that were killed.
func removeStaleProfiles(parent string, now time.Time) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), temporaryPrefix) {
			continue
		}
		dir := filepath.Join(parent, entry.Name())
		lock := flock.New(filepath.Join(dir, lockFile))
		if info, err := os.Lstat(lock.Path()); err != nil || now.Sub(info.ModTime()) < staleAfter {
			continue
		}
		if free, _ := lock.TryLock(); free {
			_ = lock.Unlock()
			removeProfile(dir)
		}
	}
}

// savedSession holds the cookies that Chrome forgets when it exits, and that
// many logins rest on.
type savedSession struct {
	Format  int      `json:"format"`
	Cookies []Cookie `json:"cookies"`
}

func (p *profile) saveSession(ctx context.Context, b *browser) error {
	if p.foreign {
		return nil
	}
	cookies, err := b.cookies(ctx, "")
	if err != nil {
		return err
	}
	cookies = slices.DeleteFunc(cookies, func(c Cookie) bool { return c.Expires > 0 })
	return writeJSON(filepath.Join(p.dir, sessionFile), savedSession{sessionFormat, cookies})
}

// restoreSession uses up the saved cookies. Were they kept, a crash would
// bring back a login that has since been ended or replaced.
func (p *profile) restoreSession(ctx context.Context, b *browser) error {
	path := filepath.Join(p.dir, sessionFile)
	data, err := readState(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var saved savedSession
	err = json.Unmarshal(data, &saved)
	if p.foreign = saved.Format > sessionFormat; p.foreign {
		return fmt.Errorf("%s has format %d, from a later tabproof", path, saved.Format)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	if err := b.setCookies(ctx, "", saved.Cookies); err != nil {
		return err
	}
	return os.Remove(path)
}

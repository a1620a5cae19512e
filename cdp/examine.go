package cdp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/chromedp/cdproto/runtime"

	"tabproof/snippet"
	"tabproof/verify"
)

// downloadWait is how long a download of a few bytes may take.
const downloadWait = 10 * time.Second

// Examination is what Examine found.
type Examination struct {
	Version, Path string
	// Profile and Downloads are the folders that the browser really uses. They are empty if there
	// was none to try, as with a browser that runs elsewhere. An error beside one says why it cannot be used.
	Profile, Downloads       string
	ProfileErr, DownloadsErr error
}

// Examine is Trial for the real folders, and also fails for a browser that is too old. It runs in a
// throw-away profile inside options.Profile, so a browser that is using that one is not disturbed.
func Examine(ctx context.Context, options Options) (e Examination, err error) {
	trial := Options{Path: options.Path, URL: options.URL, Args: options.Args, Headless: true, Log: options.Log}
	if options.URL == "" {
		if options.Path, err = locate(options.Path); err != nil {
			return e, err
		}
		fitToSnap(&options)
		e.Path, e.Profile, e.Downloads, trial.Downloads = options.Path, options.Profile, options.Downloads, options.Downloads
	}
	if e.Profile != "" {
		if trial.Profile, e.ProfileErr = profileInside(e.Profile); e.ProfileErr == nil {
			defer removeProfile(trial.Profile)
		}
	}
	c := New(trial)
	defer func() { _ = c.Close() }()
	tab, err := c.NewTab(ctx)
	if err != nil && trial.Profile != "" && ctx.Err() == nil {
		// If it starts in another folder, the folder was the cause.
		e.ProfileErr, trial.Profile = err, ""
		c.SetOptions(trial)
		tab, err = c.NewTab(ctx)
	}
	if err != nil {
		return Examination{}, err
	}
	state := c.State()
	if e.Version = state.Version; trial.Profile != "" && filepath.Base(state.Profile) != filepath.Base(trial.Profile) {
		e.ProfileErr = errProfileUnwritable
	}
	if e.Downloads != "" {
		e.DownloadsErr = tab.tryDownload(ctx)
	}
	return e, checkVersion(e.Version)
}

func profileInside(dir string) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	// One run under sudo leaves files that its user cannot open. Opening the lock does not take it.
	if lock, err := os.Open(filepath.Join(dir, lockFile)); err == nil {
		_ = lock.Close()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	removeStaleProfiles(dir, time.Now())
	return os.MkdirTemp(dir, temporaryPrefix)
}

// tryDownload has the browser save a small file, and removes it.
func (t *Tab) tryDownload(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, downloadWait)
	defer cancel()
	ended := make(chan verify.Download, 1)
	t.Listen(func(e snippet.Event) {
		if e.Download != nil && e.Download.Done && len(ended) == 0 {
			ended <- *e.Download
		}
	})
	const save = `Object.assign(document.createElement("a"), {href: "data:text/plain,trial", download: "tabproof-trial.txt"}).click()`
	if _, err := call(ctx, t.session, runtime.Evaluate, runtime.EvaluateParams{Expression: save}); err != nil {
		return fmt.Errorf("start a download: %w", err)
	}
	select {
	case d := <-ended:
		if d.Failure != "" {
			return errors.New(d.Failure)
		}
		return os.Remove(d.Path)
	case <-ctx.Done():
		return errors.New("the download did not end in time")
	}
}

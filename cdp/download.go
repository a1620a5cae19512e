package cdp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	protocol "github.com/chromedp/cdproto/cdp"

	"tabproof/snippet"
	"tabproof/verify"
)

const (
	// maxNameBytes leaves room for a counter within a file system's 255.
	maxNameBytes      = 200
	maxExtensionBytes = 20
	maxNamesakes      = 10000
	maxDownloads      = 1000 // in progress at once
	startBytes        = 2048
)

type download struct {
	tab *Tab
	verify.Download
}

// watchDownloads turns on download events for a context. A browser that runs
// elsewhere keeps saving where it would; ours saves each file under its id.
func (b *browser) watchDownloads(ctx context.Context, in protocol.BrowserContextID) error {
	params := cdpbrowser.SetDownloadBehaviorParams{Behavior: "default", BrowserContextID: in, EventsEnabled: new(true)}
	if b.owned {
		params.Behavior, params.DownloadPath = "allowAndName", b.options.Downloads
	}
	return run(ctx, b.root, cdpbrowser.SetDownloadBehavior, params)
}

func (b *browser) onDownloadBegun(e cdpbrowser.EventDownloadWillBegin) {
	if len(b.downloads) == maxDownloads || b.downloads[e.GUID] != nil {
		return
	}
	d := &download{Download: verify.Download{ID: e.GUID, Name: safeName(e.SuggestedFilename), URL: e.URL}}
	if strings.HasPrefix(d.URL, "data:") {
		d.URL = "" // It is the whole file.
	}
	for _, t := range b.tabs {
		if t.top() == e.FrameID || t.frames[e.FrameID] != nil || t.documents[e.FrameID] != nil {
			d.tab = t
		}
	}
	// A tab that was opened for a download closes by itself.
	if d.tab != nil && d.tab.popup != nil && !d.tab.popup.committed {
		d.tab = d.tab.popup.opener
	}
	b.downloads[e.GUID] = d
	d.report()
	if t := d.tab; t != nil && t.frames[e.FrameID] != nil && t.frames[e.FrameID].awaitsDownload {
		t.abandon(t.frames[e.FrameID])
	}
}

func (b *browser) onDownloadProgress(e cdpbrowser.EventDownloadProgress) {
	d := b.downloads[e.GUID]
	if d == nil || e.State == "inProgress" {
		return
	}
	delete(b.downloads, e.GUID)
	d.Done = true
	switch {
	case e.State != "completed":
		d.Failure = "the download was cancelled or interrupted"
	case b.owned:
		var err error
		if d.Path, err = rename(filepath.Join(b.options.Downloads, filepath.Base(e.GUID)), d.Name); err != nil {
			d.Failure = err.Error()
		}
	default:
		d.Path = e.FilePath
	}
	if b.owned && d.Failure == "" {
		d.Start = startOf(d.Path)
	}
	d.report()
}

// startOf returns the first bytes of a file, or nil if it cannot be read.
func startOf(path string) *string {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	start, err := io.ReadAll(io.LimitReader(file, startBytes))
	if err != nil {
		return nil
	}
	return new(string(start))
}

func (d *download) report() {
	if d.tab != nil {
		d.tab.emit(snippet.Event{Download: new(d.Download)})
	}
}

// rename gives a file a name in its folder, with a counter if the name is taken.
func rename(from, name string) (string, error) {
	extension := filepath.Ext(name)
	stem := strings.TrimSuffix(name, extension)
	for n := 1; n <= maxNamesakes; n++ {
		to := filepath.Join(filepath.Dir(from), name)
		// Creating the file claims the name, also against another process.
		claim, err := os.OpenFile(to, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
		if errors.Is(err, fs.ErrExist) {
			name = fmt.Sprintf("%s (%d)%s", stem, n, extension)
			continue
		}
		if err == nil {
			if err = errors.Join(claim.Close(), os.Rename(from, to)); err == nil {
				return to, nil
			}
			_ = os.Remove(to)
		}
		return "", fmt.Errorf("save the download: %w", err)
	}
	return "", fmt.Errorf("save the download: too many files are named like %s", name)
}

// safeName makes of a site's suggestion the name of a plain, visible file.
func safeName(suggested string) string {
	name := strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) || strings.ContainsRune(`/\:*?"<>|`, r) {
			return '_'
		}
		return r
	}, suggested)
	if len(name) > maxNameBytes {
		extension := filepath.Ext(name)
		if len(extension) > maxExtensionBytes {
			extension = ""
		}
		name = strings.ToValidUTF8(name[:maxNameBytes-len(extension)], "") + extension
	}
	if name = strings.Trim(name, ". "); name == "" {
		return "download"
	}
	if !filepath.IsLocal(name) {
		return "_" + name // A device on Windows, such as NUL.
	}
	return name
}

package app

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"

	"tabproof/internal/page"
	"tabproof/internal/tabs"
	"tabproof/verify"
)

const notSaved = "not_saved"

// unprinted matches what Chrome puts in a PDF beside its text, a line each: the title, and where links lead.
var unprinted = regexp.MustCompile(`/(?:Title|URI) ?\(.*`)

// SavePDF prints a tab into a new file among the downloads, and returns its path.
func (a *App) SavePDF(ctx context.Context, tab *tabs.Tab) (string, error) {
	data, err := tab.PDF(ctx)
	if err != nil {
		return "", err
	}
	// A style sheet for print, or a beforeprint listener, can show what the screen does not.
	if a.Guard.HasSecrets() {
		text, err := a.Documents.TextOfPDF(ctx, data)
		if err != nil {
			return "", err
		}
		for _, line := range unprinted.FindAll(data, -1) {
			text += "\n" + string(line)
		}
		if a.Mask(text) != text {
			return "", page.ErrSecretInPDF
		}
	}
	path, err := saveNew(filepath.Join(a.Settings.Get().Home, "downloads"), "page-*.pdf", data)
	if err != nil {
		return "", verify.Errorf(notSaved, "the PDF was not saved: %v; check that --home can be written", err)
	}
	return path, nil
}

func saveNew(folder, pattern string, data []byte) (string, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(folder, pattern)
	if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(file.Name())
	}
	return file.Name(), err
}

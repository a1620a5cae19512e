package trace

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"tabproof/verify"
)

const (
	maxLineBytes = 8 << 20
	maxSources   = 5
)

// Summary describes a run.
type Summary struct {
	ID string `json:"id"`
	Header
	Steps     int `json:"steps"`
	Pass      int `json:"pass"`
	Fail      int `json:"fail"`
	Ambiguous int `json:"ambiguous"`
	// URL is the first page that the run was on.
	URL string `json:"url,omitempty"`
	// Sources are the first few of those who ran its steps.
	Sources []string `json:"sources,omitempty"`
	Bytes   int64    `json:"bytes"`
	// Live is set while a process is writing the run.
	Live bool `json:"live,omitempty"`
	// Damaged counts the lines that could not be read, such as one cut by a kill.
	Damaged int `json:"damaged,omitempty"`
	// Problem says why the run cannot be opened at all.
	Problem string `json:"problem,omitempty"`
}

// Run is a run with its steps, in order.
type Run struct {
	Summary
	Entries []Entry `json:"entries"`
}

// scan passes each readable step of a run to visit.
func (s *Store) scan(f folder, visit func(Entry)) (Summary, error) {
	summary := Summary{ID: f.id, Bytes: f.bytes}
	file, err := os.Open(filepath.Join(s.dir, f.id, stepsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return summary, noSuchRun(f.id)
	} else if err != nil {
		return summary, fmt.Errorf("open trace: %w", err)
	}
	defer file.Close()
	summary.Live = s.live(f.id)

	lines := bufio.NewScanner(file)
	lines.Buffer(nil, maxLineBytes)
	if summary.Header = readHeader(lines); summary.Format > Format {
		return summary, verify.Errorf(reasonLaterFormat, "trace %s has format %d and this tabproof reads format %d; upgrade tabproof to open it",
			f.id, summary.Format, Format)
	} else if summary.Format != Format {
		summary.Started = f.modified
		summary.Damaged++
	}
	for lines.Scan() {
		var entry Entry
		if json.Unmarshal(lines.Bytes(), &entry) != nil || entry.N < 1 {
			summary.Damaged++
			continue
		}
		entry.Run, entry.Screenshot = f.id, ""
		for _, late := range []bool{true, false} {
			if name := shotName(entry.N, late); f.shots[name] {
				entry.Screenshot = name
			}
		}
		summary.count(entry)
		visit(entry)
	}
	if lines.Err() != nil {
		summary.Damaged++
	}
	return summary, nil
}

// readHeader returns the zero Header if the first line is not one. Of a later
// format it reads only the number, since the other fields may have changed.
func readHeader(lines *bufio.Scanner) Header {
	var version struct{ Format int }
	if !lines.Scan() || json.Unmarshal(lines.Bytes(), &version) != nil {
		return Header{}
	}
	if version.Format > Format {
		return Header{Format: version.Format}
	}
	var header Header
	if json.Unmarshal(lines.Bytes(), &header) != nil {
		return Header{}
	}
	return header
}

func (s *Store) laterFormat(id string) bool {
	file, err := os.Open(filepath.Join(s.dir, id, stepsFile))
	if err != nil {
		return false
	}
	defer file.Close()
	return readHeader(bufio.NewScanner(file)).Format > Format
}

func (s *Summary) count(entry Entry) {
	s.Steps++
	switch entry.Result.Verdict {
	case verify.Pass:
		s.Pass++
	case verify.Fail:
		s.Fail++
	case verify.Ambiguous:
		s.Ambiguous++
	}
	if s.URL == "" || s.URL == "about:blank" {
		if s.URL = entry.URL; entry.Result.URL != "" && entry.Step.Action == verify.ActionOpen {
			s.URL = entry.Result.URL
		}
	}
	if entry.Source != "" && len(s.Sources) < maxSources && !slices.Contains(s.Sources, entry.Source) {
		s.Sources = append(s.Sources, entry.Source)
	}
}

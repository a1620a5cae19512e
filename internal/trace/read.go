package trace

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
	// Late counts the steps among Pass that bring an error of an earlier one.
	Late int `json:"late,omitempty"`
	// Outcome is that of the command. A server has none, nor has a trace without outcomes.jsonl.
	Outcome Outcome `json:"outcome,omitzero"`
	// Flows counts the flows that began, and FailedFlows those of them that failed.
	Flows       int `json:"flows,omitempty"`
	FailedFlows int `json:"failed_flows,omitempty"`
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

// Ending says how the run went, such as "fail, 2 of 5 flows failed". It is "" if the trace does not tell.
func (s Summary) Ending() string {
	var parts []string
	if s.Outcome.Ending != "" {
		parts = append(parts, s.Outcome.Ending)
	}
	if s.FailedFlows > 0 {
		parts = append(parts, fmt.Sprintf("%d of %d flows failed", s.FailedFlows, s.Flows))
	}
	return strings.Join(parts, ", ")
}

// Run is a run with its steps, in order.
type Run struct {
	Summary
	Entries []Entry `json:"entries"`
	// Groups has each entry once, in the order in which to show them.
	Groups []Group `json:"groups"`
}

// scan passes each readable step of a run to visit, and returns its flows in the order in which they began.
func (s *Store) scan(f folder, visit func(Entry)) (summary Summary, flows []Outcome, err error) {
	if summary, err = s.scanSteps(f, visit); err != nil {
		return summary, nil, err
	}
	outcomes, damaged := readOutcomes(filepath.Join(s.dir, f.id, outcomesFile))
	summary.Damaged += damaged
	for _, number := range slices.Sorted(maps.Keys(outcomes)) {
		outcome := outcomes[number]
		if outcome.Ending == Running && !summary.Live {
			outcome.Ending, outcome.Detail = Unfinished, "tabproof was killed, or could not write the trace, before this ended"
		}
		if number == 0 {
			summary.Outcome = outcome
			continue
		}
		flows = append(flows, outcome)
		if summary.Flows++; outcome.Failed() {
			summary.FailedFlows++
		}
	}
	return summary, flows, nil
}

// readOutcomes returns the last outcome of each flow, and counts what it could not read.
func readOutcomes(path string) (outcomes map[int]Outcome, damaged int) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, 0
	} else if err != nil {
		return nil, 1
	}
	defer file.Close()
	outcomes = map[int]Outcome{}
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		var outcome Outcome
		if json.Unmarshal(lines.Bytes(), &outcome) != nil || outcome.Ending == "" {
			damaged++
		} else {
			outcomes[outcome.Flow] = outcome
		}
	}
	if lines.Err() != nil {
		damaged++
	}
	return outcomes, damaged
}

func (s *Store) scanSteps(f folder, visit func(Entry)) (Summary, error) {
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
		if s.Pass++; entry.Troubled() {
			s.Late++
		}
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

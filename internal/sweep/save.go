package sweep

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"tabproof/internal/jsonfile"
	"tabproof/internal/page"
	"tabproof/verify"
)

// This file keeps a State in a file, from one run of the command to the next.

const (
	savedVersion  = 1
	maxSavedBytes = 128 << 20
)

type savedState struct {
	Version      int             `json:"version"`
	Target       string          `json:"target"`
	IncludeRisky bool            `json:"include_risky"`
	Writes       string          `json:"writes,omitempty"`
	Refused      int             `json:"refused,omitempty"`
	Limit        int             `json:"limit"`
	Frontier     frontier        `json:"frontier"`
	Tested       map[string]bool `json:"tested"`
	Late         []string        `json:"late"`
	Pages        []savedPage     `json:"pages"`
}

type savedPage struct {
	Home     string          `json:"home"`
	URL      string          `json:"url"`
	From     string          `json:"from"`
	Failure  string          `json:"failure"`
	Took     time.Duration   `json:"took"`
	Summary  *verify.Summary `json:"summary"`
	Buttons  []page.Button   `json:"buttons"`
	Omitted  int             `json:"omitted"`
	LeftOut  map[int]string  `json:"left_out"`
	OnTop    map[string]bool `json:"on_top"`
	Outcomes []savedOutcome  `json:"outcomes"`
}

type savedOutcome struct {
	Button
	Took    time.Duration `json:"took"`
	Place   int           `json:"place"`
	Picture []byte        `json:"picture,omitempty"`
}

// CanGoOn reports whether the sweep has begun, and has buttons or pages left.
func (s *State) CanGoOn() bool {
	_, more := s.frontier.next()
	return len(s.pages) > 0 && (more || !s.pages[len(s.pages)-1].finished())
}

// Save writes the state for Load, with its secrets masked.
func (s *State) Save(path string, mask func(string) string) error {
	saved := savedState{Version: savedVersion, Target: mask(s.asked), IncludeRisky: s.includeRisky, Writes: s.writes, Limit: s.limit, Frontier: s.frontier,
		Tested: s.tested, Late: s.late, Refused: s.refused}
	saved.Frontier.Queue = slices.Clone(s.frontier.Queue)
	for i, l := range saved.Frontier.Queue {
		saved.Frontier.Queue[i].Address = mask(l.Address)
	}
	for _, p := range s.pages {
		kept := savedPage{Home: mask(p.home), URL: p.url, From: p.from, Failure: p.failure, Took: p.took, Summary: p.summary,
			Buttons: slices.Clone(p.buttons), Omitted: p.omitted, LeftOut: p.leftOut, OnTop: map[string]bool{}}
		for i := range kept.Buttons {
			b := &kept.Buttons[i]
			for _, text := range []*string{&b.Name, &b.Alias, &b.Row, &b.Target, &b.Href, &b.Markup, &b.Action} {
				*text = mask(*text)
			}
		}
		for target := range p.onTop {
			kept.OnTop[mask(target)] = true
		}
		for _, b := range p.outcomes {
			kept.Outcomes = append(kept.Outcomes, savedOutcome{b, b.took, b.place, b.picture})
		}
		saved.Pages = append(saved.Pages, kept)
	}
	data, err := json.Marshal(saved)
	if err != nil {
		return err
	}
	return jsonfile.Write(path, data, 0o600)
}

// Load reads what Save wrote. Its errors are a *verify.Error.
func Load(path string) (*State, error) {
	var saved savedState
	data, err := jsonfile.Read(path, maxSavedBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, verify.Errorf(verify.BadArgument, "there is no unfinished sweep of this URL to go on with; leave out --resume to start one")
	} else if err == nil {
		err = json.Unmarshal(data, &saved)
	}
	if err == nil {
		err = saved.check()
	}
	if err != nil {
		return nil, verify.Errorf(verify.BadArgument, "cannot go on from %s: %v; leave out --resume to start anew", path, err)
	}
	s := &State{asked: saved.Target, target: saved.Target, includeRisky: saved.IncludeRisky, writes: saved.Writes, limit: saved.Limit, frontier: saved.Frontier,
		tested: saved.Tested, late: saved.Late, refused: saved.Refused}
	for _, kept := range saved.Pages {
		p := &progress{home: kept.Home, url: kept.URL, from: kept.From, failure: kept.Failure, took: kept.Took, summary: kept.Summary,
			buttons: kept.Buttons, omitted: kept.Omitted, leftOut: kept.LeftOut, onTop: kept.OnTop}
		for _, b := range kept.Outcomes {
			b.took, b.place, b.picture = b.Took, b.Place, b.Picture
			p.outcomes = append(p.outcomes, b.Button)
		}
		s.pages = append(s.pages, p)
	}
	return s, nil
}

func (s savedState) check() error {
	if s.Version != savedVersion {
		return fmt.Errorf("it has version %d, and this tabproof reads %d", s.Version, savedVersion)
	}
	if len(s.Pages) == 0 || s.Pages[0].Failure != "" || s.Tested == nil || s.Frontier.Fates == nil || s.Frontier.Kinds == nil || s.Frontier.Families == nil {
		return errors.New("parts of it are missing")
	}
	return CheckWrites(s.Writes)
}

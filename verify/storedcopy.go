package verify

import (
	"fmt"
	"slices"
	"strings"
)

// This file says what one copy of a page shows, and when it may be read.

// How long a copy must have been still, and how long its work is waited for, in milliseconds.
const (
	// quietMet is enough for a copy that shows what is sought.
	quietMet = 60
	// quietScripted and quietSocket must pass before anything is concluded from what a copy lacks.
	// A page that is drawn over its socket pauses while its server works, and gives no sign of more to come.
	quietScripted, quietSocket = 300, 1000
	// copyBudget bounds the wait for a page that never rests, such as one with a clock or a long poll.
	// copyPatience takes its place while a sign of waiting shows, or a request is open and a check is unproven.
	copyBudget, copyPatience = 2000, 5000
)

// Copy is what one look at a fresh load of a page found.
type Copy struct {
	// Problem says why there is no page to read, as in "it crashed".
	Problem string `json:"problem,omitempty"`
	// URL is where the copy is, or where it tried to go.
	URL    string `json:"url,omitempty"`
	Status int    `json:"status,omitempty"`
	// Unrendered says that its HTML was only parsed, and none of its scripts ran.
	Unrendered bool `json:"unrendered,omitempty"`

	// Readings are there once it is parsed. AgeMS is the time since then, and QuietMS that since its last change or answer.
	Readings []Reading `json:"readings,omitempty"`
	AgeMS    int       `json:"age_ms,omitempty"`
	QuietMS  int       `json:"quiet_ms,omitempty"`
	// Busy covers its load event, its scripts' loads and its short timers.
	Busy bool `json:"busy,omitempty"`
	// Scripted says that it has scripts, and Live that it has a socket, a stream or a worker.
	Scripted bool `json:"scripted,omitempty"`
	Live     bool `json:"live,omitempty"`
	// Waiting says that a spinner or the like shows, and Blank that no text does.
	Waiting bool `json:"waiting,omitempty"`
	Blank   bool `json:"blank,omitempty"`
	// Password says that a password field shows.
	Password bool `json:"password,omitempty"`

	// Messages are the lines that stand out. They are costly to find, so only the last look has them.
	Messages []Message `json:"messages,omitempty"`
	// fleeting holds the texts of those that the next load may lack.
	fleeting []string `json:"-"`

	// Requests are those that are open or failed, and the writes that were stopped.
	Requests []Request `json:"requests,omitempty"`
	// Stopped names what else it was kept from, such as "a dialog".
	Stopped []string `json:"stopped,omitempty"`
}

// AtRest reports whether a copy may be read. Unless it is the one from before the
// action, it is read sooner if it shows all that the checks look for.
func (s *StoredPage) AtRest(c Copy, before bool, rules Rules) bool {
	if c.Problem != "" || c.Status >= 400 {
		return true
	}
	if len(c.Readings) != len(s.Probes) {
		return false
	}
	met := !before && !slices.ContainsFunc(s.checks, func(k storedCheck) bool { return k.absence || !s.isNew(k, c) })
	// What outlasted the wait for the copy before the action, such as a long poll, is not waited for again.
	usual := s.baseline()
	open := slices.ContainsFunc(c.lacksMore(usual, rules), func(r Request) bool { return !r.Answered })
	quiet := quietScripted
	switch {
	case !c.Scripted:
		return !c.Busy || c.AgeMS >= copyBudget
	case met:
		quiet = quietMet
	case open || c.Waiting && !usual.Waiting || c.Live && (c.Blank && !usual.Blank || c.QuietMS < quietSocket):
		return c.AgeMS >= copyPatience
	}
	return !open && !c.Busy && c.QuietMS >= quiet || c.AgeMS >= copyBudget
}

// baseline is the copy from before the action if that showed the page, and else empty.
func (s *StoredPage) baseline() Copy {
	if s.Before == nil || s.fault(*s.Before) != "" {
		return Copy{}
	}
	return *s.Before
}

// fault says why a copy meets no check, or is empty.
func (s *StoredPage) fault(c Copy) string {
	switch {
	case c.Problem != "":
		return c.Problem
	case c.Status >= 400:
		return fmt.Sprintf("it answered %d", c.Status)
	case !s.isAt(c.URL):
		return "it led to " + c.URL
	case len(c.Readings) != len(s.Probes):
		return "it could not be read"
	}
	return ""
}

func (s *StoredPage) heldBefore(k storedCheck) bool {
	return s.Before != nil && s.find(k, *s.Before).holds
}

// isNew reports whether k holds in c and did not before the action, or its text occurs more often than it did.
func (s *StoredPage) isNew(k storedCheck, c Copy) bool {
	now := s.find(k, c)
	return now.holds && (!s.heldBefore(k) || k.counts && now.count > s.find(k, *s.Before).count)
}

// lacks returns the requests whose data c was drawn without. A 404 is an answer: there is no such record.
func (c Copy) lacks(rules Rules) []Request {
	return slices.DeleteFunc(slices.Clone(c.Requests), func(r Request) bool {
		return isNoise(r, rules.Ignore) || r.Status == 404 || r.Status == 410
	})
}

// lacksMore returns the requests that c lacks and other does not.
func (c Copy) lacksMore(other Copy, rules Rules) []Request {
	return slices.DeleteFunc(c.lacks(rules), func(r Request) bool {
		return slices.ContainsFunc(other.Requests, func(o Request) bool {
			return o.Answered == r.Answered && ShortURL(o.URL, false) == ShortURL(r.URL, false)
		})
	})
}

// doubtOfAbsence says why it proves nothing that c lacks what k asks about, or is empty. A page
// that failed to draw lacks everything, so it must have drawn as well as one that showed the thing.
func (s *StoredPage) doubtOfAbsence(k storedCheck, c Copy, rules Rules) string {
	known := s.baseline()
	shown := known.Readings != nil && !s.heldBefore(k)
	switch missing := c.lacksMore(known, rules); {
	case len(missing) > 0:
		return "it was drawn without " + missing[0].Method + " " + missing[0].URL
	case c.Unrendered && (!shown || !known.Unrendered):
		return "an unrendered copy proves an absence only where it showed the presence before"
	case c.newError(known) != "":
		return "it shows an error: " + c.newError(known)
	case c.Password && !known.Password:
		return "it asks for a password"
	case c.Waiting && !known.Waiting:
		return "it was still loading"
	case c.Blank && !shown:
		return "it is blank"
	}
	return ""
}

// unmet reports whether k fails in c. doubt says why, unless its reading does.
func (s *StoredPage) unmet(k storedCheck, c Copy, rules Rules) (doubt string, unmet bool) {
	if found := s.find(k, c); !found.holds {
		return found.doubt, true
	}
	if k.absence {
		doubt = s.doubtOfAbsence(k, c, rules)
	}
	return doubt, doubt != ""
}

// standing says whether a page's stored checks hold, and whether they already did before the action.
type standing int

const (
	notMet standing = iota
	// metBefore: they held before the action too.
	metBefore
	// metUnsure: whether they did could not be told.
	metUnsure
	// metAnew: they came true, or there is no "before" to ask.
	metAnew
)

func (s *StoredPage) standingIn(c Copy, rules Rules) standing {
	for _, k := range s.checks {
		if _, unmet := s.unmet(k, c, rules); unmet {
			return notMet
		}
	}
	if s.Before == nil {
		return metAnew
	}
	before := *s.Before
	// A refusal, such as a 404 or a 401, says that there was nothing to see. A 500 or a silence does not.
	unsure := func(status int) bool {
		return status == 0 || status >= 500 || status == 429
	}
	if before.Problem != "" || before.Status != 0 && unsure(before.Status) {
		return metUnsure
	}
	best := metBefore
	for _, k := range s.checks {
		switch {
		case !s.isNew(k, c):
		case k.absence && s.fault(before) != "",
			!k.absence && s.fault(before) == "" && (before.Unrendered && !c.Unrendered || before.Waiting && !c.Waiting),
			!k.absence && slices.ContainsFunc(before.lacksMore(c, rules), func(r Request) bool { return !r.Aborted && unsure(r.Status) }):
			best = metUnsure
		default:
			return metAnew
		}
	}
	return best
}

// stopsOf lists what a copy was kept from doing.
func (t *Trial) stopsOf(c Copy) string {
	var names []string
	for _, r := range c.Requests {
		if name := r.Method + " " + t.path(r.URL); r.Aborted && !isNoise(r, t.rules.Ignore) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	names = names[:min(len(names), shownEvents)]
	return strings.Join(append(names, c.Stopped...), ", ")
}

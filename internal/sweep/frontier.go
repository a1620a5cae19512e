package sweep

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"tabproof/internal/guard"
	"tabproof/internal/origin"
	"tabproof/internal/page/wire"
)

const (
	// maxAddresses bounds the addresses that a sweep remembers. It ignores the links that it finds after those.
	maxAddresses = 20_000
	// twinsEnough is how many pages must prove to be twins of a sibling before the other siblings are not even opened.
	twinsEnough = 3
	// richShape is how many buttons and fields twins must share to be taken for records, whose own pages are alike too.
	richShape = 5
)

// Why a page or a button is left out of a sweep of a site.
const (
	leftLimit       = "page_limit"
	leftUnfinished  = "unfinished"
	leftSameKind    = "same_kind"
	leftRisky       = "risky"
	leftFile        = "not_html"
	leftOtherOrigin = "other_origin"
	leftSignIn      = "needs_sign_in"
	leftRepeated    = "repeated"
	leftAlike       = "alike"
	leftTooMany     = "too_many"
)

// link is a page that waits for its turn.
type link struct {
	Address string `json:"address"`
	// From is the page that links to it, fit for a report.
	From  string `json:"from"`
	Named bool   `json:"named,omitempty"`
}

// frontier chooses the pages of a site to open, breadth first, one of each kind. The keys of its maps
// are digests, since it is saved, and an address may hold a secret.
type frontier struct {
	Origin string `json:"origin"`
	Queue  []link `json:"queue"`
	// Fates has each address that was seen, with why it is left out, or "" if it is queued or was opened.
	Fates map[string]string `json:"fates"`
	// Kinds has those that are queued or were opened.
	Kinds map[string]bool `json:"kinds"`
	// Families has the opened pages by each pattern that they fit, such as /shop/*/reviews.
	Families map[string]family `json:"families"`
}

// family is the opened pages whose kinds differ in one segment.
type family struct {
	Shapes []string `json:"shapes"`
	Twins  int      `json:"twins"`
	// Records says that the segment names a record. Then /ada/garden/issues is of the kind of /ada/kitchen/issues.
	Records bool `json:"records,omitempty"`
}

func newFrontier() frontier {
	return frontier{Fates: map[string]string{}, Kinds: map[string]bool{}, Families: map[string]family{}}
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:10])
}

func (l link) kind() []string { return kindOf(l.Address, l.Named) }

// add queues the links that lead to a new kind of page, and notes why it leaves the others.
func (f *frontier) add(from string, links []wire.SiteLink) {
	for _, found := range links {
		l := link{Address: pageOf(found.Href), From: from, Named: found.Shared}
		key, kind := digest(l.Address), digest(l.kind()...)
		queued := func(other link) bool { return other.Address == l.Address }
		fate, seen := f.Fates[key]
		switch {
		case !seen && len(f.Fates) >= maxAddresses, strings.Contains(l.Address, "{{"), strings.Contains(l.Address, "%7B%7B"): // An unfilled template.
		case origin.Of(l.Address) != f.Origin:
			f.Fates[key] = leftOtherOrigin
		case seen && fate == "" && !slices.ContainsFunc(f.Queue, queued): // It was opened.
		case found.Acts || guard.Risky(found.Words) || beginsToAct(found.Words) && !isOnlyCancel(found.Words) || isRiskyAddress(l.Address):
			// An icon with no words may have led to the same address, and been queued.
			if i := slices.IndexFunc(f.Queue, queued); i >= 0 {
				delete(f.Kinds, digest(f.Queue[i].kind()...))
				f.Queue = slices.Delete(f.Queue, i, i+1)
			}
			f.Fates[key] = leftRisky
		case seen && fate == "":
			if i := slices.IndexFunc(f.Queue, queued); l.Named {
				f.Queue[i].Named, f.Kinds[kind] = true, true
			}
		case seen && fate != leftSameKind:
		case found.Download || isFile(l.Address):
			f.Fates[key] = leftFile
		case f.Kinds[kind]:
			f.Fates[key] = leftSameKind
		default:
			f.Fates[key], f.Kinds[kind], f.Queue = "", true, append(f.Queue, l)
		}
	}
}

// isOnlyCancel tells a form's way back from "Cancel order". The page that it leads to is not risky for that.
func isOnlyCancel(words string) bool { return strings.EqualFold(strings.TrimSpace(words), "cancel") }

// next returns the page whose turn it is. It stays in the queue until done.
func (f *frontier) next() (link, bool) {
	for len(f.Queue) > 0 {
		l := f.Queue[0]
		if l.Named || !f.hasProvedAlike(l.kind()) {
			return l, true
		}
		f.done(l, leftSameKind)
	}
	return link{}, false
}

// hasProvedAlike reports whether the twins found so far show a kind to be one that was opened already.
func (f *frontier) hasProvedAlike(kind []string) bool {
	for i, pattern := range patternsOf(kind) {
		siblings, opened := f.Families[pattern]
		if len(siblings.Shapes) == 1 && siblings.Twins >= twinsEnough {
			return true
		}
		if above := kind[:i+2]; opened && len(above) < len(kind) && f.Families[patternsOf(above)[i]].Records {
			return true
		}
	}
	return false
}

// done takes a page from the queue, with why it is left out after all, or "".
func (f *frontier) done(l link, fate string) {
	f.Queue = slices.DeleteFunc(f.Queue, func(other link) bool { return other.Address == l.Address })
	f.Fates[digest(l.Address)] = fate
}

// arrive notes the address that a link led to, and reports whether its kind is still new.
func (f *frontier) arrive(l link, address string) bool {
	there := link{Address: pageOf(address), Named: l.Named}
	kind := digest(there.kind()...)
	if f.Kinds[kind] && kind != digest(l.kind()...) {
		return false
	}
	f.Kinds[kind], f.Fates[digest(there.Address)] = true, ""
	return true
}

// isTwin notes a page's shape, and reports whether a sibling had the same. Only that tells
// /shop/rake and /shop/spade, which are one kind, from /settings/profile and /settings/keys.
func (f *frontier) isTwin(l link, parts []string) (twin bool) {
	shape := digest(parts...)
	for _, pattern := range patternsOf(l.kind()) {
		siblings := f.Families[pattern]
		if !slices.Contains(siblings.Shapes, shape) {
			siblings.Shapes = append(siblings.Shapes, shape)
		} else if !l.Named {
			twin = true
			siblings.Twins++
			siblings.Records = siblings.Records || len(parts) >= richShape
		}
		f.Families[pattern] = siblings
	}
	return twin
}

// patternsOf has a kind with each of its segments left open in turn, but for the first: /about and /terms are no siblings.
func patternsOf(kind []string) (patterns []string) {
	for i := 1; i < len(kind); i++ {
		patterns = append(patterns, digest(slices.Concat(kind[:i], []string{"*"}, kind[i+1:])...))
	}
	return patterns
}

// left counts the pages that are left out, by why.
func (f *frontier) left() map[string]int {
	counts := map[string]int{}
	for _, fate := range f.Fates {
		if fate != "" {
			counts[fate]++
		}
	}
	return counts
}

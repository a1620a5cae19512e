package document

import (
	"strconv"
	"strings"

	"tabproof/verify"
)

// maxRanges bounds the ranges in one list.
const maxRanges = 100

// pageRange is a run of pages, counted from 1. A last of 0 runs to the end.
type pageRange struct{ first, last int }

// parsePages reads a list such as "1-3, 7, 10-". An empty one gives nil.
func parsePages(list string) ([]pageRange, error) {
	if list = strings.Trim(list, " []"); list == "" || strings.EqualFold(list, "all") {
		return nil, nil
	}
	var ranges []pageRange
	for part := range strings.SplitSeq(strings.ReplaceAll(list, "–", "-"), ",") {
		from, to, isRun := strings.Cut(part, "-")
		first, ok := pageNumber(from)
		last := first
		if isRun && strings.TrimSpace(to) == "" {
			last = 0
		} else if isRun && ok {
			last, ok = pageNumber(to)
			ok = ok && last >= first
		}
		if !ok || len(ranges) == maxRanges {
			return nil, verify.Errorf(verify.BadArgument,
				`pages is %.60q; give up to %d pages or rising ranges, counted from 1, as in "1-3,7,10-"`, list, maxRanges)
		}
		ranges = append(ranges, pageRange{first, last})
	}
	return ranges, nil
}

func pageNumber(text string) (int, bool) {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	return n, err == nil && n >= 1
}

// choosePages lists the pages of a file with count of them, each once, in the
// order asked for. A range may run past the end, but not start there.
func choosePages(ranges []pageRange, count int) ([]int, error) {
	if ranges == nil {
		ranges = []pageRange{{first: 1}}
	}
	var pages []int
	chosen := map[int]bool{}
	for _, r := range ranges {
		if r.first > count {
			return nil, verify.Errorf(verify.BadArgument, "there is no page %d; the PDF ends at page %d", r.first, count)
		}
		for n := r.first; n <= count && (r.last == 0 || n <= r.last); n++ {
			if !chosen[n] {
				chosen[n] = true
				pages = append(pages, n)
			}
		}
	}
	return pages, nil
}

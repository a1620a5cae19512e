package main

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// maxLabel keeps a version inside npm's limit of 256 characters, and a file's name inside that of 255.
const maxLabel = 80

var (
	release = regexp.MustCompile(`^v?(\d{1,15})\.(\d{1,15})(?:\.(\d{1,15}))?(\D.*)?$`)
	// afterTag is what `git describe` adds for commits or edits since the tag.
	afterTag = regexp.MustCompile(`^(-\d+-g[0-9a-f]+)?(-dirty)?$`)
	word     = regexp.MustCompile(`[0-9A-Za-z]+`)
	// paddedNumber is no valid part of a version. A commit's hash can be one: 0123456.
	paddedNumber = regexp.MustCompile(`^0\d+$`)
)

// semver turns any output of `git describe` into a version that npm accepts.
func semver(described string) string {
	var numbers [3]int64
	label := described
	if found := release.FindStringSubmatch(described); found != nil {
		for i := range numbers {
			numbers[i], _ = strconv.ParseInt(found[i+1], 10, 64) // An absent number is 0.
		}
		// 1.2.3-4.gabc would sort before the 1.2.3 that it came after.
		if label = found[4]; label != "" && afterTag.MatchString(label) {
			numbers[2]++
		}
	}
	words := word.FindAllString(label[:min(len(label), maxLabel)], -1)
	for i := range words {
		if paddedNumber.MatchString(words[i]) {
			words[i] = "g" + words[i]
		}
	}
	return strings.TrimSuffix(fmt.Sprintf("%d.%d.%d-%s", numbers[0], numbers[1], numbers[2], strings.Join(words, ".")), "-")
}

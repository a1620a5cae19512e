package verify

import (
	"regexp"
	"sync"
)

// lazyRegexp is compiled when it is first used. Compiling this package's patterns takes 3 ms, which
// every shell command would pay as it starts, though only the server judges anything.
type lazyRegexp func() *regexp.Regexp

// lazyRegexps lets a test compile them all.
var lazyRegexps []lazyRegexp

// lazily is regexp.MustCompile for a variable of the package.
func lazily(source string) lazyRegexp {
	re := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
	lazyRegexps = append(lazyRegexps, re)
	return re
}

func (re lazyRegexp) MatchString(s string) bool { return re().MatchString(s) }

func (re lazyRegexp) FindString(s string) string { return re().FindString(s) }

func (re lazyRegexp) FindStringSubmatch(s string) []string { return re().FindStringSubmatch(s) }

func (re lazyRegexp) FindAllString(s string, n int) []string { return re().FindAllString(s, n) }

func (re lazyRegexp) FindAllStringSubmatch(s string, n int) [][]string {
	return re().FindAllStringSubmatch(s, n)
}

func (re lazyRegexp) ReplaceAllString(s, with string) string { return re().ReplaceAllString(s, with) }

func (re lazyRegexp) ReplaceAllStringFunc(s string, with func(string) string) string {
	return re().ReplaceAllStringFunc(s, with)
}

func (re lazyRegexp) Split(s string, n int) []string { return re().Split(s, n) }

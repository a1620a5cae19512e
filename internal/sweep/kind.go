package sweep

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"tabproof/internal/guard"
)

// This file says, from an address alone, what kind of page it is, and whether it may be opened.

// What stands in a kind for the part of an address that names one record.
const (
	anyID   = "{id}"
	anySlug = "{slug}"
)

// idPattern matches a number, a date or a version; a word with a long number, as in ORD-1002; a number with a
// title, as in 12-red-shoes; a uuid or a hash; and an email address. It leaves "v2" and "step-3" alone.
var idPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^v?\d+([-_.:,]\d+)+$|^\d+($|[-_])|\d{3}|^[0-9a-f-]{16,}$|@`)
})

var (
	// collections are the parents whose children are records, as in /blog/hello-world.
	collections = strings.Fields("articles authors blog books brands categories category collections courses customers events items jobs " +
		"members news people post posts product products profiles projects recipes stories tag tags topics u users wiki")
	// views are the children that are no record, as in /products/new.
	views = strings.Fields("add admin all archive create edit import index list login manage me new profile register search settings " +
		"sign_in sign_up signin signup")
	// routingKeys choose the page in applications that have one path, as in index.php?page=settings. Any other
	// key sorts, pages, filters or names a record.
	routingKeys = strings.Fields("act action controller do mode module option p page post_type r route screen section tab task view")
	fileTypes   = strings.Fields("7z apk atom avi avif bin bundle bz2 css csv deb diff dmg doc docx epub exe gif gz ico ics iso jar jpeg jpg js json " +
		"mov mp3 mp4 msi odp ods odt ogg patch pdf png ppt pptx rar rpm rss svg tar tgz tsv txt wav webm webp whl xls xlsx xml xz zip")
	// actingWords add to the guard's: a link such as /orders/7/cancel may act as soon as it is opened.
	actingWords = strings.Fields("accept activate approve ban cancel clear complete decline del disable disconnect empty enable end flush " +
		"impersonate leave mark reboot reject reset restart shutdown stop toggle unfollow unlink")
)

// isRoute reports whether a fragment chooses the page, as "#/orders" does, and is no place in one.
func isRoute(fragment string) bool {
	return strings.HasPrefix(fragment, "/") || strings.HasPrefix(fragment, "!")
}

// pageOf is an address less what only scrolls.
func pageOf(address string) string {
	if before, fragment, _ := strings.Cut(address, "#"); !isRoute(fragment) {
		return before
	}
	return address
}

// partsOf splits an address into the segments of its path and of its route, and the queries of both.
func partsOf(address string) (segments []string, query url.Values) {
	u, err := url.Parse(address)
	if err != nil {
		return []string{address}, nil
	}
	whole, queries := u.Path, u.RawQuery
	if isRoute(u.Fragment) {
		route, routeQuery, _ := strings.Cut(strings.TrimPrefix(u.Fragment, "!"), "?")
		route, _, _ = strings.Cut(route, "#")
		whole, queries = whole+"/"+route, queries+"&"+routeQuery
	}
	for segment := range strings.SplitSeq(whole, "/") {
		segment, _, _ = strings.Cut(segment, ";") // ;jsessionid=…
		if segment != "" && segment != "index.html" && segment != "index.php" {
			segments = append(segments, segment)
		}
	}
	query, _ = url.ParseQuery(queries) // It keeps the pairs that parse.
	return segments, query
}

// kindOf is what the addresses of one kind of page have in common: /product/1/change/?o=2 is of the kind
// /product/{id}/change. A page that the site's navigation links to is named, and has no slug.
func kindOf(address string, named bool) []string {
	segments, query := partsOf(address)
	kind := slices.Clone(segments)
	for i, segment := range segments {
		stem := strings.ToLower(strings.TrimSuffix(strings.TrimSuffix(segment, ".html"), ".php"))
		switch {
		case isID(stem):
			kind[i] = anyID
		case !named && i > 0 && slices.Contains(collections, segments[i-1]) && !slices.Contains(views, stem):
			kind[i] = anySlug
		case !named && i > 0 && kind[i-1] == anyID && strings.Count(stem, "-") >= 2: // /2024/05/a-day-out
			kind[i] = anySlug
		}
	}
	// /orders/page/2 is /orders.
	if n := len(kind); n > 2 && kind[n-2] == "page" && kind[n-1] == anyID {
		kind = kind[:n-2]
	}
	for _, key := range routingKeys {
		if value := query.Get(key); value != "" && !isID(value) {
			kind = append(kind, "?"+key+"="+value)
		}
	}
	return kind
}

func isID(segment string) bool {
	// A random token, such as a1b2c3d or V1StGXR8, changes between letters and digits more often than a word does.
	numbers := len(strings.FieldsFunc(segment, func(r rune) bool { return r < '0' || r > '9' }))
	return idPattern().MatchString(segment) || len(segment) >= 7 && numbers >= 2
}

// isFile reports whether an address looks like that of a download, or of anything else that is not HTML.
func isFile(address string) bool {
	segments, query := partsOf(address)
	if len(segments) == 0 {
		return false
	}
	last := strings.ToLower(segments[len(segments)-1])
	return last == "download" || query.Has("download") || slices.Contains(fileTypes, strings.TrimPrefix(path.Ext(last), ".")) ||
		slices.Contains(fileTypes, query.Get("format"))
}

// isRiskyAddress reports whether merely opening an address may change something.
func isRiskyAddress(address string) bool {
	segments, query := partsOf(address)
	for key, values := range query {
		// Only a link that acts needs a token against forgery.
		if key := strings.ToLower(key); strings.Contains(key, "csrf") || strings.Contains(key, "nonce") || key == "sesskey" {
			return true
		}
		segments = append(append(segments, key), values...)
	}
	return guard.Risky(strings.Join(segments, " ")) || slices.ContainsFunc(segments, beginsToAct)
}

// beginsToAct reports whether a link's words, or a part of its address, begin with a verb that acts: "Empty cart", clear_cache.
func beginsToAct(text string) bool {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return strings.ContainsRune("-_. ", r) })
	return len(words) > 0 && slices.Contains(actingWords, words[0])
}

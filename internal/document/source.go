package document

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"tabproof/internal/page/wire"
	"tabproof/verify"
)

// Source is the tab that a document is read through. The zero value is no tab:
// it fetches any http or https URL, with no cookies.
type Source struct {
	TabID string
	// URL is the tab's address, which a relative one is resolved against.
	URL string
	// Downloads are the tab's finished downloads, oldest first: the only local
	// files that can be read.
	Downloads []verify.Download
	// Identity gives the headers that the tab would send to an address. It is nil
	// for a tab that cannot tell, whose page then does the fetching through Agent.
	Identity func(ctx context.Context, address string) (cookie, userAgent string, err error)
	// Amend, if set, adds the credentials and headers that the tab has for an address. page is its origin.
	Amend func(address, page string, headers http.Header) bool
	// Agent calls a method of the tab's page agent.
	Agent wire.Caller
	// Allows says which sites may be fetched from.
	Allows verify.Origins
	// Restricted says that only a list of origins is allowed.
	Restricted bool
	// Redact masks the text before it is paged, since paging could cut a secret in two.
	Redact verify.Redactor
	// Proxy and IgnoreHTTPSErrors are the settings of those names, for what this process fetches.
	Proxy             string
	IgnoreHTTPSErrors bool
}

// place is where a file is: at an address, or in a download's path.
type place struct {
	address    string
	path, name string
}

// locate decides what the caller's url stands for. Replies drop queries, so a
// URL copied from one still finds the download or the page that it came from.
func (s Source) locate(given string) (place, error) {
	given = strings.TrimSpace(given)
	base, err := url.Parse(s.URL)
	if err != nil {
		base = &url.URL{}
	}
	address, err := base.Parse(given)
	if err != nil {
		address = &url.URL{}
	}
	address.Fragment, address.RawFragment = "", ""
	names := func(full string) bool {
		return slices.Contains([]string{full, verify.ShortURL(full, false)}, address.String())
	}

	for _, d := range slices.Backward(s.Downloads) {
		latest := given == "" && !Looks("", base.Path)
		named := given != "" && (given == d.Path || given == d.Name || d.URL != "" && names(d.URL))
		if d.Path == "" || !latest && !named {
			continue
		}
		// It is tested as a link, since a page may make its own download from a blob: or data: URL.
		if !s.Allows.AllowsLink(d.URL) {
			return place{}, s.blocked(d.URL)
		}
		return place{path: d.Path, name: d.Name}, nil
	}

	if address.Scheme != "http" && address.Scheme != "https" || address.Host == "" {
		return place{}, verify.Errorf(verify.BadArgument,
			"url is %.200q; give an http or https URL, or the name of a file that this tab has finished downloading", given)
	}
	if s.URL != "" && names(s.URL) {
		address.RawQuery = base.RawQuery
	}
	return place{address: address.String()}, s.vet(address.String())
}

func (s Source) vet(address string) error {
	if s.Allows.AllowsPage(address) {
		return nil
	}
	return s.blocked(address)
}

func (s Source) blocked(address string) error {
	return verify.Errorf(verify.OriginBlocked, "%s was not read: it is outside --allow-origin, or is tabproof's own; only the person can allow another origin",
		verify.Redactor{Mask: s.Redact.Mask}.URL(address))
}

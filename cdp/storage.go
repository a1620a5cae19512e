package cdp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"tabproof/verify"
)

// Storage is what keeps a person signed in, in the format of Playwright's storage state.
type Storage struct {
	Cookies []Cookie        `json:"cookies"`
	Origins []OriginStorage `json:"origins"`

	// unused names the parts of the file that cannot be loaded, such as "indexedDB of https://shop.test".
	unused []string
}

// Cookie is one cookie. It needs a URL or a Domain.
type Cookie struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	URL    string `json:"url,omitempty"`
	Domain string `json:"domain"`
	Path   string `json:"path"`
	// Expires is in Unix seconds; -1 or 0 makes a session cookie.
	Expires  float64 `json:"expires"`
	HTTPOnly bool    `json:"httpOnly"`
	Secure   bool    `json:"secure"`
	SameSite string  `json:"sameSite,omitempty"`
	// PartitionKey is the top-level site of a partitioned cookie.
	PartitionKey      string `json:"partitionKey,omitempty"`
	CrossSiteAncestor *bool  `json:"_crHasCrossSiteAncestor,omitempty"`
}

// OriginStorage is the local storage of one origin.
type OriginStorage struct {
	Origin       string `json:"origin"`
	LocalStorage []Item `json:"localStorage"`
}

// Item is one entry of a web storage.
type Item struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

const badStorage = "bad_storage_state"

// ReadStorage reads and checks a storage state file.
func ReadStorage(path string) (*Storage, error) {
	data, err := readState(path)
	if err != nil {
		return nil, verify.Errorf(badStorage, "cannot read the storage state: %v", err)
	}
	// Windows tools save with a byte order mark, and often as UTF-16.
	data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	var s Storage
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	if err == nil {
		err = s.check()
	}
	if err != nil {
		return nil, verify.Errorf(badStorage, `%s is not a storage state: %v; it should be {"cookies":[…],"origins":[…]}, as Playwright writes it`, path, err)
	}
	s.unused = unusedParts(data)
	return &s, nil
}

// unusedParts names whatever a storage state holds besides cookies and local storage.
func unusedParts(data []byte) (unused []string) {
	type members map[string]json.RawMessage
	note := func(all members, of string, used ...string) {
		for _, name := range slices.Sorted(maps.Keys(all)) {
			isUsed := slices.ContainsFunc(used, func(known string) bool { return strings.EqualFold(known, name) })
			if value := string(all[name]); !isUsed && value != "null" && strings.Trim(value, "[]{} \t\r\n") != "" {
				unused = append(unused, name+of)
			}
		}
	}
	var whole members
	var origins []members
	// The file has been decoded once, so it has this shape.
	_ = json.Unmarshal(data, &whole)
	_ = json.Unmarshal(whole["origins"], &origins)
	note(whole, "", "cookies", "origins")
	for _, origin := range origins {
		note(origin, " of "+strings.Trim(string(origin["origin"]), `"`), "origin", "localStorage")
	}
	return unused
}

// shortfall says which parts of s a browser lacks, if it has those cookies after loading it.
func (s *Storage) shortfall(kept []Cookie, now time.Time) string {
	const shown = 5
	lost := slices.Clone(s.unused)
	for _, c := range s.Cookies {
		switch {
		case slices.ContainsFunc(kept, c.sameAs):
		case c.Expires > 0 && c.Expires < float64(now.Unix()):
			lost = append(lost, c.describe()+", which has expired")
		default:
			lost = append(lost, c.describe()+", which the browser did not keep")
		}
	}
	if len(lost) == 0 {
		return ""
	}
	if len(lost) > shown {
		lost = append(lost[:shown], fmt.Sprintf("and %d more", len(lost)-shown))
	}
	return verify.Printable("The storage state was loaded without: " + strings.Join(lost, "; ") + ". If a site starts signed out, sign in again.")
}

func (s *Storage) check() error {
	if s.Cookies == nil && s.Origins == nil {
		return errors.New("it has neither cookies nor origins")
	}
	for _, c := range s.Cookies {
		if c.URL == "" && c.Domain == "" {
			return fmt.Errorf("the cookie %q has neither a domain nor a url", c.Name)
		}
	}
	for _, o := range s.Origins {
		if !isWebOrigin(o.Origin) {
			return fmt.Errorf("%q is not an http or https origin", o.Origin)
		}
	}
	return nil
}

func isWebOrigin(origin string) bool {
	u, err := url.Parse(origin)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
}

// Write saves the state, readable by its owner only.
func (s *Storage) Write(path string) error {
	if err := writeJSON(path, s); err != nil {
		return fmt.Errorf("save the storage state: %w", err)
	}
	return nil
}

// Restore adds the cookies and local storage of from to those that the context has.
func (c *Context) Restore(ctx context.Context, from *Storage) error { return c.restore(ctx, from) }

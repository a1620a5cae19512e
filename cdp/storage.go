package cdp

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"tabproof/verify"
)

// Storage is what keeps a person signed in, in the format of Playwright's storage state.
type Storage struct {
	Cookies []Cookie        `json:"cookies"`
	Origins []OriginStorage `json:"origins"`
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
	data, err := os.ReadFile(path)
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
	return &s, nil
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

// writeJSON replaces a file whole or not at all, with mode 0600.
func writeJSON(path string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-*")
	if err != nil {
		return err
	}
	_, err = draft.Write(append(data, '\n'))
	if err = errors.Join(err, draft.Sync(), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		_ = os.Remove(draft.Name())
	}
	return err
}

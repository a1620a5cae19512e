package cdp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chromedp/cdproto"
	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/storage"

	"tabproof/verify"
)

func (b *browser) cookies(ctx context.Context, in protocol.BrowserContextID) ([]Cookie, error) {
	reply, err := call(ctx, b.root, storage.GetCookies, storage.GetCookiesParams{BrowserContextID: in})
	if err != nil {
		return nil, err
	}
	cookies := make([]Cookie, len(reply.Cookies))
	for i, c := range reply.Cookies {
		cookies[i] = Cookie{
			Name: c.Name, Value: c.Value, Domain: c.Domain, Path: c.Path, Expires: c.Expires,
			HTTPOnly: c.HTTPOnly, Secure: c.Secure, SameSite: string(c.SameSite),
		}
		if key := c.PartitionKey; key != nil {
			cookies[i].PartitionKey, cookies[i].CrossSiteAncestor = key.TopLevelSite, &key.HasCrossSiteAncestor
		}
	}
	return cookies, nil
}

func (b *browser) setCookies(ctx context.Context, in protocol.BrowserContextID, cookies []Cookie) error {
	if len(cookies) == 0 {
		return nil
	}
	params := storage.SetCookiesParams{BrowserContextID: in}
	for _, c := range cookies {
		param := &network.CookieParam{
			Name: c.Name, Value: c.Value, URL: c.URL, Domain: c.Domain, Path: c.Path,
			Expires:  protocol.TimeSinceEpoch(max(c.Expires, 0)),
			HTTPOnly: c.HTTPOnly, Secure: c.Secure, SameSite: network.CookieSameSite(c.SameSite),
		}
		// Chrome drops a cookie that is SameSite=None and not secure. Playwright writes that for a cookie
		// of Firefox's or WebKit's that was set with no SameSite at all, so it is set that way again.
		if c.SameSite == "None" && !c.Secure && !strings.HasPrefix(c.URL, "https:") {
			param.SameSite = ""
		}
		if c.PartitionKey != "" {
			param.PartitionKey = &network.CookiePartitionKey{
				TopLevelSite: c.PartitionKey, HasCrossSiteAncestor: c.CrossSiteAncestor == nil || *c.CrossSiteAncestor,
			}
		}
		params.Cookies = append(params.Cookies, param)
	}
	err := run(ctx, b.root, storage.SetCookies, params)
	rejection, rejected := errors.AsType[*cdproto.Error](err)
	switch {
	case !rejected:
		return err
	case len(cookies) == 1:
		return verify.Errorf(badStorage, "the browser refused %s (%s); mend its name, value, domain and path, or take it out",
			cookies[0].describe(), rejection.Message)
	}
	// The browser does not say which one it refused, so each half is tried by itself.
	if err := b.setCookies(ctx, in, cookies[:len(cookies)/2]); err != nil {
		return err
	}
	return b.setCookies(ctx, in, cookies[len(cookies)/2:])
}

// describe names a cookie, and never gives its value.
func (c Cookie) describe() string {
	return fmt.Sprintf("the cookie %.60q of %.100s", c.Name, cmp.Or(c.Domain, verify.ShortURL(c.URL, false)))
}

// sameAs reports whether kept, a cookie of the browser's, is what became of c.
func (c Cookie) sameAs(kept Cookie) bool {
	return kept.Name == c.Name && kept.Value == c.Value &&
		(c.Domain == "" || strings.EqualFold(strings.TrimPrefix(kept.Domain, "."), strings.TrimPrefix(c.Domain, ".")))
}

// Identity returns the Cookie and User-Agent headers that the tab would send to url.
func (t *Tab) Identity(ctx context.Context, url string) (cookie, userAgent string, err error) {
	reply, err := call(ctx, t.session, network.GetCookies, network.GetCookiesParams{URLs: []string{url}})
	if err != nil {
		return "", "", err
	}
	slices.SortStableFunc(reply.Cookies, func(a, b *network.Cookie) int { return cmp.Compare(len(b.Path), len(a.Path)) })
	pairs := make([]string, len(reply.Cookies))
	for i, c := range reply.Cookies {
		pairs[i] = strings.TrimPrefix(c.Name+"="+c.Value, "=")
	}
	err = t.evaluateTop(ctx, "navigator.userAgent", &userAgent)
	return strings.Join(pairs, "; "), userAgent, err
}

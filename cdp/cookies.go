package cdp

import (
	"cmp"
	"context"
	"errors"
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
		if c.PartitionKey != "" {
			param.PartitionKey = &network.CookiePartitionKey{
				TopLevelSite: c.PartitionKey, HasCrossSiteAncestor: c.CrossSiteAncestor == nil || *c.CrossSiteAncestor,
			}
		}
		params.Cookies = append(params.Cookies, param)
	}
	err := run(ctx, b.root, storage.SetCookies, params)
	if rejection, ok := errors.AsType[*cdproto.Error](err); ok {
		return verify.Errorf(badStorage, "the browser refused a cookie (%s); check each one's name, value, domain and path", rejection.Message)
	}
	return err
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

package cdp

import (
	"context"
	"slices"
	"strings"
)

// This file keeps file: pages to the files that Options.AllowFile allows.

func isFile(url string) bool { return strings.HasPrefix(strings.ToLower(url), "file:") }

func (b *browser) refusesFile(url string) bool {
	return b.options.AllowFile != nil && isFile(url) && !b.options.AllowFile(url)
}

// OpensFiles reports whether Options.AllowFile holds in this tab. It cannot in a person's own browser, nor in one
// that runs elsewhere, whose files may not be ours.
func (t *Tab) OpensFiles() bool { return t.browser.owned && t.browser.options.AllowFile != nil }

// guardFiles has the browser ask before it loads a file, as a page, a frame, a picture or a script. Interception
// slows every request a little, so it begins with the first file that is opened: no site's page can reach one.
func (b *browser) guardFiles(ctx context.Context) error {
	const files = "file:*"
	return b.conn.awaitInterception(ctx, func(then func(error)) {
		if slices.ContainsFunc(b.root.interceptors, func(user *interceptor) bool { return user.urls == files }) {
			b.root.sendPatterns(then) // Another tab has asked, and may still be waiting for the answer.
			return
		}
		pages := b.originBlock()
		b.root.intercept(&interceptor{urls: files, decide: func(r pausedRequest) *decision {
			if !b.refusesFile(r.Request.URL) {
				return nil
			}
			if r.Resource == pages.resource {
				if reported := pages.decide(r); reported != nil {
					return reported
				}
			}
			return &decision{abort: true}
		}}, then)
	})
}

//go:build stress

package extension

import (
	"testing"
	"time"

	"tabproof/test/harness"
)

// Chrome stops an extension's worker after 30 idle seconds, unless it hears from
// tabproof or is debugging a tab. So one browser idles with a tab, and one without.
func TestStressExtensionOutlastsIdleness(t *testing.T) {
	site := harness.NewSite(t, pages)
	busy, bare := harness.Start(t, harness.Options{Mode: harness.Extension}), harness.Start(t, harness.Options{Mode: harness.Extension})
	busy.Open(t, site.URL)
	bare.Open(t, site.URL)
	bare.CloseTabs(t)
	time.Sleep(90 * time.Second)
	clickAdd(t, busy, "Count 1")
	bare.Open(t, site.URL)
	clickAdd(t, bare, "Count 1")
}

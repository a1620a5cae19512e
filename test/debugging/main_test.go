// Package debugging tests the details of requests, the read of storage, and browser_setup.
package debugging

import (
	"fmt"
	"regexp"
	"testing"

	"go.uber.org/goleak"

	"tabproof/test/harness"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const secret = "Zq7x-deploy-key"

// A bench is the product and a site, which the tests of one kind of tab share.
type bench struct {
	*harness.Product
	site *harness.Site
}

func TestEachKindOfTab(t *testing.T) {
	for _, mode := range harness.Modes {
		t.Run(string(mode), func(t *testing.T) {
			u, site := harness.NewUser(t), harness.NewSite(t, nil)
			secrets := u.Write(t, "secrets.json", fmt.Sprintf(`{"KEY":{"value":%q,"origin":%q}}`, secret, site.URL))
			b := bench{harness.Start(t, harness.Options{Mode: mode, User: u, Flags: []string{"--allow-eval", "--secrets", secrets}}), site}
			b.serveRefusal()
			b.run(t, "details", b.details)
			b.run(t, "storage and console", b.storageAndConsole)
			b.run(t, "form posts", b.formPosts)
			b.run(t, "mocks", b.mocks)
			b.run(t, "mocks across pages", b.mocksAcrossPages)
			b.run(t, "missed mocks", b.writesThatMissTheirMock)
			if mode == harness.Pasted {
				b.run(t, "refusals", b.pastedRefusals)
			} else {
				b.run(t, "loads and forms", b.loadsAndForms)
				b.run(t, "emulation", b.emulation)
				b.run(t, "clicks on a phone", b.clicksOnAPhone)
				b.run(t, "credentials", b.credentials)
			}
			if mode == harness.Managed {
				t.Run("stop", b.heldWriteEndsWithTheBrowser)
			} else {
				t.Run("stop", b.stopPutsTheTabBack)
			}
		})
	}
}

func (b bench) run(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) {
		defer b.CloseTabs(t)
		test(t)
	})
}

func (b bench) show(t *testing.T, pages harness.Pages) {
	t.Helper()
	b.site.Show(pages, nil)
	b.Open(t, b.site.URL)
}

func (b bench) read(t *testing.T, read string) harness.Reply {
	t.Helper()
	return b.Call(t, "browser_read", harness.Args{"values": harness.Args{"name": "v", "read": read}})
}

// setUp calls browser_setup, which must succeed.
func (b bench) setUp(t *testing.T, arguments string) harness.Reply {
	t.Helper()
	return b.Call(t, "browser_setup", arguments).Want(t, "reply")
}

func (b bench) click(t *testing.T, target, text string) harness.Reply {
	t.Helper()
	return b.Call(t, "browser_act", harness.Args{"action": "click", "target": target, "expect": harness.Args{"text": text}, "timeout_ms": 30_000})
}

// requestIn returns the read, such as request:7, that first follows pattern in a reply.
func requestIn(t *testing.T, reply harness.Reply, pattern string) string {
	t.Helper()
	found := regexp.MustCompile(pattern + `.*?(request:\d+)`).FindStringSubmatch(reply.Text)
	if found == nil {
		t.Fatalf("no request follows %s in %s", pattern, reply.Text)
	}
	return found[1]
}

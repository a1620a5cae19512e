package main

import (
	"context"
	"regexp"
	"strings"
	"time"

	"tabproof/test/harness"
	"tabproof/test/internal/application"
)

// glance is the pause after a page opens, which any model would make. Without it
// a fill can race with the page's autofocus, and one failed sign-in spoils every later scene.
const glance = 400 * time.Millisecond

// tab is the product with one page open, in either mode.
type tab struct {
	t       harness.TB
	ctx     context.Context
	product *harness.Product
	id      string
	blank   string // the target that keeps the user's own browser open
	// called is the tool of the last call, and logged the length of the debug log before it.
	called string
	logged int
}

func startTab(ctx context.Context, t harness.TB, mode harness.Mode) *tab {
	user := harness.NewUser(t)
	user.Env = append(user.Env, "TABPROOF_CHROME="+application.LoopbackChrome(t, user))
	b := &tab{t: t, ctx: ctx, product: harness.Start(t, harness.Options{Mode: mode, User: user, Flags: []string{"--debug"}})}
	if mode == harness.Pasted {
		b.blank = b.product.Browser.Open(t, "about:blank").Target
	}
	return b
}

func (b *tab) call(tool string, args harness.Args) harness.Reply {
	b.called, b.logged = tool, len(b.product.Process.Stderr.String())
	reply, err := b.product.Try(b.ctx, tool, args)
	if err != nil {
		b.t.Fatalf("%s: %v", tool, err)
	}
	return reply
}

// open shows url, and waits until the checks of ready hold. Only a managed tab has a reply to give.
func (b *tab) open(url string, ready []harness.Args) (reply harness.Reply, replied bool) {
	if replied = b.product.Mode == harness.Managed; replied {
		reply = b.call("browser_open", harness.Args{"url": url, "snapshot": false})
		b.id = reply.Tab
	} else {
		b.paste(url)
	}
	if len(ready) > 0 {
		b.call("browser_expect", harness.Args{"tab": b.id, "expect": ready, "timeout_ms": patience.Milliseconds()})
	}
	time.Sleep(glance)
	return reply, replied
}

// paste starts again in a new tab, as a person would, since a fault may have cost the last one.
func (b *tab) paste(url string) {
	browser := b.product.Browser
	for _, target := range browser.Targets(b.t) {
		if target.Type == "page" && target.ID != b.blank {
			(&harness.Page{Browser: browser, Target: target.ID}).Close()
		}
	}
	b.id = b.product.Paste(b.t, url, b.product.Loader(b.t, harness.Args{"keep": true}))
}

func (b *tab) act(s step, timeout time.Duration) harness.Reply {
	if words, ok := strings.CutPrefix(s.Target, "@"); ok {
		s.Target = refOf(words, b.outline())
	}
	args := s.arguments()
	args["tab"], args["timeout_ms"] = b.id, timeout.Milliseconds()
	return b.call("browser_act", args)
}

// waited is what the debug log says that the last step waited for.
func (b *tab) waited() string {
	var log string
	// The log comes through another pipe than the reply, and may be behind it.
	harness.Until(b.t, "the call is in the debug log", func() bool {
		log = b.product.Process.Stderr.String()[b.logged:]
		return strings.Contains(log, " msg=call tool="+b.called+" ")
	})
	line, _, _ := strings.Cut(log[max(0, strings.LastIndex(log, " msg=step ")):], "\n")
	_, waits, _ := strings.Cut(line, " waited=")
	return strings.Trim(waits, `"`)
}

func (b *tab) outline() string {
	return b.call("browser_snapshot", harness.Args{"tab": b.id, "limit": 200}).Text
}

// refOf returns the ref on the first line of an outline that has the words, or
// else a target that finds nothing and says why.
func refOf(words, outline string) string {
	if found := regexp.MustCompile(regexp.QuoteMeta(words) + `.*?\[(e\d+)\]`).FindStringSubmatch(outline); found != nil {
		return found[1]
	}
	return "text=" + strings.ReplaceAll(words, `"`, "") + " is not in the outline"
}

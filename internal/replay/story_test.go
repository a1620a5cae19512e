package replay

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"tabproof/internal/flow"
	"tabproof/internal/guard"
	"tabproof/internal/step"
	"tabproof/internal/trace"
	"tabproof/verify"
)

const shop = "https://shop.test"

// story is a Runner over the real step loop and fake tabs.
type story struct {
	*Runner
	t       *testing.T
	browser *fakeTabs
	stopped bool
	// recorded holds the verdict of each step that a trace would show.
	recorded chan verify.Verdict
}

// tell runs a story on a fake clock, so that its timeouts take no time.
func tell(t *testing.T, pages site, run func(*story)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		g, err := guard.New(guard.Options{AllowOrigins: []string{shop, "https://staging.test"}})
		if err != nil {
			t.Fatal(err)
		}
		s := &story{t: t, browser: &fakeTabs{site: pages, current: map[string]string{}}, recorded: make(chan verify.Verdict, 1000)}
		steps := step.NewRunner(step.Config{Guard: g, Record: func(r step.Record) { s.recorded <- r.Result.Verdict },
			Trusted: func(_ context.Context, from step.Tab) (step.Tab, error) {
				return s.browser.add(fakeTab{url: from.URL()}), nil
			}})
		s.Runner = &Runner{
			Steps: steps, Flows: flow.NewStore(t.TempDir()), Guard: g, Tabs: s.browser, Allows: g.Allows,
			Traces: trace.New(trace.Options{}), Log: slog.New(slog.DiscardHandler),
			UnlessStopped: func(ctx context.Context, work func(context.Context) error) error {
				if s.stopped {
					return verify.Errorf(verify.StoppedByPerson, "the person has stopped you")
				}
				return work(ctx)
			},
			Timeout: func() time.Duration { return 5 * time.Second },
			Uploads: func(paths []string, folders ...string) ([]string, error) {
				if len(folders) == 0 {
					return nil, verify.Errorf("file_blocked", "no folder is open to uploads")
				}
				return []string{filepath.Join(folders[0], paths[0])}, nil
			},
		}
		t.Cleanup(func() { s.check(s.Traces.Close()) })
		run(s)
	})
}

func (s *story) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// onShop is the JSON of a flow that starts on the shop's cart.
func onShop(steps ...string) string {
	return `{"site":"` + shop + `","path":"/cart","steps":[` + strings.Join(steps, ",") + `]}`
}

func (s *story) flow(source string) flow.Entry {
	s.t.Helper()
	f := flow.Flow{Name: "buy"}
	s.check(json.Unmarshal([]byte(source), &f))
	s.check(f.Normalize())
	return flow.Entry{Flow: f}
}

// atCart opens a tab on the cart, as the client's current one.
func (s *story) atCart(t fakeTab) *fakeTab {
	t.url = shop + "/cart"
	tab := s.browser.add(t)
	s.browser.Use("agent", tab.id)
	return tab
}

// play runs steps on the cart, in the client's current tab or a new one.
func (s *story) play(steps ...string) verify.Result {
	s.t.Helper()
	if len(s.browser.tabs) == 0 {
		s.atCart(fakeTab{})
	}
	return s.run(Request{Flow: s.flow(onShop(steps...))})
}

func (s *story) run(request Request) verify.Result {
	s.t.Helper()
	request.Client = "agent"
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Hour)
	defer cancel()
	result, err := s.Run(ctx, request)
	s.check(err)
	return result
}

func (s *story) wantLines(got []string, want ...string) {
	s.t.Helper()
	if !slices.Equal(got, want) {
		s.t.Errorf("got\n\t%s\nwant\n\t%s", strings.Join(got, "\n\t"), strings.Join(want, "\n\t"))
	}
}

// wantDone checks everything that was done to any tab since it was last called.
func (s *story) wantDone(want ...string) {
	s.t.Helper()
	s.wantLines(s.browser.done, want...)
	s.browser.done = nil
}

func (s *story) wantText(got, want string) {
	s.t.Helper()
	if !strings.Contains(got, want) {
		s.t.Errorf("got %q, want it to hold %q", got, want)
	}
}

func (s *story) wantError(err error, reason, text string) {
	s.t.Helper()
	if e, ok := errors.AsType[*verify.Error](err); !ok || e.Reason != reason || !strings.Contains(err.Error(), text) {
		s.t.Errorf("got %v, want a %s error with %q", err, reason, text)
	}
}

// Steps and pages that many stories use.
const (
	pay     = `{"action":"click","target":"#pay","expect":[{"text":"Paid"}]}`
	dead    = `{"action":"click","target":"#dead","expect":[{"text":"Alive"}]}`
	paid    = "click #pay: pass expected"
	openURL = "open " + shop + "/cart"
)

func checkout() site { return site{"#pay": shows("Paid"), "#dead": nothing, "#field": nothing} }

// failsLater shows a text, and has its write fail only after its verdict.
func failsLater(text string) func(*fakeTab) {
	return func(t *fakeTab) {
		t.text = text
		t.later.LateRequests = []verify.Request{{Method: "POST", URL: shop + "/api/save", Answered: true, Status: 500, Cause: verify.ByAction}}
	}
}

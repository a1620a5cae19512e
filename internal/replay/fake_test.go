package replay

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"tabproof/cdp"
	"tabproof/internal/setup"
	"tabproof/internal/step"
	"tabproof/verify"
)

// site is what each fake tab shows: for a target, what acting on it does. Any other target is not found.
type site map[string]func(*fakeTab)

// fakeTab is a step.Tab whose page is one string, and whose actions take no time.
type fakeTab struct {
	browser     *fakeTabs
	id, opener  string
	personal    bool
	url, text   string
	value       string // of its one field
	checked     bool   // of its one checkbox
	synthetic   bool   // it lacks trusted input
	gone        []string
	storage     *cdp.Storage
	conditions  setup.Conditions
	next, later verify.Observation // what this step reports, and what the one after it does
}

// The things that a page does.
func shows(text string) func(*fakeTab) { return func(t *fakeTab) { t.text = text } }
func nothing(*fakeTab)                 {}

func (t *fakeTab) ID() string  { return t.id }
func (t *fakeTab) URL() string { return t.url }

func (t *fakeTab) Storage(context.Context) (*cdp.Storage, error) { return t.storage, nil }

func (t *fakeTab) Restore(_ context.Context, storage *cdp.Storage) error {
	t.storage = storage
	return nil
}

func (*fakeTab) Session(context.Context) ([]cdp.Item, error)           { return nil, nil }
func (*fakeTab) SeedSession(context.Context, string, []cdp.Item) error { return nil }

func (t *fakeTab) Supports(plan *verify.Plan) error {
	if t.synthetic && plan.Input == "trusted" {
		return step.ErrNeedsTrusted
	}
	return nil
}

func (t *fakeTab) find(target verify.Target) (source string, found bool) {
	for source := range t.browser.site {
		if parsed, _ := verify.ParseTarget(source); reflect.DeepEqual(parsed, target) && !slices.Contains(t.gone, source) {
			return source, true
		}
	}
	return "", target == nil
}

func (t *fakeTab) Arm(_ context.Context, plan *verify.Plan, observe func(verify.Observation)) (step.Watch, error) {
	w := &fakeWatch{tab: t, plan: plan, observe: observe}
	var found bool
	w.target, found = t.find(plan.Target)
	for _, anchor := range plan.Anchors {
		if !found {
			w.target, found = t.find(anchor.Target)
			w.subject.Anchor, w.subject.Fallback = anchor.Source, []string{"anchor " + anchor.Source}
		}
	}
	if !found {
		return nil, &verify.Refusal{Reason: verify.NotFound, Hint: "Nothing matches."}
	}
	first := t.later
	t.later, first.Sample = verify.Observation{}, w.sample()
	if plan.OnlyWaits() {
		first.Work = &verify.Work{Delivered: true}
	}
	observe(first)
	return w, nil
}

type fakeWatch struct {
	tab     *fakeTab
	plan    *verify.Plan
	target  string
	subject step.Subject
	observe func(verify.Observation)
}

func (w *fakeWatch) Subject() step.Subject                     { return w.subject }
func (*fakeWatch) Reprobe(context.Context, *verify.Plan) error { return nil }
func (*fakeWatch) Close()                                      {}

func (w *fakeWatch) Act(context.Context) error {
	t, before := w.tab, w.tab.text
	t.browser.note("%s %s %s %s %s", t.id, w.plan.Action, w.target, w.plan.Value, strings.Join(w.plan.Files, " "))
	t.next = verify.Observation{Work: &verify.Work{Delivered: true}}
	switch w.plan.Action {
	case verify.ActionOpen:
		t.url, t.next.Work.Navigated, t.next.Work.Loaded = w.plan.Value, true, true
		w.target = "open"
	case verify.ActionFill:
		t.value = w.plan.Value
	case verify.ActionCheck:
		t.checked = true
	}
	if act := t.browser.site[cmp.Or(w.target, w.plan.Action)]; act != nil {
		act(t)
	}
	if t.text != before {
		t.next.Changes = []verify.Change{{Line: "+ " + t.text, Visible: true}}
	}
	t.next.Sample = w.sample()
	w.observe(t.next)
	return nil
}

func (w *fakeWatch) sample() *verify.Sample {
	t, sample := w.tab, &verify.Sample{Cause: verify.ByAction}
	for _, probe := range w.plan.Probes {
		values := map[string]string{"url": t.url, "text": t.text, "value": t.value, "checked": strconv.FormatBool(t.checked)}
		sample.Readings = append(sample.Readings, verify.Reading{Value: values[probe.Read], Count: strings.Count(t.text, probe.Arg)})
	}
	return sample
}

// fakeTabs is a Tabs of fake tabs, which notes what is done to them.
type fakeTabs struct {
	site site

	mu      sync.Mutex // guards the rest
	tabs    []*fakeTab
	current map[string]string
	done    []string
}

func (b *fakeTabs) note(format string, values ...any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.done = append(b.done, strings.Join(strings.Fields(fmt.Sprintf(format, values...)), " "))
}

func (b *fakeTabs) add(t fakeTab) *fakeTab {
	b.mu.Lock()
	defer b.mu.Unlock()
	t.browser, t.id = b, fmt.Sprint("t", len(b.tabs)+1)
	b.tabs = append(b.tabs, &t)
	return &t
}

func (b *fakeTabs) List() (open []OpenTab) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, t := range b.tabs {
		open = append(open, OpenTab{Tab: t, Personal: t.personal, Opener: t.opener, Context: t,
			Conditions: func() setup.Conditions { return t.conditions },
			SetConditions: func(_ context.Context, next setup.Conditions) error {
				t.conditions = next
				b.note("%s conditions %v", t.id, next.Names())
				return nil
			},
			Screenshot: func(context.Context) ([]byte, error) { return []byte("picture of " + t.id), nil }})
	}
	return open
}

func (b *fakeTabs) Get(id string) (OpenTab, error) {
	for _, open := range b.List() {
		if open.Tab.ID() == id {
			return open, nil
		}
	}
	return OpenTab{}, verify.Errorf("unknown_tab", "tab %q is not open", id)
}

func (b *fakeTabs) Current(client string) (OpenTab, bool) {
	open, err := b.Get(b.current[client])
	return open, err == nil
}

func (b *fakeTabs) Use(client, id string) { b.current[client] = id }

func (b *fakeTabs) Pick(client, id string) (step.Tab, error) {
	open, err := b.Get(cmp.Or(id, b.current[client]))
	return open.Tab, err
}

func (b *fakeTabs) Open(context.Context) (step.Tab, error) {
	return b.add(fakeTab{url: "about:blank"}), nil
}

func (b *fakeTabs) OpenApart(_ context.Context, storage *cdp.Storage) (step.Tab, func(context.Context) error, error) {
	tab := b.add(fakeTab{url: "about:blank", storage: storage})
	return tab, func(ctx context.Context) error {
		if ctx.Err() == nil {
			b.note("%s closed", tab.ID())
		}
		return ctx.Err()
	}, nil
}

// fakeProgram is a desktop program, which is in no list of tabs.
type fakeProgram struct{ *fakeTab }

func (p fakeProgram) LearnBackground(_ context.Context, steps ...verify.Step) {
	p.browser.note("%s learnt its background for %d step", p.id, len(steps))
}

func (b *fakeTabs) Program(_ context.Context, name string) (step.Tab, error) {
	if name != "calculator" {
		return nil, verify.Errorf("unknown_app", "%s is not running", name)
	}
	return fakeProgram{&fakeTab{browser: b, id: "app:" + name}}, nil
}

// Package flow holds saved procedures: their format, their parameters, the
// store that keeps them, and the history from which they are recorded.
package flow

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"tabproof/internal/args"
	"tabproof/internal/jsonfile"
	"tabproof/internal/origin"
	"tabproof/internal/setup"
	"tabproof/verify"
)

// Format is the latest version of a flow file. A flow that needs nothing of it is written as format 1.
const Format = 2

// Limits on one flow.
const (
	MaxSteps   = 100
	maxBytes   = 2 << 20
	maxName    = 64
	maxAnchors = 10
	maxRepeat  = 200
	maxSaves   = 20
)

// The reasons of this package's errors, besides verify.BadArgument.
const (
	NotFound    = "unknown_flow"
	NotEnabled  = "flow_not_enabled"
	StoreFull   = "flow_limit"
	Damaged     = "flow_damaged"
	reasonStore = "flow_store"
)

// The values of a step's Tab.
const (
	NewTab   = "new"
	FirstTab = "first"
)

// The actions that only a flow has.
const (
	// Expect only waits for its checks, and reads what it saves.
	Expect = "expect"
	Use    = "use"
	Setup  = "setup"
)

// NoStorage is the StorageState of a flow that starts with no cookies or storage.
const NoStorage = "none"

// Flow is notes for a model to read, steps to replay with no model, or both.
type Flow struct {
	Format int    `json:"format"`
	Name   string `json:"name"`
	// Site is an origin. A flow with neither Site nor App suits any site.
	Site string `json:"site,omitempty"`
	App  string `json:"app,omitempty"`
	// Path is where on the site the flow applies, and starts.
	Path   string           `json:"path,omitempty"`
	Task   string           `json:"task,omitempty"`
	Notes  string           `json:"notes,omitempty"`
	Params map[string]Param `json:"params,omitempty"`
	// Tags choose flows for "tabproof run --tag".
	Tags []string `json:"tags,omitempty"`
	// StorageState is a file of cookies and local storage to start with, or "none".
	StorageState string `json:"storage_state,omitempty"`
	// Setup is in force from before the first page opens.
	Setup *setup.Change `json:"setup,omitempty"`
	Steps []Step        `json:"steps,omitempty"`
	// Finally runs after Steps, however they ended.
	Finally []Step `json:"finally,omitempty" is:"json"`
}

// Param says more about a ${NAME}. Using one is enough to declare it.
type Param struct {
	Sensitive   bool    `json:"sensitive,omitempty"`
	Default     *string `json:"default,omitempty" is:"value"`
	Description string  `json:"description,omitempty"`
}

// Step is a step with what only a flow may add.
type Step struct {
	verify.Step
	// Anchors are other targets for the same element.
	Anchors []string `json:"anchors,omitempty"`
	// Repeat does the action up to this many times, until its checks hold.
	Repeat int `json:"repeat,omitempty"`
	// Optional skips the step if its target is absent.
	Optional bool `json:"optional,omitempty"`
	// Save reads values from the page once the step has passed.
	Save []Saved `json:"save,omitempty"`
	// Use names another flow to run in place of this step, with Params. With Once it runs one
	// time in a suite, and later flows start with the login that it left.
	Use    string            `json:"use,omitempty"`
	Params map[string]string `json:"params,omitempty"`
	Once   bool              `json:"once,omitempty"`
	// Setup is what a step with the action "setup" changes.
	Setup *setup.Change `json:"setup,omitempty" is:"json"`
	// Change takes the members of Setup where they are written on the step itself, as browser_setup
	// has them. Normalize moves them to Setup.
	setup.Change `is:"alias"`

	// Used is the flow that Use names. Store.Link sets it.
	Used *Entry `json:"-"`
}

// AllSteps returns Steps and then Finally.
func (f Flow) AllSteps() []Step { return slices.Concat(f.Steps, f.Finally) }

// Saved is a value that later steps use as ${Name}. Of and Read are as in a check.
type Saved struct {
	Name string `json:"name"`
	Of   string `json:"of,omitempty"`
	Read string `json:"read,omitempty"`
	// Matches keeps only the pattern's first group, or the whole match if it has none.
	Matches string `json:"matches,omitempty"`
	// Pick is verify.PickNew or verify.PickHighest. Without it the first match is kept.
	Pick string `json:"pick,omitempty"`
}

// Check returns the check that holds once the value, of step s, is there to read.
func (v Saved) Check(s Step) verify.Check {
	return verify.CheckToSave(s.Target, v.Of, v.Read, v.Matches)
}

// parse decodes and validates clean JSON. A flow without a name takes fallbackName.
func parse(data []byte, fallbackName string) (Flow, error) {
	// A later format may have fields that this one would call unknown.
	var version struct {
		Format json.Number `json:"format"`
	}
	if json.Unmarshal(data, &version) == nil {
		if n, err := version.Format.Float64(); err == nil && n > Format {
			return Flow{}, laterFormat(version.Format, Format)
		}
	}
	var f Flow
	if err := args.Decode(data, &f); err != nil {
		return Flow{}, err
	}
	f.Name = cmp.Or(f.Name, fallbackName)
	err := f.Normalize()
	return f, err
}

var errLaterFormat = errors.New("upgrade tabproof")

func laterFormat(n any, latest int) error {
	return fmt.Errorf("format is %v, and this tabproof reads none later than %d; %w", n, latest, errLaterFormat)
}

// JSON gives the flow as a file holds it.
func (f Flow) JSON() []byte {
	// Strings, numbers and booleans always encode.
	data, _ := jsonfile.Marshal(f)
	return data
}

// Normalize validates the flow and gives its fields their one spelling. Its
// errors are a *verify.Error that names the place.
func (f *Flow) Normalize() error {
	f.tidy()
	if err := cmp.Or(f.checkHeader(), f.inferFormat(), f.normalizePlace(), f.checkParams(), f.checkSetup()); err != nil {
		return verify.Errorf(verify.BadArgument, "%v", err)
	}
	for i, s := range f.AllSteps() {
		if err := s.check(); err != nil {
			return f.StepError(i, err)
		}
	}
	if _, err := f.parameters(); err != nil {
		return err
	}
	if len(f.JSON()) > maxBytes {
		return verify.Errorf(verify.BadArgument, "the flow is larger than the limit of %d MiB; shorten it", maxBytes>>20)
	}
	return nil
}

// StepError says that err is about the step at index in AllSteps.
func (f Flow) StepError(index int, err error) error {
	reason := verify.BadArgument
	if cause, ok := errors.AsType[*verify.Error](err); ok {
		reason = cause.Reason
	}
	if index >= len(f.Steps) {
		return verify.Errorf(reason, "finally[%d] (%s): %v", index-len(f.Steps), f.StepName(index), err)
	}
	return verify.Errorf(reason, "steps[%d] (%s): %v", index, f.StepName(index), err)
}

// StepName is "step 3" or "finally step 1", for an index in AllSteps.
func (f Flow) StepName(index int) string {
	if index >= len(f.Steps) {
		return fmt.Sprint("finally step ", index-len(f.Steps)+1)
	}
	return fmt.Sprint("step ", index+1)
}

var (
	safeName = lazily(`^[\pL\pN][\pL\pN_-]*$`)
	// Windows gives these names to devices, in every folder.
	deviceName = lazily(`(?i)^(con|prn|aux|nul|com\d|lpt\d)$`)
)

func checkName(name string) error {
	if utf8.RuneCountInString(name) > maxName || !safeName().MatchString(name) || deviceName().MatchString(name) {
		return verify.Errorf(verify.BadArgument, "name %.80q is not safe as a file's name; use up to %d letters, digits, _ and -, such as shop_checkout",
			name, maxName)
	}
	return nil
}

func (f *Flow) checkHeader() error {
	switch {
	case f.Format > Format:
		return laterFormat(f.Format, Format)
	case f.Format < 0:
		return fmt.Errorf("format is %d; give 1 or %d, or leave it out", f.Format, Format)
	case len(f.Steps) == 0 && len(f.Finally) > 0:
		return errors.New("finally runs after steps, and there are none")
	case len(f.Steps) == 0 && strings.TrimSpace(f.Notes) == "":
		return errors.New("the flow is empty; give steps, notes or both")
	case len(f.Steps) > MaxSteps:
		return fmt.Errorf("steps has %d steps; give at most %d, or split the flow", len(f.Steps), MaxSteps)
	case len(f.Finally) > MaxSteps:
		return fmt.Errorf("finally has %d steps; give at most %d", len(f.Finally), MaxSteps)
	case f.App != "" && (f.Setup != nil || f.StorageState != ""):
		return errors.New("setup and storage_state are for a browser, and this flow has app")
	}
	return checkName(f.Name)
}

func (f *Flow) normalizePlace() error {
	f.Site, f.App, f.Path = strings.TrimSpace(f.Site), strings.TrimSpace(f.App), strings.TrimSpace(f.Path)
	if f.Site != "" && f.App != "" {
		return errors.New("a flow has site or app, not both")
	}
	if f.Site != "" {
		site, path, err := SplitAddress(f.Site)
		if err != nil {
			return fmt.Errorf("site: %w", err)
		}
		if path = strings.TrimSuffix(path, "/"); path != "" && f.Path != "" && !pathFits(path, f.Path) {
			return fmt.Errorf("site has the path %q, and path is %q; give site as %s and the whole path in path", path, f.Path, site)
		}
		f.Site, f.Path = site, cmp.Or(f.Path, path)
	}
	if f.Path != "" && (!strings.HasPrefix(f.Path, "/") || strings.HasPrefix(f.Path, "//")) {
		return fmt.Errorf("path is %q; start it with one /, as in /cart", f.Path)
	}
	return nil
}

var afterOrigin = lazily(`^[^/]*//[^/?#]*`)

// SplitAddress cuts a URL, or a host as people type it, after its origin.
func SplitAddress(address string) (site, rest string, err error) {
	plan, err := verify.Compile(verify.Step{Action: verify.ActionOpen, Value: &address})
	if site = origin.Of(plan.Value); err != nil || site == "" {
		return "", "", verify.Errorf(verify.BadArgument, "%q is not an http or https address, such as https://shop.example", verify.ShortURL(address, false))
	}
	return site, afterOrigin().ReplaceAllString(plan.Value, ""), nil
}

// check validates a step whose parameters have no values yet.
func (s Step) check() error {
	if err := s.checkMembers(); err != nil || s.Action == Use {
		return err
	}
	switch {
	case s.Tab != "" && s.Tab != NewTab && s.Tab != FirstTab:
		return fmt.Errorf("tab is %q; in a flow use %s or %s, since ids do not last", s.Tab, NewTab, FirstTab)
	case s.Repeat < 0 || s.Repeat > maxRepeat:
		return fmt.Errorf("repeat is %d; give 1 to %d", s.Repeat, maxRepeat)
	case s.Repeat > 0 && (len(s.Expect) == 0 || s.Action == Expect):
		return errors.New("repeat needs an action, and expect to say when to stop")
	case len(s.Anchors) > maxAnchors:
		return fmt.Errorf("anchors has %d targets; give at most %d", len(s.Anchors), maxAnchors)
	case len(s.Anchors) > 0 && s.Target == "":
		return errors.New("anchors are spares for target, which is missing")
	case s.Action == Expect && (len(s.Expect)+len(s.Save) == 0 || s.Target != "" || s.Value != nil):
		return errors.New("an expect step takes checks in expect or values in save, and no target or value")
	}
	return s.trySamples(func(string) bool { return true }, Step.compile)
}

// compile validates a step whose parameters have their values.
func (s Step) compile() error {
	if s.Action == Setup {
		return checkChange(s.Setup)
	}
	targets := append([]string{s.Target, s.To}, s.Anchors...)
	for _, c := range s.Expect {
		targets = append(targets, c.Of)
	}
	for i, v := range s.Save {
		if err := verify.CheckSave(v.Check(s)); err != nil {
			return fmt.Errorf("save[%d] (%s): %w", i, v.Name, err)
		}
		targets = append(targets, v.Of)
	}
	for i, source := range targets {
		if isAnchor := i >= 2 && i < 2+len(s.Anchors); source == "" && !isAnchor {
			continue
		}
		if _, err := verify.ParseTarget(source); err != nil {
			return err
		}
		if hasRef(source) {
			return fmt.Errorf("%s is a ref, which lasts only as long as its page; use text=, label=, role=, testid= or CSS", source)
		}
	}
	if s.Action == Expect {
		return cmp.Or(verify.CheckTimeout(s.TimeoutMS), new(verify.Plan).AddChecks(s.Expect))
	}
	_, err := verify.Compile(s.Step)
	return err
}

func hasRef(target string) bool {
	parts, err := verify.ParseTarget(target)
	return err == nil && parts[0].Kind == "ref"
}

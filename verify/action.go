package verify

import (
	"slices"
	"strings"
)

// The actions. Compare a plan's action with one of these to pick the input that
// sends it; to ask what kind of action it is, use its Traits.
const (
	// ActionWait sends nothing, and only waits for the checks, as browser_expect does.
	ActionWait     = ""
	ActionClick    = "click"
	ActionHover    = "hover"
	ActionFill     = "fill"
	ActionType     = "type"
	ActionPaste    = "paste"
	ActionPress    = "press"
	ActionSelect   = "select"
	ActionCheck    = "check"
	ActionUncheck  = "uncheck"
	ActionClear    = "clear"
	ActionFocus    = "focus"
	ActionScroll   = "scroll"
	ActionDrag     = "drag"
	ActionUpload   = "upload"
	ActionOpen     = "open"
	ActionBack     = "back"
	ActionForward  = "forward"
	ActionReload   = "reload"
	ActionActivate = "activate"
)

// Traits say what an action needs and what it does.
type Traits struct {
	Name string `json:"-"`
	// InBrowser and OnDesktop say where it can be done.
	InBrowser bool `json:"-"`
	OnDesktop bool `json:"-"`
	// NeedsTarget and NeedsValue say what a step must give.
	NeedsTarget bool `json:"-"`
	NeedsValue  bool `json:"-"`
	// Sets is the read of the target's state that the action sets, and so checks by itself.
	Sets string `json:"-"`

	// Points says that the pointer must reach the target. Presses says that a
	// mouse button may go down there, and Clicks that plain clicks are all it sends.
	Points  bool `json:"points,omitempty"`
	Presses bool `json:"presses,omitempty"`
	Clicks  bool `json:"clicks,omitempty"`
	// Activates says that it sets off the control under the pointer, such as a Delete button.
	Activates bool `json:"activates,omitempty"`
	// Keys says that it goes to the focused element as keyboard input. Edits says
	// that it changes a field's text, and Replaces that the old text goes first.
	Keys     bool `json:"keys,omitempty"`
	Edits    bool `json:"edits,omitempty"`
	Replaces bool `json:"replaces,omitempty"`
	// Scrolls says that scroll events which follow it are its own.
	Scrolls bool `json:"scrolls,omitempty"`
	// Navigates says that it moves the tab, and has no target.
	Navigates bool `json:"navigates,omitempty"`
}

// Types reports whether the step's value is typed into a field, and so may be a password.
func (t Traits) Types() bool { return t.Edits && t.NeedsValue }

// actions has a row for each action. A new one also needs its input: see "Adding
// a rule, a check or an action" in docs/architecture.md.
var actions = []Traits{
	{Name: ActionClick, InBrowser: true, OnDesktop: true, NeedsTarget: true, Points: true, Presses: true, Clicks: true, Activates: true},
	{Name: ActionHover, InBrowser: true, NeedsTarget: true, Points: true},
	{Name: ActionFill, InBrowser: true, OnDesktop: true, NeedsTarget: true, NeedsValue: true, Sets: "value", Keys: true, Edits: true, Replaces: true},
	{Name: ActionType, InBrowser: true, OnDesktop: true, NeedsValue: true, Keys: true, Edits: true},
	{Name: ActionPaste, InBrowser: true, NeedsValue: true, Keys: true, Edits: true},
	{Name: ActionPress, InBrowser: true, OnDesktop: true, NeedsValue: true, Keys: true},
	{Name: ActionSelect, InBrowser: true, OnDesktop: true, NeedsTarget: true, NeedsValue: true, Sets: ReadChosen, Points: true, Presses: true},
	{Name: ActionCheck, InBrowser: true, OnDesktop: true, NeedsTarget: true, Sets: "checked", Points: true, Presses: true, Clicks: true, Activates: true},
	{Name: ActionUncheck, InBrowser: true, OnDesktop: true, NeedsTarget: true, Sets: "checked", Points: true, Presses: true, Clicks: true, Activates: true},
	{Name: ActionClear, InBrowser: true, OnDesktop: true, NeedsTarget: true, Sets: "value", Keys: true, Edits: true, Replaces: true},
	{Name: ActionFocus, InBrowser: true, OnDesktop: true, NeedsTarget: true, Sets: "focused"},
	{Name: ActionScroll, InBrowser: true, OnDesktop: true, Scrolls: true},
	{Name: ActionDrag, InBrowser: true, NeedsTarget: true, Points: true, Presses: true, Activates: true, Scrolls: true},
	{Name: ActionUpload, InBrowser: true, NeedsTarget: true, Sets: ReadChosen, Points: true, Presses: true},
	{Name: ActionOpen, InBrowser: true, NeedsValue: true, Navigates: true},
	{Name: ActionBack, InBrowser: true, Navigates: true},
	{Name: ActionForward, InBrowser: true, Navigates: true},
	{Name: ActionReload, InBrowser: true, Navigates: true},
	{Name: ActionActivate, OnDesktop: true},
}

// Actions lists every action that a step can name.
func Actions() []Traits { return slices.Clone(actions) }

// TraitsOf returns an action's row. ActionWait has no trait but that it works
// everywhere, and an action that is not known works nowhere.
func TraitsOf(action string) Traits {
	if i := slices.IndexFunc(actions, func(t Traits) bool { return t.Name == action }); i >= 0 {
		return actions[i]
	}
	return Traits{Name: action, InBrowser: action == ActionWait, OnDesktop: action == ActionWait}
}

// Traits returns those of the plan's action.
func (p *Plan) Traits() Traits { return TraitsOf(p.Action) }

// Navigates reports whether the action is open, back, forward or reload.
func (p *Plan) Navigates() bool { return p.Traits().Navigates }

// OnlyWaits reports whether the plan has checks to wait for, and no action.
func (p *Plan) OnlyWaits() bool { return p.Action == ActionWait }

func (t Traits) known() bool { return t.Name != ActionWait && (t.InBrowser || t.OnDesktop) }

func unknownAction(action string) error {
	var names []string
	for _, t := range actions {
		if t.InBrowser {
			names = append(names, t.Name)
		}
	}
	last := len(names) - 1
	return Errorf(BadArgument, "action %q is not known; use %s or %s", action, strings.Join(names[:last], ", "), names[last])
}

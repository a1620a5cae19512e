package wire

import (
	"tabproof/internal/outline"
	"tabproof/snippet"
	"tabproof/verify"
)

// The methods that run a step.
var (
	// Arm finds the target, and if it is fit to act on, starts watching.
	Arm = method[ArmParams, Answer]("arm")
	// Watch watches a document that the action is not aimed at, or replaces the probes of one that is watched.
	Watch = method[WatchParams, Nothing]("watch")
	// Through turns a point inside a frame into one of the document around it, unless something covers it there.
	Through = method[ThroughParams, Answer]("through")
	// Act does the page's share of the action: all of it, unless trusted keys must follow.
	Act = method[ActParams, Answer]("act")
	// Option aims at a combobox's option, Filter readies it for typing, Tap clicks the
	// last point that was aimed at with synthetic input, and Escape closes the popup.
	Option = method[OptionParams, Answer]("option")
	Filter = method[StepID, Answer]("filter")
	Tap    = method[StepID, Answer]("tap")
	Escape = method[StepID, Answer]("escape")
	// Navigate moves a pasted tab, and reports false if the history has no such entry.
	Navigate = method[NavigateParams, bool]("navigate")
	// Shield stops trusted keys in a document that they are not meant for, and reports whether it
	// has stopped any since the last call. If so, Strayed asks the step's own document whether it missed them all.
	Shield  = method[ShieldParams, bool]("shield")
	Strayed = method[StepID, Answer]("strayed")
	// Mark says that the input is over.
	Mark = method[StepID, Answer]("mark")
	// Rest returns once the page has had time to run what has just arrived, and has reported.
	Rest  = method[RestParams, Nothing]("rest")
	Close = method[StepID, Nothing]("close")
)

// StepID names the step that a call belongs to.
type StepID struct {
	Watch int `json:"watch"`
}

// WatchParams tell an agent what to watch.
type WatchParams struct {
	StepID
	Action string `json:"action"`
	// Probes has an entry for each probe of the plan: nil where another frame reads it.
	Probes    []*verify.Probe `json:"probes"`
	TimeoutMS int64           `json:"timeout_ms"`
	// Inherit says that the document came with the action, so all that it does while loading is the action's.
	Inherit bool `json:"inherit,omitempty"`
	// StopPresses says that the action is aimed at a frame inside this document, so a press that lands here has missed.
	StopPresses bool `json:"stop_presses,omitempty"`
	// Accept and DialogText answer dialogs in a pasted tab.
	Accept     bool   `json:"accept,omitempty"`
	DialogText string `json:"dialog_text,omitempty"`
}

// ArmParams add to WatchParams what the action is aimed at.
type ArmParams struct {
	WatchParams
	Target verify.Target `json:"target,omitempty"`
	To     verify.Target `json:"to,omitempty"`
	// Value is an option or a distance. Text to type may be a secret, so it waits
	// for Act, by when the guard has seen which origin would get it.
	Value     string       `json:"value,omitempty"`
	Values    []string     `json:"values,omitempty"`
	Chord     verify.Chord `json:"chord,omitzero"`
	Button    string       `json:"button,omitempty"`
	Count     int          `json:"count,omitempty"`
	Modifiers []string     `json:"modifiers,omitempty"`
	Strict    bool         `json:"strict,omitempty"`
	Synthetic bool         `json:"synthetic,omitempty"`
	// Offset and ToOffset are the step's at and to_at.
	Offset   *verify.Offset `json:"offset,omitempty"`
	ToOffset *verify.Offset `json:"to_offset,omitempty"`
	// Follow asks for a Descent if the input would land in another origin's frame.
	// At stands in for Target in that frame: it is where a click lands.
	Follow bool           `json:"follow,omitempty"`
	At     *snippet.Point `json:"at,omitempty"`
}

// Answer is the result of Arm, and of the methods that go on with its action.
type Answer struct {
	Refusal *Refusal `json:"refusal,omitempty"`
	// Final says that waiting will not lift the refusal. Fetching says that the
	// page is waiting for a request, which may yet bring the target.
	Final    bool `json:"final,omitempty"`
	Fetching bool `json:"fetching,omitempty"`
	// Descend says that the target goes on in another origin's frame.
	Descend *Descent `json:"descend,omitempty"`
	// Again asks for another look after a frame, since something was scrolled or
	// is moving. Its text, if any, goes into the result's fallback list.
	Again *string `json:"again,omitempty"`
	// Missed says that the target moved or went, and the page got no input.
	Missed bool `json:"missed,omitempty"`
	// Strayed says that keys were stopped, since the focus had gone to where they must not follow.
	Strayed bool `json:"strayed,omitempty"`
	// Done says that there is nothing left to send.
	Done bool `json:"done,omitempty"`
	// Unsent counts the keys that were left when ActParams.LimitMS ran out. After a scroll, it is 1 if the list had not ended.
	Unsent int `json:"unsent,omitempty"`

	Input InputMethod `json:"input,omitempty"`
	// At is where to point. To is where a drag ends, how far the wheel turns, or where a closed combobox opens.
	At *snippet.Point `json:"at,omitempty"`
	To *snippet.Point `json:"to,omitempty"`
	// Modifiers are to be held while an option is clicked.
	Modifiers []string `json:"modifiers,omitempty"`
	// Mod is what verify.Mod means in this browser. It is given for a step that holds a modifier.
	Mod string `json:"mod,omitempty"`
	// Handle is the file input, for ByFiles.
	Handle  int         `json:"handle,omitempty"`
	Subject Description `json:"subject,omitzero"`
	// Report is the step's first, which rides here to spare a message.
	Report *Report `json:"report,omitempty"`
}

// InputMethod is how the server must send an action that is armed.
type InputMethod string

// The input methods.
const (
	InPage    InputMethod = "page"    // call Act, which does it all
	ByKeys    InputMethod = "keys"    // call Act, which focuses the field, and then type
	ByOptions InputMethod = "options" // open a combobox, and choose from its popup
	ByPointer InputMethod = "pointer"
	ByWheel   InputMethod = "wheel"
	ByFiles   InputMethod = "files"
)

// Description is what the guard, and the record of a step, need to know of its element.
type Description struct {
	Role     string   `json:"role,omitempty"`
	Name     string   `json:"name,omitempty"`
	Alias    string   `json:"alias,omitempty"`
	Row      string   `json:"row,omitempty"`
	RowKey   string   `json:"row_key,omitempty"`
	Href     string   `json:"href,omitempty"`
	Submits  bool     `json:"submits,omitempty"`
	Password bool     `json:"password,omitempty"`
	Durable  []string `json:"durable,omitempty"`
	// Field is given of an <input> or a <textarea>, and InRow of an element in a row.
	Field *FieldRules `json:"field,omitempty"`
	InRow *InRow      `json:"in_row,omitempty"`
	// Discloses says that it shows or hides a part of the page, as a tab or a <summary> does.
	Discloses bool `json:"discloses,omitempty"`
	// Foreign is another origin's frame that the input goes on into, though the step is armed outside it.
	Foreign *ForeignFrame `json:"foreign,omitempty"`
}

// FieldRules is what the markup of a field says that it takes: see step.Field.
type FieldRules struct {
	Type      string `json:"type,omitempty"`
	Name      string `json:"name,omitempty"`
	Pattern   string `json:"pattern,omitempty"`
	MaxLength int    `json:"max_length,omitempty"`
}

// InRow has the parts of a target that finds an element by its row: see step.InRow.
type InRow struct {
	Role   string `json:"role,omitempty"`
	CSS    string `json:"css"`
	Target string `json:"target"`
}

// ForeignFrame is an iframe whose document an agent cannot see. Address is what the element asked for.
type ForeignFrame struct {
	Handle  int    `json:"handle"`
	Address string `json:"address"`
}

// Refusal is why the action cannot be sent.
type Refusal struct {
	Reason     string         `json:"reason"`
	Hint       string         `json:"hint"`
	Candidates []outline.Line `json:"candidates,omitempty"`
	// Stale comes in place of a hint with stale_ref, since only the server knows the ref's number.
	Stale *StaleRef `json:"stale,omitempty"`
}

// StaleRef says which of a step's refs no longer stands for what it did.
type StaleRef struct {
	Of  RefUse    `json:"of"`
	Why Staleness `json:"why"`
}

// RefUse is the place of a ref in a step.
type RefUse string

// The places of a ref.
const (
	OfTarget      RefUse = "target"
	OfDestination RefUse = "to"
	OfCheck       RefUse = "check"
)

// Staleness is what has become of a handle's element.
type Staleness string

// The ways to go stale.
const (
	EarlierPage Staleness = "earlier_page"
	Removed     Staleness = "removed"
	Hidden      Staleness = "hidden"
	Renamed     Staleness = "renamed"
	OtherRow    Staleness = "other_row"
)

// Descent hands the rest of a target to the agent of another origin's frame.
type Descent struct {
	// Handle is the iframe element, and Prefix a durable target for it.
	Handle int           `json:"handle"`
	Prefix string        `json:"prefix,omitempty"`
	Of     verify.Target `json:"of"`
	// Named says that the target is the frame itself.
	Named bool `json:"named,omitempty"`
	// Origin is that of the address which the iframe asked for, where a text is sought in it.
	Origin string `json:"origin,omitempty"`
	// At is the point of the frame's viewport on which a click lands, when Of is empty.
	At *snippet.Point `json:"at,omitempty"`
}

// ThroughParams give a point inside the iframe behind Handle.
type ThroughParams struct {
	Handle int           `json:"handle"`
	At     snippet.Point `json:"at"`
}

// ActParams bring what Arm held back.
type ActParams struct {
	StepID
	Text  string `json:"text"`
	Files []File `json:"files,omitempty"`
	// LimitMS is how long the agent may go on typing.
	LimitMS int64 `json:"limit_ms,omitempty"`
	// Secret says that Text is one, so the field's value is not to be shown.
	Secret bool `json:"secret,omitempty"`
	// NoReload, if set, is why F5 must not reload the page.
	NoReload string `json:"no_reload,omitempty"`
}

// ShieldParams say for how long keys are stopped. 0 ends it.
type ShieldParams struct {
	MS int64 `json:"ms"`
}

// File is one to upload.
type File struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Content []byte `json:"base64"`
}

// OptionParams say whether the combobox has been opened, after which any option on the page may be its own.
type OptionParams struct {
	StepID
	Opened bool `json:"opened"`
	// Index says which of ArmParams.Values is meant. Past the last, it asks for an option that is chosen and should not be.
	Index int `json:"index"`
}

// NavigateParams give a move through the history, or else a URL, or else ask for a reload.
type NavigateParams struct {
	StepID
	Delta int    `json:"delta"`
	URL   string `json:"url"`
}

// RestParams may give how long to let the page run first. The default suits a script that has just loaded.
type RestParams struct {
	StepID
	MS int `json:"ms,omitempty"`
}

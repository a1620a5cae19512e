package snippet

import "sync"

// Badge is what the badge in a driven tab is to show. badge/state.ts is its other half.
type Badge struct {
	// Stoppable gives it a Stop button.
	Stoppable bool `json:"stoppable,omitempty"`
	// Stop names the stop that is in force, and is empty while the agent may work.
	Stop string `json:"stop,omitempty"`
	// Request is what the agent asks of the person during a hand-over.
	Request string `json:"request,omitempty"`
}

// The buttons of a badge, as Event.Pressed names them.
const (
	PressStop = "stop"
	PressDone = "done"
	// PressResume never comes from a pasted tab, whose page could forge it. There the button opens ResumePath.
	PressResume = "resume"
)

// ResumePath is the page, served beside the relay, on which a pasted tab's person resumes.
const ResumePath = "/resume"

// The two globals through which a CDP connection and its badge talk, in a world that the page cannot reach.
//
// The connection evaluates BadgeGlobal(badge, hidden). The badge calls the binding with the name
// of a button, or with "" to ask whether the connection is still there.
const (
	BadgeGlobal  = "tabproofShow"
	BadgeBinding = "tabproofPress"
)

// Touched is what the agent pushes over a CDP connection when a person clicks or types between steps.
const Touched = "touched"

var badgeScript = sync.OnceValues(func() (string, error) { return bundle("badge/isolated.ts") })

// BadgeScript returns the script that defines BadgeGlobal. Running it twice in a world is harmless.
func BadgeScript() (string, error) { return badgeScript() }

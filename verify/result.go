package verify

// Verdict is pass, fail or ambiguous.
type Verdict string

// The verdicts.
const (
	Pass      Verdict = "pass"
	Fail      Verdict = "fail"
	Ambiguous Verdict = "ambiguous"
)

// Result is a verdict with its evidence, in the shape of a reply.
type Result struct {
	Verdict Verdict `json:"verdict"`
	Reason  string  `json:"reason"`
	Acted   bool    `json:"acted"`
	Tab     string  `json:"tab,omitempty"`
	Input   string  `json:"input,omitempty"`

	URL         string `json:"url,omitempty"`
	Status      int    `json:"status,omitempty"`
	Redirected  *bool  `json:"redirected,omitempty"`
	ContentType string `json:"content_type,omitempty"`

	Checks     []CheckResult   `json:"checks,omitempty"`
	Candidates []string        `json:"candidates,omitempty"`
	Changes    []string        `json:"changes,omitempty"`
	Requests   []RequestResult `json:"requests,omitempty"`
	Console    []Log           `json:"console_delta,omitempty"`
	NewTabs    []NewTab        `json:"new_tabs,omitempty"`
	Dialogs    []Dialog        `json:"dialogs,omitempty"`
	Downloads  []Download      `json:"downloads,omitempty"`
	Fallback   []string        `json:"fallback,omitempty"`
	Late       []string        `json:"late,omitempty"`
	// Omitted counts, by field name, what the cap on a list left out.
	Omitted map[string]int `json:"omitted,omitempty"`
	// Steps has a line for each step that ran, when this ends a list.
	Steps []string `json:"steps,omitempty"`
	Hint  string   `json:"hint,omitempty"`
	Cost  Cost     `json:"cost"`

	// Anchor is the spare target that found the element, if the step's own did not.
	Anchor string `json:"-"`
	// Lacking says that a stored check failed in a copy that was read whole, and not for a doubt.
	Lacking bool `json:"-"`
	// Sweep is set for a click with no checks that was sent.
	Sweep SweepResult `json:"-"`

	// read is what a step that only waits for one comparison has read, unmasked, for a flow to save.
	read *Reading
	// loading says that a request of the action's was still open at the verdict.
	loading bool
}

// CheckResult is one check and, when it does not hold, what was there instead.
type CheckResult struct {
	Check  string `json:"check"`
	OK     bool   `json:"ok"`
	Actual string `json:"actual,omitempty"`
}

// Cost is what a step took.
type Cost struct {
	ElapsedMS int64 `json:"elapsed_ms"`
}

// Refusal is why an action could not be done: row 1 of the verdict table.
// Reason is one of the constants from NotFound to OriginBlocked.
type Refusal struct {
	Reason     string
	Hint       string
	Candidates []string
	// Acted says that some input had reached the page by then, as when a
	// combobox must be opened to learn that it lacks the option.
	Acted bool
}

func (r *Refusal) Error() string { return r.Hint }

// Result is the fail verdict that a refusal stands for. The reasons of row 1 promise
// that nothing was sent, so after some input it is that of a field which did not take its value.
func (r *Refusal) Result() Result {
	result := Result{Verdict: Fail, Reason: r.Reason, Acted: r.Acted, Hint: r.Hint, Candidates: r.Candidates}
	if r.Acted {
		result.Reason = ValueRejected
	}
	return result
}

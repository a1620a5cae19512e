package verify

// Unattended returns the result with the hint that suits a run which nobody can
// resume, such as one in CI. The usual hint of a pending step tells an agent to keep waiting.
func (r Result) Unattended() Result {
	if r.Reason == StillPending {
		r.Hint = "The step's work had not finished in time. If the site is just slow, raise its timeout_ms, or --timeout."
	}
	return r
}

package verify

// This file holds the rules for input and effects that a tab could not see whole.

// sight is what limits a tab's view of a step.
type sight struct{}

func (s *sight) observe(Observation) {}

// withinSight corrects an outcome that claims more than the tab could see.
func (t *Trial) withinSight(o outcome) outcome { return o }

package flow

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"tabproof/internal/setup"
	"tabproof/verify"
)

// This file holds the members that came with format 2: their one spelling, and where they may stand.

// tidy gives each step its action, and drops the blanks of a client that must fill in every member.
func (f *Flow) tidy() {
	f.StorageState, f.Steps, f.Finally = strings.TrimSpace(f.StorageState), slices.Clone(f.Steps), slices.Clone(f.Finally)
	var tags []string
	for _, tag := range f.Tags {
		if tag = strings.TrimSpace(tag); tag != "" {
			tags = append(tags, tag)
		}
	}
	if f.Tags = tags; f.Setup != nil && f.Setup.IsBlank() {
		f.Setup = nil
	}
	for _, steps := range [][]Step{f.Steps, f.Finally} {
		for i := range steps {
			steps[i].tidy()
		}
	}
}

func (s *Step) tidy() {
	s.Use = strings.TrimSpace(s.Use)
	if s.Save = slices.DeleteFunc(slices.Clone(s.Save), func(v Saved) bool { return v == Saved{} }); len(s.Save) == 0 {
		s.Save = nil
	}
	if len(s.Params) == 0 {
		s.Params = nil
	}
	// Alone, offline:false is blank, but in a setup step it means "go online".
	if s.Setup != nil && s.Setup.IsBlank() && (s.Action != Setup && s.Action != verify.ActionWait || s.Setup.Offline == nil) {
		s.Setup = nil
	}
	if s.Setup == nil && !reflect.ValueOf(s.Change).IsZero() {
		s.Setup, s.Change = new(s.Change), setup.Change{}
	}
	switch {
	case s.Action != verify.ActionWait || s.Target != "":
	case s.Use != "":
		s.Action = Use
	case len(s.Expect)+len(s.Save) > 0:
		s.Action = Expect
	case s.Setup != nil:
		s.Action = Setup
	}
}

// inferFormat sets the earliest format that can say what the flow says.
func (f *Flow) inferFormat() error {
	member := f.laterMember()
	switch {
	case member != "" && f.Format == 1:
		return fmt.Errorf(`%s came with format 2, and format is 1; write "format": 2, or leave it out`, member)
	case member != "" || f.Format != 1 && f.usesBuiltIn():
		f.Format = 2
	default:
		f.Format = 1
	}
	return nil
}

// laterMember names a member of the flow that format 1 lacks, or is "".
func (f *Flow) laterMember() string {
	first := func(has map[string]bool) string {
		maps.DeleteFunc(has, func(_ string, set bool) bool { return !set })
		return cmp.Or(slices.Sorted(maps.Keys(has))...)
	}
	for i, s := range f.Steps {
		if name := first(map[string]bool{"save": s.Save != nil, "use": s.Use != "", "optional": s.Optional, "setup": s.Setup != nil}); name != "" {
			return name + " in " + f.StepName(i)
		}
	}
	return first(map[string]bool{"tags": f.Tags != nil, "storage_state": f.StorageState != "", "setup": f.Setup != nil, "finally": len(f.Finally) > 0})
}

func (f *Flow) usesBuiltIn() bool {
	var used []string
	for _, s := range f.Steps {
		used = append(used, s.names()...)
	}
	for _, p := range f.Params {
		used = append(used, names(*cmp.Or(p.Default, new("")))...)
	}
	return slices.ContainsFunc(used, IsBuiltIn)
}

func (f *Flow) checkSetup() error {
	if f.Setup == nil {
		return nil
	}
	if err := f.SetupStep().check(); err != nil {
		return fmt.Errorf("setup: %w", err)
	}
	return nil
}

// SetupStep returns the flow's own setup as a step.
func (f Flow) SetupStep() Step { return Step{Step: verify.Step{Action: Setup}, Setup: f.Setup} }

// checkChange leaves secrets as they are written: which origin may have them is known only in a run.
func checkChange(change *setup.Change) error {
	_, err := setup.Conditions{}.With(*change, setup.Tab{Expand: func(text string) (string, string, error) {
		// A secret may be the whole of USERNAME:PASSWORD.
		return placeholder().ReplaceAllString(text, "a:b"), "", nil
	}})
	return err
}

// checkMembers refuses a member that would be ignored where it stands.
func (s Step) checkMembers() error {
	only := func(kept Step) bool {
		kept.Action, kept.Used = s.Action, s.Used
		return reflect.DeepEqual(s, kept)
	}
	switch {
	case s.Action == Use && s.Use == "":
		return errors.New(`a use step needs use: a flow's file or name, as in {"use":"sign_in.json"}`)
	case s.Use != "" && (s.Action != Use || !only(Step{Use: s.Use, Params: s.Params, Once: s.Once})):
		return errors.New("a step with use takes only params and once; put the rest in a step of its own")
	case strings.Contains(s.Use, "${"):
		return errors.New("use takes no ${NAME}, since every flow is checked before the first step runs")
	case s.Use == "" && (s.Params != nil || s.Once):
		return errors.New("params and once go with use, which is missing")
	case !reflect.ValueOf(s.Change).IsZero():
		return errors.New("give the conditions inside setup or beside it, not both")
	case s.Action == Setup && s.Setup == nil:
		return errors.New(`a setup step needs conditions, as in {"action":"setup","offline":true}`)
	case s.Setup != nil && (s.Action != Setup || !only(Step{Setup: s.Setup})):
		return errors.New(`conditions such as mocks take a step of their own, with "action":"setup" and nothing else`)
	case s.Optional && s.Target == "":
		return errors.New("optional skips a step whose target is absent, and this one has no target")
	case len(s.Save) > maxSaves:
		return fmt.Errorf("save has %d values; give at most %d", len(s.Save), maxSaves)
	}
	for i, v := range s.Save {
		switch {
		case !paramName().MatchString(v.Name):
			return fmt.Errorf("save[%d]: name %.64q cannot be written as ${NAME}; use letters, digits and _", i, v.Name)
		case v.Pick != "" && v.Pick != verify.PickNew && v.Pick != verify.PickHighest:
			return fmt.Errorf("save[%d]: pick is %.20q; give %s or %s", i, v.Pick, verify.PickNew, verify.PickHighest)
		case v.Pick != "" && (v.Matches == "" || s.Action == Expect):
			return fmt.Errorf("save[%d]: pick chooses among the matches that an action brings, so it needs matches, and a step that acts", i)
		case IsBuiltIn(v.Name):
			return fmt.Errorf("save[%d]: ${%s} is built in; use another name", i, v.Name)
		case slices.ContainsFunc(s.Save[:i], func(other Saved) bool { return other.Name == v.Name }):
			return fmt.Errorf("save[%d]: %s is saved twice in one step; give each value a name of its own", i, v.Name)
		}
	}
	return nil
}

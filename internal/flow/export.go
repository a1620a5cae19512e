package flow

import "strings"

// Uses lists the flows that a linked flow uses, at every depth.
func (f Flow) Uses() (used []Entry) {
	for _, s := range f.AllSteps() {
		if s.Used != nil {
			used = append(append(used, s.Used.Uses()...), *s.Used)
		}
	}
	return used
}

// AsFile returns a stored flow with each use step naming a file beside its own, as Export names them.
// used has the flows that belong in those files, as NAME or NAME@N.
func (f Flow) AsFile() (_ Flow, used []string) {
	all := f.AllSteps()
	for i, s := range all {
		if s.Use != "" {
			name, _, _ := strings.Cut(stem(s.Use), "@")
			all[i].Use, used = name+".json", append(used, stem(s.Use))
		}
	}
	f.Steps, f.Finally = all[:len(f.Steps)], all[len(f.Steps):]
	return f, used
}

package flow

// Uses lists the flows that a linked flow uses, at every depth.
func (f Flow) Uses() (used []Entry) {
	for _, s := range f.AllSteps() {
		if s.Used != nil {
			used = append(append(used, s.Used.Uses()...), *s.Used)
		}
	}
	return used
}

// AsFile returns a linked flow with each use step naming a file beside its own, as Export names them.
func (f Flow) AsFile() Flow {
	all := f.AllSteps()
	for i, s := range all {
		if s.Used != nil {
			all[i].Use = s.Used.Name + ".json"
		}
	}
	f.Steps, f.Finally = all[:len(f.Steps)], all[len(f.Steps):]
	return f
}

package playwright

import (
	"slices"

	"tabproof/internal/flow"
	"tabproof/verify"
)

// candidates writes the expression for all the values that a save finds.
func (w *stepWriter) candidates(v flow.Saved) string {
	r := readOf(v.Check(w.s))
	if v.Matches == "" {
		return "[" + w.value(r) + "]"
	}
	if r.name == "texts" {
		return "(await " + call("textsOf", w.locator(r.of, all)) + ").flatMap((text) => " + call("matchesIn", "text", w.pattern(v.Matches, "")) + ")"
	}
	return call("matchesIn", w.value(r), w.pattern(v.Matches, ""))
}

// readBeforeSaves writes a constant for each save with a pick, which holds what it matches before the action.
func (w *stepWriter) readBeforeSaves() (constants map[string]string) {
	constants = map[string]string{}
	for _, v := range w.s.Save {
		if v.Pick == "" {
			continue
		}
		values := w.candidates(v)
		// A read waits for its element, and a list that is still empty may have none.
		if of := v.Check(w.s).Of; of != "" && of != "body" {
			values = "(await " + w.locator(of, all) + ".count()) ? " + values + " : []"
		}
		constants[v.Name] = w.constant("before", values)
	}
	return constants
}

func (w *stepWriter) save(before map[string]string) {
	for _, v := range w.s.Save {
		r, values := readOf(v.Check(w.s)), w.candidates(v)
		if v.Pick != "" {
			values = call("newValue", before[v.Name], values, when(v.Pick == verify.PickHighest, "{ highest: true }"))
		}
		inAddress := r.name == "url" || r.name == "attr" && slices.Contains([]string{"href", "src", "action"}, r.arg)
		w.line("%s = await %s;", w.saveAs(v.Name, savedVariable{inAddress, w.s.Optional}), call("save", "async () => "+values, w.timeout()))
	}
}

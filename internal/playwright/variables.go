package playwright

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"tabproof/internal/flow"
)

// scope is a flow that is being written, with the flows that led to it.
type scope struct {
	flow.Entry
	caller *scope
	// passed has the constant for each of the params of the step that uses it.
	passed map[string]string
}

// variables holds the names that a test declares.
type variables struct {
	// declarations stand at the start of the test, and declared has the name of each one's expression.
	declarations []string
	declared     map[string]string
	taken        map[string]bool
	// savedAs has the variable for each name that a step has saved so far, and saved describes each such variable.
	savedAs map[string]string
	saved   map[string]savedVariable
	// needed lists the saved variables that the current step has read.
	needed []string
}

type savedVariable struct {
	// inAddress marks a part of a URL, which is escaped already. optional marks one whose step may be skipped.
	inAddress, optional bool
}

func newVariables() variables {
	return variables{declared: map[string]string{}, savedAs: map[string]string{}, saved: map[string]savedVariable{},
		taken: map[string]bool{"SITE": true, "URL": true, "JSON": true}}
}

// builtIns makes the values that each run has of its own. Sweden writes a date as 2006-01-02, and toISOString would give UTC's.
var builtIns = map[string]string{"unique": `"u" + randomUUID().slice(0, 7)`, "uuid": "randomUUID()", "today": `new Date().toLocaleDateString("sv-SE")`}

var capitals = regexp.MustCompile(`^[A-Z][A-Z0-9_]*$`)

// fresh returns an unused identifier for a ${NAME}. One such as page or class gets an ending, to be no word of the test's or the language's.
func (v *variables) fresh(name string) string {
	if !capitals.MatchString(name) && builtIns[name] == "" {
		name += "Param"
	}
	identifier := name
	for n := 2; v.taken[identifier]; n++ {
		identifier = fmt.Sprint(name, "_", n)
	}
	v.taken[identifier] = true
	return identifier
}

func (v *variables) declare(name, expression string) string {
	if v.declared[expression] == "" {
		v.declared[expression] = v.fresh(name)
		v.declarations = append(v.declarations, "const "+v.declared[expression]+" = "+expression+";")
	}
	return v.declared[expression]
}

// constant gives an expression a name in the current block.
func (w *writer) constant(name, expression string) string {
	if w.constants == nil {
		w.constants = map[string]string{}
	}
	if known := w.constants[expression]; known != "" {
		return known
	}
	// A role may be named like a helper, or like the page's document.
	if slices.ContainsFunc(helpers(), func(h helper) bool { return h.name == name }) || name == "switch" || name == "document" {
		name += "Element"
	}
	identifier := name
	for n := 2; w.taken[identifier]; n++ {
		identifier = fmt.Sprint(name, n)
	}
	w.taken[identifier], w.constants[expression] = true, identifier
	w.line("const %s = %s;", identifier, expression)
	return identifier
}

// marked returns the step with a mark for each ${NAME}.
func (w *writer) marked(s flow.Step) flow.Step {
	w.values = nil
	marks := map[string]string{}
	return s.Fill(func(name string) string {
		if marks[name] == "" {
			marks[name] = w.add(func() string { return w.variable(name) })
		}
		return marks[name]
	})
}

// variable returns the identifier for a ${NAME}, by the order in which flow.Scope looks for its value.
func (w *writer) variable(name string) string {
	for at := w.flow; at != nil; at = at.caller {
		if at.passed[name] != "" {
			return at.passed[name]
		}
	}
	if saved := w.savedAs[name]; saved != "" {
		w.needed = append(w.needed, saved)
		return saved
	}
	for at := w.flow; at != nil && !w.flow.isSecret(name); at = at.caller {
		if text := at.Params[name].Default; text != nil {
			return w.declare(name, call("param", quote(name), w.fallback(*text, at.Format)))
		}
	}
	if w.flow.Format > 1 && flow.IsBuiltIn(name) {
		return w.declare(name, builtIns[name])
	}
	return w.declare(name, call("param", quote(name)))
}

// fallback writes a parameter's default, which from format 2 may hold built-ins.
func (w *writer) fallback(text string, format int) string {
	if format == 1 {
		return quote(text)
	}
	m := newMarks(text)
	return m.text(flow.FillDefault(text, func(name string) string {
		return m.add(func() string { return w.declare(name, builtIns[name]) })
	}))
}

func (sc *scope) isSecret(name string) bool {
	return sc != nil && (sc.IsSensitive(name) || sc.caller.isSecret(name))
}

// withheld returns a parameter to stand for a secret that a flow spells out.
func (w *writer) withheld(name string) string {
	w.note("a secret is not written; give it as TABPROOF_PARAM_%s", name)
	return w.declare(name, call("param", quote(name)))
}

// saveAs returns the variable that a step saves name in.
func (w *writer) saveAs(name string, about savedVariable) string {
	if w.savedAs[name] == "" {
		w.savedAs[name] = w.fresh(name)
		w.declarations = append(w.declarations, "let "+w.savedAs[name]+` = "";`)
	}
	about.optional = cmp.Or(about.optional, w.saved[w.savedAs[name]].optional)
	w.saved[w.savedAs[name]] = about
	return w.savedAs[name]
}

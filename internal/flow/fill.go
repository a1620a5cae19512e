package flow

// This file serves those who translate a flow, and so give its names values of their own.

// Fill returns the step with what fill gives in place of each ${NAME}. Unlike Scope.Bind, it validates nothing.
func (s Step) Fill(fill func(name string) string) Step {
	return s.rewrite(func(text string, in use) string {
		return substitute(text, in, func(name string) (value, bool) { return plain(fill(name)), true })
	})
}

// FillDefault returns a parameter's default with what fill gives in place of each built-in.
func FillDefault(text string, fill func(name string) string) string {
	return substitute(text, inValue, func(name string) (value, bool) { return plain(fill(name)), IsBuiltIn(name) })
}

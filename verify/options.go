package verify

// CheckOptions rejects a step whose button, count, modifiers, input, dialog or
// timeout_ms is out of range. Compile does so too; this is for a step that has
// no action to compile, such as a flow's expect.
func CheckOptions(s Step) error { return new(Plan).parseOptions(s) }

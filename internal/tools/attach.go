package tools

// pasteAdvice ends the hint of an attach with what decides whether the tab comes, and stays.
func pasteAdvice(keep bool) string {
	const prompt = "; if the browser asks to let the page reach this device, they click Allow, or else paste what `tabproof snippet` prints"
	if keep {
		return prompt + "; the small window that opens must stay open"
	}
	return prompt + "; a reload or a link to another page detaches the tab, so if the task needs one, ask for a snippet with keep:true"
}

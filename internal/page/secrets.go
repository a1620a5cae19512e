package page

import "tabproof/verify"

// withholdsLocked reports whether text holds a secret that the document in
// frame must not learn. Whatever its agent is told, a page can read.
func (w *watch) withholdsLocked(frame, text string) bool {
	return w.secretOrigin != "" && w.tab.documents[frame].origin != w.secretOrigin && w.tab.options.Mask(text) != text
}

// toldLocked is text as far as the document in frame may learn it.
func (w *watch) toldLocked(frame, text string) string {
	if w.withholdsLocked(frame, text) {
		return ""
	}
	return text
}

// shortURL masks first: a secret that the cut split would no longer be found.
func (t *Tab) shortURL(address string) string {
	return verify.ShortURL(t.options.Mask(address), t.options.FullURLs)
}

// shortURLsIn is shortURL for each address inside text.
func (t *Tab) shortURLsIn(text string) string {
	return verify.ShortURLsIn(t.options.Mask(text), t.options.FullURLs)
}

package verify

// Masked stands where a secret was.
const Masked = "***"

// Redactor makes a page's text fit to show. It masks, then shortens addresses,
// then clips. In any other order a secret could be cut in two first, and its
// halves would not be found: with the secret "ab?cd", /x/ab?cd would show /x/ab.
// Its zero value knows no secret, and drops queries.
type Redactor struct {
	// Mask hides every known secret in a text.
	Mask func(string) string
	// FullURLs keeps the queries and fragments of addresses.
	FullURLs bool
}

// Secrets only masks, for text that must otherwise stay as it is.
func (r Redactor) Secrets(text string) string {
	if r.Mask == nil {
		return text
	}
	return r.Mask(text)
}

// URL redacts one address, as ShortURL does.
func (r Redactor) URL(address string) string { return ShortURL(r.Secrets(address), r.FullURLs) }

// Text redacts text that may hold addresses, such as an error message.
func (r Redactor) Text(text string) string { return ShortURLsIn(r.Secrets(text), r.FullURLs) }

// Clip is Text, cut to limit characters.
func (r Redactor) Clip(text string, limit int) string { return Clip(r.Text(text), limit) }

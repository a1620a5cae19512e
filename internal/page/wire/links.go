package wire

// Links lists where a page leads, for a sweep of a site.
var Links = method[Nothing, LinksResult]("links")

// SiteLink is an http, https or file address that the page links to.
type SiteLink struct {
	Href string `json:"href"`
	// Words are its name, its text and its tooltip.
	Words string `json:"words"`
	// Shared says that it is in the site's header, navigation or footer.
	Shared bool `json:"shared,omitempty"`
	// Download says that it has that attribute, and Acts that a click asks first or sends a write, as with data-method=delete.
	Download bool `json:"download,omitempty"`
	Acts     bool `json:"acts,omitempty"`
}

// LinksResult has the links that show and then the hidden ones, with what tells one kind of page from another.
type LinksResult struct {
	Links []SiteLink `json:"links,omitempty"`
	// Fields names the visible fields, and Passwords counts those of them that take a password.
	Fields    []string `json:"fields,omitempty"`
	Passwords int      `json:"passwords,omitempty"`
	// Redirected says that the server sent the tab here from another address.
	Redirected bool `json:"redirected,omitempty"`
}

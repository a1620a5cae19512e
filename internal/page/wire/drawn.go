package wire

// Drawn says how much of the page is drawn, and whether more can come.
var Drawn = method[Nothing, DrawnResult]("drawn")

// DrawnResult holds the facts that tell an application's empty shell from a page that is ready, or blank for good.
type DrawnResult struct {
	// Text counts the characters shown, and Lines those of the outline. Neither is counted
	// far unless the page is Sparse, and Lines is -1 if it was not counted.
	Text   int  `json:"text"`
	Lines  int  `json:"lines"`
	Sparse bool `json:"sparse"`
	// Graphic says that a sparse page shows a canvas or a video, and Waiting a spinner or "Loading…".
	Graphic bool `json:"graphic"`
	Waiting bool `json:"waiting"`
	// Hollow says that it shows nothing but a header, navigation or a footer.
	Hollow bool `json:"hollow"`
	// The page has a script; a request under way; an open socket, stream or worker; a timer that is soon due.
	Scripted  bool `json:"scripted"`
	Fetching  bool `json:"fetching"`
	Listening bool `json:"listening"`
	Timer     bool `json:"timer"`
}

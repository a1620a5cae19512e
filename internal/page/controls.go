package page

import (
	"context"
	"errors"
)

// Button is a visible button, or a thing that acts as one.
type Button struct {
	Role string `json:"role"`
	Name string `json:"name"`
	// Row is the text beside it, where its name does not tell it apart.
	Row string `json:"row"`
	// Target finds it again, also after a reload.
	Target   string `json:"target"`
	Disabled bool   `json:"disabled"`
	// Submits marks a form's submit button; Href is where it is known to lead.
	Submits bool   `json:"submits"`
	Href    string `json:"href"`
}

// Buttons lists, in page order, the buttons inside target or the whole page.
// It lists at most 500, and says how many there are.
func (t *Tab) Buttons(ctx context.Context, target string) (buttons []Button, total int, err error) {
	return nil, 0, errors.ErrUnsupported
}

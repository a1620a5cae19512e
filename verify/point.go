package verify

import (
	"strconv"
)

// Offset is a place in CSS pixels, from the top left corner of an element or of the viewport.
type Offset struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

var offsetPattern = lazily(`^\s*(\d{1,7}(?:\.\d+)?)(?:px)?\s*,\s*(\d{1,7}(?:\.\d+)?)(?:px)?\s*$`)

// parsePoints takes the step's at and to_at.
func (p *Plan) parsePoints(s Step) (err error) {
	switch {
	case s.At != "" && s.Action != ActionClick && s.Action != ActionHover && s.Action != ActionDrag && s.Action != ActionScroll:
		return Errorf(BadArgument, "%s takes no at; only click, hover, drag and scroll do", s.Action)
	case s.ToAt != "" && s.Action != ActionDrag:
		return Errorf(BadArgument, "%s takes no to_at; only drag does", s.Action)
	case s.At != "" && s.Action == ActionScroll && p.Value == "":
		return Errorf(BadArgument, "scroll with at needs a value: up, down, left, right, top, bottom or a number of pixels")
	}
	if p.At, err = parseOffset("at", s.At); err == nil {
		p.ToAt, err = parseOffset("to_at", s.ToAt)
	}
	return err
}

func parseOffset(name, source string) (*Offset, error) {
	if source == "" {
		return nil, nil
	}
	m := offsetPattern.FindStringSubmatch(source)
	if m == nil {
		return nil, Errorf(BadArgument, `%s is %q; give "X,Y", such as "120,45": CSS pixels right of and below the top left corner`, name, source)
	}
	// The pattern lets through only what ParseFloat takes.
	x, _ := strconv.ParseFloat(m[1], 64)
	y, _ := strconv.ParseFloat(m[2], 64)
	return &Offset{x, y}, nil
}

// Package setup holds the conditions that last for a tab: mocks, emulation, credentials and headers.
// It parses and combines them, and does no I/O. Package page puts them in force.
package setup

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"tabproof/verify"
)

// Change is what a caller writes. A blank member leaves its condition as it is.
type Change struct {
	Mocks       []Mock            `json:"mocks,omitempty"`
	Offline     *bool             `json:"offline,omitempty"`
	ColorScheme string            `json:"color_scheme,omitempty"`
	Device      string            `json:"device,omitempty"`
	Locale      string            `json:"locale,omitempty"`
	Timezone    string            `json:"timezone,omitempty"`
	Geolocation Position          `json:"geolocation,omitempty"`
	Permissions []string          `json:"permissions,omitempty"`
	Credentials Credentials       `json:"credentials,omitempty"`
	Headers     map[string]string `json:"headers,omitempty"`
	// Reset names the conditions to end before the rest is applied. "all" and "true" name every one.
	Reset []string `json:"reset,omitempty"`
}

// IsBlank reports whether the change has only what a client writes in members that it must fill in.
func (c Change) IsBlank() bool {
	blank := c.Offline == nil || !*c.Offline
	c.Rewrite(func(text string, _ bool) string {
		blank = blank && text == ""
		return text
	})
	return blank && strings.Join(c.Reset, "") == "" && len(c.Headers) == 0 &&
		!slices.ContainsFunc(c.Mocks, func(m Mock) bool { return m != Mock{} })
}

// Rewrite returns a copy in which edit has replaced each text. takesSecrets marks those that Tab.Expand is given.
func (c Change) Rewrite(edit func(text string, takesSecrets bool) string) Change {
	c.Mocks, c.Permissions, c.Headers = slices.Clone(c.Mocks), slices.Clone(c.Permissions), maps.Clone(c.Headers)
	texts := []*string{&c.ColorScheme, &c.Device, &c.Locale, &c.Timezone, (*string)(&c.Geolocation)}
	for i := range c.Mocks {
		texts = append(texts, &c.Mocks[i].Request, (*string)(&c.Mocks[i].Body), &c.Mocks[i].ContentType)
	}
	for i := range c.Permissions {
		texts = append(texts, &c.Permissions[i])
	}
	for _, text := range texts {
		*text = edit(*text, false)
	}
	c.Credentials = Credentials(edit(string(c.Credentials), true))
	for _, name := range slices.Sorted(maps.Keys(c.Headers)) {
		c.Headers[name] = edit(c.Headers[name], true)
	}
	return c
}

// Scripts gives the mocks' bodies as the scripts that they may be, and refuses them without allowEval.
func (c Change) Scripts(allowEval bool) (scripts []verify.Probe, err error) {
	for _, m := range c.Mocks {
		if m.Body != "" {
			scripts = append(scripts, verify.Probe{Read: "js", Arg: "(as the answer to " + m.Request + ") " + string(m.Body)})
		}
	}
	if len(scripts) > 0 && !allowEval {
		return nil, verify.Errorf("eval_not_allowed", "a mock's body can carry script, so it needs tabproof to be started with --allow-eval; a status alone does not")
	}
	return scripts, nil
}

// Position is "LATITUDE,LONGITUDE". It is also read from an object with those two members.
type Position string

// UnmarshalJSON implements json.Unmarshaler.
func (p *Position) UnmarshalJSON(data []byte) error {
	text, ok := joined(data, "latitude", ",", "longitude")
	if *p = Position(text); !ok {
		return errors.New(`give "LATITUDE,LONGITUDE", such as "52.52,13.40"`)
	}
	return nil
}

// Credentials is "USERNAME:PASSWORD". It is also read from an object with those two members.
type Credentials string

// UnmarshalJSON implements json.Unmarshaler.
func (c *Credentials) UnmarshalJSON(data []byte) error {
	text, ok := joined(data, "username", ":", "password")
	if *c = Credentials(text); !ok {
		return errors.New(`give "USERNAME:PASSWORD"`)
	}
	return nil
}

// joined reads a string, or an object of two members as the string that has them on each side of between.
func joined(data []byte, first, between, second string) (text string, ok bool) {
	if json.Unmarshal(data, &text) == nil {
		return text, true
	}
	var members map[string]Text
	if json.Unmarshal(data, &members) != nil {
		return "", false
	}
	for name := range members {
		if name != first && name != second {
			return "", false
		}
	}
	if members[first]+members[second] == "" {
		return "", true
	}
	return string(members[first]) + between + string(members[second]), true
}

// Text is a string, or any other JSON value as it was written, so that a body may be given as an object.
type Text string

// UnmarshalJSON implements json.Unmarshaler.
func (t *Text) UnmarshalJSON(data []byte) error {
	if !strings.HasPrefix(string(data), `"`) && string(data) != "null" {
		*t = Text(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(t))
}

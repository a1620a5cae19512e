package harness

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Reply is what a tool answered.
type Reply struct {
	Blocks  []Block `json:"content"`
	IsError bool    `json:"isError"`

	Text string        `json:"-"` // the text blocks, joined by newlines
	Data Args          `json:"-"` // the first block, if that is a JSON object
	Took time.Duration `json:"-"`

	// These are copied from Data.
	Verdict, Reason, Tab string `json:"-"`
	Acted                bool   `json:"-"`

	wanted bool // Want has accepted this outcome
}

// Block is a text or an image.
type Block struct {
	Type     string
	Text     string
	MimeType string
	Data     []byte
}

func (r *Reply) parse() {
	var texts []string
	for _, block := range r.Blocks {
		if block.Type == "text" {
			texts = append(texts, block.Text)
		}
	}
	r.Text = strings.Join(texts, "\n")
	if len(texts) > 0 {
		_ = json.Unmarshal([]byte(texts[0]), &r.Data) // An outline is plain text.
	}
	r.Verdict, _ = r.Data["verdict"].(string)
	r.Reason, _ = r.Data["reason"].(string)
	r.Tab, _ = r.Data["tab"].(string)
	r.Acted, _ = r.Data["acted"].(bool)
}

// Kind is the verdict, or "error" for a tool error, or else "reply".
func (r Reply) Kind() string {
	switch {
	case r.IsError:
		return "error"
	case r.Verdict == "":
		return "reply"
	}
	return r.Verdict
}

// Outcome is the kind and the reason, such as "fail/no_effect".
func (r Reply) Outcome() string { return strings.TrimSuffix(r.Kind()+"/"+r.Reason, "/") }

// Is reports whether the reply's Kind or its Outcome is among those given.
func (r Reply) Is(outcomes ...string) bool {
	return slices.Contains(outcomes, r.Kind()) || slices.Contains(outcomes, r.Outcome())
}

// Want ends the test unless the reply Is one of the outcomes.
func (r Reply) Want(t TB, outcomes ...string) Reply {
	t.Helper()
	if !r.Is(outcomes...) {
		t.Fatalf("got %s, want %s\n%s", r.Outcome(), strings.Join(outcomes, " or "), r.Text)
	}
	r.wanted = true
	return r
}

// Shows fails the test unless the reply holds each of the texts.
func (r Reply) Shows(t TB, texts ...string) Reply {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.Text, text) {
			t.Errorf("the reply lacks %q\n%s", text, r.Text)
		}
	}
	return r
}

// Hides fails the test if the reply holds any of the texts. A tool error holds
// nothing of the page, and so would always pass: it fails too, unless it follows a
// Want of that error.
func (r Reply) Hides(t TB, texts ...string) Reply {
	t.Helper()
	if r.IsError && !r.wanted {
		t.Errorf("got %s, want an answer to search for %q\n%s", r.Outcome(), texts, r.Text)
	}
	for _, text := range texts {
		if strings.Contains(r.Text, text) {
			t.Errorf("the reply holds %q\n%s", text, r.Text)
		}
	}
	return r
}

// Decode reads the reply's first block, which must be JSON, into out.
func (r Reply) Decode(t TB, out any) {
	t.Helper()
	if r.IsError || r.Data == nil {
		t.Fatalf("got %s, want a JSON object\n%s", r.Outcome(), r.Text)
	}
	check(t, "decode "+r.Text, json.Unmarshal(encode(r.Data), out))
}

// Ref returns the ref of the first element of that name, in an outline or among
// a result's changes.
func (r Reply) Ref(t TB, name string) string {
	t.Helper()
	found := regexp.MustCompile(`"` + regexp.QuoteMeta(name) + `\\?".*?\[(e\d+)\]`).FindStringSubmatch(r.Text)
	if found == nil {
		t.Fatalf("%q has no ref in\n%s", name, r.Text)
	}
	return found[1]
}

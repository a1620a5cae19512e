package web

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"tabproof/internal/flow"
	"tabproof/internal/replay"
	"tabproof/internal/step"
	"tabproof/verify"
)

type flowRow struct {
	ID       string    `json:"id"`
	Name     string    `json:"name"`
	Revision int       `json:"revision"`
	Status   string    `json:"status"`
	Task     string    `json:"task,omitempty"`
	Source   string    `json:"source,omitempty"`
	Saved    time.Time `json:"saved,omitzero"`
	Steps    int       `json:"steps"`
	// Warning says that the flow is suspected or damaged.
	Warning string `json:"warning,omitempty"`
}

func (d *dashboard) flowRow(e flow.Entry) flowRow {
	return flowRow{
		ID: e.ID, Name: e.Name, Revision: e.Revision, Status: e.Status(), Task: d.app.Redact.Secrets(e.Task), Source: e.Source,
		Saved: e.Saved, Steps: len(e.Steps), Warning: d.app.Redact.Secrets(cmp.Or(e.Problem, e.Warning())),
	}
}

func (d *dashboard) flows(*http.Request) (any, error) {
	entries, err := d.app.Flows.List()
	rows := make([]flowRow, len(entries))
	for i, e := range entries {
		rows[i] = d.flowRow(e)
	}
	return object{"flows": rows}, err
}

// flow answers with one revision, the one before it if that is still kept, and the enabled one that it would replace.
func (d *dashboard) flow(r *http.Request) (any, error) {
	e, err := d.app.Flows.Get(r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	var older []string
	revisions, err := d.app.Flows.Revisions(e.Name)
	for _, revision := range revisions {
		older = append(older, revision.ID)
	}
	params := e.Parameters()
	for i, p := range params {
		params[i].Default, params[i].Description = d.shownDefault(p.Param), d.app.Redact.Secrets(p.Description)
	}
	answer := object{"flow": d.flowRow(e), "lines": d.flowLines(e.Flow), "params": params, "revisions": older, "needs_tab": replay.NeedsPage(e.Flow)}
	if e.Previous != "" {
		if before, err := d.app.Flows.Get(e.Previous); err == nil {
			answer["previous"] = object{"id": before.ID, "lines": d.flowLines(before.Flow)}
		}
	}
	// A draft may replace a flow of another name.
	replaced, _, _ := strings.Cut(e.Previous, "@")
	for _, name := range []string{replaced, e.Name} {
		if enabled, err := d.app.Flows.Enabled(name); err == nil && !e.Enabled {
			answer["enabled"] = object{"id": enabled.ID, "lines": d.flowLines(enabled.Flow)}
		}
	}
	return answer, err
}

func (d *dashboard) shownDefault(p flow.Param) *string {
	switch {
	case p.Default == nil:
		return nil
	case p.Sensitive:
		return new(verify.Masked)
	}
	return new(d.app.Redact.Secrets(*p.Default))
}

// flowLine is the unit in which a flow is read and compared.
type flowLine struct {
	Part string `json:"part"`
	Text string `json:"text"`
}

// flowLines spells out all of a flow, since a person enables what they have read.
func (d *dashboard) flowLines(f flow.Flow) (lines []flowLine) {
	add := func(part, text string) { lines = append(lines, flowLine{part, text}) }
	for _, field := range []flowLine{{"Name", f.Name}, {"Task", f.Task}, {"Site", f.Site}, {"App", f.App}, {"Path", f.Path},
		{"Tags", strings.Join(f.Tags, ", ")}, {"Storage state", f.StorageState}, {"Notes", f.Notes}} {
		for line := range strings.Lines(d.app.Redact.Secrets(field.Text)) {
			add(field.Part, strings.TrimRight(line, "\r\n"))
		}
	}
	params := map[string]flow.Param{}
	maps.Copy(params, f.Params)
	for _, p := range f.Parameters() {
		params[p.Name] = p.Param
	}
	for _, name := range slices.Sorted(maps.Keys(params)) {
		p := params[name]
		p.Default = d.shownDefault(p)
		add("Parameters", d.app.Redact.Secrets(name+spell(p)))
	}
	if f.Setup != nil {
		add("Setup", d.app.Redact.Secrets(strings.TrimSpace(spell(f.Setup))))
	}
	for i, s := range f.AllSteps() {
		part, head := "Steps", strings.TrimSpace(s.Action+" "+cmp.Or(s.Use, s.Target))
		if i >= len(f.Steps) {
			part = "Finally"
		}
		add(part, d.app.Redact.Secrets(head+spell(s, "action", "target", "use")))
	}
	return lines
}

// spell gives each JSON field of v on a line of its own, but for those skipped.
func spell(v any, skip ...string) string {
	var data strings.Builder
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	var fields map[string]json.RawMessage
	// A flow came from JSON, so its parts go there and back.
	_ = encoder.Encode(v)
	_ = json.Unmarshal([]byte(data.String()), &fields)
	var text strings.Builder
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(fields))) { // which puts value first and anchors last
		if !slices.Contains(skip, name) {
			text.WriteString("\n" + name + " " + string(fields[name]))
		}
	}
	return text.String()
}

func (d *dashboard) enableFlow(r *http.Request) (any, error) {
	_, err := d.app.Flows.Enable(r.Context(), r.PathValue("id"))
	return object{}, err
}

func (d *dashboard) disableFlow(r *http.Request) (any, error) {
	return object{}, d.app.Flows.Disable(r.Context(), r.PathValue("id"))
}

func (d *dashboard) deleteFlow(r *http.Request) (any, error) {
	return object{}, d.app.Flows.Delete(r.Context(), r.PathValue("id"))
}

func (d *dashboard) runFlow(r *http.Request) (any, error) {
	var form struct {
		Params map[string]string `json:"params"`
		Tab    string            `json:"tab"`
		Page   string            `json:"page"`
	}
	if err := readForm(r, &form); err != nil {
		return nil, err
	}
	e, err := d.app.Flows.Get(r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	release := func() {}
	defer func() { release() }()
	hold := func(ctx context.Context, tab step.Tab) (held context.Context, err error) {
		held, release, err = d.holdAt(ctx, tab, form.Page)
		return held, err
	}
	return d.app.Replay.Run(r.Context(), replay.Request{Flow: e, Params: form.Params, Client: dashboardClient, Tab: form.Tab, Queue: hold})
}

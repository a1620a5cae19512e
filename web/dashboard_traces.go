package web

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"html/template"
	"io"
	"net/http"

	"tabproof/internal/jsonfile"
	"tabproof/internal/trace"
	"tabproof/verify"
)

func (d *dashboard) runs(*http.Request) (any, error) {
	runs, err := d.traces.List()
	answer := object{"runs": runs, "enabled": d.app.Traces.Enabled()}
	if problem := d.app.Traces.Problem(); problem != nil {
		answer["problem"] = problem.Error()
	}
	return answer, err
}

func (d *dashboard) run(r *http.Request) (any, error) { return d.traces.Read(r.PathValue("id")) }

func (d *dashboard) screenshot(r *http.Request) (any, error) {
	png, err := d.traces.Screenshot(r.PathValue("id"), r.PathValue("file"))
	return download(func(w io.Writer) error {
		_, err := w.Write(png)
		return err
	}), err
}

func (d *dashboard) export(r *http.Request) (any, error) {
	run, err := d.traces.Read(r.PathValue("id"))
	return download(func(w io.Writer) error { return ExportTrace(w, d.traces, run) }), err
}

var exportScript = bundled("export.ts")

// ExportTrace writes a run of store as one HTML file that loads nothing. It
// holds the dashboard's viewer, and a plain list for where scripts may not run.
func ExportTrace(w io.Writer, store *trace.Store, run trace.Run) error {
	page, err := template.New("export.html").Funcs(template.FuncMap{"plain": verify.Printable}).ParseFS(dashboardFiles, "dashboard/export.html")
	if err != nil {
		return err
	}
	script, err := exportScript()
	if err != nil {
		return err
	}
	style, err := dashboardStyle()
	if err != nil {
		return err
	}
	screenshots := map[string][]byte{}
	for _, entry := range run.Entries {
		// Skip a screenshot that has been removed meanwhile. The viewer says that it is missing.
		if png, err := store.Screenshot(run.ID, entry.Screenshot); err == nil {
			screenshots[entry.Screenshot] = png
		}
	}
	run.Live = false // The file does not grow.
	data, err := json.Marshal(object{"run": run, "screenshots": screenshots})
	if err != nil {
		return err
	}
	return page.Execute(w, object{
		"Run": run, "Data": json.RawMessage(jsonfile.EscapeControls(data)), // -o - may print it on a terminal.
		"Policy": "default-src 'none'; img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; " +
			"script-src " + policyHash(script) + "; style-src " + policyHash(style),
		"Script": template.JS(script), "Style": template.CSS(style), //nolint:gosec // Both are embedded in the binary.
	})
}

func policyHash(content string) string {
	sum := sha256.Sum256([]byte(content))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

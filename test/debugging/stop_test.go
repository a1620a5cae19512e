package debugging

import (
	"net/http"
	"testing"

	"tabproof/test/harness"
)

// press does what a button of the dashboard does: stop or resume.
func (b bench) press(t *testing.T, button string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, b.URL+"/api/dashboard/"+button, nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Close = true
	request.Header.Set("Authorization", "Bearer "+b.Key(t))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	_ = response.Body.Close()
}

// stopPutsTheTabBack ends the product, and so runs last.
func (b bench) stopPutsTheTabBack(t *testing.T) {
	b.site.Show(harness.Pages{"/mine": savePage}, nil)
	b.Open(t, b.site.URL+"/mine")
	mine := b.Browser.Find(t, b.site.URL+"/mine")
	const asItWas = `(x => (x.open('GET', '/api/200', false), x.send(), x.status == 200))(new XMLHttpRequest()) &&
		!matchMedia('(prefers-color-scheme: dark)').matches && innerWidth != 393`
	conditions := `{"mocks":[{"request":"/api/200","status":500}],"color_scheme":"dark","device":"phone"}`
	if b.Mode == harness.Pasted {
		conditions = `{"mocks":[{"request":"/api/200","status":500}]}`
	}
	b.setUp(t, conditions)
	if mine.Eval(t, asItWas) != false {
		t.Fatal("the conditions do not hold")
	}
	b.press(t, "stop")
	harness.Until(t, "the tab to be as it was", func() bool { return mine.Eval(t, asItWas) == true })
	b.press(t, "resume")
	b.click(t, "#honest", "Could not save").Want(t, "error/conditions_lifted")
	b.wantWrites(t, 0)

	b.setUp(t, conditions)
	b.click(t, "#honest", "Could not save").Want(t, "pass")
	b.Process.Stop(t)
	harness.Until(t, "the tab to be as it was once tabproof has ended", func() bool { return mine.Eval(t, asItWas) == true })
}

package junit

import (
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestMarshal(t *testing.T) {
	got, err := Marshal("shop", []Case{
		{Name: "ok", Time: 1500 * time.Millisecond, Output: "fine"},
		{Name: `<b>"`, File: "a.json", Failure: "red\x1b[31m", Type: "page_error", Detail: "]]></failure>\x00"},
		{Name: "broken", Class: "other", Error: "no browser"},
		{Name: "notes", Skipped: "no steps"},
	})
	const want = `<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="shop" tests="4" failures="1" errors="1" time="1.500">
  <testsuite name="shop" tests="4" failures="1" errors="1" time="1.500" skipped="1">
    <testcase name="ok" classname="shop" time="1.500">
      <system-out>fine</system-out>
    </testcase>
    <testcase name="&lt;b&gt;&#34;" classname="shop" file="a.json" time="0.000">
      <failure message="red [31m" type="page_error">]]&gt;&lt;/failure&gt; </failure>
    </testcase>
    <testcase name="broken" classname="other" time="0.000">
      <error message="no browser"></error>
    </testcase>
    <testcase name="notes" classname="shop" time="0.000">
      <skipped message="no steps"></skipped>
    </testcase>
  </testsuite>
</testsuites>
`
	if err != nil || string(got) != want {
		t.Errorf("got %v:\n%s", err, got)
	}
}

func TestAttachmentsAreNamedFromGitLabsProjectFolder(t *testing.T) {
	project := t.TempDir()
	t.Chdir(project)
	for _, c := range []struct{ folder, path, want string }{
		{"", "out/a.png", "out/a.png"},
		{project, filepath.Join(project, "out", "a.png"), "out/a.png"},
		{filepath.Dir(project), "out/a.png", filepath.Base(project) + "/out/a.png"},
		{filepath.Join(project, "other"), "out/a.png", "out/a.png"},
	} {
		t.Setenv("CI_PROJECT_DIR", c.folder)
		data, err := Marshal("s", []Case{{Name: "a", Flaky: "step 1", Attachment: c.path}})
		if text := string(data); err != nil || !strings.Contains(text, "[[ATTACHMENT|"+c.want+"]]") || !strings.Contains(text, `<flakyFailure message="step 1"`) {
			t.Errorf("%+v gave %s, %v", c, data, err)
		}
	}
}

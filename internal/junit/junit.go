// Package junit writes the JUnit XML report that CI systems show.
package junit

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"tabproof/internal/jsonfile"
	"tabproof/verify"
)

// Case is one test. It passed unless Failure, Error or Skipped holds a message;
// the first of those that does counts.
type Case struct {
	Name string
	// Class groups cases, and defaults to the suite's name. File is the test's source.
	Class, File string
	Time        time.Duration
	// Failure says that the test ran and did not pass; Error, that it could not run.
	Failure, Error, Skipped string
	// Flaky says how the first try of a test failed, which then passed.
	Flaky string
	// Type is the reason's code, and Detail the evidence, of a failure, an error or that first try.
	Type, Detail string
	// Output is shown whatever the outcome.
	Output string
	// Attachment is the path of a picture, if any.
	Attachment string
}

type totals struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Time     string `xml:"time,attr"`
}

type report struct {
	XMLName xml.Name `xml:"testsuites"`
	totals
	Suite struct {
		totals
		Skipped int        `xml:"skipped,attr"`
		Cases   []testCase `xml:"testcase"`
	} `xml:"testsuite"`
}

type testCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Time    string        `xml:"time,attr"`
	Failure *outcome      `xml:"failure"`
	Error   *outcome      `xml:"error"`
	Skipped *outcome      `xml:"skipped"`
	Flaky   *flakyFailure `xml:"flakyFailure"`
	Output  string        `xml:"system-out,omitempty"`
}

type outcome struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Detail  string `xml:",chardata"`
}

// flakyFailure is Maven Surefire's element. A reader that does not know it sees a test that passed.
type flakyFailure struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Detail  string `xml:"stackTrace"`
}

// attachment is the line by which GitLab and Jenkins find a picture. GitLab takes its path from the
// project's folder, whichever folder the job has changed to, and finds nothing at an absolute one.
func attachment(path string) string {
	if project := os.Getenv("CI_PROJECT_DIR"); project != "" {
		if full, err := filepath.Abs(path); err == nil {
			if inside, err := filepath.Rel(project, full); err == nil && filepath.IsLocal(inside) {
				path = inside
			}
		}
	}
	return "[[ATTACHMENT|" + filepath.ToSlash(path) + "]]"
}

// Marshal returns the report of one suite. Any text is safe to pass: it is
// escaped, and loses its terminal controls.
func Marshal(suite string, cases []Case) ([]byte, error) {
	var r report
	var elapsed time.Duration
	plain := verify.Printable
	for _, c := range cases {
		if c.Attachment != "" {
			c.Output = strings.TrimSpace(c.Output + "\n" + attachment(c.Attachment))
		}
		t := testCase{Name: plain(c.Name), Class: plain(c.Class), File: plain(c.File), Time: seconds(c.Time), Output: plain(c.Output)}
		if t.Class == "" {
			t.Class = plain(suite)
		}
		switch {
		case c.Failure != "":
			t.Failure = &outcome{plain(c.Failure), plain(c.Type), plain(c.Detail)}
			r.Failures++
		case c.Error != "":
			t.Error = &outcome{plain(c.Error), plain(c.Type), plain(c.Detail)}
			r.Errors++
		case c.Skipped != "":
			t.Skipped = &outcome{Message: plain(c.Skipped)}
			r.Suite.Skipped++
		case c.Flaky != "":
			t.Flaky = &flakyFailure{plain(c.Flaky), plain(c.Type), plain(c.Detail)}
		}
		elapsed += c.Time
		r.Suite.Cases = append(r.Suite.Cases, t)
	}
	r.Name, r.Tests, r.Time = plain(suite), len(cases), seconds(elapsed)
	r.Suite.totals = r.totals
	data, err := xml.MarshalIndent(r, "", "  ")
	return []byte(xml.Header + string(data) + "\n"), err
}

// Write puts the report of one suite at path, making its folder if need be.
func Write(path, suite string, cases []Case) error {
	data, err := Marshal(suite, cases)
	if err == nil {
		err = jsonfile.Write(path, data, 0o644)
	}
	if err != nil {
		return fmt.Errorf("write the JUnit report %s: %w", path, err)
	}
	return nil
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.3f", d.Seconds()) }

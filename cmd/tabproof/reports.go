package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tabproof/internal/jsonfile"
	"tabproof/verify"
)

// checkReportFiles refuses a --junit or an --html that could not be written, so that
// a long run does not end with its report lost. Either may be "".
func checkReportFiles(junitFile, htmlFile string) error {
	if junitFile != "" && filepath.Clean(junitFile) == filepath.Clean(htmlFile) {
		return verify.Errorf(verify.BadArgument, "--junit and --html are both %s; give each a file of its own", junitFile)
	}
	for _, report := range []struct{ flag, path, example string }{{"--junit", junitFile, "out/report.xml"}, {"--html", htmlFile, "out/report.html"}} {
		if report.path == "" {
			continue
		}
		if err := jsonfile.Writable(report.path); err != nil {
			return verify.Errorf(verify.BadArgument, "%s %s cannot be written: %v; give a file, such as %s", report.flag, report.path, err, report.example)
		}
		// "tabproof run --html flows/*.json" gives the first flow as the report's file.
		if _, err := os.Stat(report.path); err == nil && slices.Contains([]string{".json", ".csv", ".tsv"}, strings.ToLower(filepath.Ext(report.path))) {
			return verify.Errorf(verify.BadArgument, "%s would write over %s; it takes the report's file, such as %s", report.flag, report.path, report.example)
		}
	}
	return nil
}

package main

import (
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestBadFlagsNameTheirCause(t *testing.T) {
	for args, want := range map[string]string{
		"django":           "name applications with -apps",
		"-modes extension": "-modes takes",
		"-modes=":          "-modes takes",
		"-checks all":      "-checks takes",
		"-faults 500,404":  `no fault "404"`,
		"-scenes (":        "-scenes: ",
		"-p 0":             "-p takes",
	} {
		if _, err := parseFlags(strings.Fields(args)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}

func TestFaultsAreChosenByName(t *testing.T) {
	for list, want := range map[string][]fault{"all": allFaults, "none": nil, "500,swallowed": {status500, swallowed}} {
		if o, err := parseFlags([]string{"-faults", list}); err != nil || !slices.Equal(o.faults, want) {
			t.Errorf("%s: got %+v, %v, want %v", list, o, err, want)
		}
	}
}

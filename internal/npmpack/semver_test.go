package main

import (
	"regexp"
	"testing"

	"pgregory.net/rapid"
)

func TestSemver(t *testing.T) {
	for described, want := range map[string]string{
		"v1.2.3": "1.2.3", "1.2": "1.2.0", "v2026.01.05": "2026.1.5", "v1.2.3-rc.1": "1.2.3-rc.1",
		"v1.2.3-4-gabc1234": "1.2.4-4.gabc1234", "v1.2.3-dirty": "1.2.4-dirty", "v1.2.3-rc.1-4-gabc1234": "1.2.3-rc.1.4.gabc1234",
		"abc1234-dirty": "0.0.0-abc1234.dirty", "0123456": "0.0.0-g0123456", "1234567": "0.0.0-1234567", "release/α_1": "0.0.0-release.1",
	} {
		if got := semver(described); got != want {
			t.Errorf("%s: got %s, want %s", described, got, want)
		}
	}
}

func TestAnyDescriptionGivesAValidVersion(t *testing.T) {
	const number = `(0|[1-9]\d*)`
	const part = `(` + number + `|\d*[A-Za-z][0-9A-Za-z]*)`
	valid := regexp.MustCompile(`^` + number + `(\.` + number + `){2}(-` + part + `(\.` + part + `)*)?$`)
	rapid.Check(t, func(t *rapid.T) {
		described := rapid.OneOf(rapid.String(), rapid.StringMatching(`v?[0-9.]{0,30}[-+._/a0-9]{0,300}`)).Draw(t, "described")
		if got := semver(described); !valid.MatchString(got) || len(got) > 200 {
			t.Fatalf("got %q", got)
		}
	})
}

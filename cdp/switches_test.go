package cdp

import (
	"slices"
	"strings"
	"testing"
)

func TestOnlyRootLosesTheSandbox(t *testing.T) {
	for _, root := range []bool{false, true} {
		if got := slices.Contains(flags(Options{}, "profile", root), "--no-sandbox"); got != root {
			t.Errorf("root is %v, and --no-sandbox is %v", root, got)
		}
	}
}

func TestAPersonsListsAreJoinedToOurs(t *testing.T) {
	all := flags(Options{Args: []string{"--disable-features=A,B", "--enable-features=C", "--enable-features=D", "--window-size=1,2"}}, "profile", false)
	disabled := slices.DeleteFunc(slices.Clone(all), func(s string) bool { return !strings.HasPrefix(s, "--disable-features=") })
	if len(disabled) != 1 || !strings.Contains(disabled[0], "RenderDocument") || !strings.HasSuffix(disabled[0], ",A,B") {
		t.Errorf("got %q", disabled)
	}
	if last := all[len(all)-2:]; !slices.Equal(last, []string{"--enable-features=C,D", "--window-size=1,2"}) {
		t.Errorf("the last switches are %q", last)
	}
}

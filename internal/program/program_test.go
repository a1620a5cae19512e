package program

import (
	"errors"
	"testing"

	"tabproof/verify"
)

func TestAnActionThatTheDesktopLacksIsNeverAClick(t *testing.T) {
	for _, action := range []string{"tap", verify.ActionHover, verify.ActionDrag} {
		w := &watch{program: &Program{}, plan: &verify.Plan{Action: action}}
		_, chosen := w.choose(t.Context(), nil)
		for _, err := range []error{w.program.Supports(w.plan), chosen} {
			if known, ok := errors.AsType[*verify.Error](err); !ok || known.Reason != verify.Unsupported {
				t.Errorf("%s: got %v, want %s", action, err, verify.Unsupported)
			}
		}
	}
}

package application

import (
	"strings"
	"testing"
)

func TestAMissingMicromambaIsNamed(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	err := Recipe{Name: "shop", Conda: []string{"django"}}.Install(t.Context(), ".", t.TempDir())
	if err == nil || !strings.Contains(err.Error(), "shop needs django from conda-forge, and micromamba is not on PATH") {
		t.Errorf("got %v", err)
	}
}

package trace

import (
	"bytes"
	"errors"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tabproof/verify"
)

const (
	sampleDir = "testdata/format1"
	sampleID  = "20260314-092653-k3vq"
)

// storeWith returns a store whose one run, sampleID, holds steps.
func storeWith(t *testing.T, steps []byte) *Store {
	t.Helper()
	dir := t.TempDir()
	if err := errors.Join(os.Mkdir(filepath.Join(dir, sampleID), 0o700),
		os.WriteFile(filepath.Join(dir, sampleID, stepsFile), steps, 0o600)); err != nil {
		t.Fatal(err)
	}
	return NewStore(dir)
}

func TestFormat1StillOpens(t *testing.T) {
	store := NewStore(sampleDir)
	run, err := store.Read(sampleID)
	if err != nil {
		t.Fatal(err)
	}
	if run.Command != "run" || run.Pass != 2 || run.Fail != 1 || run.Damaged != 0 || run.URL != "http://localhost:3000/cart" {
		t.Errorf("summary = %+v", run.Summary)
	}
	last := run.Entries[2]
	if last.Name != "Pay" || last.Result.Checks[0].Actual != "Could not pay" || last.Result.Requests[0].Status != 500 ||
		last.Result.Console[0].Message != "payment failed" || last.Result.Cost.ElapsedMS != 262 {
		t.Errorf("last step = %+v", last)
	}
	picture, err := store.Screenshot(last.Run, last.Screenshot)
	if err == nil {
		_, err = png.Decode(bytes.NewReader(picture))
	}
	if err != nil {
		t.Errorf("screenshot: %v", err)
	}
}

func TestATraceCutAtAnyByteOpens(t *testing.T) {
	whole, err := os.ReadFile(filepath.Join(sampleDir, sampleID, stepsFile))
	if err != nil {
		t.Fatal(err)
	}
	store := storeWith(t, nil)
	for size := range whole {
		if err := os.WriteFile(filepath.Join(store.dir, sampleID, stepsFile), whole[:size], 0o600); err != nil {
			t.Fatal(err)
		}
		want := max(0, bytes.Count(whole[:size+1], []byte("\n"))-1)
		if run, err := store.Read(sampleID); err != nil || len(run.Entries) != want {
			t.Fatalf("cut at %d: %d steps, %v; want %d", size, len(run.Entries), err, want)
		}
	}
}

func TestALaterFormatIsRefusedAndLeftAlone(t *testing.T) {
	store := storeWith(t, []byte(`{"format":2,"started":17}`+"\n"+strings.Repeat("x", 1000)))
	if _, err := store.Read(sampleID); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("Read = %v, want advice to upgrade", err)
	}
	store.prune(100)
	if runs := list(t, store); len(runs) != 1 || !strings.Contains(runs[0].Problem, "format 2") {
		t.Errorf("runs = %+v", runs)
	}
}

func TestOnlyTraceNamesAreRead(t *testing.T) {
	store := NewStore(sampleDir)
	_, missing := store.Read("20260101-000000-aaaa")
	_, outside := store.Read("../format1/" + sampleID)
	_, notAPicture := store.Screenshot(sampleID, stepsFile)
	for _, err := range []error{missing, outside, notAPicture} {
		if refusal, ok := errors.AsType[*verify.Error](err); !ok || refusal.Reason != NotFound {
			t.Errorf("got %v, want %s", err, NotFound)
		}
	}
}

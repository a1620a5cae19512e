package trace

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"tabproof/internal/step"
	"tabproof/verify"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// plainTab is a tab with no Screenshot method, as a desktop program is.
type plainTab struct{ step.Tab }

func (plainTab) ID() string { return "t1" }

// cameraTab gives png once gate, if it has one, is closed.
type cameraTab struct {
	plainTab
	png  []byte
	gate chan struct{}
}

func (c cameraTab) Screenshot(ctx context.Context, _ string, _ bool) ([]byte, error) {
	if c.gate != nil {
		select {
		case <-c.gate:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return c.png, nil
}

func click(tab step.Tab, verdict verify.Verdict) step.Record {
	return step.Record{
		At: time.Now(), Tab: tab, URL: "http://localhost:3000/cart", Options: step.Options{Source: "tool"},
		Step:   verify.Step{Action: "click", Target: "#pay"},
		Result: verify.Result{Verdict: verdict, Reason: "expected", Acted: true, Tab: "t1"},
	}
}

func fill(tab step.Tab, value string, password, acted bool) step.Record {
	record := click(tab, verify.Pass)
	record.Step = verify.Step{Action: "fill", Target: "#field", Value: &value}
	record.Subject.Password, record.Result.Acted = password, acted
	return record
}

func start(t *testing.T, options Options) *Recorder {
	t.Helper()
	if options.Dir == "" {
		options.Dir = filepath.Join(t.TempDir(), "traces")
	}
	r := New(options)
	t.Cleanup(func() { _ = r.Close() })
	return r
}

// awaitStep waits until step n has been written.
func awaitStep(t *testing.T, r *Recorder, n int) {
	t.Helper()
	for deadline := time.After(time.Minute); ; {
		entries, _, changed := r.Recent(0)
		if len(entries) > 0 && entries[len(entries)-1].N >= n {
			return
		}
		select {
		case <-changed:
		case <-deadline:
			t.Fatalf("step %d was never written", n)
		}
	}
}

func list(t *testing.T, store *Store) []Summary {
	t.Helper()
	runs, err := store.List()
	if err != nil {
		t.Fatal(err)
	}
	return runs
}

// onlyRun closes the recorder and reads the one run that it wrote.
func onlyRun(t *testing.T, r *Recorder) Run {
	t.Helper()
	if err := r.Close(); err != nil {
		t.Fatal(err)
	}
	runs := list(t, r.Store())
	if len(runs) != 1 {
		t.Fatalf("got %d runs, want 1", len(runs))
	}
	run, err := r.Store().Read(runs[0].ID)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func TestOnlyStepsThatDidNotPassGetAScreenshot(t *testing.T) {
	r, tab := start(t, Options{Command: "mcp"}), cameraTab{png: []byte("png")}
	for _, verdict := range []verify.Verdict{verify.Pass, verify.Fail, verify.Ambiguous} {
		r.Record(click(tab, verdict))
		r.AwaitScreenshots(t.Context(), "t1")
	}
	r.Record(click(plainTab{}, verify.Fail))
	run := onlyRun(t, r)
	if run.Command != "mcp" || run.Pass != 1 || run.Fail != 2 || run.Ambiguous != 1 || run.Live {
		t.Errorf("summary = %+v", run.Summary)
	}
	recent, _, _ := r.Recent(0)
	for i, want := range []string{"", "2.png", "3.png", ""} {
		if run.Entries[i].Screenshot != want || recent[i].Screenshot != want {
			t.Errorf("step %d has %q on disk and %q in memory, want %q", i+1, run.Entries[i].Screenshot, recent[i].Screenshot, want)
		}
	}
	if png, err := r.Store().Screenshot(run.ID, "2.png"); err != nil || string(png) != "png" {
		t.Errorf("screenshot = %q, %v", png, err)
	}
}

func TestASlowScreenshotHoldsUpNoStep(t *testing.T) {
	r, tab := start(t, Options{}), cameraTab{png: []byte("png"), gate: make(chan struct{})}
	for range maxShotsPerTab + 1 {
		r.Record(click(tab, verify.Fail))
	}
	awaitStep(t, r, maxShotsPerTab+1)
	close(tab.gate)
	run := onlyRun(t, r)
	if got := run.Entries[0].Screenshot; got != "1-late.png" {
		t.Errorf("a screenshot that other steps overtook is %q, want it marked late", got)
	}
	if last := run.Entries[maxShotsPerTab]; last.Screenshot != "" || last.NoScreenshot == "" {
		t.Errorf("the step past the bound = %+v, want a reason and no screenshot", last)
	}
}

func TestCloseGivesUpOnAFrozenTab(t *testing.T) {
	t.Parallel()
	r := start(t, Options{})
	r.Record(click(cameraTab{gate: make(chan struct{})}, verify.Fail))
	if run := onlyRun(t, r); run.Steps != 1 || run.Entries[0].Screenshot != "" {
		t.Errorf("run = %+v", run)
	}
	r.Record(click(plainTab{}, verify.Pass)) // a step that ends during shutdown is harmless
}

func TestSecretsStayOutOfTheFiles(t *testing.T) {
	r, tab := start(t, Options{}), cameraTab{png: []byte("png")}
	open := click(tab, verify.Pass)
	open.URL = "http://ada:hunter2@localhost/a?token=hunter2"
	open.Step = verify.Step{Action: "open", Value: new("http://localhost/b?token=hunter2#hunter2")}
	r.Record(open)
	r.Record(fill(tab, "***", true, true))
	r.Record(fill(tab, "***", false, false))
	r.Record(fill(tab, "Ada", false, true))
	r.Record(click(tab, verify.Fail))
	r.AwaitScreenshots(t.Context(), "t1")
	r.Record(fill(tab, "${CARD}", false, true))
	r.Record(click(tab, verify.Fail))
	run := onlyRun(t, r)
	text, err := os.ReadFile(filepath.Join(r.options.Dir, run.ID, stepsFile))
	if err != nil || bytes.Contains(text, []byte("hunter2")) || !bytes.Contains(text, []byte(`"Ada"`)) {
		t.Errorf("trace = %s, %v", text, err)
	}
	if run.Entries[4].Screenshot == "" {
		t.Error("a password, which its field hides, stopped the screenshots")
	}
	if last := run.Entries[6]; last.Screenshot != "" || !strings.Contains(last.NoScreenshot, "secret") {
		t.Errorf("a tab that shows a secret was photographed: %+v", last)
	}
}

func TestTheOffSwitchKeepsOnlyTheRecentList(t *testing.T) {
	var on atomic.Bool
	r := start(t, Options{Enabled: on.Load})
	r.Record(click(cameraTab{png: []byte("png")}, verify.Fail))
	awaitStep(t, r, 1)
	if _, err := os.Stat(r.options.Dir); err == nil {
		t.Error("the folder was made while traces were off")
	}
	on.Store(true)
	r.Record(click(plainTab{}, verify.Pass))
	if run := onlyRun(t, r); run.Steps != 1 || run.Entries[0].N != 2 {
		t.Errorf("run = %+v, want only step 2", run)
	}
}

func TestRecentGivesOnlyWhatIsNew(t *testing.T) {
	r := start(t, Options{})
	r.Record(click(plainTab{}, verify.Pass))
	awaitStep(t, r, 1)
	_, cursor, changed := r.Recent(0)
	r.Record(click(plainTab{}, verify.Pass))
	<-changed
	if entries, _, _ := r.Recent(cursor); len(entries) != 1 || entries[0].N != 2 {
		t.Errorf("entries = %+v, want step 2", entries)
	}
}

func TestMemoryIsFlatOverTenThousandSteps(t *testing.T) {
	r, n := start(t, Options{}), 0
	heapAfter := func(steps int) int64 {
		for range steps {
			n++
			record := click(plainTab{}, verify.Pass)
			record.Result.Tab, record.Result.Hint = fmt.Sprint("t", n), strings.Repeat("x", 1000)
			if r.Record(record); n%1000 == 0 {
				awaitStep(t, r, n)
			}
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	if warm, end := heapAfter(1000), heapAfter(10_000); end-warm > 500<<10 {
		t.Errorf("the heap grew by %d bytes", end-warm)
	}
	if entries, _, _ := r.Recent(0); len(entries) != maxRecent {
		t.Errorf("%d recent steps, want %d", len(entries), maxRecent)
	}
	total := 0
	for _, run := range list(t, r.Store()) {
		total += run.Steps
	}
	if total != n {
		t.Errorf("%d steps on disk, want %d", total, n)
	}
}

func TestTotalSizeIsBoundedAndLiveRunsAreSpared(t *testing.T) {
	const bound = 200_000
	idle := start(t, Options{MaxBytes: bound})
	idle.Record(click(plainTab{}, verify.Pass))
	awaitStep(t, idle, 1)
	busy, tab := start(t, Options{Dir: idle.options.Dir, MaxBytes: bound}), cameraTab{png: make([]byte, 4000)}
	for range 300 {
		busy.Record(click(tab, verify.Fail))
		busy.AwaitScreenshots(t.Context(), "t1")
	}
	if err := busy.Close(); err != nil {
		t.Fatal(err)
	}
	var size int64
	runs := list(t, busy.Store())
	for _, run := range runs {
		size += run.Bytes
	}
	if size > bound || size < bound/2 {
		t.Errorf("traces take %d bytes, want a little under %d", size, bound)
	}
	if oldest := runs[len(runs)-1]; !oldest.Live || oldest.Pass != 1 {
		t.Errorf("the oldest run is %+v, want the idle recorder's", oldest)
	}
	recent, _, _ := busy.Recent(0)
	if newest, err := busy.Store().Read(recent[len(recent)-1].Run); err != nil || newest.Continues == "" {
		t.Errorf("the newest run = %+v, %v", newest.Summary, err)
	}
}

func TestADeletedRunIsStartedAgain(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not delete open files")
	}
	r := start(t, Options{})
	r.Record(click(plainTab{}, verify.Pass))
	awaitStep(t, r, 1)
	if err := os.RemoveAll(r.options.Dir); err != nil {
		t.Fatal(err)
	}
	r.Record(click(plainTab{}, verify.Pass))
	if run := onlyRun(t, r); run.Steps != 1 || run.Entries[0].N != 2 {
		t.Errorf("run = %+v, want step 2", run)
	}
}

func TestABrokenFolderIsReportedAndLosesNoRecentStep(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	r := start(t, Options{Dir: file})
	r.Record(click(cameraTab{png: []byte("png")}, verify.Fail))
	awaitStep(t, r, 1)
	if err := r.Close(); err == nil || !strings.Contains(err.Error(), file) {
		t.Errorf("Close = %v, want an error that names the folder", err)
	}
}

func BenchmarkRecord(b *testing.B) {
	r, record := New(Options{Dir: b.TempDir()}), click(plainTab{}, verify.Pass)
	for b.Loop() {
		r.Record(record)
	}
	if err := r.Close(); err != nil {
		b.Fatal(err)
	}
}

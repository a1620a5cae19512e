package harness

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

// BinaryVariable names the environment variable that can hold the path of a
// prebuilt binary, which is then tested in place of a fresh build.
const BinaryVariable = "TEST_BINARY"

var built struct {
	once sync.Once
	path string
	err  error
}

// Binary returns the path of tabproof, which has the race detector if this
// program has it. Every package's tests share one build.
func Binary(t TB) string {
	t.Helper()
	root, dir := Root(t), BuildDir(t)
	built.once.Do(func() {
		if path := os.Getenv(BinaryVariable); path != "" {
			built.path, built.err = filepath.Abs(path)
		} else if built.err = listSources(root); built.err == nil {
			built.path, built.err = build(dir)
		}
	})
	check(t, "build tabproof", built.err)
	return built.path
}

// BuildDir returns test/.build, which keeps what is slow to make from one run to the next.
func BuildDir(t TB) string {
	t.Helper()
	dir := filepath.Join(Root(t), "test", ".build")
	check(t, "make a folder", os.MkdirAll(dir, 0o700))
	return dir
}

// build brings the binary in dir up to date. Go leaves a current one alone, so
// only the first package of a run pays for it.
func build(dir string) (path string, err error) {
	path, args := filepath.Join(dir, "plain", "tabproof"), []string{"build", "-buildvcs=false"}
	if Race() {
		path, args = filepath.Join(dir, "race", "tabproof"), append(args, "-race")
	}
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	// Without the lock, one package could start the file while another is writing it.
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	if out, err := exec.CommandContext(context.Background(), "go", append(args, "-o", path, "tabproof/cmd/tabproof")...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return path, nil
}

// listSources reads each folder of the product, for the sake of Go's test cache.
// That repeats an old result until a file or folder that the test read has
// changed, and it cannot see what `go build` reads. Without this, `go test` would
// answer "ok (cached)" after an edit to the product.
func listSources(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || path == root {
			return err
		}
		if name := entry.Name(); name == "node_modules" || strings.HasPrefix(name, ".") || path == filepath.Join(root, "test") {
			return fs.SkipDir
		}
		return nil
	})
}

// Race reports whether this program was built with the race detector.
func Race() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// Main runs the tests of a package.
//
// Deprecated: call run itself. The build is kept for the next package, so there is nothing to remove.
func Main(run func() int) int { return run() }

// Root returns the top folder of the repository.
func Root(t TB) string {
	t.Helper()
	dir, err := os.Getwd()
	check(t, "find the repository", err)
	for {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			t.Fatalf("no go.mod above the working directory: run this inside the repository")
		}
		dir = filepath.Dir(dir)
	}
}

package harness

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
)

// BinaryVariable names the environment variable that can hold the path of a
// prebuilt binary, which is then tested in place of a fresh build.
const BinaryVariable = "TEST_BINARY"

// buildDir is set by build, and removed by Main.
var buildDir string

var build = sync.OnceValues(func() (path string, err error) {
	if path := os.Getenv(BinaryVariable); path != "" {
		return filepath.Abs(path)
	}
	if buildDir, err = os.MkdirTemp("", "tabproof-build-"); err != nil {
		return "", err
	}
	path = filepath.Join(buildDir, "tabproof")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	args := []string{"build", "-buildvcs=false", "-o", path}
	if Race() {
		args = append(args, "-race")
	}
	if out, err := exec.CommandContext(context.Background(), "go", append(args, "tabproof/cmd/tabproof")...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return path, nil
})

// Binary returns the path of tabproof. The first call builds it, with the race
// detector if this program has it.
func Binary(t TB) string {
	t.Helper()
	path, err := build()
	check(t, "build tabproof", err)
	return path
}

// Race reports whether this program was built with the race detector.
func Race() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// Main runs the tests of a package that uses Binary, and then removes the build.
func Main(run func() int) int {
	defer func() { _ = os.RemoveAll(buildDir) }()
	return run()
}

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

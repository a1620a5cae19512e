// Command npmpack makes the npm packages of a release from its binaries, for `make dist`: one for
// each system, and a launcher that has them all as optional dependencies, of which npm installs
// the one that fits. It runs at the top of the repository, and needs no Node.
//
//	go run ./internal/npmpack VERSION FOLDER linux/amd64=BINARY...
package main

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evanw/esbuild/pkg/api"

	"tabproof/internal/jsonfile"
)

//go:embed launcher.ts
var launcherSource string

// nodeNames has Node's names for systems and processors, where they differ from Go's.
var nodeNames = map[string]string{"windows": "win32", "amd64": "x64", "386": "ia32"}

// manifest is a package.json.
type manifest struct {
	Name        string            `json:"name"`
	Version     string            `json:"version"`
	Description string            `json:"description"`
	License     string            `json:"license"`
	Bin         map[string]string `json:"bin,omitempty"`
	Engines     map[string]string `json:"engines,omitempty"`
	Optional    map[string]string `json:"optionalDependencies,omitempty"`
	OS          []string          `json:"os,omitempty"`
	CPU         []string          `json:"cpu,omitempty"`
	// Unplugged has Yarn unpack the package, since a program cannot be run from inside its zip file.
	Unplugged bool `json:"preferUnplugged,omitempty"`
}

func main() {
	if len(os.Args) < 4 {
		fmt.Fprintln(os.Stderr, "usage: npmpack VERSION FOLDER OS/ARCH=BINARY...")
		os.Exit(2)
	}
	if err := packAll(semver(os.Args[1]), os.Args[2], os.Args[3:]); err != nil {
		fmt.Fprintln(os.Stderr, "npmpack:", err)
		os.Exit(1)
	}
}

func packAll(version, folder string, binaries []string) error {
	systems := map[string]string{}
	for _, binary := range binaries {
		name, err := packBinary(version, folder, binary)
		if err != nil {
			return err
		}
		systems[name] = version
	}
	launcher := api.Transform(launcherSource, api.TransformOptions{Loader: api.LoaderTS, Format: api.FormatCommonJS,
		Platform: api.PlatformNode, Target: api.ES2020, Banner: "#!/usr/bin/env node"})
	if len(launcher.Errors) > 0 {
		return fmt.Errorf("compile the launcher: %s", launcher.Errors[0].Text)
	}
	readme, err := os.ReadFile("README.md")
	if err != nil {
		return err
	}
	const command = "bin/tabproof.js"
	return pack(folder, manifest{
		Name: "tabproof", Version: version, Description: "Browser actions for AI agents that say whether they worked",
		Bin: map[string]string{"tabproof": command}, Engines: map[string]string{"node": ">=18"}, Optional: systems,
	}, map[string][]byte{command: launcher.Code, "README.md": readme})
}

// packBinary packs one OS/ARCH=BINARY, and returns the package's name.
func packBinary(version, folder, given string) (name string, err error) {
	system, path, _ := strings.Cut(given, "=")
	goos, goarch, _ := strings.Cut(system, "/")
	if goos == "" || goarch == "" || path == "" {
		return "", fmt.Errorf("%q is not like linux/amd64=BINARY", given)
	}
	binary, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	platform, cpu, file := cmp.Or(nodeNames[goos], goos), cmp.Or(nodeNames[goarch], goarch), "bin/tabproof"
	if goos == "windows" {
		file += ".exe"
	}
	name = "@tabproof/" + platform + "-" + cpu
	return name, pack(folder, manifest{
		Name: name, Version: version, Description: "The tabproof binary for " + system,
		OS: []string{platform}, CPU: []string{cpu}, Unplugged: true,
	}, map[string][]byte{file: binary})
}

// pack writes a package under the name that `npm pack` would give it. What is in bin/ is executable.
func pack(folder string, m manifest, files map[string][]byte) (err error) {
	m.License = "MIT"
	if files["package.json"], err = jsonfile.Marshal(m); err != nil {
		return err
	}
	if files["LICENSE"], err = os.ReadFile("LICENSE"); err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return err
	}
	out, err := os.Create(filepath.Join(folder, strings.NewReplacer("@", "", "/", "-").Replace(m.Name)+"-"+m.Version+".tgz"))
	if err != nil {
		return err
	}
	zipped := gzip.NewWriter(out)
	archive := tar.NewWriter(zipped)
	defer func() { err = errors.Join(err, archive.Close(), zipped.Close(), out.Close()) }()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header := &tar.Header{Name: "package/" + name, Mode: 0o644, Size: int64(len(files[name]))}
		if strings.HasPrefix(name, "bin/") {
			header.Mode = 0o755
		}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(files[name]); err != nil {
			return err
		}
	}
	return nil
}

// Package application installs and runs the real applications of test/field/apps,
// for the field trials and the benchmark.
package application

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Recipe is the part of an application's file that says how to run it. docs/contributing.md explains the fields.
type Recipe struct {
	Name string `toml:"-"`

	Debian, Conda []string
	Start         string
}

// Install gets what is missing of the application's packages, and says so first.
// Those of conda-forge go into prefix. root is the project's folder.
func (a Recipe) Install(ctx context.Context, root, prefix string) error {
	var needs []string
	for _, name := range a.Debian {
		needs = append(needs, "deb:"+name)
	}
	if len(needs) > 0 {
		if err := runAloud(ctx, filepath.Join(root, ".ci", "setup"), needs...); err != nil {
			return fmt.Errorf("install the Debian packages of %s: %w", a.Name, err)
		}
	}
	if _, err := os.Stat(filepath.Join(prefix, "bin")); err == nil || len(a.Conda) == 0 {
		return nil
	}
	packages := strings.Join(a.Conda, " ")
	if _, err := exec.LookPath("micromamba"); err != nil {
		return fmt.Errorf("%s needs %s from conda-forge, and micromamba is not on PATH: "+
			"install micromamba, or leave it out with -apps or -rows", a.Name, packages)
	}
	fmt.Printf("setup: installing from conda-forge into %s: %s\n", prefix, packages)
	args := append([]string{"create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}, a.Conda...)
	if err := runAloud(ctx, "micromamba", args...); err != nil {
		_ = os.RemoveAll(filepath.Join(prefix, "bin")) // Else the next run would take half an install for a whole one.
		return fmt.Errorf("install %s: %w", packages, err)
	}
	return nil
}

func runAloud(ctx context.Context, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}

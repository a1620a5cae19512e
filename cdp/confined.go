package cdp

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// This file deals with browsers that the system confines to some folders: snaps and Flatpaks.

// maxScriptBytes is how much of a program is read to tell whether it is a script that starts a snap.
const maxScriptBytes = 16 << 10

var (
	snapProgram = regexp.MustCompile(`/snap/bin/([\w-]+)$`)
	// Ubuntu's chromium-browser is a script that ends with: exec /snap/bin/chromium "$@"
	snapScript     = regexp.MustCompile(`(?ms)\A#!.*^\s*exec\s+\S*/snap/bin/([\w-]+)\s`)
	flatpakProgram = regexp.MustCompile(`/flatpak/exports/bin/([\w.-]+)$`)
)

// packageName returns what pattern captures in a program's path, or in that of the link's target.
// Only one link is followed, since /snap/bin/chromium itself leads on to /usr/bin/snap.
func packageName(pattern *regexp.Regexp, program string) string {
	target, _ := os.Readlink(program)
	for _, path := range []string{program, target} {
		if found := pattern.FindStringSubmatch(path); found != nil {
			return found[1]
		}
	}
	return ""
}

// snapName is the snap that a program starts, or empty.
func snapName(program string) string {
	if name := packageName(snapProgram, program); name != "" {
		return name
	}
	file, err := os.Open(program)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	start, _ := io.ReadAll(io.LimitReader(file, maxScriptBytes))
	if found := snapScript.FindSubmatch(start); found != nil {
		return string(found[1])
	}
	return ""
}

// fitToSnap moves the folders that a snap cannot use into its own, and returns where temporary
// profiles go. A snap writes only under the user's folder, less its dot folders such as
// ~/.config, and it has a /tmp of its own.
func fitToSnap(options *Options) (temporary string) {
	name := snapName(options.Path)
	user, err := os.UserHomeDir()
	if name == "" || err != nil {
		return os.TempDir()
	}
	// The dot keeps the logins out of an agent's reach, since nothing under a dot folder can be uploaded.
	own := filepath.Join(user, "snap", name, "common", ".tabproof")
	for _, folder := range []*string{&options.Profile, &options.Downloads} {
		whole, err := filepath.Abs(*folder)
		if *folder == "" || err != nil {
			continue
		}
		if below, _ := filepath.Rel(user, whole); strings.HasPrefix(below, ".") { // Also ../tmp
			// The hash keeps two homes from sharing their logins.
			hash := sha256.Sum256([]byte(whole))
			*folder = filepath.Join(own, fmt.Sprintf("%s-%x", filepath.Base(whole), hash[:4]))
		}
	}
	return own
}

// command is the program to run and its arguments. A Flatpak is granted our two folders for this run.
func command(options Options, profile string) (program string, arguments []string) {
	arguments = flags(options, profile, os.Geteuid() == 0)
	id := packageName(flatpakProgram, options.Path)
	if id == "" {
		return options.Path, arguments
	}
	return "flatpak", append([]string{"run", "--filesystem=" + profile, "--filesystem=" + options.Downloads + ":create", id}, arguments...)
}

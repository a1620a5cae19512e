package cdp

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"tabproof/verify"
)

// Installed lists the Chrome, Chromium and Edge programs found, best first.
func Installed() []string {
	var found []string
	seen := map[string]bool{}
	for _, candidate := range candidates(runtime.GOOS, os.Getenv) {
		path, err := exec.LookPath(candidate)
		if err != nil {
			continue
		}
		if program, err := filepath.EvalSymlinks(path); err == nil && !seen[program] {
			seen[program] = true
			found = append(found, path)
		}
	}
	return found
}

func candidates(system string, getenv func(string) string) (paths []string) {
	switch system {
	case "darwin":
		for _, name := range []string{"Google Chrome", "Chromium", "Microsoft Edge", "Google Chrome Beta", "Google Chrome Canary"} {
			program := "/Applications/" + name + ".app/Contents/MacOS/" + name
			paths = append(paths, program, getenv("HOME")+program)
		}
		return append(paths, "chromium")
	case "windows":
		for _, program := range []string{`Google\Chrome\Application\chrome.exe`, `Chromium\Application\chrome.exe`, `Microsoft\Edge\Application\msedge.exe`} {
			for _, root := range []string{"ProgramFiles", "ProgramFiles(x86)", "LocalAppData"} {
				if folder := getenv(root); folder != "" {
					paths = append(paths, folder+`\`+program)
				}
			}
		}
		return append(paths, "chrome.exe", "msedge.exe")
	}
	// An MCP client may start us with a bare PATH, hence the whole paths.
	paths = []string{
		"google-chrome-stable", "google-chrome", "/opt/google/chrome/chrome",
		"chromium", "chromium-browser", "/usr/bin/chromium", "/usr/bin/chromium-browser", "/snap/bin/chromium",
		"microsoft-edge-stable", "microsoft-edge", "/opt/microsoft/msedge/msedge",
		"google-chrome-beta", "google-chrome-unstable",
	}
	for _, id := range []string{"com.google.Chrome", "org.chromium.Chromium", "com.microsoft.Edge"} {
		for _, root := range []string{cmp.Or(getenv("XDG_DATA_HOME"), getenv("HOME")+"/.local/share"), "/var/lib"} {
			paths = append(paths, root+"/flatpak/exports/bin/"+id)
		}
	}
	return paths
}

// locate returns the program that the caller named, or else the best installed.
func locate(named string) (string, error) {
	if named != "" {
		path, err := exec.LookPath(named)
		if err != nil {
			return "", verify.Errorf(browserMissing, "--chrome names no program that can be run (%v); correct it, or leave it out to use an installed browser", err)
		}
		return path, nil
	}
	if found := Installed(); len(found) > 0 {
		return found[0], nil
	}
	return "", verify.Errorf(browserMissing, "no Chrome, Chromium or Edge was found; install one (on Debian: apt install chromium), or name it with --chrome")
}

// HasDisplay reports whether a window could be shown.
func HasDisplay() bool {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return os.Getenv("SSH_CONNECTION") == ""
	}
	return os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != ""
}

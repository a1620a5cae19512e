package launch

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tabproof/test/harness"
)

// script writes a program under the user's folder. In it, `browser` becomes Chromium, and $profile is the profile asked for.
func script(t *testing.T, u *harness.User, name, body string) string {
	t.Helper()
	path := u.Write(t, name, `#!/bin/bash
browser() { exec '`+harness.Chrome(t)+`' '`+harness.LoopbackOnly+`' "$@"; }
for arg; do case $arg in --user-data-dir=*) profile=${arg#*=};; esac; done
`+body+"\n")
	if err := os.Chmod(path, 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

// ordinaryUser has the default home, ~/.config/tabproof, with ~ being Dir.
func ordinaryUser(t *testing.T) *harness.User {
	t.Helper()
	u := harness.NewUser(t, "TABPROOF_HOME=", "XDG_CONFIG_HOME=", "XDG_DATA_HOME=")
	u.Env, u.Home = append(u.Env, "HOME="+u.Dir), filepath.Join(u.Dir, ".config", "tabproof")
	return u
}

func start(t *testing.T, u *harness.User, flags ...string) *harness.Product {
	t.Helper()
	return harness.Start(t, harness.Options{User: u, Flags: flags})
}

func open(t *testing.T, p *harness.Product) harness.Reply {
	t.Helper()
	return p.Call(t, "browser_open", harness.Args{"url": harness.NewSite(t, harness.Pages{"/": `<a href="/report.csv">Report</a>`}).URL})
}

func TestABrowserThatStartsItselfAgain(t *testing.T) {
	u := harness.NewUser(t)
	windows := script(t, u, "edge", `[[ $* == *--do-not-de-elevate* && $* == *--edge-skip-compat-layer-relaunch* ]] || exit 0; browser "$@"`)
	open(t, start(t, u, "--chrome", windows)).Want(t, "pass")

	u = harness.NewUser(t)
	launcher := script(t, u, "launcher", `echo started >> "$0.log"; exit 0`)
	open(t, start(t, u, "--chrome", launcher)).Want(t, "error/browser_failed").Shows(t, "exit status 0", "a launcher")
	if log, _ := os.ReadFile(launcher + ".log"); string(log) != "started\n" {
		t.Errorf("want one launch, got %q", log)
	}
}

func TestAProfileThatAnotherBrowserHolds(t *testing.T) {
	u := harness.NewUser(t)
	harness.StartBrowser(t, "--user-data-dir="+filepath.Join(u.Home, "profile"))
	open(t, start(t, u)).Want(t, "pass").Shows(t, "Another browser holds")
}

// mayNotLock is what Chromium does in a profile that it may not write.
const mayNotLock = `{ echo "Failed to create $profile/SingletonLock: Permission denied (13)" >&2; exit 21; }`

func TestASnapKeepsLoginsAndDownloads(t *testing.T) {
	u := ordinaryUser(t)
	snap := script(t, u, "snap/bin/chromium", `[[ $profile == "$HOME"/[!.]* ]] || `+mayNotLock+`; browser "$@"`)
	u.Env = append(u.Env, "TABPROOF_CHROME="+script(t, u, "chromium-browser", `exec `+snap+` "$@"`))
	own := filepath.Join(u.Dir, "snap", "chromium", "common")

	p := start(t, u, "--files", u.Dir)
	open(t, p).Want(t, "pass").Hides(t, "temporary")
	p.Call(t, "browser_act", `{"action":"click","target":"a"}`).Want(t, "pass").Shows(t, own, "report.csv")
	preferences, _ := filepath.Glob(filepath.Join(own, "*", "profile-*", "Default", "Preferences"))
	if len(preferences) != 1 {
		t.Fatalf("want one profile in %s, got %q", own, preferences)
	}
	p.Call(t, "browser_act", harness.Args{"action": "upload", "target": "a", "files": preferences}).Want(t, "error/file_blocked")

	u.Run(t, "doctor", "--chrome", snap).Want(t, 0, "✓ profile    "+filepath.Dir(filepath.Dir(preferences[0])), "✓ downloads  "+own)
	p.Call(t, "browser_snapshot", nil).Shows(t, "Report")
	if left, _ := filepath.Glob(filepath.Join(own, "*", "*", "tabproof-[pt]*")); len(left) > 0 {
		t.Errorf("doctor left %q", left)
	}
	open(t, start(t, u)).Want(t, "pass").Shows(t, "Another tabproof")
}

func TestAFlatpakIsGrantedItsFolders(t *testing.T) {
	u := ordinaryUser(t)
	exported := script(t, u, ".local/share/flatpak/exports/bin/org.chromium.Chromium", mayNotLock)
	flatpak := script(t, u, "bin/flatpak", `[[ "$1 $2 $3 $4" == "run --filesystem=$profile --filesystem=`+u.Home+`/downloads:create org.chromium.Chromium" ]] || `+
		mayNotLock+`; browser "${@:5}"`)
	u.Env = append(u.Env, "PATH="+filepath.Dir(flatpak)+":"+os.Getenv("PATH"))
	u.Run(t, "doctor", "--chrome", exported).Want(t, 0, "✓ profile    "+u.Home, "✓ downloads")
}

func TestFoldersThatTheBrowserCannotUse(t *testing.T) {
	u := ordinaryUser(t)
	u.Write(t, ".config/tabproof/downloads", "a file is in the way")
	confined := script(t, u, "confined", `[[ $profile == */.config/* ]] && `+mayNotLock+`; browser "$@"`)
	u.Run(t, "doctor", "--chrome", confined).Want(t, 1, "✓ browser", "✗ profile", "logins are not kept", "✗ downloads", "--home")
	open(t, start(t, u, "--chrome", confined)).Want(t, "pass").Shows(t, "may not write", "temporary").Hides(t, "Another")
}

func TestNoUserNamespaces(t *testing.T) {
	u := harness.NewUser(t)
	// Root gets one --no-sandbox unasked, so the script counts them, and plays an ordinary user either way.
	restricted := script(t, u, "restricted", `(( $(printf '%s\n' "$@" | grep -cx -- --no-sandbox) > (UID == 0) )) && browser "$@"
{ echo '[FATAL:zygote_host_impl_linux.cc(128)] No usable sandbox! Unprivileged user namespaces may be disabled.'
for n in 1 2 3 4 5 6; do echo "#$n 0x55d0c0de"; echo "  r$n: 0000000000000000"; done; echo '[end of stack trace]'; } >&2
exit 134`)
	advice := []string{"No usable sandbox!", "--chrome-arg=--no-sandbox", "only sites that you trust"}
	open(t, start(t, u, "--chrome", restricted)).Want(t, "error/browser_failed").Shows(t, advice...)
	u.Run(t, "doctor", "--chrome", restricted).Want(t, 1, advice...)
	u.Run(t, "doctor", "--chrome", restricted, "--chrome-arg=--no-sandbox").Want(t, 0, "✓ browser")
}

func TestAClientThatDropsTheEnvironment(t *testing.T) {
	u := ordinaryUser(t)
	u.Env = append(u.Env, "TABPROOF_HEADLESS=")
	p := start(t, u)
	open(t, p).Want(t, "pass").Shows(t, "no window", "DISPLAY", "XDG_CONFIG_HOME")
	open(t, p).Want(t, "pass").Hides(t, "window")

	u.Env = append(u.Env, "XDG_CONFIG_HOME="+u.Tmp)
	report := u.Run(t, "doctor", "--headless").Want(t, 0, "drop XDG_CONFIG_HOME", "use "+u.Home, "--home "+filepath.Join(u.Tmp, "tabproof"))
	if strings.Contains(report.Stdout, "no window") {
		t.Errorf("--headless did not omit the note:\n%s", report.Stdout)
	}
}

func TestAnOldBrowser(t *testing.T) {
	u := harness.NewUser(t)
	old := script(t, u, "old", `exec 4> >(exec sed -uz 's/"product":"[^"]*"/"product":"Chrome\/119.0.1"/' >&4); browser "$@"`)
	const problem = "Chrome/119.0.1 is older than version 125"
	u.Run(t, "doctor", "--chrome", old).Want(t, 1, "✗ browser", problem)
	open(t, start(t, u, "--chrome", old)).Want(t, "pass").Shows(t, problem)
}

package cdp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// toolbarHeight is about what a window adds to its viewport, in pixels.
const toolbarHeight = 140

var quietFlags = []string{
	// With no window of its own the browser opens only the tabs that we ask
	// for, and outlives the last of them.
	"--no-startup-window",
	"--no-first-run", "--no-default-browser-check", "--disable-search-engine-choice-screen",
	"--hide-crash-restore-bubble", "--disable-default-apps", "--disable-breakpad",
	"--password-store=basic", "--use-mock-keychain", // The system's keyring would ask for a password.

	// No traffic but the pages'.
	"--disable-background-networking", "--disable-component-update", "--disable-sync",
	"--disable-client-side-phishing-detection", "--disable-domain-reliability", "--metrics-recording-only",
	"--disable-component-extensions-with-background-pages", "--disable-field-trial-config",

	// Nothing waits for a tab to be seen, and nothing reloads or prompts by itself.
	"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows",
	"--disable-renderer-backgrounding", "--disable-ipc-flooding-protection", "--allow-pre-commit-input",
	"--disable-smooth-scrolling", "--disable-hang-monitor", "--disable-prompt-on-repost",
	"--disable-auto-reload", "--disable-back-forward-cache",

	"--disable-features=" + strings.Join([]string{
		// It holds a page's tasks until the next frame, which adds 16 ms to every verdict.
		"DeferRendererTasksAfterInput",
		// With it, a dialog that opens while a page is being left cannot be answered.
		"RenderDocument",
		"PaintHolding", "DestroyProfileOnBrowserClose", "HttpsUpgrades",
		"Translate", "MediaRouter", "OptimizationHints", "AutofillServerCommunication", "NetworkTimeServiceQuerying",
		// Parts of the toolbar that each start a renderer.
		"WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "PreloadTopChromeWebUI",
	}, ","),
}

// flags is the browser's command line. root says that it runs as the superuser.
func flags(options Options, profile string, root bool) []string {
	width, height := cmp.Or(options.Width, defaultWidth), cmp.Or(options.Height, defaultHeight)
	all := append([]string{
		"--remote-debugging-pipe", "--user-data-dir=" + profile,
		fmt.Sprintf("--window-size=%d,%d", width, height+toolbarHeight),
		// Without these, the browser on Windows starts a second copy of itself, which lacks our pipes:
		// Chrome in an administrator's terminal, and Edge under a program that sets __COMPAT_LAYER.
		"--do-not-de-elevate", "--edge-skip-compat-layer-relaunch",
	}, quietFlags...)
	if options.Headless {
		// A headless browser may find no mouse, and pages would then hide what hovers.
		all = append(all, "--headless", "--mute-audio",
			"--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4")
	}
	if lacksSharedMemory("/dev/shm") {
		all = append(all, "--disable-dev-shm-usage")
	}
	if root {
		all = append(all, "--no-sandbox") // Chrome refuses to sandbox root.
	}
	for _, arg := range options.Args {
		all = addSwitch(all, arg)
	}
	return all
}

// listSwitches take a list with commas.
var listSwitches = []string{"--disable-features", "--enable-features", "--disable-blink-features", "--enable-blink-features", "--blink-settings"}

// addSwitch appends a switch, or joins its list to an earlier one. Chrome heeds only the last of
// a name, so a person's --disable-features=X would otherwise turn on all that we turn off.
func addSwitch(all []string, arg string) []string {
	name, items, _ := strings.Cut(arg, "=")
	earlier := slices.IndexFunc(all, func(other string) bool { return strings.HasPrefix(other, name+"=") })
	if earlier < 0 || !slices.Contains(listSwitches, name) {
		return append(all, arg)
	}
	all[earlier] += "," + items
	return all
}

package settings

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"tabproof/verify"
)

// Values are the settings at one moment. Paths are absolute, but for a bare
// program name in Chrome.
type Values struct {
	Home string
	Port int
	// Headless has had "auto" decided by whether there is a display.
	Headless bool
	// NoDisplay says that "auto" found no display, so nobody asked for Headless.
	NoDisplay      bool
	Chrome, CDPURL string
	ChromeArgs     []string
	// Proxy is empty or scheme://host:port, and holds no password.
	Proxy             string
	IgnoreHTTPSErrors bool
	Viewport          Size
	Timeout           time.Duration

	AllowEval, RefsOnly, FullURLs bool
	Files, AllowOrigins           []string
	// Confirm is never, risky or always.
	Confirm               string
	Secrets, StorageState string
	IgnoreRequests        []string
	AutoFallback          bool
	Traces, Debug         bool
}

// Size is a viewport in CSS pixels.
type Size struct{ Width, Height int }

func (s Size) String() string { return fmt.Sprintf("%dx%d", s.Width, s.Height) }

// ParseSize parses WxH.
func ParseSize(text string) (Size, error) {
	const least, most = 100, 10_000
	w, h, _ := strings.Cut(strings.ReplaceAll(strings.ToLower(text), "×", "x"), "x")
	width, badWidth := strconv.Atoi(strings.TrimSpace(w))
	height, badHeight := strconv.Atoi(strings.TrimSpace(h))
	if badWidth != nil || badHeight != nil || min(width, height) < least || max(width, height) > most {
		return Size{}, fmt.Errorf("give WIDTHxHEIGHT, each from %d to %d, such as 1280x800", least, most)
	}
	return Size{width, height}, nil
}

// setting says how one setting is read. Its name is that of its flag.
type setting struct {
	name, fallback string
	// separator splits the variable of a setting that is a list.
	separator string
	// split, if set, does so in its place, for items that may hold the separator.
	split func(text string) []string
	// address says that the value may hold a password, which an error must not repeat.
	address bool
	// apply is called for the value, or for each item of a list, but never for "".
	apply func(v *Values, text string) error
}

var table = []setting{
	{name: "port", fallback: "7878", apply: parsePort},
	{name: "headless", fallback: "auto", apply: parseHeadless},
	{name: "chrome", apply: func(v *Values, text string) (err error) {
		if v.Chrome = text; strings.ContainsAny(text, `/\`) {
			v.Chrome, err = absolute(text)
		}
		return err
	}},
	{name: "chrome-arg", separator: " ", split: splitSwitches, address: true, apply: parseChromeArg},
	{name: "proxy", address: true, apply: parseProxy},
	{name: "ignore-https-errors", apply: func(v *Values, text string) error { return parseSwitch(text, &v.IgnoreHTTPSErrors) }},
	{name: "cdp-url", address: true, apply: func(v *Values, text string) error {
		v.CDPURL = text
		if u, err := url.Parse(text); err != nil || u.Host == "" || !slices.Contains([]string{"http", "https", "ws", "wss"}, u.Scheme) {
			return errors.New("give an http or ws URL, such as http://127.0.0.1:9222")
		}
		return nil
	}},
	{name: "viewport", fallback: "1280x800", apply: func(v *Values, text string) (err error) { v.Viewport, err = ParseSize(text); return }},
	{name: "timeout", fallback: "5s", apply: parseTimeout},
	{name: "allow-eval", apply: func(v *Values, text string) error { return parseSwitch(text, &v.AllowEval) }},
	{name: "refs-only", apply: func(v *Values, text string) error { return parseSwitch(text, &v.RefsOnly) }},
	{name: "full-urls", apply: func(v *Values, text string) error { return parseSwitch(text, &v.FullURLs) }},
	{name: "files", separator: string(os.PathListSeparator), apply: func(v *Values, text string) error {
		dir, err := absolute(text)
		v.Files = append(v.Files, dir)
		return err
	}},
	{name: "allow-origin", separator: ",", apply: func(v *Values, text string) error {
		v.AllowOrigins = append(v.AllowOrigins, text)
		return nil
	}},
	{name: "confirm", fallback: "never", apply: func(v *Values, text string) error {
		v.Confirm = text
		return oneOf(text, "never", "risky", "always")
	}},
	{name: "secrets", apply: func(v *Values, text string) (err error) { v.Secrets, err = absolute(text); return }},
	{name: "storage-state", apply: func(v *Values, text string) (err error) { v.StorageState, err = absolute(text); return }},
	{name: "ignore-request", separator: ",", apply: func(v *Values, text string) error {
		v.IgnoreRequests = append(v.IgnoreRequests, text)
		return nil
	}},
	{name: "fallback", fallback: "ask", apply: func(v *Values, text string) error {
		v.AutoFallback = text == "auto"
		return oneOf(text, "ask", "auto")
	}},
	{name: "traces", fallback: "true", apply: func(v *Values, text string) error { return parseSwitch(text, &v.Traces) }},
	{name: "debug", apply: func(v *Values, text string) error { return parseSwitch(text, &v.Debug) }},
}

func oneOf(text string, allowed ...string) error {
	if slices.Contains(allowed, text) {
		return nil
	}
	return fmt.Errorf("use one of %s", strings.Join(allowed, ", "))
}

func parseSwitch(text string, on *bool) error {
	text = strings.ToLower(text)
	*on = slices.Contains([]string{"1", "true", "yes", "on"}, text)
	if !*on && !slices.Contains([]string{"0", "false", "no", "off"}, text) {
		return errors.New("give true or false")
	}
	return nil
}

func parsePort(v *Values, text string) error {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return errors.New("give a port from 1 to 65535, or 0 for any")
	}
	v.Port = int(port)
	return nil
}

func parseHeadless(v *Values, text string) error {
	if text != "auto" {
		return parseSwitch(text, &v.Headless)
	}
	hasDisplay := runtime.GOOS == "darwin" || runtime.GOOS == "windows" || os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") != ""
	v.Headless, v.NoDisplay = !hasDisplay, !hasDisplay
	return nil
}

// parseTimeout reads a bare number as seconds if that is in range, and else as
// milliseconds: nobody means 5 ms by 5, nor 5,000 s by 5000.
func parseTimeout(v *Values, text string) (err error) {
	const longest = verify.MaxTimeoutMS * time.Millisecond
	if number, err := strconv.ParseFloat(text, 64); err == nil && number <= longest.Seconds() {
		text += "s"
	} else if err == nil {
		text += "ms"
	}
	if v.Timeout, err = time.ParseDuration(text); err != nil || v.Timeout < time.Millisecond || v.Timeout > longest {
		return errors.New("give a time from 1ms to 120s, such as 5s")
	}
	return nil
}

// absolute expands ~, which no shell has done for an MCP client's settings.
func absolute(path string) (string, error) {
	if rest, ok := strings.CutPrefix(path, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		path = home + rest
	}
	return filepath.Abs(path)
}

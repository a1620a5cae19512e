package cdp

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"tabproof/snippet"
	"tabproof/verify"
)

// Chrome exits with one of these when it hands over to the browser that has the profile.
// It also exits with profileInUse when it cannot write the profile's lock.
const handedOver, profileInUse, notified = 0, 21, 24

const (
	noSandbox = "its sandbox needs user namespaces, which Ubuntu 23.10 and later and many containers withhold. " +
		"Allow them, or install Google Chrome or the chromium-sandbox package. Failing that, give --chrome-arg=--no-sandbox: " +
		"a page that breaks into the browser can then do all that you can, so open only sites that you trust"
	relaunched = "it may be a launcher that starts the browser in the background, out of our reach; name the browser's own program with --chrome"
)

// sandboxFailure matches "No usable sandbox!", "The SUID sandbox helper binary was found, but…" and their like.
var sandboxFailure = regexp.MustCompile(`(?i)usable sandbox|SUID sandbox|--no-sandbox|new namespace|sandbox/linux|zygote_host`)

// explain turns a failed launch into an error with Chrome's own words. The
// process must have ended.
func (i *instance) explain(err error) error {
	if _, explained := errors.AsType[*verify.Error](err); explained {
		return err
	}
	what, advice := err.Error(), "name another browser with --chrome, or run `tabproof doctor`"
	switch code := i.process.cmd.ProcessState.ExitCode(); {
	case errors.Is(err, context.DeadlineExceeded):
		what = "it did not answer in " + launchTimeout.String()
	case !errors.Is(err, snippet.ErrClosed), i.browser.conn.fault() != nil:
	case (code == handedOver || code == profileInUse || code == notified) && i.profile.heldByBrowser():
		return errProfileBusy
	case code == profileInUse && !i.profile.temporary:
		return errProfileUnwritable
	default:
		if what = "it ended with " + i.process.cmd.ProcessState.String(); code == 0 {
			advice = relaunched
		}
	}
	switch said := i.process.output.all(); {
	case strings.Contains(said, "X server") || strings.Contains(said, "$DISPLAY"):
		advice = "it cannot reach a display, so use --headless; for a window, the MCP client must pass on DISPLAY and XAUTHORITY"
	case sandboxFailure.MatchString(said):
		advice = noSandbox
	}
	if said := i.process.output.String(); said != "" {
		what += ", saying: " + said
	}
	return verify.Errorf(browserFailed, "%s did not start (%s); %s", i.state.Path, what, advice)
}

// leastVersion is the oldest Chrome that tabproof is written for. The extension's manifest has the same.
const leastVersion = 125

// checkVersion fails for a browser that is too old. product is like "Chrome/156.0.1.2" or "Edg/156.0.1.2".
func checkVersion(product string) error {
	_, version, _ := strings.Cut(product, "/")
	major, _, _ := strings.Cut(version, ".")
	if number, err := strconv.Atoi(major); err == nil && number < leastVersion {
		return fmt.Errorf("%s is older than version %d, which tabproof needs; update it, or name another browser with --chrome", product, leastVersion)
	}
	return nil
}

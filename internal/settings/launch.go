package settings

import (
	"errors"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// This file reads the settings that become the browser's command line.

// nextSwitch is where one switch ends in TABPROOF_CHROME_ARG. A comma or a space alone does
// not end it: --host-resolver-rules=MAP a b, EXCLUDE c is one.
var nextSwitch = regexp.MustCompile(`[\s,]+--`)

func splitSwitches(text string) []string {
	return strings.Split(nextSwitch.ReplaceAllString(text, "\x00--"), "\x00")
}

var switchName = regexp.MustCompile(`^--\w[\w.-]*$`)

func parseChromeArg(v *Values, text string) error {
	switch name, value, _ := strings.Cut(text, "="); {
	case !switchName.MatchString(name): // Chrome would open it as an address, or ignore it.
		return errors.New("give one of Chrome's switches at a time, as --name or --name=value")
	case name == "--user-data-dir":
		return errors.New("the profile is kept in tabproof's home, so give --home DIR")
	case name == "--remote-debugging-pipe" || name == "--remote-debugging-io-pipes":
		return errors.New("tabproof sets that switch itself, so leave it out")
	case name == "--proxy-server" && strings.Contains(value, "@"):
		return errProxyLogin
	}
	v.ChromeArgs = append(v.ChromeArgs, text)
	return nil
}

var errProxyLogin = errors.New("a proxy's user and password cannot be handed to Chrome at its start; " +
	"run a local proxy that signs in to this one, and give its address")

// proxyPorts holds the kinds of proxy that both Chrome and Go speak, with their usual ports.
var proxyPorts = map[string]string{"http": "80", "https": "443", "socks5": "1080"}

func parseProxy(v *Values, text string) error {
	if strings.Contains(text, "@") {
		return errProxyLogin
	}
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	// Chrome drops a proxy that it cannot parse, and then connects directly.
	malformed := errors.New("give an http, https or socks5 address, such as http://127.0.0.1:8080")
	u, err := url.Parse(text)
	if err != nil || !proxyHost.MatchString(u.Hostname()) || proxyPorts[u.Scheme] == "" || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		return malformed
	}
	port := u.Port()
	if port == "" {
		port = proxyPorts[u.Scheme]
	}
	isIPv6 := strings.HasPrefix(u.Host, "[")
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 || strings.Contains(u.Hostname(), ":") != isIPv6 {
		return malformed
	}
	v.Proxy = u.Scheme + "://" + net.JoinHostPort(u.Hostname(), port)
	return nil
}

var proxyHost = regexp.MustCompile(`^[\w.:-]+$`)

// login is the user and password of an address, with or without a scheme. It runs to the last @,
// since people do not escape the @ or / in a password.
var login = regexp.MustCompile(`(?s)^((?:--[\w-]+=)?(?:\w+://)?).*@`)

// withoutLogin makes an address fit for an error message.
func withoutLogin(text string) string { return login.ReplaceAllString(text, "${1}***@") }

package app

import "testing"

func TestOwnAddressIsKnownByEveryLocalName(t *testing.T) {
	for address, want := range map[string]bool{
		"http://127.0.0.1:7878/":         true,
		"http://127.8.9.1:7878/a":        true,
		"http://LOCALHOST.:7878":         true,
		"http://a.localhost:07878":       true,
		"http://[::1]:7878":              true,
		"http://[::ffff:127.0.0.1]:7878": true,
		"http://u:p@0.0.0.0:7878":        true,
		"http://127.0.0.1:7879":          false,
		"http://localhost/":              false,
		"http://example.com:7878":        false,
		"about:blank":                    false,
	} {
		if got := isOwn(address, 7878); got != want {
			t.Errorf("%s: got %v, want %v", address, got, want)
		}
	}
}

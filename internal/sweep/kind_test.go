package sweep

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestKindOf(t *testing.T) {
	for address, want := range map[string]string{
		"/product/12/change/?_changelist_filters=o%3D1#top": "product {id} change",
		"/f/3f2b8c1e-9d4a-4b6f-8a3e-1c2d3e4f5a6b":           "f {id}",
		"/commit/9c5dbfa":                 "commit {id}",
		"/orders/ORD-1002.html":           "orders {id}",
		"/q/12-red-shoes":                 "q {id}",
		"/log/2026-01-31":                 "log {id}",
		"/2026/01/a-day-out/":             "{id} {id} {slug}",
		"/blog/hello":                     "blog {slug}",
		"/products/new":                   "products new",
		"/settings/two-factor-auth":       "settings two-factor-auth",
		"/api/v2/oauth2/step-3":           "api v2 oauth2 step-3",
		"/2fa":                            "2fa",
		"/orders?sort=name&page=2&q=rake": "orders",
		"/orders/page/2":                  "orders",
		"/index.php?page=settings&id=4":   "?page=settings",
		"/app#/orders/7?sort=date":        "app orders {id}",
		"/app#!/orders":                   "app orders",
		"/cart;jsessionid=A1":             "cart",
	} {
		if got := strings.Join(kindOf("http://shop.test"+address, false), " "); got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}

func TestAddressesThatAreNotOpened(t *testing.T) {
	for address, want := range map[string]string{
		"/logout": "risky", "/users/sign_out": "risky", "/item/3/delete/": "risky", "/do?action=deleteUser": "risky", "/#/signOut": "risky",
		"/orders/7/cancel": "risky", "/plugins.php?x=1&_wpnonce=ab": "risky", "/l%C3%B6schen": "risky", "/jobs?op=clear_cache": "risky",
		"/report.PDF": "file", "/files/3/download": "file", "/orders?format=csv": "file",
		"/": "", "/orders/cancelled": "", "/repo/src/README.md": "", "/payments": "",
	} {
		got := ""
		if isRiskyAddress("http://shop.test" + address) {
			got = "risky"
		} else if isFile("http://shop.test" + address) {
			got = "file"
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}

func TestAPlaceInAPageNeverChangesItsKind(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := strings.Fields("/ / / ? & = . - ; %41 12 blog page tab a1b2c3d é")
	for range 2000 {
		var address strings.Builder
		address.WriteString("http://shop.test/")
		for range random.IntN(10) {
			address.WriteString(pieces[random.IntN(len(pieces))])
		}
		if a, b := digest(kindOf(address.String(), false)...), digest(kindOf(address.String()+"#top", false)...); a != b {
			t.Fatalf("%s is of another kind with a fragment", address.String())
		}
	}
}

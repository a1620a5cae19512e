package verify

import "testing"

func TestLedToSignIn(t *testing.T) {
	form, plain := &Summary{Fields: 2, Passwords: 1}, &Summary{}
	for _, c := range []struct {
		asked, now    string
		before, after *Summary
		want          bool
	}{
		{"/admin/", "/admin/login/?next=/admin/", nil, plain, true},
		{"/#/orders", "/#/welcome", nil, form, true},
		{"/orders", "/orders", plain, form, true},
		{"/orders", "/orders/", nil, form, false},
		{"/login", "/accounts/login", nil, form, false},
		{"/old", "/new", nil, plain, false},
	} {
		if got := LedToSignIn("http://a.test"+c.asked, "http://a.test"+c.now, c.before, c.after); got != c.want {
			t.Errorf("%s to %s: got %v", c.asked, c.now, got)
		}
	}
	if !IsOnlySignIn("http://a.test/orders", form, []string{"Log in"}) || IsOnlySignIn("http://a.test/login", form, []string{"Log in"}) ||
		IsOnlySignIn("http://a.test/settings", form, []string{"Change password"}) {
		t.Error("a sign-in form in the place of a page is told by its button, and by an address that did not ask for it")
	}
	if WasSentToSignIn("http://a.test/login", false, form) || !WasSentToSignIn("http://a.test/login?next=%2Fa", false, form) {
		t.Error("only a way back shows that a sign-in page was not asked for")
	}
}

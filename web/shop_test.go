package web

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestShopFromSearchToOrder(t *testing.T) {
	shop := NewShop(ShopOptions{})
	server := httptest.NewServer(shop)
	defer server.Close()
	client := server.Client()
	client.Jar, _ = cookiejar.New(nil)
	want := func(route, form string, status int, text string) {
		t.Helper()
		method, path, _ := strings.Cut(route, " ")
		request, _ := http.NewRequestWithContext(t.Context(), method, server.URL+path, strings.NewReader(form))
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		response, err := client.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = response.Body.Close() }()
		if body, _ := io.ReadAll(response.Body); response.StatusCode != status || !strings.Contains(string(body), text) {
			t.Errorf("%s: got %s, want %d with %q:\n%s", route, response.Status, status, text, body)
		}
	}
	want("GET /shop.js", "", 200, "addEventListener")
	want("GET /?q=malty", "", 200, "Add Assam")
	want("GET /?q=<b>", "", 200, "Results for &lt;b&gt;")
	want("GET /account", "", 200, "Welcome back")
	want("POST /login", "email="+ShopEmail+"&password=wrong", 401, "Wrong email or password")
	want("POST /login", "email="+ShopEmail+"&password="+ShopPassword, 200, "Signed in as")
	want("POST /api/orders", "", 409, "empty")
	want("POST /api/cart/coffee", "", 409, "cannot be added")
	for _, tea := range []string{"assam", "sencha", "assam"} {
		want("POST /api/cart/"+tea, "", 200, "count")
	}
	want("DELETE /api/cart/sencha", "", 200, `"count":2`)
	want("GET /cart", "", 200, `id="total">$19.00`)

	shop.Set(ShopOptions{Labels: map[string]string{"Pay": "Place order"}, IDs: map[string]string{"pay": "order"}, BrokenCheckout: true})
	want("GET /cart", "", 200, `id="order" disabled>Place order<`)
	want("POST /api/orders", "", 500, "down")
	shop.Set(ShopOptions{})
	want("POST /api/orders", "", 201, "1001")
	want("GET /orders/1001", "", 200, "Thank you")
	want("GET /orders/1002", "", 404, "")
}

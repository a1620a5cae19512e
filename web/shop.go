package web

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/evanw/esbuild/pkg/api"
)

// The shop's one account.
const (
	ShopEmail    = "demo@example.com"
	ShopPassword = "green-tea-42"
)

const (
	shopCartCookie = "shop_cart"
	shopUserCookie = "shop_user"
	shopMaxItems   = 99
	shopMaxBody    = 4 << 10
	shopFirstOrder = 1001
)

//go:embed shop/*
var shopFiles embed.FS

var (
	shopPages = sync.OnceValues(func() (*template.Template, error) { return template.ParseFS(shopFiles, "shop/pages.html") })
	shopCode  = sync.OnceValue(func() []byte {
		source, _ := shopFiles.ReadFile("shop/shop.ts")
		return api.Transform(string(source), api.TransformOptions{Loader: api.LoaderTS}).Code
	})
)

// ShopOptions change the shop, as a new release would. With the zero value it
// has five planted bugs: "Compare" does nothing, "Sort by price" throws, "Save address"
// says "Saved" although the server refuses, the server accepts "Join the club" and forgets it,
// and "Turn on reminders" would claim success even if the server failed.
type ShopOptions struct {
	// Labels and IDs rename buttons, as {"Pay": "Place order"} and {"pay": "order"} do.
	Labels, IDs map[string]string
	// BrokenCheckout plants one more bug: the server refuses every order.
	BrokenCheckout bool
}

// Label is a button's text.
func (o ShopOptions) Label(usual string) string { return cmp.Or(o.Labels[usual], usual) }

// ID is a button's id.
func (o ShopOptions) ID(usual string) string { return cmp.Or(o.IDs[usual], usual) }

// Shop is the demo's tea shop. A visitor's cart and sign-in live in cookies, so
// each browser context has its own. It is safe for concurrent use.
type Shop struct {
	mux     http.ServeMux
	options atomic.Pointer[ShopOptions]
	orders  atomic.Int64
}

type shopPrice int // in cents

func (p shopPrice) String() string { return fmt.Sprintf("$%d.%02d", p/100, p%100) }

type shopTea struct {
	ID, Name, Note string
	Price          shopPrice
	Count          int
}

var shopTeas = []shopTea{
	{ID: "sencha", Name: "Sencha", Note: "Green, grassy and bright", Price: 1200},
	{ID: "assam", Name: "Assam", Note: "Black, malty and strong", Price: 950},
	{ID: "oolong", Name: "Oolong", Note: "Roasted, with a honey finish", Price: 1600},
	{ID: "rooibos", Name: "Rooibos", Note: "Red, sweet and caffeine-free", Price: 800},
	{ID: "matcha", Name: "Matcha", Note: "Green, stone-ground and rich", Price: 2400},
	{ID: "chamomile", Name: "Chamomile", Note: "Whole flowers for the evening", Price: 700},
}

// shopView is what a page's template is given.
type shopView struct {
	ShopOptions
	Title, User, Query, Problem string
	Email                       string
	Teas                        []shopTea
	InCart, Order               int
	Total                       shopPrice
}

// NewShop returns a shop. Serve it on an origin of its own.
func NewShop(options ShopOptions) *Shop {
	s := &Shop{}
	s.Set(options)
	s.mux.HandleFunc("GET /{$}", s.showTeas)
	s.mux.HandleFunc("GET /cart", s.showCart)
	s.mux.HandleFunc("GET /orders/{number}", s.showOrder)
	s.mux.HandleFunc("GET /account", s.showAccount)
	s.mux.HandleFunc("GET /login", func(w http.ResponseWriter, r *http.Request) { s.render(w, r, "login", shopView{Title: "Sign in"}) })
	s.mux.HandleFunc("POST /login", s.signIn)
	s.mux.HandleFunc("POST /logout", func(w http.ResponseWriter, r *http.Request) {
		setShopCookie(w, shopUserCookie, "")
		http.Redirect(w, r, "/", http.StatusSeeOther)
	})
	s.mux.HandleFunc("POST /api/cart/{tea}", changeShopCart)
	s.mux.HandleFunc("DELETE /api/cart/{tea}", changeShopCart)
	s.mux.HandleFunc("POST /api/orders", s.order)
	s.mux.HandleFunc("POST /api/address", func(w http.ResponseWriter, _ *http.Request) {
		apiReply(w, http.StatusInternalServerError, map[string]string{"error": "the address book is read-only"})
	})
	accept := func(w http.ResponseWriter, _ *http.Request) {
		apiReply(w, http.StatusOK, map[string]bool{"ok": true})
	}
	s.mux.HandleFunc("POST /api/club", accept)
	s.mux.HandleFunc("POST /api/reminders", accept)
	s.mux.HandleFunc("GET /shop.css", func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, shopFiles, "shop/shop.css") })
	s.mux.HandleFunc("GET /shop.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
		_, _ = w.Write(shopCode())
	})
	return s
}

// Set replaces the options, from the next request on.
func (s *Shop) Set(options ShopOptions) { s.options.Store(&options) }

// Orders counts the orders taken.
func (s *Shop) Orders() int { return int(s.orders.Load()) }

func (s *Shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, shopMaxBody)
	w.Header().Set("Cache-Control", "no-store")
	s.mux.ServeHTTP(w, r)
}

func (s *Shop) render(w http.ResponseWriter, r *http.Request, name string, view shopView) {
	view.ShopOptions, view.User, view.InCart = *s.options.Load(), shopCookie(r, shopUserCookie), len(shopCart(r))
	view.Email = ShopEmail
	var page bytes.Buffer
	pages, err := shopPages()
	if err == nil {
		err = pages.ExecuteTemplate(&page, name, view)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if view.Problem != "" {
		w.WriteHeader(http.StatusUnauthorized)
	}
	_, _ = page.WriteTo(w)
}

func (s *Shop) showTeas(w http.ResponseWriter, r *http.Request) {
	query := strings.TrimSpace(r.FormValue("q"))
	found := slices.DeleteFunc(slices.Clone(shopTeas), func(t shopTea) bool {
		return !strings.Contains(strings.ToLower(t.Name+" "+t.Note), strings.ToLower(query))
	})
	s.render(w, r, "teas", shopView{Title: "Teas", Query: query, Teas: found})
}

func (s *Shop) showCart(w http.ResponseWriter, r *http.Request) {
	view, cart := shopView{Title: "Your cart"}, shopCart(r)
	for _, tea := range shopTeas {
		tea.Count = len(slices.DeleteFunc(slices.Clone(cart), func(id string) bool { return id != tea.ID }))
		if tea.Price *= shopPrice(tea.Count); tea.Count > 0 {
			view.Teas, view.Total = append(view.Teas, tea), view.Total+tea.Price
		}
	}
	s.render(w, r, "cart", view)
}

func (s *Shop) showOrder(w http.ResponseWriter, r *http.Request) {
	number, err := strconv.Atoi(r.PathValue("number"))
	if err != nil || number < shopFirstOrder || number >= shopFirstOrder+s.Orders() {
		http.NotFound(w, r)
		return
	}
	s.render(w, r, "order", shopView{Title: "Thank you", Order: number})
}

func (s *Shop) showAccount(w http.ResponseWriter, r *http.Request) {
	if shopCookie(r, shopUserCookie) == "" {
		http.Redirect(w, r, "/login", http.StatusSeeOther)
		return
	}
	s.render(w, r, "account", shopView{Title: "Your account"})
}

func (s *Shop) signIn(w http.ResponseWriter, r *http.Request) {
	if r.FormValue("email") != ShopEmail || r.FormValue("password") != ShopPassword {
		s.render(w, r, "login", shopView{Title: "Sign in", Problem: "Wrong email or password."})
		return
	}
	setShopCookie(w, shopUserCookie, ShopEmail)
	http.Redirect(w, r, "/account", http.StatusSeeOther)
}

func (s *Shop) order(w http.ResponseWriter, r *http.Request) {
	switch {
	case s.options.Load().BrokenCheckout:
		apiReply(w, http.StatusInternalServerError, map[string]string{"error": "the payment service is down"})
	case len(shopCart(r)) == 0:
		apiReply(w, http.StatusConflict, map[string]string{"error": "the cart is empty"})
	default:
		setShopCookie(w, shopCartCookie, "")
		apiReply(w, http.StatusCreated, map[string]int64{"order": shopFirstOrder - 1 + s.orders.Add(1)})
	}
}

func changeShopCart(w http.ResponseWriter, r *http.Request) {
	id, cart := r.PathValue("tea"), shopCart(r)
	switch {
	case r.Method == http.MethodDelete:
		cart = slices.DeleteFunc(cart, func(other string) bool { return other == id })
	case len(cart) >= shopMaxItems || !slices.ContainsFunc(shopTeas, func(t shopTea) bool { return t.ID == id }):
		apiReply(w, http.StatusConflict, map[string]string{"error": "that tea cannot be added"})
		return
	default:
		cart = append(cart, id)
	}
	setShopCookie(w, shopCartCookie, strings.Join(cart, " "))
	apiReply(w, http.StatusOK, map[string]int{"count": len(cart)})
}

func shopCart(r *http.Request) []string { return strings.Fields(shopCookie(r, shopCartCookie)) }

func shopCookie(r *http.Request, name string) string {
	cookie, err := r.Cookie(name)
	if err != nil {
		return ""
	}
	value, _ := url.QueryUnescape(cookie.Value)
	return value
}

func setShopCookie(w http.ResponseWriter, name, value string) {
	http.SetCookie(w, &http.Cookie{Name: name, Value: url.QueryEscape(value), Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
}

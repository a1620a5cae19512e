package dashboard

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tabproof/test/harness"
	"tabproof/web"
)

// With DASHBOARD_PICTURES set, this also makes the picture of docs/dashboard.png.
func TestDashboardShowsWhatHappenedBeforeItOpened(t *testing.T) {
	shop := httptest.NewServer(web.NewShop(web.ShopOptions{}))
	t.Cleanup(shop.Close)
	p := harness.Start(t, harness.Options{Flags: []string{"--viewport", "800x520"}})
	act := func(outcome, step string) { p.Call(t, "browser_act", step).Want(t, outcome) }
	p.Open(t, shop.URL)
	act("pass", `{"action":"click","target":"#add-sencha","expect":[{"text":"Sencha added to your cart"}]}`)
	act("pass", `{"action":"click","target":"text=Brewing guide"}`)
	act("fail", `{"action":"click","target":"text=Sort by price"}`)
	p.Open(t, shop.URL+"/login")
	act("pass", `{"action":"fill","target":"label=Email","value":"`+web.ShopEmail+`"}`)
	act("pass", `{"action":"fill","target":"label=Password","value":"`+web.ShopPassword+`"}`)
	act("pass", `{"action":"click","target":"#sign-in","expect":[{"url":"/account"}]}`)
	act("pass", `{"action":"fill","target":"label=Address","value":"12 Camellia Row"}`)
	act("ambiguous", `{"action":"click","target":"text=Save address","expect":[{"text":"Saved"}]}`)

	d := openDashboard(t, harness.StartBrowser(t), p.User)
	d.shows(t, "[aria-label=Steps] header", "1 fail", "1 ambiguous", "8 pass")
	d.click(t, ".tab summary", "1 error")
	d.click(t, ".step summary", "Save address")
	d.shows(t, ".step[open]", "met_with_errors", "POST /api/address")
	d.Until(t, `document.querySelector(".step[open] img")?.naturalWidth > 0`)
	if dir := os.Getenv("DASHBOARD_PICTURES"); dir != "" {
		d.savePicture(t, filepath.Join(dir, "dashboard.png"), "light")
	}
}

func TestTraceOfAFailedRun(t *testing.T) {
	site, user := harness.NewSite(t, sitePages), harness.NewUser(t)
	flow := func(name, first string) string {
		return user.Write(t, name+".json", `{"site":"`+site.URL+`","path":"/","steps":[`+first+`,`+clickArchive+`]}`)
	}
	plain := flow("plain", clickSave)
	secret := flow("secret", `{"action":"fill","target":"label=Name","value":"${API_TOKEN}"}`)

	user.Run(t, "run", "--no-traces", plain).Want(t, 1)
	user.Run(t, "trace", "export").Want(t, 2, "No trace is kept")

	user.Run(t, "run", plain, secret, "--param", "API_TOKEN=swordfish-77").Want(t, 1)
	page := user.Run(t, "trace", "export", "-o", "-").Want(t, 0, "flow plain", "may show a secret").Stdout
	const pngInBase64 = "iVBORw0KGgo"
	if pictures := strings.Count(page, pngInBase64); pictures != 1 || strings.Contains(page, "swordfish") {
		t.Errorf("the export has %d screenshots, want 1; it holds the secret: %v", pictures, strings.Contains(page, "swordfish"))
	}
}

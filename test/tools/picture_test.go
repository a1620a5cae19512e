package tools

import (
	"bytes"
	"encoding/base64"
	"image"
	_ "image/jpeg"
	_ "image/png"
	"os"
	"testing"

	"tabproof/test/harness"
)

// picturesOf takes a screenshot, and fails the test if it would not fit a message or a model.
func picturesOf(t *testing.T, p *harness.Product, args string) (pictures []image.Image, reply harness.Reply) {
	t.Helper()
	reply = p.Call(t, "browser_screenshot", args).Want(t, "reply")
	size := len(reply.Text)
	for _, block := range reply.Blocks {
		if block.Type != "image" {
			continue
		}
		picture, format, err := image.Decode(bytes.NewReader(block.Data))
		if err != nil || "image/"+format != block.MimeType || max(picture.Bounds().Dx(), picture.Bounds().Dy()) > 2000 {
			t.Fatalf("%s gave an %s that is a %s, or too large: %v", args, block.MimeType, format, err)
		}
		pictures, size = append(pictures, picture), size+base64.StdEncoding.EncodedLen(len(block.Data))
	}
	if size > 3_500_000 {
		t.Errorf("%s gave %d bytes", args, size)
	}
	return pictures, reply
}

func TestScreenshotsFitAMessageOnADenseScreen(t *testing.T) {
	const style = `<!doctype html><style>body{margin:0} div,canvas{display:block;position:relative} i{position:absolute;width:40px;height:40px;left:100px;background:#f0f}</style>`
	site := harness.NewSite(t, harness.Pages{
		"/":     style + `<div style="width:300px;height:2700px"><i style=top:200px></i><p style="position:absolute;top:2300px;margin:0;background:#f0f">tok-12345678</p></div>`,
		"/long": style + `<div style=height:8500px><i style=top:8200px></i></div>`,
		"/pane": style + `<div id=pane style=width:300px;height:200px;overflow:auto><div id=in style=height:4000px><i style=top:1050px></i></div></div>`,
		"/noisy": style + `<canvas id=c width=1000 height=1000></canvas><script>const x = c.getContext("2d"), d = x.createImageData(1000, 1000); let n = 1;
			d.data.forEach((_, i) => d.data[i] = i % 4 == 3 ? 255 : (n = n * 48271 % 2147483647) >> 8 & 255); x.putImageData(d, 0, 0)</script>`,
	})
	u := harness.NewUser(t)
	p := harness.Start(t, harness.Options{User: u, Flags: []string{"--viewport", "1010x300", "--chrome-arg=--force-device-scale-factor=2", "--secrets", u.Write(t, "secrets.json", secretsFile("tok-12345678", site))}})
	wantPatch := func(picture image.Image, rgb uint32, at image.Point) {
		t.Helper()
		if got := harness.Patches(picture, rgb); len(got) != 1 || !at.In(got[0]) {
			t.Errorf("the patches of %06x are %v, want one at %v", rgb, got, at)
		}
	}

	p.Open(t, site.URL)
	pictures, reply := picturesOf(t, p, `{}`)
	reply.Hides(t, "scale")
	wantPatch(pictures[0], 0xff00ff, image.Pt(120, 220))
	_, reply = picturesOf(t, p, `{"target":"i"}`)
	reply.Shows(t, "The scale is 2:")
	pictures, reply = picturesOf(t, p, `{"target":"div"}`)
	reply.Shows(t, "y 0-2000, 2000-2700", "scales are 1, 2", "painted")
	wantPatch(pictures[1], 0x000000, image.Pt(80, 620))
	if left := harness.Patches(pictures[1], 0xff00ff); len(left) > 0 {
		t.Errorf("the secret shows at %v", left)
	}
	p.Call(t, "browser_screenshot", `{"full_page":true,"offset":2000}`).Want(t, "error/secret_shown")

	p.Open(t, site.URL+"/pane")
	p.Call(t, "browser_act", `{"action":"scroll","target":"#pane","value":"1000"}`).Want(t, "pass")
	pictures, reply = picturesOf(t, p, `{"target":"#in"}`)
	reply.Shows(t, "by 4000 CSS pixels", "y 1000-1200 can be seen", "scrolled out of view").Hides(t, "offset")
	wantPatch(pictures[0], 0xff00ff, image.Pt(240, 140))

	p.Open(t, site.URL+"/long")
	p.Call(t, "browser_tabs", `{"action":"resize","size":"200x300"}`)
	p.Call(t, "browser_act", `{"action":"scroll","value":"500"}`).Want(t, "pass")
	_, reply = picturesOf(t, p, `{"full_page":true}`)
	reply.Shows(t, "8500 CSS pixels high", "6000-8000", "offset 8000")
	pictures, reply = picturesOf(t, p, `{"full_page":true,"offset":8000}`)
	reply.Shows(t, "y 8000-8500").Hides(t, "offset")
	wantPatch(pictures[0], 0xff00ff, image.Pt(240, 440))
	p.Call(t, "browser_screenshot", `{"full_page":true,"offset":9000}`).Want(t, "error/bad_argument")

	p.Open(t, site.URL+"/noisy")
	_, reply = picturesOf(t, p, `{"target":"canvas"}`)
	reply.Shows(t, "JPEG")
}

func TestAPDFHoldsNothingThatAScreenshotPaintsOver(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{
		"/":        `<h1>Invoice 17</h1>`,
		"/shown":   `<p style=margin-top:3000px>tok-12345678`,
		"/printed": `<p id=p>Invoice</p><script>onbeforeprint = () => p.append(" tok-12345678"); onafterprint = () => p.lastChild.remove()</script>`,
		"/linked":  `<a href="/x?t=tok-12345678">Invoice</a>`,
		"/framed":  `<style>@media screen { iframe { display: none } }</style><iframe src={OTHER}/></iframe>`,
	})
	wantPDF := func(p *harness.Product) {
		t.Helper()
		p.Open(t, site.URL)
		var saved struct{ Path string }
		p.Call(t, "browser_screenshot", `{"pdf":true}`).Want(t, "reply").Decode(t, &saved)
		if data, err := os.ReadFile(saved.Path); err != nil || !bytes.HasPrefix(data, []byte("%PDF")) || !bytes.Contains(data, []byte("%%EOF")) {
			t.Errorf("%s is no whole PDF: %v", saved.Path, err)
		}
	}
	u := harness.NewUser(t)
	p := harness.Start(t, harness.Options{User: u, Flags: []string{"--allow-origin", site.URL, "--secrets", u.Write(t, "secrets.json", secretsFile("tok-12345678", site))}})
	wantPDF(p)
	for path, want := range map[string]string{"/shown": "secret_shown", "/printed": "secret_shown", "/linked": "secret_shown", "/framed": "origin_blocked"} {
		p.Open(t, site.URL+path)
		p.Call(t, "browser_screenshot", `{"pdf":true}`).Want(t, "error/"+want)
	}
	if files, _ := os.ReadDir(u.Home + "/downloads"); len(files) != 1 {
		t.Errorf("the downloads are %v, want only the first PDF", files)
	}
	p.Call(t, "browser_screenshot", `{"pdf":true,"target":"p"}`).Want(t, "error/bad_argument")
	wantPDF(harness.Start(t, harness.Options{Mode: harness.Extension}))
}

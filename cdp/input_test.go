package cdp

import (
	"bytes"
	"errors"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"tabproof/snippet"
	"tabproof/test/harness"
	"tabproof/verify"
)

func wantReason(t testing.TB, err error, reason string) (hint string) {
	t.Helper()
	e, ok := errors.AsType[*verify.Error](err)
	if !ok || e.Reason != reason {
		t.Fatalf("got %v, want an error with the reason %s", err, reason)
	}
	return e.Hint
}

func TestMouse(t *testing.T) {
	d, _ := show(t, `<button id=b>b</button><p style="height:9000px"><script>seen = [];
		for (const type of ["click", "dblclick", "auxclick", "contextmenu"])
			b.addEventListener(type, e => { e.preventDefault(); seen.push(type + e.button + (e.shiftKey ? "S" : "") + (e.isTrusted ? "" : "!")) })</script>`, nil)
	blank(t, common) // The tab under test is now in the background.
	at := d.centre("#b")
	check(t, d.Hover(d.ctx, at))
	d.wantValue(`b.matches(":hover") && matchMedia("(hover: hover)").matches`, "true")
	check(t, d.Click(d.ctx, at, "left", 2, nil))
	check(t, d.Click(d.ctx, at, "middle", 1, nil))
	check(t, d.Click(d.ctx, at, "right", 1, nil))
	check(t, d.Click(d.ctx, at, "", 1, []string{"Shift"}))
	d.wantValue("seen", "[click0 click0 dblclick0 auxclick1 contextmenu2 auxclick2 click0S]")
	wantReason(t, d.Click(d.ctx, at, "fourth", 1, nil), verify.BadArgument)
	check(t, d.Wheel(d.ctx, at, 0, 300))
	harness.Until(t, "the page to scroll", func() bool { return d.eval("scrollY") == "300" })
}

func TestKeyboard(t *testing.T) {
	d, _ := show(t, `<textarea id=a onkeydown="keys++"></textarea><input id=b><script>keys = 0</script>`, nil)
	press := func(name string) {
		t.Helper()
		chord, err := verify.ParseChord(name)
		check(t, err)
		check(t, d.Press(d.ctx, chord))
	}
	d.click("#a")
	check(t, d.Type(d.ctx, "Hi, é日😀\t!\r\n."))
	d.wantValue("a.value", "Hi, é日😀\t!\n.")
	d.wantValue("keys", "10")
	press("Shift+ArrowLeft")
	check(t, d.InsertText(d.ctx, "שלום"))
	press("Backspace")
	d.wantValue("a.value", "Hi, é日😀\t!\nשלו")
	press("Tab")
	d.wantValue("document.activeElement.id", "b")
}

func TestDrag(t *testing.T) {
	const boxes = `<style>p{width:60px;height:30px;margin:100px;user-select:none}</style>`
	for name, html := range map[string]string{
		"html": `<p id=a draggable=true ondragstart="event.dataTransfer.setData('text/plain','dropped')"></p>
			<p id=b ondragover="event.preventDefault()" ondrop="event.preventDefault();say(event.dataTransfer.getData('text/plain'))"></p>`,
		"pointer": `<p id=a onpointerdown="moves=0"></p><p id=b onpointerup="say(moves>3?'dropped':'jumped')"></p>
			<script>onpointermove=e=>window.moves+=e.buttons</script>`,
	} {
		t.Run(name, func(t *testing.T) {
			d, _ := show(t, boxes+html, nil)
			for range 2 {
				check(t, d.Drag(d.ctx, d.centre("#a"), d.centre("#b")))
				d.want("dropped")
			}
		})
	}
}

func TestUpload(t *testing.T) {
	file := filepath.Join(t.TempDir(), "notes.txt")
	check(t, os.WriteFile(file, []byte("some notes"), 0o600))
	const picker = `<button style="width:100%;height:100px" onclick="
		const i = document.createElement('input'); i.type = 'file'; i.onchange = async () => say(await i.files[0].text()); i.click()"></button>`
	d, _ := show(t, `<input type=file onchange="say(files[0].name)"><p>idle</p><iframe src={OTHER}/picker></iframe>`+picker, harness.Pages{"/picker": picker})
	choose := func(selector string, paths ...string) error {
		return d.ChooseFiles(d.ctx, paths, func() error { d.click(selector); return nil })
	}
	check(t, d.SetFiles(d.ctx, "", 0, []string{file}))
	d.want("notes.txt")
	check(t, choose("button", file))
	d.want("some notes")
	check(t, choose("iframe", file))
	d.want("frame some notes")
	wantReason(t, choose("button", file, file), verify.BadArgument)
	wantReason(t, choose("p", file), "no_file_chooser")
	// The browser's answer takes the same path when the extension may not read files.
	wantReason(t, d.SetFiles(d.ctx, "", 1, []string{file}), "upload_failed")
}

func TestScreenshot(t *testing.T) {
	d, _ := show(t, `<style>html{scrollbar-width:none}body{margin:0;height:3000px}p{position:absolute;margin:0;top:1000px;width:50px;height:40px;background:red}</style><p>`, nil)
	blank(t, common)
	d.eval("scrollTo(0, 900)")
	want := func(clip *snippet.Rect, full bool, width, height, redY int) {
		t.Helper()
		data, err := d.Screenshot(d.ctx, clip, full)
		check(t, err)
		picture, err := png.Decode(bytes.NewReader(data))
		check(t, err)
		size, pixel := picture.Bounds().Size(), color.RGBAModel.Convert(picture.At(5, redY))
		if size.X != width || size.Y != height || pixel != (color.RGBA{255, 0, 0, 255}) {
			t.Errorf("got %v with %v at row %d, want %dx%d with red", size, pixel, redY, width, height)
		}
	}
	want(nil, false, 1280, 800, 110)
	want(&snippet.Rect{Point: snippet.Point{Y: 100}, Width: 50, Height: 40}, false, 50, 40, 0)
	want(nil, true, 1280, 3000, 1010)
	check(t, d.Resize(d.ctx, 400, 600))
	want(nil, false, 400, 600, 110)
	check(t, d.Focus(d.ctx))
}

// Throttled, these frames would take two minutes, which is past the test's deadline.
func TestBackgroundTabKeepsDrawing(t *testing.T) {
	d, _ := show(t, "<p id=p>", nil)
	blank(t, common)
	d.wantValue(`(async () => { while (++p.textContent < 120) await new Promise(requestAnimationFrame); return p.textContent })()`, "120")
}

func BenchmarkClickAndCall(b *testing.B) {
	d, _ := show(b, `<button onclick="textContent++">0</button>`, nil)
	at := d.centre("button")
	for b.Loop() {
		check(b, d.Click(d.ctx, at, "", 1, nil))
		d.eval("0")
	}
}

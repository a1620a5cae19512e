package tools

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"tabproof/test/harness"
)

// readPage makes one read, and returns a text as it is and anything else as JSON.
func readPage(t *testing.T, p *harness.Product, of, read string, offset, limit int) (value string, next int, hint string) {
	t.Helper()
	var reply struct {
		Values struct{ V json.RawMessage }
		Next   int `json:"next_offset"`
		Hint   string
	}
	p.Call(t, "browser_read", harness.Args{"values": []harness.Args{{"name": "v", "of": of, "read": read}}, "offset": offset, "limit": limit}).
		Want(t, "reply").Decode(t, &reply)
	if json.Unmarshal(reply.Values.V, &value) != nil {
		value = string(reply.Values.V)
	}
	return value, reply.Next, reply.Hint
}

// In these, ' stands for a backtick.
var researchCases = []struct{ read, html, want, hint string }{
	{read: "markdown", html: `<h2>1. A <em>title</em></h2><p>Some <b>bold </b>and <s>old</s> 10<sup>6</sup><br>next <code style=padding:2px>a*b</code>.<hr>`,
		want: "## 1. A *title*\n\nSome **bold** and ~~old~~ 10<sup>6</sup>  \nnext 'a*b'.\n\n---"},
	{read: "markdown", html: `<ol start=9><li>Nine<ul><li>In<li hidden>Hidden<li><input type=checkbox checked> Done</ul><li><p>Ten<pre>x` + "\n" + `  y</pre></ol>`,
		want: "9. Nine\n   - In\n   - [x] Done\n10. Ten\n\n    '''\n    x\n      y\n    '''"},
	{read: "markdown", html: `<blockquote><p>One<blockquote>Two</blockquote></blockquote>`, want: "> One\n>\n> > Two"},
	{read: "markdown", html: `<a href="http://localhost/a(b)?token=1">To <img alt=Logo src="data:,"></a> <a href=#top>Top</a> <a href="javascript:go()">Go</a><img src="data:,">`,
		want: `[To ![Logo]()](http://localhost/a\(b\)) [Top](#top) Go`},
	{read: "markdown", html: "<pre><button>Copy</button><code class=language-md>'''go\n\tx\n\n'''\n</code></pre><code>'a</code>", want: "''''md\n'''go\n\tx\n\n'''\n''''\n\n'' 'a ''"},
	{read: "markdown", html: `<div style="white-space:pre;font-family:monospace"><div>if a:</div><div><br></div><div>    <b>go</b>()</div></div>`, want: "'''\nif a:\n\n    go()\n'''"},
	{read: "markdown", html: `<p># not *a* [link](x) &lt;b> snake_case _x_<p>1. no<p>- no`, want: `\# not \*a\* \[link\](x) \<b> snake_case \_x\_` + "\n\n1\\. no\n\n\\- no"},
	{read: "markdown", html: `<table><caption>Fruit</caption><tr><th><th>Note<th>Price<tr><th>Fig<td><td>3|4<tr><td>Yam<td>a<br>b<td><code>x|y</code></table>`,
		want: "Fruit\n\n|  | Note | Price |\n| --- | --- | --- |\n| Fig |  | 3\\|4 |\n| Yam | a <br>b | 'x\\|y' |"},
	{read: "markdown", html: `<table><tr><td><h1>Old site</h1><table><tr><td>a<td>b</table></table>`, want: "# Old site\n\n|  |  |\n| --- | --- |\n| a | b |"},
	{read: "markdown", html: `<div><template shadowrootmode=open><h3><slot></slot></h3></template>Slotted</div><iframe srcdoc="<p>Framed"></iframe>
		<p style=visibility:hidden>No<details><summary>More</summary>No</details><iframe src={OTHER}/blank></iframe>`,
		want: "### Slotted\n\nFramed\n\nMore", hint: "A frame of another origin"},
	{read: "markdown", html: `<p>Was <span style=text-decoration:line-through>99</span> 79<ol type=a start=26><li>Zed<li>Next</ol><ol type=I start=14><li>Louis</ol>`,
		want: "Was ~~99~~ 79\n\n- z. Zed\n- aa. Next\n\n- XIV. Louis"},
	{read: "markdown", html: `<p>Add 1<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math> of <math><mfrac><mrow><msup><mi>x</mi><mn>2</mn></msup><mo>+</mo><mn>1</mn></mrow><msqrt><mi>y</mi></msqrt></mfrac></math>.`,
		want: "Add 1 1/2 of (x^2 +1)/(√(y))."},
	{read: "markdown", html: `<div class=cm-gutters>1</div><div class=cm-content id=cm contenteditable>drawn</div><script>cm.cmView = {view: {state: {doc: "drawn\n  below"}}}</script>`,
		want: "'''\ndrawn\n  below\n'''"},
	{read: "content", html: `<div class=cm-content contenteditable>drawn</div>`, want: "drawn", hint: "Only the lines that a code editor draws"},
	{read: "table", html: `<table><tr style=text-decoration:line-through><td>Fig<td>3<tr><td>Yam<td>4</table>`, want: `[["~~Fig~~","~~3~~"],["Yam","4"]]`},
	{read: "content", html: "<table><tr><td><td>b<td><tr><td colspan=2>c<td><p>d<p>e</table><pre>  x\n\n    y</pre>", want: "\tb\t\nc\t\td e\n  x\n\n    y"},
	{read: "table", html: `<table><tfoot><tr><td colspan=99>End</tfoot><thead><tr><th rowspan=2>Name<th colspan=2>Price<tr><th>Old<th>New</thead>
		<tr><td rowspan=0>Fig<td><td hidden>x<td>3<tr hidden><td>x<tr><td style=visibility:hidden>x<td><s>5</s> 4<tbody><tr><td>Yam</table>`,
		want: `[["Name","Price","Price"],["Name","Old","New"],["Fig","","3"],["Fig","","~~5~~ 4"],["Yam","",""],["End","End","End"]]`},
	{read: "table", html: `<table><tr><td><img alt=Yes src="data:,"><td><input value=7><td><input type=password value=abc><td><svg aria-label=Failed width=9 height=9></svg></table>`,
		want: `[["Yes","7","***","Failed"]]`},
	{read: "table", html: `<div role=grid aria-rowcount=900><div><div role=row aria-rowindex=3><i role=gridcell aria-colindex=1>Yam</i></div><div role=row aria-rowindex=2><i role=gridcell aria-colindex=1>Fig</i></div></div>
		<div role=row aria-rowindex=2><i role=gridcell aria-colindex=3>3</i></div><div role=row aria-rowindex=3><i role=gridcell aria-colindex=2>big</i></div></div>`,
		want: `[["Fig","","3"],["Yam","big",""]]`, hint: "only 2 of its 900 rows"},
	{read: "table", html: `<div style="height:50px;overflow:auto"><table><tr><td>Fig<td>3<tr style=height:9000px></table></div>`, want: `[["Fig","3"]]`, hint: "seems to have more"},
	{read: "table", html: `<canvas><table role=grid><tr><td>Fig<td><td>3</table></canvas>`, want: `[["Fig","","3"]]`},
}

func TestReadingForResearch(t *testing.T) {
	var page, long strings.Builder
	for i, c := range researchCases {
		fmt.Fprintf(&page, "<section id=c%d>%s</section>", i, strings.ReplaceAll(c.html, "'", "`"))
	}
	const secret = "a*b_[c]9"
	for i := range 12 {
		fmt.Fprintf(&long, "<tr><td>Row %d 😀<td><td>a*<b>b_[</b>c]9", i)
	}
	site := harness.NewSite(t, harness.Pages{"/": page.String(), "/long": "<nav>Menu</nav><main><table>" + long.String() + "</table><aside>Footnote</aside></main>"})
	for _, mode := range harness.Modes {
		t.Run(string(mode), func(t *testing.T) {
			if mode == harness.Extension && !harness.WholeMatrix() {
				return // Its reads take the same way as a managed tab's.
			}
			u := harness.NewUser(t)
			p := harness.Start(t, harness.Options{Mode: mode, User: u, Flags: []string{"--secrets", u.Write(t, "secrets.json", secretsFile(secret, site))}})
			p.Open(t, site.URL)
			for i, c := range researchCases {
				got, _, hint := readPage(t, p, fmt.Sprint("#c", i), c.read, 0, 0)
				if want := strings.ReplaceAll(c.want, "'", "`"); got != want || !strings.Contains(hint, c.hint) || c.hint == "" && hint != "" {
					t.Errorf("%s of %s\n got %q, hint %q\nwant %q, hint %q", c.read, c.html, got, hint, want, c.hint)
				}
			}
			p.Call(t, "browser_read", `{"values":[{"read":"table"}]}`).Want(t, "error/multiple_matches").Shows(t, "give of: ")
			p.Call(t, "browser_read", `{"values":[{"of":"#c0","read":"table"}]}`).Want(t, "error/not_found")

			p.CloseTabs(t)
			p.Open(t, site.URL+"/long")
			whole, _, _ := readPage(t, p, "", "markdown", 0, 0)
			var parts []string
			for offset, first := 0, true; first || offset > 0; first = false {
				var part string
				part, offset, _ = readPage(t, p, "", "markdown", offset, 13)
				parts = append(parts, part)
			}
			joined := strings.Join(parts, "")
			// A secret that a seam cuts is masked on both sides of it.
			unmasked := strings.NewReplacer("*", "").Replace
			if unmasked(joined) != unmasked(whole) || strings.ContainsAny(joined, "_[]") || strings.Contains(whole, "Menu") ||
				!strings.Contains(whole, "| Row 11 😀 |  | ***") || !strings.HasSuffix(whole, "Footnote") {
				t.Errorf("the pages join to\n%s\nand the whole is\n%s", joined, whole)
			}
			if rows, next, _ := readPage(t, p, "", "table", 9, 2); rows != `[["Row 9 😀","","***"],["Row 10 😀","","***"]]` || next != 11 {
				t.Errorf("two rows from the tenth are %s, and the next offset is %d", rows, next)
			}
		})
	}
}

func secretsFile(value string, site *harness.Site) string {
	return fmt.Sprintf(`{"SECRET":{"value":%q,"origin":%q}}`, value, site.URL)
}

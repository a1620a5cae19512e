package document

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"tabproof/verify"
)

func TestPageLists(t *testing.T) {
	for list, want := range map[string]string{
		"": "[1 2 3 4 5]", "2": "[2]", "4 - 9, 1,4": "[4 5 1]", "3-": "[3 4 5]", "[1,3]": "[1 3]",
		"0": "error", "6": "error", "3-2": "error", "-2": "error", "1,,2": "error", "two": "error",
	} {
		ranges, err := parsePages(list)
		var pages []int
		if err == nil {
			pages, err = choosePages(ranges, 5)
		}
		got := fmt.Sprint(pages)
		if reason(err) == verify.BadArgument {
			got = "error"
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", list, got, want)
		}
	}
}

func TestWindowsAddUpToTheText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, limit := rapid.String().Draw(t, "text"), rapid.IntRange(1, 9).Draw(t, "limit")
		got, next := window(text, 0, limit)
		for next > 0 {
			var part string
			part, next = window(text, next, limit)
			got += part
		}
		if got != text {
			t.Fatalf("got %q", got)
		}
	})
}

func TestLocate(t *testing.T) {
	source := Source{
		URL: "https://a.test/app/view?id=7",
		Downloads: []verify.Download{
			{Name: "bad.pdf", URL: "https://blocked.test/bad.pdf", Path: "/saved/bad.pdf"},
			{Name: "q1.pdf", URL: "https://a.test/export?token=x", Path: "/saved/q1.pdf"},
		},
		Allows: func(address string) bool { return !strings.Contains(address, "blocked") },
	}
	for given, want := range map[string]string{
		"":                         "/saved/q1.pdf",
		"q1.pdf":                   "/saved/q1.pdf",
		"/saved/q1.pdf":            "/saved/q1.pdf",
		"https://a.test/export":    "/saved/q1.pdf",
		"/export?token=y":          "https://a.test/export?token=y",
		"https://a.test/app/view":  "https://a.test/app/view?id=7",
		"b.pdf#page=2":             "https://a.test/app/b.pdf",
		"/saved/other.pdf":         "https://a.test/saved/other.pdf",
		"file:///saved/q1.pdf":     verify.BadArgument,
		"bad.pdf":                  verify.OriginBlocked,
		"https://blocked.test/any": verify.OriginBlocked,
	} {
		where, err := source.locate(given)
		got := where.address + where.path
		if err != nil {
			got = reason(err)
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", given, got, want)
		}
	}
}

func TestPagingKeepsToOneCopyAndSplitsNoSecret(t *testing.T) {
	var fetches atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(docx(para(fmt.Sprint("hunter2 copy ", fetches.Add(1)))))
	}))
	defer server.Close()
	reader := NewReader(t.TempDir())
	defer reader.Close()
	source := Source{Redact: verify.Redactor{Mask: strings.NewReplacer("hunter2", "***").Replace}}

	for _, want := range []string{"*** copy 1", "*** copy 2"} {
		got := ""
		for request := (Request{URL: server.URL, Limit: 4}); got == "" || request.Offset > 0; {
			excerpt, err := reader.Read(t.Context(), source, request)
			if err != nil {
				t.Fatal(err)
			}
			got, request.Offset = got+excerpt.Text, excerpt.NextOffset
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTidy(t *testing.T) {
	chars := append([]rune("\u2f42\u2ed3 o\ufb03ce\x00\r\nwell\x02known "), 0xd842, 0xdfb7)
	if got, want := tidy(chars), "文长 office\nwell-known 𠮷"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

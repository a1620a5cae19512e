package setup

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tabproof/internal/args"
)

func literal(text string) (expanded, origin string, err error) { return text, "", nil }

// after applies changes in turn, in a tab at url, and stops at the first error.
func after(url string, changes ...string) (c Conditions, err error) {
	for _, text := range changes {
		var change Change
		if err = args.Decode([]byte(text), &change); err == nil {
			c, err = c.With(change, Tab{URL: url, Expand: literal})
		}
		if err != nil {
			break
		}
	}
	return c, err
}

func TestBadInputNamesItsCause(t *testing.T) {
	for change, want := range map[string]string{
		`{"mocks":[{"status":500}]}`:                                     "mocks[0]: give request",
		`{"mocks":[{"request":"/a"}]}`:                                   "give status, body, abort or delay_ms",
		`{"mocks":[{"request":"**/api/*","status":500}]}`:                "no wildcards",
		`{"mocks":[{"request":"PUT /items/:id","status":500}]}`:          "no wildcards",
		`{"mocks":[{"request":"PSOT /a","status":500}]}`:                 "does not begin with a method",
		`{"mocks":[{"request":"/a","status":99}]}`:                       "status is 99",
		`{"mocks":[{"request":"/a","status":500,"abort":true}]}`:         "abort gives no answer",
		`{"mocks":[{"request":"/a","status":204,"body":"x"}]}`:           "has no body",
		`{"mocks":[{"request":"/a","content_type":"json"}]}`:             "content_type",
		`{"mocks":[{"request":"/a","abort":true,"delay_ms":999999999}]}`: "delay_ms",
		`{"device":"Nokia 3310"}`:                                        "iPhone 15",
		`{"device":"5x5"}`:                                               "each side",
		`{"locale":"english"}`:                                           "de-DE",
		`{"timezone":"Local"}`:                                           "Europe/Berlin",
		`{"color_scheme":"blue"}`:                                        "dark or light",
		`{"geolocation":"91,0"}`:                                         "latitude",
		`{"geolocation":"NaN,0"}`:                                        "latitude",
		`{"permissions":["usb"]}`:                                        "clipboard-read",
		`{"credentials":"hunter2"}`:                                      "USERNAME:PASSWORD",
		`{"headers":{"X-Key: hunter2":"a"}}`:                             "name may hold only",
		`{"headers":{"X-Key":"hunter2\r\nHost: b"}}`:                     "line break",
		`{"headers":{"Cookie":"hunter2"}}`:                               "browser's own",
		`{"reset":"mock"}`:                                               "reset has",
	} {
		if _, err := after("", change); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q and no secret", change, err, want)
		}
	}
}

func TestLaterMocksComeFirstAndEachTakesItsTurn(t *testing.T) {
	c, err := after("", `{"mocks":[{"request":"POST","status":500},{"request":"POST /a","status":418}]}`,
		`{"mocks":[{"request":"POST /a","status":503,"times":1},{"request":"POST /a","status":201}]}`)
	if err != nil {
		t.Fatal(err)
	}
	c.answer("POST", "http://shop.test/a", true) // A preflight uses nothing up.
	var got []int
	for _, path := range []string{"/a", "/a?x=1", "/a-b"} {
		got = append(got, c.answer("POST", "http://shop.test"+path, false).Status)
	}
	if !slices.Equal(got, []int{503, 201, 500}) || len(c.Mocks) != 3 || c.answer("GET", "http://shop.test/a", false) != nil {
		t.Errorf("got %v from %v", got, c.Summary().Mocks)
	}
}

func TestHeadersStayWithTheOriginThatIsOpenedFirst(t *testing.T) {
	c, err := after("about:blank", `{"headers":{"a":"1"},"credentials":{"username":"ada","password":"pw"}}`, `{"headers":[{"name":"b","value":"2"}]}`)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range []struct {
		url, page string
		want      int
	}{
		{"https://shop.test/early", "null", 0}, {"https://shop.test/", "", 3}, {"https://shop.test/api", "https://shop.test", 3},
		{"http://shop.test/", "", 0}, {"https://shop.test:8443/", "", 0}, {"https://shop.test.other.test/", "", 0},
		{"https://shop.test@other.test/", "", 0}, {"https://shop.test/api", "https://other.test", 0},
	} {
		headers := http.Header{}
		if c.amend(r.url, r.page, headers); len(headers) != r.want {
			t.Errorf("%s from %q got %v, want %d headers", r.url, r.page, headers, r.want)
		}
	}
}

func TestAnyChangeLeavesTheEarlierConditionsAlone(t *testing.T) {
	earlier, err := after("https://shop.test/", `{"device":"phone","headers":{"a":"1"},"permissions":"camera","mocks":{"request":"/a","abort":true}}`)
	if err != nil {
		t.Fatal(err)
	}
	before, _ := json.Marshal(earlier.Summary())
	word := rapid.OneOf(rapid.Just(""), rapid.Just(""), rapid.String(), rapid.SampledFrom([]string{"/a", "a", "midi", "all", "UTC", "de", "1,2", "a:b", "400x400", " "}))
	rapid.Check(t, func(t *rapid.T) {
		draw := func() string { return word.Draw(t, "word") }
		change := Change{Mocks: []Mock{{Request: draw(), Body: Text(draw())}}, Device: draw(), Locale: draw(), Timezone: draw(), Geolocation: Position(draw()),
			Permissions: []string{draw()}, Credentials: Credentials(draw()), Headers: map[string]string{draw(): draw()}, Reset: []string{draw()}}
		_, err := earlier.With(change, Tab{URL: "https://shop.test/", Expand: literal})
		if now, _ := json.Marshal(earlier.Summary()); string(now) != string(before) {
			t.Fatalf("%s became %s (%v)", before, now, err)
		}
	})
}

package snippet

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

var wireCases = []struct{ message, wantError string }{
	{`{"v":1,"type":"pong"}`, ""},
	{`{"v":1,"type":"gone","seq":4}`, ""},
	{`{"v":1,"type":"kept","seq":4}`, ""},
	{`{"v":1,"type":"push","seq":1,"body":{"type":"hello","url":"http://a/"}}`, ""},
	{`{"v":1,"type":"push","seq":1,"body":{"type":"late","text":"\ud800"}}`, ""},
	{`{"v":1,"type":"reply","seq":2,"id":1,"body":{"result":[1]}}`, ""},
	{`{"v":1,"type":"reply","seq":2,"id":1,"body":{"error":{"reason":"a","hint":"b"}}}`, ""},
	{``, "malformed"},
	{`hello`, "malformed"},
	{`[]`, "malformed"},
	{`null`, "version"},
	{`{"type":"pong"}`, "version"},
	{`{"v":2,"type":"pong","new":true}`, "version"},
	{`{"v":1,"type":"pong"}{}`, "malformed"},
	{`{"v":1,"type":"pong","origin":"https://bank.example"}`, "malformed"},
	{`{"v":1,"type":"call","seq":1}`, "unknown"},
	{`{"v":1,"type":"push","seq":1,"body":{"type":"verdict"}}`, "unknown"},
	{`{"v":1,"type":"push","seq":1,"body":"hello"}`, "malformed"},
	{`{"v":1,"type":"push","body":{"type":"hello"}}`, "malformed"},
	{`{"v":1,"type":"gone","seq":-1}`, "malformed"},
	{`{"v":1,"type":"reply","seq":2,"body":{}}`, "malformed"},
	{`{"v":1,"type":"reply","seq":2,"id":1,"body":null}`, "malformed"},
	{`{"v":1,"type":"reply","seq":2,"id":1,"body":{"error":7}}`, "malformed"},
}

func TestDecodeFromPage(t *testing.T) {
	for _, c := range wireCases {
		_, err := DecodeFromPage([]byte(c.message))
		if (err == nil) != (c.wantError == "") || err != nil && !strings.Contains(err.Error(), c.wantError) {
			t.Errorf("%s: got error %v, want %q", c.message, err, c.wantError)
		}
	}
}

func FuzzDecodeFromPage(f *testing.F) {
	for _, c := range wireCases {
		f.Add([]byte(c.message))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		message, err := DecodeFromPage(data)
		if err != nil {
			if len(err.Error()) > 100 || !reflect.DeepEqual(message, FromPage{}) {
				t.Fatalf("got %+v and %q, want no message and an error that fits a close frame", message, err)
			}
			return
		}
		if !json.Valid(data) || (message.Seq > 0) == (message.Type == WirePong) {
			t.Fatalf("accepted %q", data)
		}
		encoded, err := json.Marshal(message)
		if err != nil {
			t.Fatal(err)
		}
		again, err := DecodeFromPage(encoded)
		if err != nil || again.Type != message.Type || again.Seq != message.Seq || again.ID != message.ID || again.Hello != message.Hello {
			t.Fatalf("%q came back as %+v, %v", data, again, err)
		}
	})
}

func TestLoaderIsOneShortLine(t *testing.T) {
	loader := Loader(Invitation{Port: 65535, Token: strings.Repeat("f", 32)})
	if len(loader) > 500 || strings.ContainsAny(loader, "\n\"\\") {
		t.Errorf("got %d characters, want at most 500 and nothing that JSON escapes: %s", len(loader), loader)
	}
}

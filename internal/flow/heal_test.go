package flow

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

const unhealed = "{\r\n\t\"steps\" : [\r\n\t\t{\"anchors\":[ \"#a\",  \"label=${WHO} \\u00e9\" ], \"action\":\"click\", \"target\" :\"text=\\\"${WHO}\\\"\", \"timeout_ms\": 1e3}\r\n\t],\r\n" +
	"\t\"finally\": {\"action\":\"click\",\"target\":\"#old\",\"anchors\":\"text=Zoë\"}, \"site\":\"shop.example/\"\r\n}"

var twoHeals = []Heal{{Target: `text="${WHO}"`, Anchor: "label=${WHO} é"}, {Finally: true, Target: "#old", Anchor: "text=Zoë"}}

func TestWritingHealsChangesOnlyTheTargets(t *testing.T) {
	const target, anchor = `"text=\"${WHO}\""`, `"label=${WHO} \u00e9"`
	healed := strings.NewReplacer(target, anchor, anchor, target, `"#old"`, `"text=Zoë"`, `"text=Zoë"`, `"#old"`).Replace(unhealed)
	for _, code := range []encoding.Encoding{unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)} {
		path := filepath.Join(t.TempDir(), "a.json")
		before, _ := code.NewEncoder().String(unhealed)
		want, _ := code.NewEncoder().String(healed)
		if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
			t.Fatal(err)
		}
		for range 2 { // The second time must not swap them back.
			err := WriteHeals(path, twoHeals)
			if got, _ := os.ReadFile(path); err != nil || string(got) != want {
				t.Errorf("%v: got %q, %v; want %q", code, got, err, want)
			}
		}
	}
}

func TestHealsLeaveAFileThatHasChangedOrIsReadOnly(t *testing.T) {
	for _, c := range []struct {
		content string
		mode    os.FileMode
		want    string
	}{
		{strings.Replace(unhealed, "#old", "#edited", 1), 0o600, "has changed"},
		{`{"steps":[]}`, 0o600, "has changed"},
		{unhealed, 0o400, "read-only"},
	} {
		path := filepath.Join(t.TempDir(), "a.json")
		if err := os.WriteFile(path, []byte(c.content), c.mode); err != nil {
			t.Fatal(err)
		}
		err := WriteHeals(path, twoHeals)
		if got, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), c.want) || string(got) != c.content {
			t.Errorf("got %v and %q; want %q and the file as it was", err, got, c.want)
		}
	}
}

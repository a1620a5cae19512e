package traffic

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"tabproof/cdp"
	"tabproof/verify"
)

func details(x cdp.Exchange) string {
	return new(Log).Record(x).Details(verify.Redactor{}, nil, Fields{})
}

func TestSecretsAreKnownByTheirNames(t *testing.T) {
	for body, want := range map[string]string{
		`{"access_token":"abc123","max_tokens":500}`:                 `{"access_token":"***","max_tokens":500}`,
		`{"password":"is too short","token":"expired"}`:              `{"password":"is too short","token":"expired"}`,
		`{"data":"{\"apiKey\":\"k-1234\"}"}`:                         `{"data":"{\"apiKey\":\"***\"}"}`,
		`<Secret type="a">s3cr3t</Secret><shipping>12</shipping>`:    `<Secret type="a">***</Secret><shipping>12</shipping>`,
		`<input value=abc type=hidden><input name=q value="teapot">`: `<input value="***" type=hidden><input name=q value="teapot">`,
		`{"tokens":["a1b2c3", "word"],"ids":["a1b2"]}`:               `{"tokens":["***", "word"],"ids":["a1b2"]}`,
		`{"password":["is too short"]}`:                              `{"password":["is too short"]}`,
		`see https://shop.test/reset?key=abc`:                        `see https://shop.test/reset`,
		`HTTP_COOKIE = 'sid=session-value'`:                          `HTTP_COOKIE = 'sid=***'`,
	} {
		got := details(cdp.Exchange{ResponseBody: []byte(body), RequestHeaders: map[string]string{"cookie": "a=1; sid=session-value"}})
		if !strings.HasSuffix(got, "\n"+want) || !strings.Contains(got, "cookie: a=***; sid=***") {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}

func TestAPasswordIsHiddenInAnyFormAndInItsEcho(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		password := "Q" + rapid.StringMatching(`[ -~äß漢]{0,12}`).Draw(t, "middle") + "ZZZ"
		quoted, _ := json.Marshal(password)
		sent := rapid.SampledFrom([]string{
			`{"user":"ada","password":` + string(quoted) + `}`,
			`mutation{login(user:"ada",password:` + string(quoted) + `){id}}`,
			`{"query":` + strconv.Quote(`mutation{login(user:"ada", password: `+string(quoted)+`){id}}`) + `}`,
			"user=ada&" + url.Values{"user[password]": {password}}.Encode(),
			"--b\r\nContent-Disposition: form-data; name=\"pwd\"\r\n\r\n" + password + "\r\n--b\r\n ada",
		}).Draw(t, "body")
		got := details(cdp.Exchange{RequestBody: []byte(sent), ResponseBody: []byte("No login with " + password)})
		if strings.Contains(got, "ZZZ") || !strings.Contains(got, "ada") {
			t.Fatal(got)
		}
	})
}

func TestAPasswordBesideABinaryFileIsHiddenInItsEcho(t *testing.T) {
	sent := "--b\r\nContent-Disposition: form-data; name=\"password\"\r\n\r\nsunshine\r\n--b\r\n\x00\xff"
	if got := details(cdp.Exchange{RequestBody: []byte(sent), ResponseBody: []byte("got sunshine")}); !strings.HasSuffix(got, "got ***") {
		t.Error(got)
	}
}

func TestAStoredPasswordNeedNotLookLikeAToken(t *testing.T) {
	for value, want := range map[string]string{"sunshine": verify.Masked, "true": "true"} {
		if got := StoredValue("password", value, "", verify.Redactor{}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestBodiesAndEntriesAreBounded(t *testing.T) {
	var log Log
	large := bytes.Repeat([]byte("漢"), maxBody)
	for i := range maxEntries + 3 {
		x := cdp.Exchange{ID: fmt.Sprint(i, ".0"), Status: 500, Done: true}
		if i > maxEntries-30 {
			x.ResponseBody = large
		}
		log.Record(x)
	}
	entries, gone := log.Entries()
	kept := 0
	for _, e := range entries {
		kept += len(e.Received.Data)
	}
	if len(entries) != maxEntries || gone != 3 || kept != maxBodies {
		t.Errorf("%d entries, %d gone, and %d bytes", len(entries), gone, kept)
	}
	for i, want := range map[int]string{maxEntries - 1: "(786432 bytes), cut after 262143 bytes:\n漢", maxEntries - 20: "Response body: dropped"} {
		if got := entries[i].Details(verify.Redactor{}, nil, Fields{}); !strings.Contains(got, want) {
			t.Errorf("got %.300s, want %s", got, want)
		}
	}
}

func TestAStepsRequestsFindTheirOwnRecords(t *testing.T) {
	var log Log
	now := time.Now()
	for i, at := range []time.Time{now.Add(-time.Second), now, now} { // A poll, and then two saves in one task.
		log.Record(cdp.Exchange{ID: fmt.Sprint(i, ".0"), Kind: "fetch", Method: "POST", URL: "http://shop.test/graphql", At: at})
	}
	log.Record(cdp.Exchange{ID: "2.1", Kind: "fetch", Method: "GET", URL: "http://shop.test/next", At: now, Status: 500, Mocked: true})
	for _, want := range []verify.Request{{ID: "a", Number: 2}, {ID: "b", Number: 4, Mocked: true}, {ID: "a", Number: 2}, {ID: "c"}} {
		got := log.Match(verify.Request{ID: want.ID, Kind: "fetch", Method: "POST", URL: "http://shop.test/graphql#x", BeganMS: now.UnixMilli()}, 1)
		if got.Number != want.Number || got.Mocked != want.Mocked {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

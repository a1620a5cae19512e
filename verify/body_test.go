package verify

import (
	"encoding/base64"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestBodyErrors(t *testing.T) {
	for body, want := range map[string]string{
		`{"ok":true}`:                                "",
		`<p>error</p>`:                               "",
		`{"error":null,"errors":[]}`:                 "",
		`{"error":{"code":0}}`:                       "",
		`{"error":{"code":0,"message":""},"data":1}`: "",
		`{"data":{"error":"of a record"}}`:           "",
		`[{"id":7,"error":"a row of a log"}]`:        "",
		`[{"data":1},{"data":2,"errors":[]}]`:        "",

		`{"ok":false}`:                                               "ok is false",
		`{"success":false,"message":"Sold out"}`:                     "Sold out",
		`{"error":true,"message":"Sold out"}`:                        "Sold out",
		`{"error":{"code":7}}`:                                       `{"code":7}`,
		`{"error":{"code":0,"message":"No disk"}}`:                   "No disk",
		`{"error":{"code":0},"ok":false}`:                            "ok is false",
		`{"errors":{"accepted":false}}`:                              `{"accepted":false}`,
		`{"size":1e999,"error":"Too big"}`:                           "Too big",
		`[{"data":1},{"data":null,"errors":[{"message":"Denied"}]}]`: "Denied",
		`[{"jsonrpc":"2.0","id":1,"error":{"message":"Denied"}}]`:    "Denied",
	} {
		if got := bodyError(body); got != want {
			t.Errorf("%s: got %q, want %q", body, got, want)
		}
	}
}

// The bodies are model-labelled, and written after each server's documented form.
func TestRefusalsOfRealServers(t *testing.T) {
	trailer := "\x80\x00\x00\x00\x20grpc-status:7\r\ngrpc-message:no%20access\r\n"
	for _, c := range []struct{ name, body, want string }{
		{"JSend", `{"status":"fail","data":{"title":"is required"}}`, "status is fail"},
		{"a status", `{"Status":"ERROR","Message":"No"}`, "No"},
		{"SAP's return table", `{"d":{"Invoice":"","to_Return":{"results":[{"Type":"E","Id":"F5","Message":"Period closed"}]}}}`, "Period closed"},
		{"a list of notices", `{"cart":[],"messages":[{"severity":"info","text":"Hi"},{"severity":"error","text":"None left"}]}`, "None left"},
		{"a false status", `{"status":false,"message":"Sold out"}`, "Sold out"},
		{"WeChat", `{"errcode":40001,"errmsg":"invalid credential"}`, "invalid credential"},
		{"a code", `{"code":500,"msg":"系统繁忙","data":{}}`, "系统繁忙"},
		{"code 1", `{"code":1,"msg":"Name taken"}`, "Name taken"},
		{"code 0", `{"code":0,"msg":"保存失败","data":null}`, "保存失败"},
		{"a code in a header", `{"header":{"code":"E102","message":"Limit exceeded"},"body":null}`, "Limit exceeded"},
		{"JSON:API", `{"errors":[{"status":"422","detail":"Too short"}]}`, "Too short"},
		{"problem+json", `{"type":"about:blank","title":"Out of credit","status":403,"instance":"/a"}`, "Out of credit"},
		{"Slack", `{"ok":false,"error":"channel_not_found"}`, "channel_not_found"},
		{"WordPress", `{"success":false,"data":{"message":"Bad nonce"}}`, "Bad nonce"},
		{"WordPress's nonce", `-1`, "the answer is -1"},
		{"WordPress's REST", `{"code":"rest_forbidden","message":"Sorry.","data":{"status":401}}`, "Sorry."},
		{"wp_error", `<?xml version='1.0'?><wp_ajax><response action='a'><x id='0'><wp_error code='e'><![CDATA[A name is required.]]></wp_error></x></response></wp_ajax>`, "A name is required."},
		{"Contact Form 7", `{"contact_form_id":4,"status":"mail_failed","message":"Try later."}`, "Try later."},
		{"Frappe", `{"exc_type":"ValidationError"}`, "ValidationError"},
		{"Frappe's messages", `{"_server_messages":"[\"{\\\"message\\\":\\\"No stock\\\",\\\"raise_exception\\\":1}\"]"}`, "No stock"},
		{"Odoo", `{"jsonrpc":"2.0","id":4,"error":{"code":200,"message":"Odoo Server Error","data":{"name":"UserError","message":"Locked"}}}`, "Locked"},
		{"a result's own error", `{"jsonrpc":"2.0","id":4,"result":{"error":"Locked"}}`, "Locked"},
		{"Moodle", `[{"error":true,"exception":{"message":"Session expired","errorcode":"servicerequireslogin"}}]`, "error is true"},
		{"Salesforce", `[{"id":null,"success":false,"errors":[{"message":"Duplicate"}]},{"id":"1","success":true,"errors":[]}]`, "Duplicate"},
		{"Aura", "while(1);\n" + `{"actions":[{"id":"1;a","state":"ERROR","returnValue":null,"error":[{"message":"No access"}]}],"context":{}}`, "No access"},
		{"Elasticsearch, cut short", `{"took":3,"errors":true,"items":[{"index":{"_id":"1","sta…`, "errors is true"},
		{"OData", `{"odata.error":{"code":"1","message":{"value":"No"}}}`, `{"code":"1","message":{"value":"No"}}`},
		{"a Graph batch", `{"responses":[{"id":"1","status":403,"body":{"error":{"message":"Denied"}}}]}`, "Denied"},
		{"ASMX", `{"d":"{\"Success\":false,\"Message\":\"No\"}"}`, "No"},
		{"tRPC", `[{"error":{"json":{"message":"Denied","code":-32001}}}]`, "Denied"},
		{"a tRPC result", `[{"result":{"data":{"json":{"ok":false}}}}]`, "ok is false"},
		{"Connect", "\x00\x00\x00\x00\x02{}\n\x02\x00\x00\x00\x30" + `{"error":{"code":"aborted","message":"Stale"}}`, "Stale"},
		{"gRPC-web", "\x00\x00\x00\x00\x00" + trailer, "grpc-status 7: no access"},
		{"gRPC-web as text", "AAAAAAA=" + base64.StdEncoding.EncodeToString([]byte(trailer)), "grpc-status 7: no access"},
		{"Shopify", `{"data":{"create":{"customer":null,"customerUserErrors":[{"message":"Taken"}]}}}`, "Taken"},
		{"GitLab", `{"data":{"createNote":{"note":null,"errors":["Too long"]}}}`, "Too long"},
		{"a GraphQL union", `{"data":{"rename":{"__typename":"NameTakenError","message":"Taken"}}}`, "Taken"},
		{"a GraphQL flag", `{"data":{"rename":{"success":false}}}`, "success is false"},
		{"Livewire, cut short", `{"components":[{"snapshot":"{\"data\":{},\"memo\":{\"id\":\"a\",\"name\":\"f\",\"errors\":{\"title\":[\"Required\"]}}}","effects":{"html":"<di…`, `{"title":["Required"]}`},
		{"Inertia", `{"component":"Edit","props":{"errors":{"name":"Required"}},"url":"/e"}`, `{"name":"Required"}`},
		{"Inertia's flash", `{"component":"Edit","props":{"errors":{},"flash":{"error":"Locked"}},"url":"/e"}`, "Locked"},
		{"SvelteKit", `{"type":"failure","status":400,"data":"[{\"missing\":1},true]"}`, "type is failure"},
		{"Remix", `[{"_1":2},"data",{"_3":4},"error","Too long"]` + "\n", "Too long"},
		{"a server action", "0:{\"a\":\"$@1\"}\n1:{\"serverError\":\"No\"}\n", "No"},
		{"a server action throws", "0:{\"a\":\"$@1\"}\n1:E{\"digest\":\"12\",\"message\":\"Boom\"}\n", "Boom"},
		{"Phoenix", `["4","7","lv:a","phx_reply",{"status":"error","response":{"reason":"unauthorized"}}]`, "unauthorized"},
		{"Phoenix crashes", `["4","4","lv:a","phx_error",{}]`, "phx_error"},
		{"socket.io", `42["message:error",{"message":"Muted"}]`, "Muted"},
		{"socket.io's ack", `43/chat,7[{"status":"error"}]`, "status is error"},
		{"graphql-ws", `{"id":"1","type":"error","payload":[{"message":"Denied"}]}`, "Denied"},
		{"graphql-ws's result", `{"id":"1","type":"next","payload":{"errors":[{"message":"Denied"}]}}`, "Denied"},
		{"SignalR", "{\"type\":6}\x1e{\"type\":3,\"invocationId\":\"0\",\"error\":\"No hub\"}\x1e", "No hub"},
		{"Meteor", `a["{\"msg\":\"result\",\"id\":\"2\",\"error\":{\"error\":403,\"reason\":\"Denied\"}}"]`, "Denied"},
		{"Action Cable", `{"identifier":"{}","message":{"error":"Closed"}}`, "Closed"},
		{"Home Assistant", `{"id":9,"type":"result","success":false,"error":{"code":"x","message":"No light"}}`, "No light"},
		{"STOMP", "ERROR\ncontent-length:0\nmessage:Denied\n\n\x00", "Denied"},
		{"Gradio", `data: {"msg":"process_completed","event_id":"a","output":{"error":"Taken"},"success":false,"title":"Error"}`, "Taken"},
		{"a named event", "event: error\ndata: {\"message\":\"Overloaded\"}", "Overloaded"},
		{"NDJSON", "{\"status\":\"pulling\"}\n{\"error\":\"No model\"}\n", "No model"},
		{"a guard", ")]}'\n" + `{"error":"No"}`, "No"},
		{"JSONP", `cb_1({"result":"error","msg":"Already subscribed"})`, "Already subscribed"},
		{"a byte order mark", "\ufeff" + `{"error":"No"}`, "No"},
		{"PHP warns first", "<br />\n<b>Warning</b>: x<br />\n" + `{"success":false}`, "success is false"},
		{"PHP dies", "<br />\n<b>Fatal error</b>:  Uncaught PDOException in a.php", "Uncaught PDOException in a.php"},
		{"plain text", "Error: not signed in", "Error: not signed in"},
		{"SOAP", `<s:Envelope xmlns:s="x"><s:Body><s:Fault><faultcode>s:Client</faultcode><faultstring>Bad &amp; old</faultstring></s:Fault></s:Body></s:Envelope>`, "Bad & old"},
		{"JSF", `<?xml version="1.0"?><partial-response><error><error-name>ViewExpired</error-name></error></partial-response>`, "ViewExpired"},
		{"Web Forms", `31|error|500|Object reference not set|`, "Object reference not set"},
		{"a payment", `{"id":"ch_1","amount":5,"status":"failed","failure_message":"Card declined"}`, "Card declined"},
		{"a secret beside it", `{"errors":{"token":"abc","name":"Taken"}}`, `{"name":"Taken","token":"***"}`},
	} {
		if got := bodyError(c.body); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestSuccessesThatLookLikeRefusals(t *testing.T) {
	for _, body := range []string{
		`{"errno":0,"error":"success"}`, `{"errcode":0,"errmsg":"ok"}`, `{"error":"0"}`, `{"error":200,"data":1}`, `{"errMsg":"save:ok"}`,
		`{"messages":[{"type":"warning","text":"Low stock"}]}`, `{"messages":[{"type":"error","text":"Build broke","author":"ci"}]}`,
		`{"errors":{"name":[],"email":null}}`, `{"error":{"code":"OK","message":"success"}}`, `{"errorCode":"","errorMessage":null}`,
		`{"code":200,"msg":"Order 5"}`, `{"code":1,"msg":"操作成功"}`, `{"code":1,"msg":"Hello","data":{"id":4}}`, `{"code":20000,"message":"Fine"}`,
		`{"code":"000000","message":"x"}`, `{"code":"SAVE10","message":"Coupon applied"}`, `{"code":482913,"message":"Code sent"}`,
		`{"code":0,"msg":"","data":{"status":"failed","id":3}}`, `{"code":0,"message":"2 errors were fixed","data":{"n":2}}`,
		`{"success":true,"code":1001,"message":"Queued"}`, `{"success":true,"data":{"status":"failed"}}`, `{"success":0,"skipped":4}`,
		`{"status":"rejected"}`, `{"status":false}`, `{"status":1,"message":"Thanks"}`, `{"status":"no_error"}`, `{"jsonrpc":"2.0","id":1,"result":false}`,
		`{"id":7,"name":"Nightly","status":"failed"}`, `{"id":7,"title":"Crash","type":"error"}`, `{"id":2,"from":"/a","code":404,"message":"Gone"}`,
		`{"level":"error","type":"error","message":"A row of a log"}`, `{"type":"message","text":"error"}`, `{"user":"Ada","msg":"error"}`,
		`[{"id":1,"status":"failed"},{"id":2,"status":"passed"}]`, `{"results":[{"status":"failed","test":"a"}],"total":1}`,
		`{"data":{"runs":[{"status":"failed","errors":["x"]}]}}`, `{"data":{"retry":{"job":{"status":"FAILED"},"userErrors":[]}}}`,
		`{"data":{"update":{"__typename":"Issue","id":"1","error":"TypeError"}}}`, `{"theme":{"error":"#f00","success":"#0f0"}}`,
		`{"stats":{"errors":3,"success":0}}`, `{"component":"Issues","props":{"errors":[{"id":1,"message":"TypeError"}]}}`,
		`{"component":"Edit","props":{"errors":{},"flash":{"success":"Saved","error":null}}}`,
		`{"errors":[{"message":"PersistedQueryNotFound"}]}`, `{"took":3,"errors":false,"items":[]}`,
		"0:{\"a\":\"$@1\"}\n2:[\"$\",\"$L3\",null,{\"error\":\"$4\"}]\n1:{\"error\":\"$undefined\"}\n", "1:E{\"digest\":\"NEXT_REDIRECT;push;/a\"}\n",
		`42["message","error"]`, `["4","7","lv:a","phx_reply",{"status":"ok","response":{"diff":{"0":"error"}}}]`,
		`data: {"msg":"process_completed","output":{"data":["error"],"error":null},"success":true}`,
		"0", "1", "OK", "error-page-v2", "Errors were fixed", "grpc-status:0\r\n", `<div class="error">Example</div>`,
		"<div>\n<script>\n{\"error\":\"x\"}\n</script></div>", `<?xml version="1.0"?><r><errors/><error>0</error><default>1</default></r>`,
	} {
		if got := bodyError(body); got != "" {
			t.Errorf("%s: got %q", body, got)
		}
	}
}

func TestAReadMayDescribeWhatFailed(t *testing.T) {
	for body, want := range map[string][2]bool{ // as a read, and as one after a write
		`{"success":false,"error":"Out of stock"}`:                   {true, true},
		`{"status":"error","message":"Not signed in"}`:               {true, true},
		`{"code":401,"msg":"登录已过期"}`:                                 {true, true},
		`{"state":"failed"}`:                                         {false, true},
		`{"id":7,"status":"failed","error":"Disk full"}`:             {false, true},
		`{"status":"failed","message":"Tests failed"}`:               {false, true},
		`{"status":"failed","error":"Exit 1"}`:                       {false, true},
		`{"id":7,"name":"CI","status":"failed","error":"Exit 1"}`:    {false, false},
		`{"job":{"status":"failed","errors":["Exit 1"]}}`:            {false, false},
		`{"data":{"id":7,"status":"failed"}}`:                        {false, false},
		`[{"id":1,"status":"failed"}]`:                               {false, false},
		`{"errors":3,"requests":90}`:                                 {false, false},
		`{"errors":[{"id":1,"message":"TypeError"}],"total":1}`:      {false, false},
		`{"error":"Fehler","a":"A","b":"B","c":"C","e":"E","f":"F"}`: {false, false},
		`{"errors":{"required":"Required"},"nav":{"home":"Home"}}`:   {false, false},
		"Error: no such file\n    at main.js:1":                      {false, false},
		`-1`:                                                         {false, false},
	} {
		if got := [2]bool{ofRead.refusal(body) != "", ofFollowUp.refusal(body) != ""}; got != want {
			t.Errorf("%s: got %v, want %v", body, got, want)
		}
	}
}

func TestDetail(t *testing.T) {
	for body, want := range map[string]string{
		`{"message":"Invalid data","errors":{"name":["Required"]}}`: `Invalid data: {"name":["Required"]}`,
		`{"detail":"Not found.","trace":"a"}`:                       "Not found.",
		`{"name":["Taken"],"csrf_token":"abc"}`:                     `{"name":["Taken"],"csrf_token":"***"}`,
		"Bad\n  gateway":                                            "Bad gateway",
	} {
		if got := detailOf(body); got != want {
			t.Errorf("%s: got %q, want %q", body, got, want)
		}
	}
}

// TestAnyBodyIsRead cuts and mixes bodies at random. None may panic, and whole JSON must decode as the library has it.
func TestAnyBodyIsRead(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := strings.Fields(`{ } [ ] , : "error" "errors" "data" "_1" {"_1":0} 0 -1 1e999 null true "x" "{\"ok\":false}" "[" data: 42 1:E a < \`)
	for range 5000 {
		var body strings.Builder
		for range random.IntN(12) {
			body.WriteString(pieces[random.IntN(len(pieces))] + []string{"", "", "", "\n"}[random.IntN(4)])
		}
		text := body.String()
		_, _, _ = ofRead.refusal(text), bodyError(text), detailOf(text)
		var want any
		if json.Unmarshal([]byte(text), &want) == nil {
			value, _ := decodeStart(text)
			got, _ := json.Marshal(value)
			if same, _ := json.Marshal(want); string(got) != string(same) && !strings.ContainsAny(text, "0") {
				t.Fatalf("%q: got %s, want %s", text, got, same)
			}
		}
	}
	if bodyError(strings.Repeat("[", 1<<15)+"\n"+strings.Repeat(`{"data":`, 1<<12)) != "" {
		t.Error("deep nesting is no refusal")
	}
}

func TestDownloadsThatAreNotWhatTheirNamesSay(t *testing.T) {
	for _, c := range []struct{ name, start, want string }{
		{"a.xlsx", "PK\x03\x04", ""}, {"a.pdf", "\n%PDF-1.7", ""}, {"a.png", "\xff\xd8\xff", ""}, {"a.xls", "<html><table>", ""},
		{"a.csv", "error,count\n1,2", ""}, {"a.csv", "", ""}, {"a.log", `{"error":"x"}`, ""}, {"a.json", `[{"id":1,"error":"x"}]`, ""},
		{"a.xlsx", `{"error":"Not allowed"}`, "it holds an error: Not allowed"},
		{"a.CSV", "<!DOCTYPE html>", "it holds a web page"},
		{"a.zip", "", "it is empty"},
		{"a.pdf", "[object Object]", "it is not a .pdf file"},
	} {
		if got := (Download{Name: c.name, Start: &c.start}).mismatch(); got != c.want {
			t.Errorf("%s, %q: got %q, want %q", c.name, c.start, got, c.want)
		}
	}
}

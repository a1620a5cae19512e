package wire

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"tabproof/snippet"
	"tabproof/verify"
)

const generated = "../../../snippet/agent/wire.gen.ts"

// The copy is committed, so that building the product runs no generator.
func TestGeneratedCopyIsCurrent(t *testing.T) {
	want := typeScript()
	if os.Getenv("UPDATE_GOLDEN") != "" {
		if err := os.WriteFile(generated, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(generated); err != nil || string(got) != want {
		t.Errorf("%s is stale (%v): run go generate ./internal/page/wire, and then make lint to see what the agent must change", generated, err)
	}
}

// unions lists the values of each string type, by its name in TypeScript.
var unions = map[string][]any{
	"Label":       {verify.ByAction, verify.Background, verify.Unknown},
	"InputMethod": {InPage, ByKeys, ByOptions, ByPointer, ByWheel, ByFiles},
	"RefUse":      {OfTarget, OfDestination, OfCheck},
	"Staleness":   {EarlierPage, Removed, Hidden, Renamed, OtherRow},
	"RefusalReason": {verify.NotFound, verify.MultipleMatches, verify.StaleRef, verify.Disabled, verify.Covered,
		verify.NotEditable, verify.AmbiguousField, verify.NeedsTrustedInput},
	"PartKind":    {"ref", "css", "xpath", "text", "label", "placeholder", "testid", "role", "nth", "in"},
	"RequestKind": {"fetch", "beacon", "navigation", "stream"},
}

// renamed gives another name to the types whose own means something else in a page.
var renamed = map[reflect.Type]string{reflect.TypeFor[verify.Cause](): "Label", reflect.TypeFor[verify.Error](): "Failure",
	reflect.TypeFor[verify.Reading](): "PlainReading"}

// narrowed gives the TypeScript type of the fields that Go declares as plain strings.
var narrowed = map[string]string{
	"WatchParams.Action": "ActionName",
	"ArmParams.Button":   `"left" | "middle" | "right"`,
	"Change.Sign":        `"+" | "-" | "~" | "="`,
	"Message.Place":      `"field" | "label" | "control"`,
	"Part.Kind":          "PartKind",
	"Refusal.Reason":     "RefusalReason",
	"Request.Kind":       "RequestKind",
}

func typeScript() string {
	g := generator{declared: map[string]reflect.Type{}, narrowed: maps.Clone(narrowed)}
	g.printf("// Code generated from internal/page/wire by go generate. DO NOT EDIT.\n// The Go types there say what each field means.\n\n")
	g.constants()
	for _, name := range slices.Sorted(maps.Keys(unions)) {
		g.printf("export type %s = %s;\n", name, strings.Trim(strings.ReplaceAll(encode(unions[name]), ",", " | "), "[]"))
	}
	g.printf("\nexport interface Methods {\n")
	for _, s := range slices.SortedFunc(slices.Values(signatures), func(a, b signature) int { return strings.Compare(a.name, b.name) }) {
		result := g.name(s.result)
		if s.result == reflect.TypeFor[Nothing]() {
			result = "void"
		}
		g.printf("  %s: { params: %s; result: %s };\n", s.name, g.name(s.params), result)
	}
	var all []string
	for _, kind := range slices.Sorted(maps.Keys(pushes)) {
		name := g.name(reflect.TypeOf(pushes[kind]()).Elem())
		all, g.narrowed[name+".Type"] = append(all, name), strconv.Quote(kind)
	}
	g.printf("}\n\nexport type Push = %s;\n", strings.Join(all, " | "))
	for _, t := range []reflect.Type{reflect.TypeFor[CarriedState](), reflect.TypeFor[snippet.Reply](), reflect.TypeFor[verify.Traits]()} {
		g.name(t)
	}
	for ; len(g.queue) > 0; g.queue = g.queue[1:] {
		g.declare(g.queue[0])
	}
	return g.out.String()
}

type generator struct {
	out      strings.Builder
	narrowed map[string]string
	declared map[string]reflect.Type
	queue    []reflect.Type // the structs to declare, as they are met
}

func (g *generator) printf(format string, args ...any) { fmt.Fprintf(&g.out, format, args...) }

func encode(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	// Characters that draw nothing are escaped, or nobody could read the file.
	var escaped strings.Builder
	for _, r := range strings.TrimSpace(text.String()) {
		if unicode.In(r, unicode.Cf, unicode.Co, unicode.Mn) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

// constants writes the tables and the numbers that both sides must agree on.
func (g *generator) constants() {
	for _, c := range []struct {
		name  string
		value any
	}{
		{"WIRE_VERSION", snippet.WireVersion}, {"MAX_MESSAGE_BYTES", snippet.MaxMessageBytes}, {"SOCKET_PATH", snippet.SocketPath},
		{"BRIDGE_PATH", snippet.BridgePath}, {"HANDING_OVER", snippet.HandingOver},
		{"RESUME_PATH", snippet.ResumePath}, {"RELEASED", snippet.Released}, {"TOUCHED", snippet.Touched},
		{"NO_WATCH", NoWatch}, {"DOWNLOAD_LINK", DownloadLink}, {"DROPPED", Dropped}, {"SYNTAX", Syntax}, {"MASKED", verify.Masked}, {"TOAST_MS", verify.ToastMS},
		{"FEW_LINES", verify.FewLines},
		{"SPELLING", verify.SpellingTables()}, {"MAX_LISTED", verify.MaxListed}, {"MARGIN", verify.Margin},
		{"READ_METHODS", slices.DeleteFunc([]string{"GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"},
			func(method string) bool { return verify.Request{Method: method}.IsWrite() })},
		{"ROUTINE_AFTER", map[verify.Cause]int{verify.Background: verify.RoutineAfter(verify.Background), verify.Unknown: verify.RoutineAfter(verify.Unknown)}},
	} {
		g.printf("export const %s = %s;\n", c.name, encode(c.value))
	}

	names := []string{strconv.Quote(verify.ActionWait)}
	g.printf("\nexport const ACTIONS: Record<ActionName, Traits> = {\n  %s: {},\n", names[0])
	for _, traits := range verify.Actions() {
		if traits.InBrowser {
			names = append(names, strconv.Quote(traits.Name))
			g.printf("  %s: %s,\n", traits.Name, encode(traits))
		}
	}
	g.printf("};\n\n/** The code and keyCode of each modifier, and of the key that types each character, on a US keyboard. */\n")
	g.printf("export const KEYS = /* @__PURE__ */ new Map<string, [string, number]>([\n")
	keys := []string{"Alt", "Control", "Meta", "Shift"}
	for r := ' '; r <= '~'; r++ {
		keys = append(keys, string(r))
	}
	for row := range slices.Chunk(keys, 4) {
		g.printf(" ")
		for _, key := range row {
			chord, err := verify.ParseChord(key)
			if err != nil {
				panic(err)
			}
			g.printf(" [%s, [%q, %d]],", encode(key), chord.Code, chord.KeyCode)
		}
		g.printf("\n")
	}
	g.printf("]);\n\nexport type ActionName = %s;\n", strings.Join(names, " | "))
}

// name returns the TypeScript for t, and queues the structs that it needs declared.
func (g *generator) name(t reflect.Type) string {
	name, ok := renamed[t]
	if !ok {
		name = t.Name()
	}
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[json.RawMessage]() || kind == reflect.Interface:
		return "unknown"
	case t == reflect.TypeFor[Nothing]():
		return "object"
	case t == reflect.TypeFor[[]byte](), t == reflect.TypeFor[string]():
		return "string"
	case kind == reflect.String && unions[name] != nil:
		return name
	case kind == reflect.Bool:
		return "boolean"
	case kind == reflect.Int || kind == reflect.Int64 || kind == reflect.Float64:
		return "number"
	case kind == reflect.Pointer:
		return g.name(t.Elem())
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Pointer:
		return "(" + g.name(t.Elem()) + " | null)[]"
	case kind == reflect.Slice:
		return g.name(t.Elem()) + "[]"
	case kind != reflect.Struct || name == "":
		panic(fmt.Sprintf("%s has no TypeScript form: name it, or list its values in unions", t))
	}
	if other, ok := g.declared[name]; !ok {
		g.declared[name], g.queue = t, append(g.queue, t)
	} else if other != t {
		panic(fmt.Sprintf("%s and %s would have one name in TypeScript", t, other))
	}
	return name
}

func (g *generator) declare(t reflect.Type) {
	g.printf("\nexport interface %s {\n", g.name(t))
	g.fields(t)
	g.printf("}\n")
}

// fields writes those of t, with those of an embedded struct in its place, as encoding/json does.
func (g *generator) fields(t reflect.Type) {
	for field := range t.Fields() {
		key, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case field.Anonymous:
			g.fields(field.Type)
		case key == "":
			panic(fmt.Sprintf("%s.%s has no json tag", t, field.Name))
		case key != "-":
			if options != "" {
				key += "?"
			}
			kind, ok := g.narrowed[t.Name()+"."+field.Name]
			if !ok {
				kind = g.name(field.Type)
			}
			g.printf("  %s: %s;\n", key, kind)
		}
	}
}

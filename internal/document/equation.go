package document

import (
	"context"
	"encoding/xml"
	"strings"
	"unicode"
	"unicode/utf8"
)

// formula is one structure of an equation, such as a fraction: its settings, and the text of its
// arguments by their elements' names.
type formula struct {
	settings  properties
	arguments map[string][]string
}

func (f formula) argument(name string) string { return strings.Join(f.arguments[name], "") }

func (f formula) setting(name, otherwise string) string {
	if value, set := f.settings[name]; set {
		return value
	}
	return otherwise
}

func (f formula) scripts() string { return lowered(f.argument("sub")) + raised(f.argument("sup")) }

func (f formula) withScripts() string { return grouped(f.argument("e")) + f.scripts() }

// formulas write each structure of Office Math on one line. Their runs alone would make 12 of ½.
var formulas = map[string]func(formula) string{
	"f": func(f formula) string {
		if f.settings["type"] == "noBar" {
			return grouped(f.argument("num")) + " over " + grouped(f.argument("den"))
		}
		// The brackets keep 3½ from reading as 31/2.
		return "(" + grouped(f.argument("num")) + "/" + grouped(f.argument("den")) + ")"
	},
	"sSup":    formula.withScripts,
	"sSub":    formula.withScripts,
	"sSubSup": formula.withScripts,
	"sPre":    func(f formula) string { return " " + f.scripts() + f.argument("e") },
	"limLow":  func(f formula) string { return f.argument("e") + lowered(f.argument("lim")) },
	"limUpp":  func(f formula) string { return f.argument("e") + raised(f.argument("lim")) },
	"func":    func(f formula) string { return f.argument("fName") + " " + grouped(f.argument("e")) },
	"nary":    func(f formula) string { return f.setting("chr", "∫") + f.scripts() + " " + grouped(f.argument("e")) },
	"acc":     func(f formula) string { return grouped(f.argument("e")) + f.setting("chr", "\u0302") },
	"bar":     func(f formula) string { return "bar(" + f.argument("e") + ")" },
	"eqArr":   func(f formula) string { return strings.Join(f.arguments["e"], "; ") },
	"mr":      func(f formula) string { return strings.Join(f.arguments["e"], ", ") },
	"m":       func(f formula) string { return "[" + strings.Join(f.arguments["mr"], "; ") + "]" },
	"rad": func(f formula) string {
		if degree := f.argument("deg"); degree != "" {
			return "root(" + degree + ", " + f.argument("e") + ")"
		}
		return "√(" + f.argument("e") + ")"
	},
	"d": func(f formula) string {
		return f.setting("begChr", "(") + strings.Join(f.arguments["e"], f.setting("sepChr", "|")) + f.setting("endChr", ")")
	},
}

// formula reads the open element as that structure's settings and arguments.
func (w *wordReader) formula(ctx context.Context, name string) formula {
	f := formula{properties{}, map[string][]string{}}
	w.children(ctx, nil, func(child xml.StartElement) {
		if child.Name.Local == name+"Pr" {
			w.properties(ctx, f.settings)
			return
		}
		var text strings.Builder
		if w.element(ctx, child, &text); text.Len() > 0 || child.Name.Local == "e" {
			f.arguments[child.Name.Local] = append(f.arguments[child.Name.Local], text.String())
		}
	})
	return f
}

// grouped puts brackets around all but one character or one number.
func grouped(text string) string {
	if utf8.RuneCountInString(text) <= 1 || strings.TrimFunc(text, unicode.IsDigit) == "" {
		return text
	}
	return "(" + text + ")"
}

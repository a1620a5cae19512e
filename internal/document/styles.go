package document

import (
	"archive/zip"
	"context"
	"encoding/xml"
	"regexp"
	"strconv"
	"strings"
)

const (
	// maxDefinitions bounds the styles, and the list levels, that one file may define.
	maxDefinitions = 50_000
	// maxAncestors ends a chain of styles that are based on one another in a circle.
	maxAncestors = 30
)

// properties is the formatting of a paragraph, run, row, cell or style: the value of each
// setting by its element's name. <w:vertAlign w:val="subscript"/> is "vertAlign": "subscript".
type properties map[string]string

// maxProperties is well above the number of settings that Word has.
const maxProperties = 500

// on reads a switch, which is on if it is there with no value.
func (p properties) on(name string) bool {
	value, set := p[name]
	return set && value != "0" && value != "false" && value != "off"
}

func (p properties) number(name string) int {
	n, _ := strconv.Atoi(p[name])
	return n
}

// deleted reports whether a tracked change removed what these are the properties of.
func (p properties) deleted() bool { return p.on("del") || p.on("moveFrom") || p.on("cellDel") }

// properties adds the settings in the open element to format, at any depth.
func (w *wordReader) properties(ctx context.Context, format properties) {
	w.children(ctx, nil, func(child xml.StartElement) {
		switch name := child.Name.Local; {
		case strings.HasSuffix(name, "Change"), name == "tblStylePr":
			w.skip(ctx) // The formatting from before a tracked change, or of only a part of a table.
			return
		case name == "rFonts":
			if font := attribute(child, "ascii"); font != "" {
				format[name] = font
			}
		case len(format) < maxProperties:
			format[name] = attribute(child, "val")
		}
		w.properties(ctx, format)
	})
	if format.deleted() {
		w.note(noteRevised)
	}
}

// definitions is what the parts styles.xml and numbering.xml hold.
type definitions struct {
	styles map[string]properties // by id
	// defaultStyle is that of a paragraph that names none.
	defaultStyle string
	// lists gives the abstract list behind each list's id, and numbered the levels of those that
	// count their items, as opposed to bullets.
	lists    map[string]string
	numbered map[listLevel]bool
}

type listLevel struct {
	list  string
	level int
}

// define reads a part of styles or of lists.
func (w *wordReader) define(ctx context.Context, part *zip.File) error {
	var list string
	var visit func(xml.StartElement)
	visit = func(child xml.StartElement) {
		if len(w.styles)+len(w.lists)+len(w.numbered) > maxDefinitions {
			w.err = errDamagedDOCX
		}
		format := properties{}
		switch child.Name.Local {
		case "style":
			w.properties(ctx, format)
			id := attribute(child, "styleId")
			w.styles[id] = format
			if isDefault := attribute(child, "default"); attribute(child, "type") == "paragraph" && (isDefault == "1" || isDefault == "true") {
				w.defaultStyle = id
			}
		case "num":
			w.properties(ctx, format)
			w.lists[attribute(child, "numId")] = format["abstractNumId"]
		case "lvl":
			w.properties(ctx, format)
			level, _ := strconv.Atoi(attribute(child, "ilvl"))
			w.numbered[listLevel{list, level}] = format["numFmt"] != "bullet" && format["numFmt"] != "none"
		case "abstractNum":
			list = attribute(child, "abstractNumId")
			fallthrough
		default:
			w.children(ctx, nil, visit)
		}
	}
	return w.walk(ctx, part, visit)
}

// from returns the properties that decide a setting: own if it has it, else those of the first of
// the styles, or of a style that one is based on, that does. With none, it returns nil.
func (d *definitions) from(name string, own properties, styles ...string) properties {
	if _, set := own[name]; set {
		return own
	}
	for _, id := range styles {
		for range maxAncestors {
			style := d.styles[id]
			if _, set := style[name]; set {
				return style
			}
			if id = style["basedOn"]; id == "" {
				break
			}
		}
	}
	return nil
}

// runStyle is what matters of a run's formatting.
type runStyle struct {
	hidden, struck bool
	// script is "superscript", "subscript" or anything else.
	script, font string
}

func (d *definitions) runStyle(own properties, paragraphStyle string) runStyle {
	value := func(name string) string { return d.from(name, own, own["rStyle"], paragraphStyle)[name] }
	// In Word these are toggle properties: each style that sets one flips it. Text is visible if both its character
	// style and its paragraph style say "hidden".
	toggle := func(name string) bool {
		if _, set := own[name]; set {
			return own.on(name)
		}
		return d.from(name, nil, own["rStyle"]).on(name) != d.from(name, nil, paragraphStyle).on(name)
	}
	return runStyle{hidden: toggle("vanish"), struck: toggle("strike") || toggle("dstrike"), script: value("vertAlign"), font: value("rFonts")}
}

var headingStyle = regexp.MustCompile(`^(?i:heading) ?([1-9])$`)

// prefix marks a heading or a list item. numbered says that Word shows a number before it.
func (d *definitions) prefix(own properties, style string) (prefix string, numbered bool) {
	const bodyText, deepest = 9, 6
	if list := d.from("numId", own, style)["numId"]; list != "" && list != "0" {
		prefix, numbered = "- ", d.numbered[listLevel{d.lists[list], d.from("ilvl", own, style).number("ilvl")}]
	}
	// A style's id is in the author's language, as "berschrift1" is, but a built-in one's name is always English.
	level := 0
	if outline := d.from("outlineLvl", own, style); outline != nil {
		if n := outline.number("outlineLvl"); n < bodyText {
			level = n + 1
		}
	} else if named := headingStyle.FindStringSubmatch(d.styles[style]["name"]); named != nil {
		level, _ = strconv.Atoi(named[1])
	} else if named := headingStyle.FindStringSubmatch(style); named != nil {
		level, _ = strconv.Atoi(named[1])
	}
	if level > 0 {
		prefix = strings.Repeat("#", min(level, deepest)) + " "
	}
	return prefix, numbered
}

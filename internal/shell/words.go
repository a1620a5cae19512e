package shell

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tabproof/internal/args"
	"tabproof/verify"
)

func placeOpen(c *Call, words []string) error {
	if len(words) == 0 {
		return badf("give the page to open, as in `tabproof open localhost:3000`")
	}
	return c.set("url", address(words[0]))
}

// address makes a file: URL of a word that names a file. Any other, such as /orders, is the browser's to read.
func address(word string) string {
	path, isFile := strings.CutPrefix(word, "file:")
	if isFile && strings.HasPrefix(path, "/") {
		return word
	}
	// A file's own name may hold ? or #, so it is first looked for whole.
	var rest string
	if i := strings.IndexAny(path, "?#"); i > 0 && !isPlainFile(path) {
		path, rest = path[:i], path[i:]
	}
	if first, _, _ := strings.Cut(path, "/"); !isFile && !isPlainFile(path) && first != "." && first != ".." {
		return word
	}
	if dir, err := WorkingDir(); err == nil && !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String() + rest
}

func isPlainFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// WorkingDir is the folder that relative paths start from. It has no symlinks, so that .. leads where it does for cat.
func WorkingDir() (string, error) {
	dir, err := os.Getwd()
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return "", badf("the working directory cannot be used (%v); change to another", err)
	}
	return dir, nil
}

func placeAct(c *Call, words []string) error {
	if len(words) == 0 {
		if c.Arguments["action"] == nil && c.Arguments["steps"] == nil {
			return badf("give an action, as in `tabproof act click text=Save`, or --steps")
		}
		return nil
	}
	action, words := words[0], words[1:]
	if err := c.set("action", action); err != nil {
		return err
	}
	traits := verify.TraitsOf(action)
	if !traits.InBrowser {
		return nil // The tool lists the actions.
	}
	var order []string
	targetGiven := c.Arguments["target"] != nil
	if !targetGiven && (traits.NeedsTarget || !traits.Navigates && len(words) > 1 || action == verify.ActionScroll && !isDistance(words)) {
		if err := c.setEach(words[:min(1, len(words))], "target"); err != nil {
			return err
		}
		words = words[min(1, len(words)):]
	}
	switch {
	case len(words) == 0:
	case action == verify.ActionUpload:
		return c.set("files", words)
	case action == verify.ActionSelect && len(words) > 1:
		return c.set("values", words)
	case action == verify.ActionDrag:
		order = []string{"to"}
	case action == verify.ActionOpen:
		words[0], order = address(words[0]), []string{"value"}
	case traits.NeedsValue || action == verify.ActionScroll:
		order = []string{"value"}
	}
	return c.setEach(words, order...)
}

// isDistance tells `scroll down` from `scroll footer`.
func isDistance(words []string) bool {
	if len(words) == 0 {
		return false
	}
	_, err := verify.Compile(verify.Step{Action: verify.ActionScroll, Value: &words[0]})
	return err == nil
}

// readName matches links and attr:href, but not #total, h1 or text=Total.
var readName = regexp.MustCompile(`^[a-z]+(:|$)`)

func placeRead(c *Call, words []string) error {
	if slices.ContainsFunc(words, isBlank) {
		return badf("the read or its target is empty")
	}
	value := map[string]string{"name": "value", "read": "content"}
	switch {
	case len(words) == 0 && c.Arguments["values"] != nil:
		return nil
	case len(words) == 2:
		value["read"], value["of"] = words[0], words[1]
	case len(words) == 1 && readName.MatchString(words[0]):
		value["read"] = words[0]
	case len(words) == 1:
		value["read"], value["of"] = "text", words[0]
	}
	// The reply has the value under the name of its read: {"values":{"requests":[…]}}.
	value["name"], _, _ = strings.Cut(value["read"], ":")
	return c.set("values", []any{value})
}

func placeScreenshot(c *Call, words []string) error {
	if len(words) == 0 || isBlank(words[0]) {
		return badf("give the file to write, as in `tabproof screenshot page.png`")
	}
	c.file = words[0]
	if info, err := os.Stat(filepath.Dir(c.file)); err != nil || !info.IsDir() {
		return badf("there is no folder %s to write %s in", filepath.Dir(c.file), filepath.Base(c.file))
	}
	if strings.EqualFold(filepath.Ext(c.file), ".pdf") {
		c.Arguments["pdf"] = true
	}
	return c.setEach(words[1:], "target")
}

func placeSetup(c *Call, words []string) error {
	switch {
	case len(words) == 0:
		return nil
	case words[0] == "mock" && len(words) == 3:
		return c.set("mocks", []map[string]string{{"request": words[1], "status": words[2]}})
	case words[0] == "reset" && len(words) == 1:
		return c.set("reset", []string{"all"})
	case words[0] == "reset":
		return c.set("reset", words[1:])
	}
	return badf("give a request and a status, as in `tabproof setup mock 'POST /api/save' 500`; or reset; or flags, such as --device phone")
}

func placeTabs(c *Call, words []string) error {
	second := "tab"
	if len(words) > 0 && words[0] == "resize" {
		second = "size"
	} else if len(words) > 0 && words[0] == "handover" {
		second = "message"
	}
	return c.setEach(words, "action", second)
}

const reasonUnknownTool = "unknown_tool"

func placeCall(c *Call, words []string) error {
	if len(words) == 0 {
		return nil
	}
	c.Tool = words[0]
	if _, known := find(catalog(), c.Tool); !known {
		return verify.Errorf(reasonUnknownTool, "there is no tool %q; %s", c.Tool, args.Suggest(c.Tool, names(catalog())))
	}
	if len(words) == 1 {
		return nil
	}
	data, err := c.readJSON("the arguments", words[1])
	if err != nil {
		return err
	}
	var members map[string]json.RawMessage
	if json.Unmarshal(data, &members) != nil {
		return badf(`the arguments must be one JSON object, such as {"url":"localhost:3000"}`)
	}
	for name, value := range members {
		c.Arguments[name] = value
	}
	return nil
}

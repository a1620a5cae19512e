package flow

import (
	"fmt"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
	"golang.org/x/net/html/atom"

	"tabproof/verify"
)

// CheckSelectors refuses the CSS of a bound step that is plainly wrong. The page would say so too,
// but only at that step, when the earlier ones have made their order or sent their mail.
func (s Step) CheckSelectors() (err error) {
	s.Anchors = nil // One that is never needed does no harm.
	s.rewrite(func(text string, in use) string {
		if in == inTarget && text != "" {
			parts, _ := verify.ParseTarget(text)
			for _, part := range parts {
				if err == nil && part.Kind == "css" {
					err = checkCSS(part.Value)
				}
			}
		}
		return text
	})
	return err
}

var (
	onlyWords = lazily(`^[\pL\d ]+$`)
	// beyondCSS matches the pseudo-classes that take a person's words, in which anything may stand.
	beyondCSS = lazily(`:(has-text|contains)\(`)
)

func checkCSS(selector string) error {
	const byWords = "to find an element by its words, use text=, label= or role="
	// "Sign in" is valid CSS, for an <in> inside a <Sign>.
	if words := strings.Fields(selector); onlyWords().MatchString(selector) && len(words) > 1 {
		if first := strings.ToLower(words[0]); words[0][:1] != first[:1] && atom.Lookup([]byte(first)) == 0 {
			return fmt.Errorf("%q is read as CSS, and there is no <%s>; %s", selector, words[0], byWords)
		}
	}
	if beyondCSS().MatchString(selector) {
		return nil
	}
	// A browser closes the brackets that are open at the end, and so takes a[href="/x" as it was meant.
	for _, closing := range []string{"", "]", ")", "])", `"]`, `']`} {
		result := api.Transform(selector+closing+"{top:0}", api.TransformOptions{Loader: api.LoaderCSS})
		if len(result.Errors)+len(result.Warnings) == 0 {
			return nil
		}
	}
	return fmt.Errorf("%q is not valid CSS; %s", selector, byWords)
}

package verify

import (
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestHabitsMeanOurOwnTargets(t *testing.T) {
	for habit, ours := range map[string]string{
		`button [e4] disabled`:                           `e4`,
		`- button [ref=e4] [cursor=pointer]`:             `e4`,
		`textbox [e7] in "Milk"`:                         `e7`,
		`#cart >> button "Next >>"`:                      `#cart >> role=button[name="Next >>"]`,
		`text "Hello"`:                                   `text="Hello"`,
		`role=link[name="Home" i] >> visible=true`:       `role=link[name=Home]`,
		`(//a[. = "a >> b"])[1]`:                         `xpath=(//a[. = "a >> b"])[1]`,
		`await page.getByTestId("pay").nth(2);`:          `testid=pay >> nth=2`,
		`getByText('It\'s (new)', {exact: true}).last()`: `text="It's (new)" >> nth=-1`,
		`frameLocator('#f').getByPlaceholder(/a'b/g)`:    `#f >> placeholder=/a'b/g`,
	} {
		got, err := ParseTarget(habit)
		if want, _ := ParseTarget(ours); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v; want %+v", habit, got, err, want)
		}
	}
}

// Each of these would otherwise match nothing, or more than was meant, and so could meet a check.
func TestWhatIsNotUnderstoodIsAnError(t *testing.T) {
	for source, want := range map[string]string{
		`text=/(save/i`:                         "no RE2 pattern",
		`role=button[name="Save"][disabled]`:    "a state in CSS",
		`role=heading[level=2]`:                 "write a role as",
		`buton "Save"`:                          "buton is not a role",
		`checkbox "Agree" checked`:              "give the line's ref",
		`getByRole('checkbox', {checked:true})`: "option checked is not supported",
		`getByText(name)`:                       "give texts in quotes",
		`getByText('Save').click()`:             "click is not supported",
		`getByText('Save'`:                      "not understood",
		`#f >> button "Pay" [e4]`:               "a ref stands first",
	} {
		if _, err := ParseTarget(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v; want an error with %q", source, err, want)
		}
	}
}

func TestAnyNameComesBackWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := "x" + rapid.StringMatching(`[a-z>"'\\/(){}\[\],:=. ]{0,12}`).Draw(t, "name")
		quoted := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(name) + `"`
		for _, source := range []string{"button " + quoted, "role=button[name=" + quoted + "]", "getByRole('button', {name: " + quoted + "})"} {
			if got, err := ParseTarget(source); err != nil || len(got) != 1 || *got[0].Name != name || got[0].Pattern != "" {
				t.Fatalf("%s: got %+v, %v", source, got, err)
			}
		}
	})
}

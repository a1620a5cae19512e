package replay

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func heals(target, anchor string) string {
	return `{"action":"click","target":"` + target + `","anchors":["#none","` + anchor + `"],"expect":[{"text":"Paid"}]}`
}

// update runs a folder with --update, and returns what the report says of it.
func (s *story) update(dir string, selection Selection) string {
	s.t.Helper()
	selection.Sources = []string{dir}
	r := s.runSuite(s.t.Context(), selection, 3)
	s.check(s.Update(s.t.Context(), &r))
	return strings.ReplaceAll(strings.Join(append(r.Updated, r.Notes...), "\n"), dir+string(filepath.Separator), "")
}

func (s *story) wantFile(dir, name, want string) {
	s.t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name+".json"))
	s.check(err)
	s.wantLines([]string{string(data)}, want)
}

func TestUpdateWritesOnceToTheFileThatHasTheStep(t *testing.T) {
	tell(t, checkout(), func(s *story) {
		uses, fails := onShop(`{"use":"helper.json"}`), onShop(heals("#old", "#pay"), dead)
		dir := s.folder("a", uses, "b", uses, "helper", onShop(heals("#old-${ID}", "#${ID}")), "fails", fails)
		s.wantLines(strings.Split(s.update(dir, Selection{Data: s.sheet("rows.csv", "id\npay\npay")}), "\n"),
			"helper.json: step 1 now has the target #${ID}, and the anchor #old-${ID}",
			"helper.json runs only inside the flows that use it",
			"fails.json: step 1 is not updated: its flow did not pass")
		s.wantFile(dir, "helper", onShop(heals("#${ID}", "#old-${ID}")))
		s.wantFile(dir, "a", uses)
		s.wantFile(dir, "fails", fails)
	})
}

func TestUpdateLeavesAStepThatRowsDisagreeOnOrThatWouldLoseItsParameter(t *testing.T) {
	tell(t, site{"#pay": shows("Paid"), "#new-b": shows("Paid")}, func(s *story) {
		for _, c := range []struct{ anchor, rows, want string }{
			{"#new-${ID}", "id\npay\nb", "its own target, or another anchor, found the element"},
			{"#new-${ID}", "id\nb\nc", "its flow did not pass"},
			{"#pay", "id\nb", "its target depends on ${ID}, and the anchor does not"},
		} {
			content := onShop(heals("#${ID}", c.anchor))
			dir := s.folder("a", content)
			s.wantText(s.update(dir, Selection{Data: s.sheet("rows.csv", c.rows)}), c.want)
			s.wantFile(dir, "a", content)
		}
	})
}

func TestUpdateGivesASavedFlowADraft(t *testing.T) {
	tell(t, checkout(), func(s *story) {
		_, err := s.Flows.Save(s.t.Context(), s.flow(onShop(heals("#old", "#pay"))).Flow, "", "test")
		s.check(err)
		_, err = s.Flows.Enable(s.t.Context(), "buy")
		s.check(err)
		for range 2 {
			s.wantText(s.update("buy", Selection{}), "tabproof flow enable buy@2")
		}
		revisions, err := s.Flows.Revisions("buy")
		s.check(err)
		var got []string
		for _, r := range revisions {
			got = append(got, r.Status()+" "+r.Steps[0].Target+" "+strings.Join(r.Steps[0].Anchors, " "))
		}
		s.wantLines(got, "enabled #old #none #pay", "draft #pay #none #old")
	})
}

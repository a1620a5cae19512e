package replay

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tabproof/internal/htmlreport"
	"tabproof/internal/sheet"
	"tabproof/verify"
)

func (s *story) sheet(name, content string) *sheet.Sheet {
	s.t.Helper()
	path := filepath.Join(s.t.TempDir(), name)
	s.check(os.WriteFile(path, []byte(content), 0o600))
	data, err := sheet.Read(path)
	s.check(err)
	data.File = name
	return data
}

func titles(r Report) (all []string) {
	for _, c := range r.Cases() {
		all = append(all, c.Name)
	}
	return all
}

const greets = `{"site":"` + shop + `","params":{"TOWN":{"default":"Oslo"}},"steps":[{"action":"open","value":"/${FIRST_NAME}/${TOWN}/${QTY}"}]}`

func TestEachRowIsARunAndValuesComeInOrder(t *testing.T) {
	tell(t, checkout(), func(s *story) {
		selection := Selection{Sources: []string{s.folder("a", greets, "b", onShop(pay))}, Params: map[string]string{"QTY": "flag"},
			Data:       s.sheet("rows.json", `[{"qty":1,"First name":"Ann","town":"","spare":1},{"First name":"Bo","Case":"no town"}]`),
			MoreParams: func(name string) string { return map[string]string{"FIRST_NAME": "variable"}[name] }}
		suite, err := s.Plan(selection)
		s.check(err)
		s.wantLines(suite.Warnings, `--param QTY takes the place of the column "qty" in every row`, `no flow uses the column "spare" of rows.json`)
		s.wantLines(titles(s.RunSuite(s.t.Context(), suite, SuiteOptions{})), "a [row 1: Ann]", "a [row 2: no town]", "b")
		s.wantDone("t1 open "+shop+"/Ann//flag", "t1 closed", "t2 open "+shop+"/Bo/Oslo/flag", "t2 closed", "t3 "+openURL, "t3 click #pay", "t3 closed")

		selection.Shard, selection.Shards = 2, 2
		s.wantLines(titles(s.runSuite(s.t.Context(), selection, 1)), "a [row 2: no town]")
	})
}

func TestDataThatDoesNotFitTheFlowsRunsNothing(t *testing.T) {
	tell(t, checkout(), func(s *story) {
		for _, c := range []struct{ flow, name, data, want string }{
			{greets, "rows.csv", "\nfirst_name\nAnn", "rows.csv: line 2: there is no column QTY, which "},
			{greets, "rows.csv", "first_name,qty,towm\nAnn,1,Rome", `rows.csv: line 1: no flow uses the column "towm", and `},
			{greets, "rows.json", "[{\"first_name\":\"Ann\",\"qty\":1},\n{\"qty\":2}]", "rows.json: line 2: "},
			{onShop(pay), "rows.csv", "a\n1", "no flow uses any of these columns"},
			{onShop(`{"action":"click","target":"role=${ROLE}"}`), "rows.csv", "role\nlink\n[", "rows.csv: line 3: "},
		} {
			_, err := s.Plan(Selection{Sources: []string{s.folder("a", c.flow)}, Data: s.sheet(c.name, c.data)})
			s.wantError(err, verify.BadArgument, c.want)
		}
	})
}

func TestSensitiveColumnsAreInNoReport(t *testing.T) {
	tell(t, site{"#field": func(t *fakeTab) { t.text = "Wrong: " + t.value }}, func(s *story) {
		fill := func(name string) string {
			return `{"action":"fill","target":"#field","value":"${` + name + `}","expect":[{"text":"Welcome ${USER}"}]}`
		}
		declares := `{"site":"` + shop + `","params":{"MEMBER":{"sensitive":true}},"steps":[` + fill("MEMBER") + `]}`
		r := s.runSuite(s.t.Context(), Selection{Sources: []string{s.folder("a", onShop(fill("PASSWORD")), "b", onShop(fill("MEMBER")), "c", declares)},
			Data: s.sheet("rows.csv", "unused,password,member,user\nhidden0,hidden1,hidden2,ann")}, 1)
		s.wantLines(titles(r), "a [row 1: ann]", "b [row 1: ann]", "c [row 1: ann]")
		data, err := json.Marshal([]any{r, r.Cases()})
		s.check(err)
		page, err := htmlreport.Marshal(r.HTML(""))
		s.check(err)
		if all := string(data) + string(page); strings.Contains(all, "hidden") || !strings.Contains(all, "Wrong: "+verify.Masked) {
			s.t.Errorf("the reports are %s", data)
		}
	})
}

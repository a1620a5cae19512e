// Package playwright_test runs what `tabproof flow export --playwright` writes under Playwright Test.
package playwright_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"tabproof/test/apps"
	"tabproof/test/harness"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const config = `export default {
  testDir: "tests", workers: 2, reporter: "json",
  use: { launchOptions: { executablePath: %q } },
  projects: [
    { name: "sound", use: { baseURL: %q }, testIgnore: /(name|loses).spec/, expect: { timeout: 30_000 } },
    { name: "broken", use: { baseURL: %q }, testMatch: /(keeps|sends|loses).spec/, expect: { timeout: 500 } },
  ],
};`

// report is the part of Playwright's JSON report that says how each test ended.
type report struct {
	Suites []struct {
		Specs []struct {
			Title string
			Tests []struct {
				ProjectName string
				Results     []struct {
					Status string
					Error  struct{ Stack string }
				}
			}
		}
	}
}

func TestExportedTestsPassAndCatchPlantedBugs(t *testing.T) {
	root, u := harness.Root(t), harness.NewUser(t)
	flows, _ := filepath.Abs("testdata/flows")
	shop, err := os.ReadFile("testdata/shop.html")
	if err != nil {
		t.Fatal(err)
	}
	// A button that does nothing, a failed write that is called a success, and a write that the server loses.
	plant := strings.NewReplacer("DEAD = false", "DEAD = true", "LIES = false", "LIES = true", "/api/200", "/api/500", "/api/store", "/api/store?drop=1")
	sound, broken := harness.NewSite(t, harness.Pages{"/shop": string(shop)}), harness.NewSite(t, harness.Pages{"/shop": plant.Replace(string(shop))})
	if err := os.Symlink(filepath.Join(root, "test", "apps", "node_modules"), filepath.Join(u.Dir, "node_modules")); err != nil {
		t.Fatal(err)
	}
	u.Run(t, "flow", "export", "--playwright", flows, "tests").Want(t, 0, "everything.spec.ts")
	u.Run(t, "flow", "export", "--playwright", filepath.Join(root, "internal", "playwright", "testdata"), "samples").Want(t, 0, "not exported")

	u.Write(t, "tsconfig.json", `{"compilerOptions": {"strict": true, "noEmit": true, "skipLibCheck": true, "noUnusedLocals": true,
		"noUncheckedIndexedAccess": true, "target": "ES2022", "module": "NodeNext"}, "include": ["tests", "samples"]}`)
	compiler := harness.Spawn(t, exec.CommandContext(t.Context(), filepath.Join(root, "snippet", "node_modules", ".bin", "tsc"), "-p", u.Dir))

	file := u.Write(t, "playwright.config.mjs", fmt.Sprintf(config, harness.Chrome(t), sound.URL, broken.URL))
	cmd := apps.Node(t, "node_modules/@playwright/test/cli.js", "test", "--config", file)
	u.Env = append(u.Env, "TABPROOF_PARAM_PASSWORD=it's `a` \"secret\"")
	cmd.Dir, cmd.Env = u.Dir, u.Env
	run := harness.Spawn(t, cmd).Wait(t)
	compiler.Wait(t).Want(t, 0)

	var ended report
	if err := json.Unmarshal([]byte(run.Stdout), &ended); err != nil {
		t.Fatalf("Playwright gave no report: %v\n%s%s", err, run.Stdout, run.Stderr)
	}
	wanted := map[string]string{
		"sound everything": "passed", "sound keeps": "passed", "sound sends": "passed", "sound stores": "passed",
		"broken keeps": "the action changes the page", "broken sends": "/api/500: 500", "broken loses": "exceeded while waiting",
	}
	for _, suite := range ended.Suites {
		for _, spec := range suite.Specs {
			for _, test := range spec.Tests {
				name, result := test.ProjectName+" "+spec.Title, test.Results[0]
				got := strings.TrimSpace(result.Status + " " + result.Error.Stack)
				if want := wanted[name]; !strings.Contains(got, want) || (want == "passed") != (got == "passed") {
					t.Errorf("%s: want %q, got %s", name, want, got)
				}
				delete(wanted, name)
			}
		}
	}
	if len(wanted) > 0 {
		t.Errorf("these did not run: %v\n%s", wanted, run.Stdout)
	}
}

func TestTheCommand(t *testing.T) {
	u := harness.NewUser(t)
	export := func(args ...string) harness.Result {
		return u.Run(t, append([]string{"flow", "export", "--playwright"}, args...)...)
	}
	const click = `{"action":"click","target":"#a"}`
	export("--all", "all").Want(t, 2, "there is no flow")
	buy, sell := u.WriteFlow(t, "buy", "http://localhost:3000", click), u.WriteFlow(t, "sell", "http://localhost:3000", click)
	u.Write(t, "flows/tips.json", `{"notes":"Be patient."}`)
	u.Run(t, "flow", "import", "flows").Want(t, 0)

	export("buy").Want(t, 0, `test("buy"`)
	export(buy, "one.spec.ts").Want(t, 0, "to one.spec.ts")
	export("--all", "all").Want(t, 0, filepath.Join("all", "sell.spec.ts"), "tips is not exported")
	export("tips").Want(t, 2, "only notes")
	export("flows").Want(t, 2, "give a folder")
	export(buy, sell).Want(t, 2, "not a TypeScript file")
	u.Write(t, "flows/more/buy.json", `{"steps":[`+click+`]}`)
	export("flows", "none").Want(t, 2, "would both be buy.spec.ts")
	u.Write(t, "flows/more/buy.json", `{"steps":[{"use":"buy.json"}]}`)
	export("flows", "none").Want(t, 2, "uses itself")
	if _, err := os.Stat(filepath.Join(u.Dir, "none")); err == nil {
		t.Error("files were written, though a flow was faulty")
	}
}

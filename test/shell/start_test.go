package shell

import (
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"tabproof/test/harness"
)

// Every command waits for the packages to initialise. Their allocations stand for that time, which a test cannot measure.
func TestOurPackagesDoLittleAtStart(t *testing.T) {
	const most = 1_000_000 // bytes, which is about 2 ms
	trace := harness.NewUser(t, "GODEBUG=inittrace=1").Run(t, "--version").Want(t, 0).Stderr
	total, lines := 0, ""
	for _, line := range regexp.MustCompile(`init tabproof/.* (\d+) bytes.*\n`).FindAllStringSubmatch(trace, -1) {
		bytes, _ := strconv.Atoi(line[1])
		total, lines = total+bytes, lines+line[0]
	}
	if total == 0 || total > most {
		t.Errorf("they allocate %d bytes; put the largest patterns and tables behind sync.OnceValue\n%s", total, lines)
	}
}

func TestAServerGetsItsCollectorBack(t *testing.T) {
	u := harness.NewUser(t, "GODEBUG=gctrace=1", "GOGC=100")
	// The message takes several times the heap at which collections begin.
	server := u.Command(t, "mcp")
	server.Stdin = strings.NewReader(strings.Repeat("x", 12<<20) + "\n")
	harness.Spawn(t, server).Wait(t).Want(t, 0, "gc 2 @")
}

func TestCompletion(t *testing.T) {
	u := harness.NewUser(t)
	for words, want := range map[string]string{
		"sna":                        "snapshot",
		"--home x act ch":            "check",
		"act click e1 --sto":         "--storage-state --stored",
		"snapshot --mode ''":         "controls form",
		"open --confirm r":           "risky",
		"call flow_r":                "flow_run",
		"flow en":                    "enable",
		"completion z":               "zsh",
		"back":                       "",
		"screenshot --session ch ''": "",
	} {
		script := u.Command(t)
		bash, err := exec.LookPath("bash")
		if err != nil {
			t.Fatal(err)
		}
		script.Path, script.Args = bash, []string{"bash", "-c", `source <("$0" completion bash); COMP_WORDS=(tabproof ` + words + `)
			COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _tabproof "$0" "${COMP_WORDS[COMP_CWORD]}"; echo "${COMPREPLY[@]}"`, script.Path}
		wantPrinted(t, harness.Spawn(t, script).Wait(t), want+"\n")
	}
}

package step

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"tabproof/verify"
)

// CheckEval refuses js: and fetch: reads unless they are allowed.
func CheckEval(allowed bool, probes ...verify.Probe) error {
	if !allowed && slices.ContainsFunc(probes, isScript) {
		return verify.Errorf("eval_not_allowed", "js: and fetch: need tabproof to be started with --allow-eval")
	}
	return nil
}

func isScript(p verify.Probe) bool { return p.Read == "js" || p.Read == "fetch" }

// ApproveScripts asks a person about the js: and fetch: reads that need it, and fails with a
// *verify.Refusal unless they agree. Call it before the page sees them: a check runs as the step is armed.
func (r *Runner) ApproveScripts(ctx context.Context, tab Tab, options Options, probes ...verify.Probe) error {
	var scripts []string
	for _, p := range probes {
		if isScript(p) && r.config.AllowEval && r.config.Guard.ScriptNeedsApproval(p.Read) {
			scripts = append(scripts, fmt.Sprintf("%q", r.redact.Secrets(p.Read+":"+p.Arg)))
		}
	}
	if len(scripts) == 0 {
		return nil
	}
	return r.ask(ctx, tab, options, firstQuestion, "run "+strings.Join(scripts, " and "))
}

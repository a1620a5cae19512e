package step

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"tabproof/verify"
)

// CheckEval refuses js: and fetch: reads unless they are allowed.
func CheckEval(allowed bool, probes ...verify.Probe) error {
	for _, p := range probes {
		if !allowed && isScript(p) {
			return verify.Errorf("eval_not_allowed", "js: and fetch: need tabproof to be started with --allow-eval")
		}
	}
	return nil
}

func isScript(p verify.Probe) bool { return p.Read == "js" || p.Read == "fetch" }

// ApproveScripts asks a person about the js: and fetch: reads that need it, and fails with a
// *verify.Refusal unless they agree. Call it before the page sees them: a check runs as the step is armed.
func (r *Runner) ApproveScripts(ctx context.Context, tab Tab, probes ...verify.Probe) error {
	var scripts []string
	for _, p := range probes {
		if isScript(p) && r.config.AllowEval && r.config.Guard.ScriptNeedsApproval(p.Read) {
			scripts = append(scripts, fmt.Sprintf("%q", p.Read+":"+p.Arg))
		}
	}
	if len(scripts) == 0 {
		return nil
	}
	question := fmt.Sprintf("Allow the agent to run %s on %s?", strings.Join(scripts, " and "), r.redact.URL(tab.URL()))
	if !r.config.Guard.Approve(ctx, r.redact.Secrets(question)) {
		return errors.Join(ctx.Err(), errNotConfirmed)
	}
	return nil
}

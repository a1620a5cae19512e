// Draws how a run ended, and each of its flows.

import { type Child, h, tag } from "./dom";
import { badge } from "./evidence";
import { count } from "./format";
import type { Outcome, Summary, Verdict } from "./trace";

/** An ending with no tone is neither good nor bad. */
const endings: Record<NonNullable<Outcome["ending"]>, [word: string, tone?: Verdict]> = {
  pass: ["passed", "pass"],
  fail: ["failed", "fail"],
  // A flow that may have worked has still not passed.
  ambiguous: ["failed", "fail"],
  error: ["failed", "fail"],
  unfinished: ["did not finish", "fail"],
  skipped: ["skipped"],
  running: ["running"],
  continued: ["goes on in the next trace"],
};

const wordsFor = ({ ending }: Outcome = {}) => (ending ? (endings[ending] ?? [ending]) : undefined);
export const failed = (outcome?: Outcome): boolean => wordsFor(outcome)?.[1] === "fail";

export function endingBadge(outcome?: Outcome): Child {
  const [word, tone] = wordsFor(outcome) ?? [];
  return word && (tone ? badge(tone, word) : tag(word));
}

/** Says how many of a run's flows failed, or "" if none did. */
export function failedFlows({ flows = 0, failed_flows }: Summary): string {
  return failed_flows ? `${failed_flows} of ${count(flows, "flow")} failed` : "";
}

/** The note at the top of a run that went wrong. */
export function outcomeNote(run: Summary): Child {
  const { outcome } = run;
  const lead = failed(outcome) && h("b", {}, `This run ${wordsFor(outcome)?.[0]}`);
  const why = [failedFlows(run), outcome?.detail].filter(Boolean).join("; ");
  return (lead || why) && h("p", "note fail", lead, lead && why && ": ", why, !why && ".");
}

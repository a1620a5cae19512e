// A click that names an option of a closed <select>, which the browser draws outside the page.

import { surfaceOf } from "../dom/aria";
import { normalize } from "../dom/spelling";
import { is, queryAll, quote } from "../dom/tree";
import type { Page } from "../find/target";
import { lineFor } from "../read/outline";
import type { Part, Refusal } from "../wire.gen";

/** Points to the action that works, if the target's hidden `matches` or its words name such an option. */
export function closedOption(page: Page, target: Part[], matches: Element[]): Refusal | null {
  const last = target.at(-1);
  const words = normalize((last?.kind === "text" ? last.value : last?.value === "option" ? last.name : "") ?? "");
  const named = (option: Element): boolean =>
    is(option, "option") && normalize(option.label).toLowerCase() === words.toLowerCase();
  for (const option of matches.length || !words
    ? matches
    : queryAll(page.document.documentElement, "option").filter(named)) {
    const select = option.closest("select");
    if (!is(option, "option") || !select || !surfaceOf(select)) continue;
    const hint = `That is an option of a closed select. Use the action select on the select, with the value ${quote(option.label)}.`;
    return { reason: "not_found", hint, candidates: [lineFor(page, select, false)] };
  }
  return null;
}

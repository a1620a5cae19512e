// Steps through one run. The dashboard and an exported file share it.

import { button, type Child, empty, fill, h, isShortcut, tag } from "./dom";
import { badge, evidence, headline, sign, tally } from "./evidence";
import { clock, count, day, duration } from "./format";
import type { Entry, Pictures, Run, Summary } from "./trace";

export const runTitle = (run: Summary): string => `tabproof ${run.command ?? "run"}`;

export function runTally(run: Summary): HTMLElement {
  return tally(["fail", run.fail], ["ambiguous", run.ambiguous], ["pass", run.pass]);
}

export interface Viewer {
  element: HTMLElement;
  key(event: KeyboardEvent): void;
}

const moves: Record<string, number> = { j: 1, ArrowRight: 1, k: -1, ArrowLeft: -1 };

export function viewer(run: Run, pictures: Pictures, ...tools: Child[]): Viewer {
  const { entries } = run;
  const troubled = (entry: Entry) => entry.result.verdict !== "pass";
  const position = h("span", { class: "muted grow", role: "status" });
  const detail = h("div", "pad");
  let at = 0;

  const rows = entries.map((entry, index) => {
    const row = button("", "pick step-pick", () => select(index));
    row.tabIndex = -1;
    fill(row, h("span", "figure", String(entry.n)), sign(entry.result.verdict), headline(entry));
    return row;
  });
  const list = h("nav", { class: "panel picker", "aria-label": "Steps" }, ...rows);
  const previous = button("Previous", "", () => select(at - 1));
  const next = button("Next", "", () => select(at + 1));
  const nextProblem = button("Next problem", "", () => {
    const later = entries.findIndex((entry, index) => index > at && troubled(entry));
    select(later >= 0 ? later : entries.findIndex(troubled));
  });
  nextProblem.hidden = !entries.some(troubled);

  function select(index: number): void {
    const [entry, row] = [entries[index], rows[index]];
    if (!entry || !row) return;
    rows[at]?.removeAttribute("aria-current");
    rows[at]?.setAttribute("tabindex", "-1");
    at = index;
    row.setAttribute("aria-current", "step");
    row.tabIndex = 0;
    if (list.contains(document.activeElement)) row.focus({ preventScroll: true });
    requestAnimationFrame(() => reveal(list, row));
    previous.ariaDisabled = String(at === 0);
    next.ariaDisabled = String(at === entries.length - 1);
    fill(position, `Step ${at + 1} of ${entries.length}`);
    const { verdict, reason, cost } = entry.result;
    const when = h("span", "figure", `${duration(cost.elapsed_ms)} · ${clock(entry.at)}`);
    const title = h("div", "step-title", badge(verdict), headline(entry), h("span", `reason ${verdict}`, reason), when);
    fill(detail, title, evidence(entry, pictures));
  }
  select(Math.max(0, entries.findIndex(troubled)));

  const stage = h(
    "section",
    "panel",
    h("header", {}, position, h("div", "actions", previous, next, nextProblem)),
    detail,
  );
  const title = h("div", "grow", h("h1", {}, runTitle(run)), h("p", "muted", `${day(run.started)} · ${run.id}`));
  const element = h(
    "div",
    "stack",
    h(
      "div",
      "page-head",
      title,
      run.live && tag("still recording", "accent"),
      runTally(run),
      h("div", "actions", ...tools),
    ),
    ...warnings(run).map((text) => h("p", "note ambiguous", text)),
    entries.length > 0
      ? h("div", "split", list, stage)
      : h("div", "panel", empty("No steps", "This run ended before one was written.")),
  );

  function key(event: KeyboardEvent): void {
    if (!isShortcut(event)) return;
    const inList = list.contains(document.activeElement);
    const move = moves[event.key] ?? (inList ? { ArrowDown: 1, ArrowUp: -1 }[event.key] : undefined);
    if (move) select(at + move);
    else if (event.key === "n") nextProblem.click();
    else return;
    event.preventDefault();
  }
  return { element, key };
}

// scrollIntoView would scroll the page too, away from the step being read.
function reveal(list: HTMLElement, row: HTMLElement): void {
  const lowest = row.offsetTop + row.offsetHeight - list.clientHeight;
  list.scrollTop = Math.min(Math.max(list.scrollTop, lowest), row.offsetTop);
}

function warnings(run: Run): string[] {
  const found: string[] = [];
  const span = (run.entries.at(-1)?.n ?? 0) - (run.entries[0]?.n ?? 1) + 1;
  if (run.damaged && !run.live) {
    found.push(`This trace was cut off or damaged: ${count(run.damaged, "line")} could not be read. The rest is here.`);
  } else if (span > run.steps) {
    found.push(`The numbering skips ${count(span - run.steps, "step")}: traces were off, or the disk fell behind.`);
  }
  if (run.continues) found.push(`The steps before these went into trace ${run.continues}.`);
  return found;
}

// Steps through one run. The dashboard and an exported file share it.

import { button, type Child, empty, fill, h, isShortcut, tag } from "./dom";
import { badge, evidence, headline, sign, standing, stepTally, troubled } from "./evidence";
import { clock, count, day, duration } from "./format";
import { endingBadge, failed, outcomeNote } from "./outcome";
import type { Entry, Group, Pictures, Run, Summary } from "./trace";

export const runTitle = (run: Summary): string => `tabproof ${run.command ?? "run"}`;

export interface Viewer {
  element: HTMLElement;
  key(event: KeyboardEvent): void;
}

const moves: Record<string, number> = { j: 1, ArrowRight: 1, k: -1, ArrowLeft: -1 };

export function viewer(run: Run, pictures: Pictures, ...tools: Child[]): Viewer {
  // From here on, steps are counted in the order in which they are shown.
  const shown = run.groups.flatMap((group) =>
    group.entries.flatMap((index) => run.entries.slice(index, index + 1).map((entry) => ({ group, entry }))),
  );
  const entries = shown.map(({ entry }) => entry);
  const position = h("span", { class: "muted grow", role: "status" });
  const detail = h("div", "pad");
  let at = 0;

  const rows = entries.map((entry, index) => {
    const row = button("", "pick step-pick harmless", () => select(index));
    row.tabIndex = -1;
    // A flow's steps have the numbers that its report gives them. Opening its first page has none.
    const number = entry.flow ? (entry.flow_step ?? "") : entry.n;
    fill(row, h("span", "figure", String(number)), sign(...standing(entry)), headline(entry));
    return row;
  });
  const list = h("nav", { class: "panel picker", "aria-label": "Steps" });
  let placed = 0;
  for (const group of run.groups) {
    const own = rows.slice(placed, placed + group.entries.length);
    placed += own.length;
    list.append(...(group.name || run.groups.length > 1 ? [groupHeading(group)] : []), ...own);
  }
  const previous = button("Previous", "harmless", () => select(at - 1));
  const next = button("Next", "harmless", () => select(at + 1));
  const nextProblem = button("Next problem", "harmless", () => {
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
    fill(position, place(entry, shown[at]?.group) ?? `Step ${at + 1} of ${entries.length}`);
    const { verdict, reason, cost } = entry.result;
    const when = h("span", "figure", `${duration(cost.elapsed_ms)} · ${clock(entry.at)}`);
    const why = h("span", `reason ${verdict}`, reason);
    const title = h("div", "step-title", badge(...standing(entry)), headline(entry), why, when);
    fill(detail, title, evidence(entry, pictures));
  }
  // A flow ends at the step that failed it. Rounds of a repeated step may have missed before that, as they should.
  const first = shown.findIndex(({ group, entry }) =>
    failed(group) ? entry === run.entries[group.entries.at(-1) ?? 0] : troubled(entry),
  );
  select(Math.max(0, first));

  const stage = h(
    "section",
    "panel",
    h("header", {}, position, h("div", "actions", previous, next, nextProblem)),
    detail,
  );
  const name = h("div", "actions", h("h1", {}, runTitle(run)), endingBadge(run.outcome));
  const title = h("div", "grow", name, h("p", "muted", `${day(run.started)} · ${run.id}`));
  const noSteps = h(
    "div",
    "panel",
    empty("No steps", `This run ${run.live ? "has not written one yet" : "ended before one was written"}.`),
  );
  const element = h(
    "div",
    "stack",
    h(
      "div",
      "page-head",
      title,
      run.live && tag("still recording", "accent"),
      stepTally(run),
      h("div", "actions", ...tools),
    ),
    outcomeNote(run),
    ...warnings(run).map((text) => h("p", "note ambiguous", text)),
    run.groups.length > 0 ? h("div", "split", list, entries.length > 0 ? stage : noSteps) : noSteps,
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

function groupHeading(group: Group): HTMLElement {
  const name = h("h2", { class: "grow clip", title: group.file ?? group.name }, group.name ?? "Other steps");
  return h("div", "flow-head", h("div", "actions", name, endingBadge(group)), h("p", "muted", group.detail));
}

function place(entry: Entry, group?: Group): string | undefined {
  if (!entry.flow || !group?.name) return undefined;
  return `${group.name}, ${entry.flow_step ? `step ${entry.flow_step}` : "before its first step"}`;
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

// The live list of steps.

import { pictures } from "./api";
import { button, code, drawer, empty, fill, h, isShortcut, keyed, panel, type Row } from "./dom";
import { evidence, isLate, stepTally, summary, troubled } from "./evidence";
import type { Entry, Verdict } from "./trace";

const maxSteps = 200;

export class Steps {
  private readonly entries = new Map<number, Entry>();
  /** A step that is being read stays, however many come after it. */
  private readonly opened = new Set<number>();
  private readonly list = h("div", "steps");
  private readonly totals = h("span", "grow");
  private readonly nothing = h("div");
  private readonly search = h("input", {
    type: "search",
    placeholder: "Filter",
    "aria-label": "Filter steps",
    "aria-keyshortcuts": "/",
  });
  private readonly onlyProblems = button("Not passed", "harmless", () => {
    this.onlyProblems.ariaPressed = String(this.onlyProblems.ariaPressed !== "true");
    this.draw();
  });
  readonly element = panel(
    "Steps",
    [this.totals, h("div", "actions", this.search, this.onlyProblems)],
    this.list,
    this.nothing,
  );

  private readonly drawRows = keyed<Entry>(
    this.list,
    (entry) => `${entry.n} ${entry.at}`,
    (entry) => this.row(entry),
  );
  private readonly drawTotals = drawer<Record<Verdict | "late", number>>(this.totals, (counts) => [stepTally(counts)]);
  private readonly drawNothing = drawer<"none" | "filtered" | "">(this.nothing, (why) => [
    why === "filtered" && empty("No step matches", "Clear the filter to see them all."),
    why === "none" &&
      empty(
        "No steps yet",
        "Each action of an agent appears here as it happens, with its verdict and the evidence. To watch some now, run ",
        code("tabproof demo"),
        " and open its trace.",
      ),
  ]);

  constructor() {
    this.onlyProblems.ariaPressed = "false";
    this.search.addEventListener("input", () => this.draw());
    this.draw();
  }

  add(entries: Entry[]): void {
    if (entries.length === 0) return;
    for (const entry of entries) this.entries.set(entry.n, entry);
    for (const { n } of this.newestFirst().slice(maxSteps)) {
      if (!this.opened.has(n)) this.entries.delete(n);
    }
    this.draw();
  }

  clear(): void {
    this.entries.clear();
    this.opened.clear();
    this.draw();
  }

  key(event: KeyboardEvent): void {
    if (!isShortcut(event)) return;
    const rows = [...this.list.querySelectorAll("summary")];
    const at = rows.findIndex((row) => row.parentElement?.contains(document.activeElement));
    const move = { j: 1, k: -1 }[event.key] ?? (at >= 0 ? { ArrowDown: 1, ArrowUp: -1 }[event.key] : undefined);
    if (move) rows[Math.max(0, at + move)]?.focus();
    else if (event.key === "/") this.search.focus();
    else return;
    event.preventDefault();
  }

  private newestFirst(): Entry[] {
    return [...this.entries.values()].sort((a, b) => b.n - a.n);
  }

  private draw(): void {
    const all = this.newestFirst();
    const words = this.search.value.trim().toLowerCase();
    const shown = all.filter(
      (entry) =>
        (this.onlyProblems.ariaPressed !== "true" || troubled(entry)) &&
        (!words || textOf(entry).toLowerCase().includes(words)),
    );
    this.drawRows(shown);
    const having = (verdict: Verdict) => all.filter((entry) => entry.result.verdict === verdict).length;
    const late = all.filter(isLate).length;
    this.drawTotals({ fail: having("fail"), ambiguous: having("ambiguous"), pass: having("pass"), late });
    this.drawNothing(all.length === 0 ? "none" : shown.length === 0 ? "filtered" : "");
  }

  private row(first: Entry): Row<Entry> {
    let entry = first;
    const body = h("div", "step-body");
    const element = h(
      "details",
      { class: "step", open: this.opened.has(entry.n) },
      h("summary", {}, ...summary(entry)),
      body,
    );
    const drawBody = () => fill(body, element.open && evidence(entry, pictures));
    element.addEventListener("toggle", () => {
      if (element.open) this.opened.add(entry.n);
      else this.opened.delete(entry.n);
      drawBody();
    });
    const update = (next: Entry) => {
      const gainedScreenshot = next.screenshot !== entry.screenshot;
      entry = next;
      if (gainedScreenshot) drawBody();
    };
    return { element, update };
  }
}

/** Joins the values in an entry, without the names of its fields. */
function textOf(value: unknown): string {
  return typeof value === "object" && value !== null ? Object.values(value).map(textOf).join(" ") : String(value);
}

// Draws a step: its one-line summary, and the evidence behind its verdict.

import { button, type Child, code, facts, fill, h, modal, tag } from "./dom";
import { bareURL, clock, duration } from "./format";
import type { Entry, Log, Pictures, Request, Result, Summary, Verdict } from "./trace";

const signs: Record<Verdict, string> = { pass: "✓", fail: "✗", ambiguous: "⚠" };

export function sign(verdict: Verdict, label: string = verdict): HTMLElement {
  return h("span", { class: `sign ${verdict}`, role: "img", "aria-label": label }, signs[verdict]);
}

export function badge(verdict: Verdict, label: string = verdict): HTMLElement {
  return h("span", `badge ${verdict}`, h("span", { class: "sign", "aria-hidden": "true" }, signs[verdict]), " ", label);
}

export function tally(...counts: [verdict: Verdict, n: number, label?: string][]): HTMLElement {
  const some = counts.filter(([, n]) => n > 0);
  return h("span", "tally", ...some.map(([verdict, n, label]) => badge(verdict, `${n} ${label ?? verdict}`)));
}

/** Reports whether a step passed, but brings an error of an earlier one. It must not look green. */
export const isLate = ({ result }: Entry): boolean => result.verdict === "pass" && !!result.late?.length;
export const troubled = (entry: Entry): boolean => entry.result.verdict !== "pass" || isLate(entry);

/** Gives the tone of a step and the word for it. */
export function standing(entry: Entry): [Verdict, string] {
  return isLate(entry) ? ["ambiguous", "late error"] : [entry.result.verdict, entry.result.verdict];
}

export function stepTally({ fail, ambiguous, pass, late = 0 }: Pick<Summary, Verdict | "late">): HTMLElement {
  return tally(["fail", fail], ["ambiguous", ambiguous], ["ambiguous", late, "late"], ["pass", pass - late]);
}

/** Says what a step did, such as: click button “Pay”. */
export function headline({ step, title, role, name, result }: Entry): HTMLElement {
  const checks = result.checks?.map(({ check }) => check).join(", ");
  const subject = name ? `${role ?? ""} “${name}”` : step.action ? step.target : checks;
  const value = step.action === "open" ? bareURL(step.value) : (step.value ?? step.to ?? step.files?.join(", "));
  return h(
    "span",
    "headline",
    h("b", {}, title || step.action || "expect"),
    subject && ` ${subject.trim()}`,
    value && " ",
    value && h("span", subject ? "value" : "", value),
  );
}

export function summary(entry: Entry): Child[] {
  return [
    badge(...standing(entry)),
    headline(entry),
    h("span", `reason ${entry.result.verdict}`, entry.result.reason),
    h("span", "figure", duration(entry.result.cost.elapsed_ms)),
    h("time", { class: "figure", datetime: entry.at }, clock(entry.at)),
  ];
}

export function logLine(log: Log): HTMLElement {
  const tone = log.level === "error" ? "fail" : log.level.startsWith("warn") ? "ambiguous" : "";
  return h(
    "li",
    {},
    h("span", `lead ${tone}`, log.level),
    h("span", {}, log.message, aside(log.source), aside(cause(log))),
  );
}

const aside = (text?: string): Child => text && h("span", "muted", `  ${text}`);
const cause = (of: { cause?: string }): string => (of.cause && of.cause !== "action" ? `(${of.cause} cause)` : "");
const line = (text: string): HTMLElement => h("li", {}, h("span", {}, text));
const lateLine = (text: string): HTMLElement =>
  h("li", {}, h("span", "ambiguous", text, aside("(caused by an earlier step)")));

function requestLine(request: Request): HTMLElement {
  const failed = request.error !== undefined || (request.status ?? 0) >= 400;
  const outcome = request.status ? String(request.status) : request.pending ? "open" : failed ? "failed" : "sent";
  return h(
    "li",
    {},
    h("span", `lead ${failed ? "fail" : request.pending ? "ambiguous" : "pass"}`, outcome),
    h(
      "span",
      {},
      `${request.method} ${request.url}`,
      aside(request.error),
      aside(request.mocked ? "(mocked)" : undefined),
      aside(cause(request)),
    ),
  );
}

function changeLine(change: string): HTMLElement {
  const [, mark = "", text = change] = /^([-+~]) (.*)$/s.exec(change) ?? [];
  const tone = mark === "+" ? "pass" : mark === "-" ? "fail" : "";
  return h("li", {}, h("span", `lead narrow ${tone}`, mark), h("span", {}, text));
}

function checkLine({ check, ok, actual }: NonNullable<Result["checks"]>[number]): HTMLElement {
  const mark = sign(ok ? "pass" : "fail", ok ? "holds" : "does not hold");
  return h(
    "li",
    {},
    h("span", "lead narrow", mark),
    h("span", {}, check, actual && h("div", "muted", `found: ${actual}`)),
  );
}

/** Lists what a result holds, leaving out what is empty. */
export function findings(result: Result): Child[] {
  const group = (title: string, field: keyof Result, lines: HTMLElement[] = []): Child => {
    const omitted = result.omitted?.[field];
    if (omitted) lines.push(h("li", "muted", `and ${omitted} more`));
    return lines.length > 0 && h("div", "group", h("h3", {}, title), h("ul", "lines", ...lines));
  };
  const dialogs = result.dialogs?.map(
    (d) => `${d.type} “${d.message ?? ""}”, ${d.accepted ? "accepted" : "dismissed"}`,
  );
  return [
    result.hint && h("p", `note ${result.verdict}`, result.hint),
    group("Late errors", "late", result.late?.map(lateLine)),
    group("Steps", "steps", result.steps?.map(line)),
    group("Checks", "checks", result.checks?.map(checkLine)),
    group("Candidates", "candidates", result.candidates?.map(line)),
    group("Changes", "changes", result.changes?.map(changeLine)),
    group("Requests", "requests", result.requests?.map(requestLine)),
    group("Console", "console_delta", result.console_delta?.map(logLine)),
    group("Dialogs", "dialogs", dialogs?.map(line)),
    group(
      "Downloads",
      "downloads",
      result.downloads?.map((d) => line(d.failure ? `${d.name}: ${d.failure}` : d.name)),
    ),
    group(
      "New tabs",
      "new_tabs",
      result.new_tabs?.map((tab) => line(`${tab.id ?? ""} ${tab.url ?? ""}`.trim())),
    ),
    group("Recovery", "fallback", result.fallback?.map(line)),
  ];
}

function screenshot(entry: Entry, pictures: Pictures): Child {
  if (!entry.screenshot) return entry.no_screenshot && h("p", "muted", `No screenshot: ${entry.no_screenshot}.`);
  const alt = `The page after step ${entry.n}`;
  const caption = entry.screenshot.includes("late")
    ? "Taken after a later step had ended"
    : "The page just after the verdict";
  const figure = h("figure", "shot");
  pictures(entry).then(
    (src) => {
      const zoom = button("", "picture harmless", () => {
        const dialog = h("dialog", { class: "zoom", "aria-label": alt }, h("img", { src, alt }));
        dialog.addEventListener("click", () => dialog.close());
        void modal(dialog);
      });
      zoom.append(h("img", { src, alt }));
      fill(figure, zoom, h("figcaption", {}, caption));
    },
    () => fill(figure, h("figcaption", {}, "The screenshot is no longer kept.")),
  );
  return figure;
}

export function evidence(entry: Entry, pictures: Pictures): HTMLElement {
  const { step, result } = entry;
  const input = step.action && !entry.errored && (result.acted ? result.input : "not sent");
  const about = facts(
    ["Target", step.target && code(step.target)],
    ["Value", step.value && code(step.value)],
    ["Page", entry.url],
    ["Went to", result.url && `${result.url}${result.status ? ` (${result.status})` : ""}`],
    [
      "Via",
      h("span", "tally", ...[entry.source, entry.tab, input && `input ${input}`].map((text) => text && tag(text))),
    ],
  );
  return h("div", "evidence", h("div", "findings", ...findings(result), about), screenshot(entry, pictures));
}

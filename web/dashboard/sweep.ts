// Sweeps a tab and shows the report.

import { message, post } from "./api";
import { button, type Child, empty, fill, h, panel } from "./dom";
import { badge, tally } from "./evidence";
import { bareURL, duration } from "./format";
import { type Tab, tabName } from "./tab";
import type { Verdict } from "./trace";
import { action, confirmed } from "./view";

interface Button {
  name: string;
  row?: string;
  target: string;
  status: "ok" | "broken" | "unsure";
  reason: string;
  detail?: string;
}

interface Report {
  url?: string;
  buttons?: Button[];
  late?: string[];
  omitted?: number;
  cost: { elapsed_ms: number };
}

const verdicts: Record<Button["status"], Verdict> = { broken: "fail", unsure: "ambiguous", ok: "pass" };
const worstFirst: Button["status"][] = ["broken", "unsure", "ok"];

/** Sweeps the page that tab shows, and no other. The report keeps place until it is closed. */
export async function sweep(tab: Tab, place: HTMLElement, includeRisky = false): Promise<void> {
  const show = (tools: Child[], ...body: Child[]) => fill(place, panel(`Sweep of ${tab.id}`, tools, ...body));
  const stop = new AbortController();
  const working = h("span", { class: "muted grow working", role: "status" }, "Clicking each button…");
  show([working, button("Stop", "", () => stop.abort())]);
  place.scrollIntoView({ block: "nearest" });

  const close = button("Close", "", () => fill(place));
  try {
    const form = { page: tab.page, include_risky: includeRisky };
    const report = await post<Report>(`tabs/${tab.id}/sweep`, form, stop.signal);
    const buttons = report.buttons ?? [];
    const having = (status: Button["status"]) => buttons.filter((b) => b.status === status);
    const counts = worstFirst.map((status): [Verdict, number, string] => [
      verdicts[status],
      having(status).length,
      status,
    ]);
    const risky = buttons.filter((b) => b.reason === "skipped");
    const again = action("Include risky buttons", "", async () => {
      const warning = `In ${tabName(tab)}, the sweep will also click ${listed(risky)}. What they do is real.`;
      if (await confirmed("Click the risky buttons too?", "Click them", warning)) await sweep(tab, place, true);
    });
    show(
      [h("span", "grow", tally(...counts)), risky.length > 0 && again, close],
      buttons.length > 0
        ? h("ul", "report", ...worstFirst.flatMap(having).map(reportLine))
        : empty("No buttons", "The page shows none to click."),
      report.late &&
        h("ul", "report", ...report.late.map((error) => h("li", {}, badge("ambiguous", "late"), h("span", {}, error)))),
      h(
        "p",
        "foot",
        [bareURL(report.url), duration(report.cost.elapsed_ms), report.omitted && `${report.omitted} more not swept`]
          .filter(Boolean)
          .join(" · "),
      ),
    );
  } catch (error) {
    show([
      h("span", { class: `grow ${stop.signal.aborted ? "muted" : "fail"}`, role: "alert" }, message(error)),
      close,
    ]);
  }
}

function listed(buttons: Button[]): string {
  const most = 8;
  const names = buttons.slice(0, most).map(({ name, target, row }) => `“${name || target}”${row ? ` (${row})` : ""}`);
  return new Intl.ListFormat("en").format(buttons.length > most ? [...names, `${buttons.length - most} more`] : names);
}

function reportLine({ name, row, target, status, reason, detail }: Button): HTMLElement {
  const what = h(
    "div",
    {},
    h("b", { title: target }, name || target),
    row && h("span", "muted", ` ${row}`),
    detail && h("div", "muted", detail),
  );
  return h("li", {}, badge(verdicts[status], status), what, h("span", `reason ${verdicts[status]}`, reason));
}

// Past runs, and the viewer for one of them.

import { Freshest, get, message, pictures, send } from "./api";
import { drawer, empty, fill, h, panel, tag } from "./dom";
import { stepTally } from "./evidence";
import { bareURL, day, size } from "./format";
import { endingBadge, failedFlows } from "./outcome";
import type { Run, Summary } from "./trace";
import { action, type View } from "./view";
import { runTitle, type Viewer, viewer } from "./viewer";

interface Listing {
  runs: Summary[];
  enabled: boolean;
  /** Why the last step could not be written. */
  problem?: string;
}

export function traces(): View {
  const order = new Freshest();
  const [element, list] = [h("div"), h("div", "stack")];
  let chosen = "";
  let shown: Viewer | undefined;

  const drawList = drawer<Listing>(list, ({ runs, enabled, problem }) => [
    h("h1", "unseen", "Traces"),
    problem && h("p", "note fail", `Steps are not being kept: ${problem}`),
    !enabled &&
      h(
        "p",
        "note ambiguous",
        "Traces are off, so new steps are not kept. ",
        h("a", { href: "#/settings" }, "Settings"),
        " turns them on.",
      ),
    panel(
      "Traces",
      [
        runs.length > 0 &&
          h(
            "span",
            "muted",
            `${size(runs.reduce((sum, run) => sum + run.bytes, 0))} on disk; the oldest make room for new ones`,
          ),
      ],
      ...runs.map(runRow),
      runs.length === 0 &&
        empty("No traces yet", "The steps of every run are kept here, with a screenshot of each that did not pass."),
    ),
  ]);

  async function open(id: string): Promise<void> {
    const back = h("a", { href: "#/traces", class: "button" }, "All traces");
    try {
      await order.apply(get<Run>(`traces/${encodeURIComponent(id)}`), (run) => {
        const reload = run.live && action("Reload", "", () => open(id));
        shown = viewer(
          run,
          pictures,
          reload,
          action("Export", "", () => download(id)),
          back,
        );
        fill(element, shown.element);
      });
    } catch (error) {
      if (chosen === id)
        fill(element, h("div", "panel", empty("This trace cannot be opened", message(error), h("br"), h("br"), back)));
    }
  }

  return {
    element,
    show(id) {
      order.outdate();
      [chosen, shown] = [id, undefined];
      fill(element, !id && list);
      if (id) void open(id);
    },
    refresh: async () => (chosen ? undefined : order.apply(get<Listing>("traces"), drawList)),
    key: (event) => shown?.key(event),
  };
}

function runRow(run: Summary): HTMLElement {
  const about =
    run.problem ??
    [failedFlows(run), run.outcome?.detail, bareURL(run.url), ...(run.sources ?? [])].filter(Boolean).join(" · ");
  const state = run.live ? tag("recording", "accent") : !!run.damaged && tag("cut off", "ambiguous");
  return h(
    "a",
    { class: "pick run", href: `#/traces/${run.id}` },
    h(
      "div",
      "grow",
      h("b", {}, run.problem ? run.id : runTitle(run)),
      " ",
      !run.live && endingBadge(run.outcome),
      " ",
      state,
      h("p", run.problem ? "fail" : "muted clip", about),
    ),
    stepTally(run),
    h("time", { class: "figure", datetime: run.started }, day(run.started)),
  );
}

async function download(id: string): Promise<void> {
  const keepMS = 60_000; // the browser reads the blob some time after the click
  const href = URL.createObjectURL(await (await send("GET", `traces/${id}/export`)).blob());
  h("a", { href, download: `trace-${id}.html` }).click();
  setTimeout(() => URL.revokeObjectURL(href), keepMS);
}

// The live tabs, beside the steps.

import { Freshest, post } from "./api";
import { drawer, empty, h, keyed, panel, type Row, setText, tag } from "./dom";
import { logLine } from "./evidence";
import { bareURL, count } from "./format";
import type { Steps } from "./steps";
import { sweep } from "./sweep";
import { listTabs, type Tab } from "./tab";
import type { Log } from "./trace";
import { action, type View } from "./view";

export function home(steps: Steps): View {
  const order = new Freshest();
  const list = h("div");
  const reports = h("div", "stack reports");
  const nothing = empty(
    "No tabs",
    "An agent opens one when it needs it, or you can ",
    h("a", { href: "#/attach" }, "attach your own"),
    ".",
  );
  nothing.hidden = true;
  const drawTabs = keyed<Tab>(list, (tab) => `${tab.id} ${tab.kind}`, tabRow);

  const refresh = () =>
    order.apply(listTabs(), (tabs) => {
      drawTabs(tabs);
      nothing.hidden = tabs.length > 0;
    });

  function tabRow(first: Tab): Row<Tab> {
    const { id, kind } = first;
    let shown = first;
    const [title, url, label, lines] = [h("h3", "clip"), h("p", "muted clip"), h("summary"), h("ul", "lines console")];
    const report = h("div");
    const start = action("Sweep", "", () => {
      reports.prepend(report);
      return sweep(shown, report);
    });
    start.title = "Click every button of the page, and report the broken ones";
    // A person's tab stays open for them. A managed one has no other user, so it is closed.
    const detach = action(kind === "managed" ? "Close" : "Detach", "", async () => {
      await post(`tabs/${id}/detach`);
      await refresh();
    });
    const drawLabel = drawer<[number, number]>(label, ([all, errors]) => [
      "Console ",
      errors > 0 ? tag(count(errors, "error"), "fail") : h("span", "muted", all > 0 ? String(all) : "empty"),
    ]);
    const drawLines = drawer<[Log[], number]>(lines, ([logs, dropped]) => [
      ...logs.map(logLine).reverse(),
      dropped > 0 && h("li", "muted", `and ${dropped} older`),
    ]);
    const element = h(
      "article",
      { class: "tab", "aria-label": `Tab ${id}` },
      title,
      url,
      h("div", "actions", h("span", "tally grow", tag(id), tag(kind, "accent")), start, detach),
      h("details", {}, label, lines),
    );
    const update = (tab: Tab) => {
      shown = tab;
      const logs = tab.console ?? [];
      setText(title, tab.title || "Untitled");
      setText(url, bareURL(tab.url));
      url.title = tab.url ?? "";
      drawLabel([logs.length, logs.filter((log) => log.level === "error").length]);
      drawLines([logs, tab.dropped ?? 0]);
    };
    return { element, update };
  }

  const element = h(
    "div",
    "split",
    h("h1", "unseen", "Home"),
    panel("Tabs", [], list, nothing),
    h("div", "stack", reports, steps.element),
  );
  return { element, refresh, key: (event) => steps.key(event) };
}

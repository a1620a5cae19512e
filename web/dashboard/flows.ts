// The saved flows, those that need a person first.

import { Freshest, get, message } from "./api";
import { code, drawer, empty, fill, h, panel } from "./dom";
import { type Detail, deleteButton, type Flow, type FlowPage, flowPage, flowPath, statusTag } from "./flow";
import type { View } from "./view";

const urgency: Flow["status"][] = ["suspected", "damaged", "draft", "enabled", "disabled"];

export function flows(): View {
  const [listOrder, pageOrder] = [new Freshest(), new Freshest()];
  const [list, stage] = [h("nav", { class: "picker", "aria-label": "Saved flows" }), h("div")];
  let known: Flow[] = [];
  let chosen: string | undefined;
  let page: FlowPage | undefined;
  let shownContent = "";

  const drawList = drawer<[Flow[], string | undefined]>(list, ([all, current]) =>
    all.map((flow) => row(flow, flow.id === current)),
  );

  async function loadChosen(): Promise<void> {
    const id = chosen;
    if (!id) return;
    try {
      await pageOrder.apply(get<Detail>(flowPath(id)), (detail) => {
        // A flow that was deleted and saved again has the id of the old one.
        const content = JSON.stringify(detail.lines);
        if (page && content === shownContent) return page.update(detail);
        shownContent = content;
        page = flowPage(detail, refresh);
        fill(stage, page.element);
      });
    } catch (error) {
      if (id === chosen && !page) showFailure(id, message(error));
    }
  }

  const failure = h("div");
  const drawFailure = drawer<[string, string, boolean]>(failure, ([id, why, damaged]) => [
    panel(
      id,
      [h("span", "grow"), damaged && deleteButton(id, "It cannot be read.")],
      empty("This flow cannot be opened", why),
    ),
  ]);
  function showFailure(id: string, why: string): void {
    drawFailure([id, why, known.some((flow) => flow.id === id)]);
    if (!failure.isConnected) fill(stage, failure);
  }

  async function refresh(): Promise<void> {
    await listOrder.apply(get<{ flows: Flow[] }>("flows"), (reply) => {
      known = reply.flows.sort((a, b) => urgency.indexOf(a.status) - urgency.indexOf(b.status));
      drawList([known, chosen]);
    });
    await loadChosen();
    await page?.refresh();
  }

  function show(id: string): void {
    if (id === chosen) return;
    pageOrder.outdate();
    [chosen, page] = [id, undefined];
    drawList([known, chosen]);
    const advice = [
      "A flow is a saved procedure. What an agent saves with ",
      code("flow_save"),
      " is a draft until you read and enable it here.",
    ];
    fill(stage, !id && h("div", "panel", empty("Choose a flow", ...advice)));
  }

  return { element: h("div", "split", h("h1", "unseen", "Flows"), panel("Flows", [], list), stage), show, refresh };
}

function row(flow: Flow, current: boolean): HTMLElement {
  const name = h(
    "span",
    "grow clip",
    h("b", {}, flow.name),
    flow.revision > 0 && h("span", "muted", `@${flow.revision}`),
  );
  return h(
    "a",
    { class: `pick ${flow.status}`, href: `#/flows/${flow.id}`, "aria-current": current ? "true" : undefined },
    h("div", "actions", name, statusTag(flow)),
    h("p", "muted clip", flow.task),
  );
}

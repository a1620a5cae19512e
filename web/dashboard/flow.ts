// One revision of a flow: what it says, how it differs from the one before, and running it.

import { post } from "./api";
import { diff, type Edit } from "./diff";
import { button, type Child, drawer, fill, h, panel, tag } from "./dom";
import { day } from "./format";
import { type Parameter, runner } from "./runner";
import { action, confirmed, toast } from "./view";

export interface Flow {
  id: string;
  name: string;
  revision: number;
  status: "damaged" | "suspected" | "enabled" | "draft" | "disabled";
  task?: string;
  source?: string;
  saved?: string;
  steps: number;
  warning?: string;
}

interface Line {
  part: string;
  text: string;
}

interface Revision {
  id: string;
  lines: Line[];
}

export interface Detail {
  flow: Flow;
  lines: Line[];
  params: Parameter[] | null;
  revisions: string[];
  needs_tab: boolean;
  previous?: Revision;
  /** The revision that agents use, if that is another. */
  enabled?: Revision;
}

const tones = { damaged: "fail", suspected: "fail", enabled: "pass", draft: "accent", disabled: "" };
const parts = [
  "Name",
  "Task",
  "Site",
  "App",
  "Path",
  "Tags",
  "Storage state",
  "Notes",
  "Parameters",
  "Setup",
  "Steps",
  "Finally",
];

export const statusTag = ({ status }: Flow): HTMLElement => tag(status, tones[status]);
export const flowPath = (id: string): string => `flows/${encodeURIComponent(id)}`;

export function deleteButton(id: string, warning: string): HTMLElement {
  return action("Delete", "danger", async () => {
    if (!(await confirmed(`Delete ${id}?`, "Delete", `${warning} This cannot be undone.`))) return;
    await post(`${flowPath(id)}/delete`);
    toast(`Deleted ${id}.`);
    location.hash = "#/flows";
  });
}

export interface FlowPage {
  element: HTMLElement;
  /** Shows a new status, and what it is now compared with. The rest of a revision never changes. */
  update(detail: Detail): void;
  refresh(): Promise<void>;
}

export function flowPage(first: Detail, changed: () => Promise<void>): FlowPage {
  const { flow, lines, params, revisions } = first;
  const [state, warning, listing] = [h("span", "grow"), h("p", "note fail"), h("div", "stack")];
  const draft = h("p", "muted", "Read a draft before you enable it: agents will follow its notes and run its steps.");
  let enabled = false;
  const toggle = action("", "", async () => {
    const verb = enabled ? "disable" : "enable";
    await post(`${flowPath(flow.id)}/${verb}`);
    toast(verb === "enable" ? `Agents can now read and run ${flow.id}.` : `${flow.name} is hidden from agents.`);
    await changed();
  });
  const drawStatus = drawer<Flow>(state, (now) => {
    enabled = now.status === "enabled" || now.status === "suspected";
    toggle.className = enabled ? "" : "primary";
    fill(toggle, enabled ? "Disable" : "Enable");
    fill(warning, now.warning);
    draft.hidden = now.status !== "draft";
    return [statusTag(now)];
  });

  let base: Revision | undefined;
  let comparing = flow.status === "draft";
  const compare = button("", "harmless", () => {
    comparing = !comparing;
    draw();
  });
  function draw(): void {
    const other = comparing ? base : undefined;
    [compare.hidden, compare.ariaPressed] = [!base, String(comparing)];
    fill(compare, `Compare with ${base?.id.replace(`${flow.name}@`, "@")}`);
    const edits = diff(other?.lines ?? lines, lines, ({ part, text }) => `${part} ${text}`);
    const same = other && edits.every((edit) => !edit.mark) && h("p", "note", "Nothing that is shown differs.");
    fill(
      listing,
      same,
      ...parts.map((part) =>
        group(
          part,
          edits.filter((edit) => edit.item.part === part),
        ),
      ),
    );
  }
  // Enabling a draft changes what agents do by as much as it differs from the enabled revision, which
  // need not be the one that it was written after.
  function update(detail: Detail): void {
    drawStatus(detail.flow);
    const [was, now] = [base, detail.enabled ?? detail.previous];
    base = now;
    if (detail === first || was?.id !== now?.id) draw();
  }
  update(first);

  const others = revisions.filter((id) => id !== flow.id).flatMap((id) => [" ", h("a", { href: `#/flows/${id}` }, id)]);
  const origin =
    flow.revision === 0
      ? "Bundled with tabproof."
      : `From ${flow.source === "model" ? "an agent" : (flow.source ?? "a file")}${flow.saved ? `, ${day(flow.saved)}` : ""}.`;
  const remove =
    flow.revision > 0 &&
    deleteButton(flow.id, others.length > 0 ? "The flow’s other revisions stay." : "It is the flow’s only revision.");
  const trial = flow.steps > 0 ? runner(flowPath(flow.id), params ?? [], first.needs_tab, changed) : undefined;
  const element = h(
    "div",
    "stack",
    panel(
      flow.id,
      [state, h("div", "actions", compare, remove, toggle)],
      h("div", "pad stack", warning, draft, listing),
      h("p", "foot", origin, others.length > 0 && " Other revisions:", ...others),
    ),
    trial?.element,
  );
  return { element, update, refresh: async () => trial?.refresh() };
}

function group(part: string, edits: Edit<Line>[]): Child {
  // The panel's title has the name, unless that is what changed.
  if (edits.length === 0 || (part === "Name" && !edits.some((edit) => edit.mark))) return null;
  let number = 0;
  const rows = edits.map(({ mark, item }) => {
    if (mark !== "-") number++;
    const [head, ...rest] = item.text.split("\n");
    const text = h(
      mark === "+" ? "ins" : mark === "-" ? "del" : "span",
      {},
      head || " ",
      ...rest.map((line) => h("span", "more", line)),
    );
    const lead = mark || (part === "Steps" || part === "Finally" ? String(number) : "");
    return h("li", { "+": "pass", "-": "fail", "": "" }[mark], h("span", "lead", lead), text);
  });
  return h("div", "group", h("h3", {}, part), h("ol", "lines listing", ...rows));
}

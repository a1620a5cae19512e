// One revision of a flow: what it says, how it differs from the one before, and running it.

import { message, post } from "./api";
import { diff, type Edit } from "./diff";
import { button, type Child, drawer, fill, h, panel, tag } from "./dom";
import { badge, findings } from "./evidence";
import { day, duration } from "./format";
import type { Result } from "./trace";
import { action, busy, confirmed, toast } from "./view";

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

interface Parameter {
  name: string;
  sensitive?: boolean;
  default?: string;
  description?: string;
}

export interface Detail {
  flow: Flow;
  lines: Line[];
  params: Parameter[] | null;
  revisions: string[];
  previous?: { id: string; lines: Line[] };
}

const tones = { damaged: "fail", suspected: "fail", enabled: "pass", draft: "accent", disabled: "" };
const parts = ["Name", "Task", "Site", "App", "Path", "Notes", "Parameters", "Steps"];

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
  /** Shows a new status. The rest of a revision never changes. */
  update(flow: Flow): void;
}

export function flowPage({ flow, lines, params, revisions, previous }: Detail, changed: () => Promise<void>): FlowPage {
  const [state, warning, listing] = [h("span", "grow"), h("p", "note fail"), h("div", "stack")];
  const draft = h("p", "muted", "Read a draft before you enable it: agents will follow its notes and run its steps.");
  let enabled = false;
  const toggle = action("", "", async () => {
    const verb = enabled ? "disable" : "enable";
    await post(`${flowPath(flow.id)}/${verb}`);
    toast(verb === "enable" ? `Agents can now read and run ${flow.id}.` : `${flow.name} is hidden from agents.`);
    await changed();
  });
  const update = drawer<Flow>(state, (now) => {
    enabled = now.status === "enabled" || now.status === "suspected";
    toggle.className = enabled ? "" : "primary";
    fill(toggle, enabled ? "Disable" : "Enable");
    fill(warning, now.warning);
    draft.hidden = now.status !== "draft";
    return [statusTag(now)];
  });
  update(flow);

  const compare = button(`Compare with ${previous?.id.replace(`${flow.name}@`, "@")}`, "", () =>
    draw(compare.ariaPressed !== "true"),
  );
  function draw(comparing: boolean): void {
    compare.ariaPressed = String(comparing);
    const edits = diff(comparing && previous ? previous.lines : lines, lines, ({ part, text }) => `${part} ${text}`);
    const same = comparing && edits.every((edit) => !edit.mark) && h("p", "note", "Nothing that is shown differs.");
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
  draw(previous !== undefined && flow.status === "draft");

  const others = revisions.filter((id) => id !== flow.id).flatMap((id) => [" ", h("a", { href: `#/flows/${id}` }, id)]);
  const origin =
    flow.revision === 0
      ? "Bundled with tabproof."
      : `From ${flow.source === "model" ? "an agent" : (flow.source ?? "a file")}${flow.saved ? `, ${day(flow.saved)}` : ""}.`;
  const remove =
    flow.revision > 0 &&
    deleteButton(flow.id, others.length > 0 ? "The flow’s other revisions stay." : "It is the flow’s only revision.");
  const element = h(
    "div",
    "stack",
    panel(
      flow.id,
      [state, h("div", "actions", previous && compare, remove, toggle)],
      h("div", "pad stack", warning, draft, listing),
      h("p", "foot", origin, others.length > 0 && " Other revisions:", ...others),
    ),
    flow.steps > 0 && runner(flow.id, params ?? [], changed),
  );
  return { element, update };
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
    const lead = mark || (part === "Steps" ? String(number) : "");
    return h("li", { "+": "pass", "-": "fail", "": "" }[mark], h("span", "lead", lead), text);
  });
  return h("div", "group", h("h3", {}, part), h("ol", "lines listing", ...rows));
}

function runner(id: string, params: Parameter[], changed: () => Promise<void>): HTMLElement {
  const inputs = params.map((p) =>
    h("input", {
      id: `param-${p.name}`,
      name: p.name,
      type: p.sensitive ? "password" : "text",
      placeholder: p.default ?? p.description,
      autocomplete: "off",
    }),
  );
  const fields = inputs.map((input) => h("div", "field", h("label", { for: input.id }, input.name), input));
  const [start, state, outcome] = [
    h("button", { type: "submit" }, "Run"),
    h("span", { class: "actions", role: "status" }),
    h("div", "findings"),
  ];
  const form = h("form", "pad stack", h("div", "params", ...fields), h("div", "actions", start, state), outcome);

  async function run(): Promise<void> {
    const stop = new AbortController();
    const given = Object.fromEntries(inputs.filter((input) => input.value).map((input) => [input.name, input.value]));
    fill(
      state,
      h("span", "muted working", "Running…"),
      button("Stop", "", () => stop.abort()),
    );
    fill(outcome);
    try {
      const result = await post<Result>(`${flowPath(id)}/run`, { params: given }, stop.signal);
      fill(
        state,
        badge(result.verdict),
        h("span", `reason ${result.verdict}`, result.reason),
        h("span", "figure", duration(result.cost.elapsed_ms)),
      );
      fill(outcome, ...findings(result));
    } catch (error) {
      fill(state, h("span", stop.signal.aborted ? "muted" : "fail", message(error)));
    }
    await changed();
  }
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    void busy(start, run);
  });
  return panel("Try it", [h("span", "muted", "Its actions are real, whether or not it is enabled.")], form);
}

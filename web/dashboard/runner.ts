// The form that tries a flow.

import { message, post } from "./api";
import { button, fill, h, keyed, panel, setText } from "./dom";
import { badge, findings } from "./evidence";
import { duration } from "./format";
import { listTabs, type Tab, tabName } from "./tab";
import type { Result } from "./trace";
import { busy } from "./view";

export interface Parameter {
  name: string;
  sensitive?: boolean;
  default?: string;
  description?: string;
}

export interface Runner {
  element: HTMLElement;
  refresh(): Promise<void>;
}

/** The choice of a tab, for a flow that names no site. */
class TabChoice {
  private readonly prompt = h("option", { value: "" });
  private readonly options = h("optgroup", { label: "Open tabs" });
  private readonly select = h("select", { id: "run-in", required: true }, this.prompt, this.options);
  readonly element = h("div", "field whole", h("label", { for: this.select.id }, "Run in"), this.select);
  private tabs?: Tab[];

  // A tab that moves on is a new option, so the choice lapses: a password must not follow it to another site.
  private readonly draw = keyed<Tab>(this.options, choiceOf, (tab) => ({
    element: h("option", { value: choiceOf(tab) }, tabName(tab)),
  }));

  async refresh(): Promise<void> {
    const tabs = await listTabs();
    const [only] = !this.tabs && tabs.length === 1 ? tabs : [];
    const wanted = only ?? this.chosen();
    this.tabs = tabs;
    this.draw(tabs);
    setText(this.prompt, tabs.length > 0 ? "Choose a tab" : "No tab is open: attach one");
    const value = wanted && tabs.some((tab) => choiceOf(tab) === choiceOf(wanted)) ? choiceOf(wanted) : "";
    if (this.select.value !== value) this.select.value = value;
  }

  chosen(): Tab | undefined {
    return this.tabs?.find((tab) => choiceOf(tab) === this.select.value);
  }
}

function choiceOf({ id, page }: Tab): string {
  return `${id} ${page}`;
}

export function runner(path: string, params: Parameter[], needsTab: boolean, changed: () => Promise<void>): Runner {
  const choice = needsTab ? new TabChoice() : undefined;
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
  const form = h(
    "form",
    "pad stack",
    h("div", "params", choice?.element, ...fields),
    h("div", "actions", start, state),
    outcome,
  );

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
      const { id: tab, page } = choice?.chosen() ?? {};
      const result = await post<Result>(`${path}/run`, { params: given, tab, page }, stop.signal);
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
  const element = panel("Try it", [h("span", "muted", "Its actions are real, whether or not it is enabled.")], form);
  return { element, refresh: async () => choice?.refresh() };
}

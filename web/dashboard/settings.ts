// The settings that a running server follows, and the state of its browser.

import { Freshest, get, post, RequestError } from "./api";
import { button, type Child, code, drawer, facts, fill, h, panel, setText, tag } from "./dom";
import { duration } from "./format";
import { action, busy, confirmed, type View } from "./view";

interface Setting {
  value: string;
  source: "flag" | "environment" | "file" | "default";
}

interface Browser {
  running: boolean;
  headless: boolean;
  version?: string;
  path?: string;
  profile?: string;
  notice?: string;
}

interface State {
  settings: Record<string, Setting>;
  path: string;
  installed?: string[];
  browser: Browser;
}

const staleMS = 3000;
const maxTimeoutSeconds = 120;

/** One control. While it is edited, a refresh leaves it alone. */
class Field {
  readonly name: string;
  readonly control: HTMLInputElement | HTMLSelectElement;
  readonly element: HTMLElement;
  private readonly advice: string;
  private readonly help: HTMLElement;
  private readonly error: HTMLElement;
  private saved = "";
  edited = false;

  constructor(name: string, label: string, advice: string, control: HTMLInputElement | HTMLSelectElement) {
    [this.name, this.advice, this.control] = [name, advice, control];
    this.help = h("p", { id: `${name}-help`, class: "muted" });
    this.error = h("p", { id: `${name}-error`, class: "fail" });
    this.element = h("div", "field", h("label", { for: name }, label), control, this.error, this.help);
    Object.assign(control, { id: name, name, disabled: true });
    control.setAttribute("aria-describedby", `${name}-error ${name}-help`);
    control.addEventListener("input", () => {
      this.edited = true;
      this.setError("");
    });
  }

  load({ value, source }: Setting): void {
    this.saved = value;
    if (!this.edited && this.control.value !== value) this.control.value = value;
    const fixedBy = {
      flag: `--${this.name}`,
      environment: `TABPROOF_${this.name.toUpperCase()}`,
      file: "",
      default: "",
    }[source];
    this.control.disabled = fixedBy !== "";
    setText(this.help, fixedBy ? `Fixed by ${fixedBy} for as long as this server runs.` : this.advice);
  }

  revert(): void {
    [this.edited, this.control.value] = [false, this.saved];
    this.setError("");
  }

  setError(text: string): void {
    setText(this.error, text && `${text.charAt(0).toUpperCase()}${text.slice(1)}.`);
    this.control.ariaInvalid = text ? "true" : null;
  }
}

const input = (placeholder: string, list?: string) =>
  h("input", { type: "text", placeholder, list, spellcheck: "false", autocomplete: "off" });
const select = (options: Record<string, string>) =>
  h("select", {}, ...Object.entries(options).map(([value, label]) => h("option", { value }, label)));

function makeFields(): Field[] {
  const modes = { auto: "Headed if there is a display", false: "Headed", true: "Headless" };
  return [
    new Field(
      "chrome",
      "Browser",
      "The path of Chrome, Chromium or Edge. Applies at the next launch.",
      input("The first one found", "installed"),
    ),
    new Field("headless", "Window", "Applies at the next launch.", select(modes)),
    new Field("viewport", "Viewport", "Width x height, in CSS pixels. Applies at the next launch.", input("1280x800")),
    new Field("timeout", "Step timeout", "How long a step waits for its checks, up to 120s.", input("5s")),
    new Field(
      "traces",
      "Traces",
      "Keeps each step on disk, with a screenshot if it did not pass.",
      select({ true: "On", false: "Off" }),
    ),
  ];
}

export function settings(): View {
  const order = new Freshest();
  const fields = makeFields();
  const [found, about, where, state] = [h("datalist", { id: "installed" }), h("div"), h("p", "foot"), h("span")];
  const [outcome, launchOutcome] = [h("span", { role: "status" }), h("div", { role: "status" })];
  let staleTimer = 0;

  const drawFound = drawer<string[]>(found, (paths) => paths.map((value) => h("option", { value })));
  const drawAbout = drawer<[Browser, string[]]>(about, ([browser, installed]) => describe(browser, installed));
  const drawState = drawer<string>(state, (text) => [tag(text, { running: "pass", unknown: "ambiguous" }[text])]);

  function load(next: State): void {
    for (const field of fields) field.load(next.settings[field.name] ?? { value: "", source: "default" });
    drawFound(next.installed ?? []);
    drawAbout([next.browser, next.installed ?? []]);
    drawState(next.browser.running ? "running" : "not running");
    restart.hidden = !next.browser.running;
    setText(where, `Kept in ${next.path}. What widens an agent’s powers can be set only at the start.`);
    clearTimeout(staleTimer);
    staleTimer = setTimeout(() => drawState("unknown"), staleMS);
  }

  /** Sends the edited fields, and marks those that the server rejects. */
  async function submit<T>(path: string): Promise<{ reply: T; sent: Record<string, string> } | undefined> {
    const sent = Object.fromEntries(
      fields.filter((field) => field.edited).map((field) => [field.name, field.control.value]),
    );
    try {
      // As a flag, a bare 180 is 180 ms. Someone who types it here more likely means three minutes.
      if (Number(sent.timeout) > maxTimeoutSeconds) {
        const timeout = `give a unit, such as ${sent.timeout?.trim()}ms; the longest is ${maxTimeoutSeconds}s`;
        throw new RequestError(timeout, { timeout });
      }
      return { reply: await post<T>(path, sent), sent };
    } catch (error) {
      const invalid = error instanceof RequestError ? error.fields : {};
      const first = fields.find((field) => invalid[field.name]);
      if (!first) throw error;
      for (const field of fields) field.setError(invalid[field.name] ?? "");
      first.control.focus();
      return undefined;
    }
  }

  async function save(): Promise<void> {
    const saved = await submit<State>("settings");
    fill(outcome, saved ? h("span", "pass", "Saved") : h("span", "fail", "Nothing was saved"));
    if (!saved) return;
    for (const field of fields) field.edited &&= field.control.value !== saved.sent[field.name];
    // A refresh that is on its way may have been answered before the save.
    order.outdate();
    load(saved.reply);
  }

  const refresh = () => order.apply(get<State>("settings"), load);
  const testLaunch = action("Trial launch", "", async () => {
    fill(launchOutcome, h("p", "note working", "Starting a browser in a throw-away profile…"));
    const done = await submit<{ version?: string; problem?: string; elapsed_ms: number }>("settings/trial").finally(
      () => fill(launchOutcome),
    );
    if (!done) return;
    const { version, problem, elapsed_ms } = done.reply;
    fill(
      launchOutcome,
      problem
        ? h("p", "note fail", problem)
        : h("p", "note pass", `${version} started and closed in ${duration(elapsed_ms)}.`),
    );
  });
  testLaunch.title = "Try what is in the form, without saving it or touching the running browser";
  const restart = action("Restart", "", async () => {
    if (
      !(await confirmed(
        "Restart the browser?",
        "Restart",
        "Its tabs close, and the next one opens with the saved settings.",
      ))
    )
      return;
    await post("browser/restart");
    await refresh();
  });
  restart.hidden = true;

  const saveButton = h("button", { type: "submit", class: "primary" }, "Save");
  const revert = button("Revert", "", () => {
    for (const field of fields) field.revert();
    fill(outcome);
  });
  const buttons = h("div", "actions", saveButton, revert, testLaunch, outcome);
  const form = h("form", "pad stack", ...fields.map((field) => field.element), found, buttons, launchOutcome);
  form.addEventListener("input", () => fill(outcome, h("span", "muted", "Not saved yet")));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    void busy(saveButton, save);
  });

  const browser = panel("Managed browser", [h("span", "grow", state), restart], about);
  return {
    element: h("div", "halves", h("h1", "unseen", "Settings"), panel("Settings", [], form, where), browser),
    refresh,
  };
}

function describe(browser: Browser, installed: string[]): Child[] {
  const found =
    installed.length > 0
      ? h("ul", {}, ...installed.map((path) => h("li", {}, code(path))))
      : h("span", "fail", "None. Install Chrome or Chromium, or give its path.");
  const running: [string, Child][] = [
    ["Version", browser.version],
    ["Window", browser.headless ? "Headless" : "Headed"],
    ["Program", browser.path && code(browser.path)],
    ["Profile", browser.profile && code(browser.profile)],
  ];
  return [
    h(
      "div",
      "pad stack",
      browser.notice && h("p", "note ambiguous", browser.notice),
      !browser.running && h("p", "muted", "It starts when an agent first opens a page."),
      facts(...(browser.running ? running : []), ["Found here", found]),
    ),
  ];
}

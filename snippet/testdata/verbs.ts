// The verbs of the cases in ../agent_test.go, which runs each case with these as globals.
// Only this file knows the agent's modules and messages.
import { type Agent, install } from "../agent/agent";
import { nameOf, roleOf, statesOf } from "../agent/dom/aria";
import { stopWatching } from "../agent/dom/revisions";
import { search } from "../agent/dom/search";
import { lineOf, textOf } from "../agent/dom/text";
import type { Win } from "../agent/dom/tree";
import { isOutOfSight, isPresent, isVisible, pass } from "../agent/dom/visible";
import { durableTargets } from "../agent/find/durable";
import { Handles } from "../agent/find/handles";
import { match, type Page } from "../agent/find/target";
import { readProbe } from "../agent/read/read";
import { Rest } from "../agent/step/rest";
import { Scanner } from "../agent/step/scan";
import { Tracker, type Watcher } from "../agent/step/tracker";
import type { Part, Probe, Reading, Report, Sample } from "../agent/wire.gen";

const win = window as Win;
const page: Page = { id: "test", document, handles: new Handles() };
const after = setTimeout.bind(window);
const css = (value: string): Part[] => [{ kind: "css", value }];
const PATIENCE_MS = 20_000;

export const log: unknown[] = [];
export const pause = (ms: number): Promise<void> => new Promise((done) => after(done, ms));

export async function until(done: () => unknown): Promise<void> {
  for (const end = Date.now() + PATIENCE_MS; !done(); await pause(5)) {
    if (Date.now() > end) throw new Error(`gave up waiting for ${done}`);
  }
}

// What a person sees.

export const spoken = (element: Element): string =>
  pass(() => [roleOf(element), nameOf(element), ...statesOf(element, roleOf(element))].join("|"));

export const sight = (element: Element): string =>
  pass(() => {
    if (isVisible(element)) return isOutOfSight(element) ? "out of sight" : "visible";
    return isPresent(element) ? "transparent" : "hidden";
  });

export const text = (): string => pass(() => textOf(document.body));
export const excerpt = (limit: number): string => pass(() => lineOf(document.body, { limit }));
export const count = (words: string): number => pass(() => search(document.body, words).matches.length);

// Large pages.

/** The page's picture, and how often each of `words` is in it. */
const reading = (words: string[]): string =>
  pass(() => {
    const keys = new Scanner(null).scan(document.documentElement).map(({ key }) => key);
    return [...keys, ...words.map((word) => search(document.body, word).matches.length)].join("\n");
  });

/** Reads the page around each of `changes`, and says whether the last reading is news and is what a fresh one gives. */
export async function afterChanges(words: string[], ...changes: (() => unknown)[]): Promise<string> {
  attach(); // It is the agent that hears of new shadow roots.
  let [earlier, last] = ["", reading(words)];
  for (const change of changes) {
    await change();
    [earlier, last] = [last, reading(words)];
  }
  stopWatching();
  if (last !== reading(words)) return "stale";
  return last === earlier ? "same" : "seen";
}

/** How many styles a picture of the page reads. */
export function stylesRead(): number {
  const original = win.getComputedStyle;
  let read = 0;
  win.getComputedStyle = (element) => {
    read++;
    return original(element);
  };
  reading([]);
  win.getComputedStyle = original;
  return read;
}

// Targets.

export function matching(target: Part[]): string[] {
  attach(); // It is the agent that finds the page's shadow roots.
  return pass(() => match(page, target).shown.map(({ id }) => id));
}

export const durable = (element: Element): string => pass(() => durableTargets(page, element, 1)[0] ?? "");

/** Why a ref to the element is stale after `change`. */
export function staleAfter(element: Element, change: () => void): string {
  const handle = pass(() => page.handles.of(element));
  change();
  return pass(() => page.handles.staleness(handle)) || "fresh";
}

// The agent's methods.

const reports: Report[] = [];
let agent: Agent | undefined;

/** Installs the agent, as one that was there before the page's scripts. */
export function attach(): Agent {
  const push = (json: string): void => {
    const message = JSON.parse(json);
    if (message.type === "report") reports.push(message);
  };
  agent ??= install(win, { push, early: true, pasted: true });
  return agent;
}

async function call<T>(method: string, params: object): Promise<T> {
  const { result, error } = JSON.parse(await attach().call(method, params));
  if (error) throw new Error(error.reason);
  return result;
}

/** What browser_read gives. */
export async function read(what: string, selector = "", arg = "", limit = 0): Promise<unknown> {
  const params = { read: what, arg, of: selector ? css(selector) : undefined, offset: 0, limit, full_urls: false };
  const { data, links } = await call<{ data?: unknown; links?: unknown }>("read", params);
  return data ?? links;
}

/** What a check is given. */
export const probe = (what: string, selector: string, arg = ""): Reading =>
  pass(() => readProbe(page, { read: what, of: css(selector), arg }, null));

const TERMS = { watch: 1, timeout_ms: PATIENCE_MS, probes: [] };

/** The candidates of a step that is refused. */
export async function candidates(action: string, selector: string, value: string): Promise<string[]> {
  const params = { ...TERMS, action, target: css(selector), value };
  const { refusal } = await call<{ refusal: { candidates: { name: string }[] } }>("arm", params);
  return refusal.candidates.map(({ name }) => name);
}

/** Clicks while watching the text of #o, and waits until no work is left. */
export async function click(selector: string): Promise<void> {
  const probes: Probe[] = [{ read: "text", of: css("#o") }];
  await call("arm", { ...TERMS, action: "click", target: css(selector), probes, synthetic: true });
  await call("act", { watch: 1, files: [], text: "" });
  await until(() => {
    const work = reports.at(-1)?.work;
    return work?.delivered && !work.rendering && !work.busy;
  });
}

/** Starts a step that only waits, or resumes it. */
export const watch = (what: string, arg: string, timeout_ms = PATIENCE_MS): Promise<void> =>
  call("watch", { ...TERMS, action: "", probes: [{ read: what, arg }], timeout_ms });

const samples = (): Sample[] => reports.flatMap((report) => report.samples ?? []);

export const lastReading = (): string | undefined => samples().at(-1)?.readings[0]?.value;
export const blocked = (): string | undefined => reports.at(-1)?.blocked;

/** Each sample, as its first reading, its cause, and the timer that may have ended a toast. */
export const sampled = (): string[] =>
  samples().map(({ readings, cause, timer_ms }) => [readings[0]?.value || "-", cause, timer_ms ?? []].flat().join(" "));

export const changed = (): string[] =>
  (reports.findLast(({ changes }) => changes)?.changes ?? []).map(({ sign, line }) =>
    `${sign} ${line.role} ${line.name ?? ""}`.trim(),
  );

// Tracing.

/**
 * Runs `before` with no step, and then `action` as a step's. Gives the label under which
 * either of them calls `note`.
 */
export function causeOf(action: (note: () => void) => void, before?: (note: () => void) => void): Promise<string> {
  const tracker = new Tracker(win, { push() {}, early: false, pasted: true }, () => {});
  const { causes } = tracker;
  return new Promise((resolve, reject) => {
    const note = (): void => resolve(causes.label(causes.current()));
    after(() => reject(new Error("nothing called note")), PATIENCE_MS);
    before?.(note);
    const deaf = new Proxy({}, { get: () => () => false }) as Watcher;
    tracker.setWatch(deaf);
    causes.enter(causes.scope.action);
    action(note);
  });
}

/** Runs rest detection on a queue of its own. It logs what the listener hears, with the hops so far. */
export function restAfter(disturbs: (hop: number) => boolean): void {
  const queue: (() => void)[] = [];
  let hops = 0;
  const rest: Rest = new Rest(
    { hop: (run) => queue.push(run) },
    {
      hopped: () => disturbs(++hops) && rest.disturb(),
      stillBusy: () => log.push(`busy ${hops}`),
      rested: () => log.push(`rested ${hops}`),
    },
  );
  rest.disturb();
  rest.disturb();
  while (queue.length) queue.shift()?.();
}

// The page agent as its connections see it: calls in, pushes out.

import { copyMethods } from "./copy/methods";
import type { Win } from "./dom/tree";
import { clip, noteRoot } from "./dom/tree";
import { pass } from "./dom/visible";
import { boxOf } from "./features/box";
import { carryMethods } from "./features/carry";
import { debugMethods } from "./features/debug";
import { downloadMethods } from "./features/download";
import { drawn } from "./features/drawn";
import { shown } from "./features/shown";
import { sweepMethods } from "./features/sweep";
import { durableTargets } from "./find/durable";
import { stalenessOf } from "./find/target";
import type { Handlers, WindowHandlers } from "./methods";
import { Misuse } from "./misuse";
import { candidates } from "./read/candidates";
import { links } from "./read/links";
import { buttons, contentsOf, outline } from "./read/outline";
import { readValue } from "./read/values";
import { Steps } from "./step/steps";
import { reportTouches } from "./step/touches";
import { type Options, Tracker } from "./step/tracker";
import type { Watch } from "./step/watch";
import { MAX_MESSAGE_BYTES, type Methods } from "./wire.gen";

/** A reply must fit a 2 MiB message, envelope included. */
const MAX_REPLY = MAX_MESSAGE_BYTES - 2048;
/** How long into a document's life an outline waits for the data that it is fetching. */
const INITIAL_DATA_MS = 2000;

export interface Agent {
  /** Runs a method. The value is a reply as JSON, under 2 MiB; it never rejects. */
  call(method: string, params: unknown): string | Promise<string>;
  /** The element behind a handle. */
  element(handle: number): Element | null;
  /** Pushes a hello: the connection calls it once connected, and after each reconnection. */
  hello(): void;
  /** Takes in a same-origin frame before its first script runs. */
  adopt(document: Document): void;
  /** Restores all that the agent wrapped. */
  detach(): void;
}

/** A page that has just loaded may be an empty shell until its first requests are answered. */
async function initialData({ causes, clock, network }: Tracker): Promise<void> {
  const fetching = (): boolean => [...network.unfinished].some(({ cause }) => cause.scope.loading);
  if (!causes.scope.loading || !fetching()) return;
  while (fetching() && clock.now() < INITIAL_DATA_MS) await new Promise<void>((resolve) => clock.after(10, resolve));
  await new Promise<void>((resolve) => clock.afterFrame(resolve));
}

type ReadMethod =
  | "ping"
  | "title"
  | "outline"
  | "candidates"
  | "drawn"
  | "durable"
  | "contents"
  | "buttons"
  | "links"
  | "box"
  | "shown"
  | "read"
  | "console"
  | "requests";

function readMethods(tracker: Tracker): Handlers<ReadMethod> {
  const { win, page, causes, console, network } = tracker;
  return {
    ping: () => true,
    title: () => ({ title: clip(page.document.title, 200) }),
    outline: async (params) => {
      await initialData(tracker);
      return pass(() => outline(page, params));
    },
    candidates: (params) => pass(() => candidates(page, params)),
    drawn: () => pass(() => drawn(tracker)),
    durable: (ref) =>
      pass(() => {
        const stale = stalenessOf(page, ref);
        return stale ? { stale } : { target: durableTargets(page, page.handles.node(ref.n ?? 0) as Element, 1)[0] };
      }),
    contents: () => pass(() => contentsOf(page.document.documentElement)),
    buttons: (params) => pass(() => buttons(page, params)),
    links: () => pass(() => links(page)),
    box: (params) => pass(() => boxOf(page, params)),
    shown: (params) => pass(() => shown(page, params)),
    read: (params) => readValue(win, page, params, (work) => causes.aside(work)),
    console: () => ({ entries: console.kept, dropped: console.dropped }),
    requests: () => ({
      entries: network.kept.map(({ request, at, ms }) => ({ ...request, body: undefined, at_ms: at, ms })),
      dropped: network.dropped,
    }),
  };
}

/** Gives the methods their window, and keeps what they do, such as a download's fetch, out of any step's evidence. */
function unwatched<Names extends keyof Methods>(
  { win, causes }: Tracker,
  methods: WindowHandlers<Names>,
): Handlers<Names> {
  const bound = Object.entries<(win: Win, params: never) => unknown>(methods).map(([name, method]) => [
    name,
    (params: never) => causes.aside(() => method(win, params)),
  ]);
  return Object.fromEntries(bound);
}

/** Starts watching `win`, which need not be the window that this code runs in. */
export function install(win: Win, options: Options): Agent {
  let tracker: Tracker<Watch> | undefined;
  const steps = new Steps(() => tracker as Tracker<Watch>);
  const watching = new Tracker<Watch>(win, options, (realm) => {
    steps.instrument(realm, options.pasted);
    if (!options.pasted) reportTouches(realm, () => tracker, options.push);
  });
  tracker = watching;
  const handlers: Handlers<keyof Methods> = {
    ...steps.methods,
    ...readMethods(watching),
    ...debugMethods(watching),
    ...unwatched(watching, carryMethods),
    ...unwatched(watching, copyMethods),
    ...unwatched(watching, downloadMethods),
    ...unwatched(watching, sweepMethods),
  };
  const methods = new Map<string, (params: never) => unknown>(Object.entries(handlers));

  const failure = (error: unknown): string => {
    const reason = error instanceof Misuse ? error.reason : "agent_error";
    const hint =
      error instanceof Misuse ? error.message : `the page agent failed: ${error}. Reload the page and try again`;
    return watching.encode({ error: { reason, hint: clip(hint, 500) } });
  };
  const success = (result: unknown): string => {
    const json = watching.encode({ result });
    const fits = json.length * 3 < MAX_REPLY || new TextEncoder().encode(json).length < MAX_REPLY;
    return fits ? json : failure(new Misuse("too_large", "the answer is over 2 MiB; ask for a smaller part"));
  };
  return {
    call(name, params) {
      try {
        const method = methods.get(name);
        if (!method) throw new Misuse("unknown_method", `the page agent has no method ${name}; attach the tab again`);
        const result = method((params ?? {}) as never) as Promise<unknown> | undefined;
        return typeof result?.then === "function" ? result.then(success).catch(failure) : success(result);
      } catch (error) {
        return failure(error);
      }
    },
    element: (handle) => watching.page.handles.node(handle),
    hello: () => watching.hello(),
    adopt: (document) => void noteRoot(document),
    detach: () => watching.detach(),
  };
}

// Console output, uncaught exceptions, unhandled rejections and aborted IndexedDB transactions.

import { clip } from "../dom/tree";
import type { Entry, Log } from "../wire.gen";
import type { Cause, Causes } from "./cause";
import { apply, type Realm } from "./realm";

const MAX_KEPT = 200;
const MAX_MESSAGE = 1000;
/** An error that is reported within this long of the last traced code is taken for that code's. */
const AFTERMATH_MS = 50;

/** True for an Error of any window, and of a class that only inherits from it. */
function isError(value: unknown): value is Error {
  for (let at = value, depth = 0; typeof at === "object" && at && depth < 10; depth++) {
    at = Object.getPrototypeOf(at);
    if (at && Object.getOwnPropertyDescriptor(at, "name")?.value === "Error") return true;
  }
  return false;
}

/** A short form of a logged value, which runs none of its getters. */
function preview(value: unknown, depth = 0): string {
  if (typeof value === "string") return depth ? JSON.stringify(clip(value, 120)) : value;
  if (typeof value === "function") return "function";
  if (typeof value !== "object" || value === null) return String(value);
  if (isError(value)) return `${value.name}: ${value.message}`;
  if (depth > 1) return "…";
  const list = Array.isArray(value);
  const keys = list ? value.slice(0, 6).map((_, index) => String(index)) : Object.keys(value).slice(0, 6);
  const items = keys.map(
    (key) => (list ? "" : `${key}: `) + preview(Object.getOwnPropertyDescriptor(value, key)?.value, depth + 1),
  );
  return list ? `[${items.join(", ")}]` : `{${items.join(", ")}}`;
}

function format(args: unknown[]): string {
  try {
    const rest = args.slice(1, 12);
    const substitute = (code: string): string => {
      if (!rest.length) return code;
      const text = preview(rest.shift());
      return code === "%c" ? "" : text;
    };
    const head = typeof args[0] === "string" ? args[0].replace(/%[sdifoOc]/g, substitute) : preview(args[0] ?? "");
    return clip([head, ...rest.map((arg) => preview(arg))].join(" "), MAX_MESSAGE);
  } catch {
    return "(unreadable)"; // A revoked proxy throws at every touch.
  }
}

/** The first place in a stack that is the page's, as file:line. */
function sourceIn(stack: unknown): string | undefined {
  const frames = String(stack).replace(/^.*?\n(?=\s+at )/s, "");
  const [, file, line] = /(https?:\/\/[^\s()]+?):(\d+):\d+/.exec(frames) ?? [];
  return file && `${file.split(/[?#]/)[0]}:${line}`;
}

export class Console {
  /** The latest entries, oldest first. */
  readonly kept: Entry[] = [];
  dropped = 0;
  /** The errors that the page makes by itself. */
  private readonly usual = new Set<string>();

  constructor(
    private readonly causes: Causes,
    private readonly logged: (log: Log, cause: Cause, usual: boolean) => void,
  ) {}

  track(realm: Realm): void {
    const { causes } = this;
    for (const level of ["log", "info", "debug", "warn", "error"]) {
      realm.wrap(realm.win.console, level, (original, self, args) => {
        const log: Log = { level, message: format(args) };
        if (level === "error") {
          const error = args.find(isError);
          log.thrown = !!error;
          log.source = sourceIn(error?.stack) ?? sourceIn(new Error().stack);
        }
        this.add(log, causes.current());
        return apply(original, self, args);
      });
    }
    realm.listen<ErrorEvent>("error", (event) => {
      // A broken <img> fires "error" too, and "ResizeObserver loop…" is raised on pages that work.
      if (event.target !== realm.win || event.message?.startsWith("ResizeObserver loop")) return;
      const source = event.filename ? `${event.filename.split(/[?#]/)[0]}:${event.lineno}` : undefined;
      this.thrown(isError(event.error) ? format([event.error]) : format([event.message]), source);
    });
    realm.listen<PromiseRejectionEvent>("unhandledrejection", ({ reason }) => {
      const error = isError(reason) ? reason : undefined;
      // A page that aborts its own request often leaves the rejection unhandled.
      this.thrown(`Unhandled rejection: ${format([reason])}`, sourceIn(error?.stack), error?.name !== "AbortError");
    });
    realm.wrap(realm.prototypeOf("IDBDatabase"), "transaction", (original, self, args) => {
      const transaction = apply(original, self, args) as IDBTransaction;
      const cause = causes.current();
      if (transaction.mode === "readonly" || !causes.isDeliberate(cause)) return transaction;
      transaction.addEventListener("abort", () => {
        const message = `An IndexedDB transaction was aborted. ${format([transaction.error ?? ""])}`.trim();
        // The page may go on to write another way, as with put() after a failed add(), so this only casts doubt.
        this.add({ level: "error", message, thrown: true }, causes.isOurs(cause) ? cause.scope.follow : cause);
      });
      return transaction;
    });
  }

  private thrown(message: string, source: string | undefined, thrown = true): void {
    const { causes } = this;
    const { last } = causes;
    let cause = causes.current();
    // A rejection is reported in a later task. On a busy machine that can take over AFTERMATH_MS, but it comes before
    // the page is at rest.
    const recent = last && (causes.settling || causes.clock.now() - last.at < AFTERMATH_MS);
    if (cause.kind !== "action" && cause.scope === causes.scope && recent && !this.usual.has(shapeOf(message))) {
      // A rejection is reported a task after it happened, with no cause of its own. It is the action's
      // only if the action's code ran last: if a background timer has run since, it stays unknown.
      if (last.cause.kind === "action" && causes.isDeliberate(last.cause)) cause = last.cause;
    }
    this.add({ level: "error", message, source, thrown }, cause);
  }

  private add(log: Log, cause: Cause): void {
    if (this.kept.push({ ...log, at_ms: Date.now() }) > MAX_KEPT) this.dropped += this.kept.splice(0, 1).length;
    const shape = log.level === "error" ? shapeOf(log.message) : "";
    this.logged(log, cause, this.usual.has(shape));
    if (!shape || this.causes.isDeliberate(cause) || (this.causes.listener && this.causes.label(cause) === "unknown"))
      return;
    if (this.usual.size >= MAX_KEPT) this.usual.clear();
    this.usual.add(shape);
  }
}

const shapeOf = (message: string): string => message.replace(/\d+/g, "0");

// Timers, frames and the other APIs that call back later without the network.
import type { Cause, Causes } from "./cause";
import { apply, type Callable, type Realm } from "./realm";

/** A pass waits for no timer longer than this. */
export const SHORT_MS = 1000;

interface Pending {
  due: number;
  /** An interval's delay, and who started it. */
  every?: { delay: number; cause: Cause };
  end(): void;
}

/** Knows which timers of the page could still fire. */
export class Timers {
  private readonly tables = new Set<Map<unknown, Pending>>();

  constructor(private readonly causes: Causes) {}

  anyDueBefore(time: number): boolean {
    for (const table of this.tables) for (const { due } of table.values()) if (due < time) return true;
    return false;
  }

  track(realm: Realm): void {
    // Timeouts and intervals share their ids, and either call clears both.
    const timers = this.table(realm, "clearTimeout", "clearInterval");
    this.schedule(realm, "setTimeout", timers, (delay) => Number(delay) || 0);
    this.schedule(realm, "setInterval", timers, (delay) => Number(delay) || 0);
    this.schedule(realm, "requestAnimationFrame", this.table(realm, "cancelAnimationFrame"), () => 0);
    this.schedule(realm, "requestIdleCallback", this.table(realm, "cancelIdleCallback"), () => 0);
  }

  private table(realm: Realm, ...cancellers: string[]): Map<unknown, Pending> {
    const table = new Map<unknown, Pending>();
    this.tables.add(table);
    realm.onRestore(() => {
      this.tables.delete(table);
      for (const { end } of table.values()) end();
    });
    for (const name of cancellers) {
      realm.wrap(realm.win, name, (original, self, args) => {
        const id = typeof args[0] === "string" ? Number(args[0]) : args[0];
        const pending = table.get(id);
        const { listener, scope } = this.causes;
        if (listener && pending?.every && !this.causes.isOurs(pending.every.cause))
          scope.stopped.add(pending.every.delay);
        pending?.end();
        table.delete(id);
        return apply(original, self, args);
      });
    }
    return table;
  }

  /**
   * An interval is work until a tick of it does nothing. One that the action merely
   * restarted, as a focus trap's is at each render, is let off at once; a new one
   * may be counting down to a write, and is waited for as long as any timer.
   */
  private untilIdle(pending: Pending, { scope }: Cause, delay: number): () => void {
    const { clock } = this.causes;
    const trusted = scope.stopped.has(delay) ? 0 : clock.now() + SHORT_MS - delay;
    return () => {
      const { doings } = scope;
      if (scope !== this.causes.scope || clock.now() < trusted) return;
      clock.hop(() => scope.doings === doings && pending.end());
    };
  }

  private schedule(
    realm: Realm,
    name: string,
    table: Map<unknown, Pending>,
    delayOf: (delay: unknown) => number,
  ): void {
    const { causes } = this;
    const repeats = name === "setInterval";
    realm.wrap(realm.win, name, (original, self, args) => {
      const callback = args[0];
      if (typeof callback !== "function") return apply(original, self, args);
      const now = causes.current();
      const delay = delayOf(args[1]);
      const cause: Cause = now.kind === "action" && delay > now.timer ? { ...now, timer: delay } : now;
      const pending: Pending = { due: delay && causes.clock.now() + delay, end: causes.begin(cause) };
      if (delay > SHORT_MS) pending.end();
      if (repeats) pending.every = { delay, cause };
      const tick = repeats && causes.isOurs(cause) ? this.untilIdle(pending, cause, delay) : null;
      args[0] = causes.bind(callback as Callable, cause, () => {
        if (repeats) {
          pending.due += delay;
          tick?.();
        } else {
          table.delete(id);
          pending.end();
        }
      });
      const id = apply(original, self, args);
      table.set(id, pending);
      return id;
    });
  }
}

const PROMISED: Record<string, string> = {
  SubtleCrypto:
    "encrypt decrypt sign verify digest generateKey deriveKey deriveBits importKey exportKey wrapKey unwrapKey",
  Clipboard: "read readText write writeText",
  Blob: "text arrayBuffer bytes",
  CacheStorage: "open match delete keys has",
  Cache: "match matchAll add addAll put delete keys",
  CookieStore: "get getAll set delete",
  Permissions: "query",
  HTMLImageElement: "decode",
  Scheduler: "yield",
};

/** The methods that take a callback at this index, and return a promise. */
const CALLING_BACK: [owner: string, method: string][] = [
  ["Scheduler", "postTask"],
  ["LockManager", "request"],
];

/** Follows storage, crypto and the like. Only an action's calls are touched. */
export function trackAsync(realm: Realm, causes: Causes): void {
  const traced = (
    owner: string,
    method: string,
    trace: (cause: Cause, call: () => unknown, self: object, args: unknown[]) => unknown,
  ) =>
    realm.wrap<object>(realm.prototypeOf(owner), method, (original, self, args) => {
      const cause = causes.current();
      const call = (): unknown => apply(original, self, args);
      return causes.isOurs(cause) || causes.isDeliberate(cause) ? trace(cause, call, self, args) : call();
    });
  const bindLast = (args: unknown[], cause: Cause, before?: () => void): void => {
    const index = args.findIndex((arg) => typeof arg === "function");
    if (index >= 0) args[index] = causes.bind(args[index] as Callable, cause, before);
  };
  const until = (target: EventTarget, cause: Cause, types: string): void => {
    const end = causes.begin(cause);
    causes.route(target, cause);
    const over = (): void => {
      causes.ran(cause);
      end();
    };
    for (const type of types.split(" ")) target.addEventListener(type, over, { once: true });
  };

  for (const [owner, methods] of Object.entries(PROMISED)) {
    for (const method of methods.split(" ")) {
      traced(owner, method, (cause, call) => causes.carry(call(), cause, causes.begin(cause)));
    }
  }
  for (const [owner, method] of CALLING_BACK) {
    traced(owner, method, (cause, call, _, args) => {
      bindLast(args, cause);
      return causes.carry(call(), cause, causes.begin(cause));
    });
  }
  for (const [owner, method] of [
    ["Document", "startViewTransition"],
    ["HTMLCanvasElement", "toBlob"],
  ] as const) {
    traced(owner, method, (cause, call, _, args) => {
      if (typeof args[0] === "function") bindLast(args, cause, causes.begin(cause));
      else causes.expectSequel(cause, 100);
      return call();
    });
  }
  for (const method of ["readAsText", "readAsDataURL", "readAsArrayBuffer", "readAsBinaryString"]) {
    traced("FileReader", method, (cause, call, reader) => {
      call();
      until(reader as FileReader, cause, "loadend");
    });
  }
  traced("IDBFactory", "open", (cause, call) => {
    const request = call() as IDBOpenDBRequest;
    until(request, cause, "success error blocked");
    return request;
  });
  traced("IDBDatabase", "transaction", (cause, call) => {
    const transaction = call() as IDBTransaction;
    cause.scope.stored ||= transaction.mode !== "readonly";
    until(transaction, cause, "complete abort");
    return transaction;
  });
  for (const owner of ["IDBObjectStore", "IDBIndex"]) {
    for (const method of "add put get getAll getAllKeys getKey delete clear count openCursor openKeyCursor".split(
      " ",
    )) {
      traced(owner, method, (cause, call) => {
        const request = call() as IDBRequest;
        causes.route(request, cause);
        return request;
      });
    }
  }
  for (const method of ["setItem", "removeItem", "clear"]) {
    traced("Storage", method, (cause, call) => {
      cause.scope.stored = true;
      return call();
    });
  }
  // Their first callbacks come with the next frame.
  for (const owner of ["IntersectionObserver", "ResizeObserver"]) {
    traced(owner, "observe", (cause, call) => {
      if (!cause.scope.followUntil) causes.expectSequel(cause);
      return call();
    });
  }
}

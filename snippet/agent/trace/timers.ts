// Timers, frames and idle callbacks.
import type { Cause, Causes, Scope } from "./cause";
import { apply, type Callable, type Realm } from "./realm";

/** A pass waits for no timer longer than this. */
export const SHORT_MS = 1000;
const STRING_RUN_MS = 20;

interface Pending {
  due: number;
  delay: number;
  cause: Cause;
  /** It is one of a new document's that a pass does not wait for. */
  later: boolean;
  repeats: boolean;
  end(): void;
}

/** Knows which timers of the page could still fire. */
export class Timers {
  private readonly tables = new Set<Map<unknown, Pending>>();

  /** Since when the action has done nothing but ask for frames, and its progress if that is still so. */
  private frameLoop: { scope: Scope; progress: number; since: number } | null = null;
  private inFrame = false;

  constructor(private readonly causes: Causes) {}

  anyDueBefore(time: number): boolean {
    return this.pending().some(({ due }) => due < time);
  }

  anyLater(scope: Scope): boolean {
    return this.pending().some(({ later, cause }) => later && cause.scope === scope);
  }

  /** The shortest delay among the timers of the scope's action that are too long to count as work. */
  nextLong(scope: Scope): number | undefined {
    const long = this.pending().filter(
      ({ delay, cause }) => delay > SHORT_MS && cause.scope === scope && cause.kind !== "unknown",
    );
    return long.length ? Math.round(long.reduce((least, { delay }) => Math.min(least, delay), 2 ** 31)) : undefined;
  }

  private pending(): Pending[] {
    return [...this.tables].flatMap((table) => [...table.values()]);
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
        if (listener && pending?.repeats && !this.causes.isOurs(pending.cause)) scope.stopped.add(pending.delay);
        pending?.end();
        table.delete(id);
        return apply(original, self, args);
      });
    }
    return table;
  }

  /**
   * An interval never ends, so it counts as work only until a tick of it does nothing. A new one may be
   * counting down in silence (`if (--n === 0) save()`), so its idle ticks are ignored for SHORT_MS.
   * One that the action cleared and set again, as a focus trap does at each render, gets no such wait.
   */
  private untilIdle(pending: Pending, { scope }: Cause, delay: number): () => void {
    const { clock } = this.causes;
    const waitUntil = scope.stopped.has(delay) ? 0 : clock.now() + SHORT_MS - delay;
    return () => {
      const { progress } = scope;
      if (scope !== this.causes.scope || clock.now() < waitUntil) return;
      clock.hop(() => scope.progress === progress && pending.end());
    };
  }

  /**
   * `function follow() { measure(); requestAnimationFrame(follow) }` never ends either, and gets the same
   * SHORT_MS to do something. This is called with each request for a frame, once that has counted as progress.
   */
  private loopsIdly({ scope }: Cause): boolean {
    const { frameLoop: loop } = this;
    const now = this.causes.clock.now();
    const idle = this.inFrame && loop?.scope === scope && loop.progress + 1 === scope.progress;
    this.frameLoop = { scope, progress: scope.progress, since: idle ? loop.since : now };
    return now - this.frameLoop.since > SHORT_MS;
  }

  private asFrame(callback: Callable): Callable {
    const timers = this;
    return function (this: unknown, ...args: unknown[]) {
      timers.inFrame = true;
      try {
        return apply(callback, this, args);
      } finally {
        timers.inFrame = false;
      }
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
      const now = causes.current();
      const delay = delayOf(args[1]);
      const call = name.startsWith("set") ? `${name}(${Math.round(delay)})` : name;
      if (typeof callback !== "function") {
        // setTimeout("save()", 100) has no function to wrap, so the step just waits that long.
        if (delay <= SHORT_MS) causes.expectFollowUp(now, call, delay + STRING_RUN_MS);
        return apply(original, self, args);
      }
      const cause: Cause = now.kind === "action" && delay > now.timer ? { ...now, timer: delay } : now;
      // A new document's clock, carousel or poll never ends. It is an interval, a timer that
      // another has set, or the first tick of `function tick() { draw(); setTimeout(tick, 1000) }`.
      const ticks = repeats || now.timer > 0 || delay === SHORT_MS;
      const later = cause.scope.loading && delay > 0 && delay <= SHORT_MS && ticks;
      const due = delay && causes.clock.now() + delay;
      const pending: Pending = { due, delay, cause, later, repeats, end: causes.begin(cause, call) };
      const frame = name === "requestAnimationFrame" && causes.isOurs(cause);
      if (delay > SHORT_MS || later || (frame && this.loopsIdly(cause))) pending.end();
      const tick = repeats && !later && causes.isOurs(cause) ? this.untilIdle(pending, cause, delay) : null;
      args[0] = causes.bind(frame ? this.asFrame(callback as Callable) : (callback as Callable), cause, () => {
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
      if (name === "requestIdleCallback" && causes.isOurs(cause)) causes.clock.wake(() => table.get(id) === pending);
      return id;
    });
  }
}

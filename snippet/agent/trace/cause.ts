// Who is running now: the step's action, the background, or something unknown.
// Wrapped APIs note the current cause when they are called, and restore it when
// they call back.

import type { Win } from "../dom/tree";
import type { Label } from "../wire.gen";
import type { Clock } from "./clock";
import { apply, type Callable } from "./realm";

export interface Cause {
  readonly scope: Scope;
  /**
   * "follow" is probably the action's, as the next message on a socket that it wrote to is.
   * The step waits for what that starts, but its errors do not count as the action's.
   */
  readonly kind: "action" | "follow" | "unknown";
  /** The longest timer delay between the action, or the last response, and now. */
  readonly timer: number;
}

/** One step, a document's load, or the time between steps. */
export class Scope {
  readonly action: Cause = { scope: this, kind: "action", timer: 0 };
  readonly follow: Cause = { scope: this, kind: "follow", timer: 0 };
  readonly unknown: Cause = { scope: this, kind: "unknown", timer: 0 };
  /** The pieces of short work that are pending, oldest first. */
  readonly work = new Set<{ name: string }>();
  /** Goes up whenever the action starts or changes something. A tick of an interval that leaves it unchanged was idle. */
  progress = 0;
  /** The delays of the page's own intervals that the action has cleared. */
  readonly stopped = new Set<number>();
  /** The action has started something asynchronous, so an untraced change may be its doing. */
  async = false;
  /** The action has sent a message to a socket or a worker. */
  messaged = false;
  /** The action has written to localStorage, sessionStorage or IndexedDB. */
  stored = false;
  /** Scroll events are the action's. */
  scrolls = false;
  /** The action has posted to a port whose other end was made before the agent came. */
  posted = false;
  /** Until then, whatever runs untraced counts as following from the action. */
  followUntil = 0;
  /** From then on, its errors are no longer worth reporting as late. */
  expires = Infinity;

  constructor(readonly loading = false) {}
}

/** The step that is being watched. */
export interface Listener {
  /** `next` is about to become the current cause, so the changes made so far must be labelled first. */
  switching(next: Cause): void;
  /** The action's code ran under `cause`, or with none its work changed: the page is not at rest. */
  markActive(cause?: Cause): void;
  /** Looks for signs that the action started something that no wrapper saw. */
  catchUp(): void;
}

/**
 * Native await cannot be wrapped, so a cause stays current for this many microtasks. Without that,
 * in `await fetch(url); await tick(); show("Saved")` the last call would have no known cause.
 * The microtask queue empties before the next task, so the cause cannot leak into one.
 */
const HOLD = { action: 200, other: 48 };

/** The events of an element that come a task or a frame after what caused them. */
const LATE_EVENTS = /^(load|error|close|cancel|toggle|transition(end|cancel)|animation(end|cancel))$/;
/** Events that come in a later task than the code that causes them, as hashchange after `location.hash = "#b"`. */
const ECHOES = /^(hashchange|popstate|toggle|select|selectionchange)$/;

export class Causes {
  scope: Scope;
  listener: Listener | null = null;
  /** Set while trusted input is dispatched, which lasts to the end of its task. */
  input: Cause | null = null;
  /** Set from the action's code running until the page comes to rest. */
  settling = false;
  /** The step is a move through history or to a URL, which may stay in this document. */
  traversing = false;
  /** The cause that ran last, and when. An unhandled rejection is reported a task after its code ran, and is put down to it. */
  last: { cause: Cause; at: number } | null = null;

  private held: Cause | null = null;
  private turn = 0;
  private readonly routes = new WeakMap<object, Cause>();
  private readonly events = new Set<() => Event | undefined>();
  private readonly nobody = new Scope().unknown;

  constructor(
    readonly clock: Clock,
    early: boolean,
  ) {
    this.scope = new Scope(early);
  }

  /** Follows the events that are dispatched in `win`. Returns the function that stops it. */
  readEventsOf(win: Win): () => void {
    // A page may have its own global named "event".
    const get = Object.getOwnPropertyDescriptor(win, "event")?.get;
    const read = (): Event | undefined => {
      try {
        return get?.call(win);
      } catch {
        return undefined; // The frame has moved to another origin.
      }
    };
    this.events.add(read);
    return () => this.events.delete(read);
  }

  current(): Cause {
    if (this.held) return this.held;
    for (const read of this.events) {
      const event = read();
      const cause = event && this.causeOf(event);
      if (cause) return cause;
    }
    const { scope } = this;
    if (scope.loading) return scope.action;
    if (this.input) return this.input;
    this.listener?.catchUp();
    return scope.followUntil && this.clock.now() < scope.followUntil ? scope.follow : scope.unknown;
  }

  private causeOf(event: Event): Cause | undefined {
    const { type, target } = event;
    const { scope } = this;
    if (!target) return undefined;
    const routed = this.routes.get(event) ?? this.routes.get(target);
    if (routed && (!("nodeType" in target) || LATE_EVENTS.test(type))) return routed;
    if (type === "scroll" || type === "scrollend") return scope.scrolls ? scope.action : undefined;
    if (this.settling && ECHOES.test(type)) return scope.action;
    if (this.traversing && /^(popstate|hashchange|navigate)$/.test(type)) return scope.action;
    if (type !== "message" || this.clock.owns(target)) return undefined;
    return scope.loading || (scope.posted && "start" in target) ? scope.action : scope.unknown;
  }

  /** Gives `cause` to one event, or to the coming events of a target. */
  route(eventOrTarget: object, cause: Cause | null): void {
    if (cause) this.routes.set(eventOrTarget, cause);
    else this.routes.delete(eventOrTarget);
  }

  label(cause: Cause): Label {
    if (cause.scope !== this.scope) return "background";
    return cause.kind === "action" ? "action" : "unknown";
  }

  /** Whether the step's verdict waits for what `cause` starts. */
  isOurs(cause: Cause): boolean {
    return cause.scope === this.scope && cause.kind !== "unknown";
  }

  /** Whether `cause` is the action of a step, this one or one so recent that its errors are reported as late. */
  isDeliberate({ kind, scope }: Cause): boolean {
    return kind === "action" && !scope.loading && (scope.expires === Infinity || this.clock.now() < scope.expires);
  }

  /** Makes `cause` current for the rest of this task. */
  enter(cause: Cause): void {
    // Between steps, a busy page pays only for this test.
    if (!this.listener && !this.held && !this.isDeliberate(cause)) return;
    this.listener?.switching(cause);
    this.held = cause;
    this.ran(cause);
    void this.release(++this.turn, cause.kind === "action" ? HOLD.action : HOLD.other);
  }

  private async release(turn: number, ticks: number): Promise<void> {
    for (let tick = 0; tick < ticks; tick++) {
      await null;
      if (turn !== this.turn) return;
    }
    this.held = null;
  }

  /** Notes that code is running for `cause`. */
  ran(cause: Cause): void {
    this.last = { cause, at: this.clock.now() };
    if (this.isOurs(cause)) this.listener?.markActive(cause);
  }

  /** Runs the agent's own code, so that no step is blamed or credited for what it starts. */
  aside<T>(work: () => T): T {
    const before = this.held;
    this.held = this.nobody;
    try {
      return work();
    } finally {
      this.held = before;
    }
  }

  isAside(cause: Cause): boolean {
    return cause === this.nobody;
  }

  /** Wraps a callback so that it runs under `cause`. */
  bind(callback: Callable, cause: Cause, before?: () => void): Callable {
    const causes = this;
    return function (this: unknown, ...args: unknown[]) {
      causes.enter(cause);
      before?.();
      return apply(callback, this, args);
    };
  }

  /** Counts a piece of work if `cause` is the action's. `name` is for the debug log. Returns the function that ends it. */
  begin(cause: Cause, name: string): () => void {
    if (!this.isOurs(cause)) return nothing;
    const { scope } = cause;
    const piece = { name };
    scope.work.add(piece);
    scope.progress++;
    scope.async = true;
    this.listener?.markActive();
    return () => {
      if (scope.work.delete(piece) && scope === this.scope) this.listener?.markActive();
    };
  }

  /**
   * Keeps the step waiting for `ms`, or else a frame, for a callback that no wrapper can see,
   * such as an IntersectionObserver's. Untraced code that runs meanwhile has the cause "follow".
   */
  expectFollowUp(cause: Cause, name: string, ms?: number): void {
    if (!this.isOurs(cause)) return;
    const end = this.begin(cause, name);
    const { scope } = cause;
    const until = this.clock.now() + (ms ?? 100);
    scope.followUntil = Math.max(scope.followUntil, until);
    const over = (): void => {
      if (scope.followUntil === until) scope.followUntil = 0;
      end();
    };
    if (ms === undefined) this.clock.afterFrame(over);
    else this.clock.after(ms, over);
  }

  /** Returns a promise that settles as `promise` does, under `cause`. */
  settleUnder(promise: unknown, cause: Cause, settled: (value: unknown, failed: boolean) => void): unknown {
    const resumed = cause.timer ? { ...cause, timer: 0 } : cause;
    return (promise as Promise<unknown>).then(
      (value) => {
        this.enter(resumed);
        settled(value, false);
        return value;
      },
      (error: unknown) => {
        this.enter(resumed);
        settled(error, true);
        throw error;
      },
    );
  }
}

function nothing(): void {}

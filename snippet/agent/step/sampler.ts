// Reads a step's probes, and labels each sample with who changed the page since the
// one before. The server credits a check to the label of the sample in which it came
// true, so changes of two causes must not share a sample. Were a ticker to write "Saved"
// and the action's timer to run before the next sample, the action would get the credit.
//
// Reading after every change would slow a busy page, so a sample can be put off:
//
//   it is due because                 mark       it is taken at the latest
//   the action's code ran             sampled    before anyone else's code runs
//   the action changed the page       undrawn    before more of the action's code runs
//   a change came while throttled     postponed  before the action's code runs
//
// Any sample clears all three marks, and one is always taken when the page comes to rest.

import { stringify } from "../dom/tree";
import { pass } from "../dom/visible";
import type { Probes } from "../read/probes";
import { type Label, type Sample, TOAST_MS } from "../wire.gen";
import { Bookmark } from "./activity";
import type { ChangeList } from "./changelist";
import { type Context, DUTY, isUnready } from "./context";

/** A sample of the action's that took less than this does not throttle the next. */
const CHEAP_MS = 2;
const MAX_SAMPLES = 50;

export class Sampler {
  /** The samples that have yet to be reported. */
  samples: Sample[] = [];
  private readonly sampled: Bookmark;
  private undrawn = false;
  /** The label that the next sample must have, whoever takes it. */
  private postponed: Label | null = null;
  private throttledUntil = 0;
  /** The last readings as JSON. A sample that repeats them is dropped. */
  private last = "";

  constructor(
    private readonly step: Context,
    public probes: Probes,
    private readonly changes: ChangeList,
  ) {
    this.sampled = new Bookmark(step.activity);
  }

  /** The action's code has run since the last sample. */
  get behind(): boolean {
    return this.sampled.behind;
  }

  /**
   * All that a new document does has one cause, so its samples need no telling apart, and are
   * throttled. The exception is one after a long timer, which may have taken a toast away.
   */
  get canWait(): boolean {
    const { scope, tracker, activity } = this.step;
    return scope.loading && activity.cause.timer < TOAST_MS && tracker.clock.now() < this.throttledUntil;
  }

  /** A new document has changed since its last sample, so no verdict must rest on that. */
  get owed(): boolean {
    return this.step.scope.loading && (this.sampled.behind || !!this.postponed);
  }

  /** Starts a new run of samples, with other probes. */
  replace(probes: Probes): void {
    this.probes = probes;
    this.samples = [];
    this.last = "";
    this.sample("unknown");
  }

  /** Leaves a change that is not the action's to the next sample. */
  postpone(label: Label): void {
    this.postponed = label;
  }

  /** The action is about to begin, and must not be credited with what came before. */
  beforeAction(): void {
    if (this.postponed) this.sample(this.postponed);
  }

  /** Other code is about to run, which is the action's if `ours`. */
  beforeSwitch(ours: boolean): void {
    if (this.canWait) return;
    if (ours) {
      if (this.postponed || this.undrawn) this.sample(this.postponed ?? "action");
    } else if (this.sampled.behind) {
      this.sample("action");
    }
  }

  /** Samples after a batch of mutations, unless that can wait. Reports whether it did. */
  afterMutations(label: Label): boolean {
    const { scope, tracker } = this.step;
    // A ResizeObserver that answers the action's change, before that has been sampled, must not get the credit for it.
    if (label === "unknown" && this.undrawn) label = "action";
    // The action's task may not be over. With `show("Saved"); await null; show("Error")`, "Saved"
    // is never drawn, and must not count as having been shown. An agent that came late cannot
    // wait, since a timer that it never wrapped may run next, with no call of beforeSwitch.
    if (label === "action" && tracker.options.early && !scope.loading && !this.postponed) {
      this.undrawn = true;
      return false;
    }
    const mayWait = label !== "action" || scope.loading;
    if (mayWait && tracker.clock.now() < this.throttledUntil) {
      if (this.postponed !== "background") this.postponed = label;
      return false;
    }
    this.sample(this.postponed ?? label);
    return true;
  }

  /** Takes any sample that was put off. `label` is for what has changed with no trace. It must run inside a `pass`. */
  settle(label: Label): void {
    // Past the deadline, scripts run only when something is known to have happened, never for the poll's sake.
    const due = this.sampled.behind || this.undrawn || !!this.postponed;
    this.read(this.postponed ?? label, due || !this.probes.overdue);
  }

  sample(label: Label): void {
    pass(() => this.read(label));
  }

  /** Like `sample`, for a caller that is inside a `pass` already. */
  read(label: Label, scripts = true): void {
    const { step } = this;
    const { clock } = step.tracker;
    if (isUnready(step)) return;
    const start = clock.now();
    this.postponed = null;
    this.undrawn = false;
    this.sampled.catchUp();
    this.changes.effects?.attribute(label);
    const readings = this.probes.read(step.subject?.element() ?? null, scripts);
    const cost = clock.now() - start;
    this.throttledUntil = cost > CHEAP_MS || label !== "action" ? start + DUTY * cost : 0;
    const json = stringify(readings);
    if (json === this.last) return;
    this.last = json;
    const timer_ms = label === "action" ? this.toastTimer() : undefined;
    if (this.samples.length >= MAX_SAMPLES) this.samples.pop();
    this.samples.push({ readings, cause: label, timer_ms });
  }

  /**
   * The delay of the action's timer that ran last, if it may have tidied a toast away.
   * `setTimeout(() => toast.remove(), 800)` does, and so does a timer that leaves the page.
   * `setTimeout(() => toast.textContent = "Failed", 800)` does not: new words take "Saved" back.
   * Finding that out costs a look, which is spared for a timer too short for the server to take for a toast's.
   */
  private toastTimer(): number | undefined {
    const { activity, departure } = this.step;
    const { timer } = activity.cause;
    return timer >= TOAST_MS && (!this.changes.look() || departure.movedBy === activity.cause) ? timer : undefined;
  }
}

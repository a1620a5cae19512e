// Counts the runs of the action's code. Code can change what a step reports without
// any mutation (`window.saved = true`, `field.focus()`), so each run puts the readings
// and the list of changes out of date. Each of them keeps a bookmark to know when.
import type { Cause } from "../trace/cause";

export class Activity {
  runs = 0;

  /** `cause` is the last of the action's causes to have run. */
  constructor(public cause: Cause) {}

  ran(cause: Cause): void {
    this.cause = cause;
    this.runs++;
  }
}

/** How much of the action's activity one part of a watch has taken into account. */
export class Bookmark {
  private runs = 0;

  constructor(private readonly activity: Activity) {}

  /** The action's code has run since the last `catchUp`. */
  get behind(): boolean {
    return this.runs !== this.activity.runs;
  }

  /** Work that takes time passes the count from its start, so that runs in the meantime leave it behind. */
  catchUp(runs = this.activity.runs): void {
    this.runs = runs;
  }
}

// Tells when the page has come to rest. Frameworks render in tasks that follow the
// event (React posts itself a message), so the end of a handler is too early. This
// queues tasks of its own, "hops", behind theirs until several in a row bring nothing
// new. That needs no timer or frame, so it is prompt in a hidden tab too.
import type { Clock } from "../trace/clock";

/** The page is at rest when this many hops in a row bring nothing new. */
const QUIET_HOPS = 3;
/** A page that never rests is reported on after this many hops all the same. */
const BUSY_HOPS = 200;

export interface RestListener {
  /** Runs first in each hop. If it finds something new, it calls `disturb`. */
  hopped(): void;
  /** BUSY_HOPS more have passed without rest. */
  stillBusy(): void;
  rested(): void;
}

export class Rest {
  /** The hops since the page was last at rest, which is 0 while it is. */
  private hops = 0;
  /** The hops since the last disturbance. */
  private quiet = 0;
  private stopped = false;
  private readonly waiting: (() => void)[] = [];

  constructor(
    private readonly clock: Pick<Clock, "hop">,
    private readonly listener: RestListener,
  ) {}

  /** The page has been disturbed, and has yet to come to rest. */
  get settling(): boolean {
    return this.hops > 0;
  }

  /** Something has happened, so the count of quiet hops starts again. */
  disturb(): void {
    this.quiet = 0;
    if (this.hops) return;
    this.hops = 1;
    this.clock.hop(this.hop);
  }

  /** Resolves after the listener has next heard `rested`, or at `stop`. */
  next(): Promise<void> {
    return new Promise((resolve) => (this.stopped ? resolve() : this.waiting.push(resolve)));
  }

  stop(): void {
    this.stopped = true;
    this.release();
  }

  private readonly hop = (): void => {
    if (this.stopped) return;
    this.listener.hopped();
    if (++this.quiet < QUIET_HOPS) {
      if (++this.hops % BUSY_HOPS === 0) this.listener.stillBusy();
      this.clock.hop(this.hop);
      return;
    }
    this.hops = 0;
    this.listener.rested();
    this.release();
  };

  private release(): void {
    for (const resolve of this.waiting.splice(0)) resolve();
  }
}

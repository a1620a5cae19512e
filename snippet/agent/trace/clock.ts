// The agent's own timers, saved before anything is wrapped.
import type { Win } from "../dom/tree";

/** A hidden tab draws no frames, so a wait for one also ends after this long. */
const FRAME_FALLBACK_MS = 60;
const WAKE_MS = 50;
const WAKE_TRIES = 20;

export class Clock {
  readonly now: () => number;
  private readonly setTimer: (run: () => void, ms: number) => number;
  private readonly clearTimer: (id: number) => void;
  private readonly requestFrame: (run: () => void) => number;
  private readonly post: (message: null) => void;
  private readonly channel: MessageChannel;
  private readonly hops: (() => void)[] = [];

  constructor(win: Win) {
    this.now = win.performance.now.bind(win.performance);
    this.setTimer = win.setTimeout.bind(win);
    this.clearTimer = win.clearTimeout.bind(win);
    this.requestFrame = win.requestAnimationFrame.bind(win);
    this.channel = new win.MessageChannel();
    this.post = this.channel.port2.postMessage.bind(this.channel.port2);
    this.channel.port1.onmessage = () => this.hops.shift()?.();
  }

  /** Runs in a task of its own, promptly even in a hidden tab. */
  hop(run: () => void): void {
    this.hops.push(run);
    this.post(null);
  }

  /** Returns the function that cancels it. */
  after(ms: number, run: () => void): () => void {
    const id = this.setTimer(run, ms);
    return () => this.clearTimer(id);
  }

  /** Runs once the next frame, with its scroll events and observers, is over. */
  afterFrame(run: () => void): void {
    let waiting = true;
    const once = (): void => {
      if (waiting) this.hop(run);
      waiting = false;
    };
    this.requestFrame(once);
    this.setTimer(once, FRAME_FALLBACK_MS);
  }

  /** After input, Chrome may not run idle tasks until it has drawn another frame, so this asks for frames. */
  wake(waiting: () => boolean, tries = WAKE_TRIES): void {
    this.after(WAKE_MS, () => tries && waiting() && this.afterFrame(() => this.wake(waiting, tries - 1)));
  }

  owns(target: unknown): boolean {
    return target === this.channel.port1;
  }

  close(): void {
    this.channel.port1.close();
  }
}

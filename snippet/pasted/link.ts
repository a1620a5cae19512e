// A session as the page sees it: numbered messages over one socket after another,
// so that none is lost or repeated when a socket drops.

import { HANDING_OVER, MAX_MESSAGE_BYTES, WIRE_VERSION } from "../agent/wire.gen";
import type { BadgeState, Press } from "../badge/state";
import { type Channel, dial, type Listener, type Route } from "./channel";
import { after, cancel, now, parse } from "./natives";
import { type Call, type FromRelay, LEAVING } from "./wire";

/** The relay keeps a session for this long after its socket drops. */
const RESUME_MS = 20_000;
const FIRST_RETRY_MS = 50;
const LAST_RETRY_MS = 2_000;
/** Characters that may wait for the relay's acknowledgement. */
const MAX_OUTBOX = 32 << 20;

const TOO_LARGE = `{"error":{"reason":"too_large","hint":"the page's answer is over 2 MiB; ask for less of it"}}`;
const EXPIRED = `{"error":{"reason":"page_frozen","hint":"the page was frozen, as by a dialog, and did nothing; try again"}}`;

/** All that another window needs to take the session over. It is plain JSON. */
export interface LinkState {
  resume: string;
  /** The numbers of the last message sent and the last call received. */
  seq: number;
  seen: number;
  /** How many documents have ended. */
  document: number;
  outbox: { seq: number; text: string }[];
}

export interface LinkOwner {
  /** The relay has accepted a socket: the first, or one after a drop. */
  connected(): void;
  interrupted(): void;
  heartbeat(): void;
  told(badge: BadgeState): void;
  call(method: string, params: unknown): string | Promise<string>;
  lost(why: string): void;
}

export class Link implements Listener {
  private channel: Channel | null = null;
  private welcomed = false;
  private finished = false;
  private waiting: number;
  /** How far the relay's clock is ahead of ours. */
  private skew = 0;
  private retry: { timer: number; delay: number; until: number } | null = null;

  constructor(
    private readonly route: Route,
    private readonly owner: LinkOwner,
    private readonly state: LinkState = { resume: "", seq: 0, seen: 0, document: 0, outbox: [] },
  ) {
    this.waiting = state.outbox.reduce((sum, { text }) => sum + text.length, 0);
  }

  get connected(): boolean {
    return this.welcomed;
  }

  /** Starts on a channel whose listener this link is. */
  adopt(channel: Channel): void {
    this.channel = channel;
  }

  resume(): void {
    try {
      this.channel = dial(this.route, `resume=${this.state.resume}&seen=${this.state.seen}`, this);
    } catch {
      this.fail("the connection to the server dropped, and cannot be made again");
    }
  }

  push(json: string): void {
    if (!this.send("push", `,"body":${json}`)) this.fail("the page made a report of over 2 MiB");
  }

  kept(): void {
    this.send("kept", "");
  }

  press(button: Press): void {
    this.send("press", `,"body":"${button}"`);
  }

  gone(): void {
    this.state.document++;
    this.send("gone", "");
  }

  close(): void {
    this.finish(LEAVING);
  }

  /** Lets go of the session without ending it. */
  handOver(): LinkState {
    this.finish(HANDING_OVER);
    return this.state;
  }

  message(text: string): void {
    const message = parse(text) as FromRelay;
    const { outbox } = this.state;
    const unacknowledged = outbox.findIndex(({ seq }) => seq > message.ack);
    for (const taken of outbox.splice(0, unacknowledged < 0 ? outbox.length : unacknowledged)) {
      this.waiting -= taken.text.length;
    }
    if (message.type === "call") {
      this.answer(message);
      return;
    }
    this.channel?.send(`{"v":${WIRE_VERSION},"type":"pong"}`);
    if (message.badge) this.owner.told(message.badge);
    if (message.type === "ping") {
      this.owner.heartbeat();
      return;
    }
    this.state.resume = message.resume;
    this.skew = message.now - now();
    this.welcomed = true;
    this.retry = null;
    for (const kept of outbox) this.channel?.send(kept.text);
    this.owner.connected();
  }

  closed(reason: string): void {
    this.channel = null;
    this.welcomed = false;
    if (reason) {
      this.fail(reason);
    } else if (this.retry && now() > this.retry.until) {
      this.fail("the connection to the server dropped, and did not come back");
    } else {
      if (!this.retry) this.owner.interrupted();
      const delay = this.retry ? Math.min(this.retry.delay * 2, LAST_RETRY_MS) : FIRST_RETRY_MS;
      this.retry = { timer: after(() => this.resume(), delay), delay, until: this.retry?.until ?? now() + RESUME_MS };
    }
  }

  private answer({ id, method, params, document = 0, expires }: Call): void {
    this.state.seen = id;
    // The relay fails a call for an earlier document by itself, once it hears that that one has gone.
    if (document !== this.state.document) return;
    const reply = (json: string) =>
      this.send("reply", `,"id":${id},"body":${json}`) || this.send("reply", `,"id":${id},"body":${TOO_LARGE}`);
    const answer = expires && now() + this.skew > expires ? EXPIRED : this.owner.call(method, params);
    if (typeof answer === "string") reply(answer);
    else void answer.then(reply);
  }

  /** Reports false, and sends nothing, if the message is too large. */
  private send(type: string, fields: string): boolean {
    if (this.finished) return true;
    const seq = this.state.seq + 1;
    const text = `{"v":${WIRE_VERSION},"type":"${type}","seq":${seq}${fields}}`;
    // A UTF-16 unit takes three bytes at most, so most messages need no counting.
    if (text.length * 3 > MAX_MESSAGE_BYTES && new Blob([text]).size > MAX_MESSAGE_BYTES) return false;
    this.state.seq = seq;
    this.state.outbox.push({ seq, text });
    this.waiting += text.length;
    if (this.waiting > MAX_OUTBOX) this.fail("the page reported more than the server could take");
    else if (this.welcomed) this.channel?.send(text);
    return true;
  }

  private fail(why: string): void {
    if (this.finished) return;
    this.close();
    this.owner.lost(why);
  }

  private finish(code: number): void {
    this.finished = true;
    this.welcomed = false;
    cancel(this.retry?.timer);
    this.channel?.close(code);
    this.channel = null;
  }
}

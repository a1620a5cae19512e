// The messages on sockets and streams. A reply cannot be matched to its request, so once the action
// has opened one or sent on it, all that comes on it during the step is taken to follow from the action.

import { clip } from "../dom/tree";
import type { Channel, Frame, Request } from "../wire.gen";
import type { Cause, Causes, Scope } from "./cause";
import { apply, type Realm } from "./realm";

/** The characters that are kept of a frame: one that the step received, and any other. */
const MAX_BODY = { received: 4096, other: 200 };
const MAX_EARLIER = 20;
/** The most frames that wait for a report, and that are told late, for each channel. */
const MAX_FRAMES = 100;
const MAX_RUN = 4;
const MAX_TALKS = 20;

/** A socket or a stream, for as long as it lives. */
export interface Wire {
  readonly id: string;
  readonly url: string;
  readonly source?: EventTarget;
  /** Its last frames, and when each passed. */
  readonly history: (Frame & { at: number })[];
  talk?: Talk;
}

/** One step's use of a wire. */
interface Talk {
  readonly wire: Wire;
  readonly scope: Scope;
  readonly state: Channel;
  frames: Frame[];
  /** There is something to report. */
  fresh: boolean;
  sent: boolean;
  received: number;
  toldLate: number;
}

/** A frame's text. Some servers send JSON as bytes. */
function textOf(data: unknown, limit: number): string {
  if (typeof data === "string") return clip(data, limit);
  if (Object.prototype.toString.call(data) !== "[object ArrayBuffer]") return "";
  const bytes = new Uint8Array(data as ArrayBuffer);
  return bytes[0] === 0x7b ? clip(new TextDecoder().decode(bytes.subarray(0, 4 * limit)), limit) : "";
}

export class Sockets {
  private count = 0;
  private readonly wires = new WeakMap<object, Wire>();
  /** The latest wires that are open. */
  private readonly standing = new Set<Wire>();
  private talks: Talk[] = [];

  constructor(
    private readonly causes: Causes,
    /** Is told when what the action gave to a socket cannot have arrived. */
    private readonly lost: (request: Request) => void,
    /** Is told of a frame that comes after the step, and may be its error. */
    private readonly late: (request: Request) => void,
  ) {}

  track(realm: Realm): void {
    realm.wrap<WebSocket>(realm.prototypeOf("WebSocket"), "send", (original, socket, args) => {
      const result = apply(original, socket, args);
      this.sent(socket, args[0]);
      return result;
    });
    // An event stream's named events go only to the listeners for that name.
    const named = (event: Event): void => {
      const wire = event.target && this.wires.get(event.target);
      if (wire && "data" in event) this.received(wire, `event: ${event.type}\ndata: ${event.data}`);
    };
    realm.wrap<object>(realm.prototypeOf("EventTarget"), "addEventListener", (original, self, args) => {
      if (this.wires.has(self) && args[0] !== "message") apply(original, self, [args[0], named]);
      return apply(original, self, args);
    });
    for (const owner of ["WebSocket", "EventSource"]) {
      realm.wrap<object>(realm.prototypeOf(owner), "close", (original, self, args) => {
        const result = apply(original, self, args);
        const wire = this.wires.get(self);
        if (wire) this.closed(wire);
        return result;
      });
    }
  }

  /** Takes a new WebSocket or EventSource. */
  opened(source: WebSocket | EventSource): void {
    const { causes } = this;
    const cause = causes.current();
    const wire = this.wireOf(source);
    if (!causes.isOurs(cause)) return;
    this.join(wire, cause, true);
    if (cause.scope.loading) return;
    const end = causes.begin(cause, "a connection");
    const connected = ({ type }: Event): void => {
      for (const each of ["open", "error"]) source.removeEventListener(each, connected);
      if (type === "error") this.reportLost(wire, cause, "send" in source ? "the socket failed" : "the stream failed");
      causes.ran(cause.scope.follow);
      end();
    };
    for (const type of ["open", "error"]) source.addEventListener(type, connected);
  }

  /** Takes a stream that the action fetched, or a new document's worker. The caller tells of its frames. */
  follow(url: string, cause: Cause): Wire {
    const wire = this.newWire(url);
    this.join(wire, cause, true);
    return wire;
  }

  /** The server has taken on a job for the action, and may tell how it went on any wire that is open. */
  listen(cause: Cause): void {
    if (this.causes.isOurs(cause) && !cause.scope.loading)
      for (const wire of this.standing) this.join(wire, cause, false).state.standing = true;
  }

  private newWire(url: string, source?: EventTarget): Wire {
    const wire: Wire = { id: `channel ${++this.count}`, url: clip(url, 2000), source, history: [] };
    if (this.standing.size >= MAX_TALKS) this.standing.delete(this.standing.values().next().value as Wire);
    if (url) this.standing.add(wire);
    return wire;
  }

  private wireOf(source: WebSocket | EventSource): Wire {
    const known = this.wires.get(source);
    if (known) return known;
    const wire = this.newWire(source.url, source);
    source.addEventListener("message", (event) => this.received(wire, (event as MessageEvent).data));
    // An EventSource has no close event, and fires "error" when the server ends it. An "error" with data is only a
    // message of that name.
    source.addEventListener("send" in source ? "close" : "error", (event) => "data" in event || this.closed(wire));
    // It then connects again by itself.
    source.addEventListener("open", () => this.standing.size < MAX_TALKS && this.standing.add(wire));
    this.wires.set(source, wire);
    return wire;
  }

  private join(wire: Wire, { scope }: Cause, opened: boolean): Talk {
    if (wire.talk?.scope === scope) return wire.talk;
    const { causes } = this;
    const { id, url, source, history } = wire;
    const earlier = history.map(({ at, ...frame }) => ({ ...frame, age_ms: Math.round(causes.clock.now() - at) }));
    const state = { id, url, socket: !!source && "send" in source, opened, loading: scope.loading, earlier };
    wire.talk = { wire, scope, state, frames: [], fresh: true, sent: false, received: 0, toldLate: 0 };
    if (this.talks.length < MAX_TALKS) this.talks.push(wire.talk);
    if (source && !scope.loading) causes.route(source, scope.follow);
    return wire.talk;
  }

  private sent(socket: WebSocket, data: unknown): void {
    const { causes } = this;
    const cause = causes.current();
    const wire = this.wireOf(socket);
    const ours = causes.isOurs(cause);
    const body = textOf(data, MAX_BODY.other);
    cause.scope.messaged ||= ours && cause.kind === "action";
    // A closed socket drops a message without an error.
    if (ours && socket.readyState >= socket.CLOSING) this.reportLost(wire, cause, "the socket is closed");
    else if (ours) {
      const talk = this.join(wire, cause, false);
      // Do not wait for an answer to the page's acknowledgement of a reply, such as "rendered".
      if (cause.kind === "action" || talk.state.opened || !talk.received) this.add(talk, { sent: true, body });
      talk.sent = true;
      causes.begin(cause, "a message")();
    }
    this.remember(wire, { sent: true, body, prompted: !cause.scope.loading && cause.kind !== "unknown" });
  }

  received(wire: Wire, data: unknown): void {
    const { causes } = this;
    const { talk } = wire;
    this.remember(wire, { body: textOf(data, MAX_BODY.other) });
    if (!talk) return;
    if (talk.scope === causes.scope) {
      talk.received++;
      this.add(talk, { body: textOf(data, talk.scope.loading ? MAX_BODY.other : MAX_BODY.received) });
      if (!talk.scope.loading) causes.ran(talk.scope.follow);
    } else if (causes.isDeliberate(talk.scope.action) && talk.toldLate++ < MAX_FRAMES) {
      const body = textOf(data, MAX_BODY.received);
      if (body) this.late({ ...requestFor(wire), method: talk.sent ? "" : "GET", body });
    }
  }

  closed(wire: Wire): void {
    const { talk } = wire;
    this.standing.delete(wire);
    if (!talk || talk.state.closed) return;
    talk.state.closed = true;
    this.add(talk);
  }

  private remember({ history }: Wire, frame: Frame): void {
    // Of a run of received frames only the first and the last few are kept, so that a long answer cannot push out its question.
    if (!frame.sent && history.length >= MAX_RUN && !history.slice(-MAX_RUN).some(({ sent }) => sent))
      history.splice(1 - MAX_RUN, 1);
    if (history.push({ ...frame, at: this.causes.clock.now() }) > MAX_EARLIER) history.shift();
  }

  private add(talk: Talk, frame?: Frame): void {
    // The outcome is among the last, so it is an earlier one that makes room.
    if (frame && talk.frames.push(frame) > MAX_FRAMES) talk.frames.splice(MAX_FRAMES / 2, 1);
    talk.fresh = true;
    if (talk.scope === this.causes.scope) this.causes.listener?.markActive();
  }

  private reportLost(wire: Wire, cause: Cause, failure: string): void {
    if (this.causes.isOurs(cause) && this.causes.isDeliberate(cause)) this.lost({ ...requestFor(wire), failure });
  }

  /** A step begins, so what comes on the sockets of earlier ones is of unknown cause again. */
  begin(scope: Scope): void {
    for (const { wire } of this.talks) if (wire.source) this.causes.route(wire.source, null);
    this.talks = this.talks.filter((talk) => talk.scope === scope);
  }

  /** What is new for a step's report, with at most `room` characters in the bodies of its frames. */
  take(scope: Scope, room: number): Channel[] {
    const news: Channel[] = [];
    for (const talk of this.talks) {
      if (!talk.fresh || talk.scope !== scope) continue;
      for (const frame of talk.frames.toReversed()) {
        room -= frame.body?.length ?? 0;
        if (room < 0) frame.body = "";
      }
      news.push({ ...talk.state, frames: talk.frames });
      [talk.frames, talk.fresh, talk.state.earlier] = [[], false, undefined];
    }
    return news;
  }
}

/** Stands for a wire in the list of requests, where a socket has no method. */
const requestFor = ({ id, url }: Wire): Request => ({
  id,
  method: "",
  url,
  kind: "stream",
  cause: "action",
  answered: true,
});

// Workers and message ports, and whether any socket is open. A reply cannot be matched to
// its request, so the first message that comes back is taken to follow from the action.

import type { Cause, Causes } from "./cause";
import { apply, type Realm } from "./realm";
import type { Sockets } from "./sockets";

const MAX_QUEUED = 1000;
/** How long a broadcast is given to reach this page's other channels, since nobody need answer it. */
const BROADCAST_MS = 50;

interface Posted {
  cause: Cause;
  end(): void;
}

export class Channels {
  /** The sockets, workers and channels, any of which may change the page at any time. */
  private readonly sources = new Set<WeakRef<object>>();
  private readonly followed = new WeakSet<object>();
  private readonly sharedPorts = new WeakSet<MessagePort>();
  private readonly peers = new WeakMap<object, MessagePort>();
  private readonly queues = new WeakMap<object, Posted[]>();

  constructor(
    private readonly causes: Causes,
    private readonly sockets: Sockets,
  ) {}

  anyOpen(): boolean {
    for (const ref of this.sources) {
      const source = ref.deref() as { readyState?: number; CLOSED?: number } | undefined;
      if (source && (source.CLOSED === undefined || source.readyState !== source.CLOSED)) return true;
      this.sources.delete(ref);
    }
    return false;
  }

  track(realm: Realm): void {
    const { causes } = this;
    this.sockets.track(realm);
    for (const name of [
      "WebSocket",
      "EventSource",
      "Worker",
      "SharedWorker",
      "BroadcastChannel",
      "RTCPeerConnection",
    ]) {
      realm.wrapConstructor<EventTarget>(name, (source) => {
        if (this.sources.size >= MAX_QUEUED) this.sources.delete(this.sources.values().next().value as WeakRef<object>);
        this.sources.add(new WeakRef(source));
        if (name === "WebSocket" || name === "EventSource") this.sockets.opened(source as WebSocket | EventSource);
        if (name === "Worker") this.awaitReply(source, "message error");
        if (name === "SharedWorker") this.sharedPorts.add((source as SharedWorker).port);
        if (name.endsWith("Worker") && !causes.current().scope.loading) this.messaged();
      });
    }
    realm.wrap(realm.prototypeOf("ServiceWorker"), "postMessage", (original, self, args) => {
      // It usually follows `await navigator.serviceWorker.ready`, across which the cause is not certain.
      if (causes.listener && (causes.settling || causes.isOurs(causes.current()))) causes.scope.messaged = true;
      return apply(original, self, args);
    });
    for (const [owner, method] of [
      ["RTCDataChannel", "send"],
      ["Worker", "postMessage"],
    ] as const) {
      realm.wrap<EventTarget>(realm.prototypeOf(owner), method, (original, self, args) => {
        const result = apply(original, self, args);
        this.sent(self);
        return result;
      });
    }
    realm.wrap(realm.prototypeOf("BroadcastChannel"), "postMessage", (original, self, args) => {
      causes.expectFollowUp(causes.current(), "a broadcast", BROADCAST_MS);
      return apply(original, self, args);
    });
    realm.wrapConstructor<MessageChannel>("MessageChannel", ({ port1, port2 }) => {
      this.pair(port1, port2);
      this.pair(port2, port1);
    });
    realm.wrap<MessagePort>(realm.prototypeOf("MessagePort"), "postMessage", (original, port, args) => {
      const result = apply(original, port, args);
      if (this.sharedPorts.has(port)) this.messaged();
      this.posted(port, args[0]);
      return result;
    });
    // window.postMessage cannot be traced. One from the page to itself before it rests is taken for the
    // action's (a setImmediate polyfill), and one from a frame for a probable consequence of it.
    realm.listen<MessageEvent>("message", (event) => {
      if (!causes.listener || event.target !== realm.win) return;
      const own = event.source === realm.win;
      if (own && !causes.settling) return;
      const cause = own ? causes.scope.action : causes.scope.follow;
      causes.route(event, cause);
      causes.ran(cause);
    });
  }

  /** Notes that the action has given a worker something to do, which may be a write that nobody here sees. */
  private messaged(): void {
    const cause = this.causes.current();
    if (this.causes.isOurs(cause)) cause.scope.messaged ||= cause.kind === "action";
  }

  private sent(target: EventTarget): void {
    this.messaged();
    this.awaitReply(target, "message error close");
  }

  private awaitReply(source: EventTarget, types: string): void {
    const { causes } = this;
    const cause = causes.current();
    if (!causes.isOurs(cause)) return;
    if (cause.scope.loading) {
      this.followLoading(source, cause);
      return;
    }
    const end = causes.begin(cause, "a worker's reply");
    const { follow } = cause.scope;
    const replied = (): void => {
      for (const type of types.split(" ")) source.removeEventListener(type, replied);
      causes.ran(follow);
      causes.clock.hop(() => causes.route(source, null));
      end();
    };
    causes.route(source, follow);
    for (const type of types.split(" ")) source.addEventListener(type, replied);
  }

  /** A new document's worker may never reply, so it is not work. It is reported, and the server says whether to wait. */
  private followLoading(source: EventTarget, cause: Cause): void {
    if (this.followed.has(source)) return;
    this.followed.add(source);
    const wire = this.sockets.follow("", cause);
    source.addEventListener("message", () => this.sockets.received(wire, ""));
  }

  /** Schedulers such as React's post to themselves, and the cause must cross with the message. */
  private pair(port: MessagePort, peer: MessagePort): void {
    const queue: Posted[] = [];
    this.peers.set(port, peer);
    this.queues.set(port, queue);
    port.addEventListener("message", (event) => {
      const posted = queue.shift();
      if (!posted) return;
      this.causes.listener?.switching(posted.cause);
      this.causes.route(event, posted.cause);
      this.causes.ran(posted.cause);
      posted.end();
    });
  }

  private posted(port: MessagePort, message: unknown): void {
    const { causes } = this;
    const cause = causes.current();
    const peer = this.peers.get(port);
    const queue = peer && this.queues.get(peer);
    // A scheduler posts null to a port in this page, and is followed through the queue. An object
    // posted to a port that nobody here listens to is for a worker or a frame, and awaits a reply.
    if (typeof message === "object" && message !== null && !peer?.onmessage) {
      this.sent(port);
    } else if (queue) {
      if (queue.length < MAX_QUEUED) queue.push({ cause, end: causes.begin(cause, "a message") });
    } else if (causes.isOurs(cause)) {
      cause.scope.posted = true;
      causes.begin(cause, "a message")();
    }
  }
}

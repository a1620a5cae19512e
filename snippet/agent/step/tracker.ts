// Everything that the agent keeps watching in a document and its same-origin
// frames, during steps and between them.

import { stopWatching } from "../dom/revisions";
import { passwordsIn, scrub, scrubBody } from "../dom/secrets";
import type { Win } from "../dom/tree";
import { discoverRoots, isFrame, knownRoots, noteRoot, onRoot, type Root, stringify } from "../dom/tree";
import { Handles } from "../find/handles";
import type { Page } from "../find/target";
import { trackAsync } from "../trace/async";
import { ifSmall } from "../trace/body";
import { type Cause, Causes, type Listener, Scope } from "../trace/cause";
import { Channels } from "../trace/channels";
import { Clock } from "../trace/clock";
import { Console } from "../trace/console";
import { Details } from "../trace/details";
import { trackHandlers } from "../trace/handlers";
import { Mocks } from "../trace/mocks";
import { Mutations, type Sink } from "../trace/mutations";
import { type NavigationListener, trackNavigation, wasRedirected } from "../trace/navigation";
import { type Exchange, isWrite, Network } from "../trace/network";
import { trackOpaque } from "../trace/opaque";
import { Realm } from "../trace/realm";
import { trackRoots } from "../trace/roots";
import { Sockets } from "../trace/sockets";
import { Timers } from "../trace/timers";
import type {
  Failure,
  Label,
  Line,
  Link,
  Log,
  Message,
  Push,
  Reading,
  ReadResult,
  Reply,
  Report,
  Request,
  Summary,
  TitleResult,
} from "../wire.gen";

export interface Options {
  /** Sends one JSON message to the server. */
  push(json: string): void;
  /** The agent was there before the page's first script. */
  early: boolean;
  /** No browser connection answers dialogs or reports navigations, so the agent does. */
  pasted: boolean;
}

/** How long after a step its errors, and the outcome of any write, are still reported. */
const LATE_MS = 60_000;
/** The most that is reported in that time. Bodies are counted in characters. */
const MAX_LATE = { logs: 20, requests: 2000, bodies: 8 << 20 };
/** How long after the load event what a document does is still part of its loading. */
const LOAD_TAIL_MS = 3000;
/** The fields of a message that hold page text to be shown. */
const PAGE_TEXT: ReadonlySet<string> = new Set<
  keyof (Line & Link & Log & Failure & ReadResult & TitleResult & Reading & Report & Request & Message & Summary)
>([
  "text",
  "typed",
  "messages",
  "name",
  "row",
  "states",
  "address",
  "message",
  "hint",
  "data",
  "title",
  "problem",
  "blocked",
  "failure",
]);

/** The step that is being watched, which the tracker tells of all that it sees. */
export interface Watcher extends Listener, Sink, NavigationListener {
  /** The step owns all that the document does while it loads. */
  readonly inherits: boolean;
  /** These two report whether the step took it as evidence. If not, it may be a late error. */
  exchanged(exchange: Exchange): boolean;
  logged(log: Log, cause: Cause, usual: boolean): boolean;
  /** A message that the action gave to a socket cannot have arrived. */
  lost(request: Request): void;
  /** A script has set a field's value or checked state. */
  assigned(field: Element, label: Label, cause: Cause): void;
  close(): void;
}

export class Tracker<W extends Watcher = Watcher> {
  readonly page: Page;
  readonly clock: Clock;
  readonly causes: Causes;
  readonly timers: Timers;
  readonly sockets: Sockets;
  readonly channels: Channels;
  readonly network: Network;
  readonly console: Console;
  readonly mutations: Mutations;
  watch: W | null = null;
  /** This document's text, if it is JSON, as when a form is posted to an API. */
  body: string | undefined;
  /** When the parser came to the end of this document, or -Infinity if the agent was not there. */
  parsedAt = -Infinity;
  /** The scope of the last step that acted. */
  acted: Scope | null = null;
  /** Finds the messages that have come since that step ended, if they may be its answer. */
  lateMessages: (() => Message[]) | null = null;

  /** Keyed by each window's EventTarget. A frame keeps its window object when it navigates, but gets new built-ins. */
  private readonly realms = new Map<object, Realm>();
  private readonly stopRoots: () => void;
  private lateUntil = 0;
  private late = { logs: 0, requests: 0, bodies: 0 };
  private announced = "";

  constructor(
    readonly win: Win,
    readonly options: Options,
    /** Adds the caller's own listeners and wrappers to each window. */
    private readonly instrument: (realm: Realm) => void,
  ) {
    this.page = { id: Math.random().toString(36).slice(2), document: win.document, handles: new Handles() };
    this.clock = new Clock(win);
    this.causes = new Causes(this.clock, options.early);
    this.timers = new Timers(this.causes);
    this.sockets = new Sockets(
      this.causes,
      (request) => this.watch?.lost(request),
      (request) => this.push({ type: "late", request }),
    );
    this.channels = new Channels(this.causes, this.sockets);
    this.network = new Network(
      this.causes,
      this.sockets,
      (exchange) => this.exchanged(exchange),
      new Mocks(this.clock, (id) => this.push({ type: "mocked", id })),
      options.pasted ? new Details() : undefined,
    );
    this.console = new Console(this.causes, (log, cause, usual) => this.logged(log, cause, usual));
    const roots = (): Root[] => [this.page.document, ...knownRoots().filter((root) => this.owns(root))];
    this.mutations = new Mutations(this.causes, options.early, roots);
    this.stopRoots = onRoot((root) => this.include(root));
    this.include(win.document);
    for (const root of knownRoots()) this.include(root);
    discoverRoots(win.document);
  }

  private owns(root: Root): boolean {
    let document: Document | undefined = root.ownerDocument ?? (root as Document);
    while (document && document !== this.page.document) document = document.defaultView?.frameElement?.ownerDocument;
    return !!document;
  }

  private include(root: Root): void {
    if (!this.owns(root)) return;
    this.mutations.observe(root);
    if (root.nodeType !== 9) return;
    const document = root as Document;
    this.adopt(document.defaultView as Win);
    // An element's load event does not reach the window.
    document.addEventListener("load", this.frameLoaded, true);
  }

  private readonly frameLoaded = ({ target }: Event): void => {
    const frame = target as Element;
    if (!isFrame(frame) || !this.realms.size) return;
    if (frame.contentDocument) discoverRoots(noteRoot(frame.contentDocument));
    if (this.watch) this.mutations.take([{ type: "attributes", target: frame }]);
  };

  private adopt(win: Win): void {
    let realm = this.realms.get(win.EventTarget);
    if (!realm) {
      this.dropClosedRealms();
      realm = new Realm(win);
      this.realms.set(win.EventTarget, realm);
      realm.onRestore(this.causes.readEventsOf(win));
      for (const part of [this.timers, this.channels, this.network, this.console]) part.track(realm);
      trackAsync(realm, this.causes);
      trackNavigation(realm, this);
      trackHandlers(realm);
      trackOpaque(realm, this.causes);
      this.trackElements(realm);
      this.instrument(realm);
    }
    realm.attach();
  }

  /** Ends the work of frames that have gone, which would otherwise be waited for. */
  dropClosedRealms(): void {
    for (const [key, realm] of this.realms) {
      try {
        if (!realm.win.closed && realm.win.EventTarget === key) {
          realm.attach();
          continue;
        }
      } catch {
        // It has moved to another origin.
      }
      realm.restore();
      this.realms.delete(key);
    }
  }

  private trackElements(realm: Realm): void {
    trackRoots(realm);
    // `field.value = "x"` and `box.checked = true` make no mutation record.
    const set = (target: Element): void => {
      const cause = this.causes.current();
      const label = this.mutations.labelOf({ type: "attributes", target }, cause, this.clock.now());
      this.watch?.assigned(target, label, cause);
    };
    for (const owner of ["HTMLInputElement", "HTMLTextAreaElement", "HTMLSelectElement"]) {
      for (const key of ["value", "checked"]) realm.wrapSetter(realm.prototypeOf(owner), key, set);
    }
    realm.listen("DOMContentLoaded", () => {
      const { document } = realm.win;
      discoverRoots(document);
      if (realm.win === this.win && document.contentType.endsWith("json"))
        this.body = ifSmall(document.querySelector("pre")?.textContent ?? "");
      this.watch?.markActive(this.causes.scope.action);
    });
    if (realm.win !== this.win) return;
    realm.listen("readystatechange", () => {
      if (this.page.document.readyState !== "interactive") return;
      this.parsedAt = this.clock.now();
      this.mutations.wake();
    });
    realm.listen("load", () => {
      this.watch?.markActive(this.causes.scope.action);
      this.clock.after(LOAD_TAIL_MS, () => {
        if (!this.watch && this.causes.scope.loading) this.causes.scope = new Scope();
      });
    });
  }

  /** Makes `watch` the one that is told of everything, or with null returns to idling. */
  setWatch(watch: W | null, acted = false): void {
    this.mutations.drain();
    const { causes } = this;
    if (acted) {
      this.acted = causes.scope;
      causes.scope.expires = this.lateUntil = this.clock.now() + LATE_MS;
      this.late = { logs: 0, requests: 0, bodies: 0 };
    }
    const stillLoading = causes.scope.loading && (watch ? watch.inherits : this.clock.now() < 2 * LOAD_TAIL_MS);
    if (!stillLoading) causes.scope = new Scope();
    causes.input = null;
    causes.settling = causes.traversing = false;
    this.watch = causes.listener = this.mutations.sink = watch;
    if (!watch) return;
    // The parser makes a record for each node. All of a new document is the action's, so those tell nothing.
    if (watch.inherits && this.page.document.readyState === "loading") this.mutations.pause();
    else this.mutations.wake();
    this.dropClosedRealms();
  }

  private exchanged(exchange: Exchange): void {
    if (this.watch?.exchanged(exchange)) return;
    const { request, cause } = exchange;
    if (!request.answered || request.open || exchange.told) return;
    // The server decides which of these failed. An autosave on the page's own timer may send what
    // the action typed, so for a while every write is told, with the one before it for comparison.
    const traced = this.causes.isDeliberate(cause);
    if (!traced && !(isWrite(request) && this.clock.now() < this.lateUntil)) return;
    if (this.late.requests++ >= MAX_LATE.requests) return;
    exchange.told = true;
    const previous = traced ? undefined : this.network.previous(exchange);
    this.push({ type: "late", request: this.withinBudget(request), previous: previous && this.withinBudget(previous) });
  }

  private withinBudget(request: Request): Request {
    this.late.bodies += request.body?.length ?? 0;
    return this.late.bodies > MAX_LATE.bodies ? { ...request, body: undefined } : request;
  }

  private logged(log: Log, cause: Cause, usual: boolean): void {
    if (this.watch?.logged(log, cause, usual)) return;
    if (log.thrown && this.causes.isDeliberate(cause) && this.late.logs++ < MAX_LATE.logs)
      this.push({ type: "late", log });
  }

  /** It is called as the next step starts, so that nothing is looked at between steps. */
  tellLateMessages(): void {
    const messages = this.clock.now() < this.lateUntil ? this.lateMessages?.() : undefined;
    this.lateMessages = null;
    if (messages?.length) this.push({ type: "late", messages });
  }

  /** Says which document this is, and where. With `ifMoved`, only if its URL is news. */
  hello(ifMoved = false): void {
    const url = this.win.location.href;
    if (ifMoved && (url === this.announced || !this.announced)) return;
    this.announced = url;
    this.push({ type: "hello", doc: this.page.id, url, redirected: this.options.pasted && wasRedirected(this.win) });
  }

  push(message: Push): void {
    this.options.push(this.encode(message));
  }

  /**
   * JSON, with what the page's password fields hold masked in bodies and in the fields of PAGE_TEXT. Readings,
   * the URLs of the page and its requests, durable targets and a control's alias go as they are, since the server
   * compares or uses them: with the password "admin", a masked /admin would fail a check of the URL. The server
   * masks the secrets that it knows.
   */
  encode(message: Push | Reply): string {
    const passwords = passwordsIn(this.page.document);
    if (!passwords.length) return stringify(message);
    const clean = (item: unknown): unknown => (typeof item === "string" ? scrub(item, passwords) : item);
    return stringify(message, (key, field) => {
      if (key === "body" && typeof field === "string") return scrubBody(field, passwords);
      return !PAGE_TEXT.has(key) ? field : Array.isArray(field) ? field.map(clean) : clean(field);
    });
  }

  detach(): void {
    this.watch?.close();
    this.stopRoots();
    this.mutations.pause();
    stopWatching();
    this.clock.close();
    for (const realm of this.realms.values()) realm.restore();
    for (const root of [this.page.document, ...knownRoots()]) root.removeEventListener("load", this.frameLoaded, true);
    this.realms.clear();
  }
}

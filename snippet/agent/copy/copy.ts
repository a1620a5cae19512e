// One fresh load of a page, in which stored checks are read. It is confined before the page's first script.

import { isPassword } from "../dom/secrets";
import { lineOf } from "../dom/text";
import type { Win } from "../dom/tree";
import { attr, discoverRoots, is, isFrame, queryAll } from "../dom/tree";
import { isVisible, pass } from "../dom/visible";
import { showsWaiting } from "../dom/waiting";
import { Handles } from "../find/handles";
import { type Page, validate } from "../find/target";
import { readProbe } from "../read/read";
import { messagesIn } from "../step/messages";
import { Scanner } from "../step/scan";
import { Clock } from "../trace/clock";
import { statusOf } from "../trace/navigation";
import { Realm } from "../trace/realm";
import { trackRoots } from "../trace/roots";
import type { CopyFacts as Facts, CopyLookParams as Look, Reading, StorageItem } from "../wire.gen";
import { type Stops, stopInterruptions, stopMessages, stopNavigations, stopSharing, stopWrites } from "./confine";
import { itemsOf, separateStorage } from "./storage";
import { tokensIn } from "./tokens";
import { Work } from "./work";

/** For this long a frame is asked at every task whether its page has come, and then at intervals. */
const [EAGER_MS, LOOK_MS] = [1500, 10];
/** How much of a page's text is searched for a word of waiting. */
const TEXT_READ = 2000;

export class Copy implements Stops {
  /** Where a copy in a frame tried to go. */
  private destination = "";
  private readonly work = new Work();
  private readonly stopped = new Set<string>();
  private readonly confined = new WeakSet<object>();
  private parsedAt = 0;

  constructor(
    readonly win: Win,
    /** It is a frame of the tab, and so no browser connection stands behind these wrappers. */
    private readonly framed: boolean,
    private readonly session: StorageItem[],
  ) {}

  write(method: string, url: string, beacon: boolean): void {
    Object.assign(this.work.begin(method, url, beacon ? "beacon" : "fetch"), { answered: true, aborted: true });
  }

  other(what: string): void {
    this.stopped.add(what);
  }

  left(url: string): void {
    this.destination ||= url;
  }

  /** Confines the copy's window, or that of a frame in it. */
  confine(win: Win, expectsPage = true): void {
    if (this.confined.has(win.EventTarget)) return;
    this.confined.add(win.EventTarget);
    const clock = this.framed ? new Clock(win) : undefined;
    const realm = new Realm(win);
    const stops: Stops =
      win === this.win ? this : { write: this.write.bind(this), other: this.other.bind(this), left() {} };
    this.work.track(realm);
    stopWrites(realm, stops);
    stopInterruptions(realm, stops);
    stopMessages(realm, stops, this.framed);
    if (this.framed) {
      stopSharing(realm);
      // A copy in a tab of its own has an agent, which does this.
      trackRoots(realm);
    }
    separateStorage(win, itemsOf(win, "localStorage"), this.session);
    const watchNavigations = stopNavigations(win, stops, this.framed);
    let watched: Document | undefined;
    const watch = (): void => {
      if (win.document === watched) return;
      watched = win.document;
      realm.attach();
      watchNavigations();
      this.observe(win);
    };
    // A new frame keeps the window of its first, blank document when its page arrives, and no event tells
    // of that. Looking at every task finds the page before its parser has started a frame of its own.
    const eagerUntil = Date.now() + (expectsPage ? EAGER_MS : 0);
    const awaitPage = (): void => {
      watch();
      if (!clock || win.closed || win.document.URL !== "about:blank") return;
      if (Date.now() < eagerUntil) clock.hop(awaitPage);
      else if (expectsPage) clock.after(LOOK_MS, awaitPage);
    };
    awaitPage();
    win.addEventListener("DOMContentLoaded", watch, true);
  }

  private observe(win: Win): void {
    const seen = new WeakSet<Element>();
    // The records are not read. Chrome gives a node the prototypes of the window whose code first meets it,
    // which here is the tab's: in the copy, `field instanceof HTMLElement` would then be false.
    const findAdded = (): void => {
      for (const element of win.document.querySelectorAll("script[src],iframe,frame")) {
        if (seen.has(element)) continue;
        seen.add(element);
        const loads = is(element, "script") && !element.noModule;
        if (loads && win.document.readyState !== "loading") this.work.awaitEvent(element, "load error");
        if (this.framed && isFrame(element)) this.enclose(element);
      }
    };
    new win.MutationObserver(() => {
      this.work.disturb();
      findAdded();
    }).observe(win.document, { subtree: true, childList: true, characterData: true });
    for (const script of win.document.querySelectorAll("script")) seen.add(script);
    findAdded();
  }

  /** Confines a frame of the same origin, and empties any other, whose window is out of reach. */
  private enclose(frame: HTMLIFrameElement): void {
    const own = frame.contentDocument && (!/^https?:/.test(frame.src) || frame.src.startsWith(`${this.win.origin}/`));
    if (own && !/^(?!.*allow-same-origin).*allow-scripts/.test(attr(frame, "sandbox"))) {
      this.confine(frame.contentWindow as Win, /^https?:/.test(frame.src));
    } else if (frame.isConnected && frame.src !== "about:blank") {
      frame.removeAttribute("srcdoc");
      frame.src = "about:blank";
      // That alone does not always stop a load that has begun. Putting the element in again does.
      frame.parentNode?.insertBefore(frame, frame.nextSibling);
    }
  }

  look(look: Look): Facts {
    const { win, work } = this;
    const { document } = win;
    const facts: Facts = { requests: [...work.requests], stopped: [...this.stopped] };
    if (this.destination) return { ...facts, problem: `it led to ${this.destination}` };
    if (document.readyState === "loading" || document.URL === "about:blank") return facts;
    this.parsedAt ||= Date.now();
    return {
      ...facts,
      ...readDocument(document, document.URL, look),
      url: document.URL,
      status: statusOf(win),
      age_ms: Date.now() - this.parsedAt,
      quiet_ms: Math.min(work.quietMs, Date.now() - this.parsedAt),
      busy: work.busy || document.readyState !== "complete",
      scripted: !!document.querySelector("script,iframe,frame,[onload]") || work.requests.size > 0 || work.busy,
      live: work.live,
    };
  }
}

/** Reads the probes, and the signs that a page has not been drawn as it should. */
export function readDocument(document: Document, url: string, { probes, last }: Look): Facts {
  const page: Page = { id: "", document, handles: new Handles() };
  const root = document.documentElement;
  for (const { of } of probes) validate(page, of);
  if (!root) return { problem: "it is empty" };
  discoverRoots(document);
  return pass(() => {
    const text = lineOf(root, { limit: TEXT_READ });
    return {
      readings: probes.map((probe) => inOwnFrames(readProbe(page, probe, null))),
      messages: last ? messagesIn({ added: new Scanner(null).scan(root), subject: null }) : undefined,
      tokens: last ? tokensIn(document, url) : undefined,
      blank: !text,
      waiting: showsWaiting(root, text),
      password: queryAll(root, "input").some((input) => isPassword(input) && isVisible(input)),
    };
  });
}

/** A copy loads no frame of another site. */
function inOwnFrames({ into, ...reading }: Reading): Reading {
  const elsewhere = into?.some(({ of, named }) => named || of.length > 0);
  return elsewhere ? { problem: "it is in another site's frame, which a copy does not load" } : reading;
}

// Keeps the copy of a page from acting: on the server, on the person, or on the tab that it is a copy for.

import { attr, eventTarget, type Win } from "../dom/tree";
import { isQuery } from "../trace/body";
import { apply, type Realm } from "../trace/realm";
import { READ_METHODS } from "../wire.gen";

/** Is told what a copy was kept from. */
export interface Stops {
  write(method: string, url: string, beacon: boolean): void;
  other(what: string): void;
  /** A copy in a frame tried to go to another document. */
  left(url: string): void;
}

const mayPass = (method: string, body: unknown): boolean =>
  READ_METHODS.includes(method) || (method === "POST" && isQuery(body));

/** A stopped write fails as if the network were down, which pages take for "try later" and not for "refused". */
export function stopWrites(realm: Realm, stops: Stops): void {
  const { win } = realm;
  realm.wrap(win, "fetch", async (original, self, [input, init]) => {
    const asked = new win.Request(input as RequestInfo, init as RequestInit);
    if (mayPass(asked.method, asked.method === "POST" && (await asked.clone().text()))) {
      // With Cache-Control: max-age=60, the browser would give the list as it was before the write.
      return apply(original, self, [asked, asked.cache === "no-store" ? {} : fresh(asked)]);
    }
    stops.write(asked.method, asked.url, asked.mode === "no-cors" || asked.keepalive);
    throw new win.TypeError("Failed to fetch");
  });

  const opened = new WeakMap<XMLHttpRequest, [method: string, url: URL | null]>();
  const xhr = realm.prototypeOf("XMLHttpRequest");
  realm.wrap<XMLHttpRequest>(xhr, "open", (original, self, args) => {
    const result = apply(original, self, args);
    opened.set(self, [String(args[0]).toUpperCase(), new URL(String(args[1]), win.document.baseURI)]);
    return result;
  });
  realm.wrap<XMLHttpRequest>(xhr, "send", (original, self, args) => {
    const [method = "", url] = opened.get(self) ?? [];
    if (mayPass(method, args[0])) {
      // On a request to another origin, the header would need that server's consent.
      if (url?.origin === win.origin) self.setRequestHeader("Cache-Control", "no-cache");
      return apply(original, self, args);
    }
    stops.write(method, url?.href ?? "", false);
    win.setTimeout(() => {
      for (const type of ["error", "loadend"]) self.dispatchEvent(new win.ProgressEvent(type));
    });
    return undefined;
  });

  const beacon = (result: unknown) => (_: unknown, _self: unknown, args: unknown[]) => {
    stops.write("POST", String((args[0] as Request)?.url ?? args[0]), true);
    return result;
  };
  realm.wrap(realm.prototypeOf("Navigator"), "sendBeacon", beacon(true));
  realm.wrap(win, "fetchLater", beacon({ activated: false }));

  const posts = (form: HTMLFormElement, submitter?: Element | null): boolean => {
    const method = (submitter?.getAttribute("formmethod") ?? attr(form, "method")).toUpperCase();
    if (method === "POST") stops.write(method, new URL(attr(form, "action"), win.document.baseURI).href, false);
    return method === "POST";
  };
  realm.wrap<HTMLFormElement>(realm.prototypeOf("HTMLFormElement"), "submit", (original, form, args) =>
    posts(form) ? undefined : apply(original, form, args),
  );
  realm.listen<SubmitEvent>("submit", (event) => {
    if (posts(event.target as HTMLFormElement, event.submitter)) event.preventDefault();
  });
}

/** Any option given to fetch resets a request's referrer, so that is given again. */
const fresh = ({ referrer, referrerPolicy }: Request): RequestInit => ({ cache: "no-cache", referrer, referrerPolicy });

/** Stops dialogs, new tabs and downloads. */
export function stopInterruptions(realm: Realm, stops: Stops): void {
  const stop = (what: string, result?: unknown) => () => {
    stops.other(what);
    return result;
  };
  const { win } = realm;
  for (const [name, result] of [["alert"], ["print"], ["confirm", false], ["prompt", null]] as const)
    realm.wrap(win, name, stop("a dialog", result));
  realm.wrap(win, "open", stop("a new tab", null));
  realm.wrap(win.Notification, "requestPermission", () => win.Promise.resolve("default"));
  realm.listen<MouseEvent>("click", (event) => {
    const link = (eventTarget(event) as Element).closest?.("a[href],area[href]");
    if (link && leavesTab(link, stops)) event.preventDefault();
  });
  // A link that is not in the document can be clicked too, and its event reaches no window.
  realm.wrap<HTMLElement>(realm.prototypeOf("HTMLElement"), "click", (original, element, args) =>
    element.matches("a[href]") && leavesTab(element, stops) ? undefined : apply(original, element, args),
  );
}

function leavesTab(link: Element, stops: Stops): boolean {
  const what = link.hasAttribute("download")
    ? "a download"
    : /^(_self|)$/.test(attr(link, "target"))
      ? ""
      : "a new tab";
  if (what) stops.other(what);
  return !!what;
}

/**
 * Watches where the copy goes. One in a frame may go nowhere, since its next window would be free to write.
 * Returns the function that listens, which must be called again once the window has its document.
 */
export function stopNavigations(win: Win, stops: Stops, framed: boolean): () => void {
  const onNavigate = (event: NavigateEvent): void => {
    const { url, sameDocument } = event.destination;
    const saves = typeof event.downloadRequest === "string" || !/^https?:/.test(url);
    if (sameDocument || !(saves || framed)) return;
    event.preventDefault();
    if (saves) stops.other("a download");
    else stops.left(url);
  };
  return () => win.navigation?.addEventListener("navigate", onNavigate);
}

/** Cuts the lines by which one page of a site reaches the others that are open, and so the tab. */
export function stopMessages(realm: Realm, stops: Stops, framed: boolean): void {
  const { win } = realm;
  realm.wrap(realm.prototypeOf("BroadcastChannel"), "postMessage", () => undefined);
  realm.wrap(realm.prototypeOf("ServiceWorker"), "postMessage", () => undefined);
  realm.wrap(realm.prototypeOf("ServiceWorkerContainer"), "register", () => new win.Promise(() => {}));
  // Only the browser could stop a worker's writes, and it is not asked about a frame's, nor about a shared worker's.
  for (const name of framed ? ["SharedWorker", "Worker"] : ["SharedWorker"]) {
    const value = class extends win.EventTarget {
      readonly port = new win.MessageChannel().port1;
      constructor() {
        super();
        stops.other("a worker");
      }
      postMessage(): void {}
      terminate(): void {}
    };
    if (name in win) Reflect.defineProperty(win, name, { value, configurable: true, writable: true });
  }
}

/** Keeps a copy in a frame from what it would share with the tab: the focus, the history, and the agent. */
export function stopSharing(realm: Realm): void {
  const { win } = realm;
  for (const owner of [win, realm.prototypeOf("HTMLElement"), realm.prototypeOf("SVGElement")])
    realm.wrap(owner, "focus", () => undefined);
  const { replaceState } = win.History.prototype;
  const history = realm.prototypeOf("History");
  realm.wrap(history, "pushState", (_, self, args) => Reflect.apply(replaceState, self, args));
  for (const name of ["back", "forward", "go"]) realm.wrap(history, name, () => undefined);
}

/** Makes a frame's document the root of its own tree. Without this the tab's agent would take it for a part of the tab. */
export function standAlone(win: Win): void {
  Reflect.defineProperty(win, "frameElement", { value: null, configurable: true });
  Reflect.defineProperty(win, "parent", { value: win, configurable: true, writable: true });
}

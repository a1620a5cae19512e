// Changes of URL, and the page's ways of leaving.

import { unseenFields } from "../dom/secrets";
import type { Win } from "../dom/tree";
import { attr, isFrame } from "../dom/tree";
import type { Push } from "../wire.gen";
import type { Cause, Causes } from "./cause";
import type { Network } from "./network";
import { apply, type Realm } from "./realm";

/** A form's submission or a step through history starts in a later task, within this long. */
const DEPARTURE_MS = 100;

/** The part of the Navigation API that is used here. */
interface NavigateEvent extends Event {
  destination: { url: string; sameDocument: boolean };
  navigationType: string;
  formData: FormData | null;
  downloadRequest: string | null;
}

/** The step that is told of navigations. */
export interface NavigationListener {
  /** The URL has changed, and the document stays. */
  moved(): void;
  /** The top document, or else a same-origin frame, has begun to load another. */
  leaving(cause: Cause, top: boolean): void;
  downloading(url: string, cause: Cause): void;
  /** The document is ending, and this is its last chance to report. */
  flush(): void;
}

/** What the tracing of navigations needs of the agent. */
export interface Tracing {
  readonly win: Win;
  readonly causes: Causes;
  readonly network: Network;
  readonly options: { early: boolean; pasted: boolean };
  readonly watch: NavigationListener | null;
  hello(ifMoved: boolean): void;
  push(message: Push): void;
  dropClosedRealms(): void;
}

/** The frames whose next load is being waited for. */
const loading = new WeakSet<Element>();

/** Counts a frame's navigation as work, if `cause` is the action's. */
export function awaitFrame(
  tracing: Tracing,
  frame: HTMLIFrameElement,
  cause: Cause,
  method: string,
  url: string,
): void {
  const { causes, network } = tracing;
  if (!causes.isOurs(cause) || loading.has(frame)) return;
  loading.add(frame);
  tracing.watch?.leaving(cause, false);
  // A browser connection reports a frame's navigation; without one, its load event has to do.
  const exchange =
    tracing.options.pasted && url ? network.start(tracing.win, method, url, "navigation", null, cause) : null;
  const end = causes.begin(cause, "a frame's load");
  causes.route(frame, cause);
  const loaded = (): void => {
    const win = frame.contentDocument?.defaultView;
    if (exchange) network.finish(exchange, { status: (win && statusOf(win)) || undefined });
    loading.delete(frame);
    end();
  };
  frame.addEventListener("load", loaded, { once: true });
}

export function trackNavigation(realm: Realm, tracing: Tracing): void {
  const { causes, network } = tracing;
  const { clock } = causes;
  const top = realm.win === tracing.win;
  const moved = (): void => {
    if (!top) return;
    tracing.hello(true);
    tracing.watch?.moved();
  };
  for (const method of ["pushState", "replaceState"]) {
    realm.wrap(realm.prototypeOf("History"), method, (original, self, args) => {
      apply(original, self, args);
      moved();
    });
  }
  realm.listen("popstate hashchange", moved);

  // <form target=frame> loads its answer into that frame, which fires no navigate event while it is still blank.
  const submitted = (form: Element, cause: Cause): void => {
    causes.expectFollowUp(cause, "a navigation", DEPARTURE_MS);
    const target = attr(form, "target");
    const frame = target && [...form.ownerDocument.getElementsByName(target)].find(isFrame);
    if (frame)
      awaitFrame(tracing, frame, cause, attr(form, "method") || "GET", attr(form, "action") || realm.win.location.href);
  };

  const departing = (original: (...args: unknown[]) => unknown, self: unknown, args: unknown[]): unknown => {
    causes.expectFollowUp(causes.current(), "a navigation", DEPARTURE_MS);
    return apply(original, self, args);
  };
  for (const method of ["back", "forward", "go"]) realm.wrap(realm.prototypeOf("History"), method, departing);
  realm.wrap<Element>(realm.prototypeOf("HTMLFormElement"), "submit", (original, form, args) => {
    submitted(form, causes.current());
    return apply(original, form, args);
  });
  realm.listen("submit", (event) => {
    const cause = causes.current();
    const end = causes.begin(cause, "a navigation");
    clock.hop(() => {
      if (!event.defaultPrevented) submitted(event.target as Element, cause);
      end();
    });
  });
  // The form will have gone when its post is read, and the post does not say which fields were hidden.
  realm.listen("formdata", () => {
    const fields = unseenFields(realm.win.document);
    if (fields.hidden.length + fields.passwords.length > 0) tracing.push({ type: "form", fields });
  });

  const navigating = (event: Event): void => {
    const { destination, formData, downloadRequest, navigationType } = event as NavigateEvent;
    if (destination.sameDocument) return;
    const cause = causes.current();
    if (downloadRequest !== null) {
      tracing.watch?.downloading(destination.url, cause);
      return;
    }
    if (top) network.leftAt = clock.now();
    tracing.watch?.leaving(cause, top);
    if (top && tracing.options.pasted) {
      causes.expectFollowUp(cause, "a navigation", DEPARTURE_MS);
      const again = navigationType === "reload" || navigationType === "traverse";
      tracing.push({ type: "leaving", method: again ? "" : formData ? "POST" : "GET" });
    }
    const frame = top ? null : realm.win.frameElement;
    if (frame) awaitFrame(tracing, frame as HTMLIFrameElement, cause, formData ? "POST" : "GET", destination.url);
  };
  const { navigation } = realm.win as unknown as { navigation?: EventTarget };
  navigation?.addEventListener("navigate", navigating);
  realm.onRestore(() => navigation?.removeEventListener("navigate", navigating));
  realm.listen("pagehide", () => (top ? tracing.watch?.flush() : clock.hop(() => tracing.dropClosedRealms())));
}

/** The HTTP status of the window's document, or 0 where the browser does not say. */
export function statusOf(win: Window): number {
  const [entry] = win.performance.getEntriesByType("navigation") as (PerformanceEntry & { responseStatus?: number })[];
  return entry?.responseStatus ?? 0;
}

export function wasRedirected(win: Window): boolean {
  const [entry] = win.performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  return !!entry?.redirectCount;
}

/** Whether a meta element is about to send the page elsewhere, as a short timer would. */
export function refreshesSoon(document: Document): boolean {
  const meta = document.querySelector("meta[http-equiv=refresh i]");
  return !!meta && Number.parseFloat(attr(meta, "content")) <= 1;
}

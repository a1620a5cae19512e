// Changes of URL, and the page's ways of leaving.
import type { Cause } from "./cause";
import { attr, isFrame } from "./dom";
import { apply, type Realm } from "./realm";
import type { Tracker } from "./tracker";

/** A form's submission or a step through history starts in a later task, within this long. */
const DEPARTURE_MS = 100;

/** The part of the Navigation API that is used here. */
interface NavigateEvent extends Event {
  destination: { url: string; sameDocument: boolean };
  formData: FormData | null;
  downloadRequest: string | null;
}

/** The frames whose next load is being waited for. */
const loading = new WeakSet<Element>();

/** Counts a frame's navigation as work, if `cause` is the action's. */
export function awaitFrame(
  tracker: Tracker,
  frame: HTMLIFrameElement,
  cause: Cause,
  method: string,
  url: string,
): void {
  const { causes, network } = tracker;
  if (!causes.isOurs(cause) || loading.has(frame)) return;
  loading.add(frame);
  tracker.watch?.leaving(cause, false);
  // A browser connection reports a frame's navigation; without one, its load event has to do.
  const exchange =
    tracker.options.alone && url ? network.start(tracker.win, method, url, "navigation", null, cause) : null;
  const end = causes.begin(cause);
  causes.route(frame, cause);
  const loaded = (): void => {
    const win = frame.contentDocument?.defaultView;
    if (exchange) network.finish(exchange, { status: (win && statusOf(win)) || undefined });
    loading.delete(frame);
    end();
  };
  frame.addEventListener("load", loaded, { once: true });
}

export function trackNavigation(realm: Realm, tracker: Tracker): void {
  const { causes, clock, network } = tracker;
  const top = realm.win === tracker.win;
  const moved = (): void => {
    if (!top) return;
    tracker.hello(true);
    tracker.watch?.moved();
  };
  for (const method of ["pushState", "replaceState"]) {
    realm.wrap(realm.prototypeOf("History"), method, (original, self, args) => {
      apply(original, self, args);
      moved();
    });
  }
  realm.listen("popstate hashchange", moved);

  // A frame that is still blank fires no navigate event.
  const submitted = (form: Element, cause: Cause): void => {
    causes.expectSequel(cause, DEPARTURE_MS);
    const target = attr(form, "target");
    const frame = target && [...form.ownerDocument.getElementsByName(target)].find(isFrame);
    if (frame)
      awaitFrame(tracker, frame, cause, attr(form, "method") || "GET", attr(form, "action") || realm.win.location.href);
  };

  const departing = (original: (...args: unknown[]) => unknown, self: unknown, args: unknown[]): unknown => {
    causes.expectSequel(causes.current(), DEPARTURE_MS);
    return apply(original, self, args);
  };
  for (const method of ["back", "forward", "go"]) realm.wrap(realm.prototypeOf("History"), method, departing);
  realm.wrap<Element>(realm.prototypeOf("HTMLFormElement"), "submit", (original, form, args) => {
    submitted(form, causes.current());
    return apply(original, form, args);
  });
  realm.listen("submit", (event) => {
    const cause = causes.current();
    const end = causes.begin(cause);
    clock.hop(() => {
      if (!event.defaultPrevented) submitted(event.target as Element, cause);
      end();
    });
  });

  const navigating = (event: Event): void => {
    const { destination, formData, downloadRequest } = event as NavigateEvent;
    if (destination.sameDocument) return;
    const cause = causes.current();
    if (downloadRequest !== null) {
      tracker.watch?.downloading(destination.url, cause);
      return;
    }
    if (top) network.leftAt = clock.now();
    tracker.watch?.leaving(cause, top);
    if (top && tracker.options.alone) causes.expectSequel(cause, DEPARTURE_MS);
    const frame = top ? null : realm.win.frameElement;
    if (frame) awaitFrame(tracker, frame as HTMLIFrameElement, cause, formData ? "POST" : "GET", destination.url);
  };
  const { navigation } = realm.win as unknown as { navigation?: EventTarget };
  navigation?.addEventListener("navigate", navigating);
  realm.onRestore(() => navigation?.removeEventListener("navigate", navigating));
  realm.listen("pagehide", () => (top ? tracker.watch?.flush() : clock.hop(() => tracker.dropClosedRealms())));
}

/** The HTTP status of the window's document, or 0 where the browser does not say. */
export function statusOf(win: Window): number {
  const [entry] = win.performance.getEntriesByType("navigation") as (PerformanceEntry & { responseStatus?: number })[];
  return entry?.responseStatus ?? 0;
}

/** Whether a meta element is about to send the page elsewhere, as a short timer would. */
export function refreshesSoon(document: Document): boolean {
  const meta = document.querySelector("meta[http-equiv=refresh i]");
  return !!meta && Number.parseFloat(attr(meta, "content")) <= 1;
}

// Keeps a pasted tab on its page during a sweep: a new document would have no agent.
import type { Win } from "../dom/tree";

/** A hold that the server stops renewing ends by itself. It outlasts the longest step. */
const LEASE_MS = 150_000;

export interface Hold {
  /** Says where the page has tried to go since the last call, and renews the hold. */
  take(): string;
  release(): void;
}

export function holdPage(win: Win): Hold {
  const listening = new win.AbortController();
  const { signal } = listening;
  let held = "";
  let until = Date.now() + LEASE_MS;

  const stops = (destination: string): boolean => {
    if (Date.now() > until) listening.abort();
    else held = destination;
    return !signal.aborted;
  };

  if (win.navigation) {
    const onNavigate = (event: NavigateEvent): void => {
      // A form that a script submits counts as userInitiated, so that is no reason to let one through.
      const stays = event.destination.sameDocument || event.downloadRequest !== null;
      if (!stays && event.cancelable && stops(event.destination.url)) event.preventDefault();
    };
    win.navigation.addEventListener("navigate", onNavigate, { signal, capture: true });
  } else {
    // Without the Navigation API, only a script that sets location gets away.
    const onDefault = (event: Event): void => {
      const destination = event.isTrusted && event.type === "click" ? "" : leadsTo(event);
      if (destination && !event.defaultPrevented && stops(destination)) event.preventDefault();
    };
    win.addEventListener("click", onDefault, { signal });
    win.addEventListener("submit", onDefault, { signal });
  }

  // history.back() and close() fire no event that could cancel them, so they are replaced.
  const block = (owner: object, name: string, destination: string): void => {
    const own = Object.getOwnPropertyDescriptor(owner, name);
    const original = Reflect.get(owner, name) as (...args: unknown[]) => unknown;
    const value = (...args: unknown[]) => (stops(destination) ? undefined : original.apply(owner, args));
    Reflect.defineProperty(owner, name, { configurable: true, writable: true, value });
    signal.addEventListener("abort", () =>
      own ? Reflect.defineProperty(owner, name, own) : Reflect.deleteProperty(owner, name),
    );
  };
  for (const name of ["back", "forward", "go"]) block(win.history, name, "another page of the history");
  block(win, "close", "closing the tab");

  return {
    take() {
      const destination = held;
      held = "";
      until = Date.now() + LEASE_MS;
      return destination;
    },
    release: () => listening.abort(),
  };
}

/** Where the default action of a click or a submit would take the page, if anywhere. */
function leadsTo(event: Event): string {
  const target = event.target as Element;
  if (event.type === "submit") {
    return target.getAttribute("method") === "dialog" ? "" : (target.getAttribute("action") ?? "the form's answer");
  }
  const href = target.closest?.("a[href]:not([download])")?.getAttribute("href") ?? "";
  return /^(#|javascript:)/i.test(href) ? "" : href;
}

// A browser reports an uncaught error to the window whose function it called. When the agent
// runs from here and watches another window, that function is one of our wrappers, so the
// page's errors would come here, where neither the page nor its agent would hear of them.
import type { Win } from "../agent/dom/tree";
import { listen } from "./natives";

/** Passes them on to `target`. Returns the function that stops it. */
export function forwardStrayErrors(target: Win): () => void {
  // An object tells which window made it. A thrown string does not, and doubt must not hide an error.
  const isStray = (event: Event, thrown: unknown) => event.isTrusted && !(thrown instanceof Object);
  const stops = [
    listen<ErrorEvent>(window, "error", (event) => {
      const { message, filename, lineno, colno, error } = event;
      if (!isStray(event, error)) return;
      target.dispatchEvent(new target.ErrorEvent("error", { message, filename, lineno, colno, error }));
    }),
    listen<PromiseRejectionEvent>(window, "unhandledrejection", (event) => {
      const { promise, reason } = event;
      if (!isStray(event, reason)) return;
      target.dispatchEvent(new target.PromiseRejectionEvent("unhandledrejection", { promise, reason }));
    }),
  ];
  return () => {
    for (const stop of stops) stop();
  };
}

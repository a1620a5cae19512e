// A browser reports an uncaught error to the window whose function it called. When the agent
// runs from here and watches another window, that function is one of our wrappers, so the
// page's errors would come here, where neither the page nor its agent would hear of them.
import type { Win } from "../agent/dom/tree";
import { listen } from "./natives";

/** Passes them on to `target`. Returns the function that stops it. */
export function forwardStrayErrors(target: Win): () => void {
  // The page's errors are no instances of this window's Object, and ours are. A thrown string
  // could be either's, and is passed on, so that no error of the page's is hidden.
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

// The entry point for a CDP connection, which runs it in every frame, and again
// in a document that it comes back to.
import { type Agent, install } from "./agent";
import { becomeCopy } from "./copy/methods";
import type { Win } from "./dom/tree";

interface Resident extends Pick<Agent, "call" | "element" | "adopt" | "hello" | "detach"> {
  document: Document;
  push(json: string): void;
  /** In a tab that was opened for stored checks, the connection calls this before each document's first script. */
  confine: typeof becomeCopy;
}

interface Globals {
  __tabproof?: Resident;
  __tabproofPush?: (json: string) => void;
}

function start(globals: Globals): void {
  const binding = globals.__tabproofPush;
  delete globals.__tabproofPush;
  const settle = (value: Resident | undefined) =>
    Object.defineProperty(globals, "__tabproof", { value, configurable: true });

  // A same-origin frame is its parent's agent's to watch.
  const parent = window.frameElement && (window.parent as Globals).__tabproof;
  if (parent) {
    settle(parent);
    parent.adopt(document);
    return;
  }
  const earlier = globals.__tabproof;
  const push = binding ?? earlier?.push;
  if (!push) return;
  if (earlier?.document === document) {
    earlier.push = push;
    earlier.hello();
    return;
  }
  // A new window keeps the globals of its first, blank document.
  earlier?.detach();
  const early = document.readyState === "loading" && !document.scripts.length;
  const agent = install(window as Win, { push: (json) => resident.push(json), early, pasted: false });
  const resident: Resident = { ...agent, document, push, confine: becomeCopy };
  settle(resident);
  agent.hello();
}

start(window as Globals);

// Tells whether a part of the page has changed since some earlier moment, so that what was read of it can be kept.

import {
  closest,
  flatParent,
  is,
  isElement,
  knownRoots,
  observerIn,
  onRoot,
  type Root,
  shadowOf,
  windowOf,
} from "./tree";

const OPTIONS: MutationObserverInit = { subtree: true, childList: true, attributes: true, characterData: true };
/** After this many mutations with no question asked, watching stops and all counts as changed. A busy page then pays no more. */
const IDLE_BUDGET = 2000;

let revision = 1;
/** The revision at which the watching began. Nothing is known of earlier ones. */
let oldest = Infinity;
let idle = 0;
let stopRoots: (() => void) | undefined;
const observers = new Map<Document, MutationObserver>();
/** When something at or below each element last changed. */
const edited = new WeakMap<Node, number>();
/** When each node was last put in its place. What was done to it while it was off the page made no record. */
const placed = new WeakMap<Node, number>();
/** When each element last changed in a way that may restyle all below it, as a new class does. */
const restyled = new WeakMap<Node, number>();

const isSheet = (node: Node): boolean => is(node, "style") || is(node, "link");

/** Counts `element` as changed, and so all the elements around it. */
export function markChanged(element: Element): void {
  for (let at: Element | null = element; at && edited.get(at) !== revision; at = flatParent(at))
    edited.set(at, revision);
}

function note({ type, target, attributeName, addedNodes, removedNodes }: MutationRecord): void {
  const element = isElement(target) ? target : flatParent(target);
  if (!element) return;
  markChanged(element);
  // A shadow host's children are drawn in its slots, which no mutation names.
  if (shadowOf(element) && type === "childList") placed.set(element, revision);
  if (attributeName === "slot") placed.set(element.parentNode ?? element, revision);
  for (const node of addedNodes) placed.set(node, revision);
  if (type === "attributes") restyled.set(element, revision);
  if ([element, ...addedNodes, ...removedNodes].some(isSheet))
    restyled.set((element.getRootNode() as ShadowRoot).host ?? element.ownerDocument.documentElement, revision);
}

function take(records: MutationRecord[]): void {
  idle += records.length;
  if (idle > IDLE_BUDGET) stopWatching();
  else records.forEach(note);
}

function observe(root: Root): void {
  const document = root.ownerDocument ?? (root as Document);
  const observer = observers.get(document) ?? observerIn(windowOf(root), take);
  observers.set(document, observer);
  observer.observe(root, OPTIONS);
}

/** attachShadow() makes no mutation record. */
function attached(root: Root): void {
  observe(root);
  const host = flatParent(root);
  if (host) markChanged(host);
}

function catchUp(): void {
  for (const [document, observer] of observers) {
    take(observer.takeRecords());
    if (!document.defaultView) observers.delete(document);
  }
  idle = 0;
}

export function stopWatching(): void {
  for (const observer of observers.values()) observer.disconnect();
  observers.clear();
  stopRoots?.();
  oldest = Infinity;
}

/** Names this moment, for `changedSince`, and watches `document` from now on. */
export function currentRevision(document: Document): number {
  catchUp();
  if (oldest === Infinity) {
    oldest = revision;
    stopRoots = onRoot(attached);
    knownRoots().forEach(observe);
  }
  observe(document);
  return revision++;
}

/** Whether the markup in `element` may have changed. */
export function changedSince(element: Element, since: number): boolean {
  catchUp();
  if (since < oldest || (edited.get(element) ?? 0) > since) return true;
  return !!closest(element, (at) => (placed.get(at) ?? 0) > since);
}

/** The last revision at which a style sheet changed, or an attribute of `element` or of one around it. */
export function lastRestyle(element: Element): number {
  let last = 0;
  for (let at: Element | null = element; at; at = flatParent(at)) last = Math.max(last, restyled.get(at) ?? 0);
  return last;
}

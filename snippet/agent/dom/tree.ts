// The flat tree: the page as it is drawn, through shadow roots, slots and
// same-origin frames. Nodes come from many windows, so nothing here may use
// instanceof or a bare `document`.

import { SPELLING } from "../wire.gen";

/** A window with its constructors. */
export type Win = Window & typeof globalThis;
export type Root = Document | ShadowRoot;

export const isElement = (node: Node): node is Element => node.nodeType === 1;
export const isText = (node: Node): node is Text => node.nodeType === 3;

export function is<K extends keyof HTMLElementTagNameMap>(node: Node, tag: K): node is HTMLElementTagNameMap[K] {
  return (node as Element).localName === tag;
}

export const isFrame = (node: Node): node is HTMLIFrameElement =>
  is(node, "iframe") || (node as Element).localName === "frame";

export const attr = (element: Element, name: string): string => element.getAttribute(name) ?? "";

const INVISIBLE = new RegExp(`[${SPELLING.invisible}]`, "g");

/** Collapses white space, and drops the characters that draw nothing. To compare texts, use `normalize`. */
export const squeeze = (text: string): string => text.replace(INVISIBLE, "").replace(/\s+/g, " ").trim();

/**
 * Cuts text to `limit` units, never inside a surrogate pair. Page text must never be cut without this "…":
 * it is how a masker knows "hunte…" for the start of the secret "hunter2".
 */
export function clip(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, limit).replace(/[\ud800-\udbff]$/, "")}…`;
}

export const quote = (text: string, limit = 80): string => JSON.stringify(clip(squeeze(text), limit));

/** JSON.stringify, whatever an old library has added to Array.prototype. `change` may replace a field's value. */
export function stringify(value: unknown, change?: (key: string, value: unknown) => unknown): string {
  if (!change && !("toJSON" in Array.prototype)) return JSON.stringify(value);
  return JSON.stringify(value, function (this: Record<string, unknown>, key, converted: unknown) {
    const field = Array.isArray(this[key]) ? this[key] : converted;
    return change ? change(key, field) : field;
  });
}

export function windowOf(node: Node): Win {
  // Once a frame has gone on to its next page, the nodes that a step saw there have no window.
  return ((node.ownerDocument ?? (node as Document)).defaultView ?? globalThis) as Win;
}

/**
 * Chrome gives a node the prototypes of the window whose function first meets it. If a function of the top window
 * took a frame's records, `node instanceof HTMLElement` would be false in that frame. A proxy belongs to the window that made it.
 */
export const observerIn = (win: Win, callback: MutationCallback): MutationObserver =>
  new win.MutationObserver(new win.Proxy(callback, {}));

// A form's field named "parentNode" shadows the property, and would make a loop of every climb.
const parentNode = Object.getOwnPropertyDescriptor(Node.prototype, "parentNode")?.get as (this: Node) => Node | null;

/** The closed shadow roots that were attached while the agent was there. The page has no way to this map. */
const closedRoots = new WeakMap<Node, ShadowRoot>();

/** An element's shadow root, open or closed. Use it in place of `element.shadowRoot`. */
export const shadowOf = (element: Element): ShadowRoot | null => element.shadowRoot ?? closedRoots.get(element) ?? null;

/** The slot that draws a node. `assignedSlot` is null for the slots of a closed root. */
export function slotOf(node: Node, parent = parentNode.call(node)): HTMLSlotElement | null {
  const root = parent && closedRoots.get(parent);
  if (!root) return (node as Element).assignedSlot ?? null;
  const name = isElement(node) ? attr(node, "slot") : "";
  const takes = (slot: HTMLSlotElement): boolean =>
    root.slotAssignment === "manual" ? slot.assignedNodes().includes(node) : slot.name === name;
  return [...root.querySelectorAll("slot")].find(takes) ?? null;
}

/**
 * The node that an event was sent to. Heard on the window, an event names only the host of a closed root,
 * so inside that root it is found again: under the pointer, or else where the focus is.
 */
export function eventTarget(event: Event): Node {
  let target = event.composedPath()[0] as Node;
  const { clientX, clientY, pointerId } = event as PointerEvent;
  // The click that Enter or element.click() makes has no pointer.
  const pointed = clientX !== undefined && pointerId !== -1;
  for (let root = closedRoots.get(target) ?? null; root; root = shadowOf(target as Element)) {
    const inner = pointed ? root.elementFromPoint(clientX, clientY) : root.activeElement;
    if (!inner || !root.contains(inner)) break;
    target = inner;
  }
  return target;
}

/** The element that a node is drawn in, which for a frame's root is the frame. */
export function flatParent(node: Node): Element | null {
  const above = parentNode.call(node);
  const parent = slotOf(node, above) ?? above;
  if (!parent)
    return (node as ShadowRoot).host?.nodeType === 1 && node.nodeType === 11 ? (node as ShadowRoot).host : null;
  if (isElement(parent)) return parent;
  if (parent.nodeType === 9) return (parent as Document).defaultView?.frameElement ?? null;
  return (parent as ShadowRoot).host ?? null;
}

/** The nearest of `node` and its flat ancestors that passes `test`. */
export function closest(node: Node, test: (element: Element) => boolean): Element | null {
  for (let at = isElement(node) ? node : flatParent(node); at; at = flatParent(at)) if (test(at)) return at;
  return null;
}

export const contains = (outer: Element, node: Node): boolean => closest(node, (at) => at === outer) !== null;

/** Whether a node is in a document that is still shown. */
export const isAttached = (node: Node): boolean => node.isConnected && !!node.ownerDocument?.defaultView;

/** Visits the children that are drawn inside `element`; a same-origin frame's is its root. */
export function eachChild(element: Element, visit: (child: Node) => void): void {
  let parent: Node = element;
  const shadow = shadowOf(element);
  if (shadow) {
    parent = noteRoot(shadow);
  } else if (is(element, "slot")) {
    const assigned = element.assignedNodes();
    for (const node of assigned) visit(node);
    if (assigned.length) return;
  } else if (isFrame(element)) {
    const root = element.contentDocument && noteRoot(element.contentDocument).documentElement;
    if (root) visit(root);
    return;
  }
  for (let child = parent.firstChild; child; child = child.nextSibling) visit(child);
}

const noted = new WeakSet<Root>();
const roots = new Set<WeakRef<Root>>();
const rootListeners = new Set<(root: Root) => void>();

/** Records a shadow root or a frame's document, which no observer of the page would see into. */
export function noteRoot<T extends Root>(root: T): T {
  if (!noted.has(root)) {
    noted.add(root);
    if (root.nodeType === 11 && (root as ShadowRoot).mode === "closed")
      closedRoots.set((root as ShadowRoot).host, root as ShadowRoot);
    roots.add(new WeakRef(root));
    if (roots.size % 1024 === 0) knownRoots();
    for (const listener of rootListeners) listener(root);
  }
  return root;
}

export function onRoot(listener: (root: Root) => void): () => void {
  rootListeners.add(listener);
  return () => rootListeners.delete(listener);
}

export function knownRoots(): Root[] {
  const alive: Root[] = [];
  for (const ref of roots) {
    const root = ref.deref();
    if (root) alive.push(root);
    else roots.delete(ref);
  }
  return alive;
}

/** A document's getAnimations() leaves out those in shadow roots and frames. */
export const animationsIn = (document: Document): Animation[] =>
  [document, ...knownRoots().filter((root) => root !== document)].flatMap((root) => root.getAnimations());

/** Finds the roots that were made before the agent came, or by the parser. */
export function discoverRoots(root: Root): void {
  for (const element of root.querySelectorAll("*")) {
    const inner = shadowOf(element) ?? (isFrame(element) ? element.contentDocument : null);
    if (inner) discoverRoots(noteRoot(inner));
  }
}

/** The shadow roots at any depth inside `scope`, in its own document. */
export function shadowsIn(scope: Element): ShadowRoot[] {
  const top = scope === scope.ownerDocument.documentElement;
  return knownRoots().filter((root): root is ShadowRoot => {
    const host = root.nodeType === 11 ? (root as ShadowRoot).host : null;
    return !!host?.isConnected && host.ownerDocument === scope.ownerDocument && (top || contains(scope, host));
  });
}

/** The element that holds a tab's badge. It is known by its tag, since it may come from another world. */
export const BADGE_TAG = "tabproof-badge";
/** The event that tells a badge that the pointer is being aimed at what lies under it. */
export const BADGE_AIMED_AT = "tabproof-aimed-at";

/** Like querySelectorAll, through shadow roots, in the order of drawing. */
export function queryAll(scope: Element, selector: string): Element[] {
  const from = scope === scope.ownerDocument.documentElement ? scope.ownerDocument : scope;
  const light = [...from.querySelectorAll(selector)];
  // Leave out our badge. It stands after <body>, so if it matches, it is the last match.
  if (light[light.length - 1]?.localName === BADGE_TAG) light.pop();
  const shadowed = shadowsIn(scope).flatMap((root) => [...root.querySelectorAll(selector)]);
  return shadowed.length ? inPageOrder(scope, light.concat(shadowed)) : light;
}

/** Sorts elements of `scope` as they are drawn; those that are not drawn come last. */
export function inPageOrder(scope: Element, elements: Element[]): Element[] {
  const left = new Set(elements);
  const ordered: Element[] = [];
  const visit = (node: Node): void => {
    if (!left.size || !isElement(node)) return;
    if (left.delete(node)) ordered.push(node);
    eachChild(node, visit);
  };
  visit(scope);
  return ordered.concat([...left]);
}

/** The focused element, inside shadow roots and same-origin frames too. */
export function focusedIn(root: Root): Element | null {
  const active = root.activeElement;
  const inner = active && (shadowOf(active) ?? (isFrame(active) ? active.contentDocument : null));
  return (inner && focusedIn(inner)) ?? active;
}

/** A short spelling of an element for a person, such as `div#banner "We use cookies"`. */
export function sketch(element: Element): string {
  const id = attr(element, "id");
  const className = attr(element, "class").trim().split(/\s+/)[0];
  const tag = element.localName + clip(id ? `#${id}` : className ? `.${className}` : "", 40);
  // biome-ignore lint/performance/useDomNodeTextContent: textContent would quote scripts and hidden text.
  const text = squeeze(clip((element as HTMLElement).innerText ?? "", 400));
  return text ? `${tag} ${quote(text)}` : tag;
}

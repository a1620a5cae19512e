// What synthetic input asks of elements. They may belong to any window, so none of it uses instanceof.

import { hasEditContext } from "../../dom/face";
import { isEditor } from "../../dom/text";
import { BADGE_TAG, flatParent, focusedIn, is, shadowOf, windowOf } from "../../dom/tree";

export type Pause = (ms: number) => Promise<void>;
export type TextField = HTMLInputElement | HTMLTextAreaElement;

const TEXT_TYPES = new Set(["text", "search", "url", "tel", "email", "password", "number"]);

export function isTextField(element: Element): element is TextField {
  return is(element, "textarea") || (is(element, "input") && TEXT_TYPES.has(element.type));
}

export function isEditable(element: Element): boolean {
  return isTextField(element) ? !element.readOnly && !element.disabled : isEditor(element) || hasEditContext(element);
}

/** The element and its ancestors as they are drawn, through slots and shadow roots. */
export function ancestry(element: Element): Element[] {
  const chain: Element[] = [];
  for (let at: Element | null = element; at?.ownerDocument === element.ownerDocument; at = flatParent(at))
    chain.push(at);
  return chain;
}

/** Where keys go: the focused element, inside shadow roots and same-origin frames. */
export const keyTarget = (doc: Document): Element => focusedIn(doc) ?? doc.documentElement;

export function topDocument(element: Element): Document {
  let doc = element.ownerDocument;
  while (doc.defaultView?.frameElement) doc = doc.defaultView.frameElement.ownerDocument;
  return doc;
}

export function elementAt(doc: Document, x: number, y: number): Element | undefined {
  let hit = doc.elementsFromPoint(x, y).find((element) => element.localName !== BADGE_TAG);
  for (;;) {
    const root = hit && shadowOf(hit);
    const inner = root?.elementFromPoint(x, y);
    if (!inner || inner.getRootNode() !== root) return hit;
    hit = inner;
  }
}

/** The key that Mod is on this browser's system. */
export const systemModifier = (doc: Document): string =>
  /^(Mac|iP)/.test(windowOf(doc).navigator.platform) ? "Meta" : "Control";

export function modifierState(modifiers: readonly string[]): EventModifierInit {
  return {
    altKey: modifiers.includes("Alt"),
    ctrlKey: modifiers.includes("Control"),
    metaKey: modifiers.includes("Meta"),
    shiftKey: modifiers.includes("Shift"),
  };
}

/** Tells the page that a control has a new value, as the browser does after a choice. */
export function announceChange(control: Element): void {
  const { Event } = windowOf(control);
  control.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  control.dispatchEvent(new Event("change", { bubbles: true }));
}

/** Sets a value past the setter that React puts on the element, which would hide the change from it. */
export function setValue(field: TextField, value: string): void {
  const view = windowOf(field);
  const { prototype } = is(field, "textarea") ? view.HTMLTextAreaElement : view.HTMLInputElement;
  Reflect.set(prototype, "value", value, field);
}

/** Replaces methods of a prototype for as long as `during` takes. */
export async function withMethods<T extends object>(
  prototype: T,
  methods: Partial<T>,
  during: () => Promise<void>,
): Promise<void> {
  const names = (Object.keys(methods) as (keyof T)[]).filter((name) => name in prototype);
  const saved = names.map((name) => [name, prototype[name]] as const);
  for (const name of names) Reflect.set(prototype, name, methods[name]);
  try {
    await during();
  } finally {
    for (const [name, method] of saved) Reflect.set(prototype, name, method);
  }
}

// Moving the focus, with the events that go with it.

import { hasEditContext } from "../../dom/face";
import { isEditor } from "../../dom/text";
import { is, shadowOf, windowOf } from "../../dom/tree";
import { ancestry, isTextField, keyTarget, type TextField, topDocument } from "./elements";

const FOCUSABLE = `a[href], area[href], button, input:not([type="hidden"]), select, textarea, iframe,
  details > summary:first-of-type, audio[controls], video[controls], [tabindex]`;

/** The value that the page last heard of by a change event, for each field that we have edited. */
const committed = new WeakMap<Element, string>();
const watched = new WeakSet<Element>();

/** Notes a field's value before an edit, so that `commit` can tell whether it changed. */
export function beginEdit(field: TextField): void {
  if (!committed.has(field)) committed.set(field, field.value);
}

/** Fires the change event that an edited field owes, as Enter or leaving it would. */
export function commit(field: Element): void {
  const before = committed.get(field);
  committed.delete(field);
  if (!isTextField(field) || before === undefined || before === field.value) return;
  const { value } = field;
  field.dispatchEvent(new (windowOf(field).Event)("change", { bubbles: true }));
  if (watched.has(field)) return;
  // The browser may fire its own "change" when the field is left. Swallow that one, or a page that saves on change
  // would save twice.
  watched.add(field);
  const swallow = (event: Event) => {
    field.removeEventListener("change", swallow, true);
    watched.delete(field);
    if (event.isTrusted && field.value === value) event.stopImmediatePropagation();
  };
  field.addEventListener("change", swallow, true);
}

/**
 * Focuses `to`, or with null only leaves what has the focus. A window that is not in
 * front fires no focus events, so those that do not come are made up.
 */
export function moveFocus(doc: Document, to: Element | null, options: FocusOptions = { preventScroll: true }): void {
  const from = keyTarget(topDocument(doc.documentElement));
  if (from === to) return;
  const fired = new Set<string>();
  const note = (event: Event) => fired.add(event.type);
  const listened = [
    [from, "change"],
    [from, "blur"],
    [to, "focus"],
  ] as const;
  for (const [element, type] of listened) element?.addEventListener(type, note, true);
  if (to) (to as HTMLElement).focus(options);
  else if (!is(from, "body")) (from as HTMLElement).blur();
  for (const [element, type] of listened) element?.removeEventListener(type, note, true);

  const now = keyTarget(topDocument(doc.documentElement));
  if (now === from) return;
  if (fired.has("change")) committed.delete(from);
  if (from.isConnected && !is(from, "body")) {
    commit(from);
    if (!fired.has("blur")) fireFocus(from, "blur", "focusout", to);
  }
  if (now === to && !fired.has("focus")) fireFocus(now, "focus", "focusin", is(from, "body") ? null : from);
}

function fireFocus(element: Element, plain: string, bubbling: string, relatedTarget: Element | null): void {
  const view = windowOf(element);
  element.dispatchEvent(new view.FocusEvent(plain, { view, composed: true, relatedTarget }));
  element.dispatchEvent(new view.FocusEvent(bubbling, { view, composed: true, bubbles: true, relatedTarget }));
}

export function isFocusable(element: Element): boolean {
  const editingHost = isEditor(element) && !(element.parentElement && isEditor(element.parentElement));
  return (editingHost || hasEditContext(element) || element.matches(FOCUSABLE)) && !element.matches(":disabled");
}

/** What Tab does: the next stop in the page, or with `backwards` the one before. */
export function tabFrom(from: Element, backwards: boolean): void {
  const root = ancestry(from).find((element) => is(element, "dialog") && element.matches(":modal"));
  const stops: Element[] = [];
  collectStops(root ?? topDocument(from).documentElement, from, stops);
  stops.sort((a, b) => rank(a) - rank(b));
  if (backwards) stops.reverse();
  const start = is(from, "body") && !isEditor(from) ? 0 : stops.indexOf(from) + 1;
  const next = stops.slice(start).find((stop) => stop !== from) ?? null;
  moveFocus((next ?? from).ownerDocument, next, {});
  if (next && is(next, "input") && isTextField(next)) next.select();
}

/** Stops with a positive tabindex come first, in its order. */
function rank(element: Element): number {
  const index = (element as HTMLElement).tabIndex;
  return index > 0 ? index : Number.MAX_SAFE_INTEGER;
}

function collectStops(element: Element, from: Element, stops: Element[]): void {
  if (element.hasAttribute("inert")) return;
  const inner = is(element, "iframe") ? element.contentDocument?.documentElement : undefined;
  if (element === from || (!inner && isStop(element, from))) stops.push(element);
  const slotted = is(element, "slot") ? element.assignedElements() : [];
  const children = inner ? [inner] : slotted.length > 0 ? slotted : (shadowOf(element) ?? element).children;
  for (const child of Array.from(children)) collectStops(child, from, stops);
}

function isStop(element: Element, from: Element): boolean {
  if (!isFocusable(element) || Number(element.getAttribute("tabindex")) < 0) return false;
  if (shadowOf(element)?.delegatesFocus || !element.checkVisibility({ visibilityProperty: true })) return false;
  if (!is(element, "input") || element.type !== "radio") return true;
  const group = radioGroup(element);
  return !group.some((radio) => radio === from) && (element.checked || !group.some((radio) => radio.checked));
}

export function radioGroup(radio: HTMLInputElement): HTMLInputElement[] {
  if (!radio.name) return [radio];
  const radios = (radio.getRootNode() as ParentNode).querySelectorAll<HTMLInputElement>('input[type="radio"]');
  return Array.from(radios).filter((other) => other.name === radio.name && other.form === radio.form);
}

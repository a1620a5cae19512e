// Everything on the page is built here, from elements and text nodes. Nothing
// parses markup, so page text cannot become any.

export type Child = Node | string | false | null | undefined;
type Attributes = Record<string, string | boolean | undefined>;

// Direction controls, such as U+202E, would let page text reorder or hide the words that a person approves.
const deceptive = /[\u202a-\u202e\u2066-\u2069\u{e0000}-\u{e0061}]/gu;

function toNodes(children: Child[]): (Node | string)[] {
  return children.flatMap<Node | string>((child) => {
    if (!child) return [];
    return typeof child === "string" ? child.replace(deceptive, "\ufffd") : child;
  });
}

/** Makes an element. A string in place of the attributes is its class. */
export function h<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  attributes: Attributes | string = {},
  ...children: Child[]
): HTMLElementTagNameMap[K] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(typeof attributes === "string" ? { class: attributes } : attributes)) {
    if (value) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...toNodes(children));
  return element;
}

export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren(...toNodes(children));
}

/** Sets text only if it differs, which spares a selection and a screen reader. */
export function setText(element: Element, text: string): void {
  if (element.textContent !== text) fill(element, text);
}

/** Returns a function that redraws parent only when its data has changed. */
export function drawer<T>(parent: Element, draw: (data: T) => Child[]): (data: T) => void {
  let drawn: string | undefined;
  return (data) => {
    const next = JSON.stringify(data);
    if (next === drawn) return;
    drawn = next;
    const focused = parent.contains(document.activeElement) && document.activeElement?.getAttribute("href");
    fill(parent, ...draw(data));
    if (focused) parent.querySelector<HTMLElement>(`[href="${CSS.escape(focused)}"]`)?.focus();
  };
}

export interface Row<T> {
  element: HTMLElement;
  update?(item: T): void;
}

/** Returns a function that keeps one row for each item, and never rebuilds or moves a row that stays. */
export function keyed<T>(parent: Element, key: (item: T) => string, create: (item: T) => Row<T>): (items: T[]) => void {
  const rows = new Map<string, Row<T>>();
  return (items) => {
    const wanted = new Set(items.map(key));
    for (const [id, row] of rows) {
      if (wanted.has(id)) continue;
      row.element.remove();
      rows.delete(id);
    }
    let next = parent.firstElementChild;
    for (const item of items) {
      const row = rows.get(key(item)) ?? create(item);
      rows.set(key(item), row);
      row.update?.(item);
      if (row.element === next) next = next.nextElementSibling;
      else parent.insertBefore(row.element, next);
    }
  };
}

export function button(label: string, kind: string, click: () => void): HTMLButtonElement {
  const element = h("button", { type: "button", class: kind }, label);
  element.addEventListener("click", click);
  return element;
}

export function panel(title: string, tools: Child[], ...body: Child[]): HTMLElement {
  return h("section", { class: "panel", "aria-label": title }, h("header", {}, h("h2", {}, title), ...tools), ...body);
}

export function empty(title: string, ...advice: Child[]): HTMLElement {
  return h("div", "empty", h("strong", {}, title), h("p", {}, ...advice));
}

export function facts(...pairs: [name: string, value: Child][]): HTMLElement {
  const known = pairs.filter(([, value]) => value);
  return h("dl", "facts", ...known.flatMap(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));
}

export const code = (text: string): HTMLElement => h("code", {}, text);
export const tag = (text: string, tone = ""): HTMLElement => h("span", `tag ${tone}`, text);

/** Reports whether a key press is free to be a shortcut. */
export function isShortcut(event: KeyboardEvent): boolean {
  const typing = event.target instanceof Element && event.target.matches("input, textarea, select");
  return !(typing || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]"));
}

/** Shows a modal dialog, and resolves to its return value once it has closed. */
export function modal(dialog: HTMLDialogElement): Promise<string> {
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue);
    });
  });
}

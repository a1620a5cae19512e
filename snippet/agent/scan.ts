// A picture of what a person would notice on the page, to compare with a later one.
import { checkedOf, fieldValue, isControlRole, roleOf, takesText } from "./aria";
import { attr, contains, eachChild, is, isElement, isText, squeeze } from "./dom";
import { drawnText } from "./text";
import { look, REPLACED } from "./visible";

/** A list with this many children is pictured a row at a time, without reading styles. */
const LONG_LIST = 200;

/** A line of text, a control, or a whole row of a long list. */
export interface Item {
  element: Element;
  role: string;
  kind: "text" | "control" | "row";
  text: string;
  /** Equal keys look the same to a person. */
  key: string;
  /** The text nodes that make it up, and what each held. */
  nodes: Text[];
  data: string[];
}

const NOTICES = /^(alert|status|heading|tooltip)$/;
const LANDMARKS = /^(dialog|alertdialog|iframe|progressbar)$/;
const STATE_ATTRIBUTES = [
  "disabled",
  "readonly",
  "aria-disabled",
  "aria-expanded",
  "aria-selected",
  "aria-invalid",
  "aria-sort",
  "aria-current",
];

function stateOf(element: Element, role: string): string {
  let state = `${attr(element, "aria-label")}|${checkedOf(element)}|${fieldValue(element)}|${drawnText(element)}`;
  for (const name of STATE_ATTRIBUTES) state += element.getAttribute(name)?.replace("false", "-") ?? "-";
  if (is(element, "summary")) state += element.parentElement?.hasAttribute("open");
  if (is(element, "select")) state += element.length;
  return role === "progressbar" ? state + attr(element, "value") : state;
}

/** Takes the pictures of one step, which must agree on what is a long list. */
export class Scanner {
  private readonly long = new WeakMap<Element, boolean>();
  /** The rows of each long list as first seen, good until something in or around the list changes. */
  private readonly rows = new Map<Element, Item[]>();

  /** `focus` is the step's target, whose row is always pictured in full. */
  constructor(private readonly focus: Element | null) {}

  /** Forgets the long lists that a change to `node` could alter. */
  invalidate(node: Node, restyled: boolean): void {
    for (const list of this.rows.keys()) {
      if (contains(list, node) || (restyled && isElement(node) && contains(node, list))) this.rows.delete(list);
    }
  }

  scan(root: Element): Item[] {
    const items: Item[] = [];
    const open = (element: Element, role: string, kind: Item["kind"], key = ""): Item => {
      const item: Item = { element, role, kind, text: "", key, nodes: [], data: [] };
      items.push(item);
      return item;
    };
    const visit = (element: Element, outer: Item | null, notice: string): void => {
      const { gone, seen, present, block, box, shut } = look(element);
      if (gone) return;
      const role = roleOf(element);
      let line = outer;
      if (NOTICES.test(role)) notice = role;
      if (isControlRole(role) || LANDMARKS.test(role) || (role && element.matches("[aria-selected],[aria-sort]"))) {
        // Only a field is still in use when it is transparent.
        const shown = seen || (present && is(element, "input") && attr(element, "aria-hidden") !== "true");
        const control = shown ? open(element, role, "control", role + stateOf(element, role)) : null;
        if (takesText(element)) return;
        line = control && isControlRole(role) ? control : null;
      } else if ((block || role === notice) && line?.kind !== "control") {
        line = null;
      }
      if (REPLACED.has(element.localName)) return;
      const owner = line?.element ?? element;
      const text = (): Item => (line ??= open(owner, notice, "text"));
      if (line && (box === element || is(element, "br"))) line.text += " ";
      const child = (node: Node): void => {
        if (isElement(node)) {
          // An inline child writes on this line, so the line must exist first.
          visit(node, look(node).block && line?.kind !== "control" ? null : text(), notice);
        } else if (seen && !shut && isText(node) && (line || node.data.trim())) {
          const item = text();
          item.text += node.data;
          item.nodes.push(node);
          item.data.push(node.data);
        }
      };
      if (!this.isLong(element)) eachChild(element, child);
      else for (const row of this.rowsOf(element)) row.key ? items.push(row) : child(row.element);
    };
    visit(root, null, "text");
    return items.filter((item) => {
      if (item.kind === "row") return true;
      item.text = squeeze(item.text);
      item.key += `\n${item.text}`;
      return item.kind === "control" || item.text !== "";
    });
  }

  private isLong(element: Element): boolean {
    let long = this.long.get(element);
    if (long === undefined) {
      long = element.childElementCount >= LONG_LIST && !element.shadowRoot && !is(element, "body");
      if (long || element.childElementCount > LONG_LIST / 4) this.long.set(element, long);
    }
    return long;
  }

  /** A row with no key is to be pictured in full. */
  private rowsOf(list: Element): Item[] {
    let rows = this.rows.get(list);
    if (rows) return rows;
    rows = [];
    let focused = this.focus;
    while (focused && focused.parentElement !== list) focused = focused.parentElement;
    const none: never[] = [];
    for (let element = list.firstElementChild; element; element = element.nextElementSibling) {
      const full = element === focused || element.shadowRoot !== null;
      if (!full && element.checkVisibility?.() === false) continue;
      const key = full ? "" : `row\n${element.textContent}`;
      rows.push({ element, role: "row", kind: "row", text: "", key, nodes: none, data: none });
    }
    this.rows.set(list, rows);
    return rows;
  }
}

// A picture of what a person would notice on the page, to compare with a later one.
import { targetOf } from "../act/aim";
import { checkedOf, fieldValue, isControlRole, roleOf, takesText } from "../dom/aria";
import { faceOf } from "../dom/face";
import { isLong, type List, listOf } from "../dom/lists";
import { lastRestyle, markChanged } from "../dom/revisions";
import { drawnText } from "../dom/text";
import {
  animationsIn,
  attr,
  closest,
  eachChild,
  is,
  isAttached,
  isElement,
  isFrame,
  isText,
  shadowOf,
  squeeze,
} from "../dom/tree";
import { type Look, look, REPLACED } from "../dom/visible";
import { type Parts, Walk } from "../dom/walk";

/** A line of text, a control, or a whole row of a long list. */
export interface Item {
  element: Element;
  role: string;
  kind: "text" | "control" | "row";
  text: string;
  /** Equal keys look the same to a person. */
  key: string;
  /** What a field holds. */
  value?: string;
  /** The text nodes that make it up, and what each held. */
  nodes: Text[];
  data: string[];
  /** Which scanner pictured it. A row has none. */
  scanner?: number;
}

/** A page that shows fewer elements is pictured whole each time, which is quick enough and can miss no change of style. */
const LARGE_PAGE = 3000;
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

function stateOf(element: Element, role: string, value: string | null): string {
  let state = `${attr(element, "aria-label")}|${checkedOf(element)}|${value}|${drawnText(element)}`;
  for (const name of STATE_ATTRIBUTES) state += element.getAttribute(name)?.replace("false", "-") ?? "-";
  // A list may mark its current item only by moving the role there.
  state += element.hasAttribute("role");
  if (is(element, "summary")) state += element.parentElement?.hasAttribute("open");
  if (is(element, "select"))
    state += [...element.selectedOptions]
      .map(({ index }) => index)
      .concat(element.length)
      .join();
  return role === "progressbar" ? state + attr(element, "value") : state;
}

/** How an element shows. CSS alone can change that, as `:checked + .panel` does, with no mutation. */
function showing(element: Element): string {
  const { gone, seen, present, shut } = look(element);
  return `${gone} ${seen} ${present} ${shut}`;
}

/** A part of the page is pictured again if this changes. What CSS alone hides inside it changes its size. */
const outline = (element: Element): string =>
  `${lastRestyle(element)} ${showing(element)} ${element.scrollHeight} ${element.scrollWidth}`;

const fieldState = (field: Element): string => stateOf(field, "", fieldValue(field));

/**
 * The elements that are likely to come and go, each with the scanner that first found it so: those out of
 * the flow, and those once hidden in a parent that shows. Each picture looks at them, even in a part that is kept.
 */
const fickle = new WeakMap<Element, number>();
let scanners = 0;
const parts: Parts<Item> = new WeakMap();
/** Whether each element was a long list when the step's first picture was taken. */
const wasLong = new WeakMap<Element, boolean>();

/** Takes the pictures of one step, which must agree on what is a long list. */
export class Scanner {
  private readonly id = ++scanners;
  private first = true;
  /** `focus` is the step's target, whose row is always pictured in full. */
  constructor(private readonly focus: Element | null) {}

  /**
   * The element that hides `node`, if that may have happened before this step. `item` is then from an earlier step's
   * picture, which was kept though `:checked ~ main p {visibility: hidden}` had made it wrong.
   */
  hiddenUnnoticed(item: Item, node: Node): Element | null {
    if (!item.scanner || item.scanner === this.id || !isAttached(node)) return null;
    const hidden = closest(node, (at) => fickle.has(at));
    return hidden && fickle.get(hidden) === this.id && !look(hidden).seen ? hidden : null;
  }

  scan(root: Element): Item[] {
    const walk = new Walk(parts, outline);
    // A notice that is fading will be gone with no mutation, so no picture of it can be kept.
    const animated = new Set(animationsIn(root.ownerDocument).flatMap((animation) => targetOf(animation) ?? []));
    animated.forEach(markChanged);
    const opened: Item[] = [];
    const open = (element: Element, role: string, kind: Item["kind"], key = ""): Item => {
      const item: Item = { element, role, kind, text: "", key, nodes: [], data: [], scanner: this.id };
      walk.found.push(item);
      opened.push(item);
      return item;
    };
    const visit = (element: Element, outer: Item | null, notice: string, above: Look | null): void => {
      const own = look(element);
      const { gone, seen, present, block, box, shut } = own;
      const apart = above && (own.floats || gone || seen !== above.seen || present !== above.present);
      if (apart && !fickle.has(element)) fickle.set(element, this.id);
      if (fickle.has(element)) walk.dependOn(element, showing);
      if (gone) return;
      if (isFrame(element) || animated.has(element)) walk.keepNothing();
      const role = roleOf(element);
      let line = outer;
      if (NOTICES.test(role)) notice = role;
      if (isControlRole(role) || LANDMARKS.test(role) || (role && element.matches("[aria-selected],[aria-sort]"))) {
        // A styled checkbox is often an <input style="opacity:0">, whose state must be pictured. Other transparent controls are hidden.
        const styled = (): boolean => (present && attr(element, "aria-hidden") !== "true") || !!faceOf(element);
        const shown = seen || (is(element, "input") && styled());
        const value = shown ? fieldValue(element) : null;
        const control = shown ? open(element, role, "control", role + stateOf(element, role, value)) : null;
        if (control && value) control.value = value;
        if (value !== null) walk.dependOn(element, fieldState);
        if (takesText(element)) return;
        line = control && isControlRole(role) ? control : null;
      } else if ((block || role === notice) && line?.kind !== "control") {
        line = null;
      }
      if (REPLACED.has(element.localName)) return;
      const owner = line?.element ?? element;
      const text = (): Item => (line ??= open(owner, notice, "text"));
      if (line && (box === element || is(element, "br"))) line.text += " ";
      const visitBlock = (inner: Element): void => visit(inner, null, notice, own);
      const child = (node: Node): void => {
        if (!isElement(node)) {
          if (!seen || shut || !isText(node) || !(line || node.data.trim())) return;
          const item = text();
          item.text += node.data;
          item.nodes.push(node);
          item.data.push(node.data);
        } else if (look(node).block && line?.kind !== "control") {
          walk.part(node, visitBlock);
        } else {
          walk.count();
          // In <p><b>3</b> items</p> both texts are one item, so it is opened before the inline child is visited.
          visit(node, text(), notice, own);
        }
      };
      const long = isLong(element) && !is(element, "body");
      // An empty <tbody> that the action fills is pictured as what it has become.
      if (this.first || !wasLong.has(element)) {
        if (long || element.childElementCount > 1) wasLong.set(element, long);
        else wasLong.delete(element);
      }
      if (long || wasLong.get(element)) walk.keepNothing();
      if (!wasLong.get(element)) {
        eachChild(element, child);
        return;
      }
      const focused = this.focus && closest(this.focus, (at) => at.parentNode === element);
      for (const row of rowsOf(element)) {
        if (!("key" in row)) child(row);
        else if (row.element === focused) child(row.element);
        else walk.found.push(row);
      }
    };
    visit(root, null, "text", null);
    this.first = false;
    for (const item of opened) {
      item.text = squeeze(item.text);
      item.key += `\n${item.text}`;
    }
    walk.end(root.ownerDocument, LARGE_PAGE);
    return walk.found.filter(({ kind, text }) => kind !== "text" || text !== "");
  }
}

const pictured = new WeakMap<List, { height: number; rows: (Item | Node)[] }>();

/** Pictures a long list with one item a row, reading no styles. What it returns as a bare node, the caller must scan. */
function rowsOf(element: Element): (Item | Node)[] {
  const list = listOf(element);
  // A class on <body> can hide rows with no mutation inside the list. Its height tells that the cache is stale.
  const height = element.scrollHeight;
  const known = pictured.get(list);
  if (known?.height === height) return known.rows;
  const none: never[] = [];
  const rows: (Item | Node)[] = [];
  for (const [index, node] of list.nodes.entries()) {
    const text = list.texts[index] ?? "";
    if (!isElement(node) || shadowOf(node)) {
      if (isElement(node) || text.trim()) rows.push(node);
    } else if (node.checkVisibility?.() !== false) {
      rows.push({ element: node, role: "row", kind: "row", text: "", key: `row\n${text}`, nodes: none, data: none });
    }
  }
  pictured.set(list, { height, rows });
  return rows;
}

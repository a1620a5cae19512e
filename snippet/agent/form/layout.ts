// The words around a field, in the order of the markup and by where they are drawn.
import { isControl, isField } from "../dom/aria";
import { isGutter } from "../dom/code";
import {
  attr,
  closest,
  contains,
  eachChild,
  flatParent,
  is,
  isElement,
  isFrame,
  isText,
  squeeze,
  windowOf,
} from "../dom/tree";
import { look, perPass, REPLACED, styleOf } from "../dom/visible";

/** A field's surroundings are its largest ancestor with fewer elements than this. */
const MAX_ELEMENTS = 600;
/** How many items before and after a field are looked at. */
const REACH = 120;

/** A run of text that a person reads as one, or a control, which has no text. */
export interface Item {
  text: string;
  /** The control, or the element that the text begins in. */
  element: Element;
  nodes: Text[];
  kind: "words" | "help" | "error" | "field" | "other";
}

const HELP = /(^|[\s_-])(help|helper|hint|description)(text|block)?($|[\s_-])/i;
const ERROR = /(^|[\s_-])(error|errors|errorlist|invalid|danger)(text|message)?($|[\s_-])/i;
export const FIELDS = "input:not([type=hidden]),select,textarea,[contenteditable]";

/** What the text inside an element is, if its markup says. */
function kindOf(element: Element): Item["kind"] | undefined {
  if (is(element, "label") && element.control) return "other";
  if (is(element, "legend") || is(element, "caption")) return "other";
  const names = `${attr(element, "class")} ${attr(element, "id")}`.replace(/([a-z])([A-Z])/g, "$1 $2");
  const kind =
    attr(element, "role") === "alert" || ERROR.test(names)
      ? "error"
      : HELP.test(names) || is(element, "small")
        ? "help"
        : undefined;
  // <div class="has-error"> wraps the label and the field as well, so its text is not all an error.
  return kind && !is(element, "label") && !element.querySelector(FIELDS) ? kind : undefined;
}

/** A line between two sections. The words above it are no label of a field below it. */
const isDivider = (element: Element): boolean =>
  is(element, "hr") ||
  (!element.firstChild && /\b(divider|separator)\b/.test(`${attr(element, "role")} ${attr(element, "class")}`));

const itemsIn = perPass((scope: Element): { items: Item[]; places: Map<Element, number> } => {
  const items: Item[] = [];
  const places = new Map<Element, number>();
  let open: Item | undefined;
  const visit = (element: Element, outer: Item["kind"]): void => {
    const { gone, seen, present, box, shut } = look(element);
    if (gone || isGutter(element)) return;
    const field = isField(element);
    if (field || (isControl(element) && !is(element, "a")) || isFrame(element)) {
      if (present)
        places.set(element, items.push({ text: "", element, nodes: [], kind: field ? "field" : "other" }) - 1);
      open = undefined;
      // A combobox may be a wrapper around its own input.
      if (!field || REPLACED.has(element.localName) || !element.querySelector("input")) return;
    }
    // A dividing line ends a label's reach, but not one that only underlines a heading: <h2>Notes</h2><hr><textarea>.
    const last = items.at(-1);
    if (isDivider(element) && last && !last.element.closest("h1,h2,h3,h4,h5,h6,label"))
      items.push({ text: "", element, nodes: [], kind: "other" });
    const kind = kindOf(element) ?? outer;
    const apart = box === element || kind !== outer || is(element, "br") || is(element, "label");
    if (apart) open = undefined;
    eachChild(element, (child) => {
      if (isElement(child)) visit(child, kind);
      if (!isText(child) || !seen || shut || (!open && !child.data.trim())) return;
      if (!open) {
        open = { text: "", element, nodes: [], kind };
        items.push(open);
      }
      open.text += child.data;
      open.nodes.push(child);
    });
    if (apart) open = undefined;
  };
  visit(scope, "words");
  for (const item of items) item.text = squeeze(item.text);
  return { items, places };
});

/** The items before a field and after it, nearest first. Bare signs such as "*" and "$" are left out. */
export function around(field: Element): { before: Item[]; after: Item[] } {
  let scope = flatParent(field) ?? field;
  for (let up = flatParent(scope); up && !is(scope, "body"); up = flatParent(scope)) {
    if (up.getElementsByTagName("*").item(MAX_ELEMENTS)) break;
    scope = up;
  }
  const { items, places } = itemsIn(scope);
  const at = places.get(field);
  if (at === undefined) return { before: [], after: [] };
  const counts = (item: Item): boolean => !item.text || /[\p{L}\p{N}]/u.test(item.text);
  const apart = (item: Item): boolean =>
    counts(item) && !(item.kind === "field" && (item.element.contains(field) || field.contains(item.element)));
  return {
    before: items
      .slice(Math.max(0, at - REACH), at)
      .filter(apart)
      .reverse(),
    after: items.slice(at + 1, at + 1 + REACH).filter(apart),
  };
}

export const isNote = (item: Item): boolean => item.kind === "help" || item.kind === "error";

const ROWS = "li,tr,[role=listitem],[role=row],[role=treeitem]";

/** Whether the text is in a row or a list item that the field is not in, as the file above a box for renaming is. */
export function isInOtherRow({ element, text }: Item, field: Element): boolean {
  const row = closest(element, (at) => at.matches(ROWS));
  if (!row || contains(row, field) || element.closest("label") || /[:：]$/.test(text)) return false;
  // A table that lays out a form may give each label a row, above that of its field.
  const table = is(row, "tr") ? row.closest("table") : null;
  return !table?.contains(field) || table.querySelectorAll(FIELDS).length < 2;
}

/** Whether the text is another row's, or a wrapper holds it together with another field and without this one. */
export function isAnothers(item: Item, field: Element): boolean {
  if (isInOtherRow(item, field)) return true;
  const wrapper = closest(item.element, (at) => contains(at, field) || at.querySelector(FIELDS) !== null);
  return !wrapper || !contains(wrapper, field);
}

/** A field's box. On a line that runs from right to left, its sides are named as in a mirror. */
export type Box = DOMRect & { mirrored: boolean };

export const boxOf = perPass(
  (element: Element): Box =>
    Object.assign(element.getBoundingClientRect(), {
      mirrored: styleOf(flatParent(element) ?? element).direction === "rtl",
    }),
);

export const rectOf = perPass((item: Item): DOMRect => {
  if (!item.nodes.length) return boxOf(item.element);
  const range = item.element.ownerDocument.createRange();
  const rects = item.nodes.map((node) => {
    range.selectNode(node);
    return range.getBoundingClientRect();
  });
  const drawn = rects.filter((rect) => rect.width > 0);
  const [left, top] = [Math.min(...drawn.map((rect) => rect.left)), Math.min(...drawn.map((rect) => rect.top))];
  const [right, bottom] = [Math.max(...drawn.map((rect) => rect.right)), Math.max(...drawn.map((rect) => rect.bottom))];
  return drawn.length
    ? new (windowOf(item.element).DOMRect)(left, top, right - left, bottom - top)
    : (rects[0] as DOMRect);
});

export type Side = "left" | "right" | "above" | "below" | "inside";

/** On which side of a field a rectangle lies, and how far off; null if it is off at a slant. */
export function placeOf(rect: DOMRect, field: Box): { side: Side; gap: number } | null {
  const SLACK = 2;
  if (rect.width === 0) return null;
  const level =
    Math.min(rect.bottom, field.bottom) - Math.max(rect.top, field.top) > Math.min(rect.height, field.height) / 2;
  const [left, right] = field.mirrored ? (["right", "left"] as const) : (["left", "right"] as const);
  if (level && rect.right <= field.left + SLACK) return { side: left, gap: field.left - rect.right };
  if (level && rect.left >= field.right - SLACK) return { side: right, gap: rect.left - field.right };
  if (level) return { side: "inside", gap: 0 };
  if (rect.right <= field.left || rect.left >= field.right) return null;
  return rect.top < field.top
    ? { side: "above", gap: field.top - rect.bottom }
    : { side: "below", gap: rect.top - field.bottom };
}

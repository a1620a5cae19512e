// Finds, among the lines that are new on a page, those that may be a message to the person.
import { isFieldRole, roleOf } from "../dom/aria";
import { textOf } from "../dom/text";
import { clip, closest, contains, flatParent, is, squeeze } from "../dom/tree";
import { look, styleOf } from "../dom/visible";
import { shownName } from "../find/target";
import { FEW_LINES, type Message } from "../wire.gen";
import { boxesOf, DIALOGS, explainsInvalid, isInvalid, isMarked, isRecord, isRed, isRedText, marksOf } from "./marks";
import type { Item } from "./scan";

const MAX_MESSAGES = 24;
/** How many marked lines are looked at closely. A build log may have thousands. */
const MAX_CANDIDATES = 200;
const MAX_TEXT = 400;

/** The element whose text is the item's line, or the part of it that is set apart: <p>Name <span class="error">…</span></p>. */
function holderOf({ element, nodes }: Item): Element {
  for (const node of nodes) {
    if (!/\p{L}/u.test(node.data)) continue;
    let holder: Element | undefined;
    for (let at = flatParent(node); at && at !== element && !look(at).block; at = flatParent(at))
      if (isMarked(at) || (isRedText(at) && !isRedText(element))) holder = at;
    if (holder && !boxesOf(element).some(isMarked)) return holder;
  }
  return element;
}

/** A line with the words of its links, and without its buttons ("×") and the blocks inside it, which are lines of their own. */
const wordsOf = (holder: Element): string =>
  clip(
    squeeze(textOf(holder, { limit: MAX_TEXT, skip: (inner) => look(inner).block || roleOf(inner) === "button" })),
    MAX_TEXT,
  );

/** An icon font draws <span class="material-icons">face</span> as a picture. */
function isIcon(holder: Element, text: string): boolean {
  if (!/^[a-z\d_]+$/.test(text)) return false;
  return [holder, ...holder.querySelectorAll("*")].some((at) =>
    /icon|symbols/i.test(styleOf(at).fontFamily.split(",")[0] ?? ""),
  );
}

const standsOut = (holder: Element): boolean =>
  isMarked(holder) || boxesOf(holder).some(isMarked) || isRed(holder) || explainsInvalid(holder);

/** Whether the line came with a question and the buttons to answer it, in a dialog or in its own box. */
function isAsking(holder: Element, added: Item[]): boolean {
  const box = closest(holder, (at) => at.matches(DIALOGS)) ?? boxesOf(holder).at(-1);
  const inside = box ? added.filter(({ element }) => contains(box, element)) : [];
  const buttons = inside.filter(({ role }) => role === "button").length;
  return buttons > 1 || (buttons > 0 && inside.some(({ text }) => /[?？]/.test(text)));
}

export interface Lines {
  /** What has appeared or changed. */
  added: Item[];
  /** What the action drew again as it was, as when a form is refused twice for one reason. */
  redrawn?: Item[];
  subject: Element | null;
  /** How many lines came with them, if `added` is only some. */
  among?: number;
}

export const linesIn = (items: Item[]): number => items.reduce((sum, { kind }) => sum + Number(kind !== "control"), 0);

/** Describes the lines that stand out, or all of them if they are few. It must run inside a `pass`. */
export function messagesIn({ added, redrawn = [], subject, among = linesIn(added) }: Lines): Message[] {
  const found: Message[] = [];
  const seen = new Set<Element>();
  const add = (item: Item, standing: boolean): void => {
    const { kind, role, element } = item;
    if (kind === "row" || seen.size >= MAX_CANDIDATES) return;
    if (isFieldRole(role)) {
      if (!isInvalid(element) || standing) return;
      seen.add(element);
      found.push({ text: clip(shownName(element), 80), role, invalid: true, place: "control", among });
      return;
    }
    // A summary of errors is often a list of links to their fields, and a button may itself say "Failed".
    const listed = role === "link" && !!element.parentElement && is(element.parentElement, "li");
    if (kind === "control" && !listed && element !== subject) return;
    const holder = kind === "text" ? holderOf(item) : listed ? (element.parentElement as Element) : element;
    if (seen.has(holder)) return;
    const marked = listed ? boxesOf(holder).some(isMarked) : standsOut(holder);
    if (!marked && (standing || listed || (among > FEW_LINES && role !== "heading"))) return;
    if (holder !== subject && isRecord(holder, subject)) return;
    seen.add(holder);
    const text = wordsOf(holder);
    if (!/\p{L}/u.test(text) || isIcon(holder, text)) return;
    const marks = holder === subject ? { place: "control" as const } : marksOf(holder);
    const asking = isAsking(holder, added.slice(0, MAX_CANDIDATES)) || undefined;
    found.push({ text, ...marks, asking, standing: standing || undefined, among });
  };
  for (const item of added) add(item, false);
  for (const item of redrawn) add(item, true);
  const weight = ({ role, names, red, invalid }: Message): number =>
    Number(role === "alert") + Number(!!names) + Number(!!red) + Number(!!invalid);
  if (found.length <= MAX_MESSAGES) return found;
  const kept = new Set(found.toSorted((a, b) => weight(b) - weight(a)).slice(0, MAX_MESSAGES));
  return found.filter((message) => kept.has(message));
}

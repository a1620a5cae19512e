// The row that tells one "Remove" button from the next.
import { fieldValue, isControl, isField, isToggle, nameOf } from "../dom/aria";
import { isEditor, lineOf, textOf } from "../dom/text";
import { attr, clip, contains, flatParent, is, isFrame } from "../dom/tree";
import { perPass } from "../dom/visible";

const MAX_CLIMB = 8;
const ROW_TEXT = 400;
const MAX_MARKS = 20;
/** The most elements in a part of the page whose words can be a control's context. */
const MAX_CONTEXT = 100;

const isNamedRow = (element: Element): boolean =>
  /^(tr|li|article)$/.test(element.localName) || /^(row|listitem|article)$/.test(attr(element, "role"));

/** Whether a sibling of `row` looks like it, and holds a look-alike of `control`. */
function repeats(row: Element, control: Element): boolean {
  // What is typed into an editor does not tell it from its neighbours, or filling it would lose its row.
  const wordsOf = (element: Element): string => (isEditor(element) ? "" : (element.textContent ?? "").trim());
  const text = wordsOf(control);
  const label = attr(control, "aria-label");
  const alike = (other: Element): boolean =>
    wordsOf(other) === text && attr(other, "aria-label") === label && !other.closest("label");
  return [row.previousElementSibling, row.nextElementSibling].some(
    (sibling) =>
      sibling?.localName === row.localName &&
      [...sibling.getElementsByTagName(control.localName)].slice(0, 20).some(alike),
  );
}

function rowAround(element: Element, fits: (row: Element) => boolean): Element | null {
  let at = flatParent(element);
  for (let level = 0; at && level < MAX_CLIMB && !is(at, "body") && !isFrame(at); level++, at = flatParent(at)) {
    if ((isNamedRow(at) || repeats(at, element)) && fits(at)) return at;
  }
  return null;
}

/** The list item, table row or repeated card around an element, if it has text of its own. */
export const rowOf = perPass((element: Element) => rowAround(element, (row) => rowTexts(row, element).length > 0));

/** The row's lines and cells. Other buttons and what is typed are left out, since they change in use. */
export function rowTexts(row: Element, element: Element | null): string[] {
  const skip = (inner: Element): boolean =>
    inner === element || isEditor(inner) || (isControl(inner) && !is(inner, "a"));
  return clip(textOf(row, { limit: ROW_TEXT, skip }), ROW_TEXT)
    .split(/[\n\t]/)
    .filter(Boolean);
}

/** The text to show beside an element that its name does not identify. */
export function contextOf(element: Element): string {
  const row = rowOf(element);
  if (row) return rowTexts(row, element).join(" ");
  let at = flatParent(element);
  for (let level = 0; at && level < 3 && !is(at, "body"); level++, at = flatParent(at)) {
    // The first words of a whole page say nothing of a link in its menu.
    if (at.getElementsByTagName("*").item(MAX_CONTEXT)) break;
    const text = lineOf(at, { limit: 80, skip: (inner) => isControl(inner) });
    if (/[\p{L}\p{N}]/u.test(text)) return text;
  }
  return "";
}

/** A count, a price or a time, as opposed to a number that names a record. */
const MEASURE =
  /^\W*\d{1,3}([.,:\s]\d{2,3})*\W*$|\b(ago|left|qty|quantity|total|items?|[ap]m)\b|\d\s?(s|sec|m|min|h|%)\b|[$€£¥]/i;

/** An element's row as a person reads it, and the part of that which stays while the row shows the same record. */
export function describeRow(element: Element): { row?: string; row_key?: string } {
  const row = rowOf(element);
  if (!row) return {};
  const texts = rowTexts(row, element);
  const lasting = texts.filter((text, index) => index === 0 || !MEASURE.test(text));
  return { row: clip(texts.join(" · "), 120), row_key: lasting.join(" · ") };
}

/** What tells an element's row from the others. It holds typed values, so it stays in the page. */
export interface RowIdentity {
  texts: string[];
  /** Some word of `texts` is this row's alone. */
  named: boolean;
  /** The row's other buttons, fields and pictures. */
  marks: string[];
}

function marksOf(row: Element, element: Element): string[] {
  const others = [...row.querySelectorAll("button,input,textarea,img")].slice(0, MAX_MARKS);
  return others
    .filter((other) => !contains(element, other) && !isToggle(other))
    .map((other) => (is(other, "img") ? other.alt || other.src : (fieldValue(other) ?? other.textContent ?? "").trim()))
    .filter(Boolean);
}

export function identityOf(element: Element): RowIdentity {
  const row = rowOf(element) ?? rowAround(element, () => true);
  if (!row) return { texts: [], named: true, marks: [] };
  const texts = rowTexts(row, element);
  const neighbours = [row.previousElementSibling, row.nextElementSibling];
  const theirs = neighbours.flatMap((other) => (other ? rowTexts(other, element) : []));
  const named = texts.some((text) => !MEASURE.test(text) && !theirs.includes(text));
  // Only the row's first line counts for a named field, or its ref would go stale when "Required" under it goes away.
  if (isField(element) && nameOf(element)) return { texts: texts.slice(0, 1), named: true, marks: [] };
  return { texts, named, marks: marksOf(row, element) };
}

/**
 * Whether a row still shows the same record. It may gain text, and if it has a
 * name its counts, prices and times may move; any other change may mean that it was recycled.
 */
export function isSameRow(before: RowIdentity, now: RowIdentity): boolean {
  const shape = (text: string): string => text.replace(/\d[\d.,]*/g, "0").replace(/s\b/g, "");
  const moved = (text: string): boolean =>
    MEASURE.test(text) && now.texts.some((other) => shape(other) === shape(text));
  return (
    before.texts.every((text, index) => now.texts.includes(text) || (before.named && index > 0 && moved(text))) &&
    (before.named || before.marks.every((mark) => now.marks.includes(mark)))
  );
}

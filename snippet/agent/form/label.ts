// Guesses the label of a field that has no accessible name.
import { isField, nameOf, roleOf } from "../dom/aria";
import { isCodeInput } from "../dom/code";
import { isEditor } from "../dom/text";
import { attr, clip, closest, contains, flatParent, is, queryAll, squeeze } from "../dom/tree";
import { isPresent, perPass, styleOf } from "../dom/visible";
import {
  around,
  boxOf,
  FIELDS,
  type Item,
  isAnothers,
  isInOtherRow,
  isNote,
  placeOf,
  rectOf,
  type Side,
} from "./layout";
import { cellOf, headingsOf } from "./table";

/** A label for a field that has no accessible name. */
export interface Inferred {
  text: string;
  source: string;
  confidence: "high" | "medium" | "low";
  /** The readings that tie with text. With any, the field is ambiguous. */
  rivals: string[];
  /** The words beside a field that a placeholder or a legend names, or the legend around its table. A target may use either. */
  beside?: string;
}

/** Longer text is a paragraph, not a label. */
const MAX_LABEL = 120;
/** How far from its field, in pixels, a label may be. */
const MAX_GAP = { left: 320, above: 60, right: 40 };
/** Two gaps tie when they differ by less than this many pixels, or a quarter of the shorter. */
const TIE = 6;

/** A placeholder that shows an example or a format, or only says to type. */
const EXAMPLE =
  /^\P{L}*$|@|:\/\/|^(e\.?\s?g\b|ex\s?[.:]|for example|例)|^[dmyhx\W]+$|^(type|enter)( here| text| a value)?\W*$|^请(输入|选择)$/iu;

function reading(
  text: string,
  source: string,
  confidence: Inferred["confidence"],
  rivals: string[] = [],
): Inferred | null {
  const trim = (words: string): string => clip(squeeze(words).replace(/^[\s*]+|[\s*:：]+$/g, ""), MAX_LABEL);
  const label = trim(text);
  return label
    ? { text: label, source, confidence, rivals: rivals.map(trim).filter((rival) => rival !== label) }
    : null;
}

/** Tries the markup first, and then where things are drawn. */
export const inferLabel = perPass((field: Element): Inferred | null => {
  const placeholder = attr(field, "placeholder") || attr(field, "aria-placeholder") || attr(field, "data-placeholder");
  const group = groupOf(field);
  const legend = group ? nameOf(group) : "";
  const toggle = /^(checkbox|radio|switch)$/.test(roleOf(field));
  const prompt = EXAMPLE.test(placeholder) ? null : reading(placeholder, "placeholder", "high");
  const declared = prompt ?? (group && !toggle && fieldCount(group) === 1 ? reading(legend, "legend", "high") : null);
  const found = (toggle ? byToggleText(field) : null) ?? byTable(field) ?? byPrecedingText(field) ?? byPosition(field);
  // A bare number beside an editor counts its lines, or the runs of a notebook's cell.
  const nearby = found && !/\p{L}/u.test(found.text) && (isEditor(field) || isCodeInput(field)) ? null : found;
  if (!declared) return nearby ?? reading(placeholder, "placeholder", "low") ?? reading(legend, "legend", "low");
  // A legend around a table names the table, even while that has one row with one field.
  if (!prompt && nearby?.source.endsWith("column")) return { ...nearby, beside: declared.text };
  const sure = nearby && nearby.confidence !== "low" && nearby.text !== declared.text;
  return sure ? { ...declared, beside: nearby.text } : declared;
});

/** The nearest fieldset or group around a field that has a name. */
export const groupOf = (field: Element): Element | null =>
  closest(field, (at) => at !== field && !is(at, "details") && /^(radio)?group$/.test(roleOf(at)) && nameOf(at) !== "");

const fieldCount = perPass(
  (group: Element): number =>
    queryAll(group, "input,select,textarea,[role],[contenteditable]").filter((at) => isField(at) && isPresent(at))
      .length,
);

const isLabel = (item: Item | undefined): item is Item => item?.kind === "words" && item.text.length <= MAX_LABEL;

function isAt(item: Item, field: Element, side: keyof typeof MAX_GAP): boolean {
  const place = placeOf(rectOf(item), boxOf(field));
  return place?.side === side && place.gap <= MAX_GAP[side];
}

/** The words after a checkbox or a radio, unless its line puts them before. */
function byToggleText(field: Element): Inferred | null {
  const { before, after } = around(field);
  const cell = cellOf(field);
  const onLine = (items: Item[], side: Side): Item[] => {
    const off = (item: Item): boolean =>
      placeOf(rectOf(item), boxOf(field))?.side !== side ||
      (!!cell && !contains(cell, item.element)) ||
      isInOtherRow(item, field);
    const end = items.findIndex(off);
    return (end < 0 ? items : items.slice(0, end)).filter((item) => !isNote(item));
  };
  const [left, right] = [onLine(before, "left"), onLine(after, "right")];
  const [previous, next] = [left[0], right[0]];
  if (!isLabel(next) || !isAt(next, field, "right")) return null;
  if (!isLabel(previous) || !isAt(previous, field, "left")) return reading(next.text, "following text", "high");
  // There are words on both sides. Prefer those that share the closer wrapper with the field: A <span><input>
  // B</span> is labelled B.
  const holds = (item: Item): Element | null => closest(field, (at) => contains(at, item.element));
  const [withPrevious, withNext] = [holds(previous), holds(next)];
  if (withPrevious !== withNext) {
    return withPrevious && withNext && contains(withPrevious, withNext)
      ? reading(next.text, "following text", "high")
      : null;
  }
  if (right.at(-1)?.kind === "field" && isLabel(left.at(-1))) return null;
  const onlyField = ![...left, ...right].some((item) => item.kind === "field") && !/[:：?？]$/.test(previous.text);
  return reading(next.text, "following text", onlyField ? "low" : "medium", onlyField ? [previous.text] : []);
}

function byTable(field: Element): Inferred | null {
  const cell = cellOf(field);
  if (!cell) return null;
  const { row, column } = headingsOf(cell);
  const previous = /\p{L}/u.test(cell.textContent ?? "")
    ? around(field).before.find((item) => !isNote(item))
    : undefined;
  const own = isLabel(previous) && contains(cell, previous.element) ? previous.text : "";
  if (own && !column) return null;
  const source = row && column ? "table row and column" : row ? "table row" : "table column";
  return reading([row, column, own].join(" "), source, row && column ? "high" : "medium");
}

/** The text just before the field in the markup, if that is also where it is drawn. */
function byPrecedingText(field: Element): Inferred | null {
  const previous = around(field).before.find((item) => !isNote(item));
  if (!isLabel(previous) || isAnothers(previous, field)) return null;
  // With absolute positions, the text that precedes a field in the markup may be drawn beside another.
  const shared = closest(field, (at) => contains(at, previous.element));
  for (const start of [field, previous.element]) {
    for (let at: Element | null = start; at && at !== shared; at = flatParent(at)) {
      if (/absolute|fixed/.test(styleOf(at).position)) return null;
    }
  }
  const [text, box] = [rectOf(previous), boxOf(field)];
  const place = placeOf(text, box);
  // An addon such as "$" may push the field to the right of the words above it.
  const above =
    text.bottom <= box.top + 2 &&
    box.top - text.bottom <= MAX_GAP.above &&
    text.left < box.right &&
    box.left - text.right < 60;
  const beside = place?.side === "left";
  if (!beside && (!above || nearest(field, "left"))) return null;
  if (beside && place.gap > MAX_GAP.left && !is(previous.element, "label")) return null;
  const heading = closest(previous.element, (at) => roleOf(at) === "heading");
  return reading(previous.text, "preceding text", is(previous.element, "label") ? "high" : heading ? "low" : "medium");
}

/** The label nearest to the field on one side, with any as near, unless a control is in between. */
function nearest(field: Element, side: "left" | "above" | "inside"): { gap: number; texts: string[] } | null {
  const { before, after } = around(field);
  const placed = [...before, ...after].flatMap((item) => {
    const place = isNote(item) ? null : placeOf(rectOf(item), boxOf(field));
    return place?.side === side ? [{ item, gap: Math.max(0, place.gap) }] : [];
  });
  const [first] = placed.sort((a, b) => a.gap - b.gap);
  if (!first || !isLabel(first.item) || (side !== "inside" && first.gap > MAX_GAP[side])) return null;
  if (isAnothers(first.item, field) || (side === "inside" && !is(first.item.element, "label"))) return null;
  const tied = placed.filter(({ item, gap }) => isLabel(item) && gap - first.gap < TIE && !isInOtherRow(item, field));
  return { gap: first.gap, texts: tied.map(({ item }) => item.text) };
}

function byPosition(field: Element): Inferred | null {
  const floating = nearest(field, "inside")?.texts[0];
  if (floating) return reading(floating, "text inside", "medium");
  const beside = boxOf(field).mirrored ? "text to the right" : "text to the left";
  const sides = (["left", "above"] as const).flatMap((side) => {
    const found = nearest(field, side);
    return found ? [{ ...found, source: side === "left" ? beside : "text above" }] : [];
  });
  const [best, other] = sides.sort((a, b) => a.gap - b.gap);
  if (!best) return byCaption(field);
  const ties = other && other.gap - best.gap < Math.max(TIE, best.gap / 4);
  const [text = "", ...rivals] = [...best.texts, ...(ties ? other.texts : [])];
  return reading(text, best.source, other || rivals.length ? "low" : "medium", rivals);
}

/** Words under a field, as under a line to sign on, if a wrapper holds just the two. */
function byCaption(field: Element): Inferred | null {
  // A drawn picker has words of its own, and what stands under it is more often what was picked.
  if (!field.matches(FIELDS) && field.textContent?.trim()) return null;
  const [next] = around(field).after;
  if (!isLabel(next) || isInOtherRow(next, field) || placeOf(rectOf(next), boxOf(field))?.side !== "below") return null;
  const wrapper = closest(field, (at) => contains(at, next.element));
  return wrapper && !is(wrapper, "body") && fieldCount(wrapper) === 1 ? reading(next.text, "text below", "low") : null;
}

// What the box of a custom list shows, for telling whether it has more chosen than a step asked for.
import { attr, clip, eachChild, isElement, isText, squeeze } from "../dom/tree";
import { look } from "../dom/visible";
import type { Chip } from "../wire.gen";

const MAX_CHIPS = 200;

/**
 * The pieces of text in `box`. Chips have no role, but those of one list are made alike, and unlike its
 * label or its placeholder. So a piece's kind comes from the tags that lead to it, and its first class.
 */
export function chipsIn(box: Element, skip: (inner: Element) => boolean): Chip[] {
  const chips: Chip[] = [];
  const kinds = new Map<string, number>();
  const add = (text: string, shape: string): void => {
    // A chip's × is no choice.
    if (chips.length >= MAX_CHIPS || !/[\p{L}\p{N}]/u.test(text) || text === "x") return;
    if (!kinds.has(shape)) kinds.set(shape, kinds.size);
    chips.push({ text: clip(text, 500), kind: kinds.get(shape) ?? 0 });
  };
  const visit = (element: Element, path: string): void => {
    let own = "";
    eachChild(element, (child) => {
      if (isText(child)) own += child.data;
      else if (isElement(child) && !look(child).gone && !skip(child)) visit(child, `${path}>${child.localName}`);
    });
    if (!look(element).seen) return;
    const text = squeeze(own);
    add(text, `${path}.${attr(element, "class").split(" ")[0]}`);
    // "Oak, Elm" may be one choice or two.
    const list = `list ${chips.length}`;
    if (text.includes(", ")) for (const part of text.split(", ")) add(part, list);
  };
  visit(box, "");
  return chips;
}

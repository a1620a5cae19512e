// The refusals for an element that the pointer cannot reach.

import { closest, contains, flatParent, sketch } from "../dom/tree";
import { styleOf } from "../dom/visible";
import { modalIn } from "../find/target";
import type { Refusal } from "../wire.gen";
import { refuse } from "./readiness";

export function coveredBy(hit: Element, surface: Element): { refusal: Refusal } {
  // Name the banner or dialog that has to be closed, not the <span> inside it that was hit.
  const floating = (at: Element): boolean =>
    !contains(at, surface) && /fixed|sticky|absolute/.test(styleOf(at).position);
  const modal = modalIn(surface.ownerDocument);
  const layer = modal && !contains(modal, surface) ? modal : (closest(hit, floating) ?? hit);
  return refuse("covered", `It is covered by ${sketch(layer)}. Close that first.`);
}

const REVEALING = "display visibility left right top bottom transform translate width height max-height".split(" ");
/** Bounds the search in a page with very large style sheets. */
const MAX_RULES = 20_000;

/** The selectors with :hover whose rules could bring an element on screen. */
function hoverSelectors(root: Document | ShadowRoot): string[] {
  const selectors: string[] = [];
  let room = MAX_RULES;
  const search = (holder: CSSStyleSheet | CSSGroupingRule): void => {
    for (const rule of holder.cssRules ?? []) {
      if (room-- <= 0) return;
      const { selectorText = "", style } = rule as Partial<CSSStyleRule>;
      if (selectorText.includes(":hover") && REVEALING.some((name) => style?.getPropertyValue(name)))
        selectors.push(...selectorText.split(/,(?![^(]*\))/).filter((each) => each.includes(":hover")));
      search(rule as CSSGroupingRule);
    }
  };
  for (const sheet of [...root.styleSheets, ...(root.adoptedStyleSheets ?? [])]) {
    try {
      search(sheet);
    } catch {
      // Another origin's sheet cannot be read.
    }
  }
  return selectors;
}

/** Whether a rule such as `tr:hover .actions {display: block}` is about the element, or about a hidden box around it. */
function showsOnHover(element: Element): boolean {
  const isAway = (at: Element): boolean => {
    const { right, bottom, height } = at.getBoundingClientRect();
    return right <= 0 || bottom <= 0 || !height || styleOf(at).visibility !== "visible";
  };
  const boxes = [element];
  for (let at = flatParent(element); at && isAway(at); at = flatParent(at)) boxes.push(at);
  return hoverSelectors(element.getRootNode() as Document).some((selector) => {
    // What is hidden cannot be hovered itself, so `button:hover {top: -1px}` reveals nothing.
    if (!/:hover\S*\s+\S/.test(selector.trim())) return false;
    try {
      return boxes.some((box) => box.matches(selector.replaceAll(":hover", ":is(*)")));
    } catch {
      return false; // A nested rule's selector may not stand alone.
    }
  });
}

/** The refusal for an element that is hidden or off the page until something is hovered, if it is one. */
export function needsHover(element: Element, synthetic: boolean | undefined, otherwise: Refusal["reason"]) {
  if (!showsOnHover(element)) return null;
  const cause = "It shows only while the pointer is over its row or menu (:hover)";
  return synthetic
    ? refuse(
        "needs_trusted_input",
        `${cause}, which synthetic input cannot bring about. Share the tab through the extension, or open the page in managed Chrome; there, hover first.`,
      )
    : refuse(otherwise, `${cause}. Hover that first.`);
}

// A grid may draw on a canvas, and lay a transparent scroller over it that takes the pointer and the wheel.

import { closest, contains } from "../dom/tree";
import { styleOf } from "../dom/visible";

/** How far the edges of a layer may lie from those of what it covers, which leaves room for a scroll bar. */
const SLACK = 20;
const EDGES = ["left", "top", "right", "bottom"] as const;

/** The scroller around `hit` that lies over just `element`. A dialog or a menu over it has another shape. */
export function scrollerOver(element: Element, hit: Element): Element | null {
  if (contains(element, hit)) return null;
  const under = element.getBoundingClientRect();
  return closest(hit, (at) => {
    if (contains(at, element) || !/auto|scroll/.test(styleOf(at).overflow)) return false;
    const over = at.getBoundingClientRect();
    return EDGES.every((edge) => Math.abs(over[edge] - under[edge]) <= SLACK);
  });
}

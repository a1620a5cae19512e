// The scroll action.

import { closest, isFrame, windowOf } from "../dom/tree";
import { styleOf } from "../dom/visible";
import { inside, modalIn } from "../find/target";
import type { Point } from "../wire.gen";
import { climb, hitAt, spotsOf } from "./aim";

/** A page of scrolling keeps a little of the last in view. */
const PAGE = 0.85;

export interface Scroll {
  scroller: Element;
  dx: number;
  dy: number;
  /** Where a wheel would turn this scroller and no other, if that suits the move. */
  wheel?: Point;
}

function scrollerAt(element: Element, sideways: boolean): Element | null {
  return closest(element, (at) => {
    const room = sideways ? at.scrollWidth - at.clientWidth : at.scrollHeight - at.clientHeight;
    const overflow = styleOf(at)[sideways ? "overflowX" : "overflowY"];
    if (at === at.ownerDocument.documentElement) return room > 1;
    const bodyScrollsViewport =
      at === at.ownerDocument.body && styleOf(at.ownerDocument.documentElement).overflow === "visible";
    return room > 1 && /auto|scroll/.test(overflow) && !bodyScrollsViewport;
  });
}

/** An application often scrolls a pane, while its document stays put. */
function mainScroller(document: Document, sideways: boolean): Element | null {
  const root = modalIn(document) ?? document.documentElement;
  const own = scrollerAt(root, sideways);
  if (own && root === document.documentElement) return own;
  for (const spot of spotsOf(root === document.documentElement ? (document.body ?? root) : root)) {
    const hit = hitAt(document, spot);
    const scroller = hit && scrollerAt(hit, sideways);
    if (scroller) return scroller;
  }
  return own;
}

export function planScroll(top: Document, target: Element | null, value: string): Scroll {
  const sideways = value === "left" || value === "right";
  const start = target && (isFrame(target) ? (inside(target)[0] ?? target) : target);
  const found = start ? scrollerAt(start, sideways) : mainScroller(top, sideways);
  const element = found ?? start ?? top.documentElement;
  const isPage = element === element.ownerDocument.documentElement;
  const scroller = (isPage && element.ownerDocument.scrollingElement) || element;
  const win = windowOf(element);
  const size = sideways
    ? Math.min(scroller.clientWidth, win.innerWidth)
    : Math.min(scroller.clientHeight, win.innerHeight);
  const ends: Record<string, number> = { top: -scroller.scrollHeight, bottom: scroller.scrollHeight };
  const pages: Record<string, number> = { up: -1, left: -1, down: 1, right: 1 };
  const distance = ends[value] ?? (value in pages ? Math.round((pages[value] ?? 0) * size * PAGE) : Number(value));
  const scroll: Scroll = { scroller, dx: sideways ? distance : 0, dy: sideways ? 0 : distance };
  if (value in ends) return scroll;
  const position = sideways ? scroller.scrollLeft : scroller.scrollTop;
  const most = sideways ? scroller.scrollWidth - scroller.clientWidth : scroller.scrollHeight - scroller.clientHeight;
  // A wheel at the end of a pane would turn the page around it.
  if (found && !isPage && (distance > 0 ? position >= most - 1 : position <= 0)) return scroll;
  for (const spot of spotsOf(isPage ? (element.ownerDocument.body ?? element) : element)) {
    const hit = hitAt(element.ownerDocument, spot);
    const aimed = hit && !isFrame(hit) && scrollerAt(hit, sideways) === found && climb(hit, spot, top);
    if (aimed && aimed.kind === "point") return { ...scroll, wheel: aimed.at };
  }
  return scroll;
}

// The scroll action.

import { surfaceOf } from "../dom/aria";
import { closest, contains, is, isFrame, windowOf } from "../dom/tree";
import { styleOf } from "../dom/visible";
import { inside, modalIn } from "../find/target";
import { climb, hitAt, spotsOf } from "./aim";
import { scrollerOver } from "./layer";
import type { Spot } from "./readiness";
import type { Pause } from "./synthetic/elements";
import { wheel } from "./synthetic/wheel";

/** A page of scrolling keeps a little of the last in view. */
const PAGE = 0.85;

/** A box that is lower than this is a row or a label, and no list. */
const MIN_LIST = 48;
const FAR = 1_000_000;
/** How long a list is given to draw after a turn of the wheel. */
const DRAW_MS = 50;

export interface Scroll {
  scroller: Element;
  dx: number;
  dy: number;
  /** Where a wheel would turn this scroller and no other, if that suits the move. */
  wheel?: Spot;
  /** The wheel must turn until the list stops, since its script alone knows where its end is. */
  toEnd?: boolean;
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

/** Whether the element may be a list that moves its own rows on wheel events, as a grid or a code editor does. */
export function mayTakeWheel(element: Element): boolean {
  const cuts = (at: Element | null): boolean => !!at && /hidden|clip/.test(styleOf(at).overflowY);
  if (element.clientHeight < MIN_LIST) return false;
  return is(element, "canvas") || [element, ...element.children].slice(0, 4).some(cuts);
}

/** What a wheel over `target` turns: the target, or a scroller that is laid over it. */
function topLayerOf(target: Element): Element {
  const [middle] = spotsOf(target);
  const hit = middle && hitAt(target.ownerDocument, middle);
  return (hit && scrollerOver(target, hit)) || target;
}

/**
 * Whether the scrolling of `moved` only carried `target` along. A row stands for the pane that it is in,
 * and a table that is larger than the page is read by scrolling the page, so neither is only carried.
 */
export function onlyCarries(moved: Element | Document, target: Element): boolean {
  const box = "documentElement" in moved ? moved.documentElement : moved;
  if (box === target || !contains(box, target) || is(target, "body")) return false;
  const { innerWidth, innerHeight } = windowOf(box);
  const [width, height] = box === moved ? [box.clientWidth, box.clientHeight] : [innerWidth, innerHeight];
  const isPage = width > innerWidth / 2 && height > innerHeight * PAGE;
  const size = target.getBoundingClientRect();
  return (isPage || is(target, "canvas")) && size.width <= width && size.height <= height;
}

/** The scroller that fills most of a wrapper, as the one inside an editor's box does. */
function paneOf(wrapper: Element, sideways: boolean): Element | null {
  const [middle] = spotsOf(wrapper);
  const hit = middle && scrollerAt(wrapper, sideways) !== wrapper && hitAt(wrapper.ownerDocument, middle);
  const pane = hit && scrollerAt(hit, sideways);
  const area = (box: Element): number => box.clientWidth * box.clientHeight;
  return pane && contains(wrapper, pane) && area(pane) > area(wrapper) / 2 ? pane : null;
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

export function planScroll(top: Document, target: Element | null, value: string, at?: Spot): Scroll {
  const sideways = value === "left" || value === "right";
  const over = at?.hit ?? (target && topLayerOf(surfaceOf(target) ?? target));
  const start = over && (isFrame(over) ? (inside(over)[0] ?? over) : over);
  const inner = start && !at ? paneOf(start, sideways) : null;
  const found = start ? (inner ?? scrollerAt(start, sideways)) : mainScroller(top, sideways);
  const element = found ?? start ?? top.documentElement;
  const isPage = element === element.ownerDocument.documentElement;
  const scroller = (isPage && element.ownerDocument.scrollingElement) || element;
  const win = windowOf(element);
  // A box between the target and its scroller may take the wheel for itself.
  const box = start && !inner && closest(start, (around) => around === found || mayTakeWheel(around));
  const list = box && box !== found && (at || box === start || !found) ? box : null;
  const { clientWidth, clientHeight } = list ?? scroller;
  const size = sideways ? Math.min(clientWidth, win.innerWidth) : Math.min(clientHeight, win.innerHeight);
  const ends: Record<string, number> = { top: -scroller.scrollHeight, bottom: scroller.scrollHeight };
  const pages: Record<string, number> = { up: -1, left: -1, down: 1, right: 1 };
  const distance = ends[value] ?? (value in pages ? Math.round((pages[value] ?? 0) * size * PAGE) : Number(value));
  const scroll: Scroll = { scroller, dx: sideways ? distance : 0, dy: sideways ? 0 : distance };
  const spotOn = (area: Element): Spot | undefined => {
    for (const spot of spotsOf(area)) {
      const hit = hitAt(area.ownerDocument, spot);
      const aimed = hit && !isFrame(hit) && scrollerAt(hit, sideways) === found && climb(hit, spot, top);
      if (aimed && aimed.kind === "point") return aimed;
    }
    return undefined;
  };
  const overList = at ?? (list ? spotOn(list) : undefined);
  if (value in ends) return list && overList ? { ...scroll, wheel: overList, toEnd: true } : scroll;
  if (overList) return { ...scroll, wheel: overList };
  const position = sideways ? scroller.scrollLeft : scroller.scrollTop;
  const most = sideways ? scroller.scrollWidth - scroller.clientWidth : scroller.scrollHeight - scroller.clientHeight;
  // A wheel at the end of a pane would turn the page around it.
  if (found && !isPage && (distance > 0 ? position >= most - 1 : position <= 0)) return scroll;
  return { ...scroll, wheel: spotOn(isPage ? (element.ownerDocument.body ?? element) : element) };
}

/** Scrolls with no trusted input. It reports false if a list was still moving when `hasTime` said no. */
export async function scrollInPage(scroll: Scroll, pause: Pause, hasTime: () => boolean): Promise<boolean> {
  const { scroller, dx, dy, wheel: spot, toEnd } = scroll;
  const list = spot && toEnd ? closest(spot.hit, mayTakeWheel) : null;
  const turn = (over: Spot): boolean =>
    wheel(hitAt(over.hit.ownerDocument, over.local) ?? over.hit, over.local, dx, toEnd ? (dy < 0 ? -FAR : FAR) : dy);
  let moved = false;
  while (spot && list) {
    const before = list.innerHTML;
    moved = !turn(spot) || moved;
    await pause(DRAW_MS);
    if (list.innerHTML === before || !moved) break;
    if (!hasTime()) return false;
  }
  if (list ? !moved : !spot || turn(spot)) scroller.scrollBy({ left: dx, top: dy, behavior: "instant" });
  return true;
}

// How much of a page that has just loaded is drawn, and whether more can come.

import { lineOf } from "../dom/text";
import { closest, queryAll } from "../dom/tree";
import { isVisible } from "../dom/visible";
import { showsWaiting } from "../dom/waiting";
import { outline } from "../read/outline";
import type { Tracker } from "../step/tracker";
import type { DrawnResult } from "../wire.gen";

/** A page with more text than this is no shell, and is not looked at further, which keeps a large one cheap. */
const SPARSE = 200;
/** How far ahead a timer may still be the one that draws the page. */
const TIMER_MS = 5000;

const isMargin = (element: Element): boolean =>
  element.matches("header,footer,nav,aside,[role=banner],[role=navigation],[role=toolbar]");

/** Whether there is nothing between the page's header, navigation and footer. */
const isHollow = (root: Element): boolean =>
  !lineOf(root, { limit: 1, skip: isMargin }) &&
  !queryAll(root, "input,select,textarea,button,iframe,img,[contenteditable]").some(
    (element) => !closest(element, isMargin) && isVisible(element),
  );

export function drawn({ page, network, channels, timers, clock }: Tracker): DrawnResult {
  const root = page.document.documentElement;
  const text = root ? lineOf(root, { limit: SPARSE }) : "";
  const sparse = text.length <= SPARSE;
  const counts = root && (sparse || !root.querySelector("a[href],button,h1,h2"));
  const lines = counts ? (outline(page, { limit: 1, offset: 0 }).total ?? 0) : root ? -1 : 0;
  return {
    text: text.length,
    lines,
    sparse,
    graphic: sparse && !!root && queryAll(root, "canvas,video,embed,object").some(isVisible),
    waiting: sparse && !!root && showsWaiting(root, lineOf(root, { limit: 2 * SPARSE, spoken: true })),
    hollow: sparse && !!root && isHollow(root),
    scripted: !!root?.querySelector("script,[onload]") || timers.anyDueBefore(Infinity),
    fetching: network.unfinished.size > 0 || page.document.readyState !== "complete",
    listening: channels.anyOpen(),
    timer: timers.anyDueBefore(clock.now() + TIMER_MS),
  };
}

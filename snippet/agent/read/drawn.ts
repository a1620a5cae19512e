// How much of a page that has just loaded is drawn, and whether more can come.

import { lineOf } from "../dom/text";
import { queryAll } from "../dom/tree";
import { isVisible } from "../dom/visible";
import { showsWaiting } from "../dom/waiting";
import type { Tracker } from "../step/tracker";
import type { DrawnResult } from "../wire.gen";
import { outline } from "./outline";

/** A page with more text than this is no shell, and is not looked at further, which keeps a large one cheap. */
const SPARSE = 200;
/** How far ahead a timer may still be the one that draws the page. */
const TIMER_MS = 5000;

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
    waiting: sparse && !!root && showsWaiting(root, text),
    scripted: !!root?.querySelector("script,[onload]") || timers.anyDueBefore(Infinity),
    fetching: network.unfinished.size > 0 || page.document.readyState !== "complete",
    listening: channels.anyOpen(),
    timer: timers.anyDueBefore(clock.now() + TIMER_MS),
  };
}

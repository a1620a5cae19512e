// Where an element is drawn, for a picture of it.

import { outOfFrame } from "../act/aim";
import { flatParent, windowOf } from "../dom/tree";
import { styleOf } from "../dom/visible";
import type { Page } from "../find/target";
import { regionOf } from "../read/outline";
import type { BoxParams, BoxResult, Rect } from "../wire.gen";

/** Cuts `box` to `limit`, along the axes that are given. */
function within(box: Rect, limit: Rect, across = true, down = true): Rect {
  const [x, y] = [across ? Math.max(box.x, limit.x) : box.x, down ? Math.max(box.y, limit.y) : box.y];
  const right = Math.min(box.x + box.width, across ? limit.x + limit.width : Infinity);
  const bottom = Math.min(box.y + box.height, down ? limit.y + limit.height : Infinity);
  return { x, y, width: right - x, height: bottom - y };
}

/** The next element that can clip this one. A menu that is positioned escapes the boxes in between. */
function containerOf(element: Element): Element | null {
  if (/absolute|fixed/.test(styleOf(element).position)) return (element as HTMLElement).offsetParent ?? null;
  return flatParent(element);
}

/** What the scrollers around `element`, and the frame that it is in, leave of `box`. The top page is pictured beyond its viewport. */
function unclipped(box: Rect, element: Element): Rect {
  const { body, documentElement: root } = element.ownerDocument;
  for (let at = element === root ? null : containerOf(element); at && at !== root; at = containerOf(at)) {
    const { overflowX, overflowY, display } = styleOf(at);
    const forViewport = at === body && styleOf(root).overflow === "visible";
    if (!forViewport && !/^(inline|contents)$/.test(display))
      box = within(box, at.getBoundingClientRect(), overflowX !== "visible", overflowY !== "visible");
  }
  const win = windowOf(element);
  return win.parent === win ? box : within(box, { x: 0, y: 0, width: win.innerWidth, height: win.innerHeight });
}

/** Brings a target into view, and gives its box in this agent's viewport. */
export function boxOf(page: Page, params: BoxParams): BoxResult {
  const found = params.handle ? page.handles.node(params.handle) : regionOf(page, params.target, false);
  if (!found || Array.isArray(found)) return { into: found ?? undefined };
  if (!params.handle) found.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  const { x, y, width, height } = found.getBoundingClientRect();
  let whole = { ...(params.handle ? outOfFrame(found, { x: 0, y: 0 }) : { x, y }), width, height };
  let box = unclipped(whole, found);
  for (let document = found.ownerDocument; document !== page.document; ) {
    const frame = flatParent(document.documentElement) as Element;
    whole = { ...whole, ...outOfFrame(frame, whole) };
    box = unclipped({ ...box, ...outOfFrame(frame, box) }, frame);
    document = frame.ownerDocument;
  }
  const cut = Math.max(width - box.width, height - box.height) > 1 && Math.min(box.width, box.height) >= 1;
  return cut && !params.handle ? { box, whole } : { box: whole };
}

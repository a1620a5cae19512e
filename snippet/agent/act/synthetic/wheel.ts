// The wheel's event. Scrolling, which is what the browser does next, is the caller's.

import { windowOf } from "../../dom/tree";
import type { Point } from "../../wire.gen";

/** What the old wheelDelta gives for each pixel. Monaco reads that in place of deltaY. */
const LEGACY_SCALE = -1.2;

/** Reports whether the page left the scrolling to the browser. */
export function wheel(element: Element, { x, y }: Point, deltaX: number, deltaY: number): boolean {
  const view = windowOf(element);
  const legacy = { wheelDeltaX: deltaX * LEGACY_SCALE, wheelDeltaY: deltaY * LEGACY_SCALE };
  const init = { view, bubbles: true, cancelable: true, composed: true, clientX: x, clientY: y, deltaX, deltaY };
  return element.dispatchEvent(new view.WheelEvent("wheel", { ...init, ...legacy }));
}

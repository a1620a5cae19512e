// Steps that give a point: `at` and `to_at`.

import { isControl, isDisabled, surfaceOf } from "../dom/aria";
import { closest, flatParent, is, isFrame, sketch, windowOf } from "../dom/tree";
import type { Page } from "../find/target";
import { Misuse } from "../misuse";
import { ACTIONS, type Offset, type Point } from "../wire.gen";
import { type Aim, climb, hitAt, intoFrame, isMoving, reaches } from "./aim";
import { coveredBy } from "./covered";
import { isForeign, landing } from "./landing";
import { scrollerOver } from "./layer";
import { type Intent, type Readiness, refuse, type Spot } from "./readiness";

/** The point of `element`'s viewport that lies at `offset` from its corner, or with null from the corner of the page's. */
function pointOf(page: Page, element: Element | null, offset: Offset, name: string): Point {
  const { innerWidth, innerHeight } = windowOf(page.document);
  const { left, top, width, height } = element?.getBoundingClientRect() ?? new DOMRect(0, 0, innerWidth, innerHeight);
  if (offset.x >= width || offset.y >= height) {
    const what = element ? sketch(element).split(" ")[0] : "the viewport";
    const size = `${Math.round(width)} by ${Math.round(height)} pixels`;
    const advice = name === "to_at" && element ? ", or name in to an element that holds it" : "";
    throw new Misuse(
      "bad_argument",
      `${name} ${offset.x},${offset.y} is outside ${what}, which is ${size}; give a point inside it${advice}`,
    );
  }
  // Chrome cuts input to whole pixels, and 0,0 of a box at 8.5px must still be inside it.
  const whole = (start: number, by: number, size: number): number =>
    Math.min(Math.ceil(start + by), Math.ceil(start + size) - 1);
  return { x: whole(left, offset.x, width), y: whole(top, offset.y, height) };
}

/** A chart may be a stack of canvases, of which the topmost takes the pointer for all. A grid's top is a scroller. */
const isLayerOf = (hit: Element, element: Element): boolean =>
  is(element, "canvas") && (is(hit, "canvas") ? flatParent(hit) === flatParent(element) : !!scrollerOver(element, hit));

function aimAt(page: Page, element: Element | null, local: Point): Aim {
  const hit = hitAt(element?.ownerDocument ?? page.document, local);
  if (!hit) return { kind: "away" };
  const clear = !element || reaches(hit, element) || isLayerOf(hit, element);
  return clear ? climb(hit, local, page.document) : { kind: "covered", by: hit };
}

/** Scrolls the point to the middle of each box around it. The element may be larger than they are. */
function scrollToPoint(element: Element, point: () => Point): void {
  element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  const document = element.ownerDocument;
  const win = windowOf(element);
  for (let box = flatParent(element); box?.ownerDocument === document; box = flatParent(box)) {
    const isPage = box === document.documentElement;
    if (!isPage && !/auto|scroll/.test(win.getComputedStyle(box).overflow)) continue;
    const { left, top, width, height } = isPage
      ? new DOMRect(0, 0, win.innerWidth, win.innerHeight)
      : box.getBoundingClientRect();
    const { x, y } = point();
    (isPage ? win : box).scrollBy({ left: x - left - width / 2, top: y - top - height / 2, behavior: "instant" });
  }
}

/** Aims at `offset` in `element`, or in the viewport. With `scrolls`, a point that is out of view is brought in. */
export function reachPoint(
  page: Page,
  element: Element | null,
  offset: Offset,
  name: "at" | "to_at",
  scrolls: boolean,
): Spot | Readiness {
  const surface = element && (surfaceOf(element) ?? element);
  const point = (): Point => pointOf(page, surface, offset, name);
  if (surface && isMoving(surface)) return { again: "waited for it to hold still" };
  let found = aimAt(page, surface, point());
  if (found.kind === "point") return found;
  if (surface && scrolls) {
    scrollToPoint(surface, point);
    found = aimAt(page, surface, point());
    if (found.kind === "point") return { again: "" };
  }
  return found.kind === "covered" && surface
    ? coveredBy(found.by, surface)
    : refuse("covered", `${name} is a point that is out of view.`);
}

/** What lies at a spot, inside any frames that the agent can see into. */
function innermost(hit: Element, local: Point): Element {
  const at = isFrame(hit) && hit.contentDocument && intoFrame(hit, local);
  const inner = at && hitAt((hit as HTMLIFrameElement).contentDocument as Document, at);
  return at && inner ? innermost(inner, at) : hit;
}

/** The control that input on `hit` sets off, if any. */
export const controlAt = (hit: Element): Element | null =>
  closest(hit, (around) => around.ownerDocument === hit.ownerDocument && isControl(around));

/** Readies what lies at a spot. The guard is told of that, and not of the target around it. */
export function readyAt(page: Page, intent: Intent, target: Element | null, spot: Spot): Readiness {
  const hit = innermost(spot.hit, spot.local);
  const receiver = controlAt(hit) ?? hit;
  if (ACTIONS[intent.action].presses && isDisabled(receiver))
    return refuse("disabled", `It would land on ${sketch(receiver)}, which is disabled.`);
  const landed = landing(page, intent, target ?? receiver, spot);
  if (!("ready" in landed)) return landed;
  const foreign = isForeign(hit) && !intent.synthetic ? hit : undefined;
  return { ready: { element: target ?? receiver, spot: landed.ready.spot, receiver, foreign } };
}

// Where to point, so that the pointer reaches an element and nothing else.
import { isControl, labelsOf } from "../dom/aria";
import { BADGE_AIMED_AT, closest, contains, flatParent, is, isText, shadowOf, slotOf, windowOf } from "../dom/tree";
import { isExcluded, styleOf } from "../dom/visible";
import type { Point } from "../wire.gen";

/** `at` is in the agent's viewport, and `local` in that of the document of `hit`. */
export type Aim =
  { kind: "point"; at: Point; local: Point; hit: Element } | { kind: "covered"; by: Element } | { kind: "away" };

/** Places to try inside a box, as fractions of it: the centre first. */
const SPOTS = [
  [0.5, 0.5],
  [0.2, 0.5],
  [0.8, 0.5],
  [0.5, 0.2],
  [0.5, 0.8],
  [0.03, 0.5],
  [0.97, 0.5],
  [0.06, 0.12],
  [0.94, 0.88],
] as const;

export function hitAt(document: Document, { x, y }: Point): Element | null {
  const pick = (root: Document | ShadowRoot): Element | null => {
    const hit = root.elementFromPoint(x, y);
    if (!hit || !isExcluded(hit)) return hit;
    hit.dispatchEvent(new (windowOf(hit).Event)(BADGE_AIMED_AT));
    return root.elementsFromPoint(x, y).find((other) => !isExcluded(other)) ?? null;
  };
  let hit = pick(document);
  for (let root = hit && shadowOf(hit); hit && root; root = shadowOf(hit)) {
    const inner = pick(root);
    if (!inner || inner === hit) return slotAt(hit, x, y) ?? hit;
    hit = inner;
  }
  return hit;
}

/** Text that a host puts in a slot is hit as the host, though its events go through the slot. */
function slotAt(host: Element, x: number, y: number): Element | null {
  const range = host.ownerDocument.createRange();
  for (const node of host.childNodes) {
    if (!isText(node) || !slotOf(node)) continue;
    range.selectNode(node);
    const { left, right, top, bottom } = range.getBoundingClientRect();
    if (x >= left && x <= right && y >= top && y <= bottom) return slotOf(node);
  }
  return null;
}

/** Whether input that lands on `hit` goes to `element`. */
export function reaches(hit: Element, element: Element): boolean {
  if (contains(element, hit)) return true;
  // A button in a shadow root is hit through its slotted text, which belongs to the host.
  if (shadowOf(hit)?.contains(element) && element.querySelector("slot")) return true;
  // In a card whose link has `::after {position:absolute; inset:0}`, a click on the title hits that link, as it should.
  const card = is(hit, "a") && !closest(element, isControl) ? hit.offsetParent : null;
  if (
    card &&
    !is(card, "body") &&
    contains(card, element) &&
    !(hit.textContent?.trim() && styleOf(hit).position === "absolute")
  )
    return true;
  // In <button><svg style="pointer-events:none"></button>, a click aimed at the icon hits the button.
  if (styleOf(element).pointerEvents === "none" && !isControl(element))
    return closest(element, isControl) === closest(hit, isControl) && contains(hit, element);
  return (
    "labels" in element && labelsOf(element).some((label) => contains(label, hit)) && !closest(hit, (at) => is(at, "a"))
  );
}

/** Moves a point from a frame's viewport to that of the document around it. */
export function outOfFrame(frame: Element, { x, y }: Point): Point {
  const rect = frame.getBoundingClientRect();
  const { paddingLeft, paddingTop } = styleOf(frame);
  const scale = rect.width / ((frame as HTMLElement).offsetWidth || rect.width);
  return {
    x: rect.left + (frame.clientLeft + Number.parseFloat(paddingLeft) + x) * scale,
    y: rect.top + (frame.clientTop + Number.parseFloat(paddingTop) + y) * scale,
  };
}

/** Moves a point from the viewport around a frame to the frame's own. It is null on the frame's border. */
export function intoFrame(frame: Element, { x, y }: Point): Point | null {
  const [start, end] = [outOfFrame(frame, { x: 0, y: 0 }), outOfFrame(frame, { x: 1, y: 1 })];
  const at = { x: (x - start.x) / (end.x - start.x), y: (y - start.y) / (end.y - start.y) };
  return at.x >= 0 && at.y >= 0 && at.x < frame.clientWidth && at.y < frame.clientHeight ? at : null;
}

/** Moves a point of `element`'s document out through the frames around it, each of which must be clear. */
export function climb(element: Element, local: Point, top: Document): Aim {
  let at = local;
  for (let document = element.ownerDocument; document !== top; ) {
    const frame = flatParent(document.documentElement);
    if (!frame) return { kind: "away" };
    at = outOfFrame(frame, at);
    document = frame.ownerDocument;
    const hit = hitAt(document, at);
    if (hit !== frame) return hit ? { kind: "covered", by: hit } : { kind: "away" };
  }
  return { kind: "point", at, local, hit: element };
}

/** The boxes of an element, or of its content when it has none. */
function boxesOf(element: Element): DOMRect[] {
  const sized = (rects: DOMRectList): DOMRect[] =>
    [...rects].filter((rect) => rect.width > 0 && rect.height > 0).slice(0, 3);
  const own = sized(element.getClientRects());
  if (own.length) return own;
  const range = element.ownerDocument.createRange();
  range.selectNodeContents(shadowOf(element) ?? element);
  return sized(range.getClientRects());
}

/** The points of `element` that are in its viewport, best first. */
export function* spotsOf(element: Element): Generator<Point> {
  const win = windowOf(element);
  for (const box of boxesOf(element)) {
    const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
    const [width, height] = [Math.min(box.right, win.innerWidth) - left, Math.min(box.bottom, win.innerHeight) - top];
    if (width < 1 || height < 1) continue;
    // Chrome cuts input to whole pixels before it tests for a hit.
    for (const [across, down] of SPOTS)
      yield { x: Math.floor(left + width * across), y: Math.floor(top + height * down) };
  }
}

export function aim(element: Element, top: Document): Aim {
  let best: Aim = { kind: "away" };
  for (const local of spotsOf(element)) {
    const hit = hitAt(element.ownerDocument, local);
    if (!hit) continue;
    const found: Aim = reaches(hit, element) ? climb(hit, local, top) : { kind: "covered", by: hit };
    // The middle of a row may be its Delete button, which is not what a click on the row means.
    const control = closest(hit, isControl);
    const nested =
      control && control !== element && contains(element, control) && control !== (element as HTMLLabelElement).control;
    if (found.kind === "point" && !nested) return found;
    if (best.kind === "away" || (best.kind === "covered" && found.kind === "point")) best = found;
  }
  return best;
}

const PLACINGS = [
  ["center", "nearest"],
  ["start", "center"],
  ["end", "center"],
  ["center", "end"],
  ["center", "start"],
] as const;

/** Scrolls until the element can be reached, clear of sticky bars. */
export function scrollTo(element: Element, top: Document): Aim {
  const boxed = closest(element, (at) => at.getClientRects().length > 0) ?? element;
  let found: Aim = { kind: "away" };
  for (const [block, inline] of PLACINGS) {
    boxed.scrollIntoView({ block, inline, behavior: "instant" });
    found = aim(element, top);
    if (found.kind === "point") break;
  }
  return found;
}

const PAINT_ONLY =
  /^(offset|computedOffset|easing|composite|.*[cC]olor|.*[sS]hadow|background.*|outline.*|fill.*|stroke.*|filter|border.*Radius|textDecoration.*)$/;

/** The properties that an animation changes, apart from those that move and hide nothing. */
export function animated(animation: Animation): string[] {
  const frames = (animation.effect as KeyframeEffect | null)?.getKeyframes() ?? [];
  return [...new Set(frames.flatMap(Object.keys))].filter((property) => !PAINT_ONLY.test(property));
}

export const targetOf = (animation: Animation): Element | null =>
  (animation.effect as KeyframeEffect | null)?.target ?? null;

/** How long an animation has to run, which is Infinity for an endless one. */
export function remaining(animation: Animation): number {
  if (animation.playState !== "running" || (animation.timeline && "source" in animation.timeline)) return 0;
  return Number(animation.effect?.getComputedTiming().endTime ?? 0) - Number(animation.currentTime ?? 0);
}

/** Whether the element is sliding into place, or is in something that is. With `orFading`, a fade counts too. */
export function isMoving(element: Element, orFading = false): boolean {
  return (element.getRootNode() as Document).getAnimations().some((animation) => {
    const [target, left] = [targetOf(animation), remaining(animation)];
    const pseudo = (animation.effect as KeyframeEffect | null)?.pseudoElement;
    if (!target || pseudo || left <= 0 || left > 1500 || !contains(target, element)) return false;
    return animated(animation).some((property) => orFading || (property !== "opacity" && property !== "visibility"));
  });
}

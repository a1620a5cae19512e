// What a step's input would reach, which is not always the element that the step names.

import { isControl, isDisabled } from "../dom/aria";
import { isEditor } from "../dom/text";
import { closest, contains, focusedIn, is, isFrame, sketch } from "../dom/tree";
import type { Page } from "../find/target";
import { ACTIONS, type Point } from "../wire.gen";
import { climb, hitAt, intoFrame } from "./aim";
import { descend, type Intent, type Readiness, type Ready, refuse, type Spot } from "./readiness";

export function withoutTarget(page: Page, intent: Intent): Readiness {
  const focused = ACTIONS[intent.action].keys ? focusedIn(page.document) : null;
  if (!focused) return { ready: { element: null } };
  return intent.synthetic && isForeign(focused)
    ? descend(page, focused, [])
    : withReceiver(page, intent, { element: focused });
}

export const isForeign = (element: Element): boolean =>
  (isFrame(element) || is(element, "object") || is(element, "embed")) &&
  !(element as HTMLIFrameElement).contentDocument;

/** Keys for a wrapper or a frame go to what has the focus inside it. Enter on a dialog may press its Delete button. */
export function withReceiver(page: Page, intent: Intent, ready: Ready & { element: Element }): Readiness {
  const { element } = ready;
  const focused = focusedIn(page.document);
  const inFrame = isFrame(element) && element.contentDocument ? focusedIn(element.contentDocument) : null;
  const receiver = inFrame ?? (focused && contains(element, focused) && !isEditor(focused) ? focused : element);
  if (!isForeign(receiver)) return { ready: { ...ready, receiver } };
  if (intent.follow) return descend(page, receiver, []);
  return { ready: { ...ready, receiver, foreign: intent.synthetic ? undefined : receiver } };
}

/** A click on <div><iframe></div> lands on something inside the frame, which is then the step's subject. */
export function landing(page: Page, intent: Intent, element: Element, spot: Spot): Readiness {
  const { hit, local } = spot;
  const { keys, presses, activates } = ACTIONS[intent.action];
  if (keys) return withReceiver(page, intent, { element, spot });
  if (!presses) return { ready: { element, spot } };
  const at = isFrame(hit) || isForeign(hit) ? intoFrame(hit, local) : null;
  const inner = at && (hit as HTMLIFrameElement).contentDocument;
  if (at && !inner && intent.follow) return descend(page, hit, [], at);
  if (at && !inner) return { ready: { element, spot, foreign: intent.synthetic ? undefined : hit } };
  const entered = at && inner && intent.action === "click" && atPoint(page, intent, inner, at);
  if (entered) return entered;
  // A wrapper that is all button, as <div id=row><button aria-label=Delete></div> is, has no other point to press.
  const control =
    activates || intent.action === "upload" ? closest((at && inner && hitAt(inner, at)) || hit, isControl) : null;
  return { ready: { element, spot, receiver: control && contains(element, control) ? control : undefined } };
}

/** Readies whatever lies at a point of a document's viewport. */
export function atPoint(page: Page, intent: Intent, document: Document, at: Point): Readiness | null {
  const hit = hitAt(document, at);
  const spot = hit && climb(hit, at, page.document);
  if (spot?.kind !== "point") return null;
  const element = closest(spot.hit, (around) => around.ownerDocument === document && isControl(around)) ?? spot.hit;
  if (isDisabled(element)) return refuse("disabled", `It would land on ${sketch(element)}, which is disabled.`);
  return landing(page, intent, element, spot);
}

// What a look for a step's target can come to.

import { durableTargets } from "../find/durable";
import type { Page } from "../find/target";
import type { ArmParams, Descent, Part, Point, RefUse, Refusal, Staleness } from "../wire.gen";
import type { Aim } from "./aim";

export type Intent = Omit<ArmParams, "watch" | "probes" | "timeout_ms">;

export type Spot = Extract<Aim, { kind: "point" }>;

export interface Ready {
  /** Null when the action goes to the page as a whole. */
  element: Element | null;
  /** What the input reaches, where that is something inside the element, such as its button or the focused field. */
  receiver?: Element;
  /** Another origin's frame that trusted input goes on into, where this agent cannot see what it sets off. */
  foreign?: Element;
  spot?: Spot;
  to?: Spot;
  /** A check or uncheck that has nothing to do. */
  done?: boolean;
}

export type Readiness =
  | { ready: Ready }
  | { descend: Descent }
  /** `final` says that waiting will not help. */
  | { refusal: Refusal; final?: boolean }
  /** Something was scrolled or is moving: look again after a frame. */
  | { again: string };

export const refuse = (
  reason: Refusal["reason"],
  hint: string,
  final = false,
): { refusal: Refusal; final: boolean } => ({
  refusal: { reason, hint },
  final,
});

export const stale = (of: RefUse, why: Staleness): Readiness => ({
  refusal: { reason: "stale_ref", hint: "", stale: { of, why } },
  final: true,
});

export function descend(page: Page, frame: Element, of: Part[], at?: Point): Readiness {
  return { descend: { handle: page.handles.of(frame), of, at, prefix: durableTargets(page, frame, 1)[0] ?? "" } };
}

export const isReadiness = (found: Element | Spot | Readiness): found is Readiness =>
  !("nodeType" in found) && !("hit" in found);

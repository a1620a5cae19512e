// Input for a tab that has only script to make it with. A made-up event has
// almost no default action, so these modules also do what the browser would.

import type { Chord, File } from "../../wire.gen";
import { drag } from "./drag";
import { insert } from "./edit";
import { press, type } from "./keys";
import { click, hover } from "./pointer";
import { upload } from "./upload";

/**
 * For the pointer, `element` is the deepest one under the point, which is in its own
 * document's viewport. For keys it has the focus, and for "insert" its content is selected.
 */
export type Synthetic =
  | {
      kind: "click";
      element: Element;
      x: number;
      y: number;
      button: "left" | "middle" | "right";
      count: number;
      modifiers: string[];
    }
  | { kind: "hover"; element: Element; x: number; y: number }
  | { kind: "press"; element: Element; chord: Chord }
  | { kind: "type"; element: Element; text: string; stop?: (left: number) => boolean }
  | { kind: "insert"; element: Element; text: string }
  | { kind: "drag"; element: Element; x: number; y: number; to: { element: Element; x: number; y: number } }
  | { kind: "upload"; element: Element; files: File[] };

/** Sends an action's events. It waits only through `pause`, where 0 is one task. */
export async function perform(action: Synthetic, pause: (ms: number) => Promise<void>): Promise<void> {
  switch (action.kind) {
    case "click":
      return click(action, action.button, action.count, action.modifiers, pause);
    case "hover":
      return hover(action);
    case "press":
      return press(action.element, action.chord, pause);
    case "type":
      return type(action.element, action.text, pause, action.stop);
    case "insert":
      return insert(action.element, action.text, pause);
    case "drag":
      return drag(action, action.to, pause);
    case "upload":
      return upload(action.element, action.files, pause);
  }
}

// What the parts of a watch share.
import type { Gate } from "../act/gate";
import type { Subject } from "../act/subject";
import type { Scope } from "../trace/cause";
import type { Activity } from "./activity";
import type { Tracker } from "./tracker";

/** A notice that one of the action's timers removes after at least this long is a toast. */
export const TOAST_MS = 500;
/** Work that is throttled may take at most one part in this many of the page's time. */
export const DUTY = 8;

/** What the server says of a step. */
export interface Terms {
  watch: number;
  /** Empty for a step that only waits. */
  action: string;
  /** The document came with the action, so all that it does while loading is the action's. */
  inherit?: boolean;
  timeout_ms: number;
  count?: number;
  accept?: boolean;
  dialog_text?: string;
}

export interface Context {
  readonly tracker: Tracker;
  readonly terms: Terms;
  readonly scope: Scope;
  /** Null in a document that the action is not aimed at. */
  readonly subject: Subject | null;
  readonly gate: Gate;
  readonly activity: Activity;
}

/**
 * Whether the action's new document is still being parsed. Nothing is read meanwhile:
 * a check that "Error" is absent would hold only because the parser has not reached it.
 */
export const isParsing = ({ terms, tracker }: Context): boolean =>
  !!terms.inherit && tracker.page.document.readyState === "loading";

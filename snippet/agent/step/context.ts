// What the parts of a watch share.

import type { Gate } from "../act/gate";
import type { Subject } from "../act/subject";
import type { Scope } from "../trace/cause";
import type { ArmParams, WatchParams } from "../wire.gen";
import type { Activity } from "./activity";
import type { Tracker } from "./tracker";

/** Work that is throttled may take at most one part in this many of the page's time. */
export const DUTY = 8;

/** What the server says of a step. Only the document that the action is aimed at is told the clicks and the key. */
export type Terms = WatchParams & Pick<ArmParams, "count" | "chord">;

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

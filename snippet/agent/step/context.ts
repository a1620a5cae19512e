// What the parts of a watch share.

import type { Gate } from "../act/gate";
import type { Subject } from "../act/subject";
import type { Scope } from "../trace/cause";
import type { ArmParams, WatchParams } from "../wire.gen";
import type { Activity } from "./activity";
import type { Departure } from "./departure";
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
  readonly departure: Departure;
}

/** How long after a new document is parsed its first reading is put off for the load event. */
const LOAD_LAG_MS = 400;

/**
 * Whether the action's new document is too young to be read. While it is parsed, a check that "Error" is absent would
 * hold only because the parser has not reached it. No verdict comes before the load event either, and reading would delay that.
 */
export function isUnready({ terms, tracker, departure }: Context): boolean {
  const { readyState } = tracker.page.document;
  if (!terms.inherit || readyState === "complete") return false;
  // A page that says "Failed" and redirects must be read before it goes.
  const staying = !departure.left && !departure.unloading;
  return readyState === "loading" || (staying && tracker.clock.now() < tracker.parsedAt + LOAD_LAG_MS);
}

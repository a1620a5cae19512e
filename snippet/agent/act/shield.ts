// Stops keys in a document while a step sends them to another. If an advertisement's frame takes
// the focus just then, it would otherwise be given the password.

import type { Realm } from "../trace/realm";
import { KEY_EVENTS, stop } from "./keygate";

/** Control goes down ahead of the A of Control+A, and does nothing by itself. */
const isModifier = (event: Event): boolean => /^(Alt|Control|Meta|Shift)$/.test((event as KeyboardEvent).key);

export class Shield {
  private until = 0;
  private struck = false;

  constructor(private readonly now: () => number) {}

  listen(realm: Realm): void {
    realm.listen([...KEY_EVENTS, "keyup"].join(" "), (event) => {
      if (!event.isTrusted || !this.until || this.now() >= this.until) return;
      stop(event);
      // Tab goes down in one frame and comes up in the next, and has then done its work.
      this.struck ||= event.type !== "keyup" && !isModifier(event);
    });
  }

  /** Stops keys for the next `ms`, and reports whether any was stopped since the last call. */
  raise(ms: number): boolean {
    const { struck } = this;
    this.until = ms && this.now() + ms;
    this.struck = false;
    return struck;
  }
}

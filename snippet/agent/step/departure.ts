// What a document knows of its own leaving. The server joins it with what the browser
// says of the navigation, which tells where the tab went but not who sent it there.

import type { Cause, Causes } from "../trace/cause";
import type { Label } from "../wire.gen";

export class Departure {
  /** Who began a navigation away from the top document. */
  left: Label | undefined;
  /** The action began a navigation in a same-origin frame. */
  frameLeft = false;
  /** A pasted tab has fired beforeunload. */
  unloading = false;
  /** The cause that last changed the URL or left the page, which ends any notice on it. */
  movedBy: Cause | undefined;

  constructor(private readonly causes: Causes) {}

  /** The document may end before it next comes to rest, so evidence must be sent as it comes. */
  get imminent(): boolean {
    return !!this.left || this.unloading;
  }

  began(cause: Cause, top: boolean): void {
    if (top) this.left = this.causes.label(cause);
    else this.frameLeft ||= this.causes.isOurs(cause);
  }
}

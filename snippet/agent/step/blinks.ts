// Tells the changes that lead nowhere. An editor's cursor blinks on an interval that the
// click started, and the step would otherwise wait for that interval to finish.

import type { Touch } from "../trace/mutations";

/** A fade gives its element a new style at each frame, and only the last few are kept. */
const MAX_VALUES = 4;

export class Blinks {
  private readonly earlier = new WeakMap<Node, string[]>();

  /** Whether `touch` has only put back a style or a class that the element had a moment ago. */
  repeats({ target, attributeName, oldValue }: Touch): boolean {
    if (attributeName !== "style" && attributeName !== "class") return false;
    const values = [...(this.earlier.get(target) ?? []), `${attributeName}=${oldValue ?? ""}`].slice(-MAX_VALUES);
    this.earlier.set(target, values);
    return values.includes(`${attributeName}=${(target as Element).getAttribute(attributeName) ?? ""}`);
  }
}

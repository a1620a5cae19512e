// Notices the typed keys that a field does not take, as when it is full. The rest
// of the text still changes the field, so the step would pass with a part of it.

import { isCodeInput } from "../dom/code";
import { eventTarget, isElement, sketch } from "../dom/tree";
import { pass } from "../dom/visible";
import { isTextField, keyTarget, type TextField, topDocument } from "./synthetic/elements";

/** A key that was typed at the end of a field, and what the field held then. */
interface Stroke {
  field: TextField;
  before: string;
  full: boolean;
  /** The browser was about to insert it. */
  insertion?: Event;
  /** It is a letter or a digit. A mask rightly skips a typed "/" that it has put in itself. */
  plain: boolean;
}

export class Drops {
  private stroke: Stroke | null = null;
  private field: TextField | null = null;

  /** Takes each event of the typing, before the page does. */
  see(event: Event): void {
    const field = eventTarget(event);
    if (event.type !== "keydown" && event.type !== "beforeinput") return;
    const text = event.type === "keydown" ? (event as KeyboardEvent).key : (event as InputEvent).data;
    // A key's text goes to the focus, which its keydown may have moved.
    if (event.type === "keydown") this.settle(false);
    this.stroke = null;
    if (!isElement(field) || !isTextField(field) || [...(text ?? "")].length !== 1) return;
    const { value, maxLength, selectionStart, selectionEnd } = field;
    const full = maxLength >= 0 && value.length >= maxLength;
    if (selectionStart !== selectionEnd || (!full && (selectionEnd ?? value.length) < value.length)) return;
    const insertion = event.type === "beforeinput" ? event : undefined;
    this.stroke = { field, before: value, full, insertion, plain: /[\p{L}\p{N}]/u.test(text ?? "") };
  }

  /** A script's limit shows only in that the last key left the field as it was. */
  private settle(last: boolean): void {
    const { stroke } = this;
    this.stroke = null;
    if (!stroke?.before || stroke.field.value !== stroke.before) return;
    const { field, full, insertion, plain } = stroke;
    const stayed = keyTarget(topDocument(field)) === field;
    if ((full && insertion && !insertion.defaultPrevented) || (last && plain && stayed)) {
      this.field = field;
    }
  }

  /** Once the typing is over, says which field dropped keys, if any did. */
  describe(): string {
    this.settle(true);
    const { field } = this;
    // The hidden input of an editor or a terminal does not hold what is typed.
    const name = field && !pass(() => isCodeInput(field)) && sketch(field).split(" ")[0];
    return name ? `${name} did not take all of the keys, and may be full. Read its value before you type again.` : "";
  }
}

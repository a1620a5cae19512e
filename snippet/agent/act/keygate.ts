// Keeps a step's keys in the element that they were aimed at. The browser sends a key to whatever
// has the focus as it arrives, and a sign-in page may give that to the user name at any moment.

import { isPassword, noteSecretIn } from "../dom/secrets";
import { isEditor } from "../dom/text";
import { contains, isAttached } from "../dom/tree";
import { keyTarget, topDocument } from "./synthetic/elements";

/** The events by which a key or a text takes effect. Cancelling any of them keeps the text out. */
export const KEY_EVENTS = ["keydown", "keypress", "beforeinput", "textInput"];

/** Control goes down ahead of the A of Control+A, and does nothing by itself. */
export const isModifier = (event: Event): boolean => /^(Alt|Control|Meta|Shift)$/.test((event as KeyboardEvent).key);

export function stop(event: Event): void {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** An editor moves the focus between its nested parts, such as a table's cells, as the selection moves. */
export const isSameField = (a: Element, b: Element): boolean =>
  a === b || (isEditor(a) && isEditor(b) && (contains(a, b) || contains(b, a)));

function isFull(field: Element): boolean {
  const { maxLength = -1, value = "" } = field as HTMLInputElement;
  return maxLength >= 0 && value.length >= maxLength;
}

export class KeyGate {
  /** A key has been let through. */
  heard = false;
  /** A key was stopped, and so are all that follow it. */
  stopped = false;

  /** The one key or text of the step has taken effect. Where the focus goes next is its doing. */
  private over = false;
  /** The focus was last moved by something other than this step. */
  private stolen = false;
  /** The last key was Enter, which ends a field. */
  private entered = false;

  constructor(
    private holder: Element,
    private readonly action: string,
    private readonly secret: boolean,
  ) {}

  /** The step can be aimed again. Typing cannot, since some of its keys may have arrived. */
  get repeatable(): boolean {
    return this.action !== "type";
  }

  focusMoved(byThisStep: boolean): void {
    this.stolen = !byThisStep;
  }

  /** Takes an event of the step's input, and reports whether the page hears it. */
  admits(event: Event): boolean {
    if (event.type === "input" && this.action !== "type") this.over = true;
    if (this.over || !KEY_EVENTS.includes(event.type) || isModifier(event)) return true;
    const focused = this.focused();
    const astray = !isSameField(this.holder, focused);
    if (astray && this.action === "type" && !this.stopped) {
      if (this.follows(focused)) this.holder = focused;
      else if (this.takeBack()) {
        // The key's text goes to the focus, but this event is already on its way to the other field.
        event.stopImmediatePropagation();
        return true;
      } else this.stopped = true;
    } else this.stopped ||= astray;
    if (this.stopped) {
      stop(event);
      return false;
    }
    this.heard = true;
    this.over = this.action === "press";
    if (event.type === "keydown") this.entered = (event as KeyboardEvent).key === "Enter";
    if (this.secret) noteSecretIn(this.holder, true);
    return true;
  }

  private focused(): Element {
    return keyTarget(topDocument(this.holder));
  }

  /** Typing follows the focus from box to box of a one-time code, but never takes a password into the open. */
  private follows(next: Element): boolean {
    if (isPassword(this.holder) && !isPassword(next) && !this.entered) return false;
    return !this.stolen || !isAttached(this.holder) || isFull(this.holder);
  }

  private takeBack(): boolean {
    (this.holder as HTMLElement).focus({ preventScroll: true });
    return this.focused() === this.holder;
  }
}

// Keeps a step's keys in the element that they were aimed at. The browser sends a key to whatever
// has the focus as it arrives, and a sign-in page may give that to the user name at any moment.

import { isPassword, noteSecretIn } from "../dom/secrets";
import { isEditor } from "../dom/text";
import { contains, eventTarget, isAttached, isElement } from "../dom/tree";
import { Drops } from "./drops";
import { isEditable, isTextField, keyTarget, topDocument } from "./synthetic/elements";

/** The events by which a key or a text takes effect. Cancelling any of them keeps the text out. */
export const KEY_EVENTS = ["keydown", "keypress", "beforeinput", "textInput"];

export function stop(event: Event): void {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** An editor moves the focus between its nested parts, such as a table's cells, as the selection moves. */
export const isSameField = (a: Element, b: Element): boolean =>
  a === b || (isEditor(a) && isEditor(b) && (contains(a, b) || contains(b, a)));

export const hasSelectedText = (field: Element | null): boolean =>
  !!field && isTextField(field) && field.selectionStart !== field.selectionEnd;

function isFull(field: Element): boolean {
  const { maxLength = -1, value = "" } = field as HTMLInputElement;
  return maxLength >= 0 && value.length >= maxLength;
}

/** Vue moves the focus in nextTick, some microtasks after the key's event. */
const KEY_MICROTASKS = 50;

export class KeyGate {
  /** A key has been let through. */
  heard = false;
  /** A key was stopped, and so are all that follow it. */
  stopped = false;

  /** The last key that went down, which the page may have cancelled. */
  key: KeyboardEvent | null = null;
  readonly drops = new Drops();

  /** The text of the step, or the first key of its chord, has arrived. Where the focus goes next is its doing. */
  private over = false;
  /** What last moved the focus. A window that is not in front fires no focus events, so there `afterKey` tells. */
  private mover: "key" | "background" | "unknown" = "key";
  private lastEvent: Event | null = null;
  private microtasks = 0;
  /** What had the focus when the last synthetic key's microtasks were over. */
  private afterKey: Element | null = null;
  /** The last key was Enter, which ends a field. */
  private entered = false;
  private takenBack = false;
  /** The holder was a password field when the keys came to it. A box of a PIN may turn into one once it is filled. */
  private password: boolean;

  constructor(
    private holder: Element,
    private readonly action: string,
    private readonly secret: boolean,
  ) {
    this.password = isPassword(holder);
  }

  /** The step can be aimed again. Typing cannot, since some of its keys may have arrived, nor a paste that the page has heard. */
  get repeatable(): boolean {
    return this.action !== "type" && this.action !== "paste";
  }

  focusMoved(inBackground: boolean): void {
    const byKey = !!this.lastEvent?.eventPhase || this.microtasks > 0;
    this.mover = byKey ? "key" : inBackground ? "background" : "unknown";
  }

  /** Takes an event of the step's input, and reports whether the page hears it. */
  admits(event: Event): boolean {
    if (event.type === "keydown") this.key = event as KeyboardEvent;
    if (this.action === "type") this.noteEvent(event);
    else if (event.type === "input") this.over = true;
    if (this.over || !KEY_EVENTS.includes(event.type)) return true;
    // In a page that was there before the agent, its own listeners come first, and may have moved the focus in answer to this key.
    const target = eventTarget(event);
    const focused = event.type.startsWith("key") && isElement(target) ? target : this.focused();
    if (isSameField(this.holder, focused)) {
      // <input onfocus="setTimeout(() => select())"> would have this key replace all before it.
      this.stopped ||= this.takenBack && hasSelectedText(focused);
    } else if (this.action !== "type" || this.stopped) {
      this.stopped = true;
    } else if (this.follows(focused)) {
      [this.holder, this.password, this.takenBack] = [focused, isPassword(focused), false];
    } else if (this.takeBack()) {
      // The key's text goes to the focus, but this event is already on its way to the other field.
      event.stopImmediatePropagation();
    } else {
      this.stopped = true;
    }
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

  private noteEvent(event: Event): void {
    this.drops.see(event);
    if (this.afterKey && this.afterKey !== this.focused() && this.mover === "key") this.mover = "unknown";
    this.afterKey = null;
    // A handler's next.focus() fires "change" on the field that it leaves, inside the key's own event.
    if (!this.lastEvent?.eventPhase) this.lastEvent = event;
    if (event.isTrusted) return; // Its listeners' microtasks run while it is still being dispatched.
    const counting = this.microtasks > 0;
    this.microtasks = KEY_MICROTASKS;
    const count = async (): Promise<void> => {
      while (--this.microtasks > 0) await null;
      this.afterKey = this.focused();
    };
    if (!counting) void count();
  }

  private focused(): Element {
    return keyTarget(topDocument(this.holder));
  }

  /** Typing goes on in the next field if the last is done with, as a box of a one-time code is. */
  private follows(next: Element): boolean {
    const { holder, mover, entered } = this;
    if (this.password && !isPassword(next)) return entered || (isFull(holder) && mover !== "background");
    if (!isAttached(holder) || !isEditable(holder)) return true;
    return entered || isFull(holder) || (mover === "key" && this.heard);
  }

  private takeBack(): boolean {
    const field = this.holder;
    // Do not take the focus back from a field that may be complete. A card number's input mask may move the focus on
    // in a timer, and would drop any further digits.
    const mayBeDone = isFull(field) || (this.heard && !this.password && this.mover !== "background");
    if (!isTextField(field) || mayBeDone) return false;
    const { selectionStart, selectionEnd } = field;
    field.focus({ preventScroll: true });
    if (this.focused() !== field) return false;
    // Email and number inputs have no setSelectionRange.
    if (selectionStart !== null) field.setSelectionRange(selectionStart, selectionEnd);
    else field.ownerDocument.getSelection()?.modify("move", "forward", "documentboundary");
    this.takenBack = this.heard;
    return true;
  }
}

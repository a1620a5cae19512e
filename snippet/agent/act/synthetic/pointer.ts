// The mouse: moving, pressing and clicking.

import { isEditor } from "../../dom/text";
import { is, windowOf } from "../../dom/tree";
import { ancestry, elementAt, isTextField, modifierState, type Pause, withMethods } from "./elements";
import { isFocusable, moveFocus } from "./focus";

export interface Spot {
  element: Element;
  x: number;
  y: number;
}

const BUTTONS = { left: { button: 0, mask: 1 }, middle: { button: 1, mask: 4 }, right: { button: 2, mask: 2 } };
type Button = keyof typeof BUTTONS;

const POINTER = { pointerId: 1, pointerType: "mouse", isPrimary: true, width: 1, height: 1 };

/** What the made-up mouse is over in each document, innermost first. */
const hovered = new WeakMap<Document, Element[]>();

/** The mouse during one action. */
export class Mouse {
  private buttons = 0;
  private captor: Element | null = null;
  /** A cancelled pointerdown suppresses mouse events, but not the click, until the release. */
  private muted = false;

  constructor(private readonly modifiers: readonly string[] = []) {}

  /** Runs a gesture. Browsers refuse to capture a made-up pointer, so meanwhile we do it for them. */
  capturing(element: Element, gesture: () => Promise<void>): Promise<void> {
    const mouse = this;
    const methods: Partial<Element> = {
      setPointerCapture(this: Element) {
        if (mouse.buttons) mouse.captor = this;
      },
      releasePointerCapture(this: Element) {
        if (mouse.captor === this) mouse.captor = null;
      },
      hasPointerCapture(this: Element) {
        return mouse.captor === this;
      },
    };
    return withMethods(windowOf(element).Element.prototype, methods, gesture);
  }

  init({ element, x, y }: Spot): MouseEventInit {
    const view = windowOf(element);
    return {
      ...modifierState(this.modifiers),
      view,
      bubbles: true,
      cancelable: true,
      composed: true,
      clientX: x,
      clientY: y,
      screenX: view.screenX + x,
      screenY: view.screenY + y,
      buttons: this.buttons,
    };
  }

  /** Reports whether the page let the event's default action stand. */
  fire(spot: Spot, type: string, extra: PointerEventInit = {}): boolean {
    const view = spot.element.ownerDocument.defaultView;
    if (!view) return false;
    const init = { ...this.init(spot), ...POINTER, pressure: this.buttons ? 0.5 : 0, ...extra };
    const plain = type.startsWith("mouse") || type === "dblclick";
    return spot.element.dispatchEvent(plain ? new view.MouseEvent(type, init) : new view.PointerEvent(type, init));
  }

  move(to: Spot): void {
    const spot = this.captured(to);
    const before = (hovered.get(spot.element.ownerDocument) ?? []).filter((element) => element.isConnected);
    const after = ancestry(spot.element);
    hovered.set(spot.element.ownerDocument, after);
    if (before[0] !== spot.element) {
      for (const family of ["pointer", "mouse"]) this.cross(family, spot, before, after);
    }
    this.fire(spot, "pointermove", { button: -1 });
    if (!this.muted) this.fire(spot, "mousemove");
  }

  private cross(family: string, spot: Spot, before: Element[], after: Element[]): void {
    const fire = (element: Element, type: string, relatedTarget: Element | null, bubbles: boolean) =>
      this.fire({ ...spot, element }, family + type, {
        relatedTarget,
        bubbles,
        cancelable: bubbles,
        composed: bubbles,
      });
    const from = before[0] ?? null;
    if (from) fire(from, "out", spot.element, true);
    for (const left of before.filter((element) => !after.includes(element))) fire(left, "leave", spot.element, false);
    fire(spot.element, "over", from, true);
    for (const entered of after.filter((element) => !before.includes(element)).reverse()) {
      fire(entered, "enter", from, false);
    }
  }

  /** Reports whether the page let the press have its default actions. */
  down(spot: Spot, name: Button, count: number): boolean {
    const { button, mask } = BUTTONS[name];
    this.buttons = mask;
    this.muted = !this.fire(spot, "pointerdown", { button });
    // Menus cancel pointerdown to keep the focus that they have just moved.
    const allowed = !this.muted && this.fire(spot, "mousedown", { button, detail: count });
    if (allowed && spot.element.isConnected) {
      moveFocus(spot.element.ownerDocument, ancestry(spot.element).find(isFocusable) ?? null);
      if (name === "left") placeCaret(spot, count);
    }
    if (this.captor) this.fire(this.captured(spot), "gotpointercapture");
    return allowed;
  }

  /** Returns where the release landed. */
  up(at: Spot, name: Button, count: number): Spot {
    const { button } = BUTTONS[name];
    const spot = this.captured(at);
    this.buttons = 0;
    this.fire(spot, "pointerup", { button });
    if (!this.muted) this.fire(spot, "mouseup", { button, detail: count });
    if (this.captor) this.fire(spot, "lostpointercapture");
    this.captor = null;
    this.muted = false;
    return spot;
  }

  private captured(spot: Spot): Spot {
    return this.captor?.isConnected ? { ...spot, element: this.captor } : spot;
  }
}

/** The same point, with whatever is under it now. */
export function again(spot: Spot): Spot {
  return { ...spot, element: elementAt(spot.element.ownerDocument, spot.x, spot.y) ?? spot.element };
}

export function hover(spot: Spot): void {
  new Mouse().move(spot);
}

export function click(target: Spot, name: Button, count: number, modifiers: string[], pause: Pause): Promise<void> {
  const mouse = new Mouse(modifiers);
  const { button } = BUTTONS[name];
  return mouse.capturing(target.element, async () => {
    mouse.move(target);
    for (let detail = 1; detail <= Math.max(count, 1); detail++) {
      await pause(0);
      // A page may draw its target afresh on hover, or after the first of two clicks.
      const pressed = target.element.isConnected ? target : again(target);
      const pressedChain = ancestry(pressed.element);
      mouse.down(pressed, name, detail);
      if (name === "right") mouse.fire(pressed, "contextmenu", { button });
      await pause(0);
      const released = mouse.up(pressed.element.isConnected ? pressed : again(pressed), name, detail);
      dismissPopovers(pressedChain);
      const element = ancestry(released.element).find((ancestor) => pressedChain.includes(ancestor));
      if (!element?.isConnected) continue;
      mouse.fire({ ...released, element }, name === "left" ? "click" : "auxclick", { button, detail });
      if (name === "left" && detail === 2) mouse.fire({ ...released, element }, "dblclick", { detail });
    }
  });
}

/** The open popovers that a click outside, or Escape, closes. */
export function lightPopovers(doc: Document): HTMLElement[] {
  const popovers = Array.from(doc.querySelectorAll<HTMLElement>("[popover]"));
  return popovers.filter(
    (popover) => popover.popover && popover.popover !== "manual" && popover.matches(":popover-open"),
  );
}

function dismissPopovers(chain: Element[]): void {
  const doc = chain[0]?.ownerDocument;
  for (const popover of doc ? lightPopovers(doc) : []) {
    const belongs = (element: Element) =>
      element === popover ||
      (is(element, "button") && element.popoverTargetElement === popover) ||
      element.getAttribute("commandfor") === popover.id;
    if (!chain.some(belongs) && popover.matches(":popover-open")) popover.hidePopover();
  }
}

/** One click puts the caret at the point, two select a word and three a paragraph. */
function placeCaret({ element, x, y }: Spot, count: number): void {
  const doc = element.ownerDocument;
  const position = doc.caretPositionFromPoint?.(x, y);
  if (isTextField(element)) {
    const offset = position?.offsetNode === element ? position.offset : element.value.length;
    if (count > 2 || (count === 2 && element.selectionStart === null)) element.select();
    else if (count === 2) element.setSelectionRange(...wordAround(element.value, offset));
    else if (element.selectionStart !== null) element.setSelectionRange(offset, offset);
    return;
  }
  const selection = doc.getSelection();
  if (!position || !selection || !element.contains(position.offsetNode)) return;
  if (
    !isEditor(element) &&
    (count === 1 || ancestry(element).some((ancestor) => ancestor.matches("button, input, select")))
  )
    return;
  const node = position.offsetNode;
  if (count > 2) selection.selectAllChildren(element);
  else if (count === 2 && node.nodeType === node.TEXT_NODE) {
    const [start, end] = wordAround(node.nodeValue ?? "", position.offset);
    selection.setBaseAndExtent(node, start, node, end);
  } else selection.collapse(node, position.offset);
}

function wordAround(text: string, offset: number): [number, number] {
  let [start, end] = [offset, offset];
  const inWord = (index: number) => /[\p{L}\p{N}_]/u.test(text.charAt(index));
  while (inWord(start - 1)) start--;
  while (inWord(end)) end++;
  return [start, end];
}

// The mark that shows a person that a tab is driven. In a pasted tab its buttons also give
// the gesture that opening a window takes, and that Firefox's console lacks.
import { BADGE_TAG } from "../agent/dom/tree";

export interface BadgeView {
  text: string;
  live: boolean;
  /** It waits for the person, so it is larger, and at the top. */
  prominent?: boolean;
  buttons: BadgeButton[];
}

interface BadgeButton {
  label: string;
  title: string;
  primary?: boolean;
  /** It acts as the mouse goes down. A busy agent's own clicks would come before the release, and undo the person's. */
  urgent?: boolean;
  run(): void;
}

// Saved before a pasted agent wraps them, or the badge would count as part of the page.
const { addEventListener } = EventTarget.prototype;

const XHTML = "http://www.w3.org/1999/xhtml";
// Styles are set by property, which no content policy forbids.
const HOST = "all:initial;position:fixed;z-index:2147483647;width:max-content;max-width:min(640px,100vw - 16px);";
const CORNERS = ["bottom:8px;left:8px", "bottom:8px;right:8px"];
const HIGH_CORNERS = ["top:8px;right:8px", "top:8px;left:8px"];
const EDGES = ["top:8px;left:50%;translate:-50%", "bottom:8px;left:50%;translate:-50%"];
const PILL =
  "display:flex;align-items:center;gap:6px;padding:4px 5px 4px 10px;border:1px solid #59636e;border-radius:16px;" +
  "background:#1f2328;color:#fff;font:12px/18px system-ui,sans-serif;direction:ltr;user-select:none;";
const PROMINENT =
  "gap:10px;padding:10px 12px 10px 16px;border:2px solid #d29922;font:15px/24px system-ui,sans-serif;" +
  "box-shadow:0 4px 20px #0006";
const BUTTON = "flex:none;border:0;border-radius:10px;padding:1px 8px;color:inherit;font:inherit;cursor:pointer;";
const PRIVATE_EVENTS = ["pointerdown", "pointerup", "mousedown", "mouseup", "click", "keydown", "keyup"];

export class Badge {
  readonly element: HTMLElement;
  /** What is lifted above a modal dialog. It is inside the shadow root, out of reach of the page's ::backdrop rules. */
  private readonly root: HTMLElement;
  private readonly pill: HTMLElement;
  private readonly life = new AbortController();
  private readonly actions = new Map<HTMLElement, () => void>();
  private live = false;
  private prominent = false;
  private moved = false;
  private passable = false;
  private high = false;

  /** Where an agent's keys are trusted, `focusable` must be false, or its Tab and Enter could press a button. */
  constructor(
    readonly doc: Document,
    private readonly focusable: boolean,
  ) {
    // An earlier connection may have left its last words.
    doc.querySelector(BADGE_TAG)?.remove();
    this.element = this.make(BADGE_TAG, "");
    this.root = this.make("div", "");
    this.pill = this.make("div", PILL);
    this.pill.setAttribute("role", "group");
    this.pill.setAttribute("aria-label", "tabproof");
    this.root.append(this.pill);
    this.element.attachShadow({ mode: "closed" }).append(this.root);
    for (const type of PRIVATE_EVENTS) this.listen(this.pill, type, (event) => event.stopPropagation());
    // A press would else take the focus from the field that the person, or the agent, is typing in.
    this.listen(this.pill, "mousedown", (event) => event.preventDefault());
    this.listen(doc, "DOMContentLoaded", () => this.mount());
    this.listen<MouseEvent>(doc, "click", (event) => this.clickedPastModal(event), true);
    this.place();
  }

  show({ text, live, prominent = false, buttons }: BadgeView): void {
    const colour = live ? "#3fb950" : "#d29922";
    const dot = this.make("span", `flex:none;width:8px;height:8px;border-radius:50%;background:${colour}`);
    const label = this.make("span", "cursor:pointer;overflow-wrap:anywhere", text);
    label.title = "Move out of the way";
    this.actions.clear();
    this.actions.set(label, () => this.move());
    for (const { label, title, primary, urgent, run } of buttons) {
      const button = this.make("button", `${BUTTON}background:${primary ? "#1a7f37" : "#3d444d"}`, label);
      button.title = title;
      if (!this.focusable) button.tabIndex = -1;
      if (urgent) this.listen<MouseEvent>(button, "mousedown", (event) => isMeant(event) && !event.button && run());
      this.actions.set(button, run);
    }
    for (const [part, run] of this.actions) this.listen<MouseEvent>(part, "click", (event) => isMeant(event) && run());
    this.pill.replaceChildren(dot, ...this.actions.keys());
    this.pill.style.cssText = PILL + (prominent ? PROMINENT : "");
    this.live = live;
    if (prominent !== this.prominent) [this.prominent, this.moved] = [prominent, false];
    this.place();
    this.mount();
  }

  /** Puts the badge beside the body, out of the page's own tree, and back there if the page removed it. */
  mount(): void {
    const { doc, element, root } = this;
    if (this.life.signal.aborted || doc.readyState === "loading" || doc.documentElement?.namespaceURI !== XHTML) return;
    if (!element.isConnected) doc.documentElement.append(element);
    // A modal <dialog> is drawn above any z-index. Only a popover that opens later lies above it.
    const lift = !!root.showPopover && !!doc.querySelector("dialog:modal");
    if (!lift && !root.popover) return;
    root.popover = null;
    if (lift) {
      root.popover = "manual";
      root.showPopover();
    }
    this.place();
  }

  /** Takes the badge out of a screenshot. It can still be pressed meanwhile. */
  setUnseen(unseen: boolean): void {
    this.pill.style.opacity = unseen ? "0" : "";
  }

  /** Lets the pointer through to the page, or stops doing so. */
  setPassable(passable: boolean): void {
    this.passable = passable;
    this.place();
  }

  /** Uses the top corners, for a page whose bottom is cut off by its window. */
  setHigh(high: boolean): void {
    if (high === this.high) return;
    this.high = high;
    this.place();
  }

  /** Goes to the other corner, or the other edge. */
  move(): void {
    this.moved = !this.moved;
    this.place();
  }

  remove(): void {
    this.life.abort();
    this.element.remove();
  }

  /** A modal dialog makes all else inert, so a click on the badge goes to the dialog's backdrop. */
  private clickedPastModal(event: MouseEvent): void {
    const target = event.target as Element;
    if (!this.root.popover || !isMeant(event) || target === this.element) return;
    // The agent's own click on a button of the dialog may lie under the badge.
    if (this.live && target.localName !== "dialog") return;
    const { clientX: x, clientY: y } = event;
    for (const [part, run] of this.actions) {
      const { left, right, top, bottom } = part.getBoundingClientRect();
      if (x < left || x > right || y < top || y > bottom) continue;
      event.stopPropagation();
      run();
      return;
    }
  }

  private place(): void {
    const where = (this.prominent ? EDGES : this.high ? HIGH_CORNERS : CORNERS)[Number(this.moved)];
    const style = `${HOST}${where};pointer-events:${this.passable ? "none" : "auto"};`;
    this.element.style.cssText = style.replaceAll(";", "!important;");
    this.root.style.cssText = this.root.popover ? style : "";
  }

  private listen<E extends Event>(target: EventTarget, type: string, listener: (event: E) => void, capture = false) {
    addEventListener.call(target, type, listener as EventListener, { capture, signal: this.life.signal });
  }

  private make(tag: string, style: string, text = ""): HTMLElement {
    const element = this.doc.createElementNS(XHTML, tag);
    element.style.cssText = style;
    element.textContent = text;
    return element;
  }
}

/** Script cannot make a trusted click. The second half of a double click on Stop would land on Resume. */
const isMeant = (event: MouseEvent): boolean => event.isTrusted && event.detail < 2;

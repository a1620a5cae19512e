// The mark that shows a person that the tab is attached. Its buttons also give
// the gesture that opening a window takes, and that Firefox's console lacks.
import { BADGE_TAG } from "../agent/act/synthetic/elements";
import { listen } from "./natives";

export interface BadgeView {
  text: string;
  live: boolean;
  buttons: { label: string; title: string; run(): void }[];
}

// Styles are set by property, which no content policy forbids.
const HOST = "all:initial!important;position:fixed!important;z-index:2147483647!important;bottom:8px!important;";
const PILL =
  "display:flex;align-items:center;gap:6px;padding:4px 5px 4px 10px;border:1px solid #59636e;border-radius:16px;" +
  "background:#1f2328;color:#fff;font:12px/18px system-ui,sans-serif;white-space:nowrap;direction:ltr;user-select:none";
const BUTTON =
  "border:0;border-radius:10px;padding:1px 8px;background:#3d444d;color:inherit;font:inherit;cursor:pointer";
const PRIVATE_EVENTS = ["pointerdown", "pointerup", "mousedown", "mouseup", "click", "keydown", "keyup"];

export class Badge {
  readonly element: HTMLElement;
  private readonly pill: HTMLElement;
  private readonly stopWaiting: () => void;
  private side = "left";

  constructor(private readonly doc: Document) {
    this.element = doc.createElement(BADGE_TAG);
    this.pill = this.make("div", PILL);
    this.pill.setAttribute("role", "group");
    this.pill.setAttribute("aria-label", "tabproof");
    this.element.attachShadow({ mode: "closed" }).append(this.pill);
    for (const type of PRIVATE_EVENTS) listen(this.pill, type, (event) => event.stopPropagation());
    this.stopWaiting = listen(doc, "DOMContentLoaded", () => this.mount());
    this.place();
  }

  show({ text, live, buttons }: BadgeView): void {
    const dot = this.make("span", `width:8px;height:8px;border-radius:50%;background:${live ? "#3fb950" : "#d29922"}`);
    const label = this.make("span", "cursor:pointer", text);
    label.title = "Move to the other corner";
    listen(label, "click", () => {
      this.side = this.side === "left" ? "right" : "left";
      this.place();
    });
    this.pill.replaceChildren(dot, label);
    for (const { label, title, run } of buttons) {
      const button = this.make("button", BUTTON, label);
      button.title = title;
      listen(button, "click", (event) => event.isTrusted && run());
      this.pill.append(button);
    }
    this.mount();
  }

  /** Puts the badge beside the body, out of the page's own tree, and back there if the page removed it. */
  mount(): void {
    if (!this.element.isConnected && this.doc.readyState !== "loading") this.doc.documentElement?.append(this.element);
  }

  remove(): void {
    this.stopWaiting();
    this.element.remove();
  }

  private place(): void {
    this.element.style.cssText = `${HOST}${this.side}:8px!important`;
  }

  private make(tag: string, style: string, text = ""): HTMLElement {
    const element = this.doc.createElement(tag);
    element.style.cssText = style;
    element.textContent = text;
    return element;
  }
}

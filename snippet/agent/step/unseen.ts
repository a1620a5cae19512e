// Tells where an action may have had an effect that the agent cannot read. A chart or an
// advertisement elsewhere on the page is no such place, unless it was used during the step.

import { takesText } from "../dom/aria";
import {
  attr,
  closest,
  flatParent,
  focusedIn,
  is,
  isAttached,
  isFrame,
  queryAll,
  shadowOf,
  windowOf,
} from "../dom/tree";
import type { Scope } from "../trace/cause";
import { hasHandler } from "../trace/handlers";
import { type Opaque, usesIn } from "../trace/opaque";
import { ACTIONS, type ActionName } from "../wire.gen";

/** How many of the subject's descendants are looked at. */
const MAX_INNER = 20;
/** The classes and attributes that any click brings, as in "cdk-mouse-focused" or data-whatintent="mouse". */
const INCIDENTAL =
  /focus|hover|ripple|wave|mouse|pointer|touch|keyboard|what(input|intent|element|classes)|animating|transform/i;

const innerOf = (element: Element): Element[] =>
  Array.prototype.slice.call(element.getElementsByTagName("*"), 0, MAX_INNER);

const isPage = (element: Element): boolean => is(element, "body") || is(element, "html");

/** What decides how an element is drawn, apart from its text: its classes, data attributes and style, and an icon's markup. */
function marksOf(element: Element): string {
  // The <svg> of a chart may hold thousands of shapes, and is no icon.
  const icon = is(element, "img") || (element.localName === "svg" && innerOf(element).length < MAX_INNER);
  if (icon) return element.isConnected ? element.outerHTML : "";
  const data = element.getAttributeNames().filter((name) => name.startsWith("data-"));
  return [
    ...attr(element, "class").split(/\s+/),
    ...attr(element, "style").split(";"),
    ...data.map((name) => `${name}=${attr(element, name)}`),
  ]
    .filter((mark) => mark && !INCIDENTAL.test(mark))
    .join(" ");
}

/**
 * Whether CSS draws words on the element, as `:focus::after {content: "Copied"}` does. They
 * may be old: reading these styles before the action too would slow every click.
 */
const drawsWords = (element: Element): boolean =>
  ["::before", "::after"].some((pseudo) =>
    /^".*\p{L}/u.test(windowOf(element).getComputedStyle(element, pseudo).content),
  );

/** Besides custom elements, the tags that are used as shadow hosts. */
const HOSTS = /^(div|span|section|article|aside|header|footer|main|nav|p)$|-/;

/**
 * Whether the element has a closed root that was attached before the agent came, or by the parser. A custom element
 * with nothing in it must be drawn from one. And what cannot take the focus seems to have it only if it is inside one.
 */
function hidesItsContent(element: Element): boolean {
  if (shadowOf(element) || !HOSTS.test(element.localName)) return false;
  const empty = !element.firstElementChild && !element.textContent?.trim();
  if (empty && element.localName.includes("-") && element.matches(":defined")) return true;
  const focusable =
    element.hasAttribute("tabindex") || takesText(element) || element.scrollHeight > element.clientHeight;
  return !focusable && focusedIn(element.ownerDocument) === element;
}

/** What the input itself may have landed on. */
function opaqueAt(subject: Element): Opaque | undefined {
  if (isPage(subject)) return undefined;
  if (hidesItsContent(subject)) return "closed_root";
  for (const element of [subject, ...queryAll(subject, "canvas,iframe,embed,object,video,audio")]) {
    if (is(element, "canvas")) return "canvas";
    if (is(element, "video") || is(element, "audio")) return "browser";
    if (isFrame(element) ? !element.contentDocument : is(element, "embed") || is(element, "object")) return "frame";
  }
  return undefined;
}

export class Unseen {
  private readonly marks: [Element, string][] = [];

  /** It is made just before the action. */
  constructor(
    private readonly action: ActionName,
    private readonly subject: Element | null,
  ) {
    if (!subject || !ACTIONS[action].activates) return;
    const around = innerOf(subject);
    for (let at: Element | null = subject; at; at = flatParent(at)) around.push(at);
    this.marks = around.map((element) => [element, marksOf(element)]);
  }

  /** `early` says that the agent was there before the page's scripts, and so knows all its listeners. */
  find(scope: Scope, early: boolean): Opaque | "style" | undefined {
    const { subject } = this;
    for (const [what, byAction] of usesIn(scope)) {
      // A handler may only set a variable, which the page's own loop then draws.
      if (byAction || (what === "canvas" && this.mayBeHeard(early))) return what;
    }
    return (subject && opaqueAt(subject)) || (this.restyled() ? "style" : undefined);
  }

  private restyled(): boolean {
    const { subject, marks } = this;
    if (!subject || !marks.length || !isAttached(subject)) return false;
    const near = [subject, ...innerOf(subject), subject.parentElement, subject.nextElementSibling];
    return marks.some(([element, before]) => marksOf(element) !== before) || near.some((at) => at && drawsWords(at));
  }

  private mayBeHeard(early: boolean): boolean {
    const { action, subject } = this;
    if (!subject) return false;
    if (!early || !ACTIONS[action].clicks) return true;
    const listens = (at: EventTarget): boolean => hasHandler(at, "click", "mousedown");
    return !!closest(subject, listens) || listens(subject.ownerDocument);
  }
}

// What a person can see. Styles are cached for one pass over a page that is not changing.
import { BADGE_TAG, closest, flatParent, is, isFrame, shadowOf, windowOf } from "./tree";

export interface Look {
  /** Neither the element nor anything inside it is drawn. */
  gone: boolean;
  /** Its own text can be seen. */
  seen: boolean;
  /** It would be seen but for its opacity, and so can still take a click. */
  present: boolean;
  faded: boolean;
  /** Cut away or moved off the page. "flow" spares absolutely positioned descendants. */
  cut: false | "flow" | "all";
  /** Its children are not drawn, as in a closed <details>. */
  shut: boolean;
  /** It is out of the flow, so it can come and go without changing the size of what is around it. */
  floats: boolean;
  /** It starts a line of its own. */
  block: boolean;
  /** The nearest element that sets its text apart from its neighbours'. */
  box: Element | null;
}

const ROOT: Look = {
  gone: false,
  seen: true,
  present: true,
  faded: false,
  cut: false,
  shut: false,
  floats: false,
  block: true,
  box: null,
};
const GONE: Look = { ...ROOT, gone: true, seen: false, present: false };

/** Elements whose content is never text on the page. */
export const UNDRAWN = new Set([
  "script",
  "style",
  "noscript",
  "template",
  "head",
  "title",
  "desc",
  "defs",
  "metadata",
]);
/** Elements that are drawn, but not by drawing their children. */
export const REPLACED = new Set([
  "input",
  "textarea",
  "select",
  "img",
  "canvas",
  "video",
  "audio",
  "progress",
  "meter",
]);

const excluded = new WeakSet<Node>();
let looks = new Map<Element, Look>();
let memos = new Map<object, Map<object, unknown>>();

/** Hides the agent's own element from everything that it reports. */
export const exclude = (element: Element): void => void excluded.add(element);
export const isExcluded = (node: Node): boolean => excluded.has(node) || (node as Element).localName === BADGE_TAG;

/** Runs `work` with fresh caches. The page must not change meanwhile. */
export function pass<T>(work: () => T): T {
  forget();
  try {
    return work();
  } finally {
    forget();
  }
}

/** Drops the caches, after something that may have changed the page. */
export function forget(): void {
  if (looks.size) looks = new Map();
  if (memos.size) memos = new Map();
}

/** Caches `compute` for the length of a pass. */
export function perPass<K extends object, V>(compute: (key: K) => V): (key: K) => V {
  return (key) => {
    const memo = memos.get(compute) ?? new Map<object, unknown>();
    memos.set(compute, memo);
    if (!memo.has(key)) memo.set(key, compute(key));
    return memo.get(key) as V;
  };
}

export const styleOf = (element: Element): CSSStyleDeclaration => windowOf(element).getComputedStyle(element);

export function look(element: Element): Look {
  let found = looks.get(element);
  if (!found) {
    found = computeLook(element);
    looks.set(element, found);
  }
  return found;
}

function computeLook(element: Element): Look {
  const parent = flatParent(element);
  const up = parent ? look(parent) : ROOT;
  const tag = element.localName;
  if (up.gone || (up.shut && tag !== "summary") || UNDRAWN.has(tag) || isExcluded(element)) return GONE;
  if (!element.ownerDocument.defaultView || (parent && isFrame(parent) && !up.present)) return GONE;
  const style = styleOf(element);
  const display = style.display;
  // An element that no slot shows has no computed style.
  if (display === "none" || display === "") return GONE;
  const inline = display === "inline" || display === "contents";
  const position = style.position;
  let cut = position === "fixed" || (position === "absolute" && up.cut === "flow") ? false : up.cut;
  if (cut && position !== "static") cut = "all";
  if (!cut && !inline && tag !== "html" && tag !== "body") cut = cutAway(element, style, position);
  const faded = up.faded || Number(style.opacity) < 0.01;
  const present = !cut && style.visibility === "visible";
  const spaced = !inline || style.paddingLeft !== "0px" || style.marginLeft !== "0px" || style.marginRight !== "0px";
  return {
    gone: false,
    seen: present && !faded,
    present,
    faded,
    cut,
    shut: is(element, "details") ? !element.open : !inline && style.contentVisibility === "hidden",
    floats: position === "absolute" || position === "fixed",
    block: !inline && !display.startsWith("inline"),
    box: spaced ? element : up.box,
  };
}

function cutAway(element: Element, style: CSSStyleDeclaration, position: string): Look["cut"] {
  if ((style.overflow !== "visible" || isFrame(element)) && (element.clientHeight <= 1 || element.clientWidth <= 1)) {
    return position === "static" ? "flow" : "all";
  }
  if (position !== "absolute" && position !== "fixed") return false;
  if (/^rect\([01]px,? [01]px,? [01]px/.test(style.clip) || /^inset\((50|100)%\)/.test(style.clipPath)) return "all";
  const rect = element.getBoundingClientRect();
  const win = windowOf(element);
  if (position === "absolute") {
    const far = (offset: string, edge: number): boolean => Number.parseFloat(offset) <= -999 && edge < 0;
    return far(style.left, rect.right + win.scrollX) || far(style.top, rect.bottom + win.scrollY) ? "all" : false;
  }
  // A fixed element inside a transformed one scrolls with it, and has an offset parent.
  const outside = rect.right <= 0 || rect.bottom <= 0 || rect.left >= win.innerWidth || rect.top >= win.innerHeight;
  return outside && rect.width > 0 && rect.height > 0 && !(element as HTMLElement).offsetParent ? "all" : false;
}

/** Whether the element, or something that overflows it, takes up room. */
export function hasArea(element: Element): boolean {
  const rect = element.getBoundingClientRect();
  if (rect.width > 0 && rect.height > 0) return true;
  const range = element.ownerDocument.createRange();
  range.selectNodeContents(shadowOf(element) ?? element);
  const inner = range.getBoundingClientRect();
  if (inner.width > 0 && inner.height > 0) return true;
  for (let child = element.firstElementChild; child; child = child.nextElementSibling)
    if (isVisible(child)) return true;
  return false;
}

export const isVisible = (element: Element): boolean => look(element).seen && hasArea(element);

/** Whether a person could point at it: visible, or transparent but still in the pointer's way. */
export function isPresent(element: Element): boolean {
  const { seen, present } = look(element);
  return (seen || (present && styleOf(element).pointerEvents !== "none")) && hasArea(element);
}

/** Whether an element's text is drawn in no colour at all. */
export function isTransparent(element: Element): boolean {
  const { color, textShadow } = styleOf(element);
  if (!/^rgba\(.*, 0\)$/.test(color) || textShadow !== "none" || element.namespaceURI?.endsWith("svg")) return false;
  return !closest(element, (at) => styleOf(at).backgroundClip === "text");
}

/** Whether text whose element is `seen` is also in colour and not clipped away. It is costly, so only matches are tested. */
export function isLegible(node: Node, parent: Element): boolean {
  if (isTransparent(parent)) return false;
  const range = parent.ownerDocument.createRange();
  range.selectNode(node);
  const rect = range.getBoundingClientRect();
  return rect.width > 0 && rect.height > 0 && !isClippedOut(rect, parent);
}

/** Finds what `look` is too cheap to: a slide outside its carousel, or the back of a flipped card. */
export function isOutOfSight(element: Element): boolean {
  const rect = element.getBoundingClientRect();
  return rect.width > 0 && rect.height > 0 && isClippedOut(rect, element);
}

const hides = (overflow: string): boolean => overflow === "hidden" || overflow === "clip";

function facesAway(element: Element): boolean {
  const { DOMMatrix } = windowOf(element);
  let matrix = new DOMMatrix();
  for (let at: Element | null = element; at; at = flatParent(at))
    matrix = new DOMMatrix(styleOf(at).transform).multiply(matrix);
  return matrix.m33 < 0;
}

/** Whether no scrolling that a person can do brings `rect`, inside `start`, into view. */
function isClippedOut(rect: DOMRect, start: Element): boolean {
  const { documentElement: root, body } = start.ownerDocument;
  let escaping = false;
  for (let at: Element | null = start; at && at !== root; at = flatParent(at)) {
    const { position, overflowX, overflowY, display, clipPath, backfaceVisibility, filter } = styleOf(at);
    if (filter.includes("opacity(0)")) return true;
    if (/^(inset\(.*\b100%|circle\(0(px|%)?[ )])/.test(clipPath)) return true;
    if (backfaceVisibility === "hidden" && facesAway(at)) return true;
    if (escaping && position === "static") continue;
    if (overflowX + overflowY !== "visiblevisible" && display !== "inline" && display !== "contents" && at !== body) {
      const box = at.getBoundingClientRect();
      const outX = rect.right <= box.left || rect.left >= box.right;
      const outY = rect.bottom <= box.top || rect.top >= box.bottom;
      if ((outX && hides(overflowX)) || (outY && hides(overflowY))) return true;
      if (/auto|scroll/.test(overflowX + overflowY)) return false;
    }
    // A fixed element that a transformed one holds has an offset parent, and moves with the page.
    if (position === "fixed" && !(at as HTMLElement).offsetParent) return false;
    escaping = position === "absolute" || position === "fixed";
  }
  const win = windowOf(start);
  const beside = rect.left >= win.innerWidth && [root, body].some((at) => at && hides(styleOf(at).overflowX));
  // The body's direction is the page's, and says on which sides it can overflow.
  const { direction, writingMode } = styleOf(body ?? root);
  if (writingMode !== "horizontal-tb") return beside;
  const before = rect.right + win.scrollX <= 0 && direction === "ltr";
  return beside || before || rect.bottom + win.scrollY + (body?.scrollTop ?? 0) <= 0;
}

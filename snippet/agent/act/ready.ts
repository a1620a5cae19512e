// Finds a step's target, and says whether it is fit to be acted on.

import {
  checkedOf,
  isControl,
  isDisabled,
  isField,
  isReadOnly,
  isToggle,
  roleOf,
  surfaceOf,
  takesText,
} from "../dom/aria";
import { attr, closest, contains, flatParent, focusedIn, is, queryAll, sketch } from "../dom/tree";
import { isOutOfSight, look, styleOf } from "../dom/visible";
import { match, modalIn, type Page, stalenessOf } from "../find/target";
import { lineFor } from "../read/outline";
import { fieldIn } from "../read/read";
import { isFileInput } from "../trace/uploads";
import { ACTIONS, type ActionName, type Offset, type Part, type RefUse, type Refusal } from "../wire.gen";
import { aim, isMoving, scrollTo } from "./aim";
import { unfitOptions } from "./choose";
import { coveredBy, needsHover } from "./covered";
import { atPoint, isForeign, landing, withoutTarget, withReceiver } from "./landing";
import { closedOption } from "./options";
import { reachPoint, readyAt } from "./point";
import { descend, type Intent, isReadiness, type Readiness, type Ready, refuse, type Spot, stale } from "./readiness";
import { mayTakeWheel } from "./scroll";
import { isFocusable, moveFocus } from "./synthetic/focus";

const MAX_CANDIDATES = 6;
const APART = "The two ends of the drag do not fit in the window together.";

const isChooser = (element: Element): boolean =>
  /^(combobox|listbox)$/.test(roleOf(element)) || element.hasAttribute("aria-haspopup");

const FITS: Partial<Record<ActionName, (element: Element) => boolean>> = {
  fill: takesText,
  clear: takesText,
  type: takesText,
  paste: takesText,
  check: (element) => checkedOf(element) !== null,
  uncheck: (element) => checkedOf(element) !== null,
  select: isChooser,
  upload: isFileInput,
};

/** Of several matches, those that the action could sensibly mean. */
function narrow(page: Page, elements: Element[], { action, target = [] }: Intent): Element[] {
  if (elements.length < 2) return elements;
  const prefer = (test: (element: Element) => unknown): void => {
    const kept = elements.filter(test);
    if (kept.length) elements = kept;
  };
  const modal = modalIn(page.document);
  if (modal) prefer((element) => contains(modal, element));
  prefer((element) => !element.closest("[inert]"));
  // A widget may keep a transparent twin of its field, for the form's sake.
  prefer((element) => look(element).seen || attr(element, "aria-hidden") !== "true");
  if (elements.length <= MAX_CANDIDATES) prefer((element) => !isOutOfSight(element));
  // With <h1>Sign in</h1><button>Sign in</button>, text="Sign in" means the button.
  if (target.at(-1)?.kind === "text" && action !== "scroll")
    prefer((element) => closest(element, isControl) ?? element.closest("label"));
  return elements;
}

function notFound(page: Page, hidden: number): Readiness {
  if (hidden) return refuse("not_found", `${hidden} matching elements exist, but none is visible.`);
  const framed = queryAll(page.document.documentElement, "iframe").some(surfaceOf);
  return refuse(
    "not_found",
    `Nothing matches the target.${framed ? ' To look inside a frame, write "iframe >> …".' : ""}`,
  );
}

/** What an action can use of a hidden element: a file input itself, the widget that replaces a select, or its canvas. */
function standIn(hidden: Element, action: ActionName): Element | null {
  if (action === "upload") return isFileInput(hidden) ? hidden : null;
  // A grid on a canvas lists its rows inside the <canvas>, where they have no place that a click could aim at.
  const canvas = action === "scroll" && hidden.closest("canvas");
  if (canvas) return surfaceOf(canvas);
  if (!isField(hidden) || (action !== "select" && action !== "click")) return null;
  const COMBOBOX = "[role=combobox]";
  const beside = hidden.nextElementSibling;
  // A neighbour with a label or a select of its own is another field.
  const inner = beside && !beside.querySelector("select,label") ? beside.querySelector(COMBOBOX) : null;
  const widget = hidden.closest(COMBOBOX) ?? (hidden.matches("select[aria-hidden=true]") ? inner : null);
  return widget && surfaceOf(widget);
}

/** The one element that `target` names. */
export function pick(page: Page, intent: Intent, target: Part[], of: RefUse = "target"): Element | Readiness {
  const first = target[0];
  const why = first?.kind === "ref" && stalenessOf(page, first);
  if (why) return stale(of, why);
  const { all, shown, foreign, uncertain } = match(page, target);
  if (foreign) return descend(page, foreign.frame, foreign.rest);
  const usable = shown.length ? shown : [...new Set(all.flatMap((hidden) => standIn(hidden, intent.action) ?? []))];
  const elements = narrow(page, usable, { ...intent, target });
  const [element] = elements;
  if (!element) {
    const refusal = intent.action === "click" && closedOption(page, target, all);
    if (refusal) return { refusal };
    return (all[0] && needsHover(all[0], intent.synthetic, "not_found")) || notFound(page, all.length);
  }
  const candidates = (): Refusal["candidates"] =>
    elements.slice(0, MAX_CANDIDATES).map((each) => lineFor(page, each, true));
  if (intent.action in FITS && elements.some((each) => uncertain?.has(each))) {
    const hint = "That label is inferred, and the form can be read in two ways. Name the field by its ref.";
    return { refusal: { reason: "ambiguous_field", hint, candidates: candidates() }, final: true };
  }
  if (elements.length === 1) return element;
  const hint = `${elements.length} elements match. Use the ref of the one that you mean.`;
  // During a page transition the old view and the new both match, so waiting may leave just one.
  const passing = elements.slice(0, MAX_CANDIDATES).some((each) => isMoving(each, true));
  return { refusal: { reason: "multiple_matches", hint, candidates: candidates() }, final: !passing };
}

/** A point at which the pointer reaches `surface`, which is scrolled into view unless `strict`. */
export function reach(page: Page, surface: Element, strict: boolean | undefined): Spot | Readiness {
  if (!strict && isMoving(surface)) return { again: "waited for it to hold still" };
  let found = aim(surface, page.document);
  if (found.kind === "point") return found;
  if (!strict || found.kind === "away") {
    const before = JSON.stringify(surface.getBoundingClientRect());
    const frame = page.document === surface.ownerDocument ? null : flatParent(surface.ownerDocument.documentElement);
    const place = (): number | undefined => frame?.getBoundingClientRect().top;
    const [start, x, y] = [place(), page.document.defaultView?.scrollX ?? 0, page.document.defaultView?.scrollY ?? 0];
    const covered = found.kind === "covered";
    found = scrollTo(surface, page.document);
    if (found.kind === "point") return { again: covered ? "scrolled it clear" : "" };
    if (before !== JSON.stringify(surface.getBoundingClientRect()) || start !== place()) {
      page.document.defaultView?.scrollTo({ left: x, top: y, behavior: "instant" });
    }
  }
  if (found.kind === "away") return refuse("covered", "It lies outside the page, where no scrolling reaches it.");
  if (styleOf(surface).pointerEvents === "none" && contains(found.by, surface) && !modalIn(page.document)) {
    return refuse("disabled", "It takes no pointer input (pointer-events: none).");
  }
  if (surface.closest("[inert]") && contains(found.by, surface) && !modalIn(page.document))
    return refuse("disabled", "It is in a part of the page that is inert.");
  return coveredBy(found.by, surface);
}

function unfit(element: Element, { action, value = "", values }: Intent): Readiness | null {
  const what = sketch(element).split(" ")[0];
  if (ACTIONS[action].edits) {
    if (isReadOnly(element)) return refuse("not_editable", `${what} is read-only.`);
    if (ACTIONS[action].replaces && !takesText(element)) {
      return refuse(
        "not_editable",
        `${what} takes no text.${isChooser(element) ? " Use select." : isToggle(element) ? " Use check." : ""}`,
        isControl(element),
      );
    }
  } else if (action === "check" || action === "uncheck") {
    if (checkedOf(element) === null)
      return refuse("not_editable", `${what} is not a checkbox, radio or switch. Use click.`, true);
    if (is(element, "input") && element.indeterminate && element.checked === (action === "check"))
      return refuse("not_editable", `${what} is mixed, and a click would do the opposite. Click it first.`, true);
    if (action === "uncheck" && roleOf(element) === "radio")
      return refuse("not_editable", "A radio is cleared by checking another.", true);
  } else if (action === "select") {
    if (is(element, "select") || isChooser(element)) return unfitOptions(element, values ?? [value]);
    return refuse("not_editable", `${what} is not a select or a combobox. Click it, then click the option.`, true);
  }
  return null;
}

export function assess(page: Page, intent: Intent): Readiness {
  const { action, target, strict } = intent;
  if (intent.at)
    return (
      atPoint(page, intent, page.document, intent.at) ??
      refuse("not_found", "The click would land in a frame that shows nothing there.")
    );
  if (!target?.length)
    return intent.offset ? assessPoint(page, intent, null, intent.offset) : withoutTarget(page, intent);
  const picked = pick(page, intent, target);
  if (isReadiness(picked)) return picked;
  if (intent.offset) return assessPoint(page, intent, picked, intent.offset);
  const fits = FITS[action];
  let element = fits ? fieldIn(picked, fits) : picked;
  if (action === "upload" && !isFileInput(element)) element = queryAll(picked, "input[type=file]")[0] ?? picked;
  if (action === "focus" || action === "press") element = closest(element, isControl) ?? fieldIn(element, isField);
  const wanted = action === "check" ? "true" : action === "uncheck" ? "false" : undefined;
  if (checkedOf(element) === wanted) return { ready: { element, done: true } };
  if (action === "scroll") {
    // The wheel cannot be turned over a list that is out of view.
    const away = intent.value && mayTakeWheel(element) && aim(element, page.document).kind === "away";
    return away && scrollTo(element, page.document).kind === "point" ? { again: "" } : { ready: { element } };
  }
  if (action !== "hover" && isDisabled(element)) return refuse("disabled", `${sketch(element)} is disabled.`);
  const problem = unfit(element, intent);
  if (problem) return problem;
  if (action === "upload" && isFileInput(element)) return { ready: { element } };

  const surface = surfaceOf(element) ?? picked;
  let spot = reach(page, surface, strict);
  const pointer = ACTIONS[action].points && !is(element, "select");
  if (isReadiness(spot) && "refusal" in spot) {
    const cover = aim(surface, page.document);
    if (cover.kind === "away" && action === "click" && !strict && revealByFocus(page, element))
      return { again: "focused it to bring it into view" };
    const hidden = cover.kind === "away" && needsHover(surface, intent.synthetic, "covered");
    if (hidden) return hidden;
    const by = cover.kind === "covered" ? cover.by : null;
    // Keys need no clear point: a field can be filled under its own floating label, or under a popup
    // while it has the focus. A toggle or a select under the element that draws it is clicked there.
    const face = by && !closest(by, (at) => isControl(at) && !contains(at, element)) && isFaceOf(by, element);
    if (!pointer && (face || focusedIn(page.document) === element) && !look(element).gone)
      return ACTIONS[action].keys ? withReceiver(page, intent, { element }) : { ready: { element } };
    if (face && (isToggle(element) || action === "select")) spot = reach(page, by, strict);
  }
  if (isReadiness(spot)) return spot;
  const landed = landing(page, intent, element, spot);
  return action === "drag" && "ready" in landed ? withDestination(page, intent, landed.ready) : landed;
}

function assessPoint(page: Page, intent: Intent, target: Element | null, offset: Offset): Readiness {
  const spot = reachPoint(page, target, offset, "at", true);
  const found = isReadiness(spot) ? spot : readyAt(page, intent, target, spot);
  return intent.action === "drag" && "ready" in found ? withDestination(page, intent, found.ready) : found;
}

/**
 * A row's links may lie at left:-9999px until the row is hovered, which synthetic input cannot do, or one
 * of them has the focus. Leaving a field may save it, so the focus is never taken from one.
 */
function revealByFocus(page: Page, element: Element): boolean {
  const control = closest(element, isFocusable);
  const focused = focusedIn(page.document);
  if (!control || isField(control) || focused === control || (focused && isField(focused))) return false;
  moveFocus(control.ownerDocument, control);
  return focusedIn(page.document) === control;
}

/** Whether `cover` belongs to the small widget that `field` is part of. */
function isFaceOf(cover: Element, field: Element): boolean {
  let widget = flatParent(field);
  for (let level = 0; widget && level < 3 && !contains(widget, cover); level++) widget = flatParent(widget);
  if (
    !widget ||
    !contains(widget, cover) ||
    is(widget, "body") ||
    is(widget, "form") ||
    attr(cover, "role") === "dialog"
  )
    return false;
  return (
    cover.getBoundingClientRect().height <= Math.max(64, 2 * field.getBoundingClientRect().height) &&
    styleOf(cover).position !== "fixed"
  );
}

function withDestination(page: Page, intent: Intent, ready: Ready): Readiness {
  const source = intent.target?.length ? ready.element : null;
  const destination = intent.to?.length ? pick(page, intent, intent.to, "to") : source;
  if (destination && isReadiness(destination)) {
    if ("descend" in destination) return refuse("not_found", "A drag cannot cross into another site's frame.", true);
    return "refusal" in destination
      ? { ...destination, refusal: { ...destination.refusal, hint: `to: ${destination.refusal.hint}` } }
      : destination;
  }
  const aimEnd = (element: Element | null, offset: Offset | undefined, name: "at" | "to_at"): Spot | Readiness => {
    if (offset) return reachPoint(page, element, offset, name, false);
    const found = aim(element as Element, page.document);
    if (found.kind === "point") return found;
    return found.kind === "covered" ? coveredBy(found.by, element as Element) : refuse("covered", APART, true);
  };
  const to = aimEnd(destination, intent.to_offset, "to_at");
  if (!isReadiness(to)) {
    const foreign = ready.foreign ?? (isForeign(to.hit) && !intent.synthetic ? to.hit : undefined);
    return { ready: { ...ready, to, foreign } };
  }
  // Scrolling would put something else under a point of the viewport.
  if (!source || !destination) return to;
  destination.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  const ends = [aimEnd(source, intent.offset, "at"), aimEnd(destination, intent.to_offset, "to_at")];
  return ends.some(isReadiness) ? to : { again: "" };
}

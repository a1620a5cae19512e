// The outline: the controls of a page, with the headings and alerts that give them context.

import {
  CONTROLS,
  isControl,
  isControlRole,
  isDisabled,
  isField,
  isFieldRole,
  isOpener,
  nameOf,
  roleOf,
  statesOf,
  surfaceOf,
} from "../dom/aria";
import { isInMeasuringCopy } from "../dom/face";
import { plainName } from "../dom/name";
import { normalize } from "../dom/spelling";
import { isEditor, lineOf } from "../dom/text";
import {
  attr,
  clip,
  closest,
  contains,
  flatParent,
  inPageOrder,
  is,
  isFrame,
  queryAll,
  quote,
  shadowOf,
  squeeze,
} from "../dom/tree";
import { isPresent, look, styleOf } from "../dom/visible";
import { durableTargets } from "../find/durable";
import { contextOf, rowOf } from "../find/rows";
import { inside, match, modalIn, type Page, shownName, validate } from "../find/target";
import { holders } from "../find/words";
import { fieldDetails } from "../form/details";
import { inferLabel } from "../form/label";
import { Misuse } from "../misuse";
import { hasHandler } from "../trace/handlers";
import type {
  Button,
  ButtonsParams,
  ButtonsResult,
  Descent,
  Line,
  OutlineParams,
  OutlineResult,
  Part,
} from "../wire.gen";
import { hintOf } from "./hint";
import { identityOf } from "./links";

const MAX_NAME = 80;
const MAX_ROW = 48;
const MAX_BUTTONS = 500;
/** How many of a frame's elements are tested for being candidates, as each test reads styles. */
const MAX_COUNTED = 2_000;
/** Among more elements than this, a query looks only at names that are quick to compute. */
const MAX_QUERIED = 500;
/** The size in pixels of a field with no width or height, which keeps its border and padding. */
const SPECK = 10;
const CONTEXT_ROLES = /^(heading|alert|status|dialog|alertdialog|iframe)$/;
const LISTABLE = `${CONTROLS},h1,h2,h3,h4,h5,h6,dialog,output,iframe,frame`;
const MAYBE_CLICKABLE = "li,div,span,a,img,svg,i,p,td,tr,label,article,[onclick],[tabindex]";

/** The region that a target names, or the frame whose agent must take over. */
export function regionOf(page: Page, target: Part[] | undefined, enter = true): Element | Descent[] {
  validate(page, target);
  const { all, shown, foreign } = match(page, target ?? []);
  if (foreign) return [{ handle: page.handles.of(foreign.frame), of: foreign.rest }];
  const [element, second] = target?.length ? shown : all;
  if (!element) throw new Misuse("not_found", "no visible element matches target; leave it out to see the whole page");
  if (second) throw new Misuse("multiple_matches", `${shown.length} elements match target; add ">> nth=0"`);
  if (!enter) return element;
  return inside(element)[0] ?? [{ handle: page.handles.of(element), of: [] }];
}

/** Whether an element with no role acts as a control. */
function isCandidate(element: Element): boolean {
  if (!look(element).present || closest(element, isControl) || element.closest("label")?.control) return false;
  const parent = flatParent(element);
  const points = styleOf(element).cursor === "pointer" && !(parent && styleOf(parent).cursor === "pointer");
  if (points) return !isWrapper(element);
  if (!hasHandler(element, "click", "mousedown") && !/^\d/.test(attr(element, "tabindex"))) return false;
  // A container that listens on behalf of its children is not itself a control.
  const small = !is(element, "body") && (element.textContent ?? "").length < 200;
  return small && !element.querySelector(`${CONTROLS},li,tr`) && !isWrapper(element);
}

/** Whether the element is little more than a box around one control, which is listed itself. */
function isWrapper(element: Element): boolean {
  if (!element.firstElementChild && !shadowOf(element)) return false;
  const [control, other] = queryAll(element, CONTROLS).filter(isControl);
  if (!control || other) return false;
  if (plainName(control) && plainName(element) === plainName(control)) return true;
  const [inner, outer] = [control.getBoundingClientRect(), element.getBoundingClientRect()];
  return inner.width * inner.height > (outer.width * outer.height) / 2;
}

/** A test that reads no styles, for the many elements that a cut outline only counts. */
function mayList(element: Element, form: boolean): boolean {
  const role = roleOf(element);
  const wanted = form
    ? isFieldRole(role) || /^(button|heading|alert|iframe)$/.test(role)
    : isControl(element) || CONTEXT_ROLES.test(role);
  if (!wanted || is(element, "option")) return false;
  return (
    is(element, "input") ||
    element.checkVisibility?.({ visibilityProperty: true }) !== false ||
    !!element.firstElementChild
  );
}

function isListed(element: Element): boolean {
  const role = roleOf(element);
  const surface = surfaceOf(element);
  if (!surface && role !== "file") return false;
  if (role === "file")
    return !look(flatParent(element) ?? element).gone && !element.closest("[aria-hidden=true][tabindex='-1']");
  if (/^(heading|alert|status)$/.test(role)) return look(element).seen && nameOf(element) !== "";
  return !(isField(element) && isDecoy(element, surface)) && !isInMeasuringCopy(element) && !element.closest("[inert]");
}

/** Widgets keep a native field behind themselves for autofill, and forms keep one that only a robot would fill. */
function isDecoy(field: Element, surface: Element | null): boolean {
  if (attr(field, "aria-hidden") === "true") return true;
  // Of a group of radios, only the checked one is reached by Tab.
  if (look(field).seen || roleOf(field) === "radio") return false;
  if (attr(field, "tabindex") === "-1") return true;
  const { width, height } = field.getBoundingClientRect();
  return surface === field && roleOf(field) === "textbox" && Math.max(width, height) <= SPECK;
}

function frameStates(frame: HTMLIFrameElement): string[] {
  const address = frame.contentDocument?.location.href ?? frame.src;
  const states = address.startsWith("http") ? [quote(address, 200)] : [];
  const root = inside(frame)[0];
  return root ? [...states, contentsOf(root)] : states;
}

/** Counts what a frame holds. With no controls, it may still have a clickable <div>, or a frame that has them. */
export function contentsOf(root: Element): string {
  const counted = (noun: string, count: number, more = false): string =>
    `${count}${more ? "+" : ""} ${noun}${count === 1 && !more ? "" : "s"}`;
  const maybe = queryAll(root, MAYBE_CLICKABLE);
  return [
    counted("control", queryAll(root, CONTROLS).filter((at) => isControl(at) && isListed(at)).length),
    counted("candidate", maybe.slice(0, MAX_COUNTED).filter(isCandidate).length, maybe.length > MAX_COUNTED),
    counted("frame", queryAll(root, "iframe,frame").filter(isListed).length),
  ].join(", ");
}

/** One element as a line. `ambiguous` asks for its row even though it has a name. */
export function lineFor(page: Page, element: Element, ambiguous: boolean, form = false): Line {
  const own = roleOf(element);
  const known = (own !== "" && isControl(element)) || CONTEXT_ROLES.test(own);
  const role = known ? own : isOpener(element) || isCandidate(element) ? "clickable" : "text";
  const inferred = isFieldRole(role) && !nameOf(element) ? inferLabel(element) : null;
  const name = inferred?.text ?? (nameOf(element) || (known ? "" : lineOf(element, { limit: MAX_NAME })));
  const line: Line = { role, name: clip(name, /^(alert|status|text)$/.test(role) ? 2 * MAX_NAME : MAX_NAME) };
  if (/^(heading|alert|status)$/.test(role)) return line;
  line.ref = page.handles.of(element);
  line.states = isFrame(element) ? frameStates(element) : statesOf(element, role);
  if (form && isFieldRole(role)) line.states.push(...fieldDetails(element));
  if (form && inferred) line.states.push(`label-from ${inferred.source} ${inferred.confidence}`);
  if (inferred?.rivals.length)
    line.states.push(`ambiguous, or ${inferred.rivals.map((rival) => quote(rival, 40)).join(" or ")}`);
  if (CONTEXT_ROLES.test(role)) return line;
  // Outside a row, the words near a nameless icon are another control's, and would be taken for its own.
  const context = (name ? ambiguous : rowOf(element)) ? clip(contextOf(element), MAX_ROW) : "";
  // "1 2 3" beside an editor is its gutter.
  const row = isEditor(element) && /^[\d\s…]+$/.test(context) ? "" : context;
  if (row) line.row = row;
  const vague =
    !name || (role === "button" && !/\p{L}/u.test(name) && !rowOf(element)) || (ambiguous && !row && role !== "text");
  const hint = vague && hintOf(element, name);
  if (hint) line.states.unshift(hint);
  return line;
}

function byQuery(root: Element, elements: Element[], query: string): Element[] {
  const wanted = normalize(query).toLowerCase();
  const listable = new Set(elements);
  const found = new Set<Element>();
  for (const holder of holders(root, query)) {
    const owner = closest(holder, (at) => listable.has(at)) ?? holder.closest("label")?.control;
    const row = owner ? null : (holder.closest("tr,li,[role=row],[role=listitem],article") ?? rowOf(holder));
    found.add(owner ?? holder);
    if (row && contains(root, row))
      for (const inner of queryAll(row, LISTABLE).slice(0, 8)) if (listable.has(inner)) found.add(inner);
  }
  for (const element of elements) {
    const unwritten = isField(element) || !element.textContent?.trim() || element.hasAttribute("aria-label");
    const line = (): string => shownName(element) || (hintOf(element) ?? "");
    const words = elements.length <= MAX_QUERIED ? line() : unwritten ? plainName(element) : "";
    const name = `${words} ${attr(element, "placeholder")}`;
    if (roleOf(element) === wanted || normalize(name).toLowerCase().includes(wanted)) found.add(element);
  }
  return [...found];
}

function gather(root: Element, form: boolean, candidates: boolean): Element[] {
  const listable = [root, ...queryAll(root, LISTABLE)].filter((element) => mayList(element, form));
  const extra = candidates ? queryAll(root, MAYBE_CLICKABLE).filter(isCandidate) : [];
  return extra.length ? inPageOrder(root, listable.concat(extra)) : listable;
}

export function outline(page: Page, params: OutlineParams): OutlineResult {
  const root = regionOf(page, params.target);
  if (Array.isArray(root)) return { into: root };
  const form = params.mode === "form";
  let elements = gather(root, form, params.candidates === true);
  if (params.query?.trim()) elements = byQuery(root, elements, params.query.trim());
  const modal = modalIn(root.ownerDocument);
  if (modal && modal !== root && contains(root, modal)) {
    const inModal = new Set(elements.filter((element) => contains(modal, element)));
    elements = [...inModal, ...(modal.matches(":modal") ? [] : elements.filter((element) => !inModal.has(element)))];
  }
  // Past the lines that are asked for, and a few more, elements are counted without the costly test.
  const listed: Element[] = [];
  let examined = 0;
  for (const element of elements) {
    if (listed.length >= params.offset + params.limit + 300) break;
    examined++;
    if (isListed(element)) listed.push(element);
  }
  const spelling = (element: Element): string => `${roleOf(element)} ${shownName(element)}`;
  const shown = listed.slice(params.offset, params.offset + params.limit);
  const counts = new Map<string, number>();
  const around = listed.slice(Math.max(0, params.offset - 20), params.offset + params.limit + 20);
  for (const element of around) counts.set(spelling(element), (counts.get(spelling(element)) ?? 0) + 1);
  const lines = shown.map((element) => {
    const repeated =
      (counts.get(spelling(element)) ?? 0) > 1 || (!!params.query && isControl(element) && !!rowOf(element));
    const line = lineFor(page, element, repeated, form);
    return modal && modal !== element && contains(modal, element) ? { ...line, depth: 1 } : line;
  });
  const { title, location } = root.ownerDocument;
  const foreign_frames = shown.filter((at) => isFrame(at) && !inside(at)[0]).map((frame) => page.handles.of(frame));
  const total = listed.length + elements.length - examined;
  return { title: clip(title, 120), url: location.href, lines, total, foreign_frames };
}

function actsAsButton(element: Element): boolean {
  const role = roleOf(element);
  if (role === "link") return /^(#?|javascript:.*)$/is.test(attr(element, "href")) && element.hasAttribute("href");
  return isControlRole(role)
    ? /^(button|tab|switch|menuitem.*)$/.test(role)
    : !CONTEXT_ROLES.test(role) && isPresent(element);
}

/** Where a click on the element is known to lead, and whether it sends a form. */
export function destinationOf(element: Element): { href?: string; submits?: boolean } {
  const link = closest(element, (at) => is(at, "a") && at.hasAttribute("href")) as HTMLAnchorElement | null;
  const button = closest(element, (at) => is(at, "button") || is(at, "input")) as HTMLButtonElement | null;
  if (button?.form && /^(submit|image)$/.test(button.type)) return { submits: true };
  return link && /^https?:/.test(link.href) && attr(link, "href") !== "#" ? { href: link.href } : {};
}

/** A control's other words, for the guard: <button aria-label="Go on">Delete all</button> is risky, though its name is not. */
export function aliasOf(control: Element): string {
  const name = nameOf(control);
  const overridden =
    control.matches("[aria-label],[aria-labelledby]") || (!name && isControl(control) && !isField(control));
  const drawn = overridden ? lineOf(control, { limit: MAX_NAME }) : "";
  const plain = name.includes(plainName(control)) ? "" : plainName(control);
  return clip(squeeze(`${attr(control, "title")} ${drawn} ${plain}`), MAX_NAME);
}

/**
 * Whether a click on a box with no role would land on the button inside it, which would then be clicked twice:
 * <div style="cursor:pointer"><button>Star</button><a>3</a></div>.
 */
function standsFor(box: Element, next: Element | undefined): boolean {
  if (!next || isControl(box) || !contains(box, next)) return false;
  const [outer, inner] = [box.getBoundingClientRect(), next.getBoundingClientRect()];
  const [x, y] = [outer.x + outer.width / 2, outer.y + outer.height / 2];
  return x >= inner.left && x <= inner.right && y >= inner.top && y <= inner.bottom;
}

/** The buttons of a region and of its same-origin frames, for a sweep. */
export function buttons(page: Page, { target, namesakes }: ButtonsParams): ButtonsResult {
  const region = regionOf(page, target);
  if (Array.isArray(region)) return { into: region };
  const collect = (root: Element): Element[] =>
    gather(root, false, true)
      .filter(isListed)
      .flatMap((element) =>
        isFrame(element) ? inside(element).flatMap(collect) : actsAsButton(element) ? [element] : [],
      );
  const all = collect(region).filter((element, index, found) => !standsFor(element, found[index + 1]));
  const listed = all.slice(0, MAX_BUTTONS);
  const names = listed.map(nameOf);
  const described = listed.map((element, index): Button => {
    const name = names[index] ?? "";
    const repeated =
      !name || names.indexOf(name) !== names.lastIndexOf(name) || !!namesakes?.includes(clip(name, MAX_NAME));
    return {
      role: roleOf(element) || "clickable",
      name: clip(name, MAX_NAME),
      row: repeated ? clip(contextOf(element), MAX_ROW) : "",
      target: durableTargets(page, element, 1, repeated)[0] ?? "",
      // The id of an icon button, or its picture, may say that it deletes.
      alias: [aliasOf(element), plainName(element) ? "" : hintOf(element)].join(" ").trim(),
      disabled: isDisabled(element),
      ...destinationOf(element),
      ...identityOf(element),
    };
  });
  return { buttons: described, total: all.length };
}

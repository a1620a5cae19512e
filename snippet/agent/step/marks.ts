// What marks a piece of text as a message: its role, its names, its colour and its place.
// These are facts only. Whether they make it an error is for the server to say.
import { referenced, roleOf, takesText } from "../dom/aria";
import { attr, closest, contains, flatParent, is, queryAll, windowOf } from "../dom/tree";
import { isVisible, perPass, styleOf } from "../dom/visible";
import type { Message } from "../wire.gen";

/** The parts of a class, id or data attribute that are worth reporting, as in <div class="toast toast-error">. */
const TELLING =
  /err(or|no)?|exception|danger|invalid|valid(ation|ator)|fail|negative|critical|destructive|warn|success|positive|updated|alert|toast|flash|snack|noti[cf]|message|msg|banner|callout|feedback|status/i;
/** The names of a notice. A stack of these is no list of records, whereas a chat's rows are often named "message". */
const NOTICE = /alert|toast|flash|snack|noti[cf]|banner|feedback|validation|errors|(error|message)[-_]?(list|summary)/i;
const NAMING = ["class", "id", "variant", "type", "kind", "status", "color", "severity"].flatMap((name) =>
  name === "class" || name === "id" ? [name] : [name, `data-${name}`],
);
NAMING.push("data-testid", "data-state", "data-level");

/** An element with more inside it than this is a part of the page, and its names say nothing of one line. */
const MAX_INSIDE = 60;
const FIELDS = "input:not([type=hidden],[type=submit],[type=button]),select,textarea";
const TEXT_FIELDS = "input:not([type=hidden],[type=submit],[type=button],[type=checkbox],[type=radio]),select,textarea";
export const DIALOGS = "dialog,[role=dialog],[role=alertdialog],[aria-modal=true],[popover],.modal";

export const namesOf = perPass((element: Element): string[] => {
  let all = element.localName.includes("-") ? element.localName : "";
  for (const name of NAMING) all += ` ${attr(element, name)}`;
  // Tailwind's "aria-invalid:border-destructive" is there whatever the state.
  return TELLING.test(all) ? all.split(/\s+/).filter((name) => TELLING.test(name) && !/[:[]/.test(name)) : [];
});

/** The role of the live region that the element is, if it is one. */
function liveRole(element: Element): string {
  const role = roleOf(element);
  if (/^(alert|status|log|tooltip)$/.test(role)) return role;
  return { assertive: "alert", polite: "status" }[attr(element, "aria-live")] ?? "";
}

export const isMarked = (element: Element): boolean => namesOf(element).length > 0 || liveRole(element) !== "";

const isSmall = perPass(
  (element: Element): boolean => !is(element, "body") && !element.getElementsByTagName("*")[MAX_INSIDE],
);
const hasField = perPass((element: Element): boolean => !!element.querySelector(FIELDS));

/** The element and those around it that could be the box of one message, innermost first. */
export const boxesOf = perPass((element: Element): Element[] => {
  if (!isSmall(element) || hasField(element)) return [];
  const parent = flatParent(element);
  return [element, ...(parent ? boxesOf(parent) : [])];
});

const reds = new Map<string, boolean>();

function isRedColor(element: Element, color: string): boolean {
  let red = reds.get(color);
  if (red === undefined) {
    const [r = 0, g = 0, b = 0, alpha = 1] = channelsOf(element, color);
    red = alpha > 0.5 && r > 90 && r - g > 60 && r - b > 45 && Math.abs(g - b) < 0.45 * (r - Math.min(g, b));
    if (reds.size < 500) reds.set(color, red);
  }
  return red;
}

/** A computed colour keeps the space that it was written in, such as oklch(), and only painting it converts it. */
function channelsOf(element: Element, color: string): number[] {
  if (color.startsWith("rgb")) return (color.match(/[\d.]+/g) ?? []).map(Number);
  const context = new (windowOf(element).OffscreenCanvas)(1, 1).getContext("2d", { willReadFrequently: true });
  if (!context) return [];
  context.fillStyle = color;
  context.fillRect(0, 0, 1, 1);
  return [...context.getImageData(0, 0, 1, 1).data].map((value, index) => (index === 3 ? value / 255 : value));
}

export const isRedText = perPass((element: Element): boolean => isRedColor(element, styleOf(element).color));

const isRedBox = perPass((element: Element): boolean => {
  const { backgroundColor, borderLeftColor, borderLeftWidth } = styleOf(element);
  return isRedColor(element, backgroundColor) || (borderLeftWidth !== "0px" && isRedColor(element, borderLeftColor));
});

export const isRed = (element: Element): boolean => isRedText(element) || boxesOf(element).slice(0, 3).some(isRedBox);

/** Whether the box is yellow or amber, however pale. */
function isAmberBox(element: Element): boolean {
  const [r = 0, g = 0, b = 0, alpha = 1] = channelsOf(element, styleOf(element).backgroundColor);
  return alpha > 0.05 && r > 200 && r >= g && r - b >= 18 && g - b > 0.45 * (r - b);
}

export const isInvalid = (field: Element): boolean => !/^(|false)$/.test(attr(field, "aria-invalid"));

/** The elements that invalid fields point to as their explanation. */
const explanations = perPass((root: Element): Element[] =>
  queryAll(root, "[aria-invalid]")
    .filter((field) => isInvalid(field) && isVisible(field))
    .flatMap((field) => [...referenced(field, "aria-errormessage"), ...referenced(field, "aria-describedby")]),
);

export const explainsInvalid = (element: Element): boolean =>
  explanations(element.ownerDocument.documentElement).some((target) => contains(target, element));

const firstClass = (element: Element): string => attr(element, "class").trim().split(/\s+/)[0] ?? "";

/** Whether the element is one of a series, as <div class="line error"> is among <div class="line info">. */
function isRow(element: Element): boolean {
  if (/^(row|listitem|article|option|treeitem)$/.test(roleOf(element))) return true;
  const kind = firstClass(element);
  if (!kind || /^(err|invalid|text-|col\b|row$|flex$|m[tbxy]?-|p[tbxy]?-)/.test(kind)) return false;
  const like = (other: Element | null | undefined): boolean =>
    other?.localName === element.localName && firstClass(other) === kind;
  const [before, after] = [element.previousElementSibling, element.nextElementSibling];
  return [before, after, before?.previousElementSibling, after?.nextElementSibling].filter(like).length >= 2;
}

/** Whether the text is what a log or a list of records holds. The row of the step's own target is not: it may say how the action went. */
export function isRecord(element: Element, subject: Element | null): boolean {
  if (closest(element, (at) => liveRole(at) === "log" || takesText(at) || is(at, "blockquote"))) return true;
  const boxes = boxesOf(element);
  if (boxes.some((box) => roleOf(box) === "alert")) return false;
  const listing = closest(element, (at) => is(at, "pre") || is(at, "code"));
  if (listing) return listing.parentElement?.localName !== "body" || !!listing.previousElementSibling;
  const row = closest(element, (at) => isSmall(at) && isRow(at));
  if (!row || (subject && contains(row, subject)) || row.querySelector(TEXT_FIELDS)) return false;
  const list = flatParent(row);
  // <table><tr><td>Closed today</td></tr></table> only draws a box.
  if (
    is(row, "tr") &&
    row.cells.length === 1 &&
    (list?.childElementCount ?? 0) <= 2 &&
    !row.closest("table")?.querySelector("th")
  )
    return false;
  // <ul class="errorlist"><li>, a stack of toasts, and the list of faults that a form heads itself with.
  const around = [row, ...(list ? [list, ...boxesOf(list).slice(1, 3)] : [])];
  const notices = around.some((at) => namesOf(at).some((name) => NOTICE.test(name)) || (at === row && liveRole(at)));
  const faults = !!list && is(row, "li") && (isRedText(list) || around.slice(1).some(isNamedError));
  // <ul><li class="success">, alone or with another like it.
  const few = !!list && list.childElementCount <= 2 && [...list.children].every(isNamedOutcome);
  return !notices && !faults && !few;
}

const isNamedOutcome = (element: Element): boolean =>
  namesOf(element).some((name) => /^(error|warning|success)$/.test(name));
const isNamedError = (element: Element): boolean => namesOf(element).some((name) => /err|danger/i.test(name));

function placeOf(element: Element): Message["place"] {
  if (is(element, "label") || is(element, "legend") || roleOf(element).endsWith("header")) return "label";
  const parent = flatParent(boxesOf(element).at(-1) ?? element);
  // Only a visible field counts. An issue's "Closed" badge may stand beside the hidden input that edits its title.
  const beside =
    parent && !is(parent, "body") && isSmall(parent) && [...parent.querySelectorAll(FIELDS)].some(isVisible);
  return beside ? "field" : undefined;
}

/** The names of an error icon at the start of the line: <p><i class="icon-error"></i> Period closed</p>. */
function iconNames(element: Element): string[] {
  const icon = element.firstElementChild;
  const wordless = icon && icon === element.firstChild && !/[\p{L}\d]/u.test(icon.textContent ?? "");
  return wordless && isNamedError(icon) && isVisible(icon) ? namesOf(icon) : [];
}

/** All that marks the line which `element` holds. */
export function marksOf(element: Element): Omit<Message, "text"> {
  const boxes = boxesOf(element);
  const marked = boxes.length ? boxes : [element];
  const heading = boxes.some((box) => roleOf(box) === "heading") ? "heading" : undefined;
  // <div class="field has-error"><input><span>Too short</span></div>
  const group = flatParent(marked.at(-1) as Element);
  const inFaultyGroup = !!group && isSmall(group) && namesOf(group).some((name) => /error|invalid/i.test(name));
  return {
    role: marked.map(liveRole).find(Boolean) ?? heading,
    names: [...new Set([...marked.flatMap(namesOf), ...iconNames(element)])].join(" ").slice(0, 200) || undefined,
    red: isRed(element) || undefined,
    amber: boxes.slice(0, 3).some((box) => isMarked(box) && isAmberBox(box)) || undefined,
    invalid: inFaultyGroup || explainsInvalid(element) || undefined,
    place: placeOf(element),
  };
}

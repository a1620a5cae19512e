// The value of a probe, for checks and for browser_read.
import {
  checkedOf,
  fieldValue,
  isDisabled,
  isField,
  isRange,
  isToggle,
  nameOf,
  referenced,
  surfaceOf,
  takesText,
} from "../dom/aria";
import { codeInputAround, codeOf, drawnCode, isCodeInput, PARTIAL } from "../dom/code";
import { type Match, search } from "../dom/search";
import { hasSecretValue, holdsSecret } from "../dom/secrets";
import { normalize } from "../dom/spelling";
import { lineOf, textOf } from "../dom/text";
import { attr, clip, contains, flatParent, focusedIn, is, isAttached, isFrame, queryAll, squeeze } from "../dom/tree";
import { isOutOfSight, isTransparent, isVisible, look } from "../dom/visible";
import { inside, match, type Page } from "../find/target";
import { filesOf } from "../trace/uploads";
import { MAX_LISTED, type Probe, type Reading } from "../wire.gen";
import { chipsIn } from "./chips";
import { digest, spreadValue } from "./field";

/** Past this many, one more occurrence proves nothing. */
const MAX_OCCURRENCES = 300;
export const MAX_VALUE = 200_000;
const MAX_VALUES = 2000;
/** Among more matches than this, clipping is not looked into. */
const MAX_EXAMINED = 200;

/** Whether a person sees the element, or the label that stands in for it. */
function isSeen(element: Element, _: number, all: Element[]): boolean {
  const surface = surfaceOf(element);
  return (
    !!surface && (isToggle(element) || isVisible(surface)) && (all.length > MAX_EXAMINED || !isOutOfSight(surface))
  );
}

/** The elements that a probe is about, or the reading that stands in their place. */
export function locate(
  page: Page,
  probe: Probe,
  subject: Element | null,
): { all: Element[]; seen: Element[] } | Reading {
  if (probe.subject) {
    const all = subject && isAttached(subject) ? [subject] : [];
    return { all, seen: all.filter(isSeen) };
  }
  const { all, shown, foreign } = match(page, probe.of ?? []);
  if (foreign) return { into: [{ handle: page.handles.of(foreign.frame), of: foreign.rest }] };
  const ref = probe.of?.[0];
  // The ref's element was replaced by an identical one. Reading it as missing would meet exists:false, though the
  // page looks the same.
  if (
    !all.length &&
    ref?.kind === "ref" &&
    ref.value === page.id &&
    page.handles.wasRedrawn(ref.n ?? 0, page.document.documentElement)
  )
    return { problem: "the page drew it anew, so its ref is stale; name it by its role and text" };
  return { all, seen: shown.filter(isSeen) };
}

export const isReading = (found: ReturnType<typeof locate>): found is Reading => !("all" in found);

export function readProbe(page: Page, probe: Probe, subject: Element | null): Reading {
  const { read, arg = "" } = probe;
  if (read === "url") return { value: page.document.location.href };
  if (read === "title") return { value: page.document.title };
  if (read === "occurrences" && !probe.of)
    return occurrences(page, [page.document.documentElement].filter(Boolean), arg);
  const found = locate(page, probe, subject);
  if (isReading(found)) return found;
  const { all, seen } = found;
  const count = seen.length;
  if (read === "count") return { count };
  if (read === "visible") return { value: String(count > 0), count };
  if (read === "texts") {
    const values = seen.slice(0, MAX_VALUES).map((element) => shownText(element, MAX_VALUE));
    return count > MAX_VALUES || values.join("").length > MAX_VALUE
      ? { count, problem: "too much text matches; name fewer elements" }
      : { values, count, missing: !count, secret: seen.some(holdsSecret) || undefined };
  }
  if (read === "occurrences") {
    if (!all.length) return { missing: true };
    const reading = occurrences(page, seen, arg);
    return reading.count || !seen[0]
      ? reading
      : { ...reading, value: reading.value || (holdsSecret(seen[0]) ? "" : clip(shownText(seen[0], 200), 200)) };
  }
  // What is hidden has no text, but it still has its attributes and its value.
  const elements = count || read === "text" ? seen : all;
  if (elements.length > 1)
    return { count, problem: `${elements.length} elements match; add ">> nth=0", or read texts or count` };
  if (elements[0]) return { ...readElement(elements[0], read, arg), count };
  return probe.subject && subject ? { ...readElement(subject, read, arg), missing: true } : { missing: true };
}

function occurrences(page: Page, scopes: Element[], text: string): Reading {
  const reading: Required<Pick<Reading, "count" | "value" | "into">> = { count: 0, value: "", into: [] };
  const found: Match[] = [];
  const typed: Match[] = [];
  const outermost =
    scopes.length > 200
      ? scopes
      : scopes.filter((scope) => !scopes.some((other) => other !== scope && contains(other, scope)));
  for (const scope of outermost) {
    if (isCodeInput(scope)) {
      const code = codeOf(scope);
      const count = normalize(code ?? drawnCode(scope)).split(normalize(text)).length - 1;
      if (code === null && !count) return PARTIAL;
      reading.count += count;
      continue;
    }
    if (is(scope, "input") || is(scope, "textarea")) {
      reading.count += hasSecretValue(scope) ? 0 : normalize(scope.value).split(normalize(text)).length - 1;
      continue;
    }
    const { matches, editable, foreign, near } = search(scope, text, { limit: MAX_OCCURRENCES });
    reading.count = Math.min(MAX_OCCURRENCES, reading.count + matches.length);
    found.push(...matches);
    typed.push(...editable);
    reading.value ||= clip(near, 200);
    for (const frame of foreign) {
      const origin = /^https?:\/\/[^/]+/.exec((frame as HTMLIFrameElement).src)?.[0].replace(/\/\/.*@/, "//");
      reading.into.push({ handle: page.handles.of(frame), of: [], named: frame === scope, origin });
    }
  }
  return { ...reading, found: listed(found), editable: listed(typed) };
}

/** Of many matches, those at both ends of the page are described, since that is where notices are put. */
function listed(matches: Match[]): Reading["found"] {
  const half = MAX_LISTED / 2;
  const ends = matches.length > MAX_LISTED ? [...matches.slice(0, half), ...matches.slice(-half)] : matches;
  return ends.length ? ends.map((match) => match.describe()) : undefined;
}

function shownText(element: Element, limit: number): string {
  if (isCodeInput(element)) return codeOf(element) ?? drawnCode(element);
  const typed = (is(element, "input") || is(element, "textarea")) && takesText(element);
  if (typed) return hasSecretValue(element) ? "" : element.value;
  if (!element.firstElementChild && isTransparent(element)) return "";
  return textOf(isFrame(element) ? (inside(element)[0] ?? element) : element, { limit });
}

/** The field that a label, or a wrapper with one field in it, stands for. */
export function fieldIn(element: Element, fits: (field: Element) => boolean): Element {
  if (fits(element)) return element;
  const labelled = element.closest("label")?.control;
  if (labelled && fits(labelled)) return labelled;
  const code = codeInputAround(element);
  if (code && fits(code)) return code;
  const inner = queryAll(element, "input,textarea,select,[role],[contenteditable]").filter(
    (field) => fits(field) && surfaceOf(field) && !field.matches("[readonly][aria-hidden=true]"),
  );
  return inner.length === 1 ? (inner[0] as Element) : element;
}

function readElement(element: Element, read: string, arg: string): Reading {
  switch (read) {
    case "value": {
      const field = fieldIn(element, isField);
      const code = isCodeInput(field) ? codeOf(field) : undefined;
      if (code === null) return PARTIAL;
      const value = code ?? fieldValue(field) ?? (isField(field) ? lineOf(field) : null);
      if (value === null) return { problem: "it is not a field; read its text" };
      if (isRange(field)) return { value, values: [attr(field, "aria-valuetext")], numeric: true };
      const values = value.length > MAX_VALUE ? [digest(value)] : spreadValue(field);
      const numeric = attr(field, "role") === "spinbutton" || undefined;
      return { ...bounded(value, hasSecretValue(field) || holdsSecret(field)), values, numeric };
    }
    case "enabled":
      return { value: String(!isDisabled(element)) };
    case "checked": {
      const value = checkedOf(fieldIn(element, (field) => checkedOf(field) !== null));
      return value === null ? { problem: "it is not something that can be checked" } : { value };
    }
    case "focused": {
      const focused = focusedIn(element.ownerDocument);
      return { value: String(!!focused && contains(element, focused)) };
    }
    case "attr": {
      const value = element.getAttribute(arg);
      return value === null
        ? { missing: true }
        : bounded(value, arg.toLowerCase() === "value" && (hasSecretValue(element) || holdsSecret(element)));
    }
    case "chosen":
      return chosen(element);
    default:
      if (isCodeInput(element) && codeOf(element) === null) return PARTIAL;
      return bounded(shownText(element, MAX_VALUE), holdsSecret(element));
  }
}

/** Gives a problem in place of a value that is too long. Were it cut, not_contains would miss what is in the rest. */
export function bounded(value: string, secret: boolean): Reading {
  return value.length > MAX_VALUE
    ? { problem: "it is too long to check; name a smaller element with of" }
    : { value, secret: secret || undefined };
}

/** The option of a native select that `value` names, by its label or its value. */
export function nativeOption(select: HTMLSelectElement, value: string): HTMLOptionElement | undefined {
  const wanted = normalize(value);
  const tests = [
    (option: HTMLOptionElement) => squeeze(option.label) === squeeze(value),
    (option: HTMLOptionElement) => option.value === value,
    (option: HTMLOptionElement) => normalize(option.label) === wanted,
    (option: HTMLOptionElement) => normalize(option.label).toLowerCase() === wanted.toLowerCase(),
  ];
  const options = [...select.options].sort((a, b) => Number(a.hidden) - Number(b.hidden));
  return tests.map((test) => options.find(test)).find(Boolean);
}

export const optionsOf = (select: Element): Element[] =>
  [select, ...referenced(select, "aria-controls"), ...referenced(select, "aria-owns")].flatMap((list) =>
    queryAll(list, "[role=option]"),
  );

export function chosen(element: Element): Reading {
  const files = filesOf(element);
  if (files) return files;
  if (is(element, "select")) {
    const options = [...element.selectedOptions];
    return {
      value: options.map(({ label }) => label).join(", "),
      chosen: options.length,
      values: options.flatMap(({ label, value }) =>
        nativeOption(element, value)?.selected ? [label, value] : [label],
      ),
    };
  }
  const selected = optionsOf(element).filter((option) => attr(option, "aria-selected") === "true" && look(option).seen);
  // In an open popup, aria-selected may only mark the option under the pointer.
  const values =
    attr(element, "role") === "listbox" || element.closest("[aria-multiselectable=true]") ? selected.map(nameOf) : [];
  if (attr(element, "aria-expanded") === "false")
    values.push(...selected.filter((option) => contains(element, option)).map(nameOf));
  const skip = (inner: Element): boolean => /^(listbox|option)$/.test(attr(inner, "role")) || is(inner, "label");
  // <input role="listbox"> shows its choice, as a combobox does.
  let shown =
    attr(element, "role") === "listbox" && !is(element, "input")
      ? ""
      : fieldValue(element) || textOf(element, { limit: 500, skip });
  let box = shown && !is(element, "input") ? element : null;
  // Some widgets keep their input empty, and draw the choice beside it.
  for (
    let at = flatParent(element), level = 0;
    !shown && at && level < 3 && is(element, "input");
    at = flatParent(at), level++
  ) {
    shown = textOf(at, { limit: 500, skip });
    box = at;
  }
  // While its list is still open, what an input shows is only what was typed to filter it.
  if (is(element, "input") && element.value && attr(element, "aria-expanded") === "true")
    return { value: shown, values };
  values.push(shown, ...shown.split(/[\n\t]|, /), shown.replace(/^\P{L}+\s|\s\P{L}+$/gu, ""));
  const several = optionsOf(element).filter((at) => at.matches("[aria-multiselectable=true] [aria-selected=true]"));
  return {
    value: squeeze(shown) || values.join(" ").trim(),
    values,
    chosen: new Set(several).size || undefined,
    chips: box ? chipsIn(box, skip) : undefined,
  };
}

// Finds the elements that a target names.

import { surfaceOf } from "../dom/aria";
import { isInMeasuringCopy } from "../dom/face";
import { nameOf, plainName } from "../dom/name";
import { answersTo, CONTROLS, isControl, isField, roleNamed, roleOf, selectorFor } from "../dom/roles";
import { normalize, respell } from "../dom/spelling";
import { lineOf, textOf } from "../dom/text";
import { attr, isFrame, noteRoot, queryAll, shadowOf, squeeze } from "../dom/tree";
import { look } from "../dom/visible";
import { inferLabel } from "../form/label";
import type { Part, Staleness } from "../wire.gen";
import { byCss, validateCss } from "./css";
import type { Handles } from "./handles";
import { contextOf, rowTexts } from "./rows";
import { closeness, fits, holders, NO_MATCH, ownText, patternHolders, patternOf, WHOLE_WORDS } from "./words";
import { byXPath } from "./xpath";

/** One document, as targets see it. */
export interface Page {
  readonly id: string;
  readonly document: Document;
  readonly handles: Handles;
}

export interface Matches {
  /** Every match, and those that a person could point at. */
  all: Element[];
  shown: Element[];
  /** Set when the rest of the target lies in a frame that has its own agent. */
  foreign?: { frame: Element; rest: Part[] };
  /** The fields whose inferred label has rivals, so that the match may be the wrong field. */
  uncertain?: Set<Element>;
}

export const ROW_ROLES = /^(row|listitem)$/;
/** Among more elements than this, only likely ones are asked for the text that CSS draws on them. */
const MANY_NAMES = 200;
export const TEST_IDS = ["data-testid", "data-test-id", "data-test", "data-cy", "data-qa"];

/** Fails for a malformed selector or pattern, before anything is looked for. */
export function validate(page: Page, parts: Part[] | undefined): void {
  for (const part of parts ?? []) {
    const value = part.value ?? "";
    if (part.kind === "css") validateCss(page.document, value);
    else if (part.kind === "xpath") byXPath(page.document.createElement("div"), value);
    else if (part.pattern) patternOf(part.pattern, part.flags);
  }
}

export function match(page: Page, parts: Part[]): Matches {
  const uncertain = new Set<Element>();
  let all: Element[] = [page.document.documentElement].filter(Boolean);
  for (const [index, part] of parts.entries()) {
    if (part.kind === "ref") {
      const element = part.value === page.id ? page.handles.node(part.n ?? 0) : null;
      all = element ? [element] : [];
    } else if (part.kind === "nth") {
      const picked = all.filter(surfaceOf).at(part.n ?? 0);
      all = picked ? [picked] : [];
    } else if (part.kind === "in") {
      all = best(all, part, part.value ?? "", (element) => [contextOf(element)], WHOLE_WORDS + 1);
    } else {
      const scopes = all.length > 1 ? all.filter((scope) => !look(scope).gone) : all;
      const foreign = scopes.filter((scope) => isFrame(scope) && !scope.contentDocument && surfaceOf(scope));
      if (foreign.length > 1) return { all: foreign, shown: foreign };
      if (foreign[0]) return { all: [], shown: [], foreign: { frame: foreign[0], rest: parts.slice(index) } };
      all = find(scopes.flatMap(inside), { ...part, pattern: undefined }, uncertain);
      if (part.pattern && !all.some(surfaceOf)) all = find(scopes.flatMap(inside), part, uncertain);
    }
  }
  const shown = preferring(all.filter(surfaceOf), (element) => !isInMeasuringCopy(element));
  // role=banner means the page's <header>, and those of its articles only if it has none.
  const last = parts.at(-1);
  const placed = last?.kind === "role" && last.value !== "button" ? roleNamed(last.value ?? "") : "";
  return { all, shown: placed ? preferring(shown, (element) => roleOf(element) === placed) : shown, uncertain };
}

function preferring(elements: Element[], test: (element: Element) => boolean): Element[] {
  const kept = elements.length > 1 ? elements.filter(test) : [];
  return kept.length ? kept : elements;
}

/** The element to search for a scope: itself, or a same-origin frame's root. */
export function inside(scope: Element): Element[] {
  if (!isFrame(scope)) return [scope];
  const root = scope.contentDocument && noteRoot(scope.contentDocument).documentElement;
  return root ? [root] : [];
}

function find(scopes: Element[], part: Part, uncertain: Set<Element>): Element[] {
  const value = part.value ?? "";
  const pattern = part.pattern ? patternOf(part.pattern, part.flags) : null;
  const within = (finder: (scope: Element) => Element[]): Element[] => [...new Set(scopes.flatMap(finder))];
  const select = (selector: string): Element[] => within((scope) => queryAll(scope, selector));
  switch (part.kind) {
    case "xpath":
      return within((scope) => byXPath(scope, value));
    case "testid":
      return select(TEST_IDS.map((name) => `[${name}]`).join()).filter((at) =>
        TEST_IDS.some((name) =>
          pattern ? at.hasAttribute(name) && fits(pattern, attr(at, name)) : attr(at, name) === value,
        ),
      );
    case "placeholder": {
      const placeholder = (at: Element): string => attr(at, "placeholder") || attr(at, "aria-placeholder");
      return best(select("[placeholder],[aria-placeholder]"), part, value, (at) => [placeholder(at)]);
    }
    case "role": {
      const wanted = roleNamed(value);
      const elements = select(selectorFor(wanted)).filter((at) => answersTo(at, wanted));
      if (part.name === undefined) return elements;
      if (ROW_ROLES.test(wanted)) {
        // A row goes by any one of its cells or lines, and "Bob" is not the row of "Bobby".
        const lines = (row: Element): string[] => textOf(row, { limit: 400 }).split(/[\n\t]/);
        const exactly = { ...part, exact: true };
        const rows = best(elements, exactly, part.name, (row) => [plainName(row), ...lines(row)]);
        if (rows.length) return rows;
        // <li>Bob <button>Remove</button></li> is one line, whose button is no part of the row's name.
        const titled = best(elements, exactly, part.name, (row) => rowTexts(row, null));
        if (titled.length) return titled;
        return best(elements, part, part.name, (row) => [plainName(row)], WHOLE_WORDS + 1);
      }
      return byName(elements, part, part.name, (at) => [lastingName(at)]);
    }
    case "label":
      return byLabel(select(`${CONTROLS},[aria-label],[aria-labelledby],output,progress,meter`), part, uncertain);
    case "text": {
      const named = (): Element[] => select(CONTROLS).filter((at) => isControl(at) && !isField(at));
      return byText(
        within((scope) => (pattern ? patternHolders(scope, pattern) : holders(scope, value))),
        named,
        part,
      );
    }
    default:
      return byCss(scopes, value);
  }
}

/** The name that an outline shows: the accessible one, else what the form suggests. */
export const shownName = (element: Element): string => nameOf(element) || inferredName(element);

/** The name that a stored target gives an element, since no style and no other field's value changes it. */
export const lastingName = (element: Element): string => plainName(element) || inferredName(element);

const inferredName = (element: Element): string => (isField(element) ? (inferLabel(element)?.text ?? "") : "");

/** The closest matches by the accessible name, or by the `plain` spellings, which are cheaper. */
function byName(elements: Element[], part: Part, name: string, plain: (element: Element) => string[]): Element[] {
  const both = (element: Element): string[] => [...plain(element), nameOf(element)];
  if (part.pattern) return best(elements, part, name, elements.length > MANY_NAMES ? plain : both);
  const wanted = normalize(name).toLowerCase();
  // The accessible name is the plain one with words added, such as those of ::after.
  const known = new Map<string, boolean>();
  const isRelated = (spelling: string): boolean => {
    const related =
      known.get(spelling) ??
      (wanted.includes(normalize(spelling).toLowerCase()) || closeness(spelling, squeeze(name), false) < NO_MATCH);
    known.set(spelling, related);
    return related;
  };
  const related = elements.filter(mayBeNamed(wanted)).filter((element) => plain(element).some(isRelated));
  const own = (element: Element): string[] => (nameOf(element) ? [nameOf(element)] : plain(element));
  const exactly = { ...part, exact: true };
  // Reading CSS content is slow. With many candidates, try the markup's names first, and read it only if none
  // matches.
  const exact = best(related, exactly, name, related.length > MANY_NAMES ? plain : own);
  return exact.some(surfaceOf) ? exact : best(elements.length > MANY_NAMES ? related : elements, part, name, both);
}

/** A cheap test that spares a long page the computing of every name. */
function mayBeNamed(wanted: string): (element: Element) => boolean {
  const words = wanted.split(" ");
  return (element) => {
    const plain =
      !element.firstElementChild && !shadowOf(element) && !isField(element) && element.localName !== "input";
    if (!plain || element.hasAttribute("aria-label") || element.hasAttribute("aria-labelledby")) return true;
    const text = respell(element.textContent ?? "").toLowerCase();
    return wanted.includes(text.trim()) || words.every((word) => text.includes(word));
  };
}

/** The closest matches that are shown, or else the closest of any. */
function best(
  elements: Element[],
  part: Part,
  text: string,
  spellings: (element: Element) => string[],
  tooFar = NO_MATCH,
): Element[] {
  if (part.pattern) {
    const pattern = patternOf(part.pattern, part.flags);
    return elements.filter((element) => spellings(element).some((spelling) => fits(pattern, spelling)));
  }
  const wanted = squeeze(text);
  const tiers: Element[][] = [[], [], [], [], []];
  for (const element of elements) {
    const ranks = spellings(element).map((spelling) => closeness(squeeze(spelling), wanted, part.exact));
    tiers[Math.min(NO_MATCH, ...ranks)]?.push(element);
  }
  const matching = tiers.slice(0, tooFar);
  return matching.find((tier) => tier.some(surfaceOf)) ?? matching.find((tier) => tier.length) ?? [];
}

function byLabel(elements: Element[], part: Part, uncertain: Set<Element>): Element[] {
  const labelled = elements.filter(
    (at) => isField(at) || !isControl(at) || at.matches("[aria-label],[aria-labelledby]"),
  );
  const spellings = (element: Element): string[] => {
    const name = plainName(element);
    const inferred = !name && isField(element) && surfaceOf(element) ? inferLabel(element) : null;
    if (inferred?.rivals.length && !nameOf(element)) uncertain.add(element);
    return inferred ? [inferred.text, ...inferred.rivals, ...(inferred.beside ? [inferred.beside] : [])] : [name];
  };
  const fields = byName(labelled.filter(isField), part, part.value ?? "", spellings);
  if (fields.some(surfaceOf)) return fields;
  const others = labelled.filter((at) => at.matches("[aria-label],[aria-labelledby],output,progress,meter"));
  const found = byName(others, part, part.value ?? "", spellings);
  return found.length ? found : fields;
}

function byText(found: Element[], controls: () => Element[], part: Part): Element[] {
  const value = part.value ?? "";
  const spellings = (element: Element): string[] => [
    lineOf(element, { limit: 2000, spoken: look(element).faded }),
    ownText(element),
  ];
  const exact = best(found, { ...part, exact: true }, value, spellings);
  if (exact.some(surfaceOf)) return exact;
  // An icon button has words only in its name.
  const exactly = { ...part, exact: true };
  const named = byName(controls(), exactly, value, (at) => [plainName(at)]);
  if (named.some(surfaceOf)) return named;
  const partial = best(found, part, value, spellings);
  if (part.exact || partial.some(surfaceOf)) return partial;
  // Such a name often ends in a remark: "Bold (Ctrl+B)". No other part of it will do, or text=Delete,
  // meant for a dialog that is still opening, would find the "Delete account" icon behind it.
  const remarked = byName(controls(), exactly, value, (at) => [plainName(at).replace(/ ?[(（][^(（]*[)）]$/, "")]);
  return remarked.some(surfaceOf) ? remarked : partial;
}

/** The dialog that keeps the rest of the page from being used, if one is open. */
export function modalIn(document: Document): Element | null {
  const modals = queryAll(document.documentElement, 'dialog:modal,[aria-modal="true"]');
  return modals.filter((modal) => look(modal).seen && surfaceOf(modal)).at(-1) ?? null;
}

/** Why a ref no longer stands for what it did, if it does not. Its `value` is the document that gave it out. */
export const stalenessOf = (page: Page, ref: Part): Staleness | undefined =>
  ref.value === page.id ? page.handles.staleness(ref.n ?? 0) : "earlier_page";

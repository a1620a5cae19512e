// Suggests what a target that found nothing may have meant, so that one more call can put it right.

import { CONTROLS, isControl, isField, nameOf, roleOf, surfaceOf } from "../dom/aria";
import { inWord, normalize } from "../dom/spelling";
import { attr, contains, queryAll } from "../dom/tree";
import { contextOf, rowOf } from "../find/rows";
import { inside, match, modalIn, type Page, shownName, stalenessOf, TEST_IDS } from "../find/target";
import type { CandidatesParams, CandidatesResult, Part } from "../wire.gen";
import { lineFor } from "./outline";

const MAX_CANDIDATES = 6;
/** Working out a name reads styles, so on a long page only so many controls get one. */
const MAX_NAMED = 400;
const TELLING = ["id", "name", "title", "aria-label", "placeholder", ...TEST_IDS];
/** The words of CSS and XPath themselves, which would make every button alike. */
const SYNTAX = /^(has|text|not|nth|child|type|contains|visible|class|name|div|span|data|aria|label|role|btn|the|and)$/;
const TAG_ROLES: Record<string, string> = {
  a: "link",
  button: "button",
  input: "textbox",
  textarea: "textbox",
  select: "combobox",
};

const wordsOf = (text: string): string[] =>
  normalize(text)
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
    .toLowerCase()
    .match(/[\p{L}\p{M}]+|\d+/gu) ?? [];

/** "Save" is like "Saving", and "e-mail" like "email". */
function isAlike(wanted: string, word: string): boolean {
  if (wanted === word) return true;
  const [short = "", long = ""] = [wanted, word].sort((a, b) => a.length - b.length);
  if (!inWord(short)) return long.includes(short);
  return (
    !/\d/.test(short) &&
    short.length > 3 &&
    (long.includes(short) || long.startsWith(short.slice(0, Math.max(3, short.length - 2))))
  );
}

/** The role and the words that a part asks for. */
function sought({ kind, value = "", name = "", pattern }: Part): { role?: string; words: string[] } {
  if (kind === "role") return { role: value, words: wordsOf(pattern ?? name) };
  if (kind !== "css" && kind !== "xpath") return { words: wordsOf(pattern ?? value) };
  const words = wordsOf(value);
  const isTag = (word: string): boolean => Object.hasOwn(TAG_ROLES, word);
  return {
    role: TAG_ROLES[words.filter(isTag).at(-1) ?? ""],
    words: words.filter((word) => !isTag(word) && !SYNTAX.test(word) && !/^\d$/.test(word)),
  };
}

/** The controls that share the most words with the part; or else all that could be meant, if they are few. */
function similar(controls: Element[], part: Part, forField: boolean): Element[] {
  const { role, words } = sought(part);
  const fits = (element: Element): boolean => (forField ? isField(element) : !role || roleOf(element) === role);
  let named = 0;
  const scored = controls.map((element) => {
    const text = isField(element) ? "" : (element.textContent ?? "").trim().slice(0, 200);
    const name = text || (named++ < MAX_NAMED ? shownName(element) : "");
    const own = wordsOf([name, ...TELLING.map((telling) => attr(element, telling))].join(" "));
    const shared = words.filter((wanted) => own.some((word) => isAlike(wanted, word))).length;
    return { element, score: shared && shared + (fits(element) ? 0.5 : 0) };
  });
  const alike = scored.filter(({ score }) => score).sort((a, b) => b.score - a.score);
  const best = firstShown(
    alike.map(({ element }) => element),
    MAX_CANDIDATES,
  );
  if (best.length) return best;
  const others = firstShown(controls.filter(fits), MAX_CANDIDATES + 1);
  return others.length > MAX_CANDIDATES ? [] : others;
}

function firstShown(elements: Element[], count: number): Element[] {
  const shown: Element[] = [];
  for (const element of elements) if (surfaceOf(element) && shown.push(element) === count) break;
  return shown;
}

/** The controls of the deepest region that the target did find, or those of an open dialog. */
function controlsFor(page: Page, target: Part[]): Element[] {
  for (let length = Math.max(0, target.length - 1); ; length--) {
    const scopes = length
      ? match(page, target.slice(0, length)).shown.flatMap(inside)
      : [page.document.documentElement];
    const controls = [...new Set(scopes.flatMap((scope) => queryAll(scope, CONTROLS)))].filter(isControl);
    const modal = modalIn(page.document);
    const usable = modal ? controls.filter((control) => contains(modal, control)) : controls;
    if (controls.length || !length) return usable.length ? usable : controls;
  }
}

/** What stands where a stale ref's element stood: that element under its new name, or another of its role and name. */
function successors(page: Page, ref: Part | undefined, { was, for_field }: CandidatesParams): Element[] {
  const renamed = ref && stalenessOf(page, ref) === "renamed" && page.handles.node(ref.n ?? 0);
  if (!was) return renamed ? [renamed] : [];
  const part: Part = { kind: "role", value: was.role, name: was.name?.replace(/…$/, "") || undefined };
  const twins = match(page, [
    was.role === "clickable" || was.role === "text" ? { kind: "text", value: part.name ?? "…" } : part,
  ]).shown;
  const row = was.row?.replace(/…$/, "");
  const inRow = row ? twins.slice(0, MAX_NAMED).filter((twin) => contextOf(twin).startsWith(row)) : [];
  const found = [...new Set([...(renamed ? [renamed] : []), ...(inRow.length ? inRow : twins)])];
  return found.length ? found : similar(controlsFor(page, []), part, !!for_field);
}

export function candidates(page: Page, params: CandidatesParams): CandidatesResult {
  const { target = [], for_field } = params;
  const [first] = target;
  let elements: Element[];
  if (!first || (first.kind === "ref" && stalenessOf(page, first))) {
    elements = successors(page, first, params);
  } else {
    const { shown, foreign } = match(page, target);
    if (foreign) return { into: [{ handle: page.handles.of(foreign.frame), of: foreign.rest }] };
    if (shown.length) return { found: true };
    const named = target.slice(0, target.map(({ kind }) => kind !== "nth").lastIndexOf(true) + 1);
    elements = similar(controlsFor(page, named), named.at(-1) ?? first, !!for_field);
  }
  const hasTwin = (element: Element): boolean =>
    elements.some((other) => other !== element && nameOf(other) === nameOf(element));
  return {
    lines: elements
      .slice(0, MAX_CANDIDATES)
      .map((element) => lineFor(page, element, !!rowOf(element) || hasTwin(element))),
  };
}

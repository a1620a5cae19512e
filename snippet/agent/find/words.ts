// Compares a target's words with the page's, and finds the elements that show them.

import { search } from "../dom/search";
import { beginsWord, endsWord, normalize } from "../dom/spelling";
import { drawnText } from "../dom/text";
import { closest, contains, flatParent, isElement, isText, queryAll, squeeze } from "../dom/tree";
import { UNDRAWN } from "../dom/visible";
import { Misuse } from "../misuse";

/** A pattern is not tried on more text than this: /Sign.*in/ would else match half the page. */
const MAX_PATTERN_TEXT = 2000;

export const WHOLE_WORDS = 2;
const WORD_START = 3;
export const NO_MATCH = 4;
const bare = (text: string): string =>
  normalize(text)
    .toLowerCase()
    .replace(/^[\s*]+|[\s*:：]+$/g, "");

/** 0 for the same text, 1 but for case or spelling, 2 for whole words inside it, 3 for the start of one. */
export function closeness(text: string, wanted: string, exact: boolean | undefined): number {
  if (text === wanted) return 0;
  const [have, want] = [bare(text), bare(wanted) || wanted];
  if (have === want) return 1;
  let rank = NO_MATCH;
  for (let at = exact || !want ? -1 : have.indexOf(want); at >= 0; at = have.indexOf(want, at + 1)) {
    const end = at + want.length;
    // "Subscribe" is no part of "Unsubscribe".
    if (!beginsWord(have, at)) continue;
    if (endsWord(have, end)) return WHOLE_WORDS;
    // Nor is "Order 1" any part of "Order 17": that is another record.
    if (!/\d$/.test(want) || !/^[.,]?\d/.test(have.slice(end))) rank = WORD_START;
  }
  return rank;
}

/** The smallest element around each occurrence of the text. */
export function holders(scope: Element, text: string): Element[] {
  return search(scope, text, { loose: true }).matches.flatMap(({ nodes }) => {
    const [first, last] = [nodes[0] as Node, nodes.at(-1) as Node];
    const holder = closest(isElement(first) ? first : (flatParent(first) as Element), (at) => contains(at, last));
    // A slot has no box of its own.
    return (holder && closest(holder, (at) => at.localName !== "slot")) ?? [];
  });
}

export function patternOf(source: string, flags = ""): RegExp {
  try {
    // Without u, \p{L} would be read as the letters "p{L}".
    return new RegExp(source, /\\[pP]\{/.test(source) && !flags.includes("u") ? `${flags}u` : flags);
  } catch (error) {
    throw new Misuse("bad_argument", `/${source}/${flags} is no pattern in this browser: ${error}`);
  }
}

/** Whether the pattern matches the text as it is written, or with plain quotes and spaces. */
export const fits = (pattern: RegExp, text: string): boolean =>
  pattern.test(squeeze(text)) || pattern.test(normalize(text));

/** The text of an element's own text nodes: "Inbox" of <a>Inbox <b>3</b></a>. */
export const ownText = (element: Element): string =>
  [...element.childNodes].map((node) => (node.nodeType === 3 ? node.textContent : "")).join("");

/** The smallest elements whose text the pattern matches, shown or not. */
export function patternHolders(scope: Element, pattern: RegExp): Element[] {
  const found = [scope, ...queryAll(scope, "*")].filter((element) => {
    if (UNDRAWN.has(element.localName)) return false;
    const written = element.localName === "input" ? drawnText(element) : (element.textContent ?? "");
    // The markup of <td>Order 17</td><td>unpaid</td> has no space where a person sees one.
    const spaced = [...element.childNodes]
      .map((child) => (isElement(child) || isText(child) ? child.textContent : ""))
      .join(" ");
    return [written, ownText(element), spaced].some(
      (text) => text.trim() && text.length <= MAX_PATTERN_TEXT && fits(pattern, text),
    );
  });
  const around = ancestorsOf(found.flatMap((element) => flatParent(element) ?? []));
  return found.filter((element) => !around.has(element) || fits(pattern, ownText(element)));
}

/** The elements, and all that lies around them. */
export function ancestorsOf(elements: Element[]): Set<Element> {
  const around = new Set<Element>();
  for (const element of elements)
    for (let at: Element | null = element; at && !around.has(at); at = flatParent(at)) around.add(at);
  return around;
}

// Finds elements by CSS, with two pseudo-classes that no browser has: :has-text() and :visible.

import { surfaceOf } from "../dom/aria";
import { lineOf } from "../dom/text";
import { inPageOrder, queryAll, shadowsIn } from "../dom/tree";
import { look } from "../dom/visible";
import { Misuse } from "../misuse";
import { ancestorsOf, closeness, holders, NO_MATCH, patternHolders, patternOf } from "./words";

type Test = (element: Element) => boolean;

/** One step of a selector, such as the `> td.name:has-text("Ada")` of `tr > td.name:has-text("Ada")`. */
interface Compound {
  combinator: string;
  /** What the browser can test by itself. */
  native: string;
  tests: Test[];
}

const STRING = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/g;
const TOKEN = new RegExp(`${STRING.source}|\\\\.|\\(\\s*/(?:[^/\\\\]|\\\\.)+/[gimsu]*\\s*\\)|:[\\w-]+|[^]`, "g");

/** :contains() is jQuery's name for :has-text(). */
const isExtended = (selector: string): boolean =>
  /(?<!\\):(has-text\(|contains\(|visible(?![\w-]))/.test(selector.replace(STRING, ""));

/** Cuts a selector into tokens, of which all that stands in brackets is one. */
function tokensOf(selector: string): string[] {
  const tokens: string[] = [];
  let depth = 0;
  for (const token of selector.trim().match(TOKEN) ?? []) {
    if (depth > 0) tokens[tokens.length - 1] += token;
    else tokens.push(token);
    if (token === "(" || token === "[") depth++;
    else if (token === ")" || token === "]") depth--;
  }
  if (depth) throw new SyntaxError("a bracket is open");
  return tokens;
}

/** Tests for being in a set of elements that is costly to find, and so is found once for each document. */
function among(find: (root: Element) => Iterable<Element>): Test {
  const sets = new Map<Document, Set<Element>>();
  return (element) => {
    const document = element.ownerDocument;
    if (!sets.has(document)) sets.set(document, new Set(find(document.documentElement)));
    return !!sets.get(document)?.has(element);
  };
}

/** The words must begin a word, as in text=: "Subscribe" is no part of "Unsubscribe". */
function hasText(argument: string): Test {
  const [, source, flags] = /^\/(.+)\/([gimsu]*)$/s.exec(argument) ?? [];
  if (source) {
    const pattern = patternOf(source, flags?.replace("g", ""));
    return among((root) => ancestorsOf(patternHolders(root, pattern).filter(surfaceOf)));
  }
  const words = /^["']/.test(argument) ? argument.slice(1, -1).replace(/\\(.)/g, "$1") : argument;
  if (!words.trim()) throw new SyntaxError(":has-text() has no text");
  const shows: Test = (holder) => closeness(lineOf(holder, { spoken: look(holder).faded }), words, false) < NO_MATCH;
  return among((root) => ancestorsOf(holders(root, words).filter(shows)));
}

/** The test for a pseudo-class that the browser cannot be given, if it is one. */
function testFor(document: Document, pseudo: string, argument: string): Test | undefined {
  if (pseudo === ":has-text" || pseudo === ":contains") return hasText(argument);
  if (!/^:(has|not|is|where)$/.test(pseudo) || !isExtended(argument)) return undefined;
  const inner = parse(document, argument);
  if (pseudo === ":has") return (element) => select(element, inner).length > 0;
  const matches = among((root) => select(root, inner));
  return pseudo === ":not" ? (element) => !matches(element) : matches;
}

/** Gives the compounds of each selector in a list, and throws if one is malformed. */
function parse(document: Document, list: string): Compound[][] {
  let last: Compound = { combinator: " ", native: "", tests: [] };
  const selectors = [[last]];
  const isEmpty = ({ native, tests }: Compound): boolean => !native && !tests.length;
  const tokens = tokensOf(list);
  for (let index = 0; index < tokens.length; index++) {
    const [token = "", next = ""] = tokens.slice(index, index + 2);
    const test = next.startsWith("(") && testFor(document, token, next.slice(1, -1).trim());
    if (test) {
      last.tests.push(test);
      index++;
    } else if (token === ":visible") {
      last.tests.push((element) => !!surfaceOf(element));
    } else if (token === ",") {
      if (isEmpty(last) && last.combinator === " " && selectors.at(-1)?.[1]) selectors.at(-1)?.pop();
      last = { combinator: " ", native: "", tests: [] };
      selectors.push([last]);
    } else if (!/^[\s>+~]$/.test(token)) {
      last.native += token;
    } else if (isEmpty(last)) {
      last.combinator = token.trim() || last.combinator;
    } else {
      last = { combinator: token.trim() || " ", native: "", tests: [] };
      selectors.at(-1)?.push(last);
    }
  }
  for (const compound of selectors.flat()) {
    if (isEmpty(compound)) throw new SyntaxError("a part is empty");
    compound.native ||= "*";
    document.createDocumentFragment().querySelector(compound.native);
  }
  return selectors;
}

function neighbours(from: Element, { combinator, native }: Compound): Element[] {
  if (native === ":scope") return [from];
  if (combinator === " ") return queryAll(from, native);
  const siblings = combinator === ">" ? [] : [...(from.parentNode?.children ?? [])];
  const later = siblings.slice(siblings.indexOf(from) + 1);
  const near = combinator === ">" ? [...from.children] : combinator === "+" ? later.slice(0, 1) : later;
  return near.filter((element) => element.matches(native));
}

function select(scope: Element, selectors: Compound[][]): Element[] {
  const step = (found: Element[], compound: Compound): Element[] =>
    [...new Set(found.flatMap((from) => neighbours(from, compound)))].filter((element) =>
      compound.tests.every((test) => test(element)),
    );
  return [...new Set(selectors.flatMap((compounds) => compounds.reduce(step, [scope])))];
}

/** Finds what matches inside each of `scopes`. */
export function byCss(scopes: Element[], selector: string): Element[] {
  if (!scopes[0] || !isExtended(selector)) return [...new Set(scopes.flatMap((scope) => byPlainCss(scope, selector)))];
  const selectors = parse(scopes[0].ownerDocument, selector);
  return [...new Set(scopes.flatMap((scope) => inPageOrder(scope, select(scope, selectors))))];
}

function byPlainCss(scope: Element, selector: string): Element[] {
  const found = queryAll(scope, selector);
  if (found.length || /[,>+~("']/.test(selector) || !shadowsIn(scope).length) return found;
  // "my-app button" may mean a button in my-app's shadow root.
  return select(scope, parse(scope.ownerDocument, selector));
}

export function validateCss(document: Document, selector: string): void {
  try {
    if (isExtended(selector)) parse(document, selector);
    else document.createDocumentFragment().querySelector(selector);
  } catch (error) {
    if (error instanceof Misuse) throw error;
    throw new Misuse("bad_argument", `${JSON.stringify(selector)} is not valid CSS; ${BY_WORDS}`);
  }
  // "Sign in" is valid CSS, for an <in> inside a <Sign>. As a check's target it would always be absent.
  const words = /^[\p{L}\d ]+$/u.test(selector) ? selector.split(/ +/) : [];
  const unknown = words.filter((word) => !isTag(document, word));
  if (unknown.length > 1 || unknown.some((word) => !/^[a-z\d]+$/.test(word) || ROLES.test(word)))
    throw new Misuse(
      "bad_argument",
      `${JSON.stringify(selector)} is read as CSS, and there is no <${unknown[0]}>; ${BY_WORDS}`,
    );
}

const BY_WORDS = "to find an element by its words, use text=, label= or role=";
/** A page may have elements of its own, such as <modal>, so only these of the small words are taken for mistakes. */
const ROLES = /^(textbox|searchbox|combobox|listbox|checkbox|radio|heading|listitem|row|cell|slider)$/;

function isTag(document: Document, name: string): boolean {
  const kindIn = (namespace: string): string =>
    Object.prototype.toString.call(document.createElementNS(`http://www.w3.org/${namespace}`, name));
  const html = Object.prototype.toString.call(document.createElement(name));
  return (
    html !== "[object HTMLUnknownElement]" ||
    kindIn("2000/svg") !== "[object SVGElement]" ||
    queryAll(document.documentElement, name).length > 0
  );
}

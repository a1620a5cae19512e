// Finds text on the page. The walk reads no styles; only places that hold the
// rarest word of the text are looked at closely, so a long page stays cheap.
import { eachChild, flatParent, isElement, isFrame, isText, squeeze } from "./dom";
import { isLong, nodesNear, startsOfRarest } from "./lists";
import { drawnText, isEditor } from "./text";
import { isExcluded, isLegible, look, REPLACED, styleOf, UNDRAWN } from "./visible";

/** Stands between the texts of two boxes: a word ends there, or goes on in the next. */
const GAP = "\u0001";
const BLANK = `[\\s${GAP}\\u00ad\\u200b\\u200e\\u200f\\u2060\\ufeff]`;
const JOINT = `[${GAP}\\u00ad\\u200b]?`;
const LATIN = /^[\p{Script=Latin}\d]/u;
const LIST_MARGIN = 200;
const MAX_NEIGHBOURS = 300;

export interface SearchOptions {
  /** For finding a target: any case, inside words too, and transparent text counts. */
  loose?: boolean;
  limit?: number;
}

export interface Search {
  /** The text nodes, or button-like elements, of each occurrence. */
  matches: Node[][];
  /** The visible frames that have an agent of their own. */
  foreign: Element[];
  /** The closest miss, when there is no match. */
  near: string;
}

const escapeChar = (char: string): string => char.replace(/[\\^$.*+?()[\]{}|/]/, "\\$&");
const isLatin = (char: string): boolean => LATIN.test(char);
const isDigit = (char: string): boolean => char >= "0" && char <= "9";

/** Spacing does not count, except that it never joins or splits numbers, or splits a word. */
function patternFor(needle: string): string {
  let source = "";
  let last = "";
  let spaced = false;
  for (const char of needle) {
    if (char === " ") {
      spaced = true;
      continue;
    }
    if (isDigit(last) && isDigit(char)) source += spaced ? `${BLANK}+` : "";
    else if (last) source += !spaced && isLatin(last) && isLatin(char) ? JOINT : `${BLANK}*`;
    source += escapeChar(char);
    last = char;
    spaced = false;
  }
  return source;
}

/** Whether the match stands alone, and not inside a longer Latin word or number. */
function isWhole(line: string, start: number, end: number): boolean {
  const runsOn = (inner: string, next: string, beyond: string): boolean =>
    isLatin(inner) && (isLatin(next) || (isDigit(inner) && /^[.,\u00a0\u202f]$/.test(next) && isDigit(beyond)));
  const at = (index: number): string => line[index] ?? "";
  return !runsOn(at(start), at(start - 1), at(start - 2)) && !runsOn(at(end - 1), at(end), at(end + 1));
}

interface Needle {
  words: RegExp[];
  exact: RegExp;
  loose: RegExp;
  length: number;
}

const needles = new Map<string, Needle>();

function compile(text: string): Needle {
  let needle = needles.get(text);
  if (!needle) {
    const tidy = squeeze(text).normalize();
    const words = tidy.split(/[^\p{L}\p{N}\p{M}]+/u).filter(Boolean);
    const longest = (words.length ? words : [tidy]).sort((a, b) => b.length - a.length).slice(0, 4);
    // Matches consume nothing, so that "Delete" before "Deleted" cannot swallow its "D".
    const ahead = (source: string, flags: string): RegExp => new RegExp(`(?=(${source}))`, flags);
    needle = {
      words: longest.map((word) => ahead(patternFor(word), "gi")),
      exact: ahead(patternFor(tidy), "g"),
      loose: ahead(patternFor(tidy), "gi"),
      length: tidy.length,
    };
    if (needles.size > 40) needles.clear();
    needles.set(text, needle);
  }
  return needle;
}

/** Every piece of text under a root, whether it is seen or not. */
class Pieces {
  readonly nodes: Node[] = [];
  readonly texts: string[] = [];
  readonly foreign: Element[] = [];

  constructor(
    private readonly needle: Needle,
    private readonly enterFrames: boolean,
  ) {}

  readonly add = (node: Node): void => {
    if (isText(node)) {
      this.push(node, node.data);
      return;
    }
    if (!isElement(node) || isExcluded(node)) return;
    const tag = node.localName;
    if (tag === "br" || REPLACED.has(tag)) {
      this.push(node, ` ${drawnText(node)} `);
    } else if (isFrame(node)) {
      if (!this.enterFrames) return;
      if (node.contentDocument) eachChild(node, this.add);
      else if (look(node).seen) this.foreign.push(node);
    } else if (isLong(node) && tag !== "slot") {
      // Markup's indentation counts towards the distance, so the reach is generous.
      for (const child of nodesNear(node, this.needle.words, this.needle.length + LIST_MARGIN)) this.add(child);
    } else if (!UNDRAWN.has(tag)) {
      eachChild(node, this.add);
    }
  };

  private push(node: Node, text: string): void {
    this.nodes.push(node);
    this.texts.push(/[\u0300-\u036f\u3099\u309a]/.test(text) ? text.normalize() : text);
  }

  /** The indexes of the pieces in which the rarest word begins. */
  candidates(): number[] {
    const found = new Set<number>();
    let index = -1;
    let end = 0;
    for (const start of startsOfRarest(this.texts.join(""), this.needle.words)) {
      while (end <= start) end += this.texts[++index]?.length ?? Infinity;
      found.add(index);
    }
    return [...found];
  }
}

interface Span {
  index: number;
  parent: Element;
  start: number;
  end: number;
}

function transformed(text: string, parent: Element): string {
  const kind = styleOf(parent).textTransform;
  if (kind === "uppercase") return text.toUpperCase();
  if (kind === "lowercase") return text.toLowerCase();
  return kind === "capitalize" ? text.replace(/(?<![\p{L}'’])\p{L}/gu, (letter) => letter.toUpperCase()) : text;
}

/** Finds the occurrences of `text` that a person could read inside `root`. */
export function search(root: Element, text: string, { loose = false, limit = Infinity }: SearchOptions = {}): Search {
  const needle = compile(text);
  const pieces = new Pieces(needle, !loose);
  pieces.add(root);
  const { nodes, texts } = pieces;
  const editors = loose || isEditor(root);
  const shownIn = (index: number): Element | null => {
    const node = nodes[index] as Node;
    const parent = isElement(node) ? node : flatParent(node);
    if (!parent) return null;
    const { seen, present, shut } = look(parent);
    const slotted = !parent.shadowRoot || node.parentNode !== parent;
    return (loose ? present : seen) && !shut && slotted && (editors || !isEditor(parent)) ? parent : null;
  };
  const neighbours = (from: number, step: number): number[] => {
    const found: number[] = [];
    let length = 0;
    for (
      let at = from + step;
      nodes[at] && length <= needle.length + 2 && Math.abs(at - from) < MAX_NEIGHBOURS;
      at += step
    ) {
      if (!shownIn(at)) continue;
      found.push(at);
      length += texts[at]?.trim().length ?? 0;
    }
    return found;
  };
  const spell = (indexes: number[], styled: boolean): { line: string; spans: Span[] } => {
    let line = "";
    const spans: Span[] = [];
    for (const index of indexes) {
      const parent = shownIn(index) as Element;
      const last = spans.at(-1);
      if (last && look(last.parent).box !== look(parent).box) line += GAP;
      const start = line.length;
      line += styled ? transformed(texts[index] ?? "", parent) : texts[index];
      spans.push({ index, parent, start, end: line.length });
    }
    return { line, spans };
  };

  const found = new Map<string, Node[]>();
  let near = "";
  for (const candidate of pieces.candidates()) {
    if (found.size >= limit) break;
    if (!shownIn(candidate)) continue;
    const indexes = [...neighbours(candidate, -1).reverse(), candidate, ...neighbours(candidate, 1)];
    const source = spell(indexes, false);
    if (source.line.search(needle.loose) < 0) continue;
    near ||= squeeze(texts[candidate] ?? "");
    for (const { line, spans } of loose ? [source] : [source, spell(indexes, true)]) {
      for (const match of line.matchAll(loose ? needle.loose : needle.exact)) {
        const end = match.index + (match[1]?.length ?? 0);
        if (!loose && !isWhole(line, match.index, end)) continue;
        const parts = spans.filter((span) => span.start < end && span.end > match.index && texts[span.index]?.trim());
        const first = parts[0];
        if (!first || !parts.some((part) => part.index === candidate)) continue;
        if (!loose && !parts.every((part) => isLegible(nodes[part.index] as Node, part.parent))) continue;
        found.set(
          `${first.index}:${match.index - first.start}`,
          parts.map((part) => nodes[part.index] as Node),
        );
      }
    }
  }
  return { matches: [...found.values()], foreign: pieces.foreign, near: found.size ? "" : near };
}

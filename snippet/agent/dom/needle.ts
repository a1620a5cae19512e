// A text to look for, and the rules by which a page's text, once respelt, matches it.
import { inWord, normalize } from "./spelling";

/** Stands between the texts of two boxes: a word ends there, or goes on in the next. */
export const GAP = "\u0001";
const BLANK = `[\\s${GAP}]`;
const BLANKS = new RegExp(BLANK, "g");
const MAX_COMPILED = 40;

const escapeChar = (char: string): string => char.replace(/[\\^$.*+?()[\]{}|/]/, "\\$&");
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
    else if (last) source += !spaced && inWord(last) && inWord(char) ? `${GAP}?` : `${BLANK}*`;
    source += escapeChar(char);
    last = char;
    spaced = false;
  }
  return source;
}

/** Matches consume nothing, so that "Delete" before "Deleted" cannot swallow its "D". */
const ahead = (text: string, flags: string): RegExp => new RegExp(`(?=(${patternFor(text)}))`, flags);

/** Where `part` begins in `text`, up to one more time than `most`. */
function startsOf(text: string, part: string, most = Infinity): number[] {
  const starts: number[] = [];
  for (let at = part ? text.indexOf(part) : -1; at >= 0 && starts.push(at) <= most; ) at = text.indexOf(part, at + 1);
  return starts;
}

/** One word of a needle. Compiling a pattern costs more than a small page's search, so it is put off. */
export interface Word {
  /** Set where the word can be found by plain comparison. */
  lower: string | null;
  text: string;
  pattern?: RegExp;
}

const compiled = new Map<string, Needle>();

export class Needle {
  readonly words: Word[];
  private readonly patterns = new Map<string, RegExp>();

  private constructor(readonly text: string) {
    const words = text.split(/[^\p{L}\p{N}\p{M}]+/u).filter(Boolean);
    const longest = (words.length ? words : [text]).sort((a, b) => b.length - a.length).slice(0, 4);
    this.words = longest.map((word) => ({ text: word, lower: /^\w+$/.test(word) ? word.toLowerCase() : null }));
  }

  static of(text: string): Needle {
    const needle = compiled.get(text) ?? new Needle(normalize(text));
    if (compiled.size > MAX_COMPILED) compiled.clear();
    compiled.set(text, needle);
    return needle;
  }

  /** The start and the end of each match in `line`. */
  matches(line: string, anyCase: boolean): [start: number, end: number][] {
    const { text } = this;
    if (!text) return [];
    if (!anyCase) {
      // No pattern is needed where every match is spaced just as the needle is.
      const exact = startsOf(line, text);
      if (exact.length === startsOf(line.replace(BLANKS, ""), text.replace(BLANKS, "")).length)
        return exact.map((start) => [start, start + text.length]);
    }
    const flags = anyCase ? "gi" : "g";
    const pattern = this.patterns.get(flags) ?? ahead(text, flags);
    this.patterns.set(flags, pattern);
    return [...line.matchAll(pattern)].map((match) => [match.index, match.index + (match[1]?.length ?? 0)]);
  }
}

export class Haystack {
  /** Null if lowering moves its characters. */
  private readonly lower: string | null;

  constructor(readonly text: string) {
    this.lower = text.includes("\u0130") ? null : text.toLowerCase();
  }

  /** Where the word with the fewest occurrences begins, in any case. */
  startsOfRarest(words: Word[]): number[] {
    let rarest: number[] | null = null;
    for (const word of words) {
      const starts = this.starts(word, rarest?.length ?? Infinity);
      if (!rarest || starts.length < rarest.length) rarest = starts;
      if (!rarest.length) break;
    }
    return rarest ?? [];
  }

  private starts(word: Word, most: number): number[] {
    const { lower } = this;
    if (lower !== null && word.lower !== null) return startsOf(lower, word.lower, most);
    const starts: number[] = [];
    word.pattern ??= ahead(word.text, "gi");
    for (const match of this.text.matchAll(word.pattern)) if (starts.push(match.index) > most) break;
    return starts;
  }
}

// When two texts are spelt alike, and where a word ends. verify/spelling.go has the tables, and the same rules.
import { SPELLING } from "../wire.gen";
import { squeeze } from "./tree";

const PLAIN = new Map<string, string>(Object.entries(SPELLING.plain));
const FANCY = new RegExp(`[${SPELLING.invisible}${[...PLAIN.keys()].join("")}]`, "g");
const UNSPACED = SPELLING.unspaced.map((script) => `\\p{Script=${script}}`).join("");
const IN_WORD = new RegExp(`^(?:\\p{Nd}|(?![${UNSPACED}])[\\p{L}\\p{M}])`, "u");
const OPPOSED = new RegExp(`^[${SPELLING.opposing}]\\p{Script=Hangul}`, "u");
const INSIDE_NUMBER = /^\d[.,\u00a0\u202f]\d/;

/** `normalize` for a piece of a longer text: its spacing stays as it is. */
export const respell = (text: string): string =>
  /[\u00ad-\uffff]/.test(text) ? text.replace(FANCY, (char) => PLAIN.get(char) ?? "").normalize() : text;

/** The form in which texts that read the same are equal. It is for comparing only, never for a reply. */
export const normalize = (text: string): string => squeeze(respell(text));

/** Whether the first character is a digit, or a letter of a script that puts spaces between words. */
export const inWord = (text: string): boolean => (text < "\x80" ? /^[a-z\d]/i : IN_WORD).test(text);

/** Whether one word or number runs across the place just before `line[at]`. */
function runsOn(line: string, at: number): boolean {
  if (at <= 0 || at >= line.length) return false;
  const left = [...line.slice(Math.max(0, at - 2), at)].at(-1) ?? "";
  return (
    (inWord(left) && inWord(line.slice(at, at + 2))) ||
    INSIDE_NUMBER.test(line.slice(at - 1, at + 2)) ||
    (at > 1 && INSIDE_NUMBER.test(line.slice(at - 2, at + 1)))
  );
}

export const beginsWord = (line: string, start: number): boolean =>
  !runsOn(line, start) && !(start > 0 && OPPOSED.test(line.slice(start - 1, start + 1)));

export const endsWord = (line: string, end: number): boolean => !runsOn(line, end);

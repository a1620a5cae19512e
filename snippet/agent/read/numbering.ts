// The letters and Roman numerals of a list. A text may refer to "item (b)", and Markdown numbers only with digits.

import { styleOf } from "../dom/visible";

const ROMAN = Object.entries({
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
});
/** Beyond this a browser writes digits. */
const MAX_ROMAN = 3999;

function roman(n: number): string {
  const [numeral, worth] = ROMAN.find(([, value]) => value <= n) ?? [];
  return worth ? numeral + roman(n - worth) : "";
}

const letters = (n: number): string =>
  n > 0 ? letters(Math.floor((n - 1) / 26)) + String.fromCharCode(97 + ((n - 1) % 26)) : "";

/** What the `n`th item is marked with, such as "b" or "IV", or "" if that is a number or a bullet. */
export function letteringOf(item: Element, n: number): string {
  const [, size, system] = /^(lower|upper)-(alpha|latin|roman)$/.exec(styleOf(item).listStyleType) ?? [];
  const text = !system ? "" : system !== "roman" ? letters(n) : n <= MAX_ROMAN ? roman(n) : "";
  return size === "upper" ? text.toUpperCase() : text;
}

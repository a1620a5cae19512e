// The values of password fields, which no message may show.
import { DROPPED, type Fields, MASKED } from "../wire.gen";
import { attr, is, knownRoots, stringify } from "./tree";

/** A shorter value would match too much else. */
const SHORTEST = 4;

/** Once a password field, always one: a "show password" button sets type=text, and the value is as secret as before. */
const passwords = new WeakSet<Element>();

export function isPassword(element: Element): boolean {
  if (!is(element, "input")) return false;
  if (element.type === "password" || /password$/.test(attr(element, "autocomplete"))) passwords.add(element);
  return passwords.has(element);
}

/** The fields that a secret was typed into. With <input maxlength=6>, the server would not know the value for one. */
const given = new WeakSet<Element>();

export function noteSecretIn(field: Element, secret: boolean): void {
  if (secret && (is(field, "input") || is(field, "textarea"))) given.add(field);
  else given.delete(field);
}

export const holdsSecret = (element: Element): boolean => given.has(element);

export const hasSecretValue = (element: Element): boolean =>
  isPassword(element) || (is(element, "input") && element.type === "hidden");

/** What the page's password fields hold now. */
export function passwordsIn(document: Document): string[] {
  const values: string[] = [];
  for (const root of [document, ...knownRoots()]) {
    const inputs =
      root.nodeType === 9 ? (root as Document).getElementsByTagName("input") : root.querySelectorAll("input");
    for (const input of inputs) if (isPassword(input) && input.value.length >= SHORTEST) values.push(input.value);
  }
  return values;
}

/** The names of the inputs that a person cannot read. */
export function unseenFields(document: Document): Fields {
  const inputs = [...document.querySelectorAll("input[name]")];
  const names = (some: Element[]): string[] => [...new Set(some.map((input) => attr(input, "name")))].slice(0, 500);
  return {
    hidden: names(inputs.filter((input) => attr(input, "type").toLowerCase() === "hidden")),
    passwords: names(inputs.filter(isPassword)),
  };
}

/** Masks each value: whole, escaped for JSON or a URL, or cut short by `clip` or at the "?" of an address. */
export function scrub(text: string, values: string[]): string {
  for (const value of values) {
    const encoded = encodeURIComponent(value.replace(/\p{Surrogate}/gu, "\ufffd"));
    for (const spelling of [value, JSON.stringify(value).slice(1, -1), encoded]) {
      text = text.replaceAll(spelling, MASKED);
      for (const mark of ["…", DROPPED].filter((cut) => text.includes(cut))) {
        for (let end = spelling.length - 1; end >= SHORTEST; end--)
          text = text.replaceAll(spelling.slice(0, end) + mark, MASKED + mark);
      }
    }
  }
  return text;
}

/**
 * Scrubs a response body so that JSON stays JSON: with the password "1234", {"id":1234,"ok":false}
 * would otherwise no longer parse, and its error would go unseen. For the same reason the outermost
 * keys, which are never shown, stay as they are, in case the password is "error".
 */
export function scrubBody(body: string, values: string[]): string {
  const clean = (value: unknown, outermost: boolean): unknown => {
    if (typeof value === "string") return scrub(value, values);
    if (typeof value === "number") return scrub(`${value}`, values) === `${value}` ? value : MASKED;
    if (Array.isArray(value)) return value.map((item) => clean(item, outermost));
    if (!value || typeof value !== "object") return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [outermost ? key : scrub(key, values), clean(item, false)]),
    );
  };
  try {
    return stringify(clean(JSON.parse(body), true));
  } catch {
    return scrub(body, values);
  }
}

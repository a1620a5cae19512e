// Some servers issue a new anti-forgery token with each page, and from then on refuse the old one.
// Loading a copy would then break the tab's form, so the tab is given the tokens that the copy got.

import { attr } from "../dom/tree";
import type { Token } from "../wire.gen";

const TOKEN_NAME = /csrf|xsrf|authenticity_token|^_token$|verification_?token|anti_?forgery/i;
const MAX_TOKENS = 200;

interface Holder {
  element: Element;
  attribute: "value" | "content";
  /** Equal only for the same field of the same form, since a token may be good for one form and one record alone. */
  key: string;
}

function holdersIn(document: Document, url: string): Holder[] {
  const isToken = (element: Element): boolean => TOKEN_NAME.test(attr(element, "name"));
  const found = [...document.querySelectorAll("meta[name],input[type=hidden]")].filter(isToken).slice(0, MAX_TOKENS);
  return found.map((element): Holder => {
    const name = attr(element, "name");
    if (element.localName === "meta") return { element, attribute: "content", key: name };
    const form = element.closest("form");
    const others = [...(form?.querySelectorAll("input[type=hidden][name]") ?? [])].filter((field) => !isToken(field));
    const fields = others.map((field) => `${attr(field, "name")}=${attr(field, "value").slice(0, 40)}`);
    const action = form?.getAttribute("action") || url.split("#")[0];
    return { element, attribute: "value", key: [name, action, ...fields].join(" ").slice(0, 1000) };
  });
}

export const tokensIn = (document: Document, url: string): Token[] =>
  holdersIn(document, url).map(({ element, attribute, key }) => ({ key, value: attr(element, attribute) }));

export function cookiesOf(document: Document): Map<string, string> {
  try {
    const pairs = document.cookie.split("; ").map((pair) => /^([^=]*)=(.*)/.exec(pair) ?? []);
    return new Map(pairs.map(([, name = "", value = ""]) => [name, value]));
  } catch {
    return new Map(); // The browser is set to block site data.
  }
}

/** Replaces each token of the tab that a copy was given anew: in the same place, or in a cookie that held it. */
export function renewTokens(document: Document, fresh: Token[], cookiesBefore: Map<string, string>): void {
  const holders = holdersIn(document, document.URL);
  const successors = new Map<string, string>();
  for (const [name, value] of cookiesOf(document)) successors.set(cookiesBefore.get(name) ?? "", value);
  for (const { element, attribute, key } of holders) {
    const values = new Set(fresh.filter((token) => token.key === key).map(({ value }) => value));
    if (values.size === 1) successors.set(attr(element, attribute), [...values][0] as string);
  }
  for (const { element, attribute } of holders) {
    const old = attr(element, attribute);
    const next = successors.get(old);
    if (old && next && next !== old) element.setAttribute(attribute, next);
  }
}

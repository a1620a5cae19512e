// Parameters, addresses and patterns of words.
import { dirname, resolve } from "node:path";
import type { FrameLocator, Locator, Page } from "@playwright/test";
import { test } from "@playwright/test";

declare const SITE: string;

/** Where a locator looks. */
export type Scope = Page | Locator | FrameLocator;

/** A parameter's value. An empty variable counts as unset, as a secret that CI lacks is. */
export function param(name: string, fallback?: string): string {
  const value = process.env[`TABPROOF_PARAM_${name}`] || fallback;
  if (value === undefined) throw new Error(`The parameter ${name} is missing; set TABPROOF_PARAM_${name}.`);
  return value;
}

/** The URL of a page of the site. A baseURL's own path goes before `path`, unless that has it already. */
export function address(path: string): string {
  const baseURL = process.env.TABPROOF_BASE_URL || test.info().project.use.baseURL || SITE;
  const rest = SITE && `${path}/`.startsWith(`${SITE}/`) ? path.slice(SITE.length) || "/" : path;
  if (/^\w+:/.test(rest)) return rest;
  if (!baseURL) throw new Error("The flow names no site; set baseURL in the config, or TABPROOF_BASE_URL.");
  const prefix = new URL(baseURL).pathname.replace(/\/$/, "");
  return new URL(rest.startsWith("/") && !`${rest}/`.startsWith(`${prefix}/`) ? prefix + rest : rest, baseURL).href;
}

/** Opens a page, unless the tab is there already, or below it. The home page has nothing below it. */
export async function startAt(page: Page, url: string): Promise<void> {
  const here = `${page.url().replace(/[?#].*/, "")}/`;
  if (here !== `${url}/` && !(url !== address("/") && here.startsWith(url.replace(/\/?$/, "/")))) await page.goto(url);
}

/** A path that is relative to this file. */
export function nearby(path: string): string {
  return resolve(dirname(test.info().file), path);
}

/** Text as a part of a pattern. Quotes go by their codes, since they would end a selector. */
export function escapeRegExp(text: string): string {
  return text
    .replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")
    .replace(/["'`>]/g, (mark) => `\\x${mark.charCodeAt(0).toString(16)}`);
}

/** Text as a part of a string in CSS. */
export function escapeCSS(text: string): string {
  return text.replace(/["'\\]/g, "\\$&");
}

/** Text with straight quotes, single spaces and no invisible characters. */
export function plain(text: string): string {
  return text
    .normalize("NFC")
    .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
    .replace(/[‘’‚‛ʼ]/g, "'")
    .replace(/[“”„‟]/g, '"')
    .replace(/[\u2010\u2011]/g, "-")
    .replace(/…/g, "...")
    .replace(/\s+/g, " ")
    .trim();
}

/** The source of a pattern for the text, with any spacing and with straight or curly quotes. */
export function spelling(text: string): string {
  const forms: Record<string, string> = { " ": "\\s*", "'": "[\\x27‘’]", '"': "[\\x22“”„]", "...": "(?:\\.{3}|…)" };
  return plain(text).replace(/\.{3}|./gu, (piece) => forms[piece] ?? escapeRegExp(piece));
}

/** Matches whole words and numbers: "paid" is not in "unpaid", nor is "Order 1" in "Order 17". */
export function words(text: string, flags = "", lastMayGoOn = false): RegExp {
  const bare = plain(text);
  if (!bare) throw new Error("The text to look for is empty.");
  const before = /^\d/.test(bare) ? "(?<![\\p{LC}\\d]|\\d[.,])" : /^\p{LC}/u.test(bare) ? "(?<![\\p{LC}\\d])" : "";
  const letterEnds = /\p{LC}$/u.test(bare) && !lastMayGoOn;
  const after = /\d$/.test(bare) ? "(?!\\p{LC}|[.,]?\\d)" : letterEnds ? "(?![\\p{LC}\\d])" : "";
  return new RegExp(before + spelling(text) + after, `u${flags}`);
}

/** Matches a URL that has this part: /orders/1 is not in /orders/17. The query counts only if the part has ? or =. */
export function urlWith(part: string): RegExp {
  const encoded = part.replace(/[^!-~]/gu, encodeURIComponent);
  const spellings = [...new Set([part, encoded])].map(escapeRegExp).join("|");
  const before = /^[\p{L}\d]/u.test(part) ? "(?<![\\w-])" : "";
  const after = /[\p{L}\d]$/u.test(part) ? "(?![\\w-])" : "";
  return new RegExp(`${/[?=]/.test(part) ? "" : "(?<!\\?[^#]*)"}${before}(?:${spellings})${after}`);
}

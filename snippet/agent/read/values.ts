// browser_read: one value, a page of it at a time.

import { nameOf } from "../dom/aria";
import { hasSecretValue, holdsSecret, passwordsIn, scrub } from "../dom/secrets";
import { textOf } from "../dom/text";
import { attr, clip, is, isElement, isText, queryAll, shadowOf, stringify, type Win } from "../dom/tree";
import { isExcluded, look, pass } from "../dom/visible";
import { durableTargets } from "../find/durable";
import { inside, type Page } from "../find/target";
import { Misuse } from "../misuse";
import { type Link, MASKED, type ReadParams, type ReadResult } from "../wire.gen";
import { shortUrls } from "./address";
import { MAX_TEXT, pageOfList, pageOfText, pageOfTexts } from "./paging";
import { scriptOf } from "./probes";
import { isReading, locate, readProbe } from "./read";
import { readContent, readMarkdown, readTable } from "./research";
import { plain } from "./script";

const URL_ATTRIBUTES = /^(href|src|action|formaction|poster|srcset|data|ping)$/;
const VOID = /^(area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr)$/;

function htmlOf(root: Element, fullUrls: boolean): string {
  const escaped = (text: string): string => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  let html = "";
  const visit = (node: Node): void => {
    if (isText(node)) html += escaped(node.data);
    if (!isElement(node) || isExcluded(node) || /^(script|style|noscript)$/.test(node.localName)) return;
    html += `<${node.localName}`;
    for (const name of node.getAttributeNames()) {
      const token = is(node, "meta") && name === "content" && /token|csrf/i.test(attr(node, "name"));
      const secret = name === "value" && (hasSecretValue(node) || holdsSecret(node));
      if (name.startsWith("on") || name === "srcdoc" || token || secret) continue;
      const value = attr(node, name).replace(/^(javascript:|data:[^,]*,).*/is, "$1…");
      html += ` ${name}="${escaped(URL_ATTRIBUTES.test(name) ? shortUrls(value, fullUrls) : value).replaceAll('"', "&quot;")}"`;
    }
    html += ">";
    const shadow = shadowOf(node);
    if (shadow) {
      html += `<template shadowrootmode="${shadow.mode}">`;
      shadow.childNodes.forEach(visit);
      html += "</template>";
    }
    for (let child = node.firstChild; child; child = child.nextSibling) visit(child);
    if (!VOID.test(node.localName)) html += `</${node.localName}>`;
  };
  visit(root);
  return html;
}

function readPage(page: Page, params: ReadParams): ReadResult {
  const { read, arg = "" } = params;
  const text = (whole: string): ReadResult => pageOfText(scrub(whole, passwordsIn(page.document)), params);
  if (!/^(text|texts|content|markdown|table|html|links|target)$/.test(read)) {
    const { into, problem, missing, secret, value = "", count = 0 } = readProbe(page, params, null);
    if (into) return { into };
    if (problem) throw new Misuse(count > 1 ? "multiple_matches" : "bad_argument", problem);
    if (read === "count") return { data: count };
    if (missing && read === "attr" && count) return { data: null };
    if (missing) throw new Misuse("not_found", "nothing matches of; take a snapshot to see what is there");
    if (secret) return { data: value && MASKED };
    if (/^(visible|enabled|checked|focused)$/.test(read) && value !== "mixed") return { data: value === "true" };
    return text(read === "url" || URL_ATTRIBUTES.test(arg) ? shortUrls(value, params.full_urls) : value);
  }
  const found = locate(page, params, null);
  if (isReading(found)) return { into: found.into };
  if (read === "texts") return pageOfTexts(found.seen, params, (element) => textOf(element, { limit: 2000 }));
  const elements = found.seen.length ? found.seen : found.all;
  const [element] = elements;
  if (!element) throw new Misuse("not_found", "nothing matches of; take a snapshot to see what is there");
  if (elements.length > 1 && read !== "links") {
    throw new Misuse("multiple_matches", `${elements.length} elements match of; add ">> nth=0", or read texts`);
  }
  if (read === "target") return { data: durableTargets(page, element, 1)[0] };
  const root = inside(element)[0];
  if (!root) return { into: [{ handle: page.handles.of(element), of: [] }] };
  if (read === "html") return text(htmlOf(root, params.full_urls));
  if (read === "content") return readContent(page, root, params);
  if (read === "markdown") return readMarkdown(page, root, params);
  if (read === "table") return readTable(page, root, params);
  if (read === "text" && holdsSecret(root)) return { data: (root as HTMLInputElement).value && MASKED };
  if (read === "text")
    return text(is(root, "input") || is(root, "textarea") ? (readProbe(page, params, null).value ?? "") : textOf(root));
  const anchors = elements
    .flatMap(inside)
    .flatMap((scope) => (scope.matches("a[href]") ? [scope] : queryAll(scope, "a[href]")));
  const shown = anchors.filter((link) => look(link).seen);
  const { items, next_offset } = pageOfList(shown, params, (link): Link => {
    const address = String((link as HTMLAnchorElement).href).replace(/^javascript:.*/is, "javascript:");
    return {
      line: { role: "link", name: clip(nameOf(link), 120), ref: page.handles.of(link) },
      address: clip(address, 500),
    };
  });
  return { links: items, next_offset };
}

/** `aside` runs page code so that nothing is blamed for it. */
export async function readValue(
  win: Win,
  page: Page,
  params: ReadParams,
  aside: <T>(work: () => T) => T,
): Promise<ReadResult> {
  const script = scriptOf(win, page, params);
  if (!script) return pass(() => readPage(page, params));
  const found = params.of ? pass(() => locate(page, params, null)) : null;
  if (found && isReading(found)) return { into: found.into };
  let value: unknown;
  try {
    value = plain(await aside(() => script(found?.seen[0] ?? found?.all[0])));
  } catch (error) {
    throw new Misuse("read_failed", `${params.read}: failed: ${error}`);
  }
  const passwords = passwordsIn(page.document);
  if (typeof value === "string") return pageOfText(scrub(value, passwords), params);
  const json = stringify(value);
  const safe = scrub(json, passwords);
  return safe === json && json.length <= MAX_TEXT ? { data: value } : pageOfText(safe, params);
}

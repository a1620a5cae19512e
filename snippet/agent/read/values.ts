// browser_read: one value, a page of it at a time.

import { nameOf } from "../dom/aria";
import { hasSecretValue, holdsSecret, passwordsIn, scrub } from "../dom/secrets";
import { textOf } from "../dom/text";
import type { Win } from "../dom/tree";
import { attr, clip, is, isElement, isText, queryAll, stringify } from "../dom/tree";
import { isExcluded, look, pass } from "../dom/visible";
import { durableTargets } from "../find/durable";
import { inside, type Page } from "../find/target";
import { Misuse } from "../misuse";
import { DROPPED, type Link, MASKED, type ReadParams, type ReadResult } from "../wire.gen";
import { scriptOf } from "./probes";
import { isReading, locate, readProbe } from "./read";
import { plain } from "./script";

const MAX_TEXT = 20_000;
const MAX_ITEMS = 200;
/** How much of the text or the list around a page goes with it, for the server to find a secret that the page's edge cuts. */
const MARGIN = 2048;
const MARGIN_ITEMS = 24;
const URL_ATTRIBUTES = /^(href|src|action|formaction|poster|srcset|data|ping)$/;
const VOID = /^(area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr)$/;

/** Drops credentials and, unless `full`, queries and tokens, from a URL or a list of them. */
function shortUrls(urls: string, full: boolean): string {
  const anonymous = urls.replace(/(^|[\s,])((?:\w+:)?\/\/)[^/?#\s]*@/g, `$1$2${DROPPED}`);
  return full ? anonymous : anonymous.replace(/\?[^#\s]*/g, DROPPED).replace(/#(?!!?\/)\S*=\S*/g, DROPPED);
}

/** Cuts at a break between words where there is one, so that the pages read well and join exactly. */
function pageOfText(text: string, { offset, limit }: ReadParams): ReadResult {
  const size = Math.min(limit || MAX_TEXT, MAX_TEXT);
  let end = offset + size;
  const before = text.slice(Math.max(0, offset - MARGIN), offset);
  if (end >= text.length) return { data: text.slice(offset), before };
  const space = Math.max(text.lastIndexOf("\n", end - 1), -1) + 1;
  const word = Math.max(text.lastIndexOf(" ", end - 1), text.lastIndexOf(">", end - 1)) + 1;
  end = [space, word].find((cut) => cut > offset + size * 0.8) ?? end;
  if (/[\ud800-\udbff]/.test(text[end - 1] ?? "")) end += end - 1 > offset ? -1 : 1;
  return { data: text.slice(offset, end), next_offset: end, before, after: text.slice(end, end + MARGIN) };
}

function pageOfList<T, V>(
  all: T[],
  { offset, limit }: ReadParams,
  show: (item: T) => V,
): { items: V[]; next_offset?: number } {
  const items: V[] = [];
  let size = 0;
  for (const item of all.slice(offset, offset + Math.min(limit || MAX_ITEMS, MAX_ITEMS))) {
    const shown = show(item);
    size += JSON.stringify(shown).length;
    if (size > MAX_TEXT && items.length) break;
    items.push(shown);
  }
  return { items, next_offset: offset + items.length < all.length ? offset + items.length : undefined };
}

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
    if (node.shadowRoot) {
      html += '<template shadowrootmode="open">';
      node.shadowRoot.childNodes.forEach(visit);
      html += "</template>";
    }
    for (let child = node.firstChild; child; child = child.nextSibling) visit(child);
    if (!VOID.test(node.localName)) html += `</${node.localName}>`;
  };
  visit(root);
  return html;
}

/** The page's own matter, without its navigation and margins. */
function contentOf(root: Element): string {
  const mains = queryAll(root, "main,[role=main]").filter((main) => look(main).seen);
  const margin = (element: Element): boolean =>
    element.matches("nav,aside,[role=navigation],[role=banner],[role=contentinfo],[role=complementary]") ||
    (element.matches("header,footer") && !element.closest("main,article,section"));
  return textOf(mains.length === 1 ? (mains[0] as Element) : root, { skip: margin });
}

function readPage(page: Page, params: ReadParams): ReadResult {
  const { read, arg = "" } = params;
  const text = (whole: string): ReadResult => pageOfText(scrub(whole, passwordsIn(page.document)), params);
  if (!/^(text|texts|content|html|links|target)$/.test(read)) {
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
  if (read === "texts") {
    const { items, next_offset } = pageOfList(found.seen, params, (element) => textOf(element, { limit: 2000 }));
    const around = (from: number, to: number): string =>
      found.seen
        .slice(Math.max(0, from), to)
        .map((element) => textOf(element, { limit: 2000 }))
        .join(" ");
    const end = params.offset + items.length;
    const before = around(params.offset - MARGIN_ITEMS, params.offset).slice(-MARGIN);
    return { data: items, next_offset, before, after: around(end, end + MARGIN_ITEMS).slice(0, MARGIN) };
  }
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
  if (read === "content") return text(contentOf(root));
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

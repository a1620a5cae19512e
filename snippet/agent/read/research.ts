// The reads that give a page as a document: content, markdown and table.

import { passwordsIn, scrub } from "../dom/secrets";
import { clip, closest, queryAll } from "../dom/tree";
import { look } from "../dom/visible";
import { durableTargets } from "../find/durable";
import type { Page } from "../find/target";
import { Misuse } from "../misuse";
import type { ReadParams, ReadResult } from "../wire.gen";
import { type Grid, gridOf, tablesIn } from "./grid";
import { MAX_TEXT, pageOfMarkdown, pageOfText, pageOfTexts, unflagged } from "./paging";
import { Prose, type ProseOptions } from "./prose";

const MAX_OFFERED = 4;
const NAVIGATION = "nav,[role=navigation]";
const MARGINS = "aside,[role=banner],[role=contentinfo],[role=complementary]";

const proseFor = (page: Page, params: ReadParams, skip?: ProseOptions["skip"]): Prose =>
  new Prose({
    format: params.read as ProseOptions["format"],
    fullUrls: params.full_urls,
    passwords: passwordsIn(page.document),
    skip,
  });

const noteOf = (prose: Prose): string | undefined => [...prose.notes].slice(0, 3).join(" ") || undefined;

/** The page's own matter, without its navigation and margins. */
export function readContent(page: Page, root: Element, params: ReadParams): ReadResult {
  const mains = queryAll(root, "main,[role=main]").filter((main) => look(main).seen);
  const margin = (element: Element): boolean =>
    element.matches(`${NAVIGATION},${MARGINS}`) ||
    (element.matches("header,footer") && !element.closest("main,article,section"));
  const prose = proseFor(page, params, margin);
  const text = unflagged(prose.write(mains.length === 1 ? (mains[0] as Element) : root));
  return { ...pageOfText(scrub(text, passwordsIn(page.document)), params), note: noteOf(prose) };
}

/** An aside within an article is a footnote or a warning, and the page's header may hold its title, so those stay. */
function isFurniture(element: Element): boolean {
  if (element.matches(NAVIGATION)) return true;
  return (
    element.matches(`${MARGINS},header,footer`) &&
    !closest(element, (at) => at.matches("main,[role=main],article,section,dialog,[role=dialog]")) &&
    !element.querySelector("h1")
  );
}

export function readMarkdown(page: Page, root: Element, params: ReadParams): ReadResult {
  const prose = proseFor(page, params, params.of?.length ? undefined : isFurniture);
  const flagged = prose.write(root);
  // Paragraphs are scrubbed already. What is left is in code, which is written as it is, or in an address.
  const passwords = passwordsIn(page.document);
  const text = scrub(flagged, passwords);
  const safe = scrub(unflagged(text), passwords);
  return { ...pageOfMarkdown(safe === unflagged(text) ? text : safe, params), note: noteOf(prose) };
}

const shortest = (texts: string[]): string | undefined => texts.sort((a, b) => a.length - b.length)[0];
const size = ({ rows }: Grid): string => (rows.length === 1 ? "1 row" : `${rows.length} rows`);

function onlyTableIn(page: Page, root: Element): Element {
  const tables = tablesIn(root);
  if (!tables[0])
    throw new Misuse(
      "not_found",
      "no table or grid is shown there; read markdown to see what is, or take a screenshot of one that is drawn on a canvas",
    );
  if (tables.length === 1) return tables[0];
  const offered = tables
    .slice(0, MAX_OFFERED)
    .map((table) => `${shortest(durableTargets(page, table, 4))} (${size(gridOf(table))})`);
  throw new Misuse(
    "multiple_matches",
    `${tables.length} tables are there; read markdown for all, or give of: ${offered.join(", ")}`,
  );
}

export function readTable(page: Page, root: Element, params: ReadParams): ReadResult {
  const table = onlyTableIn(page, root);
  const { rows, partial } = gridOf(table);
  const prose = proseFor(page, params);
  const passwords = passwordsIn(page.document);
  if (partial) {
    const target = shortest(durableTargets(page, table.closest("canvas") ?? table, 4));
    prose.notes.add(`${partial} To scroll: browser_act ${JSON.stringify({ action: "scroll", target, value: "down" })}`);
  }
  const result = pageOfTexts(rows, params, (row) => {
    const texts = row.map((cell) => (cell ? scrub(unflagged(prose.cell(cell)), passwords) : ""));
    if (texts.join("").length <= MAX_TEXT) return texts;
    prose.notes.add("A row is too long for a reply, so its long cells end in …; read markdown for all of it.");
    return texts.map((text) => clip(text, Math.ceil(MAX_TEXT / texts.length)));
  });
  return { ...result, note: noteOf(prose) };
}

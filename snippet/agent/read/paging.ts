// Cuts what was read into pages that join exactly.

import { type ReadParams, type ReadResult, SYNTAX } from "../wire.gen";

export const MAX_TEXT = 20_000;
const MAX_ITEMS = 200;
/** How much of the text or the list around a page goes with it, for the server to find a secret that the page's edge cuts. */
const MARGIN = 2048;
const MARGIN_ITEMS = 24;

/** Cuts at a break between words where there is one, so that the pages read well and join exactly. */
export function pageOfText(text: string, { offset, limit }: ReadParams): ReadResult {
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

export const unflagged = (text: string): string => text.replaceAll(SYNTAX, "");

/** As pageOfText, for a text with SYNTAX flags. They go along, and no offset counts them. */
export function pageOfMarkdown(flagged: string, params: ReadParams): ReadResult {
  const page = pageOfText(unflagged(flagged), params);
  let at = 0;
  const take = (count: number): string => {
    const from = at;
    for (let left = count; left > 0 && at < flagged.length; left--) at += flagged[at] === SYNTAX ? 2 : 1;
    return flagged.slice(from, at);
  };
  take(Math.max(0, params.offset - MARGIN));
  const [before, data, after] = [page.before, page.data as string, page.after].map((part) => take(part?.length ?? 0));
  return { ...page, before, data, after };
}

export function pageOfList<T, V>(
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

/** A page of a list whose items are texts, or rows of them, with the text on either side. */
export function pageOfTexts<T>(all: T[], params: ReadParams, show: (item: T) => string | string[]): ReadResult {
  const { items, next_offset } = pageOfList(all, params, show);
  const around = (from: number, to: number): string => all.slice(Math.max(0, from), to).flatMap(show).join(" ");
  const end = params.offset + items.length;
  const before = around(params.offset - MARGIN_ITEMS, params.offset).slice(-MARGIN);
  return { data: items, next_offset, before, after: around(end, end + MARGIN_ITEMS).slice(0, MARGIN) };
}

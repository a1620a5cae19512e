// A table, native or ARIA, as rows of cells in which each value stands in its own column.

import { attr, closest, eachChild, is, isElement } from "../dom/tree";
import { look, perPass, styleOf } from "../dom/visible";

const TABLE = "table,[role=table],[role=grid],[role=treegrid]";
const ROW = "tr,[role=row]";
const CELL = "td,th,[role=cell],[role=gridcell],[role=columnheader],[role=rowheader]";
const GROUP = "thead,tbody,tfoot,[role=rowgroup]";
/** HTML's own limit on colspan. */
const MAX_SPAN = 1000;

export interface Grid {
  /** All of one length. A cell stands in every place that it spans, and null where there is none. */
  rows: (Element | null)[][];
  /** How many of the first rows name the columns. */
  headers: number;
  /** What is inside the table and in no row, such as its caption or "No results". */
  others: Element[];
  /** Says that the page has drawn only part of it, if so. */
  partial: string;
}

export const isTable = (element: Element): boolean => element.matches(TABLE);
export const isPartOfTable = (element: Element): boolean => element.matches(`${ROW},${GROUP}`);

const numberIn = (element: Element, name: string): number => Number.parseInt(attr(element, name), 10);

/** The outermost drawn elements inside `root` that match, and the branches that hold none. */
function split(root: Element, selector: string): { found: Element[]; others: Element[] } {
  const found: Element[] = [];
  const others: Element[] = [];
  eachChild(root, (child) => {
    if (!isElement(child) || look(child).gone) return;
    if (child.matches(selector)) return void found.push(child);
    const inner = split(child, selector);
    for (const element of inner.found) found.push(element);
    for (const element of inner.found.length ? inner.others : [child]) others.push(element);
  });
  return { found, others };
}

/** In <div role=row><span>Fig</span><span>3</span></div>, the children have to do for cells. */
function cellsOf(row: Element): Element[] {
  const { found, others } = split(row, CELL);
  return found.length ? found : others.length || !row.textContent?.trim() ? others : [row];
}

/**
 * The rows in the order in which they are shown, each as the elements that make it up. A grid with pinned
 * columns draws a row in several parts, and one that reuses its elements has them in any order.
 */
function inOrder(rows: Element[]): Element[][] {
  if (rows.every((row) => numberIn(row, "aria-rowindex") > 0) && !rows.some((row) => is(row, "tr"))) {
    const byIndex = new Map<number, Element[]>();
    for (const row of rows) {
      const index = numberIn(row, "aria-rowindex");
      byIndex.set(index, [...(byIndex.get(index) ?? []), row]);
    }
    // Some grids number their header's rows and their body's apart, so two whole rows can share a number.
    const apart = (parts: Element[]): Element[][] => {
      const places = parts.flatMap(cellsOf).map((cell) => numberIn(cell, "aria-colindex"));
      return new Set(places).size === places.length ? [parts] : parts.map((part) => [part]);
    };
    return [...byIndex].sort(([a], [b]) => a - b).flatMap(([, parts]) => apart(parts));
  }
  const rank = (row: Element): number => ({ thead: -1, tfoot: 1 })[row.parentElement?.localName ?? ""] ?? 0;
  return [...rows].sort((a, b) => rank(a) - rank(b)).map((row) => [row]);
}

function spanOf(cell: Element, name: "colspan" | "rowspan"): number {
  const span = numberIn(cell, cell.matches("td,th") && cell.hasAttribute(name) ? name : `aria-${name}`);
  if (name === "rowspan") return span === 0 ? Infinity : span > 0 ? span : 1;
  return span > 0 ? Math.min(span, MAX_SPAN) : 1;
}

/** Gives each cell its places. A column in which no cell starts, as after colspan=100, is not drawn and is left out. */
function place(rows: Element[][]): (Element | null)[][] {
  const groups = rows.map(([row]) => row && closest(row, (at) => at.matches(GROUP) || isTable(at)));
  const places = rows.map((): Element[] => []);
  const starts = new Set<number>();
  for (const [y, parts] of rows.entries()) {
    for (const row of parts) {
      let x = Math.max(0, numberIn(row, "aria-colindex") - 1) || 0;
      for (const cell of cellsOf(row)) {
        const index = numberIn(cell, "aria-colindex");
        if (index > 0) x = index - 1;
        while (places[y]?.[x]) x++;
        starts.add(x);
        const end = x + spanOf(cell, "colspan");
        const last = y + spanOf(cell, "rowspan");
        for (let below = y; below < last && below < rows.length && groups[below] === groups[y]; below++) {
          for (let column = x; column < end; column++) (places[below] as Element[])[column] ??= cell;
        }
        x = end;
      }
    }
  }
  const columns = [...starts].sort((a, b) => a - b);
  return places.map((row) => columns.map((x) => row[x] ?? null)).filter((row) => row.some(Boolean));
}

/** Whether the rows fill little of a box that scrolls and holds nothing else, as those of a virtual list do. */
function leaveRoom(rows: Element[]): boolean {
  const filled = rows.filter((row) => row.textContent?.trim());
  const last = filled.at(-1);
  const scrolls = (at: Element): boolean =>
    at.scrollHeight > 2 * at.clientHeight && /auto|scroll/.test(styleOf(at).overflowY) && !at.matches("html,body");
  const box = last && closest(last, scrolls);
  if (!box) return false;
  const sum = (measure: (row: Element) => number): number => filled.reduce((total, row) => total + measure(row), 0);
  const length = (element: Element): number => element.textContent?.replace(/\s/g, "").length ?? 0;
  return sum((row) => row.getBoundingClientRect().height) < 0.6 * box.scrollHeight && sum(length) >= 0.9 * length(box);
}

function partOf(table: Element, drawn: Element[], { rows, headers }: Pick<Grid, "rows" | "headers">): string {
  const [rowCount, columnCount] = [numberIn(table, "aria-rowcount"), numberIn(table, "aria-colcount")];
  const width = rows[0]?.length ?? 0;
  const parts: string[] = [];
  if (rowCount > rows.length) parts.push(`${rows.length} of its ${rowCount} rows`);
  else if (rowCount === -1 || (!rowCount && isTable(table) && rows.length > headers && leaveRoom(drawn)))
    parts.push(`${rows.length} rows, and seems to have more`);
  if (columnCount > width) parts.push(`${width} of its ${columnCount} columns`);
  return parts.length
    ? `The table draws only ${parts.join(", and ")}; scroll it or turn its page, and read again.`
    : "";
}

export const gridOf = perPass((table: Element): Grid => {
  const { found, others } = table.matches(ROW) ? { found: [table], others: [] } : split(table, ROW);
  // A canvas's fallback has no boxes, so only what is hidden by style counts as hidden.
  const drawn = found.filter((row) => look(row).seen || cellsOf(row).some((cell) => look(cell).seen));
  const rows = place(inOrder(drawn));
  const names = (cell: Element | null): boolean =>
    !cell ||
    cell.matches("th:not([scope=row]),thead>*>td,[role=columnheader]") ||
    (is(cell, "td") && !cell.textContent?.trim());
  const body = rows.findIndex((row) => !row.every(names) || !row.some((cell) => cell?.matches(":not(td),thead *")));
  const headers = body < 0 ? Math.min(1, rows.length) : body;
  return { rows, headers, others, partial: partOf(table, drawn, { rows, headers }) };
});

/** Whether a table only arranges the page, as those of old sites and of e-mails do. Its cells are then read as blocks. */
export function isLayout(table: Element): boolean {
  if (!is(table, "table") || /grid|table/.test(attr(table, "role"))) return false;
  if (/^(none|presentation)$/.test(attr(table, "role"))) return true;
  const { rows, headers } = gridOf(table);
  return !headers && (rows.flat().length === 1 || !!table.querySelector("table,pre,h1,h2,h3"));
}

/** The outermost tables of data that are drawn in `root`, or `root` itself. */
export function tablesIn(root: Element): Element[] {
  if (isTable(root) || isPartOfTable(root)) return [root];
  const within = (scope: Element): Element[] =>
    split(scope, TABLE).found.flatMap((table) => (isLayout(table) ? within(table) : [table]));
  const shown = (table: Element): boolean => gridOf(table).rows.length > 0;
  const data = within(root).filter(shown);
  return data.length ? data : split(root, TABLE).found.filter(shown);
}

// The row and the column that name a field in a table.
import { isControl } from "../dom/aria";
import { isEditor, lineOf } from "../dom/text";
import { attr, closest, flatParent, is } from "../dom/tree";
import { perPass } from "../dom/visible";
import { boxOf, FIELDS } from "./layout";

const CELLS = "td,th,[role=cell],[role=gridcell],[role=rowheader],[role=columnheader]";

const isHeader = (cell: Element): boolean => is(cell, "th") || attr(cell, "role").endsWith("header");
const cellsOf = (row: Element): Element[] => [...row.children].filter((child) => child.matches(CELLS));
const wordsOf = perPass((cell: Element): string =>
  lineOf(cell, {
    limit: 200,
    skip: (inner) => isEditor(inner) || is(inner, "select") || (!isHeader(cell) && isControl(inner) && !is(inner, "a")),
  }),
);

const hasLetters = (cell: Element): boolean => /\p{L}/u.test(wordsOf(cell));

export const cellOf = (field: Element): Element | null =>
  closest(field, (at) => at !== field && at.ownerDocument === field.ownerDocument && at.matches(CELLS));

/** The rows at the top of a table that name its columns. */
const headOf = perPass((table: Element): Element[][] => {
  const rows = is(table, "table") ? table.rows : table.querySelectorAll("[role=row]");
  const head: Element[][] = [];
  for (const row of rows) {
    const cells = cellsOf(row);
    const marked = row.parentElement?.localName === "thead" || cells.every((cell) => isHeader(cell) || !wordsOf(cell));
    // A first row of <td> is a head too, if it has three or more worded cells or an empty corner.
    // With just two it is more likely a label and its value: <td>Name</td><td>Ada</td>.
    const plain =
      !head.length && ((cells.length > 2 && cells.every(hasLetters)) || (cells[0] !== undefined && !wordsOf(cells[0])));
    if (
      head.length === 3 ||
      !(marked || plain) ||
      (row.parentElement?.localName !== "thead" && row.querySelector(FIELDS))
    )
      break;
    // One cell across the table is its title.
    if (cells.length > 1 || (marked && [...rows].every((other) => cellsOf(other).length < 2))) head.push(cells);
  }
  return head;
});

/** The headings of a cell's row and column; either may be empty. */
export function headingsOf(cell: Element): { row: string; column: string } {
  const row = flatParent(cell);
  const table = row && closest(row, (at) => is(at, "table") || /^(table|grid|treegrid)$/.test(attr(at, "role")));
  if (!row || !table) return { row: "", column: "" };
  // Headings are matched by position, since colspan and rowspan make a cell's index differ from its column's.
  const { left, right } = boxOf(cell);
  const over = (other: Element): boolean =>
    boxOf(other).left <= (left + right) / 2 && (left + right) / 2 < boxOf(other).right;
  const head = headOf(table);
  const column = head.some((cells) => cells.includes(cell))
    ? ""
    : head
        .flatMap((cells) => cells.filter(over).map(wordsOf))
        .join(" ")
        .trim();

  const cells = cellsOf(row);
  const before = cells.slice(0, cells.indexOf(cell));
  const names = (other: Element): boolean => !other.querySelector(FIELDS) && /[\p{L}\p{N}]/u.test(wordsOf(other));
  // Without a head the table only lays out labels and fields, perhaps several pairs to a row.
  const sinceField = before.slice(before.findLastIndex((other) => other.querySelector(FIELDS)) + 1);
  const inData = (): Element | undefined => {
    const named = cells.filter(names);
    return named.find(isHeader) ?? named.find(hasLetters) ?? named[0];
  };
  const heading = head.length ? inData() : sinceField.findLast(names);
  return { row: heading ? wordsOf(heading) : "", column };
}

// A part of the page as a document to read: in Markdown, or as plain text that keeps its cells and its indentation.

import { checkedOf } from "../dom/aria";
import { codeInputOf, drawnCode, isCodeInput, isGutter, codeOf as wholeCodeOf } from "../dom/code";
import { faceOf } from "../dom/face";
import { hasSecretValue, holdsSecret } from "../dom/secrets";
import { drawnText, lineOf } from "../dom/text";
import { attr, eachChild, is, isElement, isFrame, isText, squeeze } from "../dom/tree";
import { look, REPLACED, styleOf } from "../dom/visible";
import { MASKED, SYNTAX } from "../wire.gen";
import { destination } from "./address";
import { formulaOf } from "./formula";
import { type Grid, gridOf, isLayout, isPartOfTable, isTable } from "./grid";
import { codeOf, codeSpan, fenced, isCodeBlock, keepsSpaces } from "./listing";
import { letteringOf } from "./numbering";
import { type Mark, Paragraph, syntax } from "./paragraph";

/** The read that is being made. "table" writes one cell at a time. */
type Format = "markdown" | "content" | "table";

export interface ProseOptions {
  format: Format;
  fullUrls: boolean;
  passwords: string[];
  /** Leaves out these elements. */
  skip?: (element: Element) => boolean;
}

const BOLD: Mark = ["**", "**"];
const ITALIC: Mark = ["*", "*"];
const STRUCK: Mark = ["~~", "~~"];
/** Without these, 10⁶ would read 106, and a price that is struck out would pass for the price. */
const MEANINGFUL = { s: STRUCK, del: STRUCK, strike: STRUCK, sup: ["^", ""] } as const;
const MARKS: Record<Format, Record<string, Mark | undefined>> = {
  content: {},
  table: MEANINGFUL,
  markdown: {
    ...MEANINGFUL,
    b: BOLD,
    strong: BOLD,
    i: ITALIC,
    em: ITALIC,
    sup: ["<sup>", "</sup>"],
    sub: ["<sub>", "</sub>"],
  },
};

/** The page's text cannot be allowed to hold the flag of our own characters. */
const own = (text: string): string => text.replaceAll(SYNTAX, "\ufffd");

const prefixed = (text: string, first: string, rest: string): string =>
  text
    .split("\n")
    .map((line, index) => syntax(line ? (index ? rest : first) : (index ? rest : first).trimEnd()) + line)
    .join("\n");

const NUMBERED = new RegExp(`^(\\d+)${SYNTAX}\\\\(?=[.)])`);

const isList = (element: Element): boolean => element.matches("ul,ol,menu,[role=list]");
const isItem = (element: Element): boolean => element.matches("li,[role=listitem]");

function headingLevel(element: Element): number {
  const level = /^h([1-6])$/.exec(element.localName)?.[1];
  if (level || attr(element, "role") !== "heading") return Number(level ?? 0);
  return Math.max(1, Math.min(6, Number.parseInt(attr(element, "aria-level"), 10) || 2));
}

/** The blocks that are being written into one container, such as the page, an item of a list or a cell. */
interface Flow {
  blocks: string[];
  paragraph: Paragraph;
}

export class Prose {
  /** What the reader should know was left out. */
  readonly notes = new Set<string>();
  private readonly markdown: boolean;
  private flow: Flow;
  private marks: readonly Mark[] = [];
  private inCell = false;
  /** The lists among the blocks, which follow the text of an item with no blank line. */
  private readonly lists = new Set<string>();

  constructor(private readonly options: ProseOptions) {
    this.markdown = options.format === "markdown";
    this.flow = this.newFlow();
  }

  write(root: Element): string {
    const blocks = this.collect(() => {
      // An editor's ref is that of its hidden input.
      const face = isCodeInput(root) && faceOf(root);
      if (face) this.editor(root, face);
      else if (isPartOfTable(root) && gridOf(root).rows.length) this.table(root);
      else this.visit(root, true);
    });
    return blocks.join(this.markdown ? "\n\n" : "\n");
  }

  /** The lines of a cell. One that has only an icon is read as the icon's label. */
  cell(cell: Element): string {
    const [outer, marks] = [this.inCell, this.marks];
    this.inCell = true;
    if (this.strikes(cell) || (cell.parentElement && this.strikes(cell.parentElement))) this.open(STRUCK);
    const text = this.collect(() => (isCodeBlock(cell) ? this.code(cell) : this.children(cell))).join("\n");
    [this.inCell, this.marks] = [outer, marks];
    if (text || this.options.format === "content" || !look(cell).seen) return text;
    const label = lineOf(cell, { spoken: true, limit: 200, skip: (inner) => !look(inner).seen });
    return this.collect(() => this.flow.paragraph.words(own(label), [])).join("");
  }

  private newFlow(): Flow {
    return { blocks: [], paragraph: new Paragraph(this.markdown, this.options.passwords) };
  }

  private collect(write: () => void): string[] {
    const outer = this.flow;
    this.flow = this.newFlow();
    write();
    this.block("");
    const { blocks } = this.flow;
    this.flow = outer;
    return blocks;
  }

  /** Ends the paragraph under way, and adds a block after it. */
  private block(text: string): void {
    for (const each of [this.flow.paragraph.finish(), text]) if (each) this.flow.blocks.push(each);
    this.flow.paragraph = new Paragraph(this.markdown, this.options.passwords);
  }

  private visit(element: Element, isRoot = false): void {
    const { gone, block, box, seen } = look(element);
    if (gone || (!isRoot && (isGutter(element) || this.options.skip?.(element)))) return;
    if (isFrame(element) && !element.contentDocument && seen)
      this.notes.add("A frame of another origin is left out; name it with of to read it.");
    const formula = element.localName === "math";
    const edge = (): void => {
      if (block && !(formula && attr(element, "display") !== "block")) this.block("");
      else if (formula || box === element || REPLACED.has(element.localName)) this.flow.paragraph.setApart();
    };
    const outer = this.marks;
    this.open(this.markOf(element));
    if (this.strikes(element)) this.open(STRUCK);
    edge();
    const input = seen && codeInputOf(element);
    if (input) this.editor(input, element);
    else if (formula) this.flow.paragraph.words(own(formulaOf(element)).trim(), this.marks);
    else this.inside(element);
    edge();
    this.marks = outer;
  }

  private open(mark: Mark | undefined): void {
    if (mark && !this.marks.some(([open]) => open === mark[0])) this.marks = [...this.marks, mark];
  }

  private strikes(element: Element): boolean {
    return this.options.format !== "content" && styleOf(element).textDecorationLine.includes("line-through");
  }

  private markOf(element: Element): Mark | undefined {
    if (!this.markdown || !is(element, "a")) return MARKS[this.options.format][element.localName];
    const to = typeof element.href === "string" && this.addressOf(element.href, element);
    return to ? ["[", `](${to})`] : undefined;
  }

  private addressOf(url: string, element: Element): string {
    return own(destination(url, element.ownerDocument, this.options.fullUrls));
  }

  private inside(element: Element): void {
    if (is(element, "br")) this.flow.paragraph.breakLine();
    // A chart or a grid that is drawn on a canvas may say what it shows in its children.
    else if (REPLACED.has(element.localName) && !is(element, "canvas")) this.replaced(element);
    else if (isTable(element) && gridOf(element).rows.length && !isLayout(element)) this.table(element);
    else if (isCodeBlock(element)) this.code(element);
    else if (!this.markdown) this.children(element);
    else if (element.matches("code,kbd,samp,tt") && !element.querySelector("a[href]")) this.code(element);
    else if (this.inCell) this.children(element);
    else if (isList(element)) this.list(element);
    else if (is(element, "hr")) this.block(styleOf(element).visibility === "visible" ? syntax("---") : "");
    else if (is(element, "blockquote")) {
      const quoted = this.collect(() => this.children(element)).join("\n\n");
      this.block(quoted && prefixed(quoted, "> ", "> "));
    } else if (headingLevel(element)) {
      const title = this.collect(() => this.children(element)).join(" ");
      // After the #, "1. Scope" starts no list, and needs no escape.
      const line = title
        .replace(NUMBERED, "$1")
        .replace(/ *\n/g, " ")
        .replace(/ (#+)$/, ` ${syntax("\\")}$1`);
      this.block(line && syntax(`${"#".repeat(headingLevel(element))} `) + line);
    } else this.children(element);
  }

  private children(element: Element): void {
    eachChild(element, (child) => this.child(child, element));
  }

  private child(child: Node, parent: Element): void {
    const { seen, shut } = look(parent);
    if (isElement(child)) this.visit(child);
    else if (!seen || shut || !isText(child)) return;
    else if (/\s\s|[\n\t]/.test(child.data) && keepsSpaces(parent))
      this.flow.paragraph.verbatim(own(child.data), this.marks);
    else this.flow.paragraph.words(own(child.data), this.marks);
  }

  private replaced(element: Element): void {
    const { paragraph } = this.flow;
    if (!look(element).seen) return;
    const checked = is(element, "input") && checkedOf(element);
    if (this.options.format === "content") paragraph.words(own(drawnText(element)), this.marks);
    else if (checked) paragraph.add("", this.marks, syntax(checked === "true" ? "[x]" : "[ ]"));
    else if (is(element, "img")) {
      if (!this.markdown) paragraph.words(own(element.alt), this.marks);
      else
        paragraph.words(own(element.alt).trim(), [...this.marks, ["![", `](${this.addressOf(element.src, element)})`]]);
    } else if (this.inCell && (is(element, "input") || is(element, "textarea")) && !drawnText(element)) {
      const secret = hasSecretValue(element) || holdsSecret(element);
      paragraph.words(secret ? element.value && MASKED : own(element.value), this.marks);
    } else paragraph.words(own(drawnText(element)), this.marks);
  }

  /** An editor draws only the lines that are in view. */
  private editor(input: Element, box: Element): void {
    const whole = wholeCodeOf(input);
    if (whole === null)
      this.notes.add("Only the lines that a code editor draws are given, which may be a part; read its value for all.");
    const drawn = (): string => (box.closest(".monaco-editor") ? drawnCode(input) : codeOf(box));
    this.listing(own(whole?.trimEnd() ?? drawn()), box, false);
  }

  private code(element: Element): void {
    const inline = !is(element, "pre") && !(look(element).block && keepsSpaces(element));
    this.listing(own(codeOf(element)), element, inline);
  }

  private listing(code: string, element: Element, inline: boolean): void {
    if (!code) return;
    if (!this.markdown) this.block(code);
    else if (!inline && !this.inCell) this.block(fenced(code, element));
    else {
      // A cell cannot hold a fence, so there each line is a span of its own.
      for (const [index, line] of (inline ? [squeeze(code)] : code.split("\n")).entries()) {
        if (index) this.flow.paragraph.breakLine();
        if (line.trim()) this.flow.paragraph.add(line, this.marks, codeSpan(line));
      }
    }
  }

  private list(list: Element): void {
    const items: string[] = [];
    const step = is(list, "ol") && list.reversed ? -1 : 1;
    let next = !is(list, "ol") ? 0 : step < 0 && !list.hasAttribute("start") ? list.childElementCount : list.start;
    let indent = "";
    const joined = (blocks: string[]): string =>
      blocks.map((block, index) => (!index ? "" : this.lists.has(block) ? "\n" : "\n\n") + block).join("");
    const take = (child: Node, parent: Element): void => {
      if (isElement(child) && look(child).gone) return;
      if (isElement(child) && is(child, "slot")) return void eachChild(child, (inner) => take(inner, child));
      const text = joined(this.collect(() => this.child(child, parent)));
      // In <ul><li>a</li><ul>…</ul></ul>, the inner list is drawn as a part of the item before it.
      if (isElement(child) && isList(child)) return void (text && items.push(prefixed(text, indent, indent)));
      if (isElement(child) && is(child, "li") && child.hasAttribute("value")) next = child.value;
      const lettering = is(list, "ol") && isElement(child) ? letteringOf(child, next) : "";
      const marker = is(list, "ol") && !lettering ? `${Math.max(0, next)}. ` : "- ";
      if (text || (isElement(child) && isItem(child))) next += step;
      if (!text) return;
      indent = " ".repeat(marker.length);
      items.push(prefixed(text, lettering ? `${marker}${lettering}. ` : marker, indent));
    };
    eachChild(list, (child) => take(child, list));
    this.lists.add(items.join("\n"));
    this.block(items.join("\n"));
  }

  private table(table: Element): void {
    const grid = gridOf(table);
    for (const other of grid.others) this.visit(other);
    if (grid.partial) this.notes.add(grid.partial);
    const texts = new Map<Element | null, string>([[null, ""]]);
    const rows = grid.rows.map((row) =>
      row.map((cell) => {
        const spanned = texts.has(cell);
        if (cell && !spanned) texts.set(cell, this.cell(cell));
        return spanned && this.options.format === "content" ? "" : (texts.get(cell) as string);
      }),
    );
    if (this.markdown && !this.inCell) this.block(markdownTable(rows, grid));
    else {
      const between = this.inCell ? syntax(" / ") : "\t";
      this.block(rows.map((row) => row.map((text) => text.replace(/\s*[\n\t]\s*/g, " ")).join(between)).join("\n"));
    }
  }
}

/** Markdown has one row of headers, so several are joined, and a table with none gets an empty one. */
function markdownTable(rows: string[][], { headers }: Grid): string {
  const names = (rows[0] ?? []).map((_, x) =>
    [...new Set(rows.slice(0, headers).map((row) => row[x]))].filter(Boolean).join(syntax(" / ")),
  );
  const pipe = new RegExp(`(${SYNTAX}\\\\)?${SYNTAX}?\\|`, "g");
  const cell = (text: string): string =>
    text
      .replace(pipe, (found) => syntax("\\") + (found.endsWith(syntax("|")) ? syntax("|") : "|"))
      .replace(/ *\n/g, ` ${syntax("<br>")}`);
  const line = (cells: string[]): string => `${syntax("|")} ${cells.map(cell).join(` ${syntax("|")} `)} ${syntax("|")}`;
  return [names, names.map(() => syntax("---")), ...rows.slice(headers)].map(line).join("\n");
}

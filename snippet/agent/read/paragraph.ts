// Joins the runs of text between two block edges into a paragraph.

import { scrub } from "../dom/secrets";
import { SYNTAX } from "../wire.gen";

/** What goes around a run of text, such as the ** of bold. */
export type Mark = readonly [open: string, close: string];

/** Flags each character as ours and not the page's, so that the server can find a secret that it interrupts. */
export const syntax = (text: string): string => text.replace(/[^\n]/gu, `${SYNTAX}$&`);

const BACKSLASH = syntax("\\");

/** Keeps a page's text from being read as Markdown. snake_case, a < b and R&D need no escape, and get none. */
const escapeInline = (text: string): string =>
  text.replace(
    /[\\*`[\]]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|<(?=[a-z/!?]|$)|~(?=~)|(?<=~)~|&(?=#?\w+;)/giu,
    `${BACKSLASH}$&`,
  );

const escapeLineStarts = (text: string): string =>
  text
    .replace(/^( *)(#{1,6}(?=\s|$)|[>|]|[-+](?=\s|$)|[-=](?=[-=|: ]*$))/gm, `$1${BACKSLASH}$2`)
    .replace(/^( *\d+)([.)](?=\s|$))/gm, `$1${BACKSLASH}$2`);

export class Paragraph {
  private written = "";
  /** The page's own characters in `written`. */
  private plain = "";
  private open: readonly Mark[] = [];
  /** White space waits for the next word, since "**bold **" is not bold, and none may end the paragraph. */
  private space = "";
  private apart = false;

  constructor(
    private readonly markdown: boolean,
    private readonly passwords: string[],
  ) {}

  /** Adds text whose white space collapses. */
  words(text: string, marks: readonly Mark[]): void {
    const collapsed = text.replace(/\s+/g, " ");
    const words = collapsed.trim();
    if (collapsed.startsWith(" ")) this.space ||= " ";
    if (!words) return;
    this.add(words, marks, this.markdown ? escapeInline(words) : words);
    if (collapsed.endsWith(" ")) this.space = " ";
  }

  /** Adds text whose line breaks and indentation show. */
  verbatim(text: string, marks: readonly Mark[]): void {
    for (const [index, piece] of text.split(/(\s+)/).entries()) {
      if (index % 2) this.space += piece;
      else if (piece) this.add(piece, marks, this.markdown ? escapeInline(piece) : piece, true);
    }
  }

  /** Adds `text`, written as `spelling`. */
  add(text: string, marks: readonly Mark[], spelling: string, indents = false): void {
    const kept = this.closeAllBut(marks);
    // Padding sets <code>x</code> apart from a word beside it, but not from its full stop.
    const padded = this.apart && !/^[.,;:!?)\]]/.test(text) && !/[([]$/.test(this.plain.slice(-1));
    let space = this.space || (padded ? " " : "");
    if (!this.written) space = indents ? space.slice(space.lastIndexOf("\n") + 1) : "";
    // In Markdown a line break needs two spaces before it, and an indent of four starts code.
    const gap = this.markdown ? (this.written ? space.replace(/[^\S\n]*\n\s*/, "  \n") : "") : space;
    const opening = marks.slice(kept).map(([open]) => open);
    // "Look!" before a link would turn it into an image.
    if (!gap && opening[0] === "[") this.written = this.written.replace(/!$/, `${BACKSLASH}!`);
    this.written += gap + syntax(opening.join("")) + spelling;
    this.plain += space + text;
    [this.open, this.space, this.apart] = [marks, "", false];
  }

  /** Notes the edge of a box that has a margin or padding. */
  setApart(): void {
    this.apart = true;
  }

  breakLine(): void {
    this.space = "\n";
  }

  finish(): string {
    this.closeAllBut([]);
    // A password is masked by its exact spelling, which escapes and emphasis would break up.
    const safe = scrub(this.plain, this.passwords);
    const text = safe === this.plain ? this.written : this.markdown ? escapeInline(safe) : safe;
    return this.markdown ? escapeLineStarts(text) : text;
  }

  /** Returns how many of `marks` are open already. */
  private closeAllBut(marks: readonly Mark[]): number {
    const same = (mark: Mark, index: number): boolean => mark.join() === marks[index]?.join();
    const differing = this.open.findIndex((mark, index) => !same(mark, index));
    const kept = differing < 0 ? this.open.length : differing;
    for (const [, close] of this.open.slice(kept).reverse()) this.written += syntax(close);
    return kept;
  }
}

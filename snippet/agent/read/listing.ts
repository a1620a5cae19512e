// Code, whose white space is part of its meaning.

import { attr, eachChild, is, isElement, isText } from "../dom/tree";
import { look, REPLACED, styleOf } from "../dom/visible";
import { syntax } from "./paragraph";

export const keepsSpaces = (element: Element): boolean => /^(pre|break-spaces)/.test(styleOf(element).whiteSpace);

/** Editors and some highlighters draw code in a div. */
export const isCodeBlock = (element: Element): boolean =>
  is(element, "pre") || (look(element).block && keepsSpaces(element) && /monospace/.test(styleOf(element).fontFamily));

/** The text inside `root` as it is laid out, without the Copy button that many sites put there. */
export function codeOf(root: Element): string {
  let text = "";
  let lineEnded = false;
  const write = (piece: string): void => {
    if (lineEnded && text && !text.endsWith("\n")) text += "\n";
    text += piece;
    lineEnded = false;
  };
  const visit = (element: Element): void => {
    const { gone, seen, block, shut } = look(element);
    if (gone || REPLACED.has(element.localName) || (is(element, "button") && element !== root)) return;
    if (is(element, "br")) return void write("\n");
    // A line's number and its code may be two cells of a row, or two items of a flex box.
    const parent = element.parentElement;
    const beside = block && !!parent && /^(table-row|flex)$/.test(styleOf(parent).display);
    const ownLine = block && (!beside || styleOf(parent).flexDirection === "column");
    if (!ownLine && beside && element.previousElementSibling && /\S$/.test(text.slice(-1))) write(" ");
    lineEnded ||= ownLine;
    eachChild(element, (child) => {
      if (isElement(child)) visit(child);
      else if (seen && !shut && isText(child) && child.data) {
        // In <div>a</div>\n<div>b</div> that "\n" ends the first line, and adds none.
        if (child.data.startsWith("\n") && !text.endsWith("\n")) lineEnded = false;
        write(child.data);
      }
    });
    lineEnded ||= ownLine;
  };
  visit(root);
  return text
    .replaceAll("\u00a0", " ")
    .replace(/^\s*\n/, "")
    .trimEnd();
}

/** A run of backticks that is longer than any in the code, which therefore cannot end it. */
function fenceFor(code: string, least: number): string {
  const longest = (code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return "`".repeat(Math.max(least, longest + 1));
}

/** Highlighters name it in a class of the block, of the code inside, or of a wrapper. */
function languageOf(block: Element): string {
  const around = [block.querySelector("code"), block, block.parentElement, block.parentElement?.parentElement];
  const classes = around.map((element) => (element ? attr(element, "class") : "")).join(" ");
  const language = /(?:^|\s)(?:language|lang|highlight-source|highlight)-([\w+#-]+)/.exec(classes)?.[1] ?? "";
  return /^(default|none)$/.test(language) ? "" : language;
}

export function fenced(code: string, block: Element): string {
  const fence = fenceFor(code, 3);
  return `${syntax(fence + languageOf(block))}\n${code}\n${syntax(fence)}`;
}

export function codeSpan(code: string): string {
  const fence = fenceFor(code, 1);
  const pad = /^`|`$/.test(code) ? " " : "";
  return syntax(fence + pad) + code + syntax(pad + fence);
}

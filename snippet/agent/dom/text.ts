// The text of an element, as a person reads it.
import { attr, eachChild, is, isElement, isText, squeeze } from "./tree";
import { look, REPLACED } from "./visible";

export const isEditor = (element: Element): boolean => (element as HTMLElement).isContentEditable === true;

/** The words that a browser draws on a button-like input or a select. */
export function drawnText(element: Element): string {
  if (is(element, "select")) {
    const open = element.multiple || element.size > 1;
    return [...(open ? element.options : element.selectedOptions)].map((option) => option.label).join(" ");
  }
  if (!is(element, "input") || !/^(button|submit|reset)$/.test(element.type)) return "";
  return element.getAttribute("value") ?? { submit: "Submit", reset: "Reset" }[element.type] ?? "";
}

export interface TextOptions {
  /** Reading stops at the first element past this many characters, and "…" marks the place. */
  limit?: number;
  /** Leaves out these elements. */
  skip?: (element: Element) => boolean;
  /** Reads what a screen reader would: images' alt text, labels and text that is only cut away. */
  spoken?: boolean;
}

/** The visible text inside `root`, with a line for each block and a tab between cells. */
export function textOf(root: Element, { limit = Infinity, skip, spoken }: TextOptions = {}): string {
  let text = "";
  let stopped = false;
  // White space will be collapsed, so it must not count, or a stopped text could come out shorter than the limit.
  let measureAt = limit;
  const isFull = (): boolean => {
    if (text.length <= measureAt) return false;
    measureAt = text.length + limit - squeeze(text).length;
    return text.length > measureAt;
  };
  const visit = (element: Element): void => {
    const { gone, seen, present, cut, block, box, shut } = look(element);
    if (gone || stopped) return;
    const inner = element !== root;
    if (inner && (skip?.(element) || (spoken && attr(element, "aria-hidden") === "true"))) return;
    stopped = isFull();
    if (stopped) {
      text += "…";
      return;
    }
    const tag = element.localName;
    const edge = tag === "td" || tag === "th" ? "\t" : block || tag === "br" ? "\n" : box === element ? " " : "";
    const shown = seen || (spoken === true && (present || cut !== false));
    const alternative = spoken && inner ? alternativeText(element) : "";
    text += edge;
    if (alternative) text += ` ${alternative} `;
    else if (REPLACED.has(tag)) text += shown ? ` ${drawnText(element)} ` : "";
    else {
      const preformatted = tag === "pre" || tag === "code";
      eachChild(element, (child) => {
        if (isElement(child)) visit(child);
        else if (shown && !shut && !stopped && isText(child))
          text += preformatted ? child.data : child.data.replace(/\s+/g, " ");
      });
    }
    text += edge;
  };
  visit(root);
  return text
    .replace(/[^\S\n]*\n\s*/g, "\n")
    .replace(/ *\t[\t ]*/g, "\t")
    .replace(/ {2,}/g, " ")
    .trim();
}

function alternativeText(element: Element): string {
  const label = attr(element, "aria-label") || (is(element, "img") ? element.alt : "");
  return label || (element.localName === "svg" ? (element.querySelector("title")?.textContent ?? "") : "");
}

/** The visible text inside `root`, on one line. */
export const lineOf = (root: Element, options?: TextOptions): string => squeeze(textOf(root, options));

// MathML on one line. Its text alone would turn one half into 12, and x squared into x2.

import { attr, squeeze } from "../dom/tree";
import { look } from "../dom/visible";

/** Brackets all but a single number or symbol, so that (a+b)/2 does not read a+b/2. */
const grouped = (text = ""): string => (/^([\d.,]+|.?)$/u.test(text) ? text : `(${text.trim()})`);

export function formulaOf(element: Element): string {
  if (!look(element).seen) return "";
  if (!element.firstElementChild) return squeeze(element.textContent ?? "").replace(/[\u2061-\u2064]/g, "");
  const parts = [...element.children].map(formulaOf);
  const [first = "", second, third] = parts;
  const base = element.firstElementChild.firstElementChild ? grouped(first) : first;
  switch (element.localName) {
    case "mfrac": {
      if (Number.parseFloat(attr(element, "linethickness")) === 0) return `${first}; ${second}`;
      const fraction = `${grouped(first)}/${grouped(second)}`;
      const inRow = element.parentElement?.matches("math,mrow,mstyle,msqrt,mtd");
      return inRow && element.parentElement?.childElementCount !== 1 ? `(${fraction})` : fraction;
    }
    case "msup":
    case "mover":
      return `${base}^${grouped(second)} `;
    case "msub":
    case "munder":
      return `${base}_${grouped(second)} `;
    case "msubsup":
    case "munderover":
      return `${base}_${grouped(second)}^${grouped(third)} `;
    case "msqrt":
      return `√(${parts.join("")})`;
    case "mroot":
      return `${grouped(first)}^(1/${grouped(second)})`;
    case "mtable":
      return `[${parts.join("; ")}]`;
    case "mtr":
      return parts.join(", ");
    case "semantics":
      return first;
    default:
      return parts.map((part, index) => (element.children[index]?.localName === "mtext" ? ` ${part} ` : part)).join("");
  }
}

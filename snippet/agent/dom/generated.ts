// The text that CSS draws before and after an element. It is slow to ask for, so only names do.
import { attr, windowOf } from "./tree";

/** A string, a function such as url(…) or attr(…), or the slash that puts alternative text after the drawn one. */
const TOKEN = /"((?:[^"\\]|\\.)*)"|([\w-]+)\(((?:"(?:[^"\\]|\\.)*"|[^")])*)\)|\//gs;

const unescaped = (text: string): string =>
  text.replace(/\\(?:([\da-f]{1,6}) ?|(.))/gis, (_, code, plain) => plain ?? String.fromCodePoint(Number(`0x${code}`)));

/** What a screen reader says of `content`, with spaces around it if it stands apart from the element's own text. */
export function generatedText(element: Element, pseudo: "::before" | "::after"): string {
  const style = windowOf(element).getComputedStyle(element, pseudo);
  const { content } = style;
  if (!/"|attr\(/.test(content) || style.display === "none" || style.visibility !== "visible") return "";
  let text = "";
  let apart = style.display !== "inline";
  for (const [token, string, call, argument = ""] of content.matchAll(TOKEN)) {
    if (token === "/") [text, apart] = ["", true];
    else if (string) text += unescaped(string);
    // Chrome has put the attribute's value there already, and Firefox has not.
    else if (call === "attr") text += attr(element, argument.trim());
  }
  return apart && text ? ` ${text} ` : text;
}

// What checks and saves read from a page.
import type { Locator, Page } from "@playwright/test";
import { expect } from "@playwright/test";
import { plain } from "./values";

/** Reads again while the page is between two documents. expect.poll would give up at the first error. */
export async function retrying<T>(read: () => Promise<T>): Promise<T> {
  for (const end = Date.now() + 5000; ; await pause(100)) {
    try {
      return await read();
    } catch (error) {
      if (Date.now() > end) throw error;
    }
  }
}

/** Waits between two looks. */
export function pause(ms: number): Promise<void> {
  return new Promise((done) => setTimeout(done, ms));
}

/** Runs in the page. It gives each element's readable text: as it is written, and as text-transform draws it. */
export function readText(elements: Element[], editors: boolean): { written: string; drawn: string }[] {
  const read = (element: Element, root: Element, drawn: boolean): string => {
    const style = getComputedStyle(element);
    const { width, height } = element.getBoundingClientRect();
    const clipped = style.overflow === "hidden" && Math.min(width, height) <= 1 && element !== document.body;
    if (style.opacity === "0" || clipped || (style.display !== "contents" && !element.checkVisibility())) return "";
    const transform = (text: string): string => {
      if (style.visibility !== "visible") return "";
      if (drawn && style.textTransform === "uppercase") return text.toUpperCase();
      if (drawn && style.textTransform === "lowercase") return text.toLowerCase();
      return drawn && style.textTransform === "capitalize" ? text.replace(/(^|\s)\S/g, (s) => s.toUpperCase()) : text;
    };
    // What was typed into an editor is no proof that it was sent.
    const isEditor = element.matches("textarea, [contenteditable]:not([contenteditable=false])");
    if (isEditor && !editors && element !== root) return " ";
    if (element instanceof HTMLSelectElement)
      return ` ${Array.from(element.selectedOptions, (o) => o.label).join(" ")} `;
    if (element instanceof HTMLTextAreaElement) return ` ${element.value} `;
    if (element instanceof HTMLInputElement) {
      const shows = /submit|button|reset/.test(element.type) || (element === root && element.type !== "password");
      return shows ? ` ${transform(element.value)} ` : " ";
    }
    const slotted = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
    const texts = (slotted.length ? slotted : Array.from((element.shadowRoot ?? element).childNodes)).map((node) => {
      if (node instanceof Element) return read(node, root, drawn);
      return node instanceof Text && !element.matches("details:not([open]), iframe") ? transform(node.data) : "";
    });
    const inline = /^(inline|contents)$/.test(style.display) && element.localName !== "br";
    return inline ? texts.join("") : ` ${texts.join("")} `;
  };
  return elements.map((root) => ({ written: read(root, root, false), drawn: read(root, root, true) }));
}

/** All that a person can read on a page, with its frames and shadow roots, or in the matches of a locator. */
export async function textOn(scope: Page | Locator, { editors = false } = {}): Promise<string> {
  const texts = await retrying(async () => {
    const frames = "frames" in scope ? scope.frames().filter((frame) => frame.url()) : [];
    const roots = "frames" in scope ? frames.map((frame) => frame.locator(":root")) : [scope];
    return (await Promise.all(roots.map((root) => root.evaluateAll(readText, editors)))).flat();
  });
  return [...new Set(texts.flatMap(({ written, drawn }) => [plain(written), plain(drawn)]))].join(" ¶ ");
}

/** The readable text of each match, once there is one. */
export async function textsOf(locator: Locator): Promise<string[]> {
  return retrying(async () => {
    const texts = await locator.evaluateAll(readText, false);
    if (!texts.length) throw new Error(`Nothing matches ${locator}.`);
    return texts.map(({ written }) => plain(written));
  });
}

/** The readable text of the one match. toHaveText would count hidden text, or take what text-transform draws. */
export async function textOf(locator: Locator): Promise<string> {
  return retrying(async () => {
    const [text, ...others] = await textsOf(locator);
    if (text === undefined || others.length) throw new Error(`${others.length + 1} elements match ${locator}.`);
    return text;
  });
}

/** The ways to write a list as one text. */
export function joinings(texts: string[]): string[] {
  return [" ", ",", ", "].map((separator) => texts.join(separator));
}

/** What a field holds. toHaveValue would refuse an editor, or a slider that the page draws. */
export async function fieldValue(locator: Locator): Promise<string> {
  return locator.evaluate((element) => {
    if (element.matches("input, textarea, select")) return (element as HTMLInputElement).value;
    const stated = element.getAttribute("aria-valuetext") ?? element.getAttribute("aria-valuenow");
    // biome-ignore lint/performance/useDomNodeTextContent: only innerText knows an editor's line breaks.
    return stated ?? (element as HTMLElement).innerText.trim();
  });
}

/** An attribute's value, once the element has it. */
export async function attributeOf(locator: Locator, name: string): Promise<string> {
  await expect(locator).toHaveAttribute(name);
  return (await locator.getAttribute(name)) ?? "";
}

/** The value, as text, of an expression, a function of the element, or statements with a return. */
export async function evaluate(locator: Locator, code: string): Promise<string> {
  const run = async (element: Element, source: string): Promise<string> => {
    let script: () => unknown;
    try {
      script = new Function(`return (async () => (${source.replace(/;\s*$/, "")}\n))()`) as () => unknown;
    } catch (error) {
      if (!/\breturn\b/.test(source)) throw error;
      script = new Function(`return (async () => {${source}\n})()`) as () => unknown;
    }
    const result = await script();
    const value: unknown = typeof result === "function" ? await result(element) : result;
    return typeof value === "string" ? value : String(JSON.stringify(value));
  };
  return retrying(() => locator.evaluate(run, code));
}

/** The body of a GET with the page's cookies. */
export async function fetchText(page: Page, path: string): Promise<string> {
  return retrying(async () => {
    const response = await page.request.get(new URL(path, page.url()).href, { failOnStatusCode: true });
    return (await response.text()).trim();
  });
}

/** The one number in a text such as "$1,250.50". Several numbers, a decimal comma or a "k" give NaN. */
export function numberIn(text: string): number {
  const found = text.match(/(?:[-−]\p{Sc}?)?\.?\d(?:[\d.,]*\d)?(?:[kKMB万亿](?![a-zA-Z]))?/gu) ?? [];
  const number = (found[0] ?? "").replace(/[-−]\p{Sc}?/u, "-");
  const isPlain = found.length === 1 && /^-?(\d{1,3}(,\d{3})+|\d*)(\.\d+)?$/.test(number);
  return isPlain ? Number(number.replace(/,/g, "")) : Number.NaN;
}

/** The first group of each match, or the whole match if the pattern has no group. */
export function matchesIn(text: string, pattern: RegExp): string[] {
  const matches = text.matchAll(new RegExp(pattern, `${pattern.flags}g`));
  return [...new Set(Array.from(matches, (match) => match.slice(match.length > 1 ? 1 : 0).find(Boolean) ?? ""))].filter(
    Boolean,
  );
}

/** Waits until a read has a value, and gives the first. */
export async function save(read: () => Promise<string[]>, timeout = 5000): Promise<string> {
  let value = "";
  const first = async (): Promise<string> => {
    value = (await read())[0] ?? "";
    return value;
  };
  await expect.poll(first, { message: "the value to save", timeout }).not.toBe("");
  return value;
}

/** The one value that was not there before. Of several, `highest` takes the highest number, and else none is taken. */
export function newValue(before: string[], now: string[], { highest = false } = {}): string[] {
  const added = [...new Set(now)].filter((value) => !before.includes(value));
  const number = (value: string): number => Number(/^\D*(\d+)$/.exec(value)?.[1]);
  if (highest && !added.map(number).some(Number.isNaN)) return added.sort((a, b) => number(b) - number(a));
  return added.length === 1 ? added : [];
}

// An exported test gets a copy of each declaration here that it uses, so that it runs on its own.
// The blank line before a declaration's comment is where helpers.go cuts.
import { Buffer } from "node:buffer";
import { dirname, resolve } from "node:path";
import type {
  BrowserContext,
  Dialog,
  Download,
  FrameLocator,
  Locator,
  Page,
  Request,
  Response,
} from "@playwright/test";
import { expect, test } from "@playwright/test";

declare const SITE: string;

/** Where a locator looks. */
export type Scope = Page | Locator | FrameLocator;

/** A parameter's value. An empty variable counts as unset, as a secret that CI lacks is. */
export function param(name: string, fallback?: string): string {
  const value = process.env[`TABPROOF_PARAM_${name}`] || fallback;
  if (value === undefined) throw new Error(`The parameter ${name} is missing; set TABPROOF_PARAM_${name}.`);
  return value;
}

/** The URL of a page of the site. A baseURL's own path goes before `path`, unless that has it already. */
export function address(path: string): string {
  const baseURL = process.env.TABPROOF_BASE_URL || test.info().project.use.baseURL || SITE;
  const rest = SITE && `${path}/`.startsWith(`${SITE}/`) ? path.slice(SITE.length) || "/" : path;
  if (/^\w+:/.test(rest)) return rest;
  if (!baseURL) throw new Error("The flow names no site; set baseURL in the config, or TABPROOF_BASE_URL.");
  const prefix = new URL(baseURL).pathname.replace(/\/$/, "");
  return new URL(rest.startsWith("/") && !`${rest}/`.startsWith(`${prefix}/`) ? prefix + rest : rest, baseURL).href;
}

/** Opens a page, unless the tab is there already, or below it. The home page has nothing below it. */
export async function startAt(page: Page, url: string): Promise<void> {
  const here = `${page.url().replace(/[?#].*/, "")}/`;
  if (here !== `${url}/` && !(url !== address("/") && here.startsWith(url.replace(/\/?$/, "/")))) await page.goto(url);
}

/** A path that is relative to this file. */
export function nearby(path: string): string {
  return resolve(dirname(test.info().file), path);
}

/** Text as a part of a pattern. Quotes go by their codes, since they would end a selector. */
export function escapeRegExp(text: string): string {
  return text
    .replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")
    .replace(/["'`>]/g, (mark) => `\\x${mark.charCodeAt(0).toString(16)}`);
}

/** Text as a part of a string in CSS. */
export function escapeCSS(text: string): string {
  return text.replace(/["'\\]/g, "\\$&");
}

/** Text with straight quotes, single spaces and no invisible characters. */
export function plain(text: string): string {
  return text
    .normalize("NFC")
    .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
    .replace(/[‘’‚‛ʼ]/g, "'")
    .replace(/[“”„‟]/g, '"')
    .replace(/[\u2010\u2011]/g, "-")
    .replace(/…/g, "...")
    .replace(/\s+/g, " ")
    .trim();
}

/** The source of a pattern for the text, with any spacing and with straight or curly quotes. */
export function spelling(text: string): string {
  const forms: Record<string, string> = { " ": "\\s*", "'": "[\\x27‘’]", '"': "[\\x22“”„]", "...": "(?:\\.{3}|…)" };
  return plain(text).replace(/\.{3}|./gu, (piece) => forms[piece] ?? escapeRegExp(piece));
}

/** Matches whole words and numbers: "paid" is not in "unpaid", nor is "Order 1" in "Order 17". */
export function words(text: string, flags = "", lastMayGoOn = false): RegExp {
  const bare = plain(text);
  if (!bare) throw new Error("The text to look for is empty.");
  const before = /^\d/.test(bare) ? "(?<![\\p{LC}\\d]|\\d[.,])" : /^\p{LC}/u.test(bare) ? "(?<![\\p{LC}\\d])" : "";
  const letterEnds = /\p{LC}$/u.test(bare) && !lastMayGoOn;
  const after = /\d$/.test(bare) ? "(?!\\p{LC}|[.,]?\\d)" : letterEnds ? "(?![\\p{LC}\\d])" : "";
  return new RegExp(before + spelling(text) + after, `u${flags}`);
}

/** Matches a URL that has this part: /orders/1 is not in /orders/17. The query counts only if the part has ? or =. */
export function urlWith(part: string): RegExp {
  const encoded = part.replace(/[^!-~]/gu, encodeURIComponent);
  const spellings = [...new Set([part, encoded])].map(escapeRegExp).join("|");
  const before = /^[\p{L}\d]/u.test(part) ? "(?<![\\w-])" : "";
  const after = /[\p{L}\d]$/u.test(part) ? "(?![\\w-])" : "";
  return new RegExp(`${/[?=]/.test(part) ? "" : "(?<!\\?[^#]*)"}${before}(?:${spellings})${after}`);
}

/** The matches of the first of `choices` that has any. Each choice but the last must include the one before it. */
export function firstOf(scope: Scope, choices: (page: Page) => Locator[]): Locator {
  const page = scope.locator(":scope").page();
  const ranked = choices(page).map((choice, i, all) => {
    const better = all[i - 1];
    return better ? page.locator(":scope").filter({ hasNot: better }).locator(choice) : choice;
  });
  const found = ranked.reduce((others, next) => others.or(next));
  return "goto" in scope ? found : scope.locator(found);
}

/** `exact` asks for the whole name. `all` keeps the matches that a control, or one in an open modal, would beat. */
export type Match = { exact?: boolean; all?: boolean };

/** The visible elements of a name: the whole name in any case, then whole words of it, then the start of a word. */
export function byName(page: Page, text: string, match: Match, find: (name: RegExp) => Locator): Locator[] {
  const whole = find(wholeName(text)).filter({ visible: true });
  const control = ":is(a[href], button, input, select, textarea, summary, label, [role=button], [role=link])";
  const controls = whole.and(page.locator(`${control}, ${control} *`));
  const inModal = controls.and(page.locator(":is(dialog:modal, [aria-modal=true]) *"));
  const partial = [words(text, "i"), words(text, "i", true)].map((name) => find(name).filter({ visible: true }));
  return [...(match.all ? [] : [inModal, controls]), whole, ...(match.exact ? [] : partial)];
}

/** Matches a name in any case, with or without the colon and the star of a label. */
export function wholeName(text: string): RegExp {
  return new RegExp(`^[\\s*]*${spelling(text.replace(/^[\s*]+|[\s*:：]+$/g, "") || text)}[\\s*:：]*$`, "iu");
}

/** As scope.getByRole, but the button "Save" beats "Save and continue". A row goes by any one of its cells. */
export function getByRole(
  scope: Scope,
  role: Parameters<Page["getByRole"]>[0],
  options: Match & { name: string },
): Locator {
  const isRow = role === "row" || role === "listitem";
  const found = firstOf(scope, (page) =>
    byName(page, options.name, options, (name) => {
      const named = page.getByRole(role, { name });
      return isRow ? named.or(page.getByRole(role).filter({ has: page.getByText(name) })) : named;
    }),
  );
  return found.describe(`${role} "${options.name}"`);
}

/** As scope.getByText, but the closest visible match wins, and an icon button goes by its name. */
export function getByText(scope: Scope, text: string, match: Match = {}): Locator {
  const found = firstOf(scope, (page) => {
    const name = wholeName(text);
    const icons = page.getByRole("button", { name }).or(page.getByRole("link", { name }));
    return [...byName(page, text, match, (name) => page.getByText(name)), icons];
  });
  return found.describe(`text "${text}"`);
}

/** As scope.getByLabel, but the closest visible field wins. The last resort is a hidden box that its label stands for. */
export function getByLabel(scope: Scope, text: string, match: Match = {}): Locator {
  const found = firstOf(scope, (page) => {
    const field = page.locator("input, select, textarea, [contenteditable], [role$=box], [role=switch], [role=slider]");
    // The text of a <label> around a <select> includes the options, so that one is found by its role.
    const fields = byName(page, text, match, (name) =>
      page.getByLabel(name).and(field).or(page.getByRole("combobox", { name })),
    );
    const name = wholeName(text);
    const others = page.locator(":visible, select, [type=checkbox], [type=radio], [type=file]");
    return [...fields, page.getByLabel(name).or(page.getByPlaceholder(name)).and(others)];
  });
  return found.describe(`label "${text}"`);
}

/** As scope.getByPlaceholder, but the closest visible match wins. */
export function getByPlaceholder(scope: Scope, text: string, match: Match = {}): Locator {
  const found = firstOf(scope, (page) => byName(page, text, match, (name) => page.getByPlaceholder(name)));
  return found.describe(`placeholder "${text}"`);
}

/** As scope.getByTestId, with the attributes of other test tools too. */
export function getByTestId(scope: Scope, id: string): Locator {
  const names = ["data-testid", "data-test-id", "data-test", "data-cy", "data-qa"];
  return preferVisible(scope, names.map((name) => `[${name}="${escapeCSS(id)}"]`).join(", "));
}

/** The visible matches or, if there is none, the hidden ones: a file input is often hidden. */
export function preferVisible(scope: Scope, selector: string): Locator {
  const found = firstOf(scope, (page) => [page.locator(selector).filter({ visible: true }), page.locator(selector)]);
  return found.describe(selector);
}

/** What is inside an element, which may turn out to be a frame. */
export async function inside(element: Locator): Promise<Locator | FrameLocator> {
  const frames = element.and(element.page().locator("iframe, frame"));
  return (await appears(element)) && (await frames.count()) ? frames.contentFrame() : element;
}

/** Whether there is a match within the time. */
export async function appears(locator: Locator, timeout = 5000): Promise<boolean> {
  const found = locator.first().waitFor({ state: "attached", timeout });
  return found.then(
    () => true,
    (error: Error) => (error.name === "TimeoutError" ? false : Promise.reject(error)),
  );
}

/** The target or, once it has found nothing for a second, a spare locator that finds one element. */
export async function orAnchors(target: Locator, anchors: Locator[], timeout = 5000): Promise<Locator> {
  for (const end = Date.now() + timeout; Date.now() < end && !(await appears(target, Math.min(1000, timeout))); ) {
    for (const anchor of anchors) {
      if ((await anchor.count()) !== 1) continue;
      test.info().annotations.push({ type: "healed", description: `${anchor} stood in for ${target}` });
      return anchor;
    }
  }
  return target;
}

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

/** Puts the caret at the end of a field that lacks the focus. Playwright would put it at the start. */
export async function focusEnd(field: Locator): Promise<void> {
  await field.evaluate((element) => {
    if (element.matches(":focus-within")) return;
    element.focus();
    getSelection()?.modify("move", "forward", "documentboundary");
  });
}

/** Pastes into what has the focus, so that the page's paste handlers run. The clipboard is not touched. */
export async function paste(page: Page, text: string, field = page.locator(":focus").last()): Promise<void> {
  const unhandled = await field.evaluate((element, pasted) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", pasted);
    const init = { clipboardData, bubbles: true, cancelable: true, composed: true };
    return element.dispatchEvent(new ClipboardEvent("paste", init));
  }, text);
  if (unhandled) await page.keyboard.insertText(text);
}

/** As box.setChecked, but through its label if the page hides the box or draws the label over it. */
export async function setChecked(box: Locator, checked: boolean): Promise<void> {
  if ((await box.isChecked()) === checked) return;
  const handle = await box.evaluateHandle((element) => {
    const { width } = element.getBoundingClientRect();
    const hidden = width <= 1 || !element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
    const label = (element as HTMLInputElement).labels?.[0] ?? element.nextElementSibling;
    return hidden && label?.localName === "label" ? label : null;
  });
  const label = handle.asElement();
  if (!label) return box.setChecked(checked);
  await label.click();
  await expect(box).toBeChecked({ checked });
}

/** Chooses options by label or value, in a <select> or in a list that the page draws. */
export async function choose(list: Locator, wanted: string[]): Promise<void> {
  const page = list.page();
  if (
    await list.evaluate((element) => element.matches("select:not([aria-hidden=true])") && element.checkVisibility())
  ) {
    const indexes = (): Promise<number[]> =>
      list.evaluate((select: HTMLSelectElement, names) => {
        const options = Array.from(select.options);
        const bare = (text: string): string => text.replace(/\s+/g, " ").trim().toLowerCase();
        const find = (name: string): HTMLOptionElement | undefined =>
          options.find((o) => o.label === name) ??
          options.find((o) => o.value === name) ??
          options.find((o) => bare(o.label) === bare(name));
        return names.map((name) => find(name)?.index ?? -1);
      }, wanted);
    await expect.poll(indexes, `${list} offers ${wanted.join(", ")}`).not.toContain(-1);
    await list.selectOption((await indexes()).map((index) => ({ index })));
    return;
  }
  // A widget such as Select2 hides the <select>, and draws a combobox beside it.
  const isSelect = await list.evaluate((element) => element.localName === "select");
  const box = isSelect ? list.locator("..").locator("xpath=descendant-or-self::*[@role='combobox']").first() : list;
  const root = list.locator("xpath=ancestor::body").or(page.locator("body")).first();
  for (const name of wanted) {
    const option = getByRole(root, "option", { name, exact: true }).first();
    if (!(await option.isVisible())) await box.click();
    // A long list shows an option only once it is searched for.
    if (!(await appears(option, 1000))) await page.keyboard.type(name);
    if (wanted.length === 1 || (await option.getAttribute("aria-selected")) !== "true") await option.click();
  }
  if (wanted.length > 1 && (await root.getByRole("option").first().isVisible())) await page.keyboard.press("Escape");
}

/** Gives files to a file input, or to the chooser that a button opens. */
export async function upload(target: Locator, files: string[]): Promise<void> {
  if (await target.evaluate((element) => element.matches("input[type=file]"))) return target.setInputFiles(files);
  const [chooser] = await Promise.all([target.page().waitForEvent("filechooser"), target.click()]);
  await chooser.setFiles(files);
}

/** Scrolls the pane around an element: up, down, left, right, top, bottom, or by a number of pixels. */
export async function scroll(target: Locator, move: string): Promise<void> {
  await target.evaluate(async (element, how) => {
    const sideways = how === "left" || how === "right";
    const root = document.scrollingElement ?? document.documentElement;
    const scrolls = (box: Element): boolean =>
      (sideways ? box.scrollWidth - box.clientWidth : box.scrollHeight - box.clientHeight) > 1 &&
      (box === root || /auto|scroll/.test(getComputedStyle(box).overflow));
    // An application often scrolls a pane, while its document stays put.
    let pane: Element | null = element;
    if (element === root && !scrolls(root)) pane = document.elementFromPoint(innerWidth / 2, innerHeight / 2);
    while (pane && !scrolls(pane)) pane = pane.parentElement;
    const { clientWidth, clientHeight, scrollHeight } = pane ?? root;
    const screen = 0.85 * (sideways ? clientWidth : clientHeight);
    const ends = { top: -scrollHeight, bottom: scrollHeight };
    const moves: Record<string, number> = { up: -screen, down: screen, left: -screen, right: screen, ...ends };
    (pane ?? root).scrollBy({ [sideways ? "left" : "top"]: moves[how] ?? Number(how), behavior: "instant" });
    await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
  }, move);
}

/** Answers the page's dialogs until their listeners are removed, and collects their messages. */
export function answerDialogs(page: Page, answer: (dialog: Dialog) => Promise<void>): string[] {
  const messages: string[] = [];
  page.on("dialog", (dialog) => {
    messages.push(plain(dialog.message()));
    return answer(dialog);
  });
  return messages;
}

/** Tests for an answer to such a request. With no status, any 2xx or 3xx will do. */
export function answerTo(method: string, part: string, status?: number): (response: Response) => boolean {
  return (response) =>
    (!method || response.request().method() === method) &&
    urlWith(part).test(response.url()) &&
    (status ? response.status() === status : response.status() < 400);
}

/** Fails unless the download ends well, and has this text in its name or its URL. */
export async function expectDownload(download: Download, part: string): Promise<void> {
  expect(await download.failure(), "what stopped the download").toBeNull();
  if (!urlWith(part).test(download.url())) expect(plain(download.suggestedFilename())).toContain(plain(part));
}

/** The tabs that the test has moved to. */
export const visited = new WeakSet<Page>();

/** The newest tab that a page has opened. One that the test has not been in yet is waited for. */
export async function newestTab(from: Page): Promise<Page> {
  const newest = (): Page | undefined => from.context().pages().slice(1).pop();
  const known = newest();
  if (!known) await from.context().waitForEvent("page");
  for (let tries = 0; known && visited.has(known) && newest() === known && tries < 10; tries++) await pause(100);
  const tab = newest() ?? from;
  visited.add(tab);
  return tab;
}

/** What a test's tabs have done: open requests, errors not yet reported, and a count of all that happened. */
export const activity = new WeakMap<BrowserContext, { open: Set<Request>; errors: string[]; events: number }>();

/** Starts to note uncaught errors, and the site's writes and pages that fail. `settled` reports them. */
export function watchForErrors(page: Page): void {
  const context = page.context();
  const seen = { open: new Set<Request>(), errors: [] as string[], events: 0 };
  activity.set(context, seen);
  const domain = (url: string): string => new URL(url).hostname.split(".").slice(-2).join(".");
  const matters = (request: Request): boolean => /^(document|fetch|xhr)$/.test(request.resourceType());
  const fail = (request: Request, outcome: string | number): void => {
    const ours = context.pages().some((tab) => domain(tab.url()) === domain(request.url()));
    const counts = request.isNavigationRequest() || (ours && request.method() !== "GET");
    if (matters(request) && counts) seen.errors.push(`${request.method()} ${request.url().split("?")[0]}: ${outcome}`);
  };
  context.on("weberror", (event) => seen.errors.push(`uncaught ${event.error()}`));
  context.on("response", (response) => response.status() >= 400 && fail(response.request(), response.status()));
  context.on("requestfinished", (request) => seen.open.delete(request));
  context.on("requestfailed", (request) => {
    seen.open.delete(request);
    const cause = request.failure()?.errorText ?? "";
    if (!request.isNavigationRequest() && !/abort|cancel/i.test(cause)) fail(request, cause);
  });
  context.on("request", (request) => {
    if (matters(request)) seen.open.add(request);
    seen.events++;
  });
  context.on("page", () => seen.events++);
}

/** Waits for the requests that an action has started, and fails on an error. A check made sooner could see the old page. */
export async function settled(page: Page, { errorsExpected = false } = {}): Promise<void> {
  const seen = activity.get(page.context());
  if (!seen) return;
  // A read may be a stream that never ends, so it gets less time than a write or a page.
  const limit = (request: Request): number =>
    request.method() !== "GET" || request.isNavigationRequest() ? 10e3 : 2e3;
  const began = Date.now();
  for (let quiet = 0; quiet < 2; await pause(25)) {
    quiet = [...seen.open].some((request) => Date.now() - began < limit(request)) ? 0 : quiet + 1;
  }
  seen.open.clear();
  await page.waitForLoadState().catch((error) => (page.isClosed() ? undefined : Promise.reject(error)));
  const errors = seen.errors.splice(0);
  if (!errorsExpected) expect(errors, "uncaught errors and failed requests").toEqual([]);
}

/** Acts, and fails if nothing comes of it. Else a dead button would pass a check that was true already. */
export async function withEffect(page: Page, act: () => Promise<unknown>): Promise<void> {
  let opened = 0;
  const events = (): number => opened + (activity.get(page.context())?.events ?? 0);
  const onDownload = (): number => opened++;
  // With any listener, Playwright no longer answers a dialog by itself.
  const onDialog = (dialog: Dialog): Promise<void> => {
    opened++;
    return dialog.type() === "beforeunload" ? dialog.accept() : dialog.dismiss();
  };
  const look = async (): Promise<unknown[]> => [
    page.url(),
    await textOn(page),
    await page.locator(":root").ariaSnapshot(),
    await page.evaluate(() => `${getSelection()} ${document.querySelector(":read-write:focus")?.outerHTML}`),
  ];
  const before = { look: String(await retrying(look)), events: events() };
  page.on("download", onDownload).on("dialog", onDialog);
  await act();
  const changed = async (): Promise<boolean> =>
    events() > before.events || page.isClosed() || String(await look().catch(() => "left")) !== before.look;
  await expect.poll(changed, "the action changes the page or sends a request").toBe(true);
  page.off("download", onDownload).off("dialog", onDialog);
}

/** Checks that take their expect as an argument, so that they can be tried briefly. */
export type Checks = (page: Page, check: typeof expect) => Promise<void>;

/** Whether the checks come to hold within the time. */
export async function hold(page: Page, checks: Checks, timeout: number): Promise<boolean> {
  return checks(page, expect.configure({ timeout })).then(
    () => true,
    () => false,
  );
}

/** Acts until the checks hold, at most `times` times. It looks first, since they may hold already. */
export async function repeat(
  page: Page,
  times: number,
  act: () => Promise<void>,
  checks: Checks,
  timeout = 5000,
): Promise<void> {
  for (let done = 0; done < times; done++) {
    if (await hold(page, checks, 1000)) return;
    await act();
  }
  await checks(page, expect.configure({ timeout }));
}

/** Gives `use` a fresh load of a page, which cannot write. One that fails or is redirected proves nothing. */
export async function inCopy<T>(page: Page, url: string, use: (copy: Page) => Promise<T>): Promise<T> {
  const copy = await page.context().newPage();
  try {
    await copy.route("**/*", (route) => {
      const request = route.request();
      const isQuery = /"query"\s*:\s*"(\s|\\n)*(query|\{)/.test(request.postData() ?? "");
      return request.method() === "GET" || isQuery ? route.fallback() : route.abort("aborted");
    });
    const response = await copy.goto(url);
    await settled(copy, { errorsExpected: true });
    const path = (address: string): string => new URL(address).pathname.replace(/\/$/, "");
    expect(response?.status(), `the status of ${url}`).toBeLessThan(400);
    expect(path(copy.url()), `where ${url} leads`).toBe(path(url));
    return await use(copy);
  } finally {
    await copy.close();
  }
}

/** Loads a page afresh until the checks hold there, which proves that a change was saved. */
export async function expectStored(page: Page, url: string, checks: Checks, timeout = 15_000): Promise<void> {
  const brief = expect.configure({ timeout: 2000 });
  await expect(() => inCopy(page, url, (copy) => checks(copy, brief))).toPass({ timeout });
}

/** Fails if the checks hold before the action, since they would then hold whatever it did. */
export async function expectNotStoredYet(page: Page, url: string, checks: Checks): Promise<void> {
  const held = await inCopy(page, url, (copy) => hold(copy, checks, 300)).catch(() => false);
  expect(held, `the checks of ${url} hold before the action`).toBe(false);
}

/** What becomes of a request. With neither `status` nor `abort`, it goes to the server after `delay`. */
export type Mock = {
  status?: number;
  contentType?: string;
  body?: string;
  abort?: true;
  delay?: number;
  times?: number;
};

/** Answers such requests in the server's place. A later mock is asked first. */
export async function mock(page: Page, method: string, part: string, outcome: Mock): Promise<void> {
  const { abort, delay = 0, times = Number.POSITIVE_INFINITY, ...response } = outcome;
  let used = 0;
  await page.route(urlWith(part), async (route) => {
    if ((method && route.request().method() !== method) || used++ >= times) return route.fallback();
    await pause(delay);
    return abort ? route.abort() : response.status ? route.fulfill(response) : route.fallback();
  });
}

/** Sends headers to one origin. extraHTTPHeaders would give them to every site that a page loads from. */
export async function sendHeaders(page: Page, url: string, headers: Record<string, string>): Promise<void> {
  await page.context().route(
    ({ origin }) => origin === new URL(url).origin,
    (route) => route.fallback({ headers: { ...route.request().headers(), ...headers } }),
  );
}

/** The Authorization header for "USERNAME:PASSWORD". */
export function basicAuth(credentials: string): string {
  return `Basic ${Buffer.from(credentials).toString("base64")}`;
}

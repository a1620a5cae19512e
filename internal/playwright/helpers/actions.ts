// Actions, and the events that follow them.
import type { Dialog, Download, Locator, Page, Response } from "@playwright/test";
import { expect } from "@playwright/test";
import { appears, getByRole } from "./locators";
import { pause } from "./reads";
import { plain, urlWith } from "./values";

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

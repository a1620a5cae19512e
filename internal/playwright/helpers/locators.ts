// Locators that find what a target would.
import type { FrameLocator, Locator, Page } from "@playwright/test";
import { test } from "@playwright/test";
import { escapeCSS, type Scope, spelling, words } from "./values";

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

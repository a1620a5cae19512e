// The parts of a verdict: errors, effects and stored checks.
import type { BrowserContext, Dialog, Page, Request } from "@playwright/test";
import { expect } from "@playwright/test";
import { pause, retrying, textOn } from "./reads";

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

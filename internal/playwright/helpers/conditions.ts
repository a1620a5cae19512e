// Mocks, headers and credentials.
import { Buffer } from "node:buffer";
import type { Page } from "@playwright/test";
import { pause } from "./reads";
import { urlWith } from "./values";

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

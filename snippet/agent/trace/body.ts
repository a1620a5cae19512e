// What is kept of the answer to a write. The server looks in it for an error such as {"ok":false}.
import { clip } from "../dom/tree";
import type { Request } from "../wire.gen";

/** The most characters of a body that is passed on. A longer one is data, not a word on how the write went. */
export const SMALL_BODY = 32 * 1024;

export const ifSmall = (text: string): string | undefined => (text && text.length <= SMALL_BODY ? text : undefined);

/**
 * Whether to read on in a body that starts so. The write counts as unanswered meanwhile, so only JSON,
 * which is useless in part, is read to its end. Of other text the server gets what came with the status.
 */
export const worthReading = (start: string): boolean => start.length <= SMALL_BODY && /^\s*([{[]|$)/.test(start);

/** The path at which a request ended, if that is not where it was sent. */
export function redirectOf({ url }: Request, end: string): string | undefined {
  const pathOf = (address: string): string => address.replace(/^\w+:\/\/[^/]*|[?#].*/g, "");
  return end && pathOf(end) !== pathOf(url) ? clip(pathOf(end), 200) : undefined;
}

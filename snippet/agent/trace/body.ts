// What a 2xx answer may say of a write that failed all the same.
import { clip } from "../dom/tree";
import type { Request } from "../messages";

/** An error inside a 2xx, a "body error", is looked for in bodies up to this size. */
export const SMALL_BODY = 32 * 1024;

type Fields = Record<string, unknown>;

/** Whether a body that starts so is worth reading on. */
export const mayHoldError = (start: string): boolean => start.length <= SMALL_BODY && /^\s*([{[]|$)/.test(start);

const filled = (value: unknown): boolean => !!value && (typeof value !== "object" || Object.keys(value).length > 0);

/** A batch of GraphQL, JSON-RPC or tRPC answers is a list. Other lists are records, which may well be about errors. */
function isErrorInBatch(item: Fields | null): boolean {
  const keys = Object.keys(item ?? {})
    .sort()
    .join();
  return /^(data,)?errors(,extensions)?$|^error(,id,jsonrpc)?$/.test(keys) && filled(item?.errors ?? item?.error);
}

/** Keeps only what can say that a write failed, so that no other payload leaves the page. */
export function errorIn(text: string): string | undefined {
  if (!mayHoldError(text)) return undefined;
  try {
    const body = JSON.parse(text) as Fields | Fields[];
    const { errors, error, ok, success, message } = (Array.isArray(body) ? body.find(isErrorInBatch) : body) ?? {};
    return filled(errors) || filled(error) || ok === false || success === false
      ? JSON.stringify({ errors, error, ok, success, message })
      : undefined;
  } catch {
    return undefined;
  }
}

/** The path at which a request ended, if that is not where it was sent. */
export function redirectOf({ url }: Request, end: string): string | undefined {
  const pathOf = (address: string): string => address.replace(/^\w+:\/\/[^/]*|[?#].*/g, "");
  return end && pathOf(end) !== pathOf(url) ? clip(pathOf(end), 200) : undefined;
}

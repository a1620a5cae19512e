// What is kept of an answer's body. The server looks in it for an error such as {"ok":false}, or for why a request failed.
import { clip } from "../dom/tree";
import { READ_METHODS, type Request } from "../wire.gen";

/** The most characters of a body that are passed on. */
export const SMALL_BODY = 32 * 1024;
/** A longer answer to a read is data, and no refusal. */
const SMALL_READ = 8 * 1024;
/** An error page may have a long style sheet before its first word. */
const ERROR_PAGE = 256 * 1024;
const MAX_DETAIL = 4000;

const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: " " };

export const isWrite = ({ method }: Request): boolean => !READ_METHODS.includes(method);

export const ifSmall = (text: string): string | undefined => (text && text.length <= SMALL_BODY ? text : undefined);

/** How much of the answer to a request is worth reading, in characters. */
export const limitOf = (request: Request, status: number): number =>
  status >= 400 ? ERROR_PAGE : isWrite(request) ? SMALL_BODY : SMALL_READ;

/** Whether to read on in a body that starts so. A page or a file that came with a 2xx is no refusal. */
export const worthReading = (start: string, status: number): boolean =>
  status >= 400 || !/^\s*<(!doctype html|html)|^[^\0{[][^\ufffd]{0,64}\ufffd/i.test(start);

/** What to report of a body that starts with `text`. */
export function keptOf(request: Request, status: number, text: string): string | undefined {
  if (status >= 400)
    return clip(/^\s*</.test(text) ? wordsOf(text.slice(0, ERROR_PAGE)) : text, MAX_DETAIL) || undefined;
  const limit = limitOf(request, status);
  if (!worthReading(text, status) || (text.length > limit && !isWrite(request))) return undefined;
  return clip(text, limit) || undefined;
}

/**
 * The words of an error page. They are taken here, and not on the server, so that a password which the page
 * spells with entities is still masked. DOMParser would throw in a page that requires Trusted Types.
 */
function wordsOf(html: string): string {
  const entity = (whole: string, name: string): string => {
    const code = Number(name.replace(/^#x/i, "0x").replace("#", ""));
    return ENTITIES[name] ?? (code > 0 && code < 0xd800 ? String.fromCharCode(code) : whole);
  };
  return html
    .replace(/<!--.*?(-->|$)|<(style|script|svg|nav|noscript|template)\b.*?(<\/\2>|$)/gis, " ")
    .replace(/<\/title>/i, ":")
    .replace(/<[^>]*(>|$)/g, " ")
    .replace(/&(#?\w+);/g, entity)
    .replace(/\s+/g, " ")
    .trim();
}

/** A gRPC answer with no message has its status in headers. This writes them as the trailer that any other has in its body. */
export function trailerOf(header: (name: string) => string | null | undefined): string | undefined {
  const status = header("grpc-status");
  if (!status || status === "0") return undefined;
  return clip(`grpc-status: ${status}\r\ngrpc-message: ${header("grpc-message") ?? ""}`, MAX_DETAIL);
}

/** The path at which a request ended, if that is not where it was sent. */
export function redirectOf({ url }: Request, end: string): string | undefined {
  const pathOf = (address: string): string => address.replace(/^\w+:\/\/[^/]*|[?#].*/g, "");
  return end && pathOf(end) !== pathOf(url) ? clip(pathOf(end), 200) : undefined;
}

/** Whether a body is a GraphQL query, or a batch of them: a POST that only reads. cdp/graphql.go has the same rule. */
export function isQuery(body: unknown): boolean {
  if (typeof body !== "string" || !body.includes('"query"')) return false;
  try {
    const batch = [JSON.parse(body)].flat() as { query?: unknown }[];
    const reads = (text: unknown): boolean =>
      typeof text === "string" &&
      /^(\s|#.*\n)*(query\b|fragment\b|\{)/.test(text) &&
      !/\b(mutation|subscription)\b/.test(text);
    return batch.length > 0 && batch.every(({ query }) => reads(query));
  } catch {
    return false;
  }
}

// The js: and fetch: reads.

import type { Win } from "../dom/tree";
import { clip, stringify } from "../dom/tree";
import { Misuse } from "../misuse";

const MAX_DEPTH = 12;
const MAX_NODES = 20_000;
const MAX_BODY = 1 << 20;

export type Script = (element: Element | undefined) => unknown;

/**
 * Compiles an expression, a function or statements. A browser connection lifts
 * the page's content policy only until its call first yields, so compile before that.
 */
export function compile(win: Win, code: string): Script {
  const source = code.replace(/;\s*$/, "");
  const forms = [`return (${source}\n)`, `return (async()=>(${source}\n))()`];
  // Statements need a return. `const p = find(); p` would give undefined, and meet exists:false whatever p is.
  if (/\breturn\b/.test(code)) forms.push(`return (async()=>{${code}\n})()`);
  let problem: unknown;
  for (const form of forms) {
    try {
      const run = new win.Function(form);
      return (element) => {
        const value: unknown = run();
        return typeof value === "function" ? value(element) : value;
      };
    } catch (error) {
      if ((error as Error).name !== "SyntaxError") {
        const hint =
          "this page's content policy forbids js: in a pasted tab; check text or an element, or use the extension or managed Chrome";
        throw new Misuse("eval_blocked", hint);
      }
      problem ??= error;
    }
  }
  throw new Misuse(
    "bad_argument",
    `js: does not parse as an expression, a function or statements with a return: ${problem}`,
  );
}

/** Resolves the path of a fetch: read, which must stay on the page's origin. */
export function sameOrigin(win: Win, path: string): string {
  let url: URL | undefined;
  try {
    url = new win.URL(path, win.location.href);
  } catch {
    // Reported below.
  }
  if (url?.origin !== win.location.origin)
    throw new Misuse("bad_argument", "fetch: takes a path on the page's own origin, such as /api/cart");
  return url.href;
}

/** The body of a GET. An error status is an error, so that its page cannot meet a check. */
export async function fetchBody(win: Win, url: string): Promise<string> {
  const response = await win.fetch(url, {
    cache: "no-store",
    mode: "same-origin",
    // This read asks the server, so cdp/mock.go lets it pass by the header.
    headers: { "X-Tabproof": "read" },
    signal: win.AbortSignal.timeout(10_000),
  });
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  const reader = response.body?.pipeThrough(new win.TextDecoderStream()).getReader();
  let body = "";
  while (reader) {
    const { done, value } = await reader.read();
    if (done) break;
    body += value;
    if (body.length <= MAX_BODY) continue;
    void reader.cancel();
    throw new Error("the answer is over 1 MiB");
  }
  return body;
}

/** A copy that JSON can hold: cycles, BigInt, NaN and nodes become strings. */
export function plain(root: unknown): unknown {
  const path = new Set<object>();
  let budget = MAX_NODES;
  const copy = (value: unknown): unknown => {
    if (typeof value === "string" || typeof value === "boolean") return value;
    if (value === null || value === undefined) return null;
    if (typeof value === "number") return Number.isFinite(value) ? value : String(value);
    if (typeof value !== "object") return typeof value === "function" ? "[function]" : String(value);
    if (path.has(value)) return "[circular]";
    if (path.size > MAX_DEPTH || --budget < 0) return "[cut]";
    const kind = Object.prototype.toString.call(value).slice(8, -1);
    if (kind === "Date") return (value as Date).toJSON();
    if (/^(Error|DOMException|RegExp|URL|Location)$/.test(kind)) return String(value);
    if (kind === "Window" || typeof (value as Node).cloneNode === "function") return `[${kind}]`;
    path.add(value);
    try {
      if (Symbol.iterator in value) {
        const items: unknown[] = [];
        for (const item of value as Iterable<unknown>) {
          items.push(--budget < 0 ? "[cut]" : copy(item));
          if (budget < 0) break;
        }
        return items;
      }
      const fields = (value as { toJSON?(): object }).toJSON?.() ?? value;
      if (typeof fields !== "object") return copy(fields);
      return Object.fromEntries(Object.entries(fields).map(([key, field]) => [key, copy(field)]));
    } catch (error) {
      return `[unreadable: ${clip(String(error), 80)}]`;
    } finally {
      path.delete(value);
    }
  };
  return copy(root);
}

/** The spelling that a check compares. */
export function spell(value: unknown): string {
  const copy = value === undefined ? "undefined" : plain(value);
  return typeof copy === "string" ? copy : stringify(copy);
}

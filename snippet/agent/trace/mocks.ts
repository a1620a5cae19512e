// Answers fetch, XHR and beacons in the server's place, in a pasted tab. In any other the browser does.

import type { Win } from "../dom/tree";
import type { Mock } from "../wire.gen";
import type { Clock } from "./clock";

const METHOD = /^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)(?:\s+|$)/i;
const NO_BODY = [204, 205, 304];

function decoded(address: string): string {
  try {
    return decodeURIComponent(address);
  } catch {
    return address;
  }
}

/** The rule of verify.MatchesRequest: /orders/1 is not in /orders/17, and the query counts only if the pattern has one. */
export function matches(pattern: string, method: string, url: string): boolean {
  const [head = "", wanted = method] = METHOD.exec(pattern) ?? [];
  const part = pattern.slice(head.length);
  const address = url.replace(/[?=]/.test(part) ? /#.*/ : /[?#].*/, "");
  const word = /[\p{L}\p{M}\p{Nd}]/u;
  const joins = (own = "", next = ""): boolean => word.test(own) && (word.test(next) || /[-_]/.test(next));
  const plain = decoded(part);
  const standsIn = (text: string): boolean => {
    for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + 1)) {
      const [before, after] = [decoded(text.slice(0, at)), decoded(text.slice(at + part.length))];
      if (!joins(plain[0], before.at(-1)) && !joins(plain.at(-1), after[0])) return true;
    }
    return false;
  };
  return wanted.toUpperCase() === method && (!part || standsIn(address) || standsIn(decoded(address)));
}

/** Whether the mock stands in for the server, and does not only hold the request back. */
export const answers = (mock: Mock | undefined): boolean => !!mock && (mock.abort || mock.status > 0);

/** Gives an object properties of its own over its prototype's, and returns the function that removes them. */
function shadow(target: object, values: Record<string, unknown>): () => void {
  for (const [key, value] of Object.entries(values)) Object.defineProperty(target, key, { value, configurable: true });
  return () => {
    for (const key of Object.keys(values)) Reflect.deleteProperty(target, key);
  };
}

function responseOf(win: Win, xhr: XMLHttpRequest, { body, content_type }: Mock): unknown {
  try {
    if (xhr.responseType === "json") return JSON.parse(body);
    if (xhr.responseType === "blob") return new win.Blob([body], { type: content_type });
    if (xhr.responseType === "arraybuffer") return new win.TextEncoder().encode(body).buffer;
    if (xhr.responseType === "document") return new win.DOMParser().parseFromString(body, "text/html");
    return body;
  } catch {
    return null;
  }
}

export class Mocks {
  private list: Mock[] = [];
  /** Ends the mocked answer that an XHR has or waits for. */
  private readonly undo = new WeakMap<XMLHttpRequest, () => void>();

  constructor(
    private readonly clock: Clock,
    private readonly used: (id: number) => void,
  ) {}

  set(list: Mock[]): void {
    this.list = list;
  }

  /** Finds the mock for a request, and counts it as used. */
  take(win: Win, method: unknown, address: unknown): Mock | undefined {
    if (!this.list.length) return undefined;
    let url: string;
    try {
      url = new win.URL(String(address), win.document.baseURI).href;
    } catch {
      return undefined;
    }
    const verb = String(method).toUpperCase();
    const mock = /^https?:/.test(url) ? this.list.find(({ request }) => matches(request, verb, url)) : undefined;
    if (!mock) return undefined;
    if (mock.left && !--mock.left) this.list = this.list.filter((other) => other !== mock);
    this.used(mock.id);
    return mock;
  }

  fetch(win: Win, mock: Mock, address: unknown, signal: AbortSignal | null | undefined, send: () => unknown): unknown {
    return new win.Promise((resolve, reject) => {
      if (signal?.aborted) return reject(signal.reason);
      signal?.addEventListener("abort", () => reject(signal.reason), { once: true });
      this.later(mock, () => {
        if (!answers(mock)) return resolve(send());
        if (mock.abort) return reject(new win.TypeError("Failed to fetch"));
        const init = { status: mock.status, headers: { "content-type": mock.content_type } };
        const response = new win.Response(NO_BODY.includes(mock.status) ? null : mock.body, init);
        shadow(response, { url: new win.URL(String(address), win.document.baseURI).href });
        resolve(response);
      });
    });
  }

  /** A page hears no answer to a beacon, so there is none to make up. */
  beacon(mock: Mock, send: () => unknown): boolean {
    if (!answers(mock)) this.later(mock, send);
    return true;
  }

  /**
   * `opened` are the arguments of the XHR's open(). `resume` makes the request's cause current: what a handler changes
   * is observed only after these events are over, and would otherwise be taken for the page's own doing.
   */
  xhr(win: Win, mock: Mock, xhr: XMLHttpRequest, opened: unknown[], send: () => unknown, resume: () => void): void {
    const waits = opened.length > 2 && !opened[2];
    const fire = (...types: string[]): void => {
      if (!waits) resume();
      for (const type of types) xhr.dispatchEvent(new win.ProgressEvent(type));
    };
    let cancelled = false;
    const fail = (type: string): void => {
      this.forget(xhr);
      this.undo.set(xhr, shadow(xhr, { readyState: 4 }));
      fire("readystatechange", type, "loadend");
    };
    const answer = (): void => {
      if (cancelled) return;
      this.forget(xhr);
      if (!answers(mock)) return void send();
      if (mock.abort && waits) throw new win.DOMException("Failed to load", "NetworkError");
      if (mock.abort) return void fail("error");
      const values = {
        readyState: 4,
        status: mock.status,
        responseURL: new win.URL(String(opened[1]), win.document.baseURI).href,
        response: responseOf(win, xhr, mock),
        responseText: mock.body,
        getAllResponseHeaders: () => `content-type: ${mock.content_type}\r\n`,
        getResponseHeader: (name: string) => (/^content-type$/i.test(name) ? mock.content_type : null),
      };
      this.undo.set(xhr, shadow(xhr, values));
      fire("readystatechange", "load", "loadend");
    };
    // The browser takes the XHR for one that was never sent, so its own abort() and timeout would do nothing.
    const unshadow = shadow(xhr, { abort: () => fail("abort") });
    this.undo.set(xhr, () => {
      cancelled = true;
      unshadow();
    });
    if (waits) answer();
    else if (xhr.timeout && xhr.timeout < mock.delay_ms)
      this.clock.after(xhr.timeout, () => cancelled || fail("timeout"));
    else this.later(mock, answer);
  }

  /** Makes an XHR the browser's own again, as when it is opened anew. */
  forget(xhr: XMLHttpRequest): void {
    this.undo.get(xhr)?.();
    this.undo.delete(xhr);
  }

  /** A hidden tab's timers take a second, so an answer with no delay uses none. */
  private later({ delay_ms }: Mock, run: () => void): void {
    if (delay_ms) this.clock.after(delay_ms, run);
    else this.clock.hop(run);
  }
}

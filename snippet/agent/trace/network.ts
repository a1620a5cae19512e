// Fetch, XHR and beacons: who sent each, and how it ended.

import type { Win } from "../dom/tree";
import { clip } from "../dom/tree";
import { READ_METHODS, type Request } from "../wire.gen";
import { ifSmall, redirectOf, SMALL_BODY, worthReading } from "./body";
import type { Cause, Causes } from "./cause";
import { apply, type Callable, type Realm } from "./realm";

const MAX_KEPT = 200;
const MAX_ROUTINES = 500;
const HASHED = 64 * 1024;
const LEAVING_MS = 10_000;

export interface Exchange {
  readonly request: Request;
  readonly cause: Cause;
  /** When it began, by the wall clock, and how long its answer took. */
  readonly at: number;
  ms?: number;
  /** Its method, path and GraphQL operation: equal for each beat of a heartbeat or an autosave. */
  readonly routine: string;
  /** How often the page had sent the same routine by itself before. */
  readonly precedents: number;
  /** How many reads of its body are pending. */
  readers: number;
  /** Set only while its start is announced. */
  fresh: boolean;
  /** Its outcome has been reported outside a step. */
  told?: boolean;
  /** Ends the wait for a request that only probably follows from the action. */
  end(): void;
}

export const isWrite = ({ method }: Request): boolean => !READ_METHODS.includes(method);

/** Equal for a request and its retry. A body that cannot be read at once is like no other. */
function digest(body: unknown): string {
  const part = (value: unknown): string =>
    typeof value === "string"
      ? value
      : `${(value as File).name} ${(value as File).size} ${(value as File).lastModified}`;
  let text: string;
  if (body === null || body === undefined || typeof body === "string") text = body ?? "";
  else if (ArrayBuffer.isView(body))
    text = new Uint8Array(body.buffer, body.byteOffset, Math.min(body.byteLength, HASHED + 1)).join();
  else if (typeof (body as FormData).getAll === "function") text = [...(body as FormData)].flat().map(part).join();
  else return String(Math.random());
  if (text.length > HASHED) return String(Math.random());
  let hash = 0;
  for (let i = 0; i < text.length; i++) hash = (Math.imul(hash, 31) + text.charCodeAt(i)) | 0;
  return `${text.length}.${hash}`;
}

export class Network {
  /** The latest exchanges, oldest first. */
  readonly kept: Exchange[] = [];
  readonly unfinished = new Set<Exchange>();
  dropped = 0;
  /** When the page last began to leave. Browsers then fail its open requests as if the network had. */
  leftAt = -Infinity;

  private count = 0;
  private readonly routines = new Map<string, number>();
  private readonly responses = new WeakMap<object, Exchange>();
  /** The response that each scope got last. A stream's reader does not say which it reads, so it is taken to be that. */
  private readonly streams = new WeakMap<object, Exchange>();

  constructor(
    private readonly causes: Causes,
    private readonly changed: (exchange: Exchange) => void,
  ) {}

  track(realm: Realm): void {
    this.trackFetch(realm);
    this.trackReaders(realm);
    this.trackXhr(realm);
    realm.wrap(realm.prototypeOf("Navigator"), "sendBeacon", (original, self, args) => {
      const queued = apply(original, self, args);
      this.finish(this.start(realm.win, "POST", args[0], "beacon", null), {});
      return queued;
    });
  }

  start(
    win: Win,
    verb: unknown,
    address: unknown,
    kind: Request["kind"],
    body: unknown,
    cause = this.causes.current(),
  ): Exchange {
    const { causes } = this;
    const method = String(verb).toUpperCase();
    let url = String(address);
    try {
      url = new win.URL(url, win.document.baseURI).href;
    } catch {
      // The request fails by itself, and is reported as it was written.
    }
    const operation = typeof body === "string" ? /"operationName":"(\w+)"/.exec(body.slice(0, 4096))?.[1] : "";
    const routine = `${method} ${url.split("?")[0]} ${operation ?? ""}`;
    const precedents = this.routines.get(routine) ?? 0;
    const request: Request = { id: String(++this.count), method, url: clip(url, 2000), kind, cause: "unknown" };
    if (isWrite(request)) {
      request.key = digest(body);
      if (this.routines.size >= MAX_ROUTINES) this.routines.clear();
      if (!causes.isDeliberate(cause) || !causes.isOurs(cause)) this.routines.set(routine, precedents + 1);
    }
    const end = causes.begin(cause);
    // The action's own requests are not counted as work here: they are reported, and the server
    // decides how long to wait for each (a write until the timeout, a GET only for a while).
    if (cause.kind === "action" || kind === "beacon") end();
    const exchange: Exchange = { request, cause, at: Date.now(), routine, precedents, readers: 0, fresh: true, end };
    if (this.kept.push(exchange) > MAX_KEPT) this.dropped += this.kept.splice(0, 1).length;
    if (this.unfinished.size < MAX_KEPT) this.unfinished.add(exchange);
    this.changed(exchange);
    exchange.fresh = false;
    return exchange;
  }

  /** The page's last request of the same kind before this one. */
  previous(exchange: Exchange): Request | undefined {
    return this.kept.slice(0, this.kept.indexOf(exchange)).findLast(({ routine }) => routine === exchange.routine)
      ?.request;
  }

  finish(exchange: Exchange, outcome: Partial<Request>, certain = false): void {
    const { clock } = this.causes;
    if (outcome.failure && !certain && clock.now() - this.leftAt < LEAVING_MS) {
      // If the page is still here by then, the failure was real.
      clock.after(LEAVING_MS / 10, () => this.finish(exchange, outcome, true));
      return;
    }
    exchange.ms ??= Date.now() - exchange.at;
    exchange.end();
    this.update(exchange, { answered: true, ...outcome });
  }

  private update(exchange: Exchange, change: Partial<Request>): void {
    const { answered, open } = Object.assign(exchange.request, change);
    if (answered && !open) this.unfinished.delete(exchange);
    this.changed(exchange);
  }

  private trackFetch(realm: Realm): void {
    const { causes } = this;
    const clone = realm.win.Response.prototype.clone;
    const read = realm.win.ReadableStreamDefaultReader.prototype.read;
    const peek = async (response: Response): Promise<string> => {
      const reader = clone.call(response).body?.getReader();
      const decoder = new realm.win.TextDecoder();
      let text = "";
      while (reader && worthReading(text)) {
        const { done, value } = await read.call(reader);
        if (done) return text;
        text += decoder.decode(value, { stream: true });
      }
      reader?.cancel().catch(() => {});
      return text;
    };
    const answered = (exchange: Exchange, response: Response): void => {
      const { status } = response;
      this.responses.set(response, exchange);
      this.streams.set(exchange.cause.scope, exchange);
      exchange.request.redirect = redirectOf(exchange.request, response.url);
      const type = response.headers.get("content-type") ?? "";
      const sized = response.headers.has("content-length");
      if (!isWrite(exchange.request) || !response.ok || !(/[/+]json\b/.test(type) || (sized && !/stream/.test(type)))) {
        this.finish(exchange, { status });
        return;
      }
      this.update(exchange, { status });
      peek(response).then(
        (text) => this.finish(exchange, { body: ifSmall(text) }),
        (error: Error) =>
          this.finish(exchange, error?.name === "AbortError" ? {} : { failure: "the answer broke off" }),
      );
    };
    realm.wrap(realm.win, "fetch", (original, self, args) => {
      if (causes.isAside(causes.current())) return apply(original, self, args);
      const input = args[0] as Partial<globalThis.Request> | null;
      const init = (args[1] ?? {}) as RequestInit;
      const promise = apply(original, self, args);
      const kind = (init.mode ?? input?.mode) === "no-cors" ? "beacon" : "fetch";
      const exchange = this.start(
        realm.win,
        init.method ?? input?.method ?? "GET",
        input?.url ?? input,
        kind,
        init.body ?? (input?.bodyUsed ? input : null),
      );
      return causes.settleUnder(promise, exchange.cause, (value, failed) => {
        const error = value as Error | undefined;
        if (!failed) answered(exchange, value as Response);
        else if ((init.signal ?? input?.signal)?.aborted && error?.name !== "TimeoutError")
          this.finish(exchange, { aborted: true });
        else this.finish(exchange, { failure: clip(String(error?.message ?? "failed"), 200) });
      });
    });
  }

  /** A request stays open while the page waits for its body. */
  private trackReaders(realm: Realm): void {
    const { causes } = this;
    const reading = (original: Callable, self: object, args: unknown[]): unknown => {
      const cause = causes.current();
      if (!causes.listener && !causes.isOurs(cause) && !causes.isDeliberate(cause)) return apply(original, self, args);
      const exchange = this.responses.get(self) ?? this.streams.get(cause.scope);
      let promise = apply(original, self, args) as Promise<unknown>;
      // When json() rejects and nothing catches it, Chromium fires no unhandledrejection, since no
      // script threw the error. Throwing it again makes a page that chokes on its answer show an error.
      if (original.name === "json") {
        promise = promise.catch((error: Error) => {
          throw error?.name === "SyntaxError" ? new realm.win.SyntaxError(error.message) : error;
        });
      }
      if (exchange?.cause.kind !== "action" || cause.kind !== "action")
        return causes.settleUnder(promise, cause, causes.begin(cause));
      exchange.readers++;
      this.update(exchange, { open: true });
      return causes.settleUnder(promise, cause, () => this.update(exchange, { open: --exchange.readers > 0 }));
    };
    for (const method of ["json", "text", "blob", "arrayBuffer", "formData", "bytes"]) {
      realm.wrap(realm.prototypeOf("Response"), method, reading);
    }
    realm.wrap(realm.prototypeOf("ReadableStreamDefaultReader"), "read", reading);
    const stream = new realm.win.ReadableStream() as unknown as { values?(): object };
    if (stream.values) realm.wrap(Object.getPrototypeOf(stream.values()), "next", reading);
  }

  private trackXhr(realm: Realm): void {
    const { causes } = this;
    const opened = new WeakMap<XMLHttpRequest, unknown[]>();
    const sent = new WeakMap<XMLHttpRequest, Exchange>();
    const onEvent = (event: Event): void => {
      const xhr = event.target as XMLHttpRequest;
      const exchange = sent.get(xhr);
      if (!exchange) return;
      causes.ran(exchange.cause);
      if (event.type === "abort") settle(xhr, { aborted: true });
      else if (event.type === "error") settle(xhr, { failure: "network error" });
      else if (event.type === "timeout") settle(xhr, { failure: "timed out" });
      else if (xhr.readyState === 4 && xhr.status)
        settle(xhr, {
          status: xhr.status,
          body: bodyOf(xhr, exchange),
          redirect: redirectOf(exchange.request, xhr.responseURL),
        });
    };
    const settle = (xhr: XMLHttpRequest, outcome: Partial<Request>): void => {
      const exchange = sent.get(xhr);
      sent.delete(xhr);
      if (!exchange) return;
      const blob = outcome.status && xhr.responseType === "blob" && (xhr.response as Blob | null);
      if (!blob || blob.size > SMALL_BODY || !isWrite(exchange.request)) {
        this.finish(exchange, outcome);
        return;
      }
      causes
        .aside(() => blob.text())
        .then(
          (text) => this.finish(exchange, { ...outcome, body: ifSmall(text) }),
          () => this.finish(exchange, outcome),
        );
    };
    const bodyOf = (xhr: XMLHttpRequest, { request }: Exchange): string | undefined => {
      if (!isWrite(request)) return undefined;
      if (xhr.responseType === "json") return ifSmall(JSON.stringify(xhr.response));
      if (xhr.responseType === "arraybuffer" && xhr.response?.byteLength <= SMALL_BODY)
        return ifSmall(new TextDecoder().decode(xhr.response));
      return xhr.responseType === "" || xhr.responseType === "text" ? ifSmall(xhr.responseText) : undefined;
    };
    const prototype = realm.prototypeOf("XMLHttpRequest");
    realm.wrap<XMLHttpRequest>(prototype, "open", (original, xhr, args) => {
      // open() on an XHR that is in use aborts its request, and fires no event.
      settle(xhr, xhr.readyState === 4 && xhr.status ? { status: xhr.status } : { aborted: true });
      opened.set(xhr, args);
      for (const type of ["readystatechange", "abort", "error", "timeout"]) xhr.addEventListener(type, onEvent);
      return apply(original, xhr, args);
    });
    realm.wrap<XMLHttpRequest>(prototype, "send", (original, xhr, args) => {
      const [method, url] = opened.get(xhr) ?? [];
      if (!method || xhr.readyState !== 1 || sent.has(xhr)) return apply(original, xhr, args);
      const exchange = this.start(realm.win, method, url, "fetch", args[0]);
      sent.set(xhr, exchange);
      causes.route(xhr, { ...exchange.cause, timer: 0 });
      try {
        return apply(original, xhr, args);
      } catch (error) {
        settle(xhr, { failure: "network error" });
        throw error;
      }
    });
  }
}

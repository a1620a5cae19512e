// Fetch, XHR and beacons: who sent each, and how it ended.

import type { Win } from "../dom/tree";
import { clip } from "../dom/tree";
import type { Request } from "../wire.gen";
import { isQuery, isWrite, keptOf, limitOf, redirectOf, trailerOf, worthReading } from "./body";
import type { Cause, Causes } from "./cause";
import { type Details, MAX_BODY } from "./details";
import { answers, type Mocks } from "./mocks";
import { Peeks } from "./peek";
import { apply, type Callable, type Realm } from "./realm";
import type { Sockets } from "./sockets";

const MAX_KEPT = 200;
const MAX_ROUTINES = 500;
const HASHED = 64 * 1024;
const LEAVING_MS = 10_000;
/** How long a step waits for a body that only the agent reads. */
const PEEK_MS = 500;
/** How much of a stream is followed, in characters. If the page does not read it, the browser keeps as much for it. */
const MAX_STREAMED = 4 << 20;
const STREAM_TYPE = /event-stream|nd-?json|jsonl|json-seq|stream\+json/;
/** An answer that only names a job, as a 202 does, and leaves its outcome to come. */
const TICKET = /^\{[^{}]{0,200}"(event|job|task)_?id":[^{}]{1,200}\}\s*$/i;
/** The field that says what a request to a shared address is for: GraphQL's, JSON-RPC's or a form's. */
const OPERATION = /(?:"(?:operationName|method|action)": ?"|(?:^|[?&])action=)([\w./-]+)/;

export interface Exchange {
  readonly request: Request;
  readonly cause: Cause;
  /** When it began, by the wall clock, and how long its answer took. */
  readonly at: number;
  ms?: number;
  /** Its method, path and operation: equal for each beat of a heartbeat or an autosave. */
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

export { isWrite };

/** The start of a request's body, as far as it can say what the request is for. */
function startOf(body: unknown): string {
  if (typeof body === "string") return body.slice(0, HASHED);
  const action = typeof (body as FormData | null)?.getAll === "function" && (body as FormData).get("action");
  return action ? `action=${action}` : "";
}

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
  /** Whose each response is, and the streams and readers of those that are peeked at. */
  private readonly responses = new WeakMap<object, Exchange>();
  /** The response that each scope got last. A reader that is not known is taken to read that. */
  private readonly streams = new WeakMap<object, Exchange>();

  constructor(
    private readonly causes: Causes,
    private readonly sockets: Sockets,
    private readonly changed: (exchange: Exchange) => void,
    readonly mocks: Mocks,
    readonly details?: Details,
  ) {}

  track(realm: Realm): void {
    this.trackFetch(realm);
    this.trackReaders(realm);
    this.trackXhr(realm);
    realm.wrap(realm.prototypeOf("Navigator"), "sendBeacon", (original, self, args) => {
      const began_ms = Date.now();
      const mock = this.mocks.take(realm.win, "POST", args[0]);
      const send = (): unknown => apply(original, self, args);
      const queued = mock ? this.mocks.beacon(mock, send) : send();
      const mocked = answers(mock);
      const exchange = this.start(realm.win, "POST", args[0], "beacon", null, undefined, { began_ms, mocked });
      this.details?.sent(exchange.request.id, null, args[1]);
      this.finish(exchange, mock?.abort ? { failure: "network error" } : { status: mock?.status || undefined }, true);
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
    facts: Partial<Request> = {},
  ): Exchange {
    const { causes } = this;
    const method = String(verb).toUpperCase();
    let url = String(address);
    try {
      url = new win.URL(url, win.document.baseURI).href;
    } catch {
      // The request fails by itself, and is reported as it was written.
    }
    const sent = startOf(body);
    const operation = (OPERATION.exec(sent.slice(0, 4096)) ?? OPERATION.exec(url))?.[1];
    const routine = `${method} ${url.split("?")[0]} ${operation ?? ""}`;
    const precedents = this.routines.get(routine) ?? 0;
    const request: Request = { id: String(++this.count), method, url: clip(url, 2000), kind, cause: "unknown" };
    Object.assign(request, { began_ms: facts.began_ms ?? Date.now(), mocked: facts.mocked || undefined });
    if (isWrite(request)) {
      Object.assign(
        request,
        { opaque: facts.opaque, keepalive: facts.keepalive },
        {
          key: digest(body),
          precedents: precedents || undefined,
          query: isQuery(body) || undefined,
        },
      );
      if (this.routines.size >= MAX_ROUTINES) this.routines.clear();
      if (!causes.isDeliberate(cause) || !causes.isOurs(cause)) this.routines.set(routine, precedents + 1);
    }
    const end = causes.begin(cause, "a request");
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
      // Leaving a page makes its open requests fail. Wait a moment: if the page is still here, the failure was real.
      clock.after(LEAVING_MS / 10, () => this.finish(exchange, outcome, true));
      return;
    }
    exchange.ms ??= Date.now() - exchange.at;
    exchange.end();
    const { status, body } = { ...exchange.request, ...outcome };
    if (isWrite(exchange.request) && (status === 202 || TICKET.test(body ?? ""))) this.sockets.listen(exchange.cause);
    this.update(exchange, { answered: true, ...outcome });
  }

  private update(exchange: Exchange, change: Partial<Request>): void {
    const { answered, open } = Object.assign(exchange.request, change);
    if (answered && !open) this.unfinished.delete(exchange);
    this.changed(exchange);
  }

  /** Whether the server has a use for the body: that of any write, and of a read that a step's action sent. */
  private wantsBody({ request, cause }: Exchange): boolean {
    return isWrite(request) || this.causes.isDeliberate(cause);
  }

  /** Keeps a request open while somebody reads its body. Returns the function that says they have finished. */
  private reading(exchange: Exchange): () => void {
    let reads = true;
    exchange.readers++;
    this.update(exchange, { open: true });
    return () => {
      if (reads) this.update(exchange, { open: --exchange.readers > 0 });
      reads = false;
    };
  }

  private answered(exchange: Exchange, response: Response, peeks: Peeks<Exchange>): void {
    const { request, cause } = exchange;
    const { status, headers } = response;
    this.responses.set(response, exchange);
    this.streams.set(cause.scope, exchange);
    request.redirect = redirectOf(request, response.url);
    this.details?.answered(request.id, headers);
    const type = headers.get("content-type") ?? "";
    const trailer = trailerOf((name) => headers.get(name));
    const length = headers.get("content-length");
    const limit = limitOf(request, status);
    if (response.ok && STREAM_TYPE.test(type) && !trailer) {
      if (this.causes.isDeliberate(cause)) this.followStream(exchange, response, peeks);
      else if (response.body) this.responses.set(response.body, exchange);
      this.finish(exchange, { status, streaming: true });
      return;
    }
    const wordless = !status || /^(image|audio|video|font)\//.test(type);
    const useless = wordless || (!isWrite(request) && Number(length) > limit);
    if (trailer || useless || !this.wantsBody(exchange)) {
      // Chrome keeps no body that nobody reads, and a page seldom reads that of an error.
      if (!wordless && (this.details || status >= 400))
        this.peek(peeks, exchange, response, (text) => text.length <= MAX_BODY).catch(() => {});
      this.finish(exchange, { status, body: trailer });
      return;
    }
    let text = "";
    const peeked = this.peek(peeks, exchange, response, (soFar) => {
      text = soFar;
      return text.length <= limit && worthReading(text, status);
    });
    const kept = (): Partial<Request> => ({ body: keptOf(request, status, text) });
    if (isWrite(request) && response.ok && (/[/+]json\b/.test(type) || length)) {
      // A JSON body, or one of known length, is no endless stream and may hold {"ok":false}. Keep the write open
      // until it has been read.
      this.update(exchange, { status });
      peeked.then(
        () => this.finish(exchange, kept()),
        (error: Error) =>
          this.finish(exchange, error?.name === "AbortError" ? {} : { failure: "the answer broke off" }),
      );
      return;
    }
    const finished = this.reading(exchange);
    this.finish(exchange, { status });
    const tell = (): void => {
      cancel();
      this.update(exchange, kept());
      finished();
    };
    const cancel = this.causes.clock.after(PEEK_MS, tell);
    peeked.then(tell, tell);
  }

  /** Reads a body beside the page for as long as `readOn` says, and keeps it for the details. */
  private peek(
    peeks: Peeks<Exchange>,
    exchange: Exchange,
    response: Response,
    readOn: (text: string) => boolean,
  ): Promise<void> {
    let text = "";
    let whole = true;
    const peeked = peeks.peek(response, exchange, (piece) => {
      text += piece;
      whole = readOn(text);
      return whole;
    });
    const { details } = this;
    const keep = (): void => {
      const all = new TextEncoder().encode(text).length === Number(response.headers.get("content-length"));
      details?.received(exchange.request.id, text, whole || all);
    };
    if (details) peeked.then(keep, () => details.received(exchange.request.id, text, false));
    return peeked;
  }

  /** Reports each event of an event stream, or each line of NDJSON, as a frame. */
  private followStream(exchange: Exchange, response: Response, peeks: Peeks<Exchange>): void {
    const { sockets, causes } = this;
    const wire = sockets.follow(exchange.request.url, exchange.cause);
    const separator = response.headers.get("content-type")?.includes("event-stream") ? /\r?\n\r?\n/ : /\n/;
    let rest = "";
    let length = 0;
    const ended = (): void => {
      if (rest.trim()) sockets.received(wire, rest);
      sockets.closed(wire);
    };
    peeks
      .peek(response, exchange, (piece) => {
        const frames = (rest + piece).split(separator);
        rest = frames.pop() ?? "";
        for (const frame of frames) if (frame) sockets.received(wire, frame);
        length += piece.length;
        return length < MAX_STREAMED && causes.isDeliberate(exchange.cause);
      })
      .then(ended, ended);
  }

  private trackFetch(realm: Realm): void {
    const { causes } = this;
    const peeks = new Peeks(realm, causes.clock, this.responses);
    realm.wrap(realm.win, "fetch", (original, self, args) => {
      if (causes.isAside(causes.current())) return apply(original, self, args);
      const input = args[0] as Partial<globalThis.Request> | null;
      const init = (args[1] ?? {}) as RequestInit;
      const method = String(init.method ?? input?.method ?? "GET");
      const began_ms = Date.now();
      const mock = this.mocks.take(realm.win, method, input?.url ?? input);
      const send = (): unknown => apply(original, self, args);
      const promise = mock
        ? this.mocks.fetch(realm.win, mock, input?.url ?? input, init.signal ?? input?.signal, send)
        : send();
      const opaque = (init.mode ?? input?.mode) === "no-cors" || undefined;
      const exchange = this.start(
        realm.win,
        method,
        input?.url ?? input,
        opaque && !/^post$/i.test(method) ? "beacon" : "fetch",
        init.body ?? (input?.bodyUsed ? input : null),
        causes.current(),
        { opaque, keepalive: !!(init.keepalive ?? input?.keepalive) || undefined, began_ms, mocked: answers(mock) },
      );
      this.details?.sent(exchange.request.id, init.headers ?? input?.headers, init.body ?? input?.body);
      return causes.settleUnder(promise, exchange.cause, (value, failed) => {
        const error = value as Error | undefined;
        if (!failed) this.answered(exchange, value as Response, peeks);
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
        return causes.settleUnder(promise, cause, causes.begin(cause, "a body"));
      return causes.settleUnder(promise, cause, this.reading(exchange));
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
    const headers = new WeakMap<XMLHttpRequest, unknown[][]>();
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
      const { status = 0 } = outcome;
      if (status && this.details) {
        const lines = xhr.getAllResponseHeaders().matchAll(/^([^:\r\n]+): (.*)/gm);
        this.details.answered(
          exchange.request.id,
          Array.from(lines, (line) => line.slice(1)),
        );
        const text = textOf(xhr, MAX_BODY);
        if (text) this.details.received(exchange.request.id, text, true);
      }
      const blob = status && xhr.responseType === "blob" && (xhr.response as Blob | null);
      if (!blob || outcome.body || blob.size > limitOf(exchange.request, status) || !this.wantsBody(exchange)) {
        this.finish(exchange, outcome);
        return;
      }
      causes
        .aside(() => blob.text())
        .then(
          (text) => this.finish(exchange, { ...outcome, body: keptOf(exchange.request, status, text) }),
          () => this.finish(exchange, outcome),
        );
    };
    const textOf = (xhr: XMLHttpRequest, limit: number): string => {
      const { responseType, response } = xhr;
      if (!response) return "";
      if (responseType === "arraybuffer") return new TextDecoder().decode(response.slice(0, limit + 1));
      if (responseType === "json") return isLong(xhr, limit) ? "" : JSON.stringify(response);
      return typeof response === "string" ? response : "";
    };
    // Asking by name for a header that another origin does not expose logs an error in the console.
    const headerOf = (xhr: XMLHttpRequest, name: string): string | undefined =>
      new RegExp(`^${name}: (.*)`, "im").exec(xhr.getAllResponseHeaders())?.[1];
    const isLong = (xhr: XMLHttpRequest, limit: number): boolean => Number(headerOf(xhr, "content-length")) > 8 * limit;
    const bodyOf = (xhr: XMLHttpRequest, exchange: Exchange): string | undefined => {
      const { request } = exchange;
      if (!this.wantsBody(exchange)) return undefined;
      return (
        trailerOf((name) => headerOf(xhr, name)) ??
        keptOf(request, xhr.status, textOf(xhr, limitOf(request, xhr.status)))
      );
    };
    const prototype = realm.prototypeOf("XMLHttpRequest");
    realm.wrap<XMLHttpRequest>(prototype, "open", (original, xhr, args) => {
      // open() on an XHR that is in use aborts its request, and fires no event.
      settle(xhr, xhr.readyState === 4 && xhr.status ? { status: xhr.status } : { aborted: true });
      this.mocks.forget(xhr);
      opened.set(xhr, args);
      if (this.details) headers.set(xhr, []);
      for (const type of ["readystatechange", "abort", "error", "timeout"]) xhr.addEventListener(type, onEvent);
      return apply(original, xhr, args);
    });
    realm.wrap<XMLHttpRequest>(this.details && prototype, "setRequestHeader", (original, xhr, args) => {
      headers.get(xhr)?.push(args);
      return apply(original, xhr, args);
    });
    realm.wrap<XMLHttpRequest>(prototype, "send", (original, xhr, args) => {
      const [method, url] = opened.get(xhr) ?? [];
      if (!method || xhr.readyState !== 1 || sent.has(xhr)) return apply(original, xhr, args);
      const mock = this.mocks.take(realm.win, method, url);
      const exchange = this.start(realm.win, method, url, "fetch", args[0], undefined, { mocked: answers(mock) });
      this.details?.sent(exchange.request.id, headers.get(xhr), args[0]);
      sent.set(xhr, exchange);
      causes.route(xhr, { ...exchange.cause, timer: 0 });
      try {
        const send = (): unknown => apply(original, xhr, args);
        const resume = (): void => causes.enter({ ...exchange.cause, timer: 0 });
        return mock ? this.mocks.xhr(realm.win, mock, xhr, opened.get(xhr) ?? [], send, resume) : send();
      } catch (error) {
        settle(xhr, { failure: "network error" });
        throw error;
      }
    });
  }
}

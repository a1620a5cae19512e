// What the copy of a page is still doing. All of it is the load's, so nothing here traces a cause.

import type { Win } from "../dom/tree";
import { clip } from "../dom/tree";
import { apply, type Callable, type Realm } from "../trace/realm";
import { SHORT_MS } from "../trace/timers";
import type { Request } from "../wire.gen";

const MAX_REQUESTS = 50;

export class Work {
  /** The requests that are open, failed or stopped. */
  readonly requests = new Set<Request>();
  /** It has a socket, a stream or a worker, any of which may bring more. */
  live = false;
  private activeAt = Date.now();
  /** Short timers, scripts that are loading, bodies that are being read, and sockets that have yet to answer. */
  private readonly pending = new Set<unknown>();

  get busy(): boolean {
    return this.pending.size > 0;
  }

  get quietMs(): number {
    return Date.now() - this.activeAt;
  }

  readonly disturb = (): void => {
    this.activeAt = Date.now();
  };

  begin(method: string, url: string, kind: Request["kind"] = "fetch"): Request {
    const request: Request = { id: "", method, url: clip(url, 300), kind, cause: "unknown" };
    if (this.requests.size < MAX_REQUESTS) this.requests.add(request);
    return request;
  }

  private end(request: Request, status: number, cancelled = false): void {
    Object.assign(request, { answered: true, status });
    if (cancelled || (status > 0 && status < 400)) this.requests.delete(request);
    this.disturb();
  }

  /** Counts `source` as pending until it fires one of `types`. */
  awaitEvent(source: EventTarget, types: string): void {
    this.pending.add(source);
    for (const type of types.split(" ")) source.addEventListener(type, () => this.settle(source), { once: true });
  }

  private settle(token: unknown): void {
    if (this.pending.delete(token)) this.disturb();
  }

  /** Must come before the wrappers that stop writes, so that it hears only of what is sent. */
  track(realm: Realm): void {
    this.trackRequests(realm);
    this.trackTimers(realm);
    for (const name of ["WebSocket", "EventSource", "Worker"]) {
      realm.wrapConstructor<EventTarget>(name, (source) => {
        this.live = true;
        source.addEventListener("message", this.disturb);
        if (name !== "Worker") this.awaitEvent(source, "open error");
      });
    }
    realm.wrap<WebSocket>(realm.prototypeOf("WebSocket"), "send", (original, socket, args) => {
      this.disturb();
      return apply(original, socket, args);
    });
    // Apps that keep their data in the browser read it from here as they load.
    realm.wrap(realm.prototypeOf("IDBFactory"), "open", (original, self, args) => {
      const request = apply(original, self, args) as IDBRequest;
      this.awaitEvent(request, "success error blocked");
      return request;
    });
  }

  private trackRequests(realm: Realm): void {
    realm.wrap(realm.win, "fetch", async (original, self, args) => {
      const { method, url, mode, signal } = args[0] as globalThis.Request;
      const request = this.begin(method, url, mode === "no-cors" ? "beacon" : "fetch");
      try {
        const response = (await apply(original, self, args)) as Response;
        this.live ||= /stream|ndjson/.test(response.headers.get("content-type") ?? "");
        this.end(request, response.status, response.type.startsWith("opaque"));
        return response;
      } catch (error) {
        this.end(request, 0, signal.aborted && signal.reason?.name !== "TimeoutError");
        throw error;
      }
    });
    for (const name of ["json", "text", "blob", "arrayBuffer"]) {
      realm.wrap<Response>(realm.prototypeOf("Response"), name, (original, response, args) => {
        const request = this.begin("GET", response.url);
        return (apply(original, response, args) as Promise<unknown>).finally(() => this.end(request, 0, true));
      });
    }
    const opened = new WeakMap<XMLHttpRequest, [string, string]>();
    const prototype = realm.prototypeOf("XMLHttpRequest");
    realm.wrap<XMLHttpRequest>(prototype, "open", (original, xhr, args) => {
      const result = apply(original, xhr, args);
      opened.set(xhr, [String(args[0]).toUpperCase(), new URL(String(args[1]), realm.win.document.baseURI).href]);
      return result;
    });
    realm.wrap<XMLHttpRequest>(prototype, "send", (original, xhr, args) => {
      const request = this.begin(...(opened.get(xhr) ?? ["GET", ""]));
      for (const type of ["load", "error", "timeout", "abort"])
        xhr.addEventListener(type, () => request.answered || this.end(request, xhr.status, type === "abort"));
      return apply(original, xhr, args);
    });
  }

  private trackTimers(realm: Realm): void {
    const { win } = realm;
    const timers = new Map<unknown, object>();
    realm.wrap(win, "setTimeout", (original, self, [callback, delay, ...rest]) => {
      if (typeof callback !== "function" || Number(delay) > SHORT_MS)
        return apply(original, self, [callback, delay, ...rest]);
      const token = {};
      const run = (...args: unknown[]): void => {
        this.pending.delete(token);
        timers.delete(id);
        apply(callback as Callable, win, args);
      };
      const id = apply(original, self, [run, delay, ...rest]);
      this.pending.add(token);
      timers.set(id, token);
      return id;
    });
    for (const name of ["clearTimeout", "clearInterval"]) {
      realm.wrap(win, name, (original, self, args) => {
        this.pending.delete(timers.get(args[0]));
        timers.delete(args[0]);
        return apply(original, self, args);
      });
    }
    if (win.document.hidden) drawWithoutFrames(win);
  }
}

/** A hidden tab gets no animation frames, so a page that draws in one would stay empty. */
function drawWithoutFrames(win: Win): void {
  win.requestAnimationFrame = (callback) => win.setTimeout(() => callback(win.performance.now()), 16);
  win.cancelAnimationFrame = (id) => win.clearTimeout(id);
}

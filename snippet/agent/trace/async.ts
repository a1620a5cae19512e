// Storage, crypto and the other APIs that call back later, with no timer or request.
import type { Cause, Causes } from "./cause";
import { hasHandler } from "./handlers";
import { type Around, apply, type Callable, type Realm } from "./realm";
import { SHORT_MS } from "./timers";

/** A smooth scroll makes its first move within this long. */
const SCROLL_START_MS = 50;

const PROMISED: Record<string, string> = {
  SubtleCrypto:
    "encrypt decrypt sign verify digest generateKey deriveKey deriveBits importKey exportKey wrapKey unwrapKey",
  Clipboard: "read readText write writeText",
  Blob: "text arrayBuffer bytes",
  CacheStorage: "open match delete keys has",
  Cache: "match matchAll add addAll put delete keys",
  CookieStore: "get getAll set delete",
  Permissions: "query",
  HTMLImageElement: "decode",
  Scheduler: "yield",
  OffscreenCanvas: "convertToBlob",
  Element: "requestFullscreen",
  Request: "json text blob arrayBuffer formData bytes",
  IDBFactory: "databases",
  StorageManager: "estimate getDirectory persist persisted",
  FileSystemHandle: "queryPermission requestPermission remove",
  FileSystemDirectoryHandle: "getFileHandle getDirectoryHandle removeEntry",
  FileSystemFileHandle: "getFile createWritable",
  FileSystemWritableFileStream: "write truncate",
  WritableStream: "close",
  WritableStreamDefaultWriter: "write close",
  ReadableStream: "pipeTo",
  CredentialsContainer: "get create store",
  ServiceWorkerContainer: "register getRegistration getRegistrations",
  PushManager: "subscribe getSubscription",
  PushSubscription: "unsubscribe",
  MediaDevices: "enumerateDevices getUserMedia",
  NavigatorUAData: "getHighEntropyValues",
  BaseAudioContext: "decodeAudioData",
  FontFace: "load",
  FontFaceSet: "load",
};

/** The same for functions that belong to a global itself. */
const PROMISED_STATICS: Record<string, string> = {
  window: "createImageBitmap",
  Notification: "requestPermission",
  WebAssembly: "compile instantiate compileStreaming instantiateStreaming",
};

/** The methods that take a callback and return a promise. */
const CALLING_BACK: [owner: string, method: string][] = [
  ["Scheduler", "postTask"],
  ["LockManager", "request"],
];

/** Follows storage, crypto and the like. Only an action's calls are touched. */
export function trackAsync(realm: Realm, causes: Causes): void {
  const traced = (
    owner: string | object | undefined,
    method: string,
    trace: (cause: Cause, call: () => unknown, self: object, args: unknown[]) => unknown,
  ) =>
    realm.wrap<object>(typeof owner === "string" ? realm.prototypeOf(owner) : owner, method, (original, self, args) => {
      const cause = causes.current();
      const call = (): unknown => apply(original, self, args);
      return causes.isOurs(cause) || causes.isDeliberate(cause) ? trace(cause, call, self, args) : call();
    });
  const bindAll = (args: unknown[], cause: Cause, before?: () => void): void => {
    for (const [index, arg] of args.entries())
      if (typeof arg === "function") args[index] = causes.bind(arg as Callable, cause, before);
  };
  const until = (target: EventTarget, cause: Cause, types: string): void => {
    const end = causes.begin(cause, `a ${types.split(" ")[0]} event`);
    causes.route(target, cause);
    const over = (): void => {
      causes.ran(cause);
      end();
    };
    for (const type of types.split(" ")) target.addEventListener(type, over, { once: true });
  };

  const promised = (owner: string | object | undefined, methods: string): void => {
    for (const method of methods.split(" ")) {
      traced(owner, method, (cause, call) => {
        const result = call();
        // A polyfill that came before the agent may take only a callback.
        return typeof (result as Promise<unknown> | undefined)?.then === "function"
          ? causes.settleUnder(result, cause, causes.begin(cause, `${method}()`))
          : result;
      });
    }
  };
  for (const [owner, methods] of Object.entries(PROMISED)) promised(owner, methods);
  for (const [name, methods] of Object.entries(PROMISED_STATICS)) promised(Reflect.get(realm.win, name), methods);
  for (const [owner, method] of CALLING_BACK) {
    traced(owner, method, (cause, call, _, args) => {
      bindAll(args, cause);
      return causes.settleUnder(call(), cause, causes.begin(cause, `${method}()`));
    });
  }
  for (const [owner, method] of [
    ["Document", "startViewTransition"],
    ["HTMLCanvasElement", "toBlob"],
    ["Geolocation", "getCurrentPosition"],
  ] as const) {
    traced(owner, method, (cause, call, _, args) => {
      if (typeof args[0] === "function") bindAll(args, cause, causes.begin(cause, `${method}()`));
      else causes.expectFollowUp(cause, `${method}()`, 100);
      return call();
    });
  }
  // Chrome encodes a picture in idle tasks.
  for (const [owner, method] of [
    ["HTMLCanvasElement", "toBlob"],
    ["OffscreenCanvas", "convertToBlob"],
  ] as const) {
    traced(owner, method, ({ scope }, call) => {
      causes.clock.wake(() => scope === causes.scope && scope.work.size > 0);
      return call();
    });
  }
  for (const method of ["readAsText", "readAsDataURL", "readAsArrayBuffer", "readAsBinaryString"]) {
    traced("FileReader", method, (cause, call, reader) => {
      call();
      until(reader as FileReader, cause, "loadend");
    });
  }
  traced("IDBFactory", "open", (cause, call) => {
    const request = call() as IDBOpenDBRequest;
    until(request, cause, "success error blocked");
    return request;
  });
  traced("IDBDatabase", "transaction", (cause, call) => {
    const transaction = call() as IDBTransaction;
    cause.scope.stored ||= transaction.mode !== "readonly";
    until(transaction, cause, "complete abort");
    return transaction;
  });
  for (const owner of ["IDBObjectStore", "IDBIndex"]) {
    for (const method of "add put get getAll getAllKeys getKey delete clear count openCursor openKeyCursor".split(
      " ",
    )) {
      traced(owner, method, (cause, call) => {
        const request = call() as IDBRequest;
        causes.route(request, cause);
        return request;
      });
    }
  }
  for (const method of ["setItem", "removeItem", "clear"]) {
    traced("Storage", method, (cause, call) => {
      cause.scope.stored = true;
      return call();
    });
  }
  // `img = new Image(); img.onload = show; img.src = url` is work to wait for.
  // With no listener it is a tracking pixel, which must not delay the verdict.
  realm.wrapSetter<HTMLImageElement>(realm.prototypeOf("HTMLImageElement"), "src", (image) => {
    const cause = causes.current();
    if (!causes.isOurs(cause) || image.isConnected) return;
    causes.clock.hop(
      () =>
        !image.isConnected &&
        !image.complete &&
        hasHandler(image, "load", "error") &&
        until(image, cause, "load error"),
    );
    causes.route(image, cause);
  });
  // `fetch(url, {signal: AbortSignal.timeout(500)})` is no reason to wait 500 ms.
  // With an abort listener the signal is being used as a timer, and is waited for.
  traced(realm.win.AbortSignal, "timeout", (cause, call, _, [delay]) => {
    const signal = call() as AbortSignal;
    if (Number(delay) <= SHORT_MS)
      causes.clock.hop(() => !signal.aborted && hasHandler(signal, "abort") && until(signal, cause, "abort"));
    return signal;
  });
  const scrolling: Around<unknown> = (original, self, args) => {
    const cause = causes.current();
    if (causes.isOurs(cause) && !cause.scope.scrolls) {
      cause.scope.scrolls = true;
      causes.expectFollowUp(cause, "scrolling", SCROLL_START_MS);
    }
    return apply(original, self, args);
  };
  for (const method of ["scroll", "scrollTo", "scrollBy", "scrollIntoView"]) {
    for (const owner of [realm.win, realm.prototypeOf("Element")]) realm.wrap(owner, method, scrolling);
  }
  // Their first callbacks come with the next frame.
  for (const owner of ["IntersectionObserver", "ResizeObserver"]) {
    traced(owner, "observe", (cause, call) => {
      if (!cause.scope.followUntil) causes.expectFollowUp(cause, owner);
      return call();
    });
  }
}

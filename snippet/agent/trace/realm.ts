// Wraps a window's built-ins, and puts them back.

import type { Win } from "../dom/tree";

export type Callable = (this: unknown, ...args: unknown[]) => unknown;

/** Stands between the page and a method: `original` is to be applied to `self` and `args`. */
export type Around<Self> = (original: Callable, self: Self, args: unknown[]) => unknown;

export const apply: (original: Callable, self: unknown, args: unknown[]) => unknown = Reflect.apply;

type Slot = "value" | "get" | "set";

/** One window's changes. Wrappers are proxies, so they keep their original's name, length and look. */
export class Realm {
  private readonly undo: (() => void)[] = [];
  private readonly listeners: [string, EventListener][] = [];
  private active = true;
  private root: Element | null = null;

  constructor(readonly win: Win) {}

  /** The prototype of a constructor that this browser may lack. */
  prototypeOf(name: string): object | undefined {
    return (this.win as unknown as Record<string, { prototype?: object } | undefined>)[name]?.prototype;
  }

  wrap<Self = unknown>(owner: object | undefined, key: string | symbol, around: Around<Self>): void {
    this.replace(owner, key, "value", {
      apply: (original, self, args) => (this.active ? around(original, self, args) : apply(original, self, args)),
    });
  }

  /** Calls `made` with each new instance. */
  wrapConstructor<T extends object>(name: string, made: (instance: T, args: unknown[]) => void): void {
    const prototype = this.prototypeOf(name);
    const proxy: Callable | undefined = this.replace(this.win, name, "value", {
      construct: (original, args, target) => {
        const instance = Reflect.construct(original, args, target === proxy ? original : target);
        if (this.active) made(instance, args);
        return instance;
      },
    });
    if (proxy && prototype) this.define(prototype, "constructor", "value", proxy);
  }

  /** Calls `set` after each assignment to the property. */
  wrapSetter<Self>(owner: object | undefined, key: string, set: (self: Self) => void): void {
    this.replace(owner, key, "set", {
      apply: (original, self, args) => {
        apply(original, self, args);
        if (this.active) set(self);
      },
    });
  }

  /** Calls `got` at each read of the property. */
  wrapGetter<Self>(owner: object | undefined, key: string, got: (self: Self) => void): void {
    this.replace(owner, key, "get", {
      apply: (original, self, args) => {
        const value = apply(original, self, args);
        if (this.active) got(self);
        return value;
      },
    });
  }

  /** Listens on the window, ahead of the page where the agent came first. */
  listen<E extends Event>(types: string, listener: (event: E) => void): void {
    for (const type of types.split(" ")) this.listeners.push([type, listener as EventListener]);
  }

  /** Adds the listeners, and again after a document.open(), which drops them with the root element. */
  attach(): void {
    const root = this.win.document.documentElement;
    if (root && root === this.root) return;
    this.root = root;
    for (const [type, listener] of this.listeners) this.win.addEventListener(type, listener, true);
  }

  onRestore(undo: () => void): void {
    this.undo.push(undo);
  }

  /** A wrapper that the page has wrapped in turn must stay, and passes calls through. */
  restore(): void {
    this.active = false;
    try {
      for (const undo of this.undo.splice(0).reverse()) undo();
      for (const [type, listener] of this.listeners) this.win.removeEventListener(type, listener, true);
    } catch {
      // The frame has moved to another origin, and its old window needs no restoring.
    }
  }

  private replace(owner: object | undefined, key: string | symbol, slot: Slot, handler: ProxyHandler<Callable>) {
    const original: unknown = owner && Object.getOwnPropertyDescriptor(owner, key)?.[slot];
    if (!owner || typeof original !== "function") return undefined;
    const proxy = new Proxy(original as Callable, handler);
    this.define(owner, key, slot, proxy);
    return proxy;
  }

  private define(owner: object, key: string | symbol, slot: Slot, replacement: Callable): void {
    const before = Object.getOwnPropertyDescriptor(owner, key);
    if (!before || !Reflect.defineProperty(owner, key, { ...before, [slot]: replacement })) return;
    this.undo.push(() => {
      if (Object.getOwnPropertyDescriptor(owner, key)?.[slot] === replacement)
        Reflect.defineProperty(owner, key, before);
    });
  }
}

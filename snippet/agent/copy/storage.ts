// Gives the copy of a page its own web storage and cookie writes, which end with it. A page that
// saves its state as it loads, or signs out when a stopped write fails, would otherwise change the tab's.

import type { Win } from "../dom/tree";
import type { StorageItem } from "../wire.gen";

/** A sandboxed page, or a browser set to block site data, throws on any look at its storage. */
export function itemsOf(win: Win, name: "localStorage" | "sessionStorage"): StorageItem[] {
  try {
    const storage = win[name];
    const names = Array.from({ length: storage.length }, (_, i) => storage.key(i) ?? "");
    return names.map((name) => ({ name, value: storage.getItem(name) ?? "" }));
  } catch {
    return [];
  }
}

function scratchStorage(win: Win, from: StorageItem[]): Storage {
  const items = new Map(from.map(({ name, value }) => [name, value]));
  const methods: Storage = Object.setPrototypeOf(
    {
      get length() {
        return items.size;
      },
      key: (index: number) => [...items.keys()][index] ?? null,
      getItem: (name: unknown) => items.get(String(name)) ?? null,
      setItem: (name: unknown, value: unknown) => void items.set(String(name), String(value)),
      removeItem: (name: unknown) => void items.delete(String(name)),
      clear: () => items.clear(),
    },
    win.Storage.prototype,
  );
  // Pages also write `localStorage.theme = "dark"`, and list the items with Object.keys.
  return new Proxy(methods, {
    get: (target, name) => (name in target ? Reflect.get(target, name) : items.get(name as string)),
    set: (_, name, value) => !!items.set(String(name), String(value)),
    has: (target, name) => name in target || items.has(name as string),
    deleteProperty: (_, name) => items.delete(name as string) || true,
    ownKeys: () => [...items.keys()],
    getOwnPropertyDescriptor: (_, name) =>
      items.has(name as string)
        ? { value: items.get(name as string), configurable: true, enumerable: true, writable: true }
        : undefined,
  });
}

export function separateStorage(win: Win, local: StorageItem[], session: StorageItem[]): void {
  for (const [name, items] of [
    ["localStorage", local],
    ["sessionStorage", session],
  ] as const) {
    Reflect.defineProperty(win, name, { value: scratchStorage(win, items), configurable: true, enumerable: true });
  }
  const real = Object.getOwnPropertyDescriptor(win.Document.prototype, "cookie");
  /** What the copy has written, with null for what it has deleted. */
  const written = new Map<string, string | null>();
  const nameOf = (pair: string): string => pair.split("=")[0]?.trim() ?? "";
  Reflect.defineProperty(win.Document.prototype, "cookie", {
    ...real,
    get(this: Document): string {
      const kept = String(real?.get?.call(this)).split("; ");
      return [...kept.filter((pair) => !written.has(nameOf(pair))), ...written.values()].filter(Boolean).join("; ");
    },
    set(text: unknown) {
      const [pair = "", ...options] = String(text).split(";");
      const ended = (option: string): boolean =>
        /^\s*max-age=(0|-)/i.test(option) || Date.parse(/^\s*expires=(.*)/i.exec(option)?.[1] ?? "") < Date.now();
      written.set(nameOf(pair), options.some(ended) ? null : pair.trim());
    },
  });
}

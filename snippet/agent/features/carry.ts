// Moves a page's state from a pasted tab to managed Chrome: read in the one, restored in the other.

import { announceChange, setValue } from "../act/synthetic/elements";
import { is, shadowOf, type Win } from "../dom/tree";
import type { WindowHandlers } from "../methods";
import type { CarriedState, CarryChunk, CarryProgress, CarryReadParams, CarryRestoreParams, Field } from "../wire.gen";

/** Characters of state in one reply. Escaped and as UTF-8 they stay under the 2 MiB of a message. */
const CHUNK_CHARACTERS = 300_000;
/** The inputs that hold nothing that a person typed or chose, and files. */
const LEFT_BEHIND = /^(button|submit|reset|image|hidden|file)$/;

type Control = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

/** The state that is being read, as ASCII JSON so that a chunk can end anywhere. */
const reading = new WeakMap<Win, string>();

function carryRead(win: Win, { offset }: CarryReadParams): CarryChunk {
  const state = (offset > 0 && reading.get(win)) || serialise(win);
  const end = offset + CHUNK_CHARACTERS;
  if (end < state.length) reading.set(win, state);
  else reading.delete(win);
  return { chunk: state.slice(offset, end), total: state.length };
}

function serialise(win: Win): string {
  const items = (storage: Storage) =>
    Array.from({ length: storage.length }, (_, i) => storage.key(i) ?? "").map((name) => ({
      name,
      value: storage.getItem(name) ?? "",
    }));
  const state: CarriedState = {
    url: win.location.href,
    cookie: unlessDenied(() => win.document.cookie, ""),
    local: unlessDenied(() => items(win.localStorage), []),
    session: unlessDenied(() => items(win.sessionStorage), []),
    fields: Array.from(controls(win), ([key, control]): Field => ({ key, values: valuesOf(control) })),
  };
  return JSON.stringify(state).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** A sandboxed page, or a browser set to block site data, throws on any look at its storage. */
export function unlessDenied<T>(read: () => T, otherwise: T): T {
  try {
    return read();
  } catch {
    return otherwise;
  }
}

function carryRestore(win: Win, { origin, fields }: CarryRestoreParams): CarryProgress {
  const url = win.location.href;
  const loaded = win.document.readyState === "complete" && url !== "about:blank";
  // A redirect to a sign-in page elsewhere must not get what was typed here.
  if (!loaded || win.location.origin !== origin) return { url, loaded, missing: fields };
  const present = controls(win);
  const missing = fields.filter(({ key, values }) => {
    const control = present.get(key);
    return !control?.isConnected || !restore(control, values);
  });
  return { url, loaded, missing };
}

function restore(control: Control, values: string[]): boolean {
  if (JSON.stringify(valuesOf(control)) === JSON.stringify(values)) return true;
  if (is(control, "select")) {
    const options = Array.from(control.options);
    if (!values.every((value) => options.some((option) => option.value === value))) return false;
    for (const option of options) option.selected = values.includes(option.value);
    announceChange(control);
  } else if (isToggle(control)) {
    // React hears of a toggle only by its click. A radio goes off when another goes on.
    if (control.type === "checkbox" || values.length > 0) control.click();
  } else {
    setValue(control, values[0] ?? "");
    announceChange(control);
  }
  return true;
}

function isToggle(control: Control): boolean {
  return control.type === "checkbox" || control.type === "radio";
}

function valuesOf(control: Control): string[] {
  if (is(control, "select")) return Array.from(control.selectedOptions, (option) => option.value);
  if (isToggle(control)) return (control as HTMLInputElement).checked ? ["on"] : [];
  return [control.value];
}

/**
 * Keys leave out ids, which frameworks make up afresh at each load. Look-alikes are told apart
 * by their order and number, so in a list of another length no wrong row is touched.
 */
function controls(win: Win): Map<string, Control> {
  const kinds = new Map<string, Control[]>();
  const visit = (root: ParentNode) => {
    for (const element of root.querySelectorAll("*")) {
      const inner = shadowOf(element) ?? (is(element, "iframe") ? element.contentDocument : null);
      if (inner) visit(inner);
      if (!(is(element, "input") || is(element, "textarea") || is(element, "select"))) continue;
      if (LEFT_BEHIND.test(element.type)) continue;
      const hints = ["name", "aria-label", "placeholder"].map((name) => element.getAttribute(name));
      const label = element.labels?.[0]?.firstChild?.textContent?.trim().slice(0, 80);
      const kind = JSON.stringify([element.type, ...hints, label, isToggle(element) && element.value]);
      if (!kinds.get(kind)?.push(element)) kinds.set(kind, [element]);
    }
  };
  visit(win.document);
  const keyed = ([kind, alike]: [string, Control[]]) =>
    alike.map((control, i) => [`${kind}${i}/${alike.length}`, control] as const);
  return new Map(Array.from(kinds).flatMap(keyed));
}

export const carryMethods: WindowHandlers<"carryRead" | "carryRestore"> = { carryRead, carryRestore };

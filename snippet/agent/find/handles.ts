// Numbers that stand for elements in messages. The server turns them into refs.

import { roleOf, surfaceOf } from "../dom/aria";
import { plainName } from "../dom/name";
import { closest, isAttached } from "../dom/tree";
import type { Staleness } from "../wire.gen";
import { identityOf, isSameRow, type RowIdentity } from "./rows";
import { holders } from "./words";

/** Twice the server's bound on refs, since frames and inputs take handles too. */
const MAX_HANDLES = 1000;
/** Bounds the places and the elements that are looked at for a handle's like. */
const MAX_NEAR = 20;

interface Binding {
  element: WeakRef<Element>;
  tag: string;
  role: string;
  name: string;
  row: RowIdentity;
}

/** A handle is bound to its node and to that node's role, name and row. */
export class Handles {
  private readonly bindings = new Map<number, Binding>();
  private readonly numbers = new WeakMap<Element, number>();
  private last = 0;

  of(element: Element): number {
    let handle = this.numbers.get(element) ?? 0;
    let binding = this.bindings.get(handle);
    if (!binding || this.mismatch(binding, element)) {
      handle = ++this.last;
      binding = {
        element: new WeakRef(element),
        tag: element.localName,
        role: roleOf(element),
        name: plainName(element),
        row: identityOf(element),
      };
      this.numbers.set(element, handle);
    }
    this.bindings.delete(handle);
    this.bindings.set(handle, binding);
    if (this.bindings.size > MAX_HANDLES) this.bindings.delete(this.bindings.keys().next().value as number);
    return handle;
  }

  /** Whether the element has been given a handle. */
  has(element: Element): boolean {
    return this.bindings.has(this.numbers.get(element) ?? 0);
  }

  /** The node behind a handle while it is on the page, whatever has become of it. */
  node(handle: number): Element | null {
    const element = this.bindings.get(handle)?.element.deref();
    return element && isAttached(element) ? element : null;
  }

  /** Why the handle no longer stands for what it did, if it does not. */
  staleness(handle: number): Staleness | undefined {
    const binding = this.bindings.get(handle);
    const element = this.node(handle);
    if (!binding || !element) return "removed";
    return surfaceOf(element) || binding.role === "file" ? this.mismatch(binding, element) : "hidden";
  }

  /**
   * Whether a handle's element has only been drawn anew, as by `list.innerHTML = rows()`: it has
   * left the page, and its like stands in a row of the same record, or has newly come where it had no row.
   */
  wasRedrawn(handle: number, root: Element): boolean {
    const binding = this.bindings.get(handle);
    if (!binding?.row.named || this.node(handle)) return false;
    const tag = CSS.escape(binding.tag);
    const record = binding.row.texts[0];
    const near = (words: string): Element[] =>
      holders(root, words)
        .slice(0, MAX_NEAR)
        .flatMap((holder) => closest(holder, (at) => !!at.querySelector(tag)) ?? [])
        .flatMap((row) => [...row.querySelectorAll(tag)].slice(0, MAX_NEAR));
    const isLike = (like: Element): boolean => !!surfaceOf(like) && !this.mismatch(binding, like);
    if (record) return near(record).some(isLike);
    if (!binding.name) return false;
    const labelled = root.querySelectorAll(`${tag}[aria-label="${CSS.escape(binding.name)}"]`);
    // A look-alike that already has a handle is no redrawn copy: it was there all along, like another banner's Close
    // button.
    return [...near(binding.name), ...labelled].some((like) => !this.has(like) && isLike(like));
  }

  private mismatch(binding: Binding, element: Element): Staleness | undefined {
    if (roleOf(element) !== binding.role || plainName(element) !== binding.name) return "renamed";
    return isSameRow(binding.row, identityOf(element)) ? undefined : "other_row";
  }
}

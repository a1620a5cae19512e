// Numbers that stand for elements in messages. The server turns them into refs.

import { roleOf, surfaceOf } from "../dom/aria";
import { plainName } from "../dom/name";
import { isAttached } from "../dom/tree";
import type { Staleness } from "../wire.gen";
import { identityOf, isSameRow, type RowIdentity } from "./rows";

/** Twice the server's bound on refs, since frames and inputs take handles too. */
const MAX_HANDLES = 1000;

interface Binding {
  element: WeakRef<Element>;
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

  private mismatch(binding: Binding, element: Element): Staleness | undefined {
    if (roleOf(element) !== binding.role || plainName(element) !== binding.name) return "renamed";
    return isSameRow(binding.row, identityOf(element)) ? undefined : "other_row";
  }
}

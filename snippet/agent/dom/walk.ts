// Walks of a large page. What an earlier walk found in a part that has not changed
// is used again, so that a step costs what it changed, and not the page's size.

import { changedSince, currentRevision } from "./revisions";

/** A smaller part is as quick to walk as to look up. */
const LEAST_PART = 32;

type Read = (element: Element) => unknown;

/** Something that can change with no mutation, such as a field's value. */
interface Dependency {
  element: Element;
  read: Read;
  value?: unknown;
}

interface Part<T> {
  revision: number;
  /** How many elements it has. */
  size: number;
  found: T[];
  dependencies: Dependency[];
}

/** What the walks of one kind have found. */
export type Parts<T> = WeakMap<Element, Part<T>>;

export class Walk<T> {
  /** The caller adds to this. */
  readonly found: T[] = [];
  private readonly dependencies: Dependency[] = [];
  /** For each part that is worth keeping, the function that keeps it. */
  private readonly keepers: ((revision: number) => void)[] = [];
  private size = 0;
  private unkeepable = 0;

  /** What `outline` reads of a part's own element is a dependency of that part. */
  constructor(
    private readonly parts: Parts<T>,
    private readonly outline?: Read,
  ) {}

  /** Counts an element that is no part by itself. */
  count(): void {
    this.size++;
  }

  /** Adds what `visit` finds in `element`, which must owe nothing to what was visited before it. */
  part(element: Element, visit: (element: Element) => void): void {
    const { found, dependencies, size, unkeepable } = this;
    const known = this.parts.get(element);
    if (known && !changedSince(element, known.revision) && known.dependencies.every(holds)) {
      for (const item of known.found) found.push(item);
      for (const dependency of known.dependencies) dependencies.push(dependency);
      this.size += known.size;
      return;
    }
    if (known) this.parts.delete(element);
    const [foundFrom, dependenciesFrom] = [found.length, dependencies.length];
    visit(element);
    const added = ++this.size - size;
    if (added < LEAST_PART || this.unkeepable > unkeepable) return;
    const [foundTo, dependenciesTo] = [found.length, dependencies.length];
    this.keepers.push((revision) => {
      const own = this.outline ? [{ element, read: this.outline }] : [];
      const kept = [...own, ...dependencies.slice(dependenciesFrom, dependenciesTo)];
      for (const dependency of kept as Dependency[]) dependency.value ??= dependency.read(dependency.element);
      this.parts.set(element, { revision, size: added, found: found.slice(foundFrom, foundTo), dependencies: kept });
    });
  }

  /** The parts around `element` are walked again once `read` gives another value for it. */
  dependOn(element: Element, read: Read): void {
    this.dependencies.push({ element, read });
  }

  /** The parts around this place are always walked again. */
  keepNothing(): void {
    this.unkeepable++;
  }

  /** Keeps the parts for later walks, if this one met at least `least` elements. The page must not have changed since it began. */
  end(document: Document, least: number): void {
    if (this.size < least) return;
    const revision = currentRevision(document);
    for (const keep of this.keepers) keep(revision);
  }
}

const holds = ({ element, read, value }: Dependency): boolean => read(element) === value;

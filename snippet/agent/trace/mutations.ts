// Labels each change to the page with its cause, and learns which parts change by themselves.

import { flatParent, isElement, observerIn, type Root, windowOf } from "../dom/tree";
import { isExcluded } from "../dom/visible";
import type { Label } from "../wire.gen";
import type { Cause, Causes } from "./cause";

const OPTIONS: MutationObserverInit = { subtree: true, childList: true, attributeOldValue: true, characterData: true };
/** Between steps the observer is off for REST_MS after this many records, which keeps it cheap on a busy page. */
const IDLE_BUDGET = 100;
const REST_MS = 1000;
/** Changes closer together than this are one change. */
const SAME_BURST_MS = 30;
/** How far up a change looks for a part that was changing before. */
const REGION_DEPTH = 3;

/** One change: a mutation record, or an element whose state was set from script. */
export type Touch = Pick<MutationRecord, "type" | "target"> & Partial<MutationRecord>;

export interface Sink {
  touched(touch: Touch, label: Label, cause: Cause): void;
  /** Ends a batch of touches; `label` is the strongest among them. */
  batch(label: Label, cause: Cause): void;
}

interface Rhythm {
  last: number;
  /** The time between the last two bursts, or 0 after only one. */
  gap: number;
}

const regionOf = ({ target }: Touch): Element | null => (isElement(target) ? target : flatParent(target));

export class Mutations {
  sink: Sink | null = null;
  private readonly observers = new Map<Document, MutationObserver>();
  private readonly rhythms = new WeakMap<Element, Rhythm>();
  private resting: (() => void) | null = null;
  private spent = 0;
  private spentSince = 0;

  constructor(
    private readonly causes: Causes,
    private readonly early: boolean,
    private readonly roots: () => Root[],
  ) {}

  observe(root: Root): void {
    if (this.resting) return;
    const document = root.ownerDocument ?? (root as Document);
    let observer = this.observers.get(document);
    if (!observer) {
      for (const known of this.observers.keys()) if (!known.defaultView) this.observers.delete(known);
      observer = observerIn(windowOf(root), (records) => this.take(records));
      this.observers.set(document, observer);
    }
    observer.observe(root, OPTIONS);
  }

  private disconnect(): void {
    for (const observer of this.observers.values()) observer.disconnect();
  }

  /** Turns the observer back on. It stays on for as long as there is a sink. */
  wake(): void {
    if (!this.resting) return;
    this.resting();
    this.resting = null;
    for (const root of this.roots()) this.observe(root);
  }

  /** Labels what is pending with the current cause, before that changes. */
  drain(): void {
    for (const observer of this.observers.values()) {
      const records = observer.takeRecords();
      if (records.length) this.take(records);
    }
  }

  /** Turns the observer off until `wake`. */
  pause(): void {
    this.resting?.();
    this.resting = () => {};
    this.disconnect();
  }

  take(touches: Touch[]): void {
    const { causes, sink } = this;
    const cause = causes.current();
    const now = causes.clock.now();
    if (!sink) {
      if (!causes.isDeliberate(cause)) for (const touch of touches.slice(0, IDLE_BUDGET)) this.noteRhythm(touch, now);
      this.spend(touches.length, now);
      return;
    }
    let strongest: Label | null = null;
    for (const touch of touches) {
      if (isAgentsOwn(touch)) continue;
      const label = this.labelOf(touch, cause, now);
      if (strongest !== "action" && (label !== "background" || !strongest)) strongest = label;
      sink.touched(touch, label, cause);
    }
    if (strongest) sink.batch(strongest, cause);
  }

  /**
   * A change of unknown cause is the background's if that part of the page was changing before, as a
   * clock is. Otherwise it is the action's if the action started anything asynchronous.
   */
  labelOf(touch: Touch, cause: Cause, now: number): Label {
    const { causes } = this;
    let label = causes.label(cause);
    if (label === "unknown" && this.isRestless(touch, now)) label = "background";
    else if (label === "unknown" && (cause.kind === "follow" || causes.scope.async)) label = "action";
    if (label !== "action") this.noteRhythm(touch, now);
    return label;
  }

  private spend(records: number, now: number): void {
    if (now - this.spentSince > REST_MS) [this.spent, this.spentSince] = [0, now];
    this.spent += records;
    if (this.spent < IDLE_BUDGET || this.resting) return;
    this.disconnect();
    this.resting = this.causes.clock.after(REST_MS, () => this.wake());
  }

  private noteRhythm(touch: Touch, now: number): void {
    const region = regionOf(touch);
    if (!region) return;
    const rhythm = this.rhythms.get(region);
    if (!rhythm) this.rhythms.set(region, { last: now, gap: 0 });
    else if (now - rhythm.last > SAME_BURST_MS) Object.assign(rhythm, { last: now, gap: now - rhythm.last });
  }

  /** Whether this part of the page was changing by itself, and is due to change again. */
  private isRestless(touch: Touch, now: number): boolean {
    let region = regionOf(touch);
    for (let depth = 0; region && depth < REGION_DEPTH; depth++, region = flatParent(region)) {
      const rhythm = this.rhythms.get(region);
      if (!rhythm) continue;
      // One change is no rhythm, if the agent was there from the start. One that came late may have
      // seen only one turn of a slow carousel, and would credit the next turn to the action.
      const patience = rhythm.gap ? 3 * rhythm.gap + 2 * REST_MS : this.early || depth ? 0 : 30_000;
      if (now - rhythm.last < patience && (!depth || !/^(body|html)$/.test(region.localName))) return true;
    }
    return false;
  }
}

function isAgentsOwn({ target, addedNodes, removedNodes }: Touch): boolean {
  const only =
    (addedNodes?.length ?? 0) + (removedNodes?.length ?? 0) === 1 ? (addedNodes?.[0] ?? removedNodes?.[0]) : null;
  return isExcluded(target) || (!!only && isExcluded(only));
}

// Keeps a step's list of changes up to date. A look pictures the whole page, so one
// is taken only when the action has run or changed something since the last.

import { pass } from "../dom/visible";
import type { Touch } from "../trace/mutations";
import { ACTIONS, type Label, type Message, type Summary, TOAST_MS } from "../wire.gen";
import { Bookmark } from "./activity";
import { Changes, type Findings } from "./changes";
import { type Context, DUTY, isUnready } from "./context";
import { Effects } from "./effects";

export class ChangeList {
  /** What the last look found. */
  found: Findings = { changes: [], omitted: 0, messages: [] };
  /** The page before the action, once something depends on it. */
  before: Summary | undefined;
  /** Null until the action begins. */
  effects: Effects | null = null;
  /** Null until the action begins, and throughout a step that only waits, or that loads this document and checks nothing. */
  private changes: Changes | null = null;
  private readonly looked: Bookmark;
  /** A mutation has been put down to the action since the last look. */
  private mutated = false;
  /** Before this time another look would take more than its share. */
  private throttledUntil = 0;

  constructor(private readonly step: Context) {
    this.looked = new Bookmark(step.activity);
  }

  /** The action's code has run since the last look. */
  get behind(): boolean {
    return this.looked.behind;
  }

  get throttled(): boolean {
    return this.step.tracker.clock.now() < this.throttledUntil;
  }

  /** Pictures the page as it is before the action. `animated` gives the elements that are moving already. It must run inside a `pass`. */
  begin(subject: Element | null, animated: () => Element[]): void {
    const { terms } = this.step;
    const { page } = this.step.tracker;
    this.effects = new Effects(page, terms.action, terms.count ?? 1, terms.chord?.key ?? "", subject);
    const { navigates, activates = false } = ACTIONS[terms.action];
    if (terms.action === "" || (terms.inherit && navigates && !terms.probes.length)) return;
    this.changes = new Changes(page, subject, activates, !!terms.inherit);
    if (!terms.inherit) for (const target of animated()) this.changes.mark(target, "background");
  }

  touched(touch: Touch, label: Label): void {
    this.changes?.touched(touch, label);
    this.mutated ||= label === "action";
  }

  /** What `touch` added is not credited to the action, but may be its error message. */
  doubt({ addedNodes }: Touch): void {
    for (const node of addedNodes ?? []) this.changes?.doubted.add(node);
    this.mutated ||= !!addedNodes?.length;
  }

  assigned(field: Element, label: Label): void {
    this.changes?.mark(field, label);
  }

  isBackground(element: Element): boolean {
    return !!this.changes?.isBackground(element);
  }

  messagesSince(): Message[] {
    return pass(() => this.changes?.messagesSince() ?? []);
  }

  /** It must run inside a `pass`. */
  keepBefore(leaving: boolean): void {
    if (this.step.terms.inherit || this.before?.digest) return;
    this.before = this.changes?.summarizeBefore(this.found.messages, leaving);
  }

  /** Brings the list up to date, and reports whether new text has appeared. It must run inside a `pass`. */
  look(): boolean {
    const { changes, step } = this;
    const { clock } = step.tracker;
    const ran = this.looked.behind;
    if (!changes) this.looked.catchUp();
    if (!changes || !(ran || this.mutated) || isUnready(step)) return false;
    const start = clock.now();
    this.looked.catchUp();
    this.mutated = false;
    const found = changes.look(ran ? "action" : "unknown", step.activity.cause.timer >= TOAST_MS);
    const others = step.subject ? (this.effects?.list(step.gate.hovered) ?? []) : [];
    if (step.scope.stored) others.push({ sign: "~", line: { role: "storage" }, visible: false });
    const lists = !(step.terms.inherit && ACTIONS[step.terms.action].navigates);
    this.found = { ...found, changes: lists ? [...found.changes, ...others] : [] };
    if (found.after) this.keepBefore(false);
    this.throttledUntil = start + DUTY * (clock.now() - start);
    return found.news;
  }
}

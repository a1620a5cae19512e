// What the snippet puts into one document besides the agent: the badge, console
// messages, and the mark by which a second paste finds the first.
import type { Win } from "../agent/dom/tree";
import { Badge } from "../badge/badge";

/** Answers a second paste. True means that it has nothing to do; false, that it may go ahead. */
export type Repaste = (port: number, keep: boolean, token?: string) => boolean;

/** ../pasted.go calls it by this name. */
const MARK = "__tabproofPasted";

export class Presence {
  readonly badge: Badge;
  /** These two are the console's own, so that our messages are not taken for the page's. */
  readonly say: (text: string) => void;
  readonly warn: (text: string) => void;

  constructor(
    private readonly win: Win,
    private readonly repaste: Repaste,
  ) {
    const { console } = win;
    const { info, warn } = console;
    this.say = (text) => info.call(console, `tabproof: ${text}`);
    this.warn = (text) => warn.call(console, `tabproof: ${text}`);
    this.badge = new Badge(win.document, true);
    Object.defineProperty(win, MARK, { configurable: true, value: repaste });
  }

  remove(): void {
    this.badge.remove();
    if (Reflect.get(this.win, MARK) === this.repaste) Reflect.deleteProperty(this.win, MARK);
  }
}

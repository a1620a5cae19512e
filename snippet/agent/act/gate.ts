// Sees a step's input arrive: marks it as the action's, and stops a click or a key that
// would land on the wrong element before the page hears of it.

import { eventTarget, isElement } from "../dom/tree";
import type { Realm } from "../trace/realm";
import { reaches } from "./aim";
import { type KeyGate, stop } from "./keygate";

const PRESSES = "pointerdown mousedown pointerup mouseup click auxclick dblclick contextmenu".split(" ");
const MOVES = "pointerover pointerout pointermove mousemove".split(" ");
const OTHERS =
  "keydown keypress keyup beforeinput textInput input change wheel dragstart dragenter dragover drop dragend";

export interface Passage {
  /** The step's input is being dispatched. A `move` only brings the pointer to its target. */
  input(move: boolean): void;
  /** The last release has been seen. */
  released(): void;
}

export class Gate {
  /** The press or the key landed elsewhere, and was stopped. */
  missed = false;
  /** Set while the step's keys are expected. */
  keys: KeyGate | null = null;
  /** The pointer has come over the element. */
  hovered = false;
  /** Untrusted events count, since the agent is making them. */
  synthetic = false;
  /** The step presses a button of the pointer. If not, a press is a person's: it is no miss, and is let through. */
  presses = true;

  /** A further test of what a press lands on. */
  accepts: (hit: Element) => boolean = () => true;

  private open = false;
  private element: Element | null = null;
  private releases = 0;
  private pressed = false;

  constructor(private readonly passage: Passage) {}

  static listen(realm: Realm, current: () => Gate | undefined): void {
    realm.listen([...PRESSES, ...MOVES, OTHERS].join(" "), (event) => current()?.see(event));
  }

  /**
   * Opens the gate for input aimed at `element`; with null, every press is stopped. The input is
   * over after `releases` releases of the button, or with 0 when the server says so.
   */
  expect(element: Element | null, releases: number): void {
    this.open = true;
    this.pressed = this.missed = false;
    this.keys = null;
    this.element = element;
    this.releases = releases;
  }

  shut(): void {
    this.open = false;
  }

  /** Takes an event. The window's listeners call it, and so must any for an element whose events never get there. */
  see(event: Event): void {
    if (!this.open || event.isTrusted === this.synthetic) return;
    const { type } = event;
    const lands = (): boolean => {
      const hit = eventTarget(event);
      return !!hit && !!this.element && isElement(hit) && reaches(hit, this.element) && this.accepts(hit);
    };
    if (MOVES.includes(type)) {
      this.hovered ||= lands();
      this.passage.input(true);
      return;
    }
    if (type === "pointerdown" && this.presses && !this.pressed) {
      this.pressed = true;
      this.missed = !this.synthetic && !lands();
    }
    if (this.missed && PRESSES.includes(type)) {
      stop(event);
      return;
    }
    if (this.keys && !this.keys.admits(event)) {
      this.missed = this.keys.repeatable;
      return;
    }
    this.passage.input(false);
    if (type === "pointerup" && this.pressed && --this.releases === 0) this.passage.released();
  }
}

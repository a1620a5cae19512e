// The person's side of a pasted tab's badge: Stop, Resume and Done, and the last words when the session ends.
import { RELEASED, RESUME_PATH } from "../agent/wire.gen";
import { Badge, type BadgeView } from "../badge/badge";
import { type BadgeState, type Press, viewOf } from "../badge/state";
import { SMALL_WINDOW } from "./connect";
import { relayOrigin } from "./wire";

export class Controls {
  private state: BadgeState = { stoppable: true };
  private resumer: Window | null = null;

  constructor(
    private readonly port: number,
    private readonly send: (button: Press) => void,
  ) {}

  /** Takes the server's word, and reports whether it is news. */
  update(state: BadgeState): boolean {
    const before = this.state;
    this.state = state;
    if (before.stop && !state.stop) this.resumer?.close();
    return before.stop !== state.stop || before.request !== state.request;
  }

  /** The view of the badge in `win`. `others` are the buttons that follow these. */
  view(win: Window, working: string, others: BadgeView["buttons"]): BadgeView {
    const view = viewOf(this.state, working, (button) => this.press(win, button));
    return { ...view, buttons: [...view.buttons, ...others] };
  }

  private press(win: Window, button: Press): void {
    // This code shares its world with the page, which could send any message that it can. So
    // only a click in a window of the server's own, which the page cannot script, resumes.
    if (button !== "resume") this.send(button);
    // Only the window that was clicked may open another, and with keep that is not the one that this code runs in.
    else this.resumer = win.open(`${relayOrigin(this.port)}${RESUME_PATH}?stop=${this.state.stop}`, "", SMALL_WINDOW);
  }
}

/** Leaves a badge that says why the connection ended, unless the tab was let go on purpose. */
export function sayFarewell(doc: Document, why: string): void {
  if (why === RELEASED) return;
  const badge = new Badge(doc, true);
  const close = { label: "Close", title: "Remove this notice", run: () => badge.remove() };
  const text = `tabproof: detached, as ${why}. To attach again, paste a fresh snippet.`;
  badge.show({ text, live: false, buttons: [close] });
}

// What a badge says and offers, in any kind of tab, for each state that the server gives it.
import type { BadgeView } from "./badge";

/** ../badge.go is its other half. */
export interface BadgeState {
  stoppable?: boolean;
  stop?: string;
  request?: string;
}

export type Press = "stop" | "done" | "resume";

/** `working` is the text for as long as the agent may work. */
export function viewOf(state: BadgeState, working: string, press: (button: Press) => void): BadgeView {
  const button = (name: Press, label: string, title: string) => ({ label, title, run: () => press(name) });
  if (state.stop) {
    return { text: "tabproof: stopped", live: false, buttons: [button("resume", "Resume", "Let the agent go on")] };
  }
  const stop = state.stoppable ? [{ ...button("stop", "Stop", "Stop the agent until you resume"), urgent: true }] : [];
  if (!state.request) return { text: `tabproof: ${working}`, live: true, buttons: stop };
  const done = { ...button("done", "Done", "Give the tab back to the agent"), primary: true };
  return { text: `Your agent asks: ${state.request}`, live: false, prominent: true, buttons: [done, ...stop] };
}

// Pause and Resume, at the end of the bar. It also shows a stop that was made on a badge or in the extension.

import { Freshest, get, post } from "./api";
import { h, setText } from "./dom";
import { busy } from "./view";

interface State {
  stopped: boolean;
}

const order = new Freshest();
const notice = h("span", { class: "stopped", role: "status" });
const control = h("button", { type: "button", class: "harmless" }, "Pause");
let stopped = false;

function show(state: State): void {
  ({ stopped } = state);
  setText(notice, stopped ? "The agent is stopped" : "");
  setText(control, stopped ? "Resume" : "Pause");
  // A press of Pause is never held back, however lately the button came.
  control.className = stopped ? "primary" : "harmless";
  control.title = stopped ? "Let the agent go on" : "Stop the agent, in every tab, until you resume";
}

control.addEventListener("click", ({ detail }) => {
  // The second half of a double click on Pause would land on Resume.
  if (detail < 2) void busy(control, () => order.apply(post<State>(stopped ? "resume" : "stop"), show));
});

export const pause = {
  element: h("span", "pause", notice, control),
  /** The bar says by itself when the server is away, so a failure here needs no word. */
  refresh: (): void => void order.apply(get<State>("stop"), show).catch(() => {}),
};

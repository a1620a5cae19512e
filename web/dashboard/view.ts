// What the views share: their shape, and how they act, ask and report.

import { message } from "./api";
import { button, type Child, h, modal } from "./dom";

/** A view lives as long as the page, so leaving it loses nothing typed and stops no work. */
export interface View {
  element: HTMLElement;
  /** Is given the rest of the address each time that it changes. */
  show?(item: string): void;
  /** Is called on showing, and then every second while the view can be seen. */
  refresh?(): Promise<void>;
  key?(event: KeyboardEvent): void;
}

const toastMS = 6000;
export const toasts = h("div", { class: "toasts", role: "status" });

export function toast(text: string, tone: "pass" | "fail" = "pass"): void {
  const element = h("p", `note ${tone}`, text);
  toasts.replaceChildren(element);
  setTimeout(() => element.remove(), toastMS);
}

/** Runs work unless the button's last work is still running, and reports its failure. */
export async function busy(control: HTMLElement, work: () => Promise<void>): Promise<void> {
  // Mark it with aria-busy: the disabled attribute would take the keyboard's focus off the button.
  if (control.ariaBusy === "true") return;
  control.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    toast(message(error), "fail");
  } finally {
    control.ariaBusy = null;
  }
}

export function action(label: string, kind: string, work: () => Promise<void>): HTMLButtonElement {
  const element = button(label, kind, () => void busy(element, work));
  return element;
}

/** Asks before something that cannot be undone. */
export async function confirmed(question: string, verb: string, ...detail: Child[]): Promise<boolean> {
  const dialog = h(
    "dialog",
    { class: "panel pad stack", "aria-label": question },
    h("h2", {}, question),
    h("p", {}, ...detail),
  );
  const cancel = button("Cancel", "", () => dialog.close());
  dialog.append(
    h(
      "div",
      "actions end",
      cancel,
      button(verb, "danger solid", () => dialog.close("yes")),
    ),
  );
  return (await modal(dialog)) === "yes";
}

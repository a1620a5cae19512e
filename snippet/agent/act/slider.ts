// Sliders: the values that an <input type=range> takes, and moving one that is drawn over a hidden input.

import { rangeOf } from "../dom/aria";
import { attr, quote, windowOf } from "../dom/tree";
import type { Refusal } from "../wire.gen";
import { announceChange, type Pause, setValue } from "./synthetic/elements";
import { named, offerKey } from "./synthetic/keys";

/** Whether `value` is the word for where the slider is, as "Small" in aria-valuetext. It has no others to read. */
export const isAt = (input: HTMLInputElement, value: string): boolean =>
  input.type === "range" && Number.isNaN(Number(value)) && value === attr(input, "aria-valuetext");

/** Why a slider or a colour input cannot be filled. Given "XL", the one goes to its middle, and the other to black. */
export function replacedValue(input: HTMLInputElement, value: string): Refusal | null {
  if (input.type !== "range" && input.type !== "color") return null;
  const copy = input.cloneNode() as HTMLInputElement;
  copy.value = value;
  if (input.type === "color" && copy.value !== value.toLowerCase())
    return { reason: "not_editable", hint: "It takes only a colour such as #ff8800." };
  if (input.type !== "range" || isAt(input, value) || (value.trim() && Number(value) === Number(copy.value)))
    return null;
  const words = attr(input, "aria-valuetext");
  const at = `${input.value}${words && words !== input.value ? `, which it calls ${quote(words, 24)}` : ""}`;
  return { reason: "not_editable", hint: `The slider takes only a number from ${rangeOf(input)}. It is at ${at}.` };
}

/**
 * A drawn slider may pass its value on only when a drag or a key ends, as Streamlit's does. Given just the input's
 * new value, it would show 7 and go on using 3. So the last step of the way is taken with an arrow key.
 */
export async function slideTo(input: HTMLInputElement, value: string, pause: Pause): Promise<void> {
  const near = input.cloneNode() as HTMLInputElement;
  near.value = value;
  const wanted = near.value;
  if (wanted === input.value) return;
  const rises = Number(wanted) > Number(input.value);
  if (rises) near.stepDown();
  else near.stepUp();
  if (near.value !== input.value) {
    setValue(input, near.value);
    input.dispatchEvent(new (windowOf(input).Event)("input", { bubbles: true, composed: true }));
    await pause(0);
  }
  const set = (): void => {
    setValue(input, wanted);
    announceChange(input);
  };
  offerKey(input, named(rises ? "ArrowUp" : "ArrowDown"), set);
  await pause(0);
  // The widget may have handled the arrow key with a step size of its own, and missed the wanted value.
  if (input.value !== wanted) set();
}

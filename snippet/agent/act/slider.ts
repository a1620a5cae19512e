// Moves a slider that is drawn over a hidden <input type=range>.

import { windowOf } from "../dom/tree";
import { announceChange, type Pause, setValue } from "./synthetic/elements";
import { named, offerKey } from "./synthetic/keys";

/**
 * Such a widget may pass its value on only when a drag or a key ends, as Streamlit's does. Given just the input's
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
  // The widget's own step may not be the input's.
  if (input.value !== wanted) set();
}

// The keyboard's events. What the keys then do is in defaults.ts.

import { isEditor } from "../../dom/text";
import { type Chord, KEYS } from "../../wire.gen";
import { onKeyDown, onKeyPress, onKeyUp } from "./defaults";
import { announceSelection } from "./edit";
import { keyTarget, modifierState, type Pause, topDocument } from "./elements";

const MODIFIERS = ["Alt", "Control", "Meta", "Shift"];

/** A key by its name. One that the keyboard lacks, such as "é", has no code. */
export function named(key: string): Chord {
  const [code, key_code] = KEYS.get(key) ?? [];
  return { key, code, key_code };
}

function keyFor(character: string): Chord {
  if (character === "\n") return { key: "Enter", code: "Enter", key_code: 13, text: "\r" };
  return { ...named(character), text: character };
}

/**
 * Presses a key for each character. They follow the focus, as from box to box of a one-time code.
 * Before each, `stop` is told how many are left, and may end the typing.
 */
export async function type(
  element: Element,
  text: string,
  pause: Pause,
  stop?: (left: number) => boolean,
): Promise<void> {
  const doc = topDocument(element);
  let target = element;
  const characters = [...text.replace(/\r\n?/g, "\n")];
  for (const [index, character] of characters.entries()) {
    if (stop?.(characters.length - index)) return;
    await press(target, keyFor(character), pause);
    target = keyTarget(doc);
  }
}

export async function press(element: Element, chord: Chord, pause: Pause): Promise<void> {
  const doc = topDocument(element);
  const first = keyTarget(doc);
  const target = () => (keyTarget(doc) === first && element.isConnected ? element : keyTarget(doc));
  const modifiers = chord.modifiers ?? [];
  if (isEditor(element)) announceSelection(element);

  for (const [i, key] of modifiers.entries()) fire(target(), "keydown", named(key), modifiers.slice(0, i + 1));
  const pressed = target();
  const allowed = fire(
    pressed,
    "keydown",
    chord,
    MODIFIERS.includes(chord.key) ? [...modifiers, chord.key] : modifiers,
  );
  if (allowed && !chord.text) onKeyDown(target(), chord);
  else if (allowed && fire(target(), "keypress", chord, modifiers)) onKeyPress(target(), chord);
  await pause(0);
  const released = target();
  if (fire(released, "keyup", chord, modifiers) && allowed && released === pressed) onKeyUp(released, chord);
  for (const [i, key] of [...modifiers.entries()].reverse()) {
    fire(target(), "keyup", named(key), modifiers.slice(0, i));
  }
}

/** Gives a key to the page's handlers alone, and reports whether they left it to the browser, for which `byDefault` stands in. */
export function offerKey(element: Element, chord: Chord, byDefault?: () => void): boolean {
  const allowed = fire(element, "keydown", chord, chord.modifiers ?? []);
  if (allowed) byDefault?.();
  fire(element, "keyup", chord, []);
  return allowed;
}

function fire(element: Element, type: string, chord: Chord, held: string[]): boolean {
  const view = element.ownerDocument.defaultView;
  if (!view) return false;
  const charCode = type === "keypress" ? (chord.text?.codePointAt(0) ?? 0) : 0;
  const keyCode = charCode || (chord.key_code ?? 0);
  const init = { view, bubbles: true, cancelable: true, composed: true, key: chord.key, code: chord.code ?? "" };
  return element.dispatchEvent(
    new view.KeyboardEvent(type, { ...init, ...modifierState(held), keyCode, charCode, which: keyCode }),
  );
}

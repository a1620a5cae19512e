// The keyboard's events. What the keys then do is in defaults.ts.

import { isEditor } from "../../dom/text";
import { onKeyDown, onKeyPress, onKeyUp } from "./defaults";
import { announceSelection } from "./edit";
import type { Chord } from "./elements";
import { keyTarget, modifierState, type Pause, topDocument } from "./elements";

const MODIFIER_CODES: Record<string, number> = { Shift: 16, Control: 17, Alt: 18, Meta: 91 };

/** The keys of a US keyboard that are not letters: their plain and shifted characters, code and keyCode. */
const SYMBOLS: [string, string, number][] = [
  [" ", "Space", 32],
  ...Array.from(")!@#$%^&*(", (shifted, n): [string, string, number] => [n + shifted, `Digit${n}`, 48 + n]),
  [";:", "Semicolon", 186],
  ["=+", "Equal", 187],
  [",<", "Comma", 188],
  ["-_", "Minus", 189],
  [".>", "Period", 190],
  ["/?", "Slash", 191],
  ["`~", "Backquote", 192],
  ["[{", "BracketLeft", 219],
  ["\\|", "Backslash", 220],
  ["]}", "BracketRight", 221],
  ["'\"", "Quote", 222],
];

function keyFor(character: string): Chord {
  if (character === "\n") return { key: "Enter", code: "Enter", key_code: 13, text: "\r" };
  const chord = { key: character, text: character };
  if (/^[a-z]$/i.test(character)) {
    const upper = character.toUpperCase();
    return { ...chord, code: `Key${upper}`, key_code: upper.charCodeAt(0) };
  }
  const symbol = SYMBOLS.find(([characters]) => characters.includes(character));
  return symbol ? { ...chord, code: symbol[1], key_code: symbol[2] } : chord;
}

/** Presses a key for each character. They follow the focus, as from box to box of a one-time code. */
export async function type(element: Element, text: string, pause: Pause): Promise<void> {
  const doc = topDocument(element);
  let target = element;
  for (const character of text.replace(/\r\n?/g, "\n")) {
    await press(target, keyFor(character), pause);
    target = keyTarget(doc);
  }
}

export async function press(element: Element, chord: Chord, pause: Pause): Promise<void> {
  const doc = topDocument(element);
  const first = keyTarget(doc);
  const target = () => (keyTarget(doc) === first && element.isConnected ? element : keyTarget(doc));
  const modifiers = chord.modifiers ?? [];
  const modifierKey = (key: string): Chord => ({ key, code: `${key}Left`, key_code: MODIFIER_CODES[key] ?? 0 });
  if (isEditor(element)) announceSelection(element);

  for (const [i, key] of modifiers.entries()) fire(target(), "keydown", modifierKey(key), modifiers.slice(0, i + 1));
  const pressed = target();
  const allowed = fire(pressed, "keydown", chord, chord.key in MODIFIER_CODES ? [...modifiers, chord.key] : modifiers);
  if (allowed && !chord.text) onKeyDown(target(), chord);
  else if (allowed && fire(target(), "keypress", chord, modifiers)) onKeyPress(target(), chord);
  await pause(0);
  const released = target();
  if (fire(released, "keyup", chord, modifiers) && allowed && released === pressed) onKeyUp(released, chord);
  for (const [i, key] of [...modifiers.entries()].reverse()) {
    fire(target(), "keyup", modifierKey(key), modifiers.slice(0, i));
  }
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

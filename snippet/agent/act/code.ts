// Writing in a code editor. Typed text would be indented and have its brackets closed, and
// the editor keeps its own selection. So the editor is asked to select, and is given a paste.

import { libraryOf, rememberCode } from "../dom/code";
import { windowOf } from "../dom/tree";
import { pass } from "../dom/visible";
import type { Chord } from "../wire.gen";
import { editContextOf } from "./synthetic/context";
import { fireClipboard, insert, offerPaste } from "./synthetic/edit";
import { isTextField, type Pause, systemModifier } from "./synthetic/elements";
import { offerKey } from "./synthetic/keys";

const BACKSPACE: Chord = { key: "Backspace", code: "Backspace", key_code: 8 };
const RIGHT: Chord = { key: "ArrowRight", code: "ArrowRight", key_code: 39 };

/** Monaco asks its extensions about a paste before it takes it. It is looked at this often, and this many times. */
const LOOK_MS = 20;
const MAX_LOOKS = 25;
const MAX_FRAME_MS = 500;

/** Reports whether the editor took the shortcut. */
const selectAllByKey = (input: Element): boolean =>
  !offerKey(input, { key: "a", code: "KeyA", key_code: 65, modifiers: [systemModifier(input.ownerDocument)] });

/** Selects all of an editor's text, or else puts the caret at its end. */
export function selectCode(input: Element, all: boolean): void {
  const select = libraryOf(input)?.select;
  const context = editContextOf(input);
  if (select) select(all);
  else if (selectAllByKey(input)) {
    if (!all) offerKey(input, RIGHT);
  } else if (context) context.updateSelection(all ? 0 : context.text.length, context.text.length);
  else if (isTextField(input)) input.setSelectionRange(all ? 0 : input.value.length, input.value.length);
}

/** What the editor gives a copy of its selection. The event is kept from the page around it, and no clipboard is touched. */
function copy(input: Element): string | null {
  const { allowed, data } = fireClipboard(input, "copy", [], false);
  // With nothing selected, Monaco copies the caret's line.
  const nothing = allowed || data.getData("vscode-editor-data").includes('"isFromEmptySelection":true');
  return nothing ? null : data.getData("text/plain");
}

/** Notes the text of an editor in which all has just been selected. */
export function noteSelectedCode(input: Element): void {
  const text = libraryOf(input) ? null : copy(input);
  if (text !== null) pass(() => rememberCode(input, text));
}

function nextFrame(input: Element, pause: Pause): Promise<unknown> {
  if (input.ownerDocument.hidden) return pause(0);
  const frame = new Promise((resolve) => windowOf(input).requestAnimationFrame(resolve));
  return Promise.race([frame, pause(MAX_FRAME_MS)]).then(() => pause(0));
}

/**
 * Puts text in place of the selection, and reports whether the editor took it. If not, it is still to be
 * inserted. With `atEnd` the caret ends up at the end anyway, so the result can be read back through a selection.
 */
export async function writeCode(input: Element, text: string, atEnd: boolean, pause: Pause): Promise<boolean> {
  const readsBack = atEnd && !libraryOf(input);
  const selected = readsBack ? copy(input) : null;
  if (text === "" ? offerKey(input, BACKSPACE) : offerPaste(input, text)) {
    if (!editContextOf(input)) return false;
    // Trusted text would reach it with no event in the document, so its effects could not be traced to the step.
    await insert(input, text, pause);
    return true;
  }
  if (!readsBack) return true;
  // A change of selection would cancel a paste that Monaco has yet to take.
  for (let looks = 0; looks < MAX_LOOKS && selected !== null && copy(input) === selected; looks++) await pause(LOOK_MS);
  await nextFrame(input, pause);
  if (!input.isConnected || !selectAllByKey(input)) return true;
  const whole = copy(input);
  offerKey(input, RIGHT);
  await nextFrame(input, pause);
  if (whole !== null) pass(() => rememberCode(input, whole));
  return true;
}

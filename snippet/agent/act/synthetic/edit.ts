// Changing text. The browser's own editor does it where it can, since that honours
// maxlength and undo, and fires the input event that frameworks expect.

import { isEditor } from "../../dom/text";
import { windowOf } from "../../dom/tree";
import { editContextOf, updateContext } from "./context";
import { isEditable, isTextField, keyTarget, type Pause, setValue, type TextField } from "./elements";
import { beginEdit } from "./focus";

/** The editor's command for each type of input event. */
const COMMANDS = {
  insertText: "insertText",
  insertFromPaste: "insertText",
  insertLineBreak: "insertLineBreak",
  insertParagraph: "insertParagraph",
  deleteContentBackward: "delete",
  deleteContentForward: "forwardDelete",
  deleteWordBackward: "delete",
  deleteWordForward: "forwardDelete",
  deleteByCut: "delete",
  historyUndo: "undo",
  historyRedo: "redo",
  formatBold: "bold",
  formatItalic: "italic",
  formatUnderline: "underline",
};
export type InputType = keyof typeof COMMANDS;

/** What Control+C last copied. Script may not read the system's clipboard, and should not write it. */
const copied = new WeakMap<Document, Map<string, string>>();

/** Replaces the selection with text, or deletes it. */
export async function insert(element: Element, text: string, pause: Pause): Promise<void> {
  if (isEditor(element)) {
    announceSelection(element);
    await pause(0);
  }
  if (text !== "") edit(element, "insertText", text);
  else if (!isTextField(element) || element.value !== "" || element.validity.badInput) {
    edit(element, "deleteContentBackward");
  }
}

/** Rich editors keep their own copy of the selection, and the browser tells them of a move only later. */
export function announceSelection(element: Element): void {
  element.ownerDocument.dispatchEvent(new (windowOf(element).Event)("selectionchange"));
}

export function edit(element: Element, inputType: InputType, data: string | null = null): void {
  if (!isEditable(element)) return;
  const view = windowOf(element);
  const doc = element.ownerDocument;
  const selection = doc.getSelection();
  const targetRanges =
    isEditor(element) && selection?.rangeCount ? [new view.StaticRange(selection.getRangeAt(0))] : [];
  const init = { view, bubbles: true, composed: true, inputType, data };
  if (!element.dispatchEvent(new view.InputEvent("beforeinput", { ...init, cancelable: true, targetRanges }))) return;

  if (!isTextField(element)) {
    const context = editContextOf(element);
    if (context) updateContext(element, context, inputType, data ?? "");
    else doc.execCommand(COMMANDS[inputType], false, data ?? undefined);
    return;
  }
  beginEdit(element);
  // The command follows the focus, and would report success having typed elsewhere.
  if (keyTarget(doc) === element && doc.execCommand(COMMANDS[inputType], false, data ?? undefined)) return;
  if (splice(element, inputType, data)) element.dispatchEvent(new view.InputEvent("input", init));
}

/** Edits a field without the browser's editor, and reports whether that changed it. */
function splice(field: TextField, inputType: InputType, data: string | null): boolean {
  if (!/^(insert|delete)/.test(inputType)) return false;
  const { value } = field;
  let start = field.selectionStart ?? value.length;
  let end = field.selectionEnd ?? value.length;
  if (start === end && inputType.endsWith("Backward")) start = Math.max(start - 1, 0);
  else if (start === end && inputType.endsWith("Forward")) end++;
  const room = field.maxLength < 0 ? undefined : Math.max(field.maxLength - value.length + end - start, 0);
  const text = (inputType === "insertLineBreak" ? "\n" : (data ?? "")).slice(0, room);
  setValue(field, value.slice(0, start) + text + value.slice(end));
  if (field.selectionStart !== null) field.setSelectionRange(start + text.length, start + text.length);
  return field.value !== value;
}

export function selectAll(element: Element): void {
  if (isTextField(element)) element.select();
  else element.ownerDocument.execCommand("selectAll");
  announceSelection(element);
}

/** Fires a clipboard event that holds `formats`. `allowed` says that the page left the rest to the browser. */
export function fireClipboard(element: Element, type: string, formats: Iterable<[string, string]>, bubbles = true) {
  const view = windowOf(element);
  const data = new view.DataTransfer();
  for (const [format, text] of formats) data.setData(format, text);
  const event = new view.ClipboardEvent(type, { bubbles, cancelable: true, composed: true });
  Object.defineProperty(event, "clipboardData", { value: data });
  return { allowed: element.dispatchEvent(event), data };
}

/** Gives text to the page's paste handlers, and reports whether it is still to be inserted. */
export function offerPaste(element: Element, text: string): boolean {
  if (isEditor(element)) announceSelection(element);
  return fireClipboard(element, "paste", [["text/plain", text]]).allowed;
}

export function clipboard(element: Element, type: "copy" | "cut" | "paste"): void {
  const doc = element.ownerDocument;
  const { allowed, data } = fireClipboard(element, type, (type === "paste" && copied.get(doc)) || []);
  if (type === "paste") {
    const text = data.getData("text/plain");
    if (allowed && text) edit(element, "insertFromPaste", text);
  } else if (!allowed) {
    copied.set(doc, new Map(data.types.map((format) => [format, data.getData(format)])));
  } else if (selectedText(element)) {
    copied.set(doc, new Map([["text/plain", selectedText(element)]]));
    if (type === "cut") edit(element, "deleteByCut");
  }
}

function selectedText(element: Element): string {
  // A browser never copies from a password field.
  if (isTextField(element) && element.type === "password") return "";
  if (isTextField(element) && element.selectionStart !== null) {
    return element.value.slice(element.selectionStart, element.selectionEnd ?? undefined);
  }
  return String(element.ownerDocument.getSelection() ?? "");
}

export type Unit = "character" | "word" | "line" | "lineboundary" | "documentboundary";

/** Moves the caret by one unit, or with `extend` the end of the selection. */
export function moveCaret(element: Element, forward: boolean, unit: Unit, extend: boolean): void {
  if (!isTextField(element) || element.selectionStart === null || element.selectionEnd === null) {
    element.ownerDocument.getSelection()?.modify(extend ? "extend" : "move", forward ? "forward" : "backward", unit);
    announceSelection(element);
    return;
  }
  const { selectionStart: start, selectionEnd: end } = element;
  const [anchor, focus] = element.selectionDirection === "backward" ? [end, start] : [start, end];
  const collapses = !extend && unit === "character" && start !== end;
  const to = collapses ? (forward ? end : start) : offsetAfter(element.value, focus, forward, unit);
  const from = extend ? anchor : to;
  element.setSelectionRange(Math.min(from, to), Math.max(from, to), to < from ? "backward" : "forward");
}

function offsetAfter(text: string, offset: number, forward: boolean, unit: Unit): number {
  const lineStart = (at: number) => text.slice(0, at).lastIndexOf("\n") + 1;
  const lineEnd = (at: number) => `${text}\n`.indexOf("\n", at);
  switch (unit) {
    case "documentboundary":
      return forward ? text.length : 0;
    case "lineboundary":
      return forward ? lineEnd(offset) : lineStart(offset);
    case "line": {
      const edge = forward ? lineEnd(offset) : lineStart(offset);
      if (edge === (forward ? text.length : 0)) return edge;
      const next = forward ? edge + 1 : lineStart(edge - 1);
      return Math.min(next + offset - lineStart(offset), lineEnd(next));
    }
    default: {
      const side = forward ? Array.from(text.slice(offset)) : Array.from(text.slice(0, offset)).reverse();
      const passed = (unit === "word" ? /^\s*(?:[\p{L}\p{N}_]+|\S)?/u : /^./su).exec(side.join(""))?.[0].length ?? 0;
      return forward ? offset + passed : offset - passed;
    }
  }
}

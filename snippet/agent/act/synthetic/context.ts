// Editing through the EditContext API, where the browser changes no markup, and only tells the page of the new text.

import { windowOf } from "../../dom/tree";

interface EditContext extends EventTarget {
  readonly text: string;
  readonly selectionStart: number;
  readonly selectionEnd: number;
  updateText(start: number, end: number, text: string): void;
  updateSelection(start: number, end: number): void;
}

export const editContextOf = (element: Element): EditContext | undefined =>
  (element as { editContext?: EditContext | null }).editContext ?? undefined;

/** Does what follows a beforeinput event. Line breaks, undo and formats are the page's to handle in that event. */
export function updateContext(host: Element, context: EditContext, inputType: string, text: string): void {
  if (!/^(insertText|insertFromPaste|delete)/.test(inputType)) return;
  let start = Math.min(context.selectionStart, context.selectionEnd);
  let end = Math.max(context.selectionStart, context.selectionEnd);
  if (start === end && inputType.endsWith("Backward")) start -= [...context.text.slice(0, start)].at(-1)?.length ?? 0;
  else if (start === end && inputType.endsWith("Forward")) end += [...context.text.slice(end)][0]?.length ?? 0;
  const caret = start + text.length;
  context.updateText(start, end, text);
  context.updateSelection(caret, caret);
  const { TextUpdateEvent } = windowOf(host) as unknown as {
    TextUpdateEvent: new (type: string, init: object) => Event;
  };
  const init = { updateRangeStart: start, updateRangeEnd: end, text, selectionStart: caret, selectionEnd: caret };
  context.dispatchEvent(new TextUpdateEvent("textupdate", init));
}

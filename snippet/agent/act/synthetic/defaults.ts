// What the browser does for a real key that the page does not cancel.

import { hasEditContext } from "../../dom/face";
import { isEditor } from "../../dom/text";
import { is, windowOf } from "../../dom/tree";
import type { Chord } from "../../wire.gen";
import { clipboard, edit, type InputType, moveCaret, selectAll, type Unit } from "./edit";
import { ancestry, announceChange, isTextField, modifierState } from "./elements";
import { commit, moveFocus, radioGroup, tabFrom } from "./focus";
import { lightPopovers } from "./pointer";

const BUTTONS = "button, summary, input:is([type=button], [type=submit], [type=reset], [type=image], [type=file])";
const TOGGLES = "input:is([type=checkbox], [type=radio])";
/** A form with no submit button is sent by Enter only if it has at most one field of these types. */
const BLOCKS_ENTER = /^(text|search|url|tel|email|password|number|date|month|week|time|datetime-local)$/;
const SCROLL_LINE = 40;
const SCROLL_PAGE = 0.875;

const FORMATS: Record<string, InputType> = { b: "formatBold", i: "formatItalic", u: "formatUnderline" };

interface Move {
  forward: boolean;
  by: "column" | "row" | "page" | "all";
}

const MOVES: Record<string, Move> = {
  ArrowLeft: { forward: false, by: "column" },
  ArrowRight: { forward: true, by: "column" },
  ArrowUp: { forward: false, by: "row" },
  ArrowDown: { forward: true, by: "row" },
  PageUp: { forward: false, by: "page" },
  PageDown: { forward: true, by: "page" },
  Home: { forward: false, by: "all" },
  End: { forward: true, by: "all" },
};

const holds = (chord: Chord, ...names: string[]) => names.some((name) => chord.modifiers?.includes(name));
const takesText = (element: Element) => isTextField(element) || isEditor(element) || hasEditContext(element);

/** For a key that types nothing. */
export function onKeyDown(element: Element, chord: Chord): void {
  const move = MOVES[chord.key];
  if (move) navigate(element, chord, move);
  else if (chord.key === "Backspace" || chord.key === "Delete") erase(element, chord);
  else if (holds(chord, "Control", "Meta")) shortcut(element, chord);
  else if (chord.key === "Tab" && !holds(chord, "Alt")) tabFrom(element, holds(chord, "Shift"));
  else if (chord.key === "Escape") dismiss(element);
}

/** For a key that types something. */
export function onKeyPress(element: Element, chord: Chord): void {
  if (chord.key === "Enter") enter(element, chord);
  else if (takesText(element)) edit(element, "insertText", chord.text ?? "");
  else if (is(element, "select")) chooseByLetter(element, chord.key);
  else if (chord.key === " " && !element.matches(`${BUTTONS}, ${TOGGLES}`)) {
    scroll(element, { forward: !holds(chord, "Shift"), by: "page" });
  }
}

export function onKeyUp(element: Element, chord: Chord): void {
  if (chord.text === " " && element.matches(`${BUTTONS}, ${TOGGLES}`)) activate(element, chord);
}

function activate(element: Element, chord: Chord): void {
  if (element.matches(":disabled")) return;
  const view = windowOf(element);
  const init = { view, bubbles: true, cancelable: true, composed: true, pointerId: -1 };
  element.dispatchEvent(new view.PointerEvent("click", { ...init, ...modifierState(chord.modifiers ?? []) }));
}

function enter(element: Element, chord: Chord): void {
  if (is(element, "textarea")) edit(element, "insertLineBreak");
  else if (isEditor(element) || hasEditContext(element))
    edit(element, holds(chord, "Shift") ? "insertLineBreak" : "insertParagraph");
  else if (element.matches(`${BUTTONS}, a[href], area[href]`)) activate(element, chord);
  else if (is(element, "input")) {
    commit(element);
    if (element.form) submitImplicitly(element, element.form, chord);
  }
}

function submitImplicitly(field: HTMLInputElement, form: HTMLFormElement, chord: Chord): void {
  // A form's own properties can be shadowed by its fields, so none is read here.
  const all = (field.getRootNode() as ParentNode).querySelectorAll<HTMLInputElement>("button, input");
  const controls = Array.from(all).filter((control) => control.form === form);
  const submitter = controls.find(({ type }) => type === "submit" || type === "image");
  if (submitter) activate(submitter, chord);
  else if (controls.filter(({ type }) => BLOCKS_ENTER.test(type)).length <= 1) {
    windowOf(field).HTMLFormElement.prototype.requestSubmit.call(form);
  }
}

function erase(element: Element, chord: Chord): void {
  if (!takesText(element)) return;
  const forward = chord.key === "Delete";
  const byWord = holds(chord, "Control", "Alt");
  const collapsed = isTextField(element)
    ? element.selectionStart === element.selectionEnd
    : element.ownerDocument.getSelection()?.isCollapsed;
  if (byWord && collapsed) moveCaret(element, forward, "word", true);
  edit(element, `delete${byWord ? "Word" : "Content"}${forward ? "Forward" : "Backward"}`);
}

function shortcut(element: Element, chord: Chord): void {
  const key = chord.key.toLowerCase();
  const format = FORMATS[key];
  if (key === "a") selectAll(element);
  else if (key === "c") clipboard(element, "copy");
  else if (key === "x") clipboard(element, "cut");
  else if (key === "v") clipboard(element, "paste");
  else if (key === "z") edit(element, holds(chord, "Shift") ? "historyRedo" : "historyUndo");
  else if (key === "y") edit(element, "historyRedo");
  else if (format && isEditor(element)) edit(element, format);
}

function dismiss(element: Element): void {
  const doc = element.ownerDocument;
  const modals = [...doc.querySelectorAll("dialog"), ...ancestry(element).reverse()];
  const modal = modals
    .filter((dialog): dialog is HTMLDialogElement => is(dialog, "dialog") && dialog.matches(":modal"))
    .at(-1);
  const popover = lightPopovers(doc).at(-1);
  if (is(element, "input") && element.type === "search" && element.value !== "") {
    element.select();
    edit(element, "deleteContentBackward");
  } else if (popover && !(modal && popover.contains(modal))) popover.hidePopover();
  else if (modal && modal.getAttribute("closedby") !== "none") {
    if (modal.dispatchEvent(new (windowOf(modal).Event)("cancel", { cancelable: true }))) modal.close();
  }
}

function navigate(element: Element, chord: Chord, move: Move): void {
  const type = is(element, "input") ? element.type : "";
  if (type === "range" || (type === "number" && move.by === "row")) step(element as HTMLInputElement, move);
  else if (type === "radio" && chord.key.startsWith("Arrow")) chooseRadio(element as HTMLInputElement, chord, move);
  else if (is(element, "select")) chooseOption(element, move);
  else if (!takesText(element) || move.by === "page") scroll(element, move);
  else moveCaret(element, move.forward, caretUnit(chord, move), holds(chord, "Shift"));
}

function caretUnit(chord: Chord, { by }: Move): Unit {
  if (by === "all") return holds(chord, "Control", "Meta") ? "documentboundary" : "lineboundary";
  if (by === "row") return holds(chord, "Meta") ? "documentboundary" : "line";
  if (holds(chord, "Meta")) return "lineboundary";
  return holds(chord, "Control", "Alt") ? "word" : "character";
}

function step(input: HTMLInputElement, { forward, by }: Move): void {
  if (input.readOnly) return;
  const before = input.value;
  const [min, max] = [Number(input.min || 0), Number(input.max || 100)];
  // ArrowUp and PageUp count as backward moves in text, but they raise a number.
  const sign = forward === (by === "column" || by === "all") ? 1 : -1;
  if (by === "all") input.valueAsNumber = forward ? max : min;
  else if (by === "page") input.valueAsNumber += (sign * (max - min)) / 10;
  else if (input.step === "any") input.valueAsNumber = (input.valueAsNumber || 0) + sign;
  else input.stepUp(sign);
  if (input.value !== before) announceChange(input);
}

function chooseRadio(radio: HTMLInputElement, chord: Chord, { forward }: Move): void {
  const group = radioGroup(radio).filter((other) => !other.matches(":disabled"));
  const next = group.at((group.indexOf(radio) + (forward ? 1 : -1)) % group.length);
  if (!next || next === radio) return;
  moveFocus(next.ownerDocument, next, {});
  activate(next, chord);
}

function chooseOption(select: HTMLSelectElement, { forward, by }: Move): void {
  const ahead = choices(select).filter(({ index }) =>
    forward ? index > select.selectedIndex : index < select.selectedIndex,
  );
  if (!forward) ahead.reverse();
  choose(select, by === "all" || by === "page" ? ahead.at(-1) : ahead[0]);
}

function chooseByLetter(select: HTMLSelectElement, letter: string): void {
  const matching = choices(select).filter(({ label }) => label.toLowerCase().startsWith(letter.toLowerCase()));
  choose(select, matching.find(({ index }) => index > select.selectedIndex) ?? matching[0]);
}

function choices(select: HTMLSelectElement): HTMLOptionElement[] {
  return Array.from(select.options).filter((option) => !option.hidden && !option.matches(":disabled"));
}

function choose(select: HTMLSelectElement, option: HTMLOptionElement | undefined): void {
  if (!option || option.index === select.selectedIndex) return;
  select.selectedIndex = option.index;
  announceChange(select);
}

/** Scrolls the nearest box that has room to move that way. */
function scroll(element: Element, { forward, by }: Move): void {
  const view = windowOf(element);
  const scrolls = (box: Element) => /auto|scroll/.test(view.getComputedStyle(box).overflow);
  for (const box of [...ancestry(element).filter(scrolls), element.ownerDocument.scrollingElement]) {
    if (!box) return;
    const { scrollLeft, scrollTop } = box;
    const far = { column: SCROLL_LINE, row: SCROLL_LINE, page: box.clientHeight * SCROLL_PAGE, all: box.scrollHeight }[
      by
    ];
    box.scrollBy({ [by === "column" ? "left" : "top"]: forward ? far : -far, behavior: "instant" });
    if (box.scrollLeft !== scrollLeft || box.scrollTop !== scrollTop) return;
  }
}

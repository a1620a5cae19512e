// An element's states, and where a person points to use it. Its role and its name are passed on from here too.

import { codeOf, isCodeInput } from "./code";
import { faceOf, hasEditContext } from "./face";
import { labelsOf } from "./name";
import { isControl, roleOf } from "./roles";
import { isEditor, lineOf } from "./text";
import { attr, closest, flatParent, is, quote } from "./tree";
import { isPresent } from "./visible";

export { labelsOf, nameOf, referenced } from "./name";
export { CONTROLS, isControl, isControlRole, isField, isFieldRole, isOpener, roleOf } from "./roles";

export const isToggle = (element: Element): element is HTMLInputElement =>
  is(element, "input") && (element.type === "checkbox" || element.type === "radio");

export const isRange = (element: Element): boolean => is(element, "input") && element.type === "range";

/** The numbers that a range input takes, such as "0 to 50 by 5". */
export function rangeOf(input: Element): string {
  const number = (name: string, usual: number): number => {
    const given = Number.parseFloat(attr(input, name));
    return Number.isNaN(given) ? usual : given;
  };
  const step = number("step", 1);
  return `${number("min", 0)} to ${number("max", 100)}${step === 1 ? "" : ` by ${step}`}`;
}

/** Whether the element takes typed text. */
export function takesText(element: Element): boolean {
  if (is(element, "input")) return !/^(button|checkbox|file|hidden|image|radio|reset|submit)$/.test(element.type);
  return is(element, "textarea") || isEditor(element) || hasEditContext(element);
}

export function isDisabled(element: Element): boolean {
  const disabling = (at: Element): boolean =>
    attr(at, "aria-disabled") === "true" ||
    (at.matches(":disabled") && !is(at, "fieldset")) ||
    (at.localName.includes("-") && at.hasAttribute("disabled") && attr(at, "disabled") !== "false") ||
    (is(at, "label") && !isControl(element) && !!at.control?.matches(":disabled"));
  return closest(element, disabling) !== null;
}

export const isReadOnly = (element: Element): boolean =>
  (element as HTMLInputElement).readOnly === true || attr(element, "aria-readonly") === "true";

/** "true", "false" or "mixed", or null for what cannot be checked. */
export function checkedOf(element: Element): string | null {
  if (isToggle(element)) return element.indeterminate ? "mixed" : String(element.checked);
  const state = element.getAttribute("aria-checked") ?? element.getAttribute("aria-pressed");
  return state ?? (/^(checkbox|radio|switch|menuitem(checkbox|radio))$/.test(roleOf(element)) ? "false" : null);
}

/** What a field holds, which must never reach an outline. */
export function fieldValue(element: Element): string | null {
  if (is(element, "input") || is(element, "textarea") || is(element, "select")) return element.value;
  if (isEditor(element)) return editorText(element as HTMLElement);
  return element.getAttribute("aria-valuetext") ?? element.getAttribute("aria-valuenow");
}

/** innerText puts a blank line between paragraphs, and editors keep a final line break. */
function editorText(editor: HTMLElement): string {
  const blocks = [...editor.childNodes] as HTMLElement[];
  // Chrome leaves the first line bare, and wraps each that follows.
  const first =
    blocks.length > 1 && blocks[0]?.nodeType === 3 && blocks[0].textContent?.trim() ? blocks.splice(0, 1) : [];
  const paragraphs = blocks.length > 0 && blocks.every((block) => block.localName === "p" || block.localName === "div");
  // biome-ignore lint/performance/useDomNodeTextContent: only innerText knows an editor's line breaks.
  const lines = (paragraphs ? blocks : [editor]).map((block) => block.innerText.replace(/\n$/, ""));
  if (paragraphs) lines.unshift(...first.map((text) => text.textContent ?? ""));
  return lines.join("\n").replace(/[\u200b\ufeff]/g, "");
}

/** A range input may say "Small" and hold 0. Only the number can be filled in. */
function sliderState(slider: Element): string {
  const value = fieldValue(slider) ?? "";
  const words = attr(slider, "aria-valuetext") || value;
  return `at ${quote(words, 24)}${words === value ? "" : ` value ${value} of ${rangeOf(slider)}`}`;
}

const FLAGS = ["expanded", "selected", "invalid"];

/** The words that follow an element's ref in an outline. */
export function statesOf(element: Element, role: string): string[] {
  const states: string[] = [];
  if (isDisabled(element)) states.push("disabled");
  const checked = checkedOf(element);
  if (checked === "true") states.push(element.hasAttribute("aria-pressed") ? "pressed" : "checked");
  if (checked === "mixed") states.push(checked);
  for (const flag of FLAGS) if (attr(element, `aria-${flag}`) === "true") states.push(flag);
  if (attr(element, "aria-expanded") === "false") states.push("collapsed");
  if (is(element, "summary") && !element.hasAttribute("aria-expanded"))
    states.push(flatParent(element)?.hasAttribute("open") ? "expanded" : "collapsed");
  if (!/^(false)?$/.test(attr(element, "aria-current"))) states.push("current");
  if (role === "slider") states.push(sliderState(element));
  else if (takesText(element) || role === "file") {
    if (isEditor(element)) states.push("editable");
    if (isReadOnly(element)) states.push("readonly");
    if (isCodeInput(element) ? codeOf(element) !== "" : fieldValue(element)) states.push("has-value");
  } else if (role === "combobox" || is(element, "select")) {
    const chosen = is(element, "select")
      ? [...element.selectedOptions].map(({ label }) => label).join(", ")
      : lineOf(element, { limit: 80 });
    if (chosen) states.push(`chosen ${quote(chosen, 60)}`);
  }
  return states;
}

/** Where a person points to use the element: itself, a hidden toggle's label, or its face. Null if nowhere. */
export function surfaceOf(element: Element): Element | null {
  const labelled = isToggle(element) || (is(element, "input") && element.type === "file");
  const label = labelled && !isPresent(element) && labelsOf(element).find(isPresent);
  return label || (faceOf(element) ?? (isPresent(element) ? element : null));
}

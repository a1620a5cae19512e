// The text of a code editor. Its input only catches keys, and it draws just the lines that are in view,
// so neither the input's value nor the drawn text can be taken for the whole without more ado.

import { faceOf, hasEditContext } from "./face";
import { attr, is } from "./tree";

/** What an editor's library offers through its elements. */
interface Library {
  text(): string;
  /** Selects everything, or puts the caret at the end. */
  select?(all: boolean): void;
}

interface CodeMirror6 {
  state: { doc: { length: number; toString(): string } };
  dispatch(change: { selection: { anchor: number; head: number } }): void;
}

interface Editor {
  getValue(): string;
  execCommand(name: string): void;
  getDomNode?(): Element | null;
}

/** The properties that the libraries put on their elements, and Monaco on the window if a script tag loaded it. */
interface Hooks {
  cmTile?: { root?: { view?: CodeMirror6 } };
  cmView?: { view?: CodeMirror6 };
  CodeMirror?: Editor & { getInputField(): Element };
  env?: { editor?: Editor };
  monaco?: { editor?: { getEditors?(): Editor[] } };
}

const MONACO_INPUT = ".monaco-editor :is(.native-edit-context,textarea.inputarea)";
const BOXES = ".monaco-editor,.CodeMirror,.ace_editor";

export function libraryOf(input: Element): Library | null {
  const own = input as Hooks;
  const view = input.matches(".cm-content") && (own.cmTile?.root?.view ?? own.cmView?.view);
  if (view) {
    const select = (all: boolean): void =>
      view.dispatch({ selection: { anchor: all ? 0 : view.state.doc.length, head: view.state.doc.length } });
    return { text: () => view.state.doc.toString(), select };
  }
  const box = input.closest(BOXES) as (Element & Hooks) | null;
  const wrap = (editor: Editor | undefined, selectAll: string, toEnd: string): Library | null =>
    editor ? { text: () => editor.getValue(), select: (all) => editor.execCommand(all ? selectAll : toEnd) } : null;
  if (box?.CodeMirror?.getInputField() === input) return wrap(box.CodeMirror, "selectAll", "goDocEnd");
  if (input.matches(".ace_text-input")) return wrap(box?.env?.editor, "selectall", "gotoend");
  const editors = input.matches(MONACO_INPUT) && (input.ownerDocument.defaultView as Hooks | null)?.monaco?.editor;
  const monaco = editors ? editors.getEditors?.().find((editor) => editor.getDomNode?.() === box) : undefined;
  return monaco ? { text: () => monaco.getValue() } : null;
}

export const isCodeInput = (element: Element): boolean =>
  hasEditContext(element) ||
  element.matches(MONACO_INPUT) ||
  !!libraryOf(element) ||
  (is(element, "textarea") && !!faceOf(element));

/** The input of the editor that `element` is a drawn part of. */
export function codeInputAround(element: Element): Element | null {
  const inputs = element.closest(BOXES)?.querySelectorAll("textarea,.native-edit-context") ?? [];
  return [...inputs].find((input) => attr(input, "aria-hidden") !== "true" && isCodeInput(input)) ?? null;
}

/** The input of the editor whose text `element` draws, if it is the outermost element to do so. */
export function codeInputOf(element: Element): Element | null {
  if (!element.matches(`.cm-content,${BOXES}`)) return null;
  return element.matches(BOXES) ? codeInputAround(element) : element;
}

/** Whether it is the margin in which an editor numbers its lines. */
export const isGutter = (element: Element): boolean =>
  element.matches(".cm-gutters,.CodeMirror-gutter-wrapper,.ace_gutter,.margin-view-overlays");

/** The lines that Monaco draws, from the top. Their order in the markup is any. */
function monacoLines(input: Element): Element[] | null {
  const lines = input.matches(MONACO_INPUT) && input.closest(BOXES)?.querySelector(".view-lines")?.children;
  const top = (line: Element): number => Number.parseFloat((line as HTMLElement).style.top);
  return lines ? [...lines].sort((a, b) => top(a) - top(b)) : null;
}

export function drawnCode(input: Element): string {
  const parts = monacoLines(input) ?? [faceOf(input) ?? input];
  return parts.map((part) => (part.textContent ?? "").replaceAll("\u00a0", " ")).join("\n");
}

/** What Monaco draws among the text, or in place of it: hints, suggestions, folds and marks for white space. */
const NOT_TEXT = "[class*=dyn-rule],[class*=ghost-text],[class*=colorpicker],.inline-folded,.mtkoverflow,.mtkw,.mtkz";

/** Whether Monaco's lines are the whole text: none is out of view, wrapped or folded. */
function areAll(lines: Element[], input: Element): boolean {
  const [box, list, last] = [input.closest(BOXES), lines[0]?.parentElement, lines.at(-1)];
  if (!box || !list || !last || list.querySelector(NOT_TEXT)) return false;
  const [view, content, end] = [box, list, last].map((at) => at.getBoundingClientRect()) as [DOMRect, DOMRect, DOMRect];
  const ended = view.bottom - end.bottom >= end.height || content.bottom - end.bottom < end.height;
  const numbers = [...box.querySelectorAll(".line-numbers")].map((number) => Number(number.textContent));
  const unbroken = lines.length === 1 || lines.every((_, index) => numbers.includes(index + 1));
  return content.top >= view.top - 1 && ended && unbroken;
}

/** The whole text as an editor last gave it to a copy, and how the editor looked then. */
let copied: { input: WeakRef<Element>; text: string; look: string } | null = null;

const lookOf = (input: Element): string =>
  `${monacoLines(input)?.[0]?.parentElement?.style.height}\n${drawnCode(input)}`;

export function rememberCode(input: Element, text: string): void {
  copied = { input: new WeakRef(input), text, look: lookOf(input) };
}

/** Any action may change lines that are out of view. */
export function forgetCode(): void {
  copied = null;
}

/** The editor's whole text, or null if that cannot be known. */
export function codeOf(input: Element): string | null {
  const library = libraryOf(input);
  if (library) return library.text();
  if (copied?.input.deref() === input) {
    if (copied.look === lookOf(input)) return copied.text;
    forgetCode();
  }
  const lines = monacoLines(input);
  if (lines) return areAll(lines, input) ? drawnCode(input) : null;
  // An input may hold all of the text, a line of it, or nothing. It holds all if that is what is drawn.
  const held = is(input, "textarea") ? input.value : (input as { editContext?: { text: string } }).editContext?.text;
  const bare = (text: string): string => text.replace(/[\s\u200b]/g, "");
  const painted = (faceOf(input) ?? input).querySelector("canvas");
  return held !== undefined && !painted && bare(held) === bare(drawnCode(input)) ? held : null;
}

export const PARTIAL = {
  problem: "the editor draws only a part of its text; press Mod+A in it, and then read its value",
  partial: true,
};

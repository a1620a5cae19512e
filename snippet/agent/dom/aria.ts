// Roles, accessible names and states: the parts of ARIA that an agent needs.

import { faceOf, hasEditContext } from "./face";
import { drawnText, isEditor, lineOf } from "./text";
import { attr, clip, closest, flatParent, is, isFrame, quote, type Root, squeeze } from "./tree";
import { isPresent, look, perPass } from "./visible";

const words = (list: string): Set<string> => new Set(list.split(" "));

const FIELD_ROLES = words("textbox searchbox combobox listbox spinbutton slider checkbox radio switch file");
/** Controls that are named by, and drawn as, their own content. */
const CONTENT_ROLES = words(
  "button link tab menuitem menuitemcheckbox menuitemradio option checkbox radio switch treeitem",
);
const NAMED_BY_TEXT = words("heading cell gridcell columnheader rowheader row tooltip alert status listitem");

const TAG_ROLES = new Map(
  Object.entries({
    article: "article",
    aside: "complementary",
    button: "button",
    dialog: "dialog",
    details: "group",
    fieldset: "group",
    footer: "contentinfo",
    form: "form",
    frame: "iframe",
    header: "banner",
    iframe: "iframe",
    img: "img",
    li: "listitem",
    main: "main",
    nav: "navigation",
    ol: "list",
    option: "option",
    output: "status",
    p: "paragraph",
    progress: "progressbar",
    section: "region",
    summary: "button",
    table: "table",
    td: "cell",
    textarea: "textbox",
    th: "columnheader",
    tr: "row",
    ul: "list",
  }),
);

const INPUT_ROLES: Record<string, string> = {
  button: "button",
  checkbox: "checkbox",
  file: "file",
  hidden: "",
  image: "button",
  number: "spinbutton",
  radio: "radio",
  range: "slider",
  reset: "button",
  search: "searchbox",
  submit: "button",
};

/** Matches every element that may be a control. */
export const CONTROLS = "a,area,button,input,select,textarea,summary,[role],[contenteditable],[aria-haspopup]";

/** Matches every element that may have `role`. */
export function selectorFor(role: string): string {
  if (role === "heading") return "h1,h2,h3,h4,h5,h6,[role]";
  const tags = [...TAG_ROLES].filter(([, implied]) => implied === role).map(([tag]) => tag);
  return [...tags, FIELD_ROLES.has(role) || CONTENT_ROLES.has(role) ? CONTROLS : "[role]"].join();
}

export function roleOf(element: Element): string {
  const explicit = element.getAttribute("role")?.trim().toLowerCase().split(" ")[0];
  if (explicit && explicit !== "none" && explicit !== "presentation") return clip(explicit, 24);
  const tag = element.localName;
  if (is(element, "input")) return INPUT_ROLES[element.type] ?? (element.hasAttribute("list") ? "combobox" : "textbox");
  if (is(element, "select")) return element.multiple || element.size > 1 ? "listbox" : "combobox";
  if (tag === "a" || tag === "area") return element.hasAttribute("href") ? "link" : "";
  if ((element.hasAttribute("contenteditable") && isEditor(element)) || hasEditContext(element)) return "textbox";
  return TAG_ROLES.get(tag) ?? (/^h[1-6]$/.test(tag) ? "heading" : "");
}

export const isFieldRole = (role: string): boolean => FIELD_ROLES.has(role);
export const isControlRole = (role: string): boolean => FIELD_ROLES.has(role) || CONTENT_ROLES.has(role);
export const isField = (element: Element): boolean => FIELD_ROLES.has(roleOf(element));
export const isControl = (element: Element): boolean => isControlRole(roleOf(element)) || isOpener(element);

/** Whether it opens a popup, whatever its role: <div role=menu tabindex=0 aria-haspopup=menu> is its own button. */
export function isOpener(element: Element): boolean {
  if (!/^\d/.test(attr(element, "tabindex"))) return false;
  const isMenu = attr(element, "role") === "menu" && element.hasAttribute("aria-expanded");
  return isMenu || !/^(false)?$/.test(attr(element, "aria-haspopup"));
}

export const isToggle = (element: Element): element is HTMLInputElement =>
  is(element, "input") && (element.type === "checkbox" || element.type === "radio");

/** Whether the element takes typed text. */
export function takesText(element: Element): boolean {
  if (is(element, "input")) return !/^(button|checkbox|file|hidden|image|radio|reset|submit)$/.test(element.type);
  return is(element, "textarea") || isEditor(element) || hasEditContext(element);
}

// An element's own `labels` walks the whole document, for each field.
const labelsIn = perPass((root: Root): Map<Element, Element[]> => {
  const labels = new Map<Element, Element[]>();
  for (const label of root.querySelectorAll("label")) {
    if (label.control) labels.set(label.control, [...(labels.get(label.control) ?? []), label]);
  }
  return labels;
});

export const labelsOf = (element: Element): Element[] => labelsIn(element.getRootNode() as Root).get(element) ?? [];

/** The elements that an attribute such as aria-labelledby lists. */
export function referenced(element: Element, name: string): Element[] {
  const root = element.getRootNode() as Root;
  const ids = attr(element, name).split(/\s+/).filter(Boolean);
  return ids.flatMap((id) => root.getElementById?.(id) ?? []);
}

const NAME_LIMIT = 300;

function spokenText(source: Element, named: Element): string {
  if (look(source).gone) return squeeze(source.textContent ?? "");
  const skip = (inner: Element): boolean => inner === named || is(inner, "select") || attr(inner, "role") === "group";
  return lineOf(source, { spoken: true, limit: NAME_LIMIT, skip });
}

/** The accessible name. A placeholder is not one: see form/label.ts. */
export const nameOf = perPass((element: Element): string => {
  const role = roleOf(element);
  const from = (sources: Element[]): string =>
    sources.map((source) => attr(source, "aria-label") || spokenText(source, element)).join(" ");
  const own = (): string => {
    if (is(element, "input")) return drawnText(element) || attr(element, "alt");
    if (CONTENT_ROLES.has(role) || NAMED_BY_TEXT.has(role) || !role) return spokenText(element, element);
    const caption = /^(fieldset|table|dialog)$/.test(element.localName) || role.endsWith("dialog");
    const title = caption ? element.querySelector(":scope > legend, :scope > caption, h1, h2, h3") : null;
    return title ? spokenText(title, element) : attr(element, "alt");
  };
  const name =
    from(referenced(element, "aria-labelledby")).trim() ||
    attr(element, "aria-label").trim() ||
    ("labels" in element ? from(labelsOf(element)).trim() : "") ||
    own() ||
    attr(element, "title") ||
    (isFrame(element) ? attr(element, "name") : "");
  return clip(squeeze(name), NAME_LIMIT);
});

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
  if (role === "slider") states.push(`at ${quote(fieldValue(element) ?? "", 24)}`);
  else if (takesText(element) || role === "file") {
    if (isEditor(element)) states.push("editable");
    if (isReadOnly(element)) states.push("readonly");
    if (fieldValue(element)) states.push("has-value");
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

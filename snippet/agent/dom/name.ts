// An element's accessible name, by the steps of accname 1.2. docs/reading.md lists where it differs from a browser's.
import { generatedText } from "./generated";
import { CONTENT_ROLES, isOpener, isPresentational, roleOf, words } from "./roles";
import { drawnText, isEditor, lineOf } from "./text";
import { attr, clip, eachChild, is, isElement, isFrame, isText, type Root, squeeze } from "./tree";
import { look, perPass, REPLACED, styleOf, UNDRAWN } from "./visible";

const NAME_LIMIT = 300;

/** ARIA names only the first line of these by their text. A target needs words for the others too. */
const NAMED_BY_TEXT = words(`heading cell gridcell columnheader rowheader row tooltip term
  alert status listitem paragraph blockquote caption code definition deletion emphasis insertion mark strong subscript
  superscript time`);
/** A tree item's children and a button's popup lie inside it, but are no part of its name. */
const NESTED = /^(group|menu|menubar|tree|dialog)$/;
/** An icon font's glyphs, which mean nothing without the font. */
const PRIVATE_USE = /\p{Co}/gu;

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

const isNamedByText = (role: string): boolean => !role || CONTENT_ROLES.has(role) || NAMED_BY_TEXT.has(role);
const isInvisible = (element: Element): boolean => !look(element).present && styleOf(element).visibility !== "visible";
const isUndrawn = (element: Element): boolean => look(element).gone || isInvisible(element);
const said = (text: string): string => (text && squeeze(text.replace(PRIVATE_USE, "")) ? text : "");

/** The child that names a fieldset, a table or a figure, or the heading that does so for want of one. */
function captionOf(element: Element): Element | null {
  if (is(element, "figure")) return element.querySelector(":scope > figcaption");
  const captioned = /^(fieldset|table|dialog)$/.test(element.localName) || roleOf(element).endsWith("dialog");
  return captioned ? element.querySelector(":scope > legend, :scope > caption, h1, h2, h3") : null;
}

const isTypedInto = (element: Element): boolean =>
  is(element, "textarea") || (element.hasAttribute("contenteditable") && isEditor(element));

/** How the walk came to an element. */
interface Path {
  /** Through aria-labelledby, which is followed only once. */
  listed: boolean;
  /** Through a label that is hidden itself, so that what is hidden inside it counts. */
  hidden: boolean;
}

/** The computing of one name. No element is read twice, so labels that refer to each other end. */
class Naming {
  private readonly visited = new Set<Element>();
  private length = 0;
  /** What is a name only for want of any other: a sign that CSS draws, such as "×", or the title of an inner icon. */
  private signs = "";

  constructor(private readonly root: Element) {}

  name(): string {
    const { root } = this;
    const role = roleOf(root);
    const byText = isNamedByText(role) || (role === "menu" && isOpener(root));
    this.visited.add(root);
    const name = this.textOf(root, { listed: false, hidden: isUndrawn(root) }, byText);
    return name.trim() || (isFrame(root) ? attr(root, "name") : byText && !is(root, "input") ? this.signs : "");
  }

  private textOf(element: Element, path: Path, byText = true): string {
    const embedded = element !== this.root && holdsValue(element);
    const stated =
      said(path.listed ? "" : this.listedText(element)) ||
      (element === this.root ? "" : this.valueOf(element, path)) ||
      (embedded ? "" : said(this.labelOf(element, path)));
    if (stated || embedded) return ` ${stated} `;
    // A field's aria-labelledby may list the field itself.
    const typed = isTypedInto(element) && !isNamedByText(roleOf(element));
    const content = byText && !typed ? this.contentOf(element, path) : "";
    const title = said(content) || isPresentational(element) ? "" : attr(element, "title");
    // The cross in <li role=tab>Notes <i title="Close"></i></li> does not name the tab.
    const aside = element !== this.root && !path.listed && !roleOf(element);
    if (title && aside) this.signs += ` ${title} `;
    return title && !aside ? ` ${title} ` : content;
  }

  private listedText(element: Element): string {
    if (!element.hasAttribute("aria-labelledby")) return "";
    // A script may set the elements themselves, which leaves the attribute empty.
    const sources = element.ariaLabelledByElements ?? referenced(element, "aria-labelledby");
    return sources.map((source) => this.sourceText(source, true)).join(" ");
  }

  private sourceText(source: Element, listed: boolean): string {
    this.visited.add(source);
    return this.textOf(source, {
      listed,
      hidden: isUndrawn(source) || (listed && attr(source, "aria-hidden") === "true"),
    });
  }

  /** What a control adds to the name of another, as in <label><input type=checkbox> Keep for <select>…</select> days</label>. */
  private valueOf(control: Element, path: Path): string {
    if (is(control, "select")) return [...control.selectedOptions].map(({ label }) => label).join(" ");
    // What was typed stays out of outlines, and may be a password.
    if (isTypedInto(control) || (is(control, "input") && control.type !== "range")) return "";
    const role = roleOf(control);
    if (role === "combobox") return this.contentOf(control, path);
    if (role === "listbox")
      return [...control.querySelectorAll("[aria-selected=true]")].map((at) => this.textOf(at, path)).join(" ");
    if (!RANGES.test(role)) return "";
    const native = is(control, "input") ? control.value : attr(control, "value");
    return attr(control, "aria-valuetext") || attr(control, "aria-valuenow") || native;
  }

  /** aria-label, or else what HTML and SVG name the element by. */
  private labelOf(element: Element, path: Path): string {
    if (is(element, "slot")) return "";
    const label = said(attr(element, "aria-label"));
    if (label || isPresentational(element)) return label;
    const labels = "labels" in element ? labelsOf(element).filter((at) => !this.visited.has(at)) : [];
    const labelled = said(labels.map((at) => this.sourceText(at, path.listed)).join(" "));
    if (labelled) return labelled;
    if (is(element, "input") && element.type === "image")
      return element.alt || attr(element, "value") || attr(element, "title") || "Submit";
    if (is(element, "input")) return drawnText(element);
    if (is(element, "option") || is(element, "optgroup")) return element.label;
    if (is(element, "img") || is(element, "area")) return element.alt;
    if (is(element, "abbr") && element === this.root) return element.title;
    if (isSvg(element)) return [...element.children].find((at) => at.localName === "title")?.textContent ?? "";
    const caption = element === this.root ? captionOf(element) : null;
    return caption ? this.sourceText(caption, path.listed) : "";
  }

  private contentOf(element: Element, path: Path): string {
    if (REPLACED.has(element.localName) || isFrame(element)) return "";
    const shown = path.hidden || (!isInvisible(element) && !look(element).shut);
    let text = this.generated(element, "::before");
    eachChild(element, (child) => {
      if (this.length > NAME_LIMIT) return;
      if (isElement(child)) text += this.childText(child, path);
      else if (shown && isText(child)) {
        text += child.data;
        this.length += squeeze(child.data).length;
      }
    });
    return text + this.generated(element, "::after");
  }

  private childText(child: Element, path: Path): string {
    if (this.visited.has(child)) return " ";
    const { gone, box } = look(child);
    if (UNDRAWN.has(child.localName) || (!path.hidden && (gone || attr(child, "aria-hidden") === "true"))) return "";
    if (!path.listed && (NESTED.test(attr(child, "role")) || isOwnItem(child, this.root))) return " ";
    this.visited.add(child);
    // An invisible element has no name, but a child of it may be visible again.
    const text = !path.hidden && isInvisible(child) ? this.contentOf(child, path) : this.textOf(child, path);
    return gone || box === child || is(child, "br") ? ` ${text} ` : text;
  }

  private generated(element: Element, pseudo: "::before" | "::after"): string {
    if (look(element).gone || isSvg(element)) return "";
    const text = generatedText(element, pseudo).replace(PRIVATE_USE, "");
    // Old icon fonts draw their pictures for single Latin letters.
    if (/[\p{L}\p{N}]/u.test(text) && !/^\s*[a-z]\s*$/i.test(text)) return text;
    this.signs += text;
    return text && " ";
  }
}

const RANGES = /^(slider|spinbutton|scrollbar|meter|progressbar)$/;

/** Whether the element is a field, which gives another element's name its value and not its label. */
function holdsValue(element: Element): boolean {
  const role = roleOf(element);
  return isTypedInto(element) || /^(textbox|searchbox|combobox|listbox|slider|spinbutton)$/.test(role);
}

const isSvg = (element: Element): boolean => !!element.namespaceURI?.endsWith("svg");

/** The items of a menu that is its own opener show only while it is open, and would rename it. */
const isOwnItem = (child: Element, root: Element): boolean =>
  attr(root, "role") === "menu" && /^(menuitem|option)/.test(attr(child, "role"));

/** The accessible name. A placeholder is not one: see form/label.ts. */
export const nameOf = perPass((element: Element): string =>
  clip(squeeze(new Naming(element).name().replace(PRIVATE_USE, "")), NAME_LIMIT),
);

/**
 * The name by the markup alone: without what CSS draws, the titles of inner elements and the values of inner
 * controls. Those come and go, as `:hover::after {content: "Save"}` does, so refs and stored targets go by this name.
 * It is also several times quicker to compute.
 */
export const plainName = perPass((element: Element): string => {
  const skip = (inner: Element): boolean => inner === element || is(inner, "select") || attr(inner, "role") === "group";
  const spoken = (source: Element): string =>
    look(source).gone ? squeeze(source.textContent ?? "") : lineOf(source, { spoken: true, limit: NAME_LIMIT, skip });
  const from = (sources: Element[]): string =>
    sources.map((source) => attr(source, "aria-label") || spoken(source)).join(" ");
  const own = (): string => {
    if (is(element, "input")) return drawnText(element) || attr(element, "alt");
    const source = isNamedByText(roleOf(element)) ? element : captionOf(element);
    return (source && spoken(source)) || attr(element, "alt");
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

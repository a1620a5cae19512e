// An element's role: the one that it states, or else the one that HTML-AAM gives its tag.
// Each element of a step's pictures is asked for its role, so nothing here may read a style.
import { hasEditContext } from "./face";
import { isEditor } from "./text";
import { attr, closest, is, isText } from "./tree";
import { perPass } from "./visible";

export const words = (list: string): Set<string> => new Set(list.split(/\s+/));

const FIELD_ROLES = words("textbox searchbox combobox listbox spinbutton slider checkbox radio switch file");
/** Controls that are named by, and drawn as, their own content. */
export const CONTENT_ROLES = words(
  "button link tab menuitem menuitemcheckbox menuitemradio option checkbox radio switch treeitem",
);
/** The roles that markup may state. A browser passes over any other word, so <button role="action"> is a button. */
const ARIA_ROLES = words(`alert alertdialog application article banner blockquote button caption cell checkbox code
  columnheader combobox comment complementary contentinfo definition deletion dialog directory document emphasis feed
  figure form generic grid gridcell group heading image img insertion link list listbox listitem log main mark marquee
  math menu menubar menuitem menuitemcheckbox menuitemradio meter navigation none note option paragraph presentation
  progressbar radio radiogroup region row rowgroup rowheader scrollbar search searchbox separator slider spinbutton
  status strong subscript suggestion superscript switch tab table tablist tabpanel term textbox time timer toolbar
  tooltip tree treegrid treeitem`);
const SYNONYMS: Record<string, string> = { image: "img", directory: "list", presentation: "none" };

/** The tags that have each role wherever they stand, or until `inPlace` says otherwise. */
const TAGS: Record<string, string> = {
  article: "article",
  banner: "header",
  blockquote: "blockquote",
  button: "button,summary",
  caption: "caption",
  cell: "td",
  code: "code",
  columnheader: "th",
  complementary: "aside",
  contentinfo: "footer",
  definition: "dd",
  deletion: "del,s",
  dialog: "dialog",
  emphasis: "em",
  figure: "figure",
  form: "form",
  group: "address,details,fieldset,hgroup,optgroup",
  heading: "h1,h2,h3,h4,h5,h6",
  iframe: "frame,iframe",
  img: "img",
  insertion: "ins",
  list: "menu,ol,ul",
  listitem: "li",
  main: "main",
  mark: "mark",
  math: "math",
  meter: "meter",
  navigation: "nav",
  option: "option",
  paragraph: "p",
  progressbar: "progress",
  region: "section",
  row: "tr",
  rowgroup: "tbody,tfoot,thead",
  search: "search",
  separator: "hr",
  status: "output",
  strong: "strong",
  subscript: "sub",
  superscript: "sup",
  table: "table",
  term: "dfn,dt",
  textbox: "textarea",
  time: "time",
};
const TAG_ROLES = new Map(Object.entries(TAGS).flatMap(([role, tags]) => tags.split(",").map((tag) => [tag, role])));
/** The tags that have a role only in some places. */
const PLACED_TAGS: Record<string, string> = { gridcell: "td", rowheader: "th", img: "svg" };
/** The tags that a target finds by a word which is no role of theirs in an outline. */
const LOOSE_TAGS: Record<string, string> = {
  canvas: "canvas",
  document: "html",
  generic: "a,b,div,footer,header,i,pre,section,small,span,u",
  text: "body *",
  window: "html",
};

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

const ITEMS = "li,[role=listitem]";
/** Matches every element that may be a control. */
export const CONTROLS = `a,area,button,input,select,textarea,summary,[role],[contenteditable],[aria-haspopup],
  li[tabindex="-1"],:is(${ITEMS}) [tabindex="-1"]`;
const FOCUSABLE = "a[href],button,input,select,textarea,summary,iframe,[tabindex],[contenteditable]";
const NAMED = "[aria-label],[aria-labelledby],[title]";
const SECTIONS = "article,aside,nav,section,[role=article],[role=complementary],[role=navigation],[role=region]";

function statedRole(element: Element): string | undefined {
  const stated = element.getAttribute("role")?.toLowerCase().split(/\s+/);
  const role = stated?.find((word) => ARIA_ROLES.has(word));
  return role && (SYNONYMS[role] ?? role);
}

function tagRole(element: Element): string {
  const tag = element.localName;
  if (is(element, "input")) return INPUT_ROLES[element.type] ?? (element.hasAttribute("list") ? "combobox" : "textbox");
  if (is(element, "select")) return element.multiple || element.size > 1 ? "listbox" : "combobox";
  if (tag === "a" || tag === "area") return element.hasAttribute("href") ? "link" : "";
  if ((element.hasAttribute("contenteditable") && isEditor(element)) || hasEditContext(element)) return "textbox";
  return TAG_ROLES.get(tag) ?? "";
}

const isWithin = (element: Element, selector: string): boolean =>
  !!closest(element, (at) => at !== element && at.ownerDocument === element.ownerDocument && at.matches(selector));

/** With no `scope`, a <th> that stands next to data heads its row. */
function headsRow(header: Element): boolean {
  const scope = attr(header, "scope").toLowerCase();
  if (scope) return scope.startsWith("row");
  const isData = (cell: Element | null): boolean => !!cell && is(cell, "td") && cell.hasChildNodes();
  return isData(header.previousElementSibling) || isData(header.nextElementSibling);
}

/** What the role of a tag becomes where the element stands: a <header> in an <article> is no banner. */
function inPlace(element: Element, role: string): string {
  switch (role) {
    case "banner":
    case "contentinfo":
      return isWithin(element, `${SECTIONS},main,[role=main]`) ? "" : role;
    case "complementary":
      return element.matches(NAMED) || !isWithin(element, SECTIONS) ? role : "";
    case "region":
      return element.matches(NAMED) ? role : "";
    case "cell":
      return /grid$/.test(element.closest("table")?.getAttribute("role") ?? "") ? "gridcell" : role;
    case "columnheader":
      return headsRow(element) ? "rowheader" : role;
    case "searchbox":
      return element.hasAttribute("list") ? "combobox" : role;
    case "img":
      return element.getAttribute("alt") === "" && !element.matches(`${NAMED},[tabindex]`) ? "" : role;
    default:
      return element.localName === "svg" && element.matches("[aria-label],[aria-labelledby],:has(> title)")
        ? "img"
        : role;
  }
}

/** Whether role="none" holds. It does not on what takes the focus or has a label: that must still be found. */
export const isPresentational = (element: Element): boolean =>
  statedRole(element) === "none" && !element.matches(`${FOCUSABLE},[aria-label],[aria-labelledby],[aria-describedby]`);

/** An element's tag and first class, and how far below its list item it lies. Later classes come and go with its state. */
function kindIn(item: Element, element: Element): string {
  let depth = 0;
  for (let at: Element | null = element; at && at !== item; at = at.parentElement) depth++;
  return `${depth} ${element.localName} ${element === item ? "" : (element.classList[0] ?? "")}`;
}

/** It is kept, since a list has no tab stop while a box for renaming stands in the place of one. */
const tabStops = new WeakMap<Element, { kind: string; role: string }>();

/** The one control of a list that Tab reaches. */
const tabStopOf = perPass((list: Element) => {
  const [stop, second] = list.querySelectorAll('[tabindex="0"][role]');
  const [item, role = ""] = stop && !second ? [stop.closest(ITEMS), statedRole(stop)] : [];
  if (stop && item?.parentElement === list && CONTENT_ROLES.has(role))
    tabStops.set(list, { kind: kindIn(item, stop), role });
  return tabStops.get(list) ?? null;
});

/**
 * A list with a roving tabindex may move the role along with it, as JupyterLab's list of files does:
 * <li><span tabindex=0 role=button>a</span></li><li><span tabindex=-1>b</span></li>. Both are buttons.
 */
function rovingRole(element: Element): string | undefined {
  const item = element.getAttribute("tabindex") === "-1" ? element.closest(ITEMS) : null;
  const stop = item?.parentElement && tabStopOf(item.parentElement);
  return stop && stop.kind === kindIn(item, element) ? stop.role : undefined;
}

/** The role, or "" for an element that has none to speak of. */
export function roleOf(element: Element): string {
  const stated = statedRole(element);
  if (stated && stated !== "none") return stated;
  // In JupyterLab's menus, an item that opens a submenu is a bare <li aria-haspopup=true>.
  if (is(element, "li") && element.matches("[role=menu] > [aria-haspopup]")) return "menuitem";
  if (stated && isPresentational(element)) return "";
  const role = inPlace(element, tagRole(element));
  return !role || role === "listitem" ? (rovingRole(element) ?? role) : role;
}

/** The role that a target's word stands for. */
export const roleNamed = (word: string): string => SYNONYMS[word] ?? word;

/** Matches every element that may answer to `role`. */
export function selectorFor(role: string): string {
  const stated = FIELD_ROLES.has(role) || CONTENT_ROLES.has(role) ? CONTROLS : "[role]";
  return [TAGS[role], PLACED_TAGS[role], LOOSE_TAGS[role], stated].filter(Boolean).join();
}

/** Whether `role=` finds the element. The role of its tag does too, so `role=cell` finds a <td> of a grid. */
export function answersTo(element: Element, wanted: string): boolean {
  const role = roleOf(element);
  if (role === wanted || (wanted === "button" && role === "file")) return true;
  if (wanted === "text")
    return !isControlRole(role) && [...element.childNodes].some((node) => isText(node) && node.data.trim());
  const loose = LOOSE_TAGS[wanted];
  return loose
    ? !role && element.matches(loose)
    : (statedRole(element) ?? "none") === "none" && tagRole(element) === wanted;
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

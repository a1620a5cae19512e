// Targets that will find an element again on a later visit.
import { isControl, isField, roleOf } from "../dom/aria";
import { lineOf } from "../dom/text";
import { attr, flatParent, is, type Root, windowOf } from "../dom/tree";
import type { InRow, Part } from "../wire.gen";
import { rowOf, rowTexts } from "./rows";
import { lastingName, match, type Page, ROW_ROLES, shownName, TEST_IDS } from "./target";

const MAX_TARGETS = 4;
const MAX_NAME = 80;
/** On a page with more elements than this, names are tried only where nothing cheaper will do. */
const LARGE_PAGE = 4000;

/** Frameworks make up ids such as ":r3:" and "mui-4821", which differ on the next visit. */
export const isStableId = (id: string): boolean =>
  /^[a-zA-Z][\w-]*$/.test(id) &&
  !/\d{4,}|[0-9a-f]{8,}|^(radix|headlessui|mui|react|reka|base-ui|rc|ember|v|mat|cdk|el)[-_\d]/.test(id);

const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&")}"`;

function cheapParts(element: Element): Part[] {
  const parts: Part[] = [];
  const testid = TEST_IDS.map((name) => attr(element, name)).find(Boolean);
  if (testid) parts.push({ kind: "testid", value: testid });
  if (isStableId(attr(element, "id"))) parts.push({ kind: "css", value: `#${attr(element, "id")}` });
  const name = attr(element, "name");
  if (/^[\w.[\]-]+$/.test(name)) parts.push({ kind: "css", value: `${element.localName}[name="${name}"]` });
  return parts;
}

/** There a name must match whole. Once the row "Beta" has gone, its target would otherwise find "Beta testers". */
const isInRecord = (element: Element): boolean => !!(element.closest("tr,[role=row]") ?? rowOf(element));

function namedParts(element: Element, exact = false): Part[] {
  const parts: Part[] = [];
  const role = roleOf(element);
  const name = lastingName(element) || shownName(element);
  if (name && name.length <= MAX_NAME) {
    if (isField(element)) parts.push({ kind: "label", value: name, exact: true });
    else if (/^[a-z]+$/.test(role)) parts.push({ kind: "role", value: role, name, exact });
  }
  const placeholder = attr(element, "placeholder");
  if (placeholder) parts.push({ kind: "placeholder", value: placeholder, exact: true });
  const text = isControl(element) ? "" : lineOf(element, { limit: MAX_NAME });
  if (text && text.length <= MAX_NAME) parts.push({ kind: "text", value: text, exact: true });
  return parts;
}

/** Targets that say nothing of an element's name, and so outlast its renaming. */
function structuralParts(element: Element): Part[] {
  const type = /^\w+$/.test(attr(element, "type")) ? `[type=${attr(element, "type")}]` : "";
  const own = element.localName + type;
  const around = element.parentElement?.closest("form,dialog,[id]");
  const id = around ? attr(around, "id") : "";
  const scope =
    isStableId(id) && !/^(root|app)$/.test(id) ? `#${id}` : around?.matches("form,dialog") ? around.localName : "";
  const classes = attr(element, "class")
    .split(/\s+/)
    .filter((name) => isStableId(name) && !/\d|^css-/.test(name));
  const selectors = [
    scope && `${scope} ${own}`,
    classes.length && classes.length < 4 && `${element.localName}.${classes.join(".")}`,
  ];
  return selectors.flatMap((value) => (value ? [{ kind: "css" as const, value }] : []));
}

/** A look-alike in a list is known by its row's title, since its position changes as rows come and go. */
function rowTargets(element: Element): Part[][] {
  const row = rowOf(element);
  const role = row ? roleOf(row) : "";
  if (!row || !ROW_ROLES.test(role)) return [];
  const own = namedParts(element)[0] ?? { kind: "css", value: element.localName };
  const titles = rowTexts(row, element)
    .filter((text) => text.length <= MAX_NAME)
    .slice(0, 3);
  // A short number may be a row counter (1, 2, 3), which names another row once one is removed.
  return titles
    .filter((title) => /\p{L}|\d{3}/u.test(title))
    .map((name) => [{ kind: "role", value: role, name, exact: true }, own]);
}

/** How to find the element's like in another row. A recorded flow needs that where the row shows a record that each run makes anew. */
export function inRow(page: Page, element: Element): InRow | undefined {
  const row = element.ownerDocument === page.document ? rowOf(element) : null;
  if (!row?.parentElement) return undefined;
  const role = roleOf(row);
  const [named] = namedParts(element);
  const type = /^\w+$/.test(attr(element, "type")) ? `[type=${attr(element, "type")}]` : "";
  const target = named ? spell(named) : element.localName + type;
  // A bare "div" would match the list around the cards too, and so hold every card's button.
  if (!ROW_ROLES.test(role)) return { css: `${pathOf(row.parentElement)} > ${row.localName}`, target };
  return { role, css: row.hasAttribute("role") ? `[role=${role}]` : row.localName, target };
}

function spell({ kind, value = "", name, exact }: Part): string {
  if (kind === "role") return `role=${value}[name=${quoted(name ?? "")}${exact ? "s" : ""}]`;
  return kind === "css" ? value : `${kind}=${exact || /[^\w-]/.test(value) ? quoted(value) : value}`;
}

/** CSS by position, from the nearest id: the last resort, since it holds only while the layout does. */
export function pathOf(element: Element): string {
  const steps: string[] = [];
  const root = element.getRootNode() as Root;
  for (let at: Element | null = element; at; at = at.parentElement) {
    const id = attr(at, "id");
    if (isStableId(id) && root.querySelectorAll(`#${id}`).length === 1) {
      steps.unshift(`#${id}`);
      break;
    }
    let position = 1;
    for (let other = at.previousElementSibling; other; other = other.previousElementSibling) {
      if (other.localName === at.localName) position++;
    }
    const tag = windowOf(at).CSS.escape(at.localName);
    steps.unshift(is(at, "body") || is(at, "html") ? tag : `${tag}:nth-of-type(${position})`);
    if (is(at, "body")) break;
  }
  const host = root.nodeType === 11 ? (root as ShadowRoot).host : null;
  // Outside its own tree, a path that starts at a shadow root's child would match deeper elements too.
  const anchored = host && !steps[0]?.startsWith("#") ? `${steps[0]}:not(* > *)` : steps[0];
  const path = [anchored, ...steps.slice(1)].join(" > ");
  return host ? `${pathOf(host)} >> ${path}` : path;
}

/** Targets that match only `element`, best first. There is always one. `nameless` skips its name, which is known to be shared. */
export function durableTargets(page: Page, element: Element, most = MAX_TARGETS, nameless = false): string[] {
  const document = element.ownerDocument;
  const own: Page = { ...page, document };
  const findsOnly = (parts: Part[]): boolean => {
    const { shown } = match(own, parts);
    return shown.length === 1 && shown[0] === element;
  };
  const isOnly = (part: Part): boolean => findsOnly([part]);
  const found = cheapParts(element).filter(isOnly);
  const large = (): boolean => document.getElementsByTagName("*").item(LARGE_PAGE) !== null;
  if (!nameless && (!found.length || (found.length < most && !large())))
    found.push(...namedParts(element, isInRecord(element)).filter(isOnly));
  if (found.length < Math.min(most, 2)) found.push(...structuralParts(element).filter(isOnly));
  const byRow = (): Part[] | undefined => (nameless || large() ? undefined : rowTargets(element).find(findsOnly));
  const targets = found.length
    ? found.slice(0, most).map(spell)
    : [byRow()?.map(spell).join(" >> ") ?? pathOf(element)];
  const frame = document === page.document ? null : flatParent(document.documentElement);
  const prefix = frame ? `${durableTargets(page, frame, 1)[0]} >> ` : "";
  return targets.map((target) => prefix + target);
}

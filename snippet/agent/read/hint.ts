// What an outline says of a control whose name says nothing: something of the control's own markup.
import { isField, takesText } from "../dom/aria";
import { lineOf } from "../dom/text";
import { attr, is, queryAll, quote, shadowOf, squeeze } from "../dom/tree";
import { isStableId } from "../find/durable";
import { TEST_IDS } from "../find/target";

const MAX_HINT = 40;
/** How many of a control's descendants are looked at for an icon. */
const MAX_INNER = 6;

/** The classes by which icon sets name a picture: "fa-trash", "lucide-x", "icon-close", "jp-RunIcon". */
const ICON_CLASS =
  /^(?:fa|bi|mdi|ri|ti|pi|ph|bx|la|lucide|octicon|codicon|glyphicon|dashicons|anticon|feather|(?:[\w-]+-)?icon)[-_]+([a-z][\w-]*)$|^([\w-]+?)[-_]?Icon$|^([\w-]+)-icon$/;
/** Words in that place which give a size or a style, and not the picture. */
const ICON_STYLE =
  /^(solid|regular|light|brands|fw|xs|sm|md|lg|xl|small|medium|large|only|button|btn|wrapper|container|left|right|svg|icon)$/i;

const hasLetter = (text: string): boolean => /\p{L}/u.test(text);

const fileName = (address: string): string =>
  /^(data|blob):/.test(address) ? "" : (/([^/]+?)(\.\w+)?$/.exec(address.replace(/[?#].*/s, ""))?.[1] ?? "");

function iconName(element: Element): string {
  if (element.localName === "use") return (attr(element, "href") || attr(element, "xlink:href")).split("#")[1] ?? "";
  // The shapes inside an <svg> have classes for their colours.
  if ((element as SVGElement).ownerSVGElement) return "";
  const stated = attr(element, "data-icon") || attr(element, "data-lucide") || attr(element, "icon");
  if (stated) return stated;
  if (element.localName.endsWith("-icon")) return attr(element, "name");
  const classes = attr(element, "class")
    .split(/\s+/)
    .map((name) => ICON_CLASS.exec(name)?.slice(1).find(Boolean));
  const named = classes.find((name) => name && !ICON_STYLE.test(name));
  if (element.localName === "svg") return attr(element, "data-testid") || (named ?? "");
  return named ?? (is(element, "img") ? fileName(attr(element, "src")) : "");
}

/** The attributes from which libraries draw a tooltip. */
const TOOLTIPS = ["title", "data-tooltip", "data-tooltip-content", "data-tippy-content", "data-bs-title", "data-tip"];

/** The name of the picture in a control, such as "trash" for <i class="fa fa-trash">. */
export function iconOf(control: Element, inner = queryAll(control, "*").slice(0, MAX_INNER)): string | undefined {
  return [...inner.toReversed(), control].map(iconName).find(Boolean);
}

/**
 * A state such as `id "toggle-theme"` or `icon "trash"`. It follows the ref, where no name stands. A control whose
 * `name` is shared, or is only "3", gets one too, but not from its classes: those would tell nothing apart.
 */
export function hintOf(control: Element, name = ""): string | undefined {
  const field = isField(control) || takesText(control);
  const inner =
    field || (!control.firstElementChild && !shadowOf(control)) ? [] : queryAll(control, "*").slice(0, MAX_INNER);
  const stated = (kind: string, text: string | false | undefined): string | undefined =>
    text ? `${kind} ${quote(text, MAX_HINT)}` : undefined;
  // <i aria-hidden=true>delete</i> is how some icon fonts are used.
  const shows = !field && !name && hasLetter(control.textContent ?? "") && lineOf(control, { limit: MAX_HINT });
  const tooltips = [control, ...inner].flatMap((at) => TOOLTIPS.flatMap((tooltip) => at.getAttribute(tooltip) ?? []));
  const leads = is(control, "a") && /^https?:/.test(control.href) && attr(control, "href")[0] !== "#";
  return (
    stated("shows", shows) ??
    stated(
      "tooltip",
      tooltips.map(squeeze).find((text) => !name.includes(text)),
    ) ??
    stated("id", [attr(control, "id")].find(isStableId)) ??
    stated("testid", TEST_IDS.map((testid) => attr(control, testid)).find(Boolean)) ??
    // The query may hold a token, and a path says enough.
    stated("href", leads && control.pathname) ??
    stated("icon", !hasLetter(name) && iconOf(control, inner)) ??
    stated("field", !name && attr(control, "name")) ??
    stated("class", !name && attr(control, "class").split(/\s+/).filter(isStableId).slice(0, 2).join(" "))
  );
}

// Where a page leads, and which of its parts the other pages of its site have too.

import { roleOf } from "../dom/aria";
import { plainName } from "../dom/name";
import { isPassword } from "../dom/secrets";
import { attr, clip, closest, is, queryAll, squeeze } from "../dom/tree";
import { isVisible } from "../dom/visible";
import type { Page } from "../find/target";
import type { Button, LinksResult, SiteLink } from "../wire.gen";
import { iconOf } from "./hint";

const MAX_LINKS = 2_000;
const MAX_ADDRESS = 2_000;
const MAX_FIELDS = 100;
const MAX_WORDS = 120;
const LANDMARKS =
  "header,footer,nav,aside,[role=banner],[role=navigation],[role=contentinfo]," +
  "#header,#footer,#navbar,#sidebar,.navbar,.topbar";
const CONTENT = "main,[role=main],article,dialog,[role=dialog]";
const ACTING = "[data-method],[data-turbo-method],[data-confirm],[data-turbo-confirm],[hx-post],[hx-put],[hx-delete]";

/**
 * Whether the element is part of the site's frame: in its header, navigation or footer, or with
 * an id of its own outside the page's <main>. A <header> inside <main> is the page's own.
 */
function isShared(element: Element): boolean {
  if (closest(element, (at) => at.matches(CONTENT))) return false;
  if (closest(element, (at) => at.matches(LANDMARKS))) return true;
  return element.hasAttribute("id") && !!element.ownerDocument.querySelector("main,[role=main]");
}

/** What tells a button from another page's of the same name. */
export function identityOf(button: Element): Pick<Button, "shared" | "markup" | "action"> {
  const { form } = button as HTMLButtonElement;
  const markup = [button.localName, ...["id", "name", "onclick"].map((name) => attr(button, name))].join(" ");
  const action = form ? attr(form, "action") || button.ownerDocument.location.pathname : "";
  return { shared: isShared(button), markup: clip(markup, MAX_WORDS), action: clip(action, MAX_WORDS) };
}

function linkOf(anchor: HTMLAnchorElement): SiteLink {
  // A link in a closed menu has no name, only text.
  const words = new Set([plainName(anchor), squeeze(anchor.textContent ?? ""), attr(anchor, "title")]);
  if (!anchor.textContent?.trim()) words.add(iconOf(anchor) ?? "");
  return {
    href: anchor.href,
    words: [...words]
      .map((text) => clip(text, MAX_WORDS))
      .join(" ")
      .trim(),
    shared: isShared(anchor),
    download: anchor.hasAttribute("download"),
    acts: anchor.matches(ACTING) || /confirm\(/.test(attr(anchor, "onclick")),
  };
}

export function links({ document }: Page): LinksResult {
  const root = document.documentElement;
  const anchors = queryAll(root, "a[href]")
    .filter((at) => is(at, "a"))
    .filter(({ href }) => /^(https?|file):/.test(href) && href.length <= MAX_ADDRESS)
    .slice(0, MAX_LINKS);
  const shown = new Set(anchors.filter(isVisible));
  const fields = queryAll(root, "input,select,textarea")
    .filter((field) => (isPassword(field) || /^(textbox|combobox|spinbutton)$/.test(roleOf(field))) && isVisible(field))
    .slice(0, MAX_FIELDS);
  const [load] = (document.defaultView?.performance.getEntriesByType("navigation") ??
    []) as PerformanceNavigationTiming[];
  return {
    links: [...shown, ...anchors.filter((anchor) => !shown.has(anchor))].map(linkOf),
    fields: fields.map((field) => clip(attr(field, "name") || attr(field, "id"), MAX_WORDS)),
    passwords: fields.filter(isPassword).length,
    redirected: (load?.redirectCount ?? 0) > 0,
  };
}

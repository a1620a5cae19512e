// What a screenshot would show that may have to be kept out of it. The server knows the secrets
// and the allowed origins, so this only says what is where.

import { outOfFrame } from "../act/aim";
import { holdsSecret, isPassword, passwordsIn, scrub } from "../dom/secrets";
import { drawnText } from "../dom/text";
import { attr, eachChild, flatParent, is, isElement, isText, knownRoots } from "../dom/tree";
import { look, REPLACED } from "../dom/visible";
import type { Page } from "../find/target";
import type { Point, Rect, ShownParams, ShownResult } from "../wire.gen";

/** Moves a box of `document` into the viewport of `top`. */
function lift({ left, top: y, right, bottom }: DOMRect, document: Document, top: Document): Rect {
  let corners: [Point, Point] = [
    { x: left, y },
    { x: right, y: bottom },
  ];
  for (let at = document; at !== top; ) {
    const frame = flatParent(at.documentElement) as Element;
    corners = [outOfFrame(frame, corners[0]), outOfFrame(frame, corners[1])];
    at = frame.ownerDocument;
  }
  const [x1, y1, x2, y2] = corners.flatMap((corner) => [Math.round(corner.x), Math.round(corner.y)]);
  return { x: x1 ?? 0, y: y1 ?? 0, width: (x2 ?? 0) - (x1 ?? 0), height: (y2 ?? 0) - (y1 ?? 0) };
}

function contentBox(frame: Element): DOMRect {
  const start = outOfFrame(frame, { x: 0, y: 0 });
  const end = outOfFrame(frame, { x: frame.clientWidth, y: frame.clientHeight });
  return new DOMRect(start.x, start.y, end.x - start.x, end.y - start.y);
}

function areaOf(document: Document, { area, whole_page }: ShownParams): Rect {
  const { innerWidth, innerHeight, scrollX, scrollY, visualViewport: view } = document.defaultView as Window;
  const { scrollWidth, scrollHeight } = document.scrollingElement ?? document.documentElement;
  if (whole_page) return { x: -scrollX, y: -scrollY, width: scrollWidth, height: scrollHeight };
  // A phone shows only a part of a page that is too wide for it. That part has the viewport's shape, which a view between scrollbars has not.
  if (
    !area &&
    view &&
    view.width < innerWidth - 1 &&
    Math.abs(view.height - (view.width * innerHeight) / innerWidth) < 2
  )
    return { x: view.offsetLeft, y: view.offsetTop, width: view.width, height: view.height };
  return area ?? { x: 0, y: 0, width: innerWidth, height: innerHeight };
}

/** The words that a field or a button draws. A password field draws dots. */
function fieldText(element: Element): string {
  const typed =
    is(element, "textarea") || (is(element, "input") && /^(text|search|url|tel|email|number)$/.test(element.type));
  return typed ? (element as HTMLInputElement).value : drawnText(element);
}

export function shown(page: Page, params: ShownParams): ShownResult {
  const top = page.document;
  const area = areaOf(top, params);
  const result: Required<ShownResult> = { area, viewport: areaOf(top, {}), texts: [], fields: [], frames: [] };
  const place = (rect: DOMRect, document: Document): Rect | null => {
    const box = lift(rect, document, top);
    if (params.hidden) return box;
    const across = Math.min(box.x + box.width, area.x + area.width) > Math.max(box.x, area.x);
    return across && Math.min(box.y + box.height, area.y + area.height) > Math.max(box.y, area.y) ? box : null;
  };

  const roots = new Set([top, ...knownRoots()]);
  for (const element of [...roots].flatMap((root) => [
    ...root.querySelectorAll("input,textarea,iframe,frame,object,embed"),
  ])) {
    if (!element.isConnected || !(params.hidden || look(element).seen)) continue;
    const { contentDocument, src, data } = element as HTMLIFrameElement & HTMLObjectElement;
    if (is(element, "input") || is(element, "textarea")) {
      const open = (isPassword(element) || holdsSecret(element)) && fieldText(element) !== "";
      const box = open && place(element.getBoundingClientRect(), element.ownerDocument);
      if (box) result.fields.push(box);
    } else if (!contentDocument) {
      const box = place(contentBox(element), element.ownerDocument);
      if (box) result.frames.push({ handle: page.handles.of(element), address: src || data || "", box });
    }
  }

  const passwords = passwordsIn(top);
  const note = (text: string, rect: () => DOMRect, document: Document): void => {
    const box = /\S/.test(text) && place(rect(), document);
    if (!box) return;
    // What a password field holds is masked before it leaves the page, so the server would not find it in `texts`.
    if (scrub(text, passwords) === text) result.texts.push({ text, box });
    else result.fields.push(box);
  };
  const range = top.createRange();
  const visit = (element: Element): void => {
    const { gone, seen, shut } = look(element);
    if (gone) return;
    const document = element.ownerDocument;
    if (REPLACED.has(element.localName)) {
      if (seen)
        note(fieldText(element) || attr(element, "placeholder"), () => element.getBoundingClientRect(), document);
      return;
    }
    eachChild(element, (child) => {
      if (isElement(child)) visit(child);
      else if (seen && !shut && isText(child)) {
        range.selectNodeContents(child);
        note(child.data, () => range.getBoundingClientRect(), document);
      }
    });
  };
  if (params.texts) visit(top.documentElement);
  return result;
}

// What a sweep needs from the page between two clicks: a way back to how it was.

import type { Win } from "../dom/tree";
import type { WindowHandlers } from "../methods";
import type { Methods, SweepParams, SweepState } from "../wire.gen";
import { holdPage } from "./hold";

/** How long a way back through the history, or a closing animation, may take. */
const UNDO_MS = 700;
const MAX_OVERLAYS = 5;
const LAYERS = "dialog[open],[popover],[role=dialog],[role=alertdialog],[aria-modal=true],[role=menu],[role=listbox]";

/** The page as the sweep wants to find it before each click. */
interface Mark {
  url: string;
  state: unknown;
  entryKey: string | undefined;
  overlays: Set<Element>;
  details: Set<Element>;
  values: string;
  hold: ReturnType<typeof holdPage> | undefined;
}

const marks = new WeakMap<Document, Mark>();

function sweepMark(win: Win, { hold }: SweepParams): SweepState {
  sweepRelease(win);
  marks.set(win.document, {
    url: win.location.href,
    state: win.history.state,
    entryKey: win.navigation?.currentEntry?.key,
    overlays: new Set(overlays(win)),
    details: new Set(win.document.querySelectorAll("details[open]")),
    values: valuesIn(win),
    hold: hold ? holdPage(win) : undefined,
  });
  return { overlays: obstacles(win).map(selector) };
}

/** Like sweepUndo, but also for what was in the way at the mark, such as a cookie notice. */
function sweepUncover(win: Win): Promise<SweepState> {
  for (const obstacle of obstacles(win)) marks.get(win.document)?.overlays.delete(obstacle);
  return sweepUndo(win);
}

/** The overlays that lie over the page, as opposed to a fixed frame that holds all of it. */
function obstacles(win: Win): Element[] {
  const size = (element: Element): number => element.getElementsByTagName("*").length;
  const over = (overlay: Element): boolean => overlay.matches(LAYERS) || size(overlay) < size(win.document.body) / 2;
  return overlays(win).filter(over).slice(0, MAX_OVERLAYS);
}

function sweepRelease(win: Win): SweepState {
  marks.get(win.document)?.hold?.release();
  marks.delete(win.document);
  return {};
}

/** Undoes what can be undone without the page's help, and says what is left. */
async function sweepUndo(win: Win): Promise<SweepState> {
  const mark = marks.get(win.document);
  if (!mark) return { replaced: true };
  const held = mark.hold?.take() ?? "";
  if (win.location.href !== mark.url) await goBack(win, mark);
  for (const details of win.document.querySelectorAll("details[open]")) {
    if (!mark.details.has(details)) details.removeAttribute("open");
  }
  for (const overlay of opened(win, mark)) {
    if (overlay.localName === "dialog") (overlay as HTMLDialogElement).close();
    if (overlay.hasAttribute("popover")) (overlay as HTMLElement).hidePopover();
  }
  return {
    held,
    edited: valuesIn(win) !== mark.values,
    moved: win.location.href !== mark.url,
    overlays: opened(win, mark).slice(0, MAX_OVERLAYS).map(selector),
  };
}

function valuesIn(win: Win): string {
  const fields = win.document.querySelectorAll<HTMLInputElement>("input:not([type=hidden]),select,textarea");
  return [...fields].map(({ value, checked }) => `${value} ${checked}`).join("\n");
}

function selector(element: Element): string {
  const parent = element.parentElement;
  return parent ? `${selector(parent)} > :nth-child(${[...parent.children].indexOf(element) + 1})` : ":root";
}

async function goBack(win: Win, mark: Mark): Promise<void> {
  const arrived = new Promise((resolve) => {
    win.addEventListener("popstate", resolve, { once: true, signal: win.AbortSignal.timeout(UNDO_MS) });
    win.AbortSignal.timeout(UNDO_MS).addEventListener("abort", resolve);
  });
  const { navigation } = win;
  const entry = navigation?.entries().find(({ key }) => key === mark.entryKey);
  if (entry?.sameDocument && entry.key !== navigation?.currentEntry?.key) {
    navigation?.traverseTo(entry.key).finished?.catch(() => {});
  } else {
    // The click replaced the entry, so a step back would leave the page. Routers listen for popstate.
    win.history.replaceState(mark.state, "", mark.url);
    win.dispatchEvent(new win.PopStateEvent("popstate", { state: mark.state }));
  }
  await arrived;
}

/** Clicks beside what has opened, which is all that closes some menus and dialogs. */
async function sweepClickAway(win: Win): Promise<SweepState> {
  const target = backdrop(win, 2, 2) ?? win.document.body;
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
    target.dispatchEvent(new win.PointerEvent(type, { bubbles: true, cancelable: true, composed: true, view: win }));
  }
  const mark = marks.get(win.document);
  for (const end = Date.now() + UNDO_MS; mark && Date.now() < end && opened(win, mark).length > 0; ) {
    await new Promise((resolve) => win.AbortSignal.timeout(30).addEventListener("abort", resolve));
  }
  return {};
}

function opened(win: Win, mark: Mark): Element[] {
  return overlays(win).filter((overlay) => !mark.overlays.has(overlay));
}

/** Dialogs, menus and backdrops that show. */
function overlays(win: Win): Element[] {
  // Some libraries put role=menu on the button, and give the list that opens no role. Left open, its
  // closing would be taken for the next button's effect.
  const items = [...win.document.querySelectorAll("[role=menuitem],[role=option]")];
  const layers = new Set([
    ...win.document.querySelectorAll(LAYERS),
    ...items.flatMap((item) => item.parentElement ?? []),
  ]);
  const found = [...layers].filter((layer) => shows(layer) && floats(win, layer));
  const cover = backdrop(win, win.innerWidth / 2, win.innerHeight / 2);
  if (!cover) return found;
  // A dialog with no role may be its backdrop's neighbour, not its child.
  const beside = cover.nextElementSibling;
  return [...found, cover, ...(beside && shows(beside) && floats(win, beside) ? [beside] : [])];
}

function shows(element: Element): boolean {
  return element.checkVisibility({ visibilityProperty: true, opacityProperty: true });
}

function floats(win: Win, element: Element): boolean {
  for (let e: Element | null = element, hops = 0; e && hops < 4; e = e.parentElement, hops++) {
    if (/fixed|absolute/.test(win.getComputedStyle(e).position)) return true;
  }
  return false;
}

/** The fixed element at a point that fills most of the window: a dialog's, where it has no role. */
function backdrop(win: Win, x: number, y: number): Element | undefined {
  return win.document.elementsFromPoint(x, y).find((element) => {
    const { width, height } = element.getBoundingClientRect();
    return (
      win.getComputedStyle(element).position === "fixed" && width * height > 0.8 * win.innerWidth * win.innerHeight
    );
  });
}

export const sweepMethods: WindowHandlers<Extract<keyof Methods, `sweep${string}`>> = {
  sweepMark,
  sweepUndo,
  sweepUncover,
  sweepClickAway,
  sweepRelease,
};

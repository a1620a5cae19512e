// The entry point for the badge of a CDP connection. It runs in a world of its own, where the
// page's script can reach neither the buttons nor the binding that reports them.
import { BADGE_AIMED_AT } from "../agent/dom/tree";
import { Badge } from "./badge";
import { type BadgeState, viewOf } from "./state";

/** ../badge.go has these names. */
interface Globals {
  tabproofShow?: (state: BadgeState, unseen: boolean) => void;
  tabproofPress: (button: string) => void;
}

const ASK_EVERY_MS = 1_000;
/** A page is not told when its debugger leaves, so the badge goes after this many questions with no answer. */
const MAX_UNANSWERED = 2;
/** Long enough for a drag that starts in one corner and ends in the other. */
const PASSABLE_MS = 1_000;

/** The least that a window's tabs and address bar take of its height. */
const TOOLBAR_PX = 80;

const globals = globalThis as unknown as Globals;
let badge: Badge | null = null;
let shown = "";
let unanswered = 0;
let asking = 0;
let passing = 0;

/** The agent's pointer is as real as a person's, so the badge must not be where it is about to land. */
function stepAside(): void {
  badge?.move();
  badge?.setPassable(true);
  clearTimeout(passing);
  passing = setTimeout(() => badge?.setPassable(false), PASSABLE_MS);
}

function leave(): void {
  clearInterval(asking);
  badge?.remove();
  badge = null;
  shown = "";
}

function show(state: BadgeState, unseen: boolean): void {
  unanswered = 0;
  // A new window keeps the globals of its first, blank document.
  if (badge?.doc !== document) {
    leave();
    badge = new Badge(document, false);
    badge.element.addEventListener(BADGE_AIMED_AT, stepAside);
    asking = setInterval(() => (unanswered++ < MAX_UNANSWERED ? globals.tabproofPress("") : leave()), ASK_EVERY_MS);
  }
  // Managed Chrome keeps its viewport at 1280x800 even on the smaller screen of a laptop. outerHeight
  // would not do: it is wrong in a background tab, and the badge would jump as the person came to it.
  badge.setHigh(innerHeight > screen.availHeight - TOOLBAR_PX);
  // Redrawing what has not changed would take the button from under a click.
  const next = JSON.stringify(state);
  if (next === shown) badge.mount();
  else badge.show(viewOf(state, "an agent drives this tab", (button) => globals.tabproofPress(button)));
  shown = next;
  badge.setUnseen(unseen);
}

globals.tabproofShow ??= show;

// The signs by which a page asks its reader to wait.

import { queryAll } from "./tree";
import { isVisible } from "./visible";

const SPINNERS =
  "[aria-busy=true],[role=progressbar]:not([aria-valuenow]),progress:not([value]),[class*=spinner i],[class*=skeleton i],[data-testid*=skeleton i]";
const MAX_SPINNERS = 30;
const WAITING = /(^|\s)(loading|connecting|running|please wait)( \w+){0,2} ?(…|\.\.\.)|^loading$/i;

/** `text` is the start of what `root` shows. */
export const showsWaiting = (root: Element, text: string): boolean =>
  WAITING.test(text) || queryAll(root, SPINNERS).slice(0, MAX_SPINNERS).some(isVisible);

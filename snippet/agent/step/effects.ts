// The effects that change no node: focus, selection, scrolling, the URL and the title.

import { roleOf, takesText } from "../dom/aria";
import { clip, contains, focusedIn, is } from "../dom/tree";
import { type Page, shownName } from "../find/target";
import type { ActionName, Change, Label } from "../wire.gen";

/** Drops a bare "#", or a click on a dead <a href="#"> would count as a navigation. */
const addressOf = (document: Document): string => document.location.href.replace(/#$/, "");

const note = (role: string, name?: string): Change => ({ sign: "~", line: { role, name }, visible: true });

function selectionIn(document: Document): unknown[] {
  const focused = focusedIn(document);
  if (focused && (is(focused, "input") || is(focused, "textarea")))
    return [focused.selectionStart, focused.selectionEnd];
  const selection = (focused?.ownerDocument ?? document).getSelection();
  if (!selection || (selection.isCollapsed && !(focused && takesText(focused)))) return [];
  return [selection.anchorNode, selection.anchorOffset, selection.focusNode, selection.focusOffset];
}

export class Effects {
  /** The action changed the URL. */
  navigated = false;
  scrolled = false;

  private readonly focus: Element | null;
  private readonly selection: unknown[];
  private address: string;
  private title: string;
  private retitled = false;

  constructor(
    private readonly page: Page,
    private readonly action: ActionName,
    private readonly clicks: number,
    private readonly subject: Element | null,
  ) {
    const { document } = page;
    this.focus = focusedIn(document);
    this.selection = action === "press" || action === "drag" || clicks > 1 ? selectionIn(document) : [];
    this.address = addressOf(document);
    this.title = document.title;
  }

  /** Credits `label` with any change of URL or title since the last call. */
  attribute(label: Label): void {
    const { document } = this.page;
    this.navigated ||= label === "action" && addressOf(document) !== this.address;
    this.retitled ||= label === "action" && document.title !== this.title;
    this.address = addressOf(document);
    this.title = document.title;
  }

  list(hovered: boolean): Change[] {
    const { action, page, subject } = this;
    const changes: Change[] = [];
    if (this.retitled) changes.push(note("title", clip(this.title, 120)));
    if (this.scrolled) changes.push({ ...note("scrolled"), visible: action === "scroll" || action === "press" });
    if (action === "hover" && hovered) changes.push(note("pointer over it"));
    const focused = focusedIn(page.document);
    const moved = focused !== this.focus && !!focused;
    // Even a dead button takes the focus, so for a click that is an effect only in a text field.
    const caret =
      action === "click" && !!focused && takesText(focused) && (moved || (!!subject && contains(focused, subject)));
    if (focused && (caret || (moved && (action === "press" || action === "focus")))) {
      const line = is(focused, "body")
        ? { role: "page" }
        : { role: roleOf(focused) || "text", name: clip(shownName(focused), 80), ref: page.handles.of(focused) };
      changes.push({ sign: "~", line: { ...line, states: ["focused"] }, visible: true });
    } else if (
      action === "press" ||
      (action === "click" && this.clicks > 1 && !subject?.closest("button,a,[role=button]")) ||
      action === "drag"
    ) {
      const selection = selectionIn(page.document);
      const same =
        selection.length === this.selection.length && selection.every((part, index) => part === this.selection[index]);
      // Dragging and double-clicking select text as they go, whether or not the page answers them.
      if (!same)
        changes.push({ ...note("selection"), visible: action === "press" || (!!focused && takesText(focused)) });
    }
    return changes;
  }
}

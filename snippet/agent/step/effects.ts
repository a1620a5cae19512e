// The effects that change no node: focus, selection, scrolling, the URL, the title and a name that is only spoken.

import { isControl, nameOf, roleOf, takesText } from "../dom/aria";
import { plainName } from "../dom/name";
import { textOf } from "../dom/text";
import { attr, clip, closest, contains, focusedIn, is, isAttached } from "../dom/tree";
import { type Page, shownName } from "../find/target";
import type { ActionName, Change, Label } from "../wire.gen";
import { Unseen } from "./unseen";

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

/** A control's name, and the words of it that a picture of the page holds. */
interface Naming {
  control: Element;
  name: string;
  pictured: string;
}

const namingOf = (control: Element): Naming => ({
  control,
  name: plainName(control),
  pictured: attr(control, "aria-label") + textOf(control, { limit: 200 }),
});

const isModal = (element: Element): boolean => element.matches('dialog:modal,[aria-modal="true"]');

export class Effects {
  /** The action changed the URL. */
  navigated = false;
  scrolled = false;
  /** The page around a scroll's target moved. */
  carried = false;

  readonly unseen: Unseen;

  private readonly naming: Naming | null;
  private readonly focus: Element | null;
  private readonly selection: unknown[];
  private address: string;
  private title: string;
  private retitled = false;

  /** It must run inside a `pass`. */
  constructor(
    private readonly page: Page,
    private readonly action: ActionName,
    private readonly clicks: number,
    private readonly key: string,
    private readonly subject: Element | null,
  ) {
    const { document } = page;
    const control = action === "click" && subject && closest(subject, isControl);
    this.naming = control && !takesText(control) ? namingOf(control) : null;
    this.unseen = new Unseen(action, subject);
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

  /** An icon button may say its state only in a <span class="sr-only">, an alt or a title, which no picture holds. */
  private renamed(): Change[] {
    const { naming: before, page } = this;
    if (!before?.name || !isAttached(before.control)) return [];
    const { control, name, pictured } = namingOf(before.control);
    if (!name || name === before.name || pictured !== before.pictured) return [];
    const line = { role: roleOf(control), name: clip(name, 120), ref: page.handles.of(control) };
    return [{ sign: "~", line, visible: true }];
  }

  list(hovered: boolean): Change[] {
    const { action, page, subject } = this;
    const changes = this.renamed();
    if (this.retitled) changes.push(note("title", clip(this.title, 120)));
    if (this.scrolled) changes.push({ ...note("scrolled"), visible: action === "scroll" || action === "press" });
    else if (this.carried) changes.push({ ...note("only the page around it moved"), visible: false });
    if (action === "hover" && hovered) changes.push(note("pointer over it"));
    const focused = focusedIn(page.document);
    const moved = focused !== this.focus && !!focused;
    // Even a dead button takes the focus, so for a click that is an effect only in a text field.
    const caret =
      action === "click" && !!focused && takesText(focused) && (moved || (!!subject && contains(focused, subject)));
    const trap = moved && action === "press" && this.key !== "Tab" ? closest(focused, isModal) : null;
    if (trap && !(this.focus && contains(trap, this.focus))) {
      // An open modal swallows a shortcut, and pulls the focus in. One that the key opened is a change by itself.
      const line = { role: roleOf(trap) || "dialog", name: clip(nameOf(trap), 80), states: ["(took the focus)"] };
      changes.push({ sign: "~", line, visible: false });
    } else if (focused && (caret || (moved && (action === "press" || action === "focus")))) {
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

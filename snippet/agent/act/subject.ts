// The element that a step acts on, which the page may draw anew as it reacts.

import { isField, roleOf } from "../dom/aria";
import { plainName } from "../dom/name";
import { isPassword } from "../dom/secrets";
import { attr, clip, closest, is, isAttached } from "../dom/tree";
import { durableTargets, inRow } from "../find/durable";
import { describeRow, rowOf, rowTexts } from "../find/rows";
import { match, type Page, shownName } from "../find/target";
import { aliasOf, destinationOf } from "../read/outline";
import type { ActionName, Description, FieldRules, Part } from "../wire.gen";
import type { Ready } from "./readiness";

function rowTitle(element: Element): string | undefined {
  const row = rowOf(element);
  return row ? rowTexts(row, element)[0] : undefined;
}

function fieldOf(element: Element): FieldRules | undefined {
  if (!is(element, "input") && !is(element, "textarea")) return undefined;
  return {
    type: element.type,
    name: clip(attr(element, "name"), 120),
    pattern: attr(element, "pattern").slice(0, 400),
    max_length: Math.max(0, element.maxLength),
  };
}

export class Subject {
  private settled = false;
  private readonly role: string;
  private readonly name: string;
  private readonly row: string | undefined;

  constructor(
    private readonly page: Page,
    private current: Element | null,
    private readonly target: Part[],
  ) {
    this.role = current ? roleOf(current) : "";
    this.name = current && isField(current) ? plainName(current) : "";
    this.row = current ? rowTitle(current) : undefined;
  }

  /** The element, or the one that has taken its place, or else the element as it was when it left. */
  element(): Element | null {
    const old = this.current;
    if (!old || this.settled || isAttached(old)) return old;
    const id = attr(old, "id");
    const byRef = this.target[0]?.kind === "ref";
    const again = byRef
      ? [id && this.page.document.getElementById(id)]
      : this.target.length
        ? match(this.page, this.target).shown
        : [];
    const [successor, rival] = again.filter((element): element is Element => !!element && this.fits(element));
    if (successor && !rival) this.current = successor;
    return this.current;
  }

  /** From now on the step is about `element`: the input behind an upload button. */
  become(element: Element): void {
    this.current = element;
    this.settled = true;
  }

  private fits(element: Element): boolean {
    return (
      roleOf(element) === this.role &&
      (!this.name || plainName(element) === this.name) &&
      (!this.row || rowTitle(element) === this.row)
    );
  }

  /** What the server's safety rules, and its record of the step, need to know of what the input reaches. */
  describe(action: ActionName, key: string, { receiver, foreign }: Ready): Description {
    if (!this.current) return {};
    const element = receiver ?? this.current;
    const { src, data } = (foreign ?? {}) as Partial<HTMLIFrameElement & HTMLObjectElement>;
    const activates = action === "click" || action === "upload" || key === "Enter" || key === " ";
    const inForm = is(element, "input") && !!element.form && key === "Enter";
    // A word or an icon inside a button is that button, as far as risk goes.
    const control = closest(element, (at) => /^(button|link|menuitem)$/.test(roleOf(at))) ?? element;
    return {
      role: roleOf(control) || "text",
      name: clip(is(control, "body") ? "" : shownName(control), 120),
      alias: aliasOf(control) || undefined,
      ...describeRow(control),
      ...(activates ? destinationOf(element) : {}),
      ...(inForm ? { submits: true } : {}),
      password: isPassword(element),
      discloses:
        (action === "click" && !!element.closest("summary,[role=tab],[aria-expanded]:not([aria-haspopup])")) ||
        undefined,
      durable: this.target.length ? durableTargets(this.page, this.current) : [],
      field: fieldOf(element),
      in_row: inRow(this.page, control),
      foreign: foreign && { handle: this.page.handles.of(foreign), address: src || data || "" },
    };
  }
}

// The options of a select, native or made of ARIA roles.

import { isDisabled, nameOf, surfaceOf } from "../dom/aria";
import { normalize } from "../dom/spelling";
import { textOf } from "../dom/text";
import { attr, clip, is, queryAll, quote, squeeze } from "../dom/tree";
import { chosen, nativeOption, optionsOf } from "../read/read";
import type { Refusal } from "../wire.gen";
import { type Readiness, refuse } from "./readiness";
import { announceChange } from "./synthetic/elements";
import { moveFocus } from "./synthetic/focus";

const MAX_TWINS = 6;
const MAX_LISTED = 20;

const fold = (text: string): string => normalize(text).toLowerCase();

/** A list that is always shown, as opposed to a field with a popup. */
export const isPlainList = (box: Element): boolean =>
  attr(box, "role") === "listbox" && !is(box, "input") && !box.hasAttribute("aria-expanded");

/** Why `box` cannot be given these options, where that shows before anything is done. */
export function unfitOptions(box: Element, values: string[]): Readiness | null {
  const single = is(box, "select") ? !box.multiple : isPlainList(box) && attr(box, "aria-multiselectable") !== "true";
  if (single && values.length > 1) return refuse("not_editable", "It takes only one option. Give that in value.", true);
  return (is(box, "select") && values.map((value) => unfitOption(box, value)).find(Boolean)) || null;
}

function unfitOption(select: HTMLSelectElement, value: string): Readiness | null {
  const option = nativeOption(select, value);
  if (option && isDisabled(option)) return refuse("disabled", `The option ${quote(value)} is disabled.`);
  const twins = [...select.options].filter(({ label, hidden }) => !hidden && label === option?.label);
  if (squeeze(value) === squeeze(option?.label ?? "") && twins.some((twin) => twin.value !== option?.value)) {
    const candidates = twins.slice(0, MAX_TWINS).map((twin) => ({
      role: "option",
      name: clip(twin.value, 60),
      states: [quote(twin.closest("optgroup")?.label ?? twin.label)],
    }));
    const hint = `${twins.length} options have that label. Give the value of the one that you mean.`;
    return { refusal: { reason: "multiple_matches", hint, candidates }, final: true };
  }
  if (option && (!option.hidden || option.selected)) return null;
  const candidates = [...select.options]
    .slice(0, MAX_LISTED)
    .map(({ label }) => ({ role: "option", name: clip(label, 60) }));
  return { refusal: { reason: "not_found", hint: `It has no option ${quote(value)}.`, candidates } };
}

/** Leaves just these options of a native select chosen. */
export function chooseNative(select: HTMLSelectElement, values: string[]): void {
  const wanted = values.map((value) => nativeOption(select, value));
  moveFocus(select.ownerDocument, select);
  const options = [...select.options];
  if (wanted.includes(undefined) || options.every((option) => option.selected === wanted.includes(option))) return;
  for (const option of options) option.selected = wanted.includes(option);
  announceChange(select);
}

/** The options that `box` shows. Once it is `opened`, any option on the page may be its. */
export function shownOptions(box: Element, opened: boolean): Element[] {
  // A closed combobox may draw its present choice with role=option, and a click on that would only open it.
  const own = !opened && attr(box, "aria-expanded") === "false" ? [] : optionsOf(box).filter(surfaceOf);
  if (own.length || !(opened || attr(box, "aria-expanded") === "true")) return own;
  const anyOption = "[role=option],[role=menuitemradio],[role=menuitemcheckbox],[role=menuitem]";
  return queryAll(box.ownerDocument.documentElement, anyOption).filter(surfaceOf);
}

const SPELLINGS = [
  nameOf,
  (option: Element) => textOf(option).split(/[\n\t]/)[0] ?? "",
  (option: Element) => attr(option, "data-value"),
];

const optionNamed = (options: Element[], value: string): Element | undefined =>
  SPELLINGS.map((spell) => options.find((option) => fold(spell(option)) === fold(value))).find(Boolean);

/** Whether an option is one of several that are chosen. In other lists, aria-selected may only follow the pointer. */
const isTicked = (option: Element): boolean =>
  attr(option, "aria-checked") === "true" ||
  (attr(option, "aria-selected") === "true" && !!option.closest("[aria-multiselectable=true]"));

/** The option to click for `value`, or why there is none. */
export function optionFor(options: Element[], value: string): Element | Refusal {
  const option = optionNamed(options, value);
  if (option && attr(option, "aria-disabled") === "true")
    return { reason: "disabled", hint: `The option ${quote(value)} is disabled.` };
  const candidates = options.slice(0, MAX_LISTED).map((at) => ({ role: "option", name: clip(nameOf(at), 60) }));
  return option ?? { reason: "not_found", hint: `It shows no option ${quote(value)}.`, candidates };
}

/** How many looks an opened list is given to show its options. One that leaves out those that are chosen may have none. */
const MAX_EMPTY_LOOKS = 8;

/** Leads a list of ARIA roles to have just `values` chosen, one click at a time. */
export class Several {
  /** The options that were chosen and should not be, when the list was last open. */
  private unwanted: Element[] = [];
  private clearing: Element | undefined;
  private emptyLooks = 0;

  constructor(
    private readonly box: Element,
    private readonly values: string[],
  ) {}

  /**
   * The option to click for the `index`th value, or null if it is chosen already, when a click would
   * clear it. Past the last value, it is an unwanted one. A refusal with no candidates has the list opened.
   */
  next(options: Element[], index: number): Element | Refusal | null {
    const value = this.values[index];
    this.emptyLooks = options.length ? 0 : this.emptyLooks + 1;
    if (options.length) {
      const wanted = this.values.map((each) => optionNamed(options, each));
      this.unwanted = options.filter((option) => isTicked(option) && !wanted.includes(option));
    }
    if (value === undefined) {
      if (options.length) this.clearing = this.unwanted[0];
      const left = this.unwanted.find((option) => option !== this.clearing);
      if (options.length || !left) return (options.length && this.clearing) || null;
      return { reason: "not_found", hint: "It no longer shows the other options that are chosen." };
    }
    const option = optionNamed(options, value);
    const shows = chosen(this.box).values?.some((shown) => fold(shown) === fold(value));
    // Only the options tell what else is chosen, so even a value that is shown waits for them.
    const known = options.length > 0 || this.emptyLooks > MAX_EMPTY_LOOKS;
    return known && (shows || (option && isTicked(option))) ? null : optionFor(options, value);
  }
}

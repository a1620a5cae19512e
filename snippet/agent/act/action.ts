// The page's side of an action: all of it with synthetic input, and with trusted
// input what must be done before the browser sends the events.

import { fieldValue, referenced, surfaceOf, takesText } from "../dom/aria";
import { codeOf, forgetCode, isCodeInput } from "../dom/code";
import { noteSecretIn } from "../dom/secrets";
import { isEditor } from "../dom/text";
import { attr, contains, focusedIn, is, isAttached, isFrame, sketch, windowOf } from "../dom/tree";
import { pass } from "../dom/visible";
import type { Page } from "../find/target";
import { Misuse } from "../misuse";
import { boxesFrom } from "../read/field";
import type { Causes, Scope } from "../trace/cause";
import { ACTIONS, type ActParams, type Answer, type ArmParams, type File, type OptionParams } from "../wire.gen";
import { hitAt, reaches } from "./aim";
import { chooseNative, isPlainList, optionFor, Several, shownOptions } from "./choose";
import { noteSelectedCode, selectCode, writeCode } from "./code";
import type { Gate } from "./gate";
import { hasSelectedText, isSameField, KeyGate } from "./keygate";
import { controlAt } from "./point";
import { isReadiness, type Ready, type Spot } from "./readiness";
import { reach } from "./ready";
import { planScroll, type Scroll, scrollInPage } from "./scroll";
import { isAt, replacedValue, slideTo } from "./slider";
import { offerPaste } from "./synthetic/edit";
import { announceChange, type Pause, setValue, systemModifier } from "./synthetic/elements";
import { moveFocus } from "./synthetic/focus";
import { perform, type Synthetic } from "./synthetic/perform";

/** What an action needs of the step that watches it. */
export interface Watching {
  readonly gate: Gate;
  readonly scope: Scope;
  /** Whether `begin` has been called. */
  readonly begun: boolean;
  deadline: number;
  /** Why the page refused the action, if the browser did so on its behalf. */
  blocked: string;
  /** Pictures the page as it is before the action. */
  begin(): void;
  /** The last of the input has been dispatched. */
  mark(): void;
  /** Counts scrolling among the action's effects. */
  scrolled(): void;
}

/** Inputs that take a whole value and no typing. */
const isPicker = (element: Element): element is HTMLInputElement =>
  is(element, "input") && /^(date|time|month|week|datetime-local|color|range)$/.test(element.type);

const SCROLLING_KEYS = /^(Page|Arrow|Home$|End$| $)/;

export class Action {
  private readonly scroll: Scroll | null;
  /** Where the next synthetic click goes. */
  private spot: Spot | undefined;
  /** No synthetic key is typed after this time. */
  private typesUntil = Infinity;
  /** The text to type is a secret. */
  private secret = false;
  /** Why F5 must not reload the page, if it must not. */
  private noReload = "";
  /** The option that is being chosen from a popup. */
  private wanted = "";
  private several: Several | undefined;

  constructor(
    private readonly page: Page,
    private readonly causes: Causes,
    private readonly watch: Watching,
    private readonly params: ArmParams,
    private readonly ready: Ready,
  ) {
    this.spot = ready.spot;
    const { action, value, chord, modifiers } = params;
    this.scroll = action === "scroll" && value ? planScroll(page.document, ready.element, value, ready.spot) : null;
    const resolve = (held: string[]): string[] => [
      ...new Set(held.map((name) => (name === "Mod" ? systemModifier(page.document) : name))),
    ];
    params.modifiers = modifiers && resolve(modifiers);
    if (chord?.modifiers) chord.modifiers = resolve(chord.modifiers);
    watch.gate.synthetic = !!params.synthetic;
    forgetCode();
  }

  /** Opens the gate for the input to come, and says how to send it. */
  inputMethod(): Answer {
    this.openGate();
    const holds = this.params.modifiers?.length || this.params.chord?.modifiers?.length;
    return { ...this.method(), mod: holds ? systemModifier(this.page.document) : undefined };
  }

  private openGate(): void {
    const { action, synthetic, count = 1, offset } = this.params;
    const { element, spot } = this.ready;
    const { clicks, presses } = ACTIONS[action];
    this.watch.gate.presses = !!spot && !!presses;
    this.watch.gate.expect(element && (surfaceOf(element) ?? element), clicks && !synthetic ? count : 0);
    // A styled checkbox may lie under the <span> that draws it. The press then lands on that span, and is no miss.
    if (spot && element && !reaches(spot.hit, surfaceOf(element) ?? element))
      this.watch.gate.expect(spot.hit, clicks && !synthetic ? count : 0);
    // A row may draw a Delete button under the point as the pointer arrives, which the guard has not seen.
    if (spot && offset && !isFrame(spot.hit)) {
      const control = controlAt(spot.hit);
      this.watch.gate.accepts = (hit) => controlAt(hit) === control;
    }
  }

  private method(): Pick<Answer, "input" | "at" | "to" | "handle"> {
    const { action, synthetic } = this.params;
    const { element, spot, to } = this.ready;
    const { points, keys } = ACTIONS[action];
    if (action === "select" && element && !is(element, "select")) return { input: "options", at: spot?.at };
    if (synthetic) return { input: "page" };
    if (this.scroll?.wheel && !this.scroll.toEnd)
      return { input: "wheel", at: this.scroll.wheel.at, to: { x: this.scroll.dx, y: this.scroll.dy } };
    if (action === "upload" && element && !spot) return { input: "files", handle: this.page.handles.of(element) };
    // A native select's popup is no part of the page, so its option is set by script.
    if (points && action !== "select") return { input: "pointer", at: spot?.at, to: to?.at };
    return { input: keys && !(element && isPicker(element) && action === "fill") ? "keys" : "page" };
  }

  /**
   * Begins the step now, unless its input does: a click begins at its press, and a key once its target
   * has the focus. What the pointer's arrival or the focus changes is then not taken for their effect.
   */
  prepare(): void {
    const { action } = this.params;
    if ((ACTIONS[action].clicks || action === "press") && !this.ready.done) return;
    this.watch.begin();
    this.watch.scope.scrolls = !!ACTIONS[action].scrolls;
  }

  /** Scroll events and their observers come with the frames after the input. */
  finish(): void {
    const { scope } = this.watch;
    const { causes } = this;
    const { action, timeout_ms } = this.params;
    // A widget of six boxes may have spread the code that its first was given.
    const boxes = this.secret && this.ready.element ? boxesFrom(this.ready.element) : [];
    for (const box of boxes) if (box.value && this.params.value?.includes(box.value)) noteSecretIn(box, true);
    // The timeout of a type runs from its last key.
    if (action === "type") this.watch.deadline = causes.clock.now() + timeout_ms;
    const { keys } = this.watch.gate;
    this.watch.blocked ||= keys?.drops.describe() ?? "";
    if (action === "press" && keys?.key && !keys.stopped) this.afterKey(keys.key);
    // After Control+A, the field's "select" event comes with the next frame.
    if (action === "press" && hasSelectedText(focusedIn(this.page.document)))
      causes.expectFollowUp(scope.action, "a selection");
    const end = scope.scrolls ? causes.begin(scope.action, "scrolling") : null;
    if (end) {
      causes.clock.afterFrame(() => {
        causes.expectFollowUp(scope.action, "scrolling");
        end();
      });
    }
    this.watch.mark();
  }

  private afterKey({ key, ctrlKey, metaKey, defaultPrevented }: KeyboardEvent): void {
    const win = windowOf(this.page.document);
    const focused = focusedIn(this.page.document);
    // F5 is the browser's shortcut, which our keys never reach. Another origin's frame may not reload the tab.
    if (key === "F5" && !defaultPrevented && win.top === win) {
      this.enter();
      if (this.noReload) this.watch.blocked ||= this.noReload;
      else win.location.reload();
    }
    const selectedAll = key === "a" && (ctrlKey || metaKey) && defaultPrevented;
    if (selectedAll && focused && pass(() => isCodeInput(focused))) noteSelectedCode(focused);
  }

  /** Ends any typing, whose keys would otherwise go on into the next step. */
  abandon(): void {
    this.typesUntil = 0;
  }

  async act({ files = [], text, limit_ms, secret = false, no_reload = "" }: ActParams): Promise<Answer> {
    this.noReload = no_reload;
    this.secret = secret;
    this.params.value = text;
    if (limit_ms) this.typesUntil = this.causes.clock.now() + limit_ms;
    const { element, spot } = this.ready;
    const { action, synthetic } = this.params;
    if (element && action === "paste" && !this.watch.begun) await this.beginPaste(element);
    if (element && !isAttached(element)) return { missed: true };
    if (element && action !== "paste" && ACTIONS[action].replaces && is(element, "input")) {
      const refusal = replacedValue(element, text ?? "");
      if (refusal) return { refusal };
      if (isAt(element, text ?? "")) this.params.value = element.value;
    }
    if (synthetic && spot && ACTIONS[action].points && action !== "select") {
      const hit = hitAt(spot.hit.ownerDocument, spot.local);
      if (!hit || (hit !== spot.hit && !reaches(hit, element ?? spot.hit))) return { missed: true };
    }
    const outcome = await this.dispatch(element, files);
    if (outcome.done) this.finish();
    return outcome;
  }

  /** A button has no value that would tell a paste from what its onfocus draws, so it gets the focus first. */
  private async beginPaste(element: Element): Promise<void> {
    const document = element.ownerDocument;
    if (!contains(element, focusedIn(document) ?? document.documentElement)) moveFocus(document, element);
    await new Promise<void>((resolve) => this.causes.clock.hop(resolve));
    this.prepare();
  }

  private async dispatch(element: Element | null, files: File[]): Promise<Answer> {
    const { action, value = "", values = [value] } = this.params;
    const { spot, to } = this.ready;
    if (ACTIONS[action].keys) return this.keys(element ?? this.page.document.documentElement);
    if (this.watch.begun) this.enter();
    const at = (where: Spot) => ({ element: where.hit, ...where.local });
    if (action === "scroll") return { done: true, unsent: (await this.scrollBy(element)) ? undefined : 1 };
    if (action === "focus" && element) moveFocus(element.ownerDocument, element);
    else if (action === "select" && element && is(element, "select")) chooseNative(element, values);
    else if (action === "upload" && element) await this.perform({ kind: "upload", element, files });
    else if (action === "hover" && spot) await this.perform({ kind: "hover", ...at(spot) });
    else if (action === "drag" && spot && to) await this.perform({ kind: "drag", ...at(spot), to: at(to) });
    else if (ACTIONS[action].clicks) await this.tap();
    else throw new Misuse("unsupported", `the page agent has no input for ${action}`);
    return { done: true };
  }

  private enter(): void {
    this.causes.enter(this.watch.scope.action);
  }

  private readonly pause: Pause = (ms) =>
    new Promise((resolve) => {
      const { clock } = this.causes;
      const until = clock.now() + ms;
      // A hidden tab's timers take a second or more.
      const wait = (): void => {
        if (clock.now() >= until) {
          if (this.watch.begun) this.enter();
          resolve();
        } else if (this.page.document.hidden) clock.hop(wait);
        else clock.after(until - clock.now(), wait);
      };
      clock.hop(wait);
    });

  private perform(action: Synthetic): Promise<void> {
    return perform(action, this.pause);
  }

  /** Clicks the last spot that was aimed at, with synthetic events. */
  async tap(): Promise<void> {
    const { button = "left", count = 1, modifiers = [] } = this.params;
    if (this.spot)
      await this.perform({ kind: "click", element: this.spot.hit, ...this.spot.local, button, count, modifiers });
  }

  /** Closes a popup that turned out to lack the wanted option, or that stays open for more. */
  async escape(): Promise<void> {
    // With no popup open, Escape would close the dialog around the list.
    if (this.params.values && attr(this.ready.element as Element, "aria-expanded") !== "true") return;
    if (this.params.values) this.enter();
    const element = focusedIn(this.page.document) ?? this.ready.element;
    if (element) await this.perform({ kind: "press", element, chord: { key: "Escape", code: "Escape", key_code: 27 } });
  }

  /** Reports whether it went all the way. */
  private async scrollBy(element: Element | null): Promise<boolean> {
    const { clock } = this.causes;
    const until = (clock.now() + this.watch.deadline) / 2;
    if (this.scroll) return scrollInPage(this.scroll, this.pause, () => clock.now() < Math.min(until, this.typesUntil));
    element?.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
    // A target that was in view already fires no scroll event, and the step would be no_effect.
    this.watch.scrolled();
    return true;
  }

  private async keys(element: Element): Promise<Answer> {
    const { action, synthetic, chord, target, value = "" } = this.params;
    const document = element.ownerDocument;
    const replaces = !!ACTIONS[action].replaces;
    const hasFocus = (): boolean => {
      // A frame's activeElement is its body even while the focus is elsewhere, so the search starts at the top.
      const focused = focusedIn(this.page.document);
      return !!focused && (contains(element, focused) || (isEditor(focused) && contains(focused, element)));
    };
    if (action !== "press") this.enter();
    const frame = windowOf(this.page.document);
    // Keys go to the frame that has the focus, which need not be the one that the target is in.
    if (!synthetic && frame.parent !== frame && !this.page.document.hasFocus()) frame.focus();
    const had = hasFocus();
    if (target?.length && !had) moveFocus(document, isEditor(element) ? editorRoot(element) : element);
    if (!isAttached(element)) return { missed: true };
    const isRoot = is(element, "body") || is(element, "html");
    // A frame's body takes no focus, but its window does.
    if (isRoot && !hasFocus() && document !== this.page.document) windowOf(element).focus();
    if (target?.length && !hasFocus() && !isRoot) {
      // The target cannot be focused, so the keys would go to whichever other field has the focus.
      const other = focusedIn(this.page.document);
      if (action === "paste" && !takesText(element)) return this.pasteOn(element, value);
      if (action !== "press")
        return {
          refusal: { reason: "not_editable", hint: `${sketch(element)} does not take the focus. Click it, then type.` },
        };
      if (other && !contains(other, element)) moveFocus(document, null);
    }
    const holder = focusedIn(this.page.document) ?? element;
    // The guard has judged the step by where its keys would go. A wrapper may have passed the focus on since.
    const within = !target?.length || contains(element, holder);
    if (within && !isSameField(holder, this.ready.receiver ?? element)) return { missed: true };
    if (replaces) noteSecretIn(element, this.secret);
    if (replaces && isPicker(element)) return this.pick(element, value);
    const code = action !== "press" && pass(() => isCodeInput(element));
    const placesCaret = replaces || (action !== "press" && !had && takesText(element));
    if (placesCaret) (code ? selectCode : select)(element, replaces);
    const held = code ? pass(() => codeOf(element)) : (fieldValue(element) ?? "");
    if (replaces && value === "" && held === "" && !(element as HTMLInputElement).validity?.badInput)
      return { done: true };
    this.watch.begin();
    this.watch.scope.scrolls = SCROLLING_KEYS.test(chord?.key ?? "") && !takesText(element);
    const keys = new KeyGate(holder, action, this.secret);
    this.watch.gate.keys = keys;
    if (action === "paste") {
      keys.heard = true;
      if (this.secret) noteSecretIn(holder, true);
    }
    if (code && action !== "type") {
      if (await writeCode(element, value, placesCaret, this.pause)) return { done: true };
    } else if (action === "paste" && !offerPaste(holder, value)) return { done: true };
    if (!synthetic) return {};
    this.enter();
    // <input onfocus="queueMicrotask(openDialog)"> must have its turn first, or the first key would seem to have moved the focus.
    if (action === "type" && !had) await this.pause(0);
    const focused = focusedIn(document) ?? element;
    let unsent = 0;
    const stop = (left: number): boolean => {
      if (this.causes.clock.now() >= this.typesUntil) unsent = left;
      return unsent > 0;
    };
    if (action === "press" && chord) await this.perform({ kind: "press", element: focused, chord });
    else if (action !== "type") await this.perform({ kind: "insert", element: focused, text: value });
    else await this.perform({ kind: "type", element: focused, text: value, stop });
    return this.watch.gate.missed ? { missed: true } : { done: true, unsent, strayed: keys.stopped };
  }

  /** A drop zone takes no focus, and no text but what its handlers make of a paste. */
  private pasteOn(element: Element, text: string): Answer {
    offerPaste(element, text);
    return { done: true };
  }

  /** A malformed date would empty the field, so it is tried on a copy first. */
  private async pick(input: HTMLInputElement, value: string): Promise<Answer> {
    const copy = input.cloneNode() as HTMLInputElement;
    copy.value = value;
    if (input.type === "range" && input.step !== "any" && pass(() => surfaceOf(input)) !== input) {
      await slideTo(input, value, this.pause);
    } else if (copy.value !== "" || value === "") {
      setValue(input, value);
      announceChange(input);
    }
    return { done: true };
  }

  /** Selects a combobox's text, and with synthetic input replaces it, so that its list is filtered. */
  async filter(): Promise<Answer> {
    const { element } = this.ready;
    const focused = focusedIn(this.page.document);
    if (!element || !focused || !takesText(focused) || (focused as HTMLInputElement).readOnly) return { done: true };
    // A popup may bring its own search field, but no other field may be typed into.
    const own =
      contains(element, focused) || referenced(element, "aria-controls").some((popup) => contains(popup, focused));
    if (!own) return { done: true };
    this.enter();
    select(focused, true);
    this.watch.gate.keys = new KeyGate(focused, "fill", false);
    if (!this.params.synthetic) return {};
    await this.perform({ kind: "insert", element: focused, text: this.wanted });
    return { done: true };
  }

  /** Aims at an option of a combobox or a listbox. */
  option({ opened, index }: OptionParams): Answer {
    return pass(() => {
      const box = this.ready.element as Element;
      const { value = "", values } = this.params;
      this.wanted = values?.[index] ?? value;
      const options = shownOptions(box, opened);
      this.several ??= values && new Several(box, values);
      const option = this.several ? this.several.next(options, index) : optionFor(options, value);
      if (!option) return { done: true };
      if ("reason" in option) {
        const reopens = index > 0 && !opened && !options.length;
        return { refusal: option, to: reopens ? this.aimAt(surfaceOf(box) ?? box).at : undefined };
      }
      // In some lists a plain click clears the other options. Holding Control (Meta on macOS) keeps them in all.
      if (values && isPlainList(box)) this.params.modifiers = [systemModifier(this.page.document)];
      return { ...this.aimAt(option), modifiers: values && this.params.modifiers };
    });
  }

  private aimAt(element: Element): Answer {
    const spot = reach(this.page, element, false);
    if (isReadiness(spot)) return "refusal" in spot ? { refusal: spot.refusal } : { missed: true };
    this.spot = spot;
    this.watch.gate.expect(element, 0);
    return { at: spot.at };
  }
}

function editorRoot(element: Element): Element {
  let root = element;
  while (root.parentElement && isEditor(root.parentElement)) root = root.parentElement;
  return root;
}

/** Selects all of a field's content, or else puts the caret at its end. */
function select(field: Element, all: boolean): void {
  const selection = windowOf(field).getSelection();
  if (is(field, "input") || is(field, "textarea")) {
    field.select();
    // Email and number inputs have no setSelectionRange.
    if (!all && field.selectionStart !== null) field.setSelectionRange(field.value.length, field.value.length);
    else if (!all) selection?.modify("move", "forward", "documentboundary");
    return;
  }
  let last: Node = field;
  while (!all && last.lastChild && !is(last.lastChild, "br")) last = last.lastChild;
  if (last.nodeType === 3) selection?.collapse(last, (last as Text).length);
  else selection?.selectAllChildren(last);
  if (!all) selection?.collapseToEnd();
}

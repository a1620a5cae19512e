// The net effect of an action on the page: two pictures, compared, and each
// difference traced to the change that made it.
import { isControlRole, isFieldRole, statesOf, takesText } from "../dom/aria";
import { lineOf } from "../dom/text";
import { clip, closest, contains, flatParent, isAttached, isElement, squeeze } from "../dom/tree";
import { type Page, shownName } from "../find/target";
import type { Touch } from "../trace/mutations";
import type { Change, Label, Line, Message, Summary } from "../wire.gen";
import { linesIn, messagesIn } from "./messages";
import { type Item, Scanner } from "./scan";
import { digestOf, isPasswordField, summarize } from "./summary";

const MAX_CHANGES = 12;
const MAX_HEADLINES = 2;
const MAX_REPLACED = 2;
const MAX_TEXT = 120;
/** A long page that is being left is searched for messages only this far from its ends, where notices are put. */
const LINES_AT_ENDS = 1500;

interface Difference {
  before?: Item;
  after?: Item;
}

/** Pairs the items that stayed, first by element and then by look, so that a redraw is no change. What was redrawn goes into `again`. */
function compare(before: Item[], after: Item[], again: Required<Difference>[]): Difference[] {
  const same = (a: Item | undefined, b: Item | undefined): boolean =>
    a === b || (a?.element === b?.element && a?.key === b?.key);
  let start = 0;
  let end = 0;
  const shorter = Math.min(before.length, after.length);
  while (start < shorter && same(before[start], after[start])) start++;
  while (end < shorter - start && same(before.at(-1 - end), after.at(-1 - end))) end++;
  const [old, fresh] = [before.slice(start, before.length - end), after.slice(start, after.length - end)];

  const gone = new Set(old);
  const claim = (
    group: (item: Item) => unknown,
    fits: (a: Item, b: Item) => boolean,
  ): ((item: Item) => Item | undefined) => {
    const groups = new Map<unknown, Item[]>();
    for (const item of [...gone].reverse()) groups.get(group(item))?.push(item) ?? groups.set(group(item), [item]);
    return (item) => {
      const candidates = groups.get(group(item)) ?? [];
      const last = candidates.at(-1);
      const index =
        last && fits(last, item) ? candidates.length - 1 : candidates.findIndex((other) => fits(other, item));
      const twin = index < 0 ? undefined : candidates.splice(index, 1)[0];
      if (twin) gone.delete(twin);
      return twin;
    };
  };
  const element = (item: Item): Element => item.element;
  const stayed = claim(element, (a, b) => a.key === b.key);
  const moved = fresh.filter((item) => !stayed(item));
  const redrawn = claim(
    (item) => item.key,
    () => true,
  );
  const added = moved.filter((item) => {
    const twin = redrawn(item);
    return !(twin && again.push({ before: twin, after: item }));
  });
  const earlier = claim(element, (a, b) => a.kind === b.kind);
  const differences: Difference[] = added.map((item) => ({ before: earlier(item), after: item }));
  for (const item of gone) differences.push({ before: item });
  if (differences.length) return differences;
  // The same things in another order, as after a sort.
  const index = fresh.findIndex((item, at) => item.key !== old[at]?.key);
  return index < 0 ? [] : [{ before: old[index], after: fresh[index] }];
}

/** The headings that stand for a new document. Its messages are told apart from its changes. */
const headlinesIn = (items: Item[]): Item[] => items.filter(({ role }) => role === "heading").slice(0, MAX_HEADLINES);

const isBusy = ({ role, element }: Item): boolean =>
  role === "progressbar"
    ? !element.hasAttribute("value") && !element.hasAttribute("aria-valuenow")
    : !!element.closest("[aria-busy=true]");

/** What one look at the page finds. */
export interface Findings {
  changes: Change[];
  omitted: number;
  messages: Message[];
  /** It is left out while nothing depends on it. */
  after?: Summary;
}

export class Changes {
  private readonly scanner: Scanner;
  private readonly before: Item[];
  private latest: Item[] | undefined;
  private readonly labels = new WeakMap<Node, Label>();
  /** The label of the changes of content below each element. */
  private readonly within = new WeakMap<Node, Label>();
  /** The elements whose attributes have changed during the step. */
  private readonly restyled = new WeakSet<Node>();
  /** The nodes that were added by what may have been the action. */
  readonly doubted = new WeakSet<Node>();
  /** What the action added at the last look, and the notices that a timer has since removed. */
  private added: Item[] = [];
  private readonly notices: Change[] = [];
  /** The same for messages: a toast that says "Could not save" counts after it has gone. */
  private shown: Message[] = [];
  private readonly expired: Message[] = [];
  /** The action made a mutation. If no difference shows, that is reported, to tell it from no effect at all. */
  private unseen = false;

  constructor(
    private readonly page: Page,
    private readonly subject: Element | null,
    /** The action is a click, whose styling of its own target is no effect. */
    private readonly clicks: boolean,
    /** The document is new, so only its headings and messages are worth telling. */
    private readonly blank: boolean,
  ) {
    this.scanner = new Scanner(subject);
    this.before = blank ? [] : this.scan();
  }

  private scan(): Item[] {
    const root = this.page.document.documentElement;
    return root ? this.scanner.scan(root) : [];
  }

  mark(node: Node, label: Label): void {
    if (this.labels.get(node) !== "action") this.labels.set(node, label);
  }

  isBackground(element: Element): boolean {
    return closest(element, (at) => this.labels.has(at)) !== null && this.labelOf(element, "unknown") !== "action";
  }

  touched(touch: Touch, label: Label): void {
    const { type, target } = touch;
    if (type !== "childList") this.mark(target, label);
    if (type === "attributes") this.restyled.add(target);
    for (const node of touch.addedNodes ?? []) this.mark(node, label);
    for (const node of touch.removedNodes ?? []) this.mark(node, label);
    const element = isElement(target) ? target : flatParent(target);
    for (let at = type === "attributes" ? null : element; at; at = flatParent(at)) {
      const known = this.within.get(at);
      if (known === label || known === "action") break;
      this.within.set(at, label);
    }
    if (label === "action" && !this.unseen && element && !this.isCosmetic(touch, element)) this.unseen = true;
  }

  /** A dead button still gets its focus ring, pressed look and ripple, so these are no effect of a click. */
  private isCosmetic({ type, attributeName }: Touch, element: Element): boolean {
    const { subject } = this;
    if (!this.clicks || !subject) return false;
    if (contains(subject, element)) return true;
    const looks = type === "attributes" && /^(class|style|data-.*)$/.test(attributeName ?? "");
    return (looks && contains(element, subject)) || element.localName === "head";
  }

  /** The label of the nearest mutation at or above `node`. With none, CSS changed it (:checked + .panel), and it gets `otherwise`. */
  private labelOf(node: Node, otherwise: Label): Label {
    for (let at: Node | null = node; at; at = flatParent(at)) {
      const label = this.labels.get(at);
      if (label) return label;
    }
    this.labels.set(node, otherwise);
    return otherwise;
  }

  private isDoubted({ element, nodes }: Item): boolean {
    return nodes.some((node) => this.doubted.has(node)) || !!closest(element, (at) => this.doubted.has(at));
  }

  private isActions({ before, after }: Difference, otherwise: Label): boolean {
    const item = (after ?? before) as Item;
    // A row of a long list is one item, so the mutation that changed it is on a descendant, where labelOf does not look.
    const inner = item.kind === "row" && !this.labels.has(item.element) && this.within.get(item.element);
    if (inner) return inner === "action";
    const only = (a: Item | undefined, b: Item | undefined): Node[] =>
      a?.nodes.filter((node, index) => b?.data[b.nodes.indexOf(node)] !== a.data[index]) ?? [];
    const texts = [...only(after, before), ...only(before, after)];
    const restated = item.kind !== "text" && before?.key.split("\n")[0] !== after?.key.split("\n")[0];
    const nodes = texts.length && !restated ? texts : [item.element, ...texts];
    return nodes.some((node) => this.labelOf(node, otherwise) === "action");
  }

  /**
   * Looks again. `otherwise` labels what changed by CSS alone, and `byTimer` says
   * that a long timer ran last, so that what it removed was a notice. `news` is
   * whether anything has appeared since the last look.
   */
  look(otherwise: Label, byTimer: boolean): Findings & { news: boolean } {
    const items = this.scan();
    this.latest = items;
    const again: Required<Difference>[] = [];
    const others: Difference[] = [];
    const differences = this.blank
      ? headlinesIn(items).map((after): Difference => ({ after }))
      : compare(this.before, items, again).filter((found) => this.isActions(found, otherwise) || !others.push(found));
    const added = differences.flatMap(({ after }) => after ?? []);
    const redrawn = again.filter(({ after }) => this.isActions({ after }, "unknown"));
    const shown = messagesIn({
      added: this.blank ? items : added,
      redrawn: redrawn.map(({ after }) => after),
      subject: this.subject,
    });
    const doubted = others.flatMap(({ after }) => (after && this.isDoubted(after) ? after : []));
    shown.push(...messagesIn({ added: doubted, subject: this.subject }).filter(({ role, names }) => role || names));
    // A timer that puts "Saved" in the place of "Failed, retrying" takes the message back.
    if (
      byTimer &&
      this.expired.length < MAX_CHANGES &&
      !shown.some(({ text }) => !this.shown.some((old) => old.text === text))
    )
      this.expired.push(...this.shown.filter(({ text }) => !shown.some((other) => other.text === text)));
    this.shown = shown;
    const messages = [...this.expired, ...shown];
    const after = this.blank || messages.length || added.some(isPasswordField) ? summarize(items, null) : undefined;
    if (after && this.blank) after.digest = digestOf(items);
    const [keys, earlier] = [new Set(added.map(({ key }) => key)), new Set(this.added.map(({ key }) => key))];
    const news = added.some(({ key, text }) => text && !earlier.has(key));
    if (byTimer) {
      for (const { role, text, key } of this.added) {
        if (!text || keys.has(key) || this.notices.length >= MAX_CHANGES) continue;
        this.notices.push({
          sign: "+",
          line: { role, name: clip(text, MAX_TEXT), states: ["(gone again)"] },
          visible: true,
        });
      }
    }
    this.added = added;
    const rank = ({ after }: Difference): number =>
      !after ? 3 : /^(alert|status|dialog|alertdialog|heading)$/.test(after.role) ? 0 : 1;
    const likely = differences.length > MAX_CHANGES ? differences.sort((a, b) => rank(a) - rank(b)) : differences;
    const described = likely.slice(0, 3 * MAX_CHANGES).map((difference) => this.describe(difference));
    // Leave out `+ text "Email"` beside `+ textbox "Email"`, and a bare `- button`: they add nothing.
    const named = new Set(described.flatMap(({ line }) => (line.role === "text" ? [] : [line.name])));
    const telling = described.filter(({ sign, line }) =>
      line.role === "text" ? !named.has(line.name) : sign !== "-" || line.name,
    );
    const changes = (telling.length ? telling : described).slice(0, MAX_CHANGES);
    const omitted = differences.length - described.length + Math.max(0, telling.length - MAX_CHANGES);
    changes.sort((a, b) => Number(a.sign === "-") - Number(b.sign === "-"));
    changes.push(...this.replacements(redrawn, changes, items));
    changes.unshift(...this.notices);
    if (!changes.length && this.unseen && !this.blank) {
      changes.push({
        sign: "~",
        line: { role: "page", states: ["(nothing that shows)"] },
        visible: false,
      });
    }
    return { changes, omitted, messages, after, news };
  }

  /**
   * The fields that have a ref and were replaced by their like, as a notebook's editor is when its cell changes type.
   * A redraw is no effect, so they only join `changes` that show one already.
   */
  private replacements(redrawn: Required<Difference>[], changes: Change[], items: Item[]): Change[] {
    // A fill's own value is one change. A second is taken to mean that the page has answered.
    const own = this.subject && takesText(this.subject) ? 1 : 0;
    if (changes.filter(({ visible }) => visible).length <= own) return [];
    const held = redrawn.filter(
      ({ before: { element, role } }) => isFieldRole(role) && !isAttached(element) && this.page.handles.has(element),
    );
    // On a page that draws everything again, each reply would list its fields.
    if (held.length > Math.min(MAX_REPLACED, MAX_CHANGES - changes.length) || redrawn.length > items.length / 2)
      return [];
    return held
      .map((pair) => this.describe(pair).line)
      .map((line) => ({ sign: "=", line: { ...line, states: [...(line.states ?? []), "(new ref)"] }, visible: true }));
  }

  /** The messages that have come since the last look, whatever brought them. It must run inside a `pass`. */
  messagesSince(): Message[] {
    const added = compare(this.latest ?? this.before, this.scan(), []).flatMap(({ after }) => after ?? []);
    return messagesIn({ added, subject: this.subject });
  }

  /**
   * Sums up the page as the action found it. It must run inside a `pass`. Its messages are wanted only to tell which later
   * ones are old, and finding them reads styles. So until the page is `leaving`, only the lines that read like `current` are tried.
   */
  summarizeBefore(current: Message[], leaving: boolean): Summary {
    const { before } = this;
    const alike = ({ text, role }: Item): boolean =>
      isFieldRole(role) || (text !== "" && current.some((now) => now.text.includes(text) || text.includes(now.text)));
    const nearEnd = (index: number): boolean => Math.min(index, before.length - index) < LINES_AT_ENDS;
    const tried = before.filter((item, index) => (leaving && nearEnd(index)) || alike(item));
    return {
      ...summarize(before, this.subject ?? this.page.document.documentElement),
      digest: leaving ? digestOf(before) : undefined,
      messages: messagesIn({ added: tried, among: linesIn(before), subject: null }).map(({ text }) => text),
    };
  }

  /** Whether all that has gone from a line may have been hidden before the action, which is then no proof of an effect. */
  private mayBeOld({ before, after }: Difference): boolean {
    if (!before) return false;
    const lost: Node[] = before.nodes.filter((node) => !after?.nodes.includes(node));
    if (!after && !lost.length) lost.push(before.element);
    const unnoticed = (node: Node): boolean => {
      const hidden = this.scanner.hiddenUnnoticed(before, node);
      return !!hidden && !this.restyled.has(hidden);
    };
    return lost.length > 0 && lost.every(unnoticed);
  }

  private describe({ before, after }: Difference): Change {
    const item = (after ?? before) as Item;
    const { element, role, kind } = item;
    const line: Line = { role, name: item.text };
    if (kind === "row") line.name = after ? lineOf(element, { limit: MAX_TEXT }) : squeeze(item.key.slice(4));
    if (kind === "control" && after && isAttached(element)) {
      line.name = shownName(element);
      line.states = statesOf(element, role);
      if (isControlRole(role) || role === "iframe") line.ref = this.page.handles.of(element);
    } else if (kind === "control") {
      line.name = element.getAttribute("aria-label") ?? line.name;
    }
    line.name = clip(line.name ?? "", MAX_TEXT);
    return {
      sign: !after ? "-" : before && kind !== "text" ? "~" : "+",
      line,
      visible: !this.mayBeOld({ before, after }),
      busy: (after && isBusy(after)) || undefined,
    };
  }
}

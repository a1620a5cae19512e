// What stands around an occurrence of a text. From this the server tells "not saved"
// from "saved", and a name that has moved to a list from one that was only drawn again.
import { MARGIN, type Occurrence } from "../wire.gen";
import { attr, closest, flatParent, is } from "./tree";
import { look, perPass } from "./visible";

/** Hidden text and indentation between two words can be many pieces. */
const MAX_PIECES = 40;

/** A page's text in pieces, as a search has collected it. */
export interface Strand {
  nodes: Node[];
  texts: string[];
  /** The element that a piece is drawn in, or null if it cannot be read. */
  shownIn(index: number): Element | null;
}

/** A position in a strand. */
export interface Spot {
  index: number;
  offset: number;
}

/** The box whose text is read as one run. Buttons are apart: <button>No</button> <button>Save</button> is no sentence. */
const passageOf = (element: Element): Element | null =>
  closest(element, (at) => look(at).block || (look(at).box === at && at.matches("a,button,label,input,select,[role]")));

/** The text of the same passage on one side of `spot`: before it for a `step` of -1, and after it for 1. */
function beside({ nodes, texts, shownIn }: Strand, spot: Spot, step: -1 | 1): string {
  const own = texts[spot.index] ?? "";
  let last = shownIn(spot.index) as Element;
  const passage = passageOf(last);
  const near = (text: string): string =>
    (step < 0 ? text.slice(-8 * MARGIN) : text.slice(0, 8 * MARGIN)).replace(/\s+/g, " ");
  let text = near(step < 0 ? own.slice(0, spot.offset) : own.slice(spot.offset));
  for (let at = spot.index + step; text.length < MARGIN && Math.abs(at - spot.index) < MAX_PIECES; at += step) {
    const node = nodes[at];
    if (!node) break;
    const parent = shownIn(at);
    if (!parent) continue;
    if (is(node, "br") || passageOf(parent) !== passage) break;
    const gap = look(parent).box === look(last).box ? "" : " ";
    text = near(step < 0 ? texts[at] + gap + text : text + gap + texts[at]);
    last = parent;
  }
  // Half a surrogate pair is not valid in a message.
  return (step < 0 ? text.slice(-MARGIN) : text.slice(0, MARGIN)).replace(/\p{Surrogate}/gu, "");
}

/** The kinds of container that make a place, by role or else by tag. */
const KINDS = new Map(
  Object.entries({
    dialog: "dialog alertdialog",
    form: "form",
    item: "li listitem tr row dd treeitem",
    choice: "option listbox menu select",
    heading: "heading h1 h2 h3 h4 h5 h6",
    notice: "alert status output",
    article: "article",
    navigation: "nav navigation",
    aside: "aside complementary",
  }).flatMap(([kind, names]) => names.split(" ").map((name) => [name, kind] as const)),
);

/**
 * The containers around an element, such as "dialog item". Classes, ids, wrappers and positions are
 * left out, since a page that is only drawn again changes them. So is all that lies outside a form:
 * one that is refused in a dialog may come back as a page of its own.
 */
const placeOf: (element: Element) => string = perPass((element: Element): string => {
  const kind = KINDS.get(attr(element, "role")) ?? KINDS.get(element.localName) ?? "";
  const parent = kind === "form" ? null : flatParent(element);
  const outer = parent ? placeOf(parent) : "";
  return outer.includes(kind) ? outer : `${outer} ${kind}`.trim();
});

export function surroundings(strand: Strand, start: Spot, end: Spot): Occurrence {
  const element = strand.shownIn(start.index) as Element;
  return {
    before: beside(strand, start, -1) || undefined,
    after: beside(strand, end, 1) || undefined,
    place: placeOf(element) || undefined,
    lang: element.closest("[lang]")?.getAttribute("lang")?.slice(0, 2).toLowerCase(),
  };
}

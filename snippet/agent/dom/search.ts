// Finds text on the page. The walk reads no styles; only places that hold the
// rarest word of the text are looked at closely, so a long page stays cheap.

import type { Occurrence } from "../wire.gen";
import { isLong, nodesNear } from "./lists";
import { GAP, Haystack, Needle } from "./needle";
import { beginsWord, endsWord, respell } from "./spelling";
import { type Spot, type Strand, surroundings } from "./surroundings";
import { drawnText, isEditor } from "./text";
import { eachChild, flatParent, is, isElement, isFrame, isText, shadowOf, squeeze } from "./tree";
import { isExcluded, isLegible, look, REPLACED, styleOf, UNDRAWN } from "./visible";
import { type Parts, Walk } from "./walk";

const LIST_MARGIN = 200;
const MAX_NEIGHBOURS = 300;
const MAX_MISSES = 20;
const MAX_EDITABLE = 5;
/** Among fewer elements, watching for changes costs more than searching again. */
const WORTH_KEEPING = 300;

export interface SearchOptions {
  /** For finding a target: any case, inside words too, and transparent text counts. */
  loose?: boolean;
  limit?: number;
}

export interface Match {
  /** Its text nodes, or button-like elements. */
  nodes: Node[];
  /** What stands around it. This reads more styles, so it is asked for only a few matches. */
  describe(): Occurrence;
}

export interface Search {
  matches: Match[];
  /** The matches inside editors and text areas, which `matches` leaves out unless the root is one. */
  editable: Match[];
  /** The visible frames that have an agent of their own. */
  foreign: Element[];
  /** The closest miss, when there is no match. */
  near: string;
}

/** A text node, or an element that draws words of its own, with its text respelt. */
interface Piece {
  node: Node;
  text: string;
}

const parts: Record<"loose" | "strict", Parts<Piece>> = { loose: new WeakMap(), strict: new WeakMap() };

const heldText = (field: Element): string => (is(field, "textarea") ? field.value : drawnText(field));

/** Every piece of text under `root`, whether it is seen or not, and the visible frames that have an agent of their own. */
function piecesOf(root: Element, needle: Needle, loose: boolean): { pieces: Piece[]; foreign: Element[] } {
  const walk = new Walk(loose ? parts.loose : parts.strict);
  const foreign: Element[] = [];
  const push = (node: Node, text: string): void => void walk.found.push({ node, text: respell(text) });
  const add = (node: Node): void => {
    if (isText(node)) push(node, node.data);
    else if (isElement(node) && !isExcluded(node)) walk.part(node, visit);
  };
  const visit = (element: Element): void => {
    const tag = element.localName;
    if (tag === "br" || REPLACED.has(tag)) {
      push(element, ` ${drawnText(element)} `);
      if (is(element, "textarea") && !loose) push(element, element.value);
      if (tag === "textarea" || tag === "select") walk.dependOn(element, heldText);
    } else if (isFrame(element)) {
      if (loose) return;
      walk.keepNothing();
      if (element.contentDocument) eachChild(element, add);
      else if (look(element).seen) foreign.push(element);
    } else if (isLong(element) && tag !== "slot") {
      walk.keepNothing();
      // Markup's indentation counts towards the distance, so the reach is generous.
      for (const child of nodesNear(element, needle.words, needle.text.length + LIST_MARGIN)) add(child);
    } else if (!UNDRAWN.has(tag)) {
      eachChild(element, add);
    }
  };
  add(root);
  walk.end(root.ownerDocument, WORTH_KEEPING);
  return { pieces: walk.found, foreign };
}

/** The indexes of the texts in which the needle's rarest word begins. */
function candidatesIn(texts: string[], needle: Needle): number[] {
  const found = new Set<number>();
  let index = -1;
  let end = 0;
  for (const start of new Haystack(texts.join("")).startsOfRarest(needle.words)) {
    while (end <= start) end += texts[++index]?.length ?? Infinity;
    found.add(index);
  }
  return [...found];
}

interface Span {
  index: number;
  parent: Element;
  start: number;
  end: number;
}

function transformed(text: string, parent: Element): string {
  const kind = styleOf(parent).textTransform;
  if (kind === "uppercase") return text.toUpperCase();
  if (kind === "lowercase") return text.toLowerCase();
  return kind === "capitalize" ? text.replace(/(?<![\p{L}'’])\p{L}/gu, (letter) => letter.toUpperCase()) : text;
}

/** A reply must quote this and not the respelt text, in which a secret with a curly quote would escape its mask. */
const asWritten = (node: Node): string => squeeze(isText(node) ? node.data : drawnText(node as Element));

/** Finds the occurrences of `text` that a person could read inside `root`. */
export function search(root: Element, text: string, options: SearchOptions = {}): Search {
  const { loose = false } = options;
  const needle = Needle.of(text);
  const { pieces, foreign } = piecesOf(root, needle, loose);
  const [nodes, texts] = [pieces.map(({ node }) => node), pieces.map((piece) => piece.text)];
  const candidates = candidatesIn(texts, needle);
  const named = loose || isEditor(root);
  let anyEditable = false;
  // The page's own text and what is typed into it are searched apart.
  const strandOf = (editable: boolean): Strand => ({
    nodes,
    texts,
    shownIn(index) {
      const node = nodes[index] as Node;
      const parent = isElement(node) ? node : flatParent(node);
      if (!parent) return null;
      const { seen, present, shut } = look(parent);
      const slotted = !shadowOf(parent) || node.parentNode !== parent;
      if (!(loose ? present : seen) || shut || !slotted) return null;
      const typed = !named && (isEditor(parent) || (is(node, "textarea") && !!texts[index]?.trim()));
      anyEditable ||= typed;
      return typed === editable ? parent : null;
    },
  });
  const { matches, near } = examine(strandOf(false), candidates, needle, options);
  const editable = anyEditable ? examine(strandOf(true), candidates, needle, { limit: MAX_EDITABLE }).matches : [];
  return { matches, editable, foreign, near };
}

/** Looks closely at each of the pieces in `candidates`, and at its neighbours. */
function examine(
  strand: Strand,
  candidates: number[],
  needle: Needle,
  { loose = false, limit = Infinity }: SearchOptions,
): Pick<Search, "matches" | "near"> {
  const { nodes, texts, shownIn } = strand;
  const neighbours = (from: number, step: number): number[] => {
    const found: number[] = [];
    let length = 0;
    for (
      let at = from + step;
      nodes[at] && length <= needle.text.length + 2 && Math.abs(at - from) < MAX_NEIGHBOURS;
      at += step
    ) {
      if (!shownIn(at)) continue;
      found.push(at);
      length += texts[at]?.trim().length ?? 0;
    }
    return found;
  };
  const spell = (indexes: number[], styled: boolean): { line: string; spans: Span[] } => {
    let line = "";
    const spans: Span[] = [];
    for (const index of indexes) {
      const parent = shownIn(index) as Element;
      const last = spans.at(-1);
      if (last && look(last.parent).box !== look(parent).box) line += GAP;
      const start = line.length;
      line += styled ? transformed(texts[index] ?? "", parent) : texts[index];
      spans.push({ index, parent, start, end: line.length });
    }
    return { line, spans };
  };

  const found = new Map<string, Match>();
  const misses: [line: string, candidate: number][] = [];
  for (const candidate of candidates) {
    if (found.size >= limit) break;
    if (!shownIn(candidate)) continue;
    const indexes = [...neighbours(candidate, -1).reverse(), candidate, ...neighbours(candidate, 1)];
    const source = spell(indexes, false);
    if (misses.length < MAX_MISSES) misses.push([source.line, candidate]);
    for (const { line, spans } of loose ? [source] : [source, spell(indexes, true)]) {
      for (const [start, end] of needle.matches(line, loose)) {
        if (!loose && !(beginsWord(line, start) && endsWord(line, end))) continue;
        const parts = spans.filter((span) => span.start < end && span.end > start && texts[span.index]?.trim());
        const first = parts[0];
        if (!first || !parts.some((part) => part.index === candidate)) continue;
        if (!loose && !parts.every((part) => isLegible(nodes[part.index] as Node, part.parent))) continue;
        const last = parts.at(-1) ?? first;
        const from: Spot = { index: first.index, offset: start - first.start };
        const to: Spot = { index: last.index, offset: end - last.start };
        found.set(`${from.index}:${from.offset}`, {
          nodes: parts.map((part) => nodes[part.index] as Node),
          describe: () => surroundings(strand, from, to),
        });
      }
    }
  }
  const near = found.size ? undefined : misses.find(([line]) => needle.matches(line, true).length > 0);
  return { matches: [...found.values()], near: near ? asWritten(nodes[near[1]] as Node) : "" };
}

// Finds text on the page. The walk reads no styles; only places that hold the
// rarest word of the text are looked at closely, so a long page stays cheap.

import type { Occurrence } from "../wire.gen";
import { isLong, nodesNear } from "./lists";
import { GAP, Haystack, Needle } from "./needle";
import { beginsWord, endsWord, respell } from "./spelling";
import { type Spot, type Strand, surroundings } from "./surroundings";
import { drawnText, isEditor } from "./text";
import { eachChild, flatParent, is, isElement, isFrame, isText, squeeze } from "./tree";
import { isExcluded, isLegible, look, REPLACED, styleOf, UNDRAWN } from "./visible";

const LIST_MARGIN = 200;
const MAX_NEIGHBOURS = 300;
const MAX_MISSES = 20;
const MAX_EDITABLE = 5;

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

/** Every piece of text under a root, whether it is seen or not. */
class Pieces {
  readonly nodes: Node[] = [];
  readonly texts: string[] = [];
  readonly foreign: Element[] = [];

  constructor(
    private readonly needle: Needle,
    private readonly loose: boolean,
  ) {}

  readonly add = (node: Node): void => {
    if (isText(node)) {
      this.push(node, node.data);
      return;
    }
    if (!isElement(node) || isExcluded(node)) return;
    const tag = node.localName;
    if (tag === "br" || REPLACED.has(tag)) {
      this.push(node, ` ${drawnText(node)} `);
      if (is(node, "textarea") && !this.loose) this.push(node, node.value);
    } else if (isFrame(node)) {
      if (this.loose) return;
      if (node.contentDocument) eachChild(node, this.add);
      else if (look(node).seen) this.foreign.push(node);
    } else if (isLong(node) && tag !== "slot") {
      // Markup's indentation counts towards the distance, so the reach is generous.
      for (const child of nodesNear(node, this.needle.words, this.needle.text.length + LIST_MARGIN)) this.add(child);
    } else if (!UNDRAWN.has(tag)) {
      eachChild(node, this.add);
    }
  };

  private push(node: Node, text: string): void {
    this.nodes.push(node);
    this.texts.push(respell(text));
  }

  /** The indexes of the pieces in which the rarest word begins. */
  candidates(): number[] {
    const found = new Set<number>();
    let index = -1;
    let end = 0;
    for (const start of new Haystack(this.texts.join("")).startsOfRarest(this.needle.words)) {
      while (end <= start) end += this.texts[++index]?.length ?? Infinity;
      found.add(index);
    }
    return [...found];
  }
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
  const pieces = new Pieces(needle, loose);
  pieces.add(root);
  const { nodes, texts, foreign } = pieces;
  const candidates = pieces.candidates();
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
      const slotted = !parent.shadowRoot || node.parentNode !== parent;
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

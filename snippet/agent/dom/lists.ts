// Long lists, such as a table of thousands of rows. Their text is kept until they
// change, so that a step elsewhere on the page does not pay for them.

import { Haystack, type Word } from "./needle";
import { changedSince, currentRevision } from "./revisions";
import { respell } from "./spelling";
import { isElement, shadowOf, shadowsIn } from "./tree";

const LONG = 200;

export interface List {
  nodes: Node[];
  texts: string[];
  /** The texts respelt and joined, and where each ends in that. */
  whole: Haystack;
  ends: number[];
  /** Its text is all that it shows: no frame, slot or button-like input draws more. */
  plain: boolean;
}

const kept = new WeakMap<Element, { list: List; revision: number }>();

/** childElementCount counts one by one, so a list that was long before is asked only for its 200th child. */
export const isLong = (element: Element): boolean =>
  (kept.has(element) ? !!element.children.item(LONG - 1) : element.childElementCount >= LONG) && !shadowOf(element);

/** The same object is returned for as long as nothing in the list has changed. */
export function listOf(element: Element): List {
  const known = kept.get(element);
  if (known && !changedSince(element, known.revision)) return known.list;
  const list: List = { nodes: [], texts: [], whole: new Haystack(""), ends: [], plain: isPlain(element) };
  let whole = "";
  for (let node = element.firstChild; node; node = node.nextSibling) {
    if (node.nodeType !== 3 && !isElement(node)) continue;
    const text = node.textContent ?? "";
    list.nodes.push(node);
    list.texts.push(text);
    whole += respell(text);
    list.ends.push(whole.length);
  }
  list.whole = new Haystack(whole);

  kept.set(element, { list, revision: currentRevision(element.ownerDocument) });
  return list;
}

function isPlain(element: Element): boolean {
  const has = (tag: string): boolean => element.getElementsByTagName(tag).length > 0;
  return (
    !has("iframe") &&
    !has("slot") &&
    !(has("input") && element.querySelector("input:is([type=button],[type=submit],[type=reset])"))
  );
}

/**
 * The children of a long list that a match for all of `words` could touch: those
 * near its rarest word, and both ends, since a match may run in from outside.
 */
export function nodesNear(element: Element, words: Word[], reach: number): Node[] {
  const { nodes, whole, ends, plain } = listOf(element);
  if (!plain || shadowsIn(element).length) return nodes;
  const near: Node[] = [];
  let index = 0;
  for (const at of [0, ...whole.startsOfRarest(words), whole.text.length]) {
    while ((ends[index] ?? Infinity) < at - reach) index++;
    for (; index < nodes.length && (ends[index - 1] ?? 0) <= at + reach; index++) near.push(nodes[index] as Node);
  }
  return near;
}

// Finds elements by XPath.

import { flatParent, isElement, shadowsIn } from "../dom/tree";
import { isExcluded } from "../dom/visible";
import { Misuse } from "../misuse";

/** XPathResult.ORDERED_NODE_SNAPSHOT_TYPE, which throws for an expression such as count(//a). */
const NODES = 7;

/** As in Playwright, `#cart >> //button` looks only inside the cart. */
export function byXPath(scope: Element, path: string): Element[] {
  const whole = scope === scope.ownerDocument.documentElement;
  const found = evaluate(scope, whole ? path : path.replace(/^(\(*)\//, "$1./"), path);
  if (found.length || !/^\(*\/\//.test(path)) return found;
  // XPath stops at a shadow root, so //p would be absent beside a paragraph inside one. There, / is that root.
  return shadowsIn(scope).flatMap(({ firstElementChild: first }) => (first ? evaluate(first, path, path) : []));
}

function evaluate(from: Element, path: string, written: string): Element[] {
  try {
    const result = from.ownerDocument.evaluate(path, from, null, NODES);
    const nodes = Array.from({ length: result.snapshotLength }, (_, index) => result.snapshotItem(index) as Node);
    // //a/text() and //a/@href stand for the link.
    const elements = nodes.flatMap((node) =>
      isElement(node) ? node : ((node as Attr).ownerElement ?? flatParent(node) ?? []),
    );
    return [...new Set(elements)].filter((element) => !isExcluded(element));
  } catch {
    throw new Misuse(
      "bad_argument",
      `${JSON.stringify(written)} is not an XPath that gives elements, such as //button[2]`,
    );
  }
}

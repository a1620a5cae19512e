// Finds elements by XPath.

import { flatParent, isElement } from "../dom/tree";
import { isExcluded } from "../dom/visible";
import { Misuse } from "../misuse";

/** XPathResult.ORDERED_NODE_SNAPSHOT_TYPE, which throws for an expression such as count(//a). */
const NODES = 7;

/** As in Playwright, `#cart >> //button` looks only inside the cart. */
export function byXPath(scope: Element, path: string): Element[] {
  const document = scope.ownerDocument;
  const whole = scope === document.documentElement;
  try {
    const result = document.evaluate(whole ? path : path.replace(/^(\(*)\//, "$1./"), scope, null, NODES);
    const nodes = Array.from({ length: result.snapshotLength }, (_, index) => result.snapshotItem(index) as Node);
    // //a/text() and //a/@href stand for the link.
    const elements = nodes.flatMap((node) =>
      isElement(node) ? node : ((node as Attr).ownerElement ?? flatParent(node) ?? []),
    );
    return [...new Set(elements)].filter((element) => !isExcluded(element));
  } catch {
    throw new Misuse(
      "bad_argument",
      `${JSON.stringify(path)} is not an XPath that gives elements, such as //button[2]`,
    );
  }
}

// Learns of each shadow root as a script attaches it, which is the only way into a closed one.
import { noteRoot } from "../dom/tree";
import { isExcluded } from "../dom/visible";
import { apply, type Realm } from "./realm";

export function trackRoots(realm: Realm): void {
  realm.wrap<Element>(realm.prototypeOf("Element"), "attachShadow", (original, host, args) => {
    const root = apply(original, host, args) as ShadowRoot;
    // The badge and the frame of a page's copy are in closed roots, and no part of the page.
    return isExcluded(host) ? root : noteRoot(root);
  });
}

// Which elements the page listens to.
import { apply, type Realm } from "./realm";

/** The names that React and Vue give to the handlers of each event that matters here. */
const PROPS = new Map([
  ["load", "onLoad"],
  ["error", "onError"],
  ["abort", "onAbort"],
  ["click", "onClick"],
  ["mousedown", "onMouseDown"],
  ["transitionend", "onTransitionEnd"],
  ["animationend", "onAnimationEnd"],
]);

const listened = new WeakMap<object, Set<string>>();

export function trackHandlers(realm: Realm): void {
  realm.wrap<object | undefined>(realm.prototypeOf("EventTarget"), "addEventListener", (original, self, args) => {
    const type = args[0] as string;
    if (self && PROPS.has(type)) listened.set(self, (listened.get(self) ?? new Set<string>()).add(type));
    return apply(original, self, args);
  });
}

/** A listener that was added before the agent came is not known. */
export function hasHandler(element: EventTarget, ...types: string[]): boolean {
  const own = element as unknown as Record<string, Record<string, unknown> | undefined>;
  // React listens only at its root, and keeps the handlers on the element.
  const props = Object.keys(element).filter((key) => /^(__reactProps|_vei)/.test(key));
  return types.some(
    (type) =>
      listened.get(element)?.has(type) || own[`on${type}`] || props.some((key) => own[key]?.[PROPS.get(type) ?? ""]),
  );
}

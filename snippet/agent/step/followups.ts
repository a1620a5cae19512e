// The work that an action starts through the page itself, where no wrapper sees
// it: animations, inserted scripts and frames, and import().
import { animated, remaining, targetOf } from "../act/aim";
import { animationsIn, contains, is, isElement, isFrame } from "../dom/tree";
import type { Cause } from "../trace/cause";
import { hasHandler } from "../trace/handlers";
import type { Touch } from "../trace/mutations";
import { awaitFrame, type Tracing } from "../trace/navigation";
import { SHORT_MS } from "../trace/timers";
import type { Request } from "../wire.gen";

/** A script that starts to load within this long of the action's code is the action's. */
const IMPORT_LAG_MS = 40;
/** How long a loaded module is given to run. */
export const MODULE_RUN_MS = 40;
const MAX_RUNS = 200;

export class FollowUps {
  private readonly known = new WeakSet<Animation>();
  private readonly playing = new Set<Animation>();
  /** When the action's code ran. */
  private readonly runs: number[] = [];
  private readonly resources: PerformanceObserver;

  constructor(
    private readonly tracing: Tracing,
    private readonly document: Document,
    /** Is told of a request that no wrapper saw, as through a `fetch` that the page saved before the paste. */
    private readonly untraced: (request: Request) => void,
  ) {
    this.resources = new tracing.win.PerformanceObserver((list) => this.loaded(list.getEntries()));
    this.resources.observe({ type: "resource" });
  }

  stop(): void {
    this.resources.disconnect();
  }

  get animating(): boolean {
    return this.playing.size > 0;
  }

  ran(at: number): void {
    if (at - (this.runs.at(-1) ?? -Infinity) > IMPORT_LAG_MS / 2 && this.runs.push(at) > MAX_RUNS) this.runs.shift();
  }

  /** Takes the loads that the observer has yet to deliver. An imported module runs first, and would have no cause. */
  catchUp(): void {
    this.loaded(this.resources.takeRecords());
  }

  private loaded(entries: PerformanceEntry[]): void {
    const { causes, network, options } = this.tracing;
    for (const { initiatorType, startTime, name, responseStatus } of entries as PerformanceResourceTiming[]) {
      if (!this.runs.some((at) => startTime >= at - 1 && startTime <= at + IMPORT_LAG_MS)) continue;
      if (initiatorType === "script" || /\.m?js($|\?)/.test(name)) {
        causes.expectFollowUp(causes.scope.action, "a script", MODULE_RUN_MS);
      } else if (!options.early && /fetch|xmlhttp/.test(initiatorType)) {
        if (network.kept.some(({ request }) => request.url === name)) continue;
        this.untraced({
          id: `timing ${startTime}`,
          method: "", // Resource timing does not say.
          url: name,
          kind: "fetch",
          cause: "unknown",
          status: responseStatus,
          answered: true,
        });
      }
    }
  }

  /** Returns the targets of the animations that are not the action's, since they ran before it. */
  ignoreRunning(): Element[] {
    return animationsIn(this.document).flatMap((animation) => {
      this.known.add(animation);
      return (remaining(animation) > 0 && animated(animation).length > 0 && targetOf(animation)) || [];
    });
  }

  /** Waits for the finite animations that have begun since the last call. `isOurs` says whose a target is. */
  awaitAnimations(cause: Cause, subject: Element | null, isOurs: (target: Element) => boolean): void {
    const { causes } = this.tracing;
    for (const animation of animationsIn(this.document)) {
      if (this.known.has(animation)) continue;
      this.known.add(animation);
      const [target, left] = [targetOf(animation), remaining(animation)];
      if (!target || left <= 0 || left === Infinity || !isOurs(target)) continue;
      causes.route(target, cause);
      const properties = animated(animation);
      // A button's ripple or pressed look reveals nothing, and waiting for it would slow every click.
      const pseudo = !!(animation.effect as KeyframeEffect).pseudoElement;
      const pressed =
        target === subject && properties.every((property) => /^(transform|scale|translate)$/.test(property));
      const cosmetic = pressed || (!!subject && contains(subject, target) && (pseudo || !target.textContent?.trim()));
      // Unless a script goes on when it ends: `button.animate(…).finished.then(save)`, or ontransitionend.
      const scripted = !("transitionProperty" in animation || "animationName" in animation);
      if ((cosmetic || !properties.length) && !scripted && !hasHandler(target, "transitionend", "animationend"))
        continue;
      const end = causes.begin(cause, "an animation");
      if (left > SHORT_MS) end();
      this.playing.add(animation);
      const over = (): void => {
        this.playing.delete(animation);
        causes.ran(cause);
        end();
      };
      animation.addEventListener("finish", over);
      animation.addEventListener("cancel", over);
    }
  }

  /** Waits for what the action has put on the page to load, and for a dialog's close event. */
  inspect({ addedNodes, target, attributeName }: Touch, cause: Cause): void {
    const { causes } = this.tracing;
    if (attributeName === "open" && is(target, "dialog") && !target.open) {
      causes.route(target, cause);
      causes.expectFollowUp(cause, "a close event");
    }
    if (causes.scope.loading) return;
    const redirected = isFrame(target) && /^src(doc)?$/.test(attributeName ?? "");
    for (const node of redirected ? [target] : (addedNodes ?? [])) {
      if (!isElement(node) || !node.isConnected) continue;
      for (const frame of isFrame(node) ? [node] : node.firstElementChild ? node.getElementsByTagName("iframe") : []) {
        const loads = (frame.src.startsWith("http") || frame.srcdoc) && frame.loading !== "lazy";
        if (loads && frame.checkVisibility?.()) awaitFrame(this.tracing, frame, cause, "GET", frame.src);
      }
      const script =
        is(node, "script") && node.src !== "" && !node.noModule && /^(|module|.*javascript)$/.test(node.type);
      if (!script && !(is(node, "link") && node.rel === "stylesheet")) continue;
      const end = causes.begin(cause, script ? "a script" : "a style sheet");
      causes.route(node, cause);
      for (const type of ["load", "error"]) node.addEventListener(type, end, { once: true });
    }
  }
}

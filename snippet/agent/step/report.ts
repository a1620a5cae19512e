// Builds a step's reports from the parts of its watch. A report always holds the state
// of the work, and of the rest only what the server has not been told yet.

import { stringify } from "../dom/tree";
import { refreshesSoon, statusOf, wasRedirected } from "../trace/navigation";
import { holdsFrames } from "../trace/opaque";
import type { Report, Work } from "../wire.gen";
import type { ChangeList } from "./changelist";
import { type Context, isUnready } from "./context";
import type { Evidence } from "./evidence";
import type { FollowUps } from "./followups";
import type { Refresher } from "./refresher";
import type { Rest } from "./rest";
import type { Sampler } from "./sampler";

/** What reports are made from. */
export interface Reported extends Context {
  readonly delivered: boolean;
  readonly deadline: number;
  readonly blocked: string;
  readonly rest: Rest;
  readonly sampler: Sampler;
  readonly refresher: Refresher;
  readonly changes: ChangeList;
  readonly evidence: Evidence;
  readonly followUps: FollowUps;
}

export class Reporter {
  /** What was last sent, as JSON. */
  private readonly sent = { changes: "[]", messages: "[]", before: "", after: "" };
  private sentState = "";
  private sentBody = false;

  constructor(private readonly watch: Reported) {}

  /** The next report, which must then be sent, or undefined if there is nothing new. */
  news(): Report | undefined {
    const { watch } = this;
    const { tracker, terms, departure, sampler } = watch;
    const news: Partial<Report> = watch.evidence.take();
    const state = {
      work: workOf(watch),
      missed: watch.delivered && watch.gate.missed,
      blocked: watch.blocked,
      left: departure.left,
      left_timer_ms: departure.left && departure.movedBy?.timer,
      frame_left: departure.frameLeft,
      status: terms.inherit && tracker.options.pasted ? statusOf(tracker.win) : 0,
      redirected: terms.inherit && tracker.options.pasted && wasRedirected(tracker.win),
    } satisfies Partial<Report>;
    if (terms.inherit && tracker.body && !this.sentBody) [news.body, this.sentBody] = [tracker.body, true];
    if (sampler.samples.length) news.samples = sampler.samples.splice(0);
    const { changes, omitted, messages, after } = watch.changes.found;
    if (this.isNews("changes", changes)) [news.changes, news.changes_omitted] = [changes, omitted];
    if (this.isNews("messages", messages)) news.messages = messages;
    if (this.isNews("before", watch.changes.before)) news.before = watch.changes.before;
    if (this.isNews("after", after)) news.after = after;
    const stateJson = stringify(state);
    if (stateJson === this.sentState && !Object.keys(news).length) return undefined;
    this.sentState = stateJson;
    return { type: "report", watch: terms.watch, ...state, ...news };
  }

  private isNews(part: keyof Reporter["sent"], value: object | undefined): boolean {
    const before = this.sent[part];
    if (value) this.sent[part] = stringify(value);
    return this.sent[part] !== before;
  }
}

function workOf(watch: Reported): Work {
  const { tracker, terms, scope } = watch;
  const { options, timers, channels, network, page } = tracker;
  const { readyState } = page.document;
  const onlyWaits = terms.action === "";
  // A click in a page that never finishes loading must not wait for that page's load.
  const awaitsLoad = !!terms.inherit || onlyWaits;
  const pending =
    network.unfinished.size > 0 || watch.followUps.animating || watch.sampler.probes.slow || readyState !== "complete";
  // A step that only waits for "Error" to be absent would pass at once, while a request of
  // the last action, or of the page's load, is about to bring that word.
  const awaitsEarlier =
    onlyWaits &&
    [...network.unfinished].some(
      ({ cause }) => cause.kind === "action" && (cause.scope.loading || cause.scope === tracker.acted),
    );
  const busyWith =
    (awaitsLoad && readyState !== "complete" && "the load event") ||
    scope.work.values().next().value?.name ||
    (awaitsEarlier && "an earlier request") ||
    (awaitsLoad && refreshesSoon(page.document) && "a meta refresh") ||
    undefined;
  return {
    delivered: watch.delivered,
    rendering: watch.rest.settling || watch.refresher.behind || watch.changes.behind || watch.sampler.owed,
    // The server gives no verdict while `loading` is set. So set it too while some requests are still waiting to be
    // reported.
    loading:
      watch.departure.unloading ||
      watch.evidence.hasRequests ||
      (awaitsLoad && readyState === "loading") ||
      isUnready(watch),
    loaded: readyState === "complete",
    busy: !!busyWith,
    busy_with: busyWith,
    // An agent that came late does not know the page's earlier timers and sockets.
    live: !options.early || pending || channels.anyOpen() || timers.anyDueBefore(watch.deadline),
    timer_ms: scope.loading ? undefined : timers.nextLong(scope),
    later: !!terms.inherit && (channels.anyOpen() || timers.anyLater(scope)),
    messaged: scope.messaged,
    held: holdsFrames(scope),
    unseen:
      !watch.delivered || watch.changes.found.changes.some(({ visible }) => visible)
        ? undefined
        : watch.changes.effects?.unseen.find(scope, options.early),
    navigated: !!watch.changes.effects?.navigated,
  };
}

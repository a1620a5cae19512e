// One step in one document: reads its probes as the page changes, and reports
// what it sees each time that the page comes to rest. It never judges.

import type { Watching } from "../act/action";
import { Gate, type Passage } from "../act/gate";
import type { Subject } from "../act/subject";
import { stringify } from "../dom/tree";
import { pass } from "../dom/visible";
import type { Change, Label, Log, Request, Sample } from "../messages";
import type { Probes } from "../read/probes";
import { type Cause, Scope } from "../trace/cause";
import type { Touch } from "../trace/mutations";
import { refreshesSoon, statusOf } from "../trace/navigation";
import type { Exchange } from "../trace/network";
import { Changes } from "./changes";
import { Effects } from "./effects";
import { Evidence } from "./evidence";
import { Sequels } from "./followups";
import type { Tracker, Watcher } from "./tracker";

/** Rendering is over when this many tasks in a row bring nothing new. */
const QUIET_HOPS = 3;
/** A page that never rests is reported on after this many tasks all the same. */
const BUSY_HOPS = 200;
/** The poll backs up the changes that fire no event, such as a fade. */
const POLL_MS = 100;
/** Costly looks at a restless page may take at most one part in this many of its time. */
const DUTY = 8;
const CHEAP_MS = 2;
const TOAST_MS = 500;
const MAX_SAMPLES = 50;

export interface Terms {
  watch: number;
  /** Empty for a step that only waits. */
  action: string;
  /** The document came with the action, so all that it does while loading is the action's. */
  inherit?: boolean;
  timeout_ms: number;
  count?: number;
  accept?: boolean;
  dialog_text?: string;
}

export class Watch implements Watcher, Watching, Passage {
  readonly scope: Scope;
  readonly gate = new Gate(this);
  readonly evidence: Evidence;
  readonly inherits: boolean;
  /** Why the page refused to submit a form. */
  blocked = "";
  effects: Effects | null = null;
  deadline: number;

  private readonly sequels: Sequels;
  private changes: Changes | null = null;
  private closed = false;
  private delivered = false;
  private markNext = false;
  /** The action has changed the page since the last sample. */
  private unsampled = false;
  private unloading = false;
  private left: Label | undefined;
  private frameLeft = false;
  /** The cause that last changed the URL or left the page, which ends any notice on it. */
  private movedBy: Cause | undefined;

  /** The last of the action's causes to run, and how often one has. */
  private cause: Cause;
  private activity = 0;
  /** The value of `activity` at the last sample, the last look and the last refresh of slow probes. */
  private readonly seen = { sample: 0, look: 0, refresh: 0 };
  /** A change that has not been sampled yet, to spare a busy page. */
  private deferred: Label | null = null;
  private touchedSinceLook = false;
  private readonly next = { sample: 0, look: 0 };
  private quiet = 0;
  private hops = 0;
  private refreshing = false;
  private stopPoll = (): void => {};
  private resting: (() => void)[] = [];

  private samples: Sample[] = [];
  private found: { changes: Change[]; omitted: number } = { changes: [], omitted: 0 };
  private readonly sent = { readings: "", changes: "[]", state: "" };

  constructor(
    private readonly tracker: Tracker,
    readonly terms: Terms,
    public probes: Probes,
    readonly subject: Subject | null,
  ) {
    const { causes, clock, network } = tracker;
    this.inherits = !!terms.inherit && causes.scope.loading;
    this.scope = this.inherits ? causes.scope : new Scope();
    this.cause = this.scope.action;
    this.deadline = clock.now() + terms.timeout_ms;
    this.evidence = new Evidence(causes, terms.action === "");
    this.sequels = new Sequels(tracker, tracker.page.document, (request) => this.evidence.add(request));
    tracker.watch?.close();
    tracker.setWatch(this);
    for (const exchange of network.kept) {
      const earlier =
        terms.action === "" && causes.isDeliberate(exchange.cause) && exchange.cause.scope === tracker.acted;
      if (earlier || (this.inherits && exchange.cause.scope === this.scope)) this.evidence.exchanged(exchange, true);
    }
    if (this.inherits) for (const log of tracker.console.kept) this.evidence.logged(log, this.scope.action, false);
    if (tracker.options.alone) tracker.win.addEventListener("beforeunload", this.unload);
  }

  /** Reads the state before the action, and starts to poll. The first report is the caller's to send. */
  start(): object | undefined {
    this.read(this.terms.inherit ? "action" : "unknown");
    this.stopPoll = this.tracker.clock.after(POLL_MS, this.poll);
    return this.news();
  }

  /** The action is about to reach the page: what is there now is "before". */
  begin(): void {
    if (this.effects) return;
    const { tracker, terms } = this;
    const subject = this.subject?.element() ?? null;
    tracker.mutations.drain();
    if (this.deferred) this.sample(this.deferred);
    tracker.causes.scope = this.scope;
    this.effects = new Effects(tracker.page, terms.action, terms.count ?? 1, subject);
    if (terms.action === "" || (terms.inherit && /^(open|back|forward|reload)$/.test(terms.action))) return;
    const clicks = /^(click|check|uncheck|drag)$/.test(terms.action);
    this.changes = pass(() => new Changes(tracker.page, subject, clicks, !!terms.inherit));
    if (!terms.inherit) for (const target of this.sequels.ignoreRunning()) this.changes.mark(target, "background");
  }

  get begun(): boolean {
    return !!this.effects;
  }

  scrolled(): void {
    if (this.effects) this.effects.scrolled = true;
  }

  /** The last of the input has been dispatched. */
  mark(): void {
    if (!this.gate.missed) this.begin();
    this.gate.shut();
    this.delivered = true;
    this.stir(this.gate.missed ? undefined : this.cause);
  }

  close(): void {
    if (this.closed) return;
    const acted = !!this.effects && this.terms.action !== "";
    this.report();
    this.closed = true;
    this.stopPoll();
    this.sequels.stop();
    this.tracker.win.removeEventListener("beforeunload", this.unload);
    this.tracker.setWatch(null, acted);
    for (const resolve of this.resting) resolve();
  }

  /** Resolves once the page has next come to rest, and that has been reported. */
  rest(): Promise<void> {
    this.stir(this.subject || this.terms.inherit ? this.cause : undefined);
    return new Promise((resolve) => (this.closed ? resolve() : this.resting.push(resolve)));
  }

  input(move: boolean): void {
    const { causes } = this.tracker;
    // The pointer's way to a button raises tooltips, which are not the click's doing.
    if (move && !this.effects) return;
    this.begin();
    if (this.gate.synthetic) {
      causes.enter(this.scope.action);
      return;
    }
    this.switching(this.scope.action);
    causes.input = this.scope.action;
    causes.ran(this.scope.action);
  }

  released(): void {
    // The click follows the release in the same task, and must still pass the gate.
    this.markNext = true;
  }

  switching(next: Cause): void {
    const { causes, mutations } = this.tracker;
    mutations.drain();
    if (causes.isOurs(next)) {
      if (this.deferred || this.unsampled) this.sample(this.deferred ?? "action");
    } else if (this.seen.sample !== this.activity) {
      this.sample("action");
    }
  }

  catchUp(): void {
    this.sequels.catchUp();
  }

  stir(cause?: Cause): void {
    if (this.closed) return;
    const { causes, clock } = this.tracker;
    if (cause && causes.isOurs(cause)) {
      this.cause = cause;
      this.activity++;
      causes.stirring = true;
      this.sequels.ran(clock.now());
    }
    this.quiet = 0;
    if (this.hops) return;
    this.hops = 1;
    clock.hop(this.tick);
  }

  private readonly tick = (): void => {
    if (this.closed) return;
    const { causes, clock, mutations } = this.tracker;
    mutations.drain();
    causes.input = null;
    if (this.markNext && !this.delivered) this.mark();
    if (++this.quiet < QUIET_HOPS) {
      if (++this.hops % BUSY_HOPS === 0) this.flush();
      clock.hop(this.tick);
      return;
    }
    this.hops = 0;
    causes.stirring = this.scope.posted = false;
    this.flush();
    for (const resolve of this.resting.splice(0)) resolve();
  };

  /** Looks at the page as it is now, and reports. */
  flush(): void {
    const ran = this.seen.sample !== this.activity || this.seen.look !== this.activity;
    pass(() => {
      const { changes, subject } = this;
      if (ran && this.effects && this.terms.action) {
        this.sequels.awaitAnimations(
          this.cause,
          subject?.element() ?? null,
          (target) => !changes?.isBackground(target),
        );
      }
      this.read(this.deferred ?? (ran || this.sequels.animating ? "action" : this.scope.async ? "action" : "unknown"));
      // A step that is about to be judged must not wait for its last look.
      const idle = !this.scope.work && !this.tracker.network.unfinished.size;
      if (idle || this.tracker.clock.now() >= this.next.look) this.look();
    });
    if (this.probes.slow && this.seen.refresh !== this.activity) void this.refresh();
    this.report();
  }

  private readonly poll = (): void => {
    const { clock } = this.tracker;
    const start = clock.now();
    if (!this.hops) this.flush();
    if (this.probes.slow) void this.refresh();
    this.stopPoll = clock.after(Math.max(POLL_MS, DUTY * (clock.now() - start)), this.poll);
  };

  private async refresh(): Promise<void> {
    if (this.refreshing) return;
    const { activity } = this;
    const label = this.seen.refresh !== activity || this.scope.async ? "action" : "unknown";
    this.refreshing = true;
    await this.probes.refresh();
    this.refreshing = false;
    this.seen.refresh = activity;
    if (this.closed) return;
    this.sample(label);
    if (activity !== this.activity) void this.refresh();
    this.report();
  }

  touched(touch: Touch, label: Label, cause: Cause): void {
    this.changes?.touched(touch, label);
    if (label !== "action") return;
    this.touchedSinceLook = true;
    this.scope.doings++;
    this.sequels.inspect(touch, this.tracker.causes.isOurs(cause) ? cause : this.scope.follow);
  }

  batch(label: Label, cause: Cause): void {
    const { causes, clock } = this.tracker;
    if (label === "action") this.stir(causes.isOurs(cause) ? cause : this.scope.follow);
    // A menu that opens as the pointer arrives is what a check of it asks about.
    else if (label === "unknown" && !this.effects && this.gate.hovered) label = "action";
    // The action's task may not be over, and what it shows only in passing is never drawn.
    // An agent that came late cannot put this off, as an untraced timer may run next.
    if (label === "action" && this.tracker.options.early && !this.scope.loading && !this.deferred) {
      this.unsampled = true;
      return;
    }
    const deferrable = label !== "action" || this.scope.loading;
    if (deferrable && clock.now() < this.next.sample) {
      if (this.deferred !== "background") this.deferred = label;
      return;
    }
    this.sample(this.deferred ?? label);
    if (!this.hops && this.samples.length) this.report();
  }

  /** A script has set a field's state, in the middle of who knows what: it is sampled later. */
  assigned(field: Element, label: Label, cause: Cause): void {
    this.changes?.mark(field, label);
    if (label === "action") this.stir(this.tracker.causes.isOurs(cause) ? cause : this.scope.follow);
    else if (this.seen.sample === this.activity) this.deferred = label;
  }

  lost(request: Request): void {
    this.evidence.add(request);
  }

  moved(): void {
    const { causes } = this.tracker;
    const cause = causes.current();
    const ours = causes.isOurs(cause) || (causes.label(cause) === "unknown" && this.scope.async);
    this.effects?.attribute(ours ? "action" : "background");
    if (!ours) this.deferred = causes.label(cause);
    this.movedBy = cause;
    this.stir(!ours ? undefined : causes.isOurs(cause) ? cause : this.scope.action);
  }

  leaving(cause: Cause, top: boolean): void {
    const ours = this.tracker.causes.isOurs(cause);
    if (top) this.left = this.tracker.causes.label(cause);
    else this.frameLeft ||= ours;
    // The document may be gone before it next comes to rest.
    if (top && ours) this.sample("action");
    if (top) this.movedBy = cause;
    this.report();
  }

  /** A link with "download" makes a request that nothing else reports until its answer comes. */
  downloading(url: string, cause: Cause): void {
    if (!this.tracker.causes.isOurs(cause)) return;
    this.evidence.add({
      id: "download",
      method: "GET",
      url: url.slice(0, 200),
      kind: "navigation",
      cause: "action",
      answered: this.tracker.options.alone,
    });
    this.stir(cause);
  }

  private readonly unload = (): void => {
    this.unloading = true;
    this.tracker.network.leftAt = this.tracker.clock.now();
    this.report();
  };

  exchanged(exchange: Exchange): boolean {
    const ours = this.evidence.exchanged(exchange);
    if (ours || this.terms.action === "") this.stir();
    if (ours && (this.left || this.unloading)) this.report();
    return ours;
  }

  logged(log: Log, cause: Cause, usual: boolean): boolean {
    const ours = this.terms.action !== "" && this.evidence.logged(log, cause, usual);
    if (ours) this.stir();
    if (ours && log.thrown && (this.left || this.unloading)) this.report();
    return ours;
  }

  sample(label: Label): void {
    pass(() => this.read(label));
  }

  private read(label: Label): void {
    const { clock, page } = this.tracker;
    // A half-parsed page lacks what it is about to show.
    if (this.terms.inherit && page.document.readyState === "loading") return;
    const start = clock.now();
    this.deferred = null;
    this.unsampled = false;
    this.seen.sample = this.activity;
    this.effects?.attribute(label);
    const readings = this.probes.read(this.subject?.element() ?? null);
    const cost = clock.now() - start;
    this.next.sample = cost > CHEAP_MS || label !== "action" ? start + DUTY * cost : 0;
    const key = stringify(readings);
    if (key === this.sent.readings) return;
    this.sent.readings = key;
    // A timer that puts new words in a notice's place is taking it back, not tidying it away.
    const { timer } = this.cause;
    const tidied = label === "action" && timer >= TOAST_MS && (!this.look() || this.movedBy === this.cause);
    if (this.samples.length >= MAX_SAMPLES) this.samples.pop();
    this.samples.push({ readings, cause: label, timer_ms: tidied ? timer : undefined });
  }

  /** Brings the list of changes up to date, and reports whether new text has appeared. */
  private look(): boolean {
    const { changes, tracker } = this;
    const ran = this.seen.look !== this.activity;
    if (!changes) this.seen.look = this.activity;
    if (
      !changes ||
      !(ran || this.touchedSinceLook) ||
      (this.terms.inherit && tracker.page.document.readyState === "loading")
    )
      return false;
    const start = tracker.clock.now();
    this.seen.look = this.activity;
    this.touchedSinceLook = false;
    const found = changes.look(ran ? "action" : "unknown", this.cause.timer >= TOAST_MS);
    const others = this.subject ? (this.effects?.list(this.gate.hovered) ?? []) : [];
    if (this.scope.stored) others.push({ sign: "~", line: { role: "storage" }, visible: false });
    this.found = { changes: [...found.changes, ...others], omitted: found.omitted };
    this.next.look = start + DUTY * (tracker.clock.now() - start);
    return found.news;
  }

  /** Starts a new run of samples, after the probes have been replaced. */
  resample(): void {
    this.samples = [];
    this.sent.readings = "";
    this.sample("unknown");
    this.report();
  }

  private work(): Record<string, boolean> {
    const { options, timers, messages, network, page } = this.tracker;
    const { readyState } = page.document;
    const arriving = !!this.terms.inherit || this.terms.action === "";
    const stale = (this.probes.slow && this.seen.refresh !== this.activity) || this.seen.look !== this.activity;
    const pending =
      network.unfinished.size > 0 || this.sequels.animating || this.probes.slow || readyState !== "complete";
    // What the last action or the page's load asked for may yet bring what a check says is absent.
    const filling =
      this.terms.action === "" &&
      [...network.unfinished].some(
        ({ cause }) => cause.kind === "action" && (cause.scope.loading || cause.scope === this.tracker.acted),
      );
    return {
      delivered: this.delivered,
      rendering: this.hops > 0 || stale,
      loading: this.unloading || (arriving && readyState === "loading"),
      loaded: readyState === "complete",
      busy: this.scope.work > 0 || filling || (arriving && (readyState !== "complete" || refreshesSoon(page.document))),
      live: !options.early || pending || messages.anyOpen() || timers.anyDueBefore(this.deadline),
      messaged: this.scope.messaged,
      navigated: !!this.effects?.navigated,
    };
  }

  private report(): void {
    const news = this.closed ? undefined : this.news();
    if (news) this.tracker.push(news);
  }

  private news(): object | undefined {
    const { tracker, sent } = this;
    const status = this.terms.inherit && tracker.options.alone ? statusOf(tracker.win) : 0;
    const { blocked, left, frameLeft: frame_left } = this;
    const state = {
      work: this.work(),
      missed: this.delivered && this.gate.missed,
      blocked,
      left,
      left_timer_ms: left && this.movedBy?.timer,
      frame_left,
      status,
      refusal: (this.terms.inherit && tracker.refusal) || undefined,
    };
    const news: Record<string, unknown> = { ...this.evidence.take() };
    if (this.samples.length) news.samples = this.samples.splice(0);
    const changes = stringify(this.found.changes);
    if (changes !== sent.changes)
      Object.assign(news, { changes: this.found.changes, changes_omitted: this.found.omitted });
    const key = stringify(state);
    if (key === sent.state && !Object.keys(news).length) return undefined;
    [sent.changes, sent.state] = [changes, key];
    return { type: "report", watch: this.terms.watch, ...state, ...news };
  }
}

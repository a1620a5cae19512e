// One step in one document. The tracker and the gate tell it what happens, and it
// hands that to its parts. Each time that the page comes to rest, it reports.

import type { Watching } from "../act/action";
import { Gate, type Passage } from "../act/gate";
import { onlyCarries } from "../act/scroll";
import type { Subject } from "../act/subject";
import { clip } from "../dom/tree";
import { pass } from "../dom/visible";
import type { Probes } from "../read/probes";
import { type Cause, Scope } from "../trace/cause";
import type { Touch } from "../trace/mutations";
import type { Exchange } from "../trace/network";
import { DOWNLOAD_LINK, type Label, type Log, type Report, type Request } from "../wire.gen";
import { Activity } from "./activity";
import { Blinks } from "./blinks";
import { ChangeList } from "./changelist";
import { DUTY, type Terms } from "./context";
import { Departure } from "./departure";
import { Evidence } from "./evidence";
import { FollowUps } from "./followups";
import { Refresher } from "./refresher";
import { type Reported, Reporter } from "./report";
import { Rest, type RestListener } from "./rest";
import { Sampler } from "./sampler";
import type { Tracker, Watcher } from "./tracker";

/** The poll backs up the changes that fire no event, such as a fade. */
const POLL_MS = 100;
/** The server may judge a little after the deadline that it gave, as when the target was found at the last moment. */
const DEADLINE_GRACE_MS = 1000;

/** A watch only moves down this list, and may skip. */
const PHASES = [
  /** The first readings are taken, and no input has come. */
  "armed",
  /** The page is pictured as it was before the action, and input is being dispatched. */
  "acting",
  /** A click's last release has been seen. Its click event follows in the same task. */
  "released",
  /** The input is over. A press that the gate stopped comes here straight from "armed". */
  "delivered",
  "closed",
] as const;
type Phase = (typeof PHASES)[number];

export class Watch implements Watcher, Watching, Passage, RestListener, Reported {
  readonly scope: Scope;
  readonly inherits: boolean;
  /** The browser's validation message that kept a form from being submitted. */
  blocked = "";
  deadline: number;
  /** The target of a scroll, which the page around it may carry along without scrolling it. */
  scrollTarget: Element | null = null;

  readonly gate = new Gate(this);
  readonly activity: Activity;
  readonly rest: Rest;
  readonly sampler: Sampler;
  readonly refresher: Refresher;
  readonly changes: ChangeList;
  readonly departure: Departure;
  readonly evidence: Evidence;
  readonly followUps: FollowUps;
  private readonly blinks = new Blinks();
  private readonly reporter = new Reporter(this);

  private phase: Phase = "armed";
  private stopPoll = (): void => {};

  constructor(
    readonly tracker: Tracker,
    readonly terms: Terms,
    probes: Probes,
    readonly subject: Subject | null,
  ) {
    const { causes, clock, page } = tracker;
    this.inherits = !!terms.inherit && causes.scope.loading;
    this.scope = this.inherits ? causes.scope : new Scope();
    this.deadline = clock.now() + terms.timeout_ms;
    this.activity = new Activity(this.scope.action);
    this.rest = new Rest(clock, this);
    this.changes = new ChangeList(this);
    this.departure = new Departure(causes);
    this.sampler = new Sampler(this, probes, this.changes);
    this.refresher = new Refresher(this, this.sampler, () => this.report());
    this.evidence = new Evidence(causes, tracker.sockets, this.scope, terms.action === "");
    this.followUps = new FollowUps(tracker, page.document, (request) => this.evidence.add(request));
    tracker.watch?.close();
    tracker.tellLateMessages();
    tracker.setWatch(this);
    this.adoptEarlier();
    if (tracker.options.pasted) tracker.win.addEventListener("beforeunload", this.unload);
  }

  /** Takes as evidence the requests of the last action, if this step only waits, and all that a new document has done. */
  private adoptEarlier(): void {
    const { causes, network, console, acted } = this.tracker;
    for (const exchange of network.kept) {
      const { cause } = exchange;
      const ofLastAction = this.terms.action === "" && causes.isDeliberate(cause) && cause.scope === acted;
      if (ofLastAction || (this.inherits && cause.scope === this.scope)) this.evidence.exchanged(exchange, true);
    }
    if (this.inherits) for (const log of console.kept) this.evidence.logged(log, this.scope.action, false);
  }

  // The life of the step.

  private advance(to: Phase): void {
    if (PHASES.indexOf(to) > PHASES.indexOf(this.phase)) this.phase = to;
  }

  /** The page has been pictured as it was before the action. That never happens if the gate stops the press. */
  get begun(): boolean {
    return !!this.changes.effects;
  }

  get delivered(): boolean {
    return this.phase === "delivered";
  }

  /** Reads the state before the action, and starts to poll. The first report is the caller's to send. */
  start(): Report | undefined {
    this.sampler.read(this.terms.inherit ? "action" : "unknown");
    this.stopPoll = this.tracker.clock.after(POLL_MS, this.poll);
    return this.reporter.news();
  }

  /** The action is about to reach the page: what is there now is "before". */
  begin(): void {
    if (this.begun) return;
    const subject = this.subject?.element() ?? null;
    this.tracker.mutations.drain();
    this.sampler.beforeAction();
    this.tracker.causes.scope = this.scope;
    pass(() => this.changes.begin(subject, () => this.followUps.ignoreRunning()));
    this.advance("acting");
  }

  input(move: boolean): void {
    const { causes } = this.tracker;
    // A click begins at its press. Otherwise the tooltip that <button onmouseenter="tip.show()">
    // raises on the pointer's arrival would make a dead button seem to have had an effect.
    if (move && !this.begun) return;
    this.begin();
    if (this.gate.synthetic) {
      causes.enter(this.scope.action);
      return;
    }
    this.switching(this.scope.action);
    causes.input = this.scope.action;
    causes.ran(this.scope.action);
  }

  /** The gate must stay open for the click event, so the mark waits for the next hop. */
  released(): void {
    this.advance("released");
  }

  /** The last of the input has been dispatched. */
  mark(): void {
    if (!this.gate.missed) this.begin();
    this.gate.shut();
    this.advance("delivered");
    this.markActive(this.gate.missed ? undefined : this.activity.cause);
  }

  /** Goes on with other probes, and a new deadline. */
  resume(probes: Probes, timeoutMs: number): void {
    this.deadline = this.tracker.clock.now() + timeoutMs;
    this.sampler.replace(probes);
    this.report();
  }

  close(): void {
    if (this.phase === "closed") return;
    const acted = this.begun && this.terms.action !== "";
    this.report();
    this.advance("closed");
    this.stopPoll();
    this.refresher.stop();
    this.followUps.stop();
    this.tracker.win.removeEventListener("beforeunload", this.unload);
    this.tracker.setWatch(null, acted);
    // A socket's answer has no end to wait for, so its refusal may be drawn after the verdict.
    if (acted && this.scope.messaged) this.tracker.lateMessages = () => this.changes.messagesSince();
    this.rest.stop();
  }

  // Coming to rest, and reporting.

  markActive(cause?: Cause): void {
    if (this.phase === "closed") return;
    const { causes, clock } = this.tracker;
    if (cause && causes.isOurs(cause)) {
      this.activity.ran(cause);
      causes.settling = true;
      this.followUps.ran(clock.now());
    }
    this.rest.disturb();
  }

  /** Resolves once the page has next come to rest, and that has been reported. */
  nextRest(): Promise<void> {
    this.markActive(this.subject || this.terms.inherit ? this.activity.cause : undefined);
    return this.rest.next();
  }

  hopped(): void {
    this.tracker.mutations.drain();
    // A hop is a task of its own, so the task that dispatched trusted input is over.
    this.tracker.causes.input = null;
    if (this.phase === "released") this.mark();
  }

  stillBusy(): void {
    this.flush();
  }

  rested(): void {
    this.tracker.causes.settling = this.scope.posted = false;
    this.flush();
  }

  private readonly poll = (): void => {
    const { clock } = this.tracker;
    const start = clock.now();
    const { probes } = this.sampler;
    // A still_pending or cancelled step stays watched for minutes. Polling its fetch: probe
    // all that time would send ten GETs a second, with the person's cookies.
    probes.overdue = start > this.deadline + DEADLINE_GRACE_MS;
    if (!this.rest.settling) this.flush();
    if (probes.slow && !probes.overdue) this.refresher.refresh();
    this.stopPoll = clock.after(Math.max(POLL_MS, DUTY * (clock.now() - start)), this.poll);
  };

  /** Looks at the page as it is now, and reports. */
  flush(): void {
    const { sampler, changes, followUps, scope } = this;
    const ran = sampler.behind || changes.behind;
    pass(() => {
      if (ran && this.begun && this.terms.action) {
        const subject = this.subject?.element() ?? null;
        followUps.awaitAnimations(this.activity.cause, subject, (target) => !changes.isBackground(target));
      }
      // With no work left the server may judge on this report, so no throttle must hold anything back.
      const idle = !scope.work.size && !this.tracker.network.unfinished.size;
      if (idle || !sampler.canWait) sampler.settle(ran || followUps.animating || scope.async ? "action" : "unknown");
      if (idle || !changes.throttled) changes.look();
    });
    if (this.refresher.behind) this.refresher.refresh();
    this.report();
  }

  private report(): void {
    if (this.phase === "closed") return;
    do {
      const news = this.reporter.news();
      if (news) this.tracker.push(news);
    } while (this.evidence.hasRequests);
  }

  // Changes to the page.

  switching(next: Cause): void {
    this.tracker.mutations.drain();
    this.sampler.beforeSwitch(this.tracker.causes.isOurs(next));
  }

  catchUp(): void {
    this.followUps.catchUp();
  }

  /** A change can be put down to the action though its cause is unknown. It then only probably follows from it. */
  private asOurs(cause: Cause): Cause {
    return this.tracker.causes.isOurs(cause) ? cause : this.scope.follow;
  }

  touched(touch: Touch, label: Label, cause: Cause): void {
    this.changes.touched(touch, label);
    // A page that is drawn over its socket has just been changing everywhere, so its answer looks like more of the same.
    if (label === "background" && this.scope.messaged && cause.scope === this.scope) this.changes.doubt(touch);
    if (label !== "action") return;
    if (!this.blinks.repeats(touch)) this.scope.progress++;
    this.followUps.inspect(touch, this.asOurs(cause));
  }

  batch(label: Label, cause: Cause): void {
    if (label === "action") this.markActive(this.asOurs(cause));
    // Checks credit the action with what the pointer's arrival brings. With <li onmouseenter="menu.show()">
    // the menu opens before the press, and a check for its text would otherwise be unattributed.
    else if (label === "unknown" && !this.begun && this.gate.hovered) label = "action";
    // While the page is settling, the sample goes out with the report at its rest.
    if (this.sampler.afterMutations(label) && !this.rest.settling && this.sampler.samples.length) this.report();
  }

  /** This is called from inside the page's `field.value = …`, when a render may be half done, so it takes no sample. */
  assigned(field: Element, label: Label, cause: Cause): void {
    this.changes.assigned(field, label);
    if (label === "action") this.markActive(this.asOurs(cause));
    else if (!this.sampler.behind) this.sampler.postpone(label);
  }

  scrolled(moved?: Element | Document): void {
    const { effects } = this.changes;
    if (!effects) return;
    if (moved && this.scrollTarget && onlyCarries(moved, this.scrollTarget)) effects.carried = true;
    else effects.scrolled = true;
  }

  // Navigation.

  moved(): void {
    const { causes } = this.tracker;
    const cause = causes.current();
    const ours = causes.isOurs(cause) || (causes.label(cause) === "unknown" && this.scope.async);
    this.changes.effects?.attribute(ours ? "action" : "background");
    if (!ours) this.sampler.postpone(causes.label(cause));
    this.departure.movedBy = cause;
    this.markActive(!ours ? undefined : causes.isOurs(cause) ? cause : this.scope.action);
  }

  leaving(cause: Cause, top: boolean): void {
    this.departure.began(cause, top);
    // The document may be gone before it next comes to rest. The sample comes before movedBy is set,
    // since the page has not left yet: words that this same timer has put up still count as new.
    if (top && this.tracker.causes.isOurs(cause)) this.sampler.sample("action");
    if (top) {
      this.departure.movedBy = cause;
      this.partingLook();
    }
    this.report();
  }

  /** The next page is compared with this one, and what this one says as it leaves counts: `showError(); location.reload()`. */
  private partingLook(): void {
    pass(() => {
      this.changes.look();
      this.changes.keepBefore(true);
    });
  }

  /** <a download> makes a request that nothing else reports until its answer comes. */
  downloading(url: string, cause: Cause): void {
    if (!this.tracker.causes.isOurs(cause)) return;
    this.evidence.add({
      id: DOWNLOAD_LINK,
      method: "GET",
      url: clip(url, 200),
      kind: "navigation",
      cause: "action",
      answered: this.tracker.options.pasted,
    });
    this.markActive(cause);
  }

  private readonly unload = (): void => {
    this.departure.unloading = true;
    if (!this.departure.left) this.partingLook();
    this.tracker.network.leftAt = this.tracker.clock.now();
    this.report();
  };

  // Requests and logs.

  exchanged(exchange: Exchange): boolean {
    const ours = this.evidence.exchanged(exchange);
    if (ours || this.terms.action === "") this.markActive();
    if (ours && this.departure.imminent) this.report();
    return ours;
  }

  logged(log: Log, cause: Cause, usual: boolean): boolean {
    const ours = this.terms.action !== "" && this.evidence.logged(log, cause, usual);
    if (ours) this.markActive();
    if (ours && log.thrown && this.departure.imminent) this.report();
    return ours;
  }

  lost(request: Request): void {
    this.evidence.add(request);
  }
}

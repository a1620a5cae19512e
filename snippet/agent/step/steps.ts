// The methods through which the server runs a step.

import { Action } from "../act/action";
import { climb, hitAt, outOfFrame, scrollTo } from "../act/aim";
import { coveredBy } from "../act/covered";
import { Gate } from "../act/gate";
import { type Readiness, stale } from "../act/readiness";
import { assess } from "../act/ready";
import { Shield } from "../act/shield";
import { Subject } from "../act/subject";
import { takesText } from "../dom/aria";
import { attr, clip, closest, eventTarget, focusedIn, is } from "../dom/tree";
import { pass } from "../dom/visible";
import { shownName, validate } from "../find/target";
import type { Handlers } from "../methods";
import { Misuse } from "../misuse";
import { Probes } from "../read/probes";
import { apply, type Realm } from "../trace/realm";
import { forgetFiles, trackUploads } from "../trace/uploads";
import {
  ACTIONS,
  type Answer,
  type ArmParams,
  type NavigateParams,
  NO_WATCH,
  type Probe,
  type StepID,
  type ThroughParams,
  type WatchParams,
} from "../wire.gen";
import { MODULE_RUN_MS } from "./followups";
import type { Tracker } from "./tracker";
import { Watch } from "./watch";

/** Scrolling, and the observers that it wakes, are over once it has rested this long. */
const SCROLL_REST_MS = 50;
/** How long the code of a javascript: link is given to start. */
const SCRIPT_LINK_MS = 30;

type StepMethod =
  | "arm"
  | "watch"
  | "through"
  | "act"
  | "option"
  | "filter"
  | "tap"
  | "escape"
  | "navigate"
  | "shield"
  | "strayed"
  | "mark"
  | "rest"
  | "close";

export class Steps {
  private action: Action | null = null;
  private submits = false;
  private readonly shield = new Shield(() => this.tracker().clock.now());

  constructor(private readonly tracker: () => Tracker<Watch>) {}

  /** Adds to a window what a step needs of it. */
  instrument(realm: Realm, pasted: boolean): void {
    const watch = (): Watch | null => this.tracker()?.watch ?? null;
    this.shield.listen(realm);
    Gate.listen(realm, () => watch()?.gate);
    realm.listen("focusin", () => {
      const { causes } = this.tracker();
      watch()?.gate.keys?.focusMoved(causes.label(causes.current()) === "background");
    });
    realm.listen("scroll", ({ target }) => {
      const current = watch();
      if (!current?.scope.scrolls || !current.begun) return;
      current.scrolled(target as Element | Document);
      current.markActive(current.scope.action);
      this.tracker().causes.expectFollowUp(current.scope.action, "scrolling", SCROLL_REST_MS);
    });
    realm.listen("invalid", ({ target }) => this.invalid(target as HTMLInputElement));
    realm.listen("click", (event) => this.clicked(event));
    const uploading = (): Subject | null => (watch()?.terms.action === "upload" ? (watch()?.subject ?? null) : null);
    trackUploads(realm, uploading, (event) => watch()?.gate.see(event));
    if (pasted) this.answerDialogs(realm);
  }

  /** The browser runs the code of <a href="javascript:save()"> in a later task, which has no cause. */
  private clicked(event: Event): void {
    const { watch, causes } = this.tracker();
    const link = watch && closest(eventTarget(event), (at) => is(at, "a"));
    const href = link ? attr(link, "href") : "";
    if (/^\s*javascript:/i.test(href) && !/^\s*javascript:\s*(void\W*0\W*)?[\s;]*$/i.test(href))
      causes.expectFollowUp(causes.current(), "a javascript: link", SCRIPT_LINK_MS);
  }

  /**
   * Notes that <input required> kept a form from being submitted. checkValidity() fires "invalid"
   * too, and blocks nothing, so the step must be a submit or the browser must have focused the field.
   */
  private invalid(field: HTMLInputElement): void {
    const { watch, causes, clock } = this.tracker();
    if (!watch || !causes.isOurs(causes.current())) return;
    clock.hop(() => {
      if (watch.blocked || !(this.submits || focusedIn(field.ownerDocument) === field)) return;
      watch.blocked = clip(
        `${pass(() => shownName(field)) || field.name || "a field"}: ${field.validationMessage}`,
        200,
      );
    });
  }

  /** Dialogs during a step are answered as it asks. At other times they are the person's. */
  private answerDialogs(realm: Realm): void {
    for (const type of ["alert", "confirm", "prompt"]) {
      realm.wrap(realm.win, type, (original, self, args) => {
        const { watch, causes, clock } = this.tracker();
        const ours = watch?.terms.action && (causes.isOurs(causes.current()) || clock.now() < watch.deadline);
        if (!ours) return apply(original, self, args);
        const accepted = type === "alert" || !!watch.terms.accept;
        watch.evidence.answered({ type, message: clip(String(args[0] ?? ""), 1000), accepted });
        watch.markActive();
        if (type === "prompt") return accepted ? watch.terms.dialog_text || String(args[1] ?? "") : null;
        return type === "confirm" ? accepted : undefined;
      });
    }
  }

  private probes(params: WatchParams): Probes {
    const { win, page, causes } = this.tracker();
    return new Probes(win, page, causes, params.probes);
  }

  /** Runs `then` once slow probes have their first values, and at once if there are none. */
  private primed<T>(probes: Probes, then: () => T): T | Promise<T> {
    probes.prime();
    return probes.slow ? probes.refresh().then(then) : then();
  }

  private current({ watch }: StepID): Watch {
    const current = this.tracker().watch;
    if (current?.terms.watch !== watch) throw new Misuse(NO_WATCH, "the step is no longer watched in this document");
    return current;
  }

  private acting(params: StepID): Action {
    this.current(params);
    return this.action as Action;
  }

  /** Refuses a check whose ref is now in another row: a virtual list reuses its nodes, so it would read another record. */
  private checkRefs(probes: (Probe | null)[]): Readiness | null {
    const { page } = this.tracker();
    for (const probe of probes) {
      const ref = probe?.of?.[0];
      if (ref?.kind !== "ref" || ref.value !== page.id) continue;
      if (page.handles.staleness(ref.n ?? 0) === "other_row") return stale("check", "other_row");
    }
    return null;
  }

  private arm(params: ArmParams): Answer | Promise<Answer> {
    if (!ACTIONS[params.action]) throw new Misuse("bad_argument", `action ${params.action} is not known`);
    this.action?.abandon();
    const tracker = this.tracker();
    const { page } = tracker;
    // The last step ends here, and not once the target is ready. What happens in between is late.
    tracker.watch?.close();
    const probes = this.probes(params);
    validate(page, params.target);
    validate(page, params.to);
    if (!page.document.documentElement) return { again: "" };
    return this.primed(probes, () =>
      pass((): Answer => {
        const found = this.checkRefs(params.probes) ?? assess(page, params);
        if (!("ready" in found)) return { ...found, fetching: tracker.network.unfinished.size > 0 };
        if (found.ready.element) forgetFiles(found.ready.element);
        const subject = new Subject(page, found.ready.element, params.target ?? []);
        const description = subject.describe(params.action, params.chord?.key ?? "", found.ready);
        const watch = new Watch(tracker, params, probes, subject);
        this.submits = !!description.submits;
        this.action = new Action(page, tracker.causes, watch, params, found.ready);
        const method = this.action.inputMethod();
        // The first report is part of the reply, which spares the step a message.
        const report = watch.start();
        const target = params.target?.length ? found.ready.element : null;
        if (params.action === "scroll" && params.value) watch.scrollTarget = target;
        // A paste on an element that takes no text is prepared later, in `act`.
        if (params.action !== "paste" || !target || takesText(target)) this.action.prepare();
        if (found.ready.done) watch.mark();
        return { ...method, done: found.ready.done, subject: description, report };
      }),
    );
  }

  /** Watches a document that the action is not aimed at, or goes on watching it with other probes. */
  private watch(params: WatchParams): void | Promise<void> {
    const tracker = this.tracker();
    const probes = this.probes(params);
    return this.primed(probes, () => {
      let watch = tracker.watch;
      if (watch?.terms.watch === params.watch) {
        watch.resume(probes, params.timeout_ms);
        return;
      }
      watch = new Watch(tracker, params, probes, null);
      this.submits = false;
      watch.begin();
      // The mark comes first, so that the first report says that the page has yet to be looked at.
      if (params.inherit && !params.stop_presses) watch.mark();
      const first = pass(watch.start.bind(watch));
      if (first) tracker.push(first);
      // In a single-page app, back and forward stay in this document. What its popstate handler draws is then the action's.
      if (!params.inherit && ACTIONS[params.action].navigates && params.action !== "reload")
        watch.scope.async = tracker.causes.traversing = true;
      if (params.stop_presses) watch.gate.expect(null, 0);
    });
  }

  /** Moves a point out of the frame behind `handle`, if nothing covers it there. */
  private through({ handle, at }: ThroughParams): Answer {
    const { page } = this.tracker();
    return pass((): Answer => {
      const frame = page.handles.node(handle);
      if (!frame) return { refusal: { reason: "not_found", hint: "Its frame has left the page." } };
      const local = outOfFrame(frame, at);
      const hit = hitAt(frame.ownerDocument, local);
      const found = hit === frame ? climb(frame, local, page.document) : null;
      if (found?.kind === "point") return { at: found.at };
      const before = frame.getBoundingClientRect().top;
      scrollTo(frame, page.document);
      if (hit && frame.getBoundingClientRect().top === before)
        return coveredBy(found?.kind === "covered" ? found.by : hit, frame);
      // A frame taller than the window can be centred and still hide the point.
      if (!hit) frame.ownerDocument.defaultView?.scrollBy({ top: outOfFrame(frame, at).y - 200, behavior: "instant" });
      return { again: "" };
    });
  }

  /** Navigates a tab that has no browser connection. Reports false if there is nowhere to go. */
  private navigate(params: NavigateParams): boolean {
    const { win, causes } = this.tracker();
    const watch = this.current(params);
    const { navigation } = win as unknown as { navigation?: { canGoBack: boolean; canGoForward: boolean } };
    // The Navigation API knows only this origin's entries, and any other would lose the tab.
    if (params.delta && navigation && !(params.delta < 0 ? navigation.canGoBack : navigation.canGoForward))
      return false;
    causes.enter(watch.scope.action);
    if (params.delta) win.history.go(params.delta);
    else if (params.url) win.location.assign(params.url);
    else win.location.reload();
    return true;
  }

  readonly methods: Handlers<StepMethod> = {
    arm: (params) => this.arm(params),
    watch: (params) => this.watch(params),
    through: (params) => this.through(params),
    act: (params) => this.acting(params).act(params),
    option: (params) => this.acting(params).option(params),
    filter: (params) => this.acting(params).filter(),
    tap: (params) =>
      this.acting(params)
        .tap()
        .then(() => ({})),
    escape: (params) =>
      this.acting(params)
        .escape()
        .then(() => ({})),
    navigate: (params) => this.navigate(params),
    shield: ({ ms }) => this.shield.raise(ms),
    strayed: (params) => ({ missed: !this.current(params).gate.keys?.heard }),
    mark: (params) => {
      const watch = this.current(params);
      if (watch.subject) this.action?.finish();
      else watch.mark();
      return { missed: watch.gate.missed, strayed: watch.gate.keys?.stopped };
    },
    // A script or a message has arrived: the reply comes once it has had time to run, and the page has reported.
    rest: (params) => {
      const watch = this.current(params);
      return new Promise<void>((resolve) =>
        this.tracker().clock.after(params.ms ?? MODULE_RUN_MS, () => resolve(watch.nextRest())),
      );
    },
    close: ({ watch }) => {
      const current = this.tracker().watch;
      if (current?.terms.watch !== watch) return;
      current.close();
      this.action?.abandon();
      this.action = null;
    },
  };
}

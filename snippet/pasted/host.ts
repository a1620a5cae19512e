// Joins a link to the agent of one window. That is this window, or with keep another
// one, whose documents come and go while this one stays.
import { type Agent, install } from "../agent/agent";
import type { Win } from "../agent/dom/tree";
import type { BadgeView } from "../badge/badge";
import type { BadgeState } from "../badge/state";
import type { Route } from "./channel";
import { SMALL_WINDOW } from "./connect";
import { Controls, sayFarewell } from "./controls";
import { Link, type LinkOwner, type LinkState } from "./link";
import { after, cancel, listen, now, openWindow, Pipe, post, stringify } from "./natives";
import { Presence } from "./presence";
import { mayEvaluate, runIn } from "./start";
import { forwardStrayErrors } from "./stray-errors";

/** After a document ends we look for the next at every task for this long, to be there before its scripts. */
const EAGER_MS = 100;
const LOOK_MS = 25;

const NO_AGENT = `{"error":{"reason":"tab_lost","hint":"the page is between documents; try again"}}`;

interface Visit {
  agent: Agent;
  presence: Presence;
  /** Each stops one listener. */
  stops: (() => void)[];
}

export class Host implements LinkOwner {
  readonly link: Link;
  private readonly controls: Controls;
  private visit: Visit | null = null;
  /** The last document that had an agent. */
  private visited: Document | null = null;
  private finished = false;
  private lookTimer = 0;
  /** In a pasted tab that drives a copy of itself, that tab's own badge. */
  private anchor: Presence | null = null;
  private wantsKeep = false;
  private stopWatchingSelf = () => {};
  /** Hears why the session ended, and whether the person knows: a tab that has left the site has no console of ours. */
  onEnd: (why: string, told: boolean) => void = () => {};

  constructor(
    private readonly route: Route,
    private target: Win,
    state?: LinkState,
  ) {
    this.link = new Link(route, this, state);
    this.controls = new Controls(route.port, (button) => this.link.press(button));
    if (this.kept) this.becomeKeeper();
  }

  private get kept(): boolean {
    return this.target !== window;
  }

  /** Has the session kept from its start, so that the server never meets a first, short-lived agent. */
  keepOnceConnected(): void {
    this.wantsKeep = true;
  }

  connected(): void {
    const wanted = this.wantsKeep;
    this.wantsKeep = false;
    if (wanted && this.keep()) return;
    if (this.visit) this.visit.agent.hello();
    else this.look();
    this.draw();
    if (wanted) this.askForClick();
  }

  interrupted(): void {
    this.draw();
  }

  heartbeat(): void {
    // A hidden window's timers may wait a minute, and a tab that is killed fires no pagehide.
    if (!this.visit) this.look();
    else if (this.target.closed || documentOf(this.target) !== this.visited) this.unloaded();
    this.visit?.presence.badge.mount();
  }

  told(badge: BadgeState): void {
    if (this.controls.update(badge)) this.draw();
  }

  call(method: string, params: unknown): string | Promise<string> {
    return this.visit?.agent.call(method, params) ?? NO_AGENT;
  }

  /** The server ended the session, or went away. Unlike with Detach, the person may not know. */
  lost(why: string): void {
    const docs = [this.visit?.presence, this.anchor].map((presence) => presence?.badge.doc);
    this.ended(why);
    for (const doc of docs) if (doc) sayFarewell(doc, why);
  }

  ended(why: string): void {
    if (this.finished) return;
    const presences = [this.visit?.presence, this.anchor];
    this.stop();
    this.link.close();
    for (const presence of presences) presence?.warn(`detached, as ${why}. To attach again, paste a fresh snippet.`);
    // The bridge window closes itself when the page ends the session. If the server ended it, it must be closed from here.
    const { bridge } = this.route;
    if (bridge) after(() => bridge.close(), EAGER_MS);
    this.onEnd(why, this.target.closed || documentOf(this.target) !== null);
  }

  private stop(): void {
    this.finished = true;
    cancel(this.lookTimer);
    this.stopWatchingSelf();
    this.leave();
    this.anchor?.remove();
  }

  /** Puts an agent into the target's document, once it has a new one. */
  private look(eagerUntil = 0): void {
    if (this.finished) return;
    cancel(this.lookTimer);
    const doc = this.target.closed ? null : documentOf(this.target);
    if (!doc) {
      const left = `the tab left ${window.origin}. Only the extension follows a tab to another site`;
      this.ended(this.target.closed ? "the tab was closed" : left);
    } else if (doc !== this.visited && !(this.anchor && doc.URL === "about:blank")) {
      this.enter(doc);
    } else if (now() < eagerUntil) {
      nextTask(() => this.visit || this.look(eagerUntil));
    } else {
      this.lookTimer = after(() => this.look(), LOOK_MS);
    }
  }

  private enter(doc: Document): void {
    const { target, link } = this;
    const presence = new Presence(target, (port, keep) => this.repaste(port, keep));
    const early = doc.readyState === "loading" && doc.scripts.length === 0;
    const installer = this.installer();
    const agent = installer(target, { push: (json) => link.push(json), early, pasted: true });
    const stops = this.kept && installer === install ? [forwardStrayErrors(target)] : [];
    stops.push(listen(target, "pagehide", (event) => event.isTrusted && this.unloaded()));
    this.visit = { agent, presence, stops };
    this.visited = doc;
    this.draw();
    agent.hello();
    presence.say(`attached${this.kept ? ", and kept across reloads" : ""}. The badge in the corner detaches this tab.`);
  }

  private installer(): typeof install {
    let installer = install;
    if (!this.kept || this.anchor) return installer;
    try {
      runIn(this.target, {
        role: "agent",
        take(local) {
          installer = local;
        },
      });
    } catch {
      // This document's policy is stricter than the first one's, so its agent runs from here.
    }
    return installer;
  }

  private unloaded(): void {
    if (!this.kept) {
      this.ended("the page was left. With keep, a tab stays attached across reloads");
      return;
    }
    this.leave();
    this.link.gone();
    nextTask(() => this.visit || this.look(now() + EAGER_MS));
  }

  private leave(): void {
    const { visit } = this;
    this.visit = null;
    try {
      for (const stop of visit?.stops ?? []) stop();
      visit?.agent.detach();
      visit?.presence.remove();
    } catch {
      // The window has closed or shows another site, and has taken all of this with it.
    }
  }

  private repaste(port: number, keep: boolean): boolean {
    if (port !== this.route.port || !this.link.connected) {
      this.ended("a new snippet takes its place");
      return false;
    }
    if (!keep || this.kept) (this.visit?.presence ?? this.anchor)?.say("this tab is attached already.");
    else if (!this.keep()) this.askForClick();
    return true;
  }

  private askForClick(): void {
    this.visit?.presence.warn("keep needs a second window, which the browser blocked. Click Keep on the badge.");
  }

  /**
   * Opens the window that outlives this document, and reports whether the browser allowed it.
   * Our code dies with the document that it came from, so a keeper has to evaluate its own
   * copy. Where a policy forbids that, this tab stays put and drives a second one.
   */
  private keep(): boolean {
    const evaluates = mayEvaluate();
    const other = evaluates ? openWindow("", "", SMALL_WINDOW) : openWindow(location.href);
    if (!other) return false;
    if (this.visit) {
      this.leave();
      this.link.gone();
    }
    if (evaluates) {
      this.stop();
      try {
        runIn(other, { role: "keeper", ...this.route, state: stringify(this.link.handOver()) });
      } catch (error) {
        other.close();
        console.warn(
          `tabproof: detached, as the keeper window did not start (${error}). Paste a snippet without keep.`,
        );
      }
      return true;
    }
    this.target = other as Win;
    this.anchor = new Presence(window, (port, keep) => this.repaste(port, keep));
    this.anchor.say(
      "this site's policy rules out a keeper window, so the agent works in a copy of this tab. Leave this one as it is.",
    );
    this.becomeKeeper();
    this.draw();
    this.look();
    return true;
  }

  private becomeKeeper(): void {
    this.link.kept();
    this.stopWatchingSelf = listen(window, "pagehide", () => this.ended("the window that kept it attached has gone"));
  }

  private draw(): void {
    const live = this.link.connected;
    const detach = { label: "Detach", title: "Stop the agent from using this tab", run: () => this.ended("you asked") };
    const keep = { label: "Keep", title: "Stay attached across reloads", run: () => this.keep() || this.askForClick() };
    const view = (win: Window, text: string, buttons: BadgeView["buttons"]): BadgeView => ({
      ...this.controls.view(win, text, buttons),
      ...(!live && { text: "tabproof: reconnecting…", live }),
    });
    const { kept, target } = this;
    this.visit?.presence.badge.show(kept ? view(target, "kept", [detach]) : view(target, "attached", [keep, detach]));
    this.anchor?.badge.show(view(window, "leave this tab open for its copy", [detach]));
  }
}

/** Null when the window shows another origin. */
function documentOf(win: Window): Document | null {
  try {
    return win.document;
  } catch {
    return null;
  }
}

/** Unlike a timer, this is prompt in a hidden window. */
function nextTask(run: () => void): void {
  const { port1, port2 } = new Pipe();
  listen(port1, "message", () => {
    port1.close();
    run();
  });
  port1.start();
  post(port2, null);
}

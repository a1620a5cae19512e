// The tabs that are driven, and who drives each. Nothing here reaches a tab that is not in this list.
import type { Link } from "./servers";

export interface Driven {
  tabId: number;
  link: Link;
  targetId: string;
  /** The name that the server knows the tab's session by. Its frames' sessions keep Chrome's names. */
  sessionId: string;
  /** The sessions of its frames and workers, each with the id of its target if that is a service worker. */
  frames: Map<string, string | undefined>;
  /** The tab is the person's own, as opposed to one that tabproof opened. */
  shared: boolean;
  /** When the server last sent it input. */
  lastInput: number;
  /** The server is refusing the tab's writes. */
  refusing?: boolean;
}

interface Origin {
  shared?: boolean;
  opener?: Driven;
  url?: string;
}

/** What outlives the worker, though not the browser. */
interface Saved {
  shares?: [number, number][];
  attached?: number[];
  stopped?: boolean;
}

export class Stopped extends Error {
  override message = "The person has stopped all agents in this browser.";
}

const ignore = () => {};

export async function targetOf(tabId: number): Promise<chrome.debugger.TargetInfo | undefined> {
  return (await chrome.debugger.getTargets()).find((target) => target.tabId === tabId && target.type === "page");
}

export class Tabs {
  readonly driven = new Map<number, Driven>();
  /** The tabs that the person shares, with the port of the server that had each last. */
  readonly shares = new Map<number, number>();
  /** No tab is driven, by any server, until the person resumes. No command of a server's can change it. */
  stopped = false;
  private readonly gone = new WeakSet<Link>();
  /** Attaching and detaching take turns, so that a tab never has two owners. */
  private turn: Promise<unknown> = this.restore();

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.turn.then(work);
    this.turn = result.catch(ignore).then(() => this.save());
    return result;
  }

  private async restore(): Promise<void> {
    const saved: Saved = await chrome.storage.session.get(["shares", "attached", "stopped"]);
    this.stopped ||= saved.stopped ?? false;
    for (const [tabId, port] of saved.shares ?? []) this.shares.set(tabId, port);
    for (const tabId of saved.attached ?? []) {
      await chrome.debugger.detach({ tabId }).catch(ignore);
      this.showBadge(tabId);
    }
  }

  private save(): void {
    const saved: Saved = { shares: [...this.shares], attached: [...this.driven.keys()], stopped: this.stopped };
    chrome.storage.session.set(saved).catch(ignore);
  }

  /** Resolves once the list reflects all that was asked so far. */
  async settled(): Promise<void> {
    await this.turn;
  }

  find(link: Link, matches: (tab: Driven) => boolean): Driven | undefined {
    return [...this.driven.values()].find((tab) => tab.link === link && matches(tab));
  }

  attach(tabId: number, link: Link, origin: Origin): Promise<Driven> {
    return this.inTurn(() => this.attachNow(tabId, link, origin));
  }

  private async attachNow(tabId: number, link: Link, { shared = false, opener, url }: Origin): Promise<Driven> {
    if (this.driven.has(tabId)) throw new Error("A tabproof already has this tab.");
    const target = await targetOf(tabId);
    if (!target) throw new Error("The tab has closed.");
    if (this.stopped) throw new Stopped();
    if (this.gone.has(link)) throw new Error("That tabproof has ended.");
    await chrome.debugger.attach({ tabId }, "1.3");
    const sessionId = crypto.randomUUID();
    const tab: Driven = { tabId, link, targetId: target.id, sessionId, frames: new Map(), shared, lastInput: 0 };
    this.driven.set(tabId, tab);
    if (shared) this.shares.set(tabId, link.port);
    this.showBadge(tabId);
    const targetInfo = { targetId: target.id, type: "page", url: url ?? target.url, openerId: opener?.targetId };
    link.send({ method: "Target.attachedToTarget", params: { sessionId, targetInfo, shared } });
    return tab;
  }

  /** Stops driving and sharing a tab, and leaves it open. */
  release(tabId: number): Promise<void> {
    return this.inTurn(async () => {
      this.shares.delete(tabId);
      await this.detachNow(tabId);
    });
  }

  /** Takes every tab back, and tells these servers why, before they can find that their tabs have gone. */
  stop(links: Iterable<Link>): Promise<void> {
    this.stopped = true;
    for (const link of links) link.send({ method: "Tabproof.stopped", params: {} });
    return this.inTurn(async () => {
      const tabIds = new Set([...this.driven.keys(), ...this.shares.keys()]);
      this.shares.clear();
      for (const tabId of tabIds) await this.detachNow(tabId);
      this.showStop();
    });
  }

  /** Lets the servers work again. The tabs that were taken back stay the person's. */
  resume(links: Iterable<Link>): Promise<void> {
    return this.inTurn(async () => {
      if (!this.stopped) return;
      this.stopped = false;
      for (const link of links) link.send({ method: "Tabproof.resumed", params: {} });
      this.showStop();
    });
  }

  /** Lets go of the tabs of a server that has gone. Those that are shared wait for the next. */
  disconnect(link: Link): Promise<void> {
    this.gone.add(link);
    return this.inTurn(async () => {
      for (const tab of [...this.driven.values()]) if (tab.link === link) await this.detachNow(tab.tabId);
    });
  }

  /** Gives a new server the shared tabs that were its own, or whose server no longer runs. */
  offer(link: Link, isRunning: (port: number) => boolean): Promise<void> {
    return this.inTurn(async () => {
      for (const [tabId, port] of [...this.shares]) {
        if (this.driven.has(tabId) || (port !== link.port && isRunning(port))) continue;
        await this.attachNow(tabId, link, { shared: true }).catch(() => {
          if (!this.gone.has(link)) this.shares.delete(tabId);
          this.showBadge(tabId);
        });
      }
    });
  }

  private async detachNow(tabId: number): Promise<void> {
    const tab = this.driven.get(tabId);
    this.driven.delete(tabId);
    this.showBadge(tabId);
    if (!tab) return;
    tab.link.send({ method: "Target.detachedFromTarget", params: { sessionId: tab.sessionId } });
    // A page that has been refused may try again, and nothing would stop it now. So it is loaded afresh, with a GET.
    const url = tab.refusing && (await targetOf(tabId))?.url.split("#")[0];
    if (url) await chrome.tabs.update(tabId, { url }).catch(ignore);
    await chrome.debugger.detach({ tabId }).catch(ignore);
  }

  private showStop(): void {
    chrome.action.setBadgeText({ text: this.stopped ? "stop" : "" }).catch(ignore);
    chrome.action.setBadgeBackgroundColor({ color: "#6b7280" }).catch(ignore);
  }

  showBadge(tabId: number): void {
    const driven = this.driven.has(tabId);
    // With no text of its own, a tab shows that of showStop.
    const text = driven ? "on" : this.shares.has(tabId) ? "…" : undefined;
    chrome.action.setBadgeText({ tabId, text }).catch(ignore);
    chrome.action.setBadgeBackgroundColor({ tabId, color: driven ? "#15703c" : "#6b7280" }).catch(ignore);
  }
}

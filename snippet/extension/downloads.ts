// Reports the downloads of driven tabs in the Browser domain's terms. A tab's
// session tells of its downloads but not where they are saved, and
// chrome.downloads knows the place but not the tab: the URL joins the two.
import type { Driven } from "./tabs";

/** How long after a tab opens at a URL a download of that URL is taken for its own. */
const popupMs = 30_000;

interface Begun {
  guid: string;
  url: string;
}

interface Progress {
  guid: string;
  state: "inProgress" | "completed" | "canceled";
}

export class Downloads {
  /** The URLs of the downloads that a session has told of, by guid. */
  private readonly urls = new Map<string, string>();
  /** The openers of new tabs, by URL. A tab that turns into a download may close before we attach. */
  private readonly openers = new Map<string, Driven>();
  private readonly unattached = new Map<number, Driven>();

  expect(url: string, opener: Driven): void {
    this.openers.set(url, opener);
    setTimeout(() => this.openers.delete(url), popupMs);
  }

  /** Takes a session's event if it is about a download. */
  take(tab: Driven, method: string, params: object | undefined): boolean {
    if (method === "Page.downloadWillBegin") this.begun(tab, params as Begun);
    else if (method === "Page.downloadProgress") void this.progressed(tab, params as Progress);
    else return false;
    return true;
  }

  private begun(tab: Driven, params: Begun): void {
    if (this.openers.has(params.url)) return;
    this.urls.set(params.guid, params.url);
    tab.link.send({ method: "Browser.downloadWillBegin", params });
  }

  private async progressed(tab: Driven, { guid, state }: Progress): Promise<void> {
    const finalUrl = this.urls.get(guid);
    if (finalUrl === undefined || state === "inProgress") return;
    this.urls.delete(guid);
    const [item] = await chrome.downloads.search({ finalUrl, orderBy: ["-startTime"], limit: 1 }).catch(() => []);
    tab.link.send({ method: "Browser.downloadProgress", params: { guid, state, filePath: item?.filename } });
  }

  /** Follows the downloads of the tabs that were expected. The rest are the person's. */
  async changed(id: number): Promise<void> {
    if (this.openers.size === 0 && !this.unattached.has(id)) return;
    const [item] = await chrome.downloads.search({ id });
    if (!item?.filename) return;
    const guid = String(id);
    const opener = this.openers.get(item.url);
    if (opener && !this.unattached.has(id)) {
      this.openers.delete(item.url);
      this.unattached.set(id, opener);
      const suggestedFilename = item.filename.split(/[/\\]/).pop();
      const params = { guid, frameId: opener.targetId, url: item.finalUrl, suggestedFilename };
      opener.link.send({ method: "Browser.downloadWillBegin", params });
    }
    if (item.state === "in_progress") return;
    const params = { guid, state: item.state === "complete" ? "completed" : "canceled", filePath: item.filename };
    this.unattached.get(id)?.link.send({ method: "Browser.downloadProgress", params });
    this.unattached.delete(id);
  }
}

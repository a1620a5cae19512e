// The copy of a page inside a pasted tab, which can open no other tab: a hidden frame or, if the
// page refuses to be framed, its HTML with no script run.

import type { Win } from "../dom/tree";
import { exclude } from "../dom/visible";
import type { CopyOpenParams, CopyFacts as Facts, CopyLookParams as Look } from "../wire.gen";
import { standAlone } from "./confine";
import { Copy, readDocument } from "./copy";
import { itemsOf } from "./storage";

/** A frame that the server never closes, as when its connection drops, goes after this long. */
const LEASE_MS = 15_000;
/** With display:none nothing in the frame would have a size, and so nothing would count as visible. */
const OUT_OF_SIGHT =
  "position:fixed;inset:0;width:100vw;height:100vh;border:0;opacity:0;pointer-events:none;z-index:-1";
/** What would act, or show, only because the page's scripts do not run. */
const NOT_PARSED = "script,noscript,iframe,frame,object,embed,audio,video,meta[http-equiv]";

export class FramedCopy {
  private readonly host: HTMLElement;
  private readonly closing: AbortController;
  /** The window of a frame of ours, which holds the page's. */
  private outer!: Win;
  private read: (look: Look) => Facts = () => ({});

  constructor(
    private readonly win: Win,
    { url, unrendered }: CopyOpenParams,
    private readonly onClose: () => void,
  ) {
    const { document } = win;
    this.closing = new win.AbortController();
    this.host = document.createElement("tabproof-copy");
    exclude(this.host);
    this.host.style.cssText = "display:contents!important";
    // A closed shadow root keeps the frame out of window.frames, and inert keeps <input autofocus> from taking the focus.
    this.host.inert = true;
    const frame = this.frame(document, "", () => {
      this.outer = frame.contentWindow as Win;
      standAlone(this.outer);
      this.outer.setTimeout(() => this.close(), LEASE_MS);
      // The policy stops a redirect to another origin before it is followed.
      const policy = this.outer.document.createElement("meta");
      Object.assign(policy, { httpEquiv: "Content-Security-Policy", content: `frame-src ${win.origin}` });
      this.outer.document.head.append(policy);
      if (unrendered) void this.parse(url);
      else this.render(url, true);
    });
    this.host.attachShadow({ mode: "closed" }).append(frame);
    document.documentElement.append(this.host);
  }

  look(look: Look): Facts {
    return this.host.isConnected ? this.read(look) : { problem: "the tab's page removed it" };
  }

  close(): void {
    this.closing.abort();
    this.host.remove();
    this.onClose();
  }

  private fail(problem: string): void {
    this.read = () => ({ problem });
  }

  private frame(document: Document, sandbox: string, loaded: () => void): HTMLIFrameElement {
    const frame = document.createElement("iframe");
    frame.style.cssText = OUT_OF_SIGHT;
    if (sandbox) frame.setAttribute("sandbox", sandbox);
    frame.addEventListener("load", loaded, { once: true });
    return frame;
  }

  private render(url: string, mayRetry: boolean): void {
    // The sandbox stops forms, dialogs, downloads, new tabs, and `top.location = location`.
    const frame = this.frame(this.outer.document, "allow-scripts allow-same-origin", () => {
      if (frame.contentDocument) return;
      // X-Frame-Options, frame-ancestors, a redirect to another origin and a network error all look like this.
      frame.remove();
      this.read = () => ({});
      void this.parse(url);
    });
    frame.src = url;
    this.outer.document.body.append(frame);
    const inner = frame.contentWindow as Win;
    const copy = new Copy(inner, true, itemsOf(this.win, "sessionStorage"));
    const { EventTarget } = inner;
    standAlone(inner);
    copy.confine(inner);
    const mute = (event: MessageEvent): void => void (event.source === inner && event.stopImmediatePropagation());
    this.win.addEventListener("message", mute, { capture: true, signal: this.closing.signal });
    this.read = (look) => {
      if (!frame.contentDocument) return {};
      if (inner.EventTarget !== EventTarget) {
        frame.remove();
        return { problem: "it went on to another page" };
      }
      if (!mayRetry || !cameFromCache(inner)) return copy.look(look);
      frame.remove();
      this.read = () => ({});
      this.refresh(url);
      return {};
    };
  }

  /** Renews the browser's cached page, which a fetch cannot: frames have a cache of their own. No script runs meanwhile. */
  private refresh(url: string): void {
    const frame = this.frame(this.outer.document, "allow-same-origin", () => {
      const renewed = (): void => {
        frame.remove();
        this.render(url, false);
      };
      frame.addEventListener("load", renewed, { once: true });
      if (frame.contentDocument) frame.contentDocument.location.reload();
      else renewed();
    });
    frame.src = url;
    this.outer.document.body.append(frame);
  }

  private async parse(url: string): Promise<void> {
    const { signal } = this.closing;
    const headers = { Accept: "text/html,application/xhtml+xml,*/*;q=0.8" };
    const response = await this.outer
      .fetch(url, { cache: "no-store", mode: "same-origin", headers, signal })
      .catch(() => {
        this.fail("it could not be loaded, or led to another origin");
      });
    if (!response) return;
    try {
      const parsed = await documentOf(this.outer, response);
      // Without allow-scripts nothing runs, while style sheets still say what is hidden.
      const frame = this.frame(this.outer.document, "allow-same-origin", () => this.show(frame, parsed, response, url));
      this.outer.document.body.append(frame);
    } catch (error) {
      this.fail(`it refuses to be framed, and could not be parsed: ${(error as Error).message}`);
    }
  }

  private show(frame: HTMLIFrameElement, parsed: Document, { url, status, redirected }: Response, asked: string): void {
    const document = frame.contentDocument as Document;
    standAlone(frame.contentWindow as Win);
    for (const element of parsed.querySelectorAll(NOT_PARSED)) element.remove();
    const base = parsed.querySelector("base") ?? parsed.createElement("base");
    base.setAttribute("href", new URL(base.getAttribute("href") ?? "", url).href);
    parsed.head.prepend(base);
    let loading = 0;
    for (const sheet of parsed.querySelectorAll("link[rel=stylesheet][href]:not([disabled])")) {
      loading++;
      for (const type of ["load", "error"]) sheet.addEventListener(type, () => loading--);
    }
    document.documentElement.replaceWith(document.adoptNode(parsed.documentElement));
    const shownAt = Date.now();
    this.read = (look) => ({
      ...readDocument(document, url, look),
      url: redirected ? url : asked,
      status,
      unrendered: true,
      // With no script to end it, a spinner stays for good.
      waiting: false,
      busy: loading > 0,
      age_ms: Date.now() - shownAt,
    });
  }
}

/** With Cache-Control: max-age=60, a frame would show the page as it was before the write. */
function cameFromCache(win: Win): boolean {
  const [entry] = win.performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  return (
    !!entry &&
    win.document.URL !== "about:blank" &&
    entry.responseEnd > 0 &&
    entry.transferSize === 0 &&
    !entry.workerStart
  );
}

async function documentOf(win: Win, response: Response): Promise<Document> {
  const type = response.headers.get("content-type") ?? "text/html";
  if (
    !/html|xml|json|text\/plain/.test(type) ||
    /^\s*attachment/i.test(response.headers.get("content-disposition") ?? "")
  )
    throw new Error("it is a download");
  const text = new TextDecoder(/charset="?([\w-]+)/i.exec(type)?.[1]).decode(await response.arrayBuffer());
  if (type.includes("html")) return new win.DOMParser().parseFromString(trusted(win, text), "text/html");
  const document = win.document.implementation.createHTMLDocument();
  document.body.appendChild(document.createElement("pre")).textContent = text;
  return document;
}

interface TrustedTypes {
  createPolicy(name: string, rules: { createHTML(html: string): string }): { createHTML(html: string): string };
}

/** Under `require-trusted-types-for 'script'`, DOMParser takes no plain string. */
function trusted(win: Win, html: string): string {
  try {
    const { trustedTypes } = win as unknown as { trustedTypes: TrustedTypes };
    return trustedTypes.createPolicy("tabproof", { createHTML: (same) => same }).createHTML(html);
  } catch {
    return html;
  }
}

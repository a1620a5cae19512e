// Runs a server's CDP commands, in its own tabs only.
import { messageOf } from "./messages";
import type { Command, Link } from "./servers";
import { type Driven, Stopped, type Tabs } from "./tabs";

/** All that the package cdp sends to a tab. Much of the rest of the protocol reaches beyond the tab. */
const allowed = new Set([
  "DOM.describeNode",
  "DOM.setFileInputFiles",
  "Emulation.clearDeviceMetricsOverride",
  "Emulation.clearGeolocationOverride",
  "Emulation.setDeviceMetricsOverride",
  "Emulation.setEmulatedMedia",
  "Emulation.setFocusEmulationEnabled",
  "Emulation.setGeolocationOverride",
  "Emulation.setLocaleOverride",
  "Emulation.setTimezoneOverride",
  "Emulation.setTouchEmulationEnabled",
  "Emulation.setUserAgentOverride",
  "Fetch.continueRequest",
  "Fetch.disable",
  "Fetch.enable",
  "Fetch.failRequest",
  "Fetch.fulfillRequest",
  "IO.close",
  "IO.read",
  "Input.cancelDragging",
  "Input.dispatchDragEvent",
  "Input.dispatchKeyEvent",
  "Input.dispatchMouseEvent",
  "Input.insertText",
  "Input.setInterceptDrags",
  "Inspector.enable",
  "Network.emulateNetworkConditions",
  "Network.enable",
  "Network.getCookies",
  "Network.getRequestPostData",
  "Network.getResponseBody",
  "Network.setBypassServiceWorker",
  "Page.addScriptToEvaluateOnNewDocument",
  "Page.bringToFront",
  "Page.captureScreenshot",
  "Page.createIsolatedWorld",
  "Page.enable",
  "Page.getLayoutMetrics",
  "Page.getNavigationHistory",
  "Page.handleJavaScriptDialog",
  "Page.navigate",
  "Page.navigateToHistoryEntry",
  "Page.printToPDF",
  "Page.reload",
  "Page.removeScriptToEvaluateOnNewDocument",
  "Page.setInterceptFileChooserDialog",
  "Page.setPrerenderingAllowed",
  "Page.startScreencast",
  "Runtime.addBinding",
  "Runtime.enable",
  "Runtime.evaluate",
  "Runtime.releaseObject",
  "Runtime.runIfWaitingForDebugger",
  "Target.detachFromTarget",
  "Target.setAutoAttach",
]);

/** Events that the server never reads, and that a page can make by the thousand. */
const unread = /^Runtime\.(console|exception)|^Network\.(?!(requestWillBeSent\w*|responseReceived\w*|loading\w+)$)/;

/** cdp/remote.go knows the stop by this code. */
const stoppedCode = -32001;

export function run(tabs: Tabs, link: Link, command: Command): void {
  const { id } = command;
  const outcome = command.sessionId ? inTab(tabs, link, command) : inBrowser(tabs, link, command);
  outcome.then(
    (result) => link.send({ id, result: result ?? {} }),
    (error) => link.send({ id, error: protocolError(error) }),
  );
}

/** chrome.debugger puts a protocol error's JSON in the message of its own. */
function protocolError(error: unknown): { code: number; message: string } {
  const message = messageOf(error);
  if (error instanceof Stopped) return { code: stoppedCode, message };
  try {
    return { code: -32000, message: String(JSON.parse(message).message) };
  } catch {
    return { code: -32000, message };
  }
}

// It sends before its first await, which keeps pipelined commands in order.
async function inTab(tabs: Tabs, link: Link, { sessionId = "", method, params }: Command): Promise<unknown> {
  const tab = tabs.find(link, (tab) => tab.sessionId === sessionId || tab.frames.has(sessionId));
  if (!tab) throw new Error("the tab is not shared with this tabproof");
  if (method === "Tabproof.setRefusing") {
    tab.refusing = params?.refusing === true;
    return { workers: await hasWorkers(tab.tabId) };
  }
  if (!allowed.has(method)) throw new Error(`the extension does not run ${method}`);
  if (method === "Page.navigate" && !/^https?:\/\/|^about:blank$/i.test(String(params?.url))) {
    throw new Error("only http and https pages can be opened");
  }
  if (method.startsWith("Input.")) tab.lastInput = Date.now();
  const { tabId } = tab;
  return chrome.debugger.sendCommand(sessionId === tab.sessionId ? { tabId } : { tabId, sessionId }, method, params);
}

/** Plays the browser's own session, which chrome.debugger does not offer. */
async function inBrowser(tabs: Tabs, link: Link, { method, params }: Command): Promise<unknown> {
  if (method === "Target.createTarget") return { targetId: (await open(tabs, link)).targetId };
  if (method === "Target.closeTarget") {
    const closing = closeWorker(tabs, link, params?.targetId);
    if (closing) return closing;
  }
  const tab = tabs.find(link, (tab) => tab.targetId === params?.targetId || tab.sessionId === params?.sessionId);
  if (!tab) throw new Error("the tab is not shared with this tabproof");
  switch (method) {
    case "Target.detachFromTarget":
      return tabs.release(tab.tabId);
    case "Target.closeTarget":
      // chrome.tabs.remove would let the page ask whether to leave, and wait for the answer.
      return chrome.debugger
        .sendCommand({ tabId: tab.tabId }, method, { targetId: tab.targetId })
        .catch(() => chrome.tabs.remove(tab.tabId))
        .catch(() => tabs.release(tab.tabId));
    case "Target.activateTarget": {
      const shown = await chrome.tabs.update(tab.tabId, { active: true });
      if (shown) await chrome.windows.update(shown.windowId, { focused: true });
      return {};
    }
    default:
      throw new Error(`the extension does not run ${method}`);
  }
}

/** Whether a shared worker or a service worker runs for one of the tab's origins. The list does not tell the two apart. */
async function hasWorkers(tabId: number): Promise<boolean> {
  const [frames, targets] = await Promise.all([
    chrome.webNavigation.getAllFrames({ tabId }),
    chrome.debugger.getTargets(),
  ]);
  const originOf = ({ url }: { url: string }): string => (URL.canParse(url) ? new URL(url).origin : "");
  const [origins, addresses] = [frames?.map(originOf), frames?.map(({ url }) => url)];
  return targets.some(
    (target) => target.type !== "page" && !addresses?.includes(target.url) && origins?.includes(originOf(target)),
  );
}

/** Closes a target if it is the service worker of one of the server's tabs. */
function closeWorker(tabs: Tabs, link: Link, targetId: unknown): Promise<unknown> | undefined {
  for (const tab of tabs.driven.values()) {
    const sessionId = [...tab.frames].find(([, worker]) => worker !== undefined && worker === targetId)?.[0];
    if (tab.link === link && sessionId) {
      return chrome.debugger.sendCommand({ tabId: tab.tabId, sessionId }, "Target.closeTarget", { targetId });
    }
  }
  return undefined;
}

async function open(tabs: Tabs, link: Link): Promise<Driven> {
  await tabs.settled();
  if (tabs.stopped) throw new Stopped();
  const url = "about:blank";
  const created = await chrome.tabs
    .create({ url, active: false })
    .catch(async () => (await chrome.windows.create({ url, focused: false }))?.tabs?.[0]);
  const tabId = created?.id;
  if (tabId === undefined) throw new Error("the browser opened no tab");
  try {
    await loaded(tabId);
    return await tabs.attach(tabId, link, {});
  } catch (error) {
    await chrome.tabs.remove(tabId);
    throw error;
  }
}

/** Waits for the blank page, whose commit the server would take for that of its own first navigation. */
function loaded(tabId: number): Promise<void> {
  return new Promise((resolve, reject) => {
    const look = () =>
      chrome.tabs.get(tabId).then((tab) => (tab.status === "complete" ? resolve() : setTimeout(look, 5)), reject);
    void look();
  });
}

interface Attachment {
  sessionId?: string;
  targetInfo?: { type: string; targetId: string };
}

export function forward(tab: Driven, frame: string | undefined, method: string, params: object | undefined): void {
  if (unread.test(method)) return;
  const { sessionId: child, targetInfo } = (params ?? {}) as Attachment;
  if (child && method === "Target.attachedToTarget") {
    tab.frames.set(child, targetInfo?.type === "service_worker" ? targetInfo.targetId : undefined);
  }
  if (child && method === "Target.detachedFromTarget") tab.frames.delete(child);
  tab.link.send({ sessionId: frame ?? tab.sessionId, method, params });
}

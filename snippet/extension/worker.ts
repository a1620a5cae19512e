// The extension's service worker: it joins servers, tabs and the popup.
import { forward, run } from "./commands";
import { Downloads } from "./downloads";
import { messageOf, type Request, type Status } from "./messages";
import { Servers } from "./servers";
import { Tabs, targetOf } from "./tabs";

const lookEveryMs = 1_000;
/** Chrome ends a worker that has called none of its APIs for 30 seconds. */
const stayAwakeMs = 20_000;
/** A tab that a shared page opens this soon after our input is tabproof's doing; a later one is the person's. */
const causedWithinMs = 10_000;

const tabs = new Tabs();
const downloads = new Downloads();
const servers: Servers = new Servers({
  connected: (link) => void tabs.offer(link, (port) => servers.isRunning(port)),
  command: (link, command) => run(tabs, link, command),
  disconnected: (link) => void tabs.disconnect(link),
});

chrome.debugger.onEvent.addListener((source, method, params) => {
  const tab = tabs.driven.get(source.tabId ?? -1);
  if (tab && !downloads.take(tab, method, params)) forward(tab, source.sessionId, method, params);
});
chrome.debugger.onDetach.addListener(({ tabId }, reason) => {
  // Cancel on the debugging bar. Otherwise the tab closed, or went to a page that cannot be debugged.
  if (reason === "canceled_by_user") void tabs.stop([...tabs.driven.values()].map((tab) => tab.link));
  else void tabs.release(tabId ?? -1);
});
chrome.tabs.onRemoved.addListener((tabId) => {
  if (tabs.shares.has(tabId)) void tabs.release(tabId);
});
chrome.downloads.onChanged.addListener(({ id }) => void downloads.changed(id));

// chrome.tabs would also name an opener for a tab that the person makes with Ctrl+T.
chrome.webNavigation.onCreatedNavigationTarget.addListener(({ sourceTabId, tabId, url }) => {
  const opener = tabs.driven.get(sourceTabId);
  if (!opener || (opener.shared && Date.now() - opener.lastInput > causedWithinMs)) return;
  downloads.expect(url, opener);
  tabs.attach(tabId, opener.link, { opener, url }).catch(() => {
    // It has closed already, or shows a page that cannot be debugged.
  });
});
chrome.webNavigation.onCommitted.addListener(({ tabId, frameId }) => {
  // A navigation clears a tab's badge.
  if (frameId === 0 && (tabs.driven.has(tabId) || tabs.shares.has(tabId))) tabs.showBadge(tabId);
});

async function obstacleTo(tabId: number): Promise<string | undefined> {
  const address = (await targetOf(tabId))?.url ?? "";
  if (!/^https?:/.test(address)) return "Only http and https pages can be shared.";
  const { hostname, port } = new URL(address);
  const loopback = /(^|\.)localhost\.?$|^127\.|^\[::1\]$|^0\.0\.0\.0$/.test(hostname);
  return loopback && servers.links.has(Number(port)) ? "tabproof's own pages cannot be shared." : undefined;
}

async function share(tabId: number, port: number): Promise<string | undefined> {
  const obstacle = await obstacleTo(tabId);
  const link = servers.links.get(port);
  if (obstacle || !link) return obstacle ?? "That tabproof has ended.";
  await tabs.resume(servers.links.values());
  return tabs.attach(tabId, link, { shared: true }).then(
    () => undefined,
    (error) => `The browser does not let this page be debugged: ${messageOf(error)}`,
  );
}

async function answer(request: Request): Promise<Status> {
  const { tabId } = request;
  const failure = request.type === "share" ? await share(tabId, request.port) : undefined;
  if (request.type === "unshare") void tabs.release(tabId);
  if (request.type === "stop") void tabs.stop(servers.links.values());
  if (request.type === "resume") void tabs.resume(servers.links.values());
  await tabs.settled();
  const driven = tabs.driven.get(tabId);
  const status: Status = {
    servers: [...servers.links.values()].map(({ port, name }) => ({ port, name })),
    problems: [...servers.problems.values()],
    tab: tabs.shares.has(tabId) ? "waiting" : "free",
    stopped: tabs.stopped,
  };
  if (driven) {
    const { port, name } = driven.link;
    return { ...status, tab: driven.shared ? "shared" : "opened", owner: { port, name } };
  }
  return { ...status, obstacle: failure ?? (await obstacleTo(tabId)) };
}

chrome.runtime.onMessage.addListener((request: Request, _sender, respond) => {
  void answer(request).then(respond);
  return true;
});

// These start the worker with the browser, and again if it is ended all the same.
chrome.runtime.onStartup.addListener(() => void servers.look());
chrome.alarms.onAlarm.addListener(() => void servers.look());
void chrome.alarms.create("wake", { periodInMinutes: 0.5 });

setInterval(() => void chrome.runtime.getPlatformInfo(), stayAwakeMs);
setInterval(() => void servers.look(), lookEveryMs);
void servers.look();

// The toolbar popup: the state of the connection, and sharing of the current tab.
import { messageOf, type Request, type Server, type Status } from "./messages";

const refreshMs = 500;

let shown = "";
/** Why the last click failed. It stays until the next. */
let failure: string | undefined;

const label = (server: Server) => `${server.name} (port ${server.port})`;

function part(id: string): HTMLElement {
  return document.getElementById(id) as HTMLElement;
}

function describe(status: Status): string {
  const owner = status.owner ? label(status.owner) : "";
  if (status.stopped) return "You stopped the agent, and took back every tab. It stays stopped until you resume.";
  switch (status.tab) {
    case "shared":
      return `This tab is shared with ${owner}, which can read it and act in it as you.`;
    case "opened":
      return `This tab was opened by ${owner}, which can read it and act in it as you.`;
    case "waiting":
      return "This tab is shared, and its tabproof has ended. The next one to start will get it.";
    case "free":
      if (status.servers.length === 0) return "Start your agent, or run “tabproof serve”. This connects by itself.";
      return status.obstacle ?? "This tab is not shared. Sharing lets your agent read it and act in it as you.";
  }
}

function button(text: string, request: Request): HTMLElement {
  const element = Object.assign(document.createElement("button"), { textContent: text, className: request.type });
  // The second half of a double click on Stop would land on the button that takes its place.
  element.onclick = ({ detail }) => void (detail < 2 && ask(request));
  return element;
}

function actions(status: Status, tabId: number): HTMLElement[] {
  const unshare = button("Take this tab back", { type: "unshare", tabId });
  const stop = button("Stop the agent", { type: "stop", tabId });
  if (status.owner) return [stop, unshare];
  const share = status.stopped ? "Resume and share" : "Share";
  const shares = (status.obstacle ? [] : status.servers).map((server, _, all) =>
    button(all.length > 1 ? `${share} with ${label(server)}` : `${share} this tab`, {
      type: "share",
      tabId,
      port: server.port,
    }),
  );
  if (status.stopped) return [button("Resume", { type: "resume", tabId }), ...shares];
  return [...shares, ...(status.tab === "waiting" ? [unshare] : []), ...(status.servers.length ? [stop] : [])];
}

function render(status: Status, tabId: number): void {
  // Redrawing what has not changed would take the button from under a click.
  const state = JSON.stringify([status, tabId, failure]);
  if (state === shown) return;
  shown = state;
  const count = status.servers.length;
  part("connection").textContent = count > 1 ? `Connected to ${count} servers` : count ? "Connected" : "Not connected";
  part("connection").className = count ? "on" : "";
  part("tab").textContent = describe(status);
  part("actions").replaceChildren(...actions(status, tabId));
  const problems = failure ? [failure, ...status.problems] : status.problems;
  part("problems").replaceChildren(
    ...problems.map((textContent) => Object.assign(document.createElement("p"), { textContent })),
  );
}

async function ask(request: Request): Promise<void> {
  try {
    const status: Status = await chrome.runtime.sendMessage(request);
    if (request.type !== "status") failure = request.type === "share" ? status.obstacle : undefined;
    render(request.type === "share" ? { ...status, obstacle: undefined } : status, request.tabId);
  } catch (error) {
    const problems = [`The extension does not answer (${messageOf(error)}). Reload it on the extensions page.`];
    render({ servers: [], problems, tab: "free" }, request.tabId);
  }
}

async function refresh(): Promise<void> {
  const [tab] = await chrome.tabs.query({ active: true, currentWindow: true });
  await ask({ type: "status", tabId: tab?.id ?? -1 });
}

setInterval(() => void refresh(), refreshMs);
void refresh();

// The dashboard's frame: navigation, the live feed, and the lock screen.

import { get, message } from "./api";
import { type Approval, Approvals } from "./approvals";
import { attach } from "./attach";
import { code, empty, fill, h, isShortcut, setText } from "./dom";
import { flows } from "./flows";
import { home } from "./home";
import { pause } from "./pause";
import { holdsSignIn, type Lock, signIn } from "./session";
import { settings } from "./settings";
import { guardClicks } from "./steady";
import { Steps } from "./steps";
import type { Entry } from "./trace";
import { traces } from "./traces";
import { toasts, type View } from "./view";

interface Live {
  /** Differs after a restart of the server, whose steps then count from 1 again. */
  server: string;
  cursor: number;
  steps?: Entry[];
  approvals: Approval[];
  confirm: string;
}

const refreshMS = 1000;

const steps = new Steps();
const approvals = new Approvals();
const waiting = h("span", "count");
const views: [string, View][] = [
  ["Home", home(steps)],
  ["Attach", attach()],
  ["Flows", flows()],
  ["Approvals", approvals],
  ["Traces", traces()],
  ["Settings", settings()],
];
const pages = views.map(([title, view], index) => {
  const name = title.toLowerCase();
  const link = h(
    "a",
    { href: `#/${name}`, "aria-keyshortcuts": String(index + 1) },
    title,
    view === approvals && waiting,
  );
  return { title, name, view, link, refreshing: 0 };
});

const [stage, trouble] = [h("div"), h("p", { class: "note fail", role: "alert" })];
const connection = h("span", { class: "connection", role: "status" });
const brand = h("span", "brand", h("img", { src: "/dashboard/icon.svg", alt: "" }), "tabproof");
let current = pages[0];
let locked = false;

function route(): void {
  const [, name, item = ""] = location.hash.split("/");
  current = pages.find((page) => page.name === name) ?? pages[0];
  if (!current || locked) return;
  for (const page of pages) page.link.ariaCurrent = page === current ? "page" : null;
  if (stage.firstChild !== current.view.element) fill(stage, current.view.element);
  setText(trouble, "");
  current.view.show?.(decoded(item));
  setTitle();
  void refresh();
}

/** The browser keeps the link #/flows/thé@1 as #/flows/th%C3%A9@1. */
function decoded(item: string): string {
  try {
    return decodeURIComponent(item);
  } catch {
    return item;
  }
}

function setTitle(): void {
  document.title = `${waiting.textContent ? `(${waiting.textContent}) ` : ""}${current?.title} · tabproof`;
}

async function refresh(): Promise<void> {
  const page = current;
  if (!page || locked) return;
  page.refreshing++;
  let problem = "";
  await page.view.refresh?.().catch((error) => {
    problem = message(error);
  });
  page.refreshing--;
  if (page === current) setText(trouble, problem);
}

// The server holds each request until a step ends or a second has passed. No
// timer is involved, so a hidden tab still hears of an approval at once.
async function follow(): Promise<void> {
  let [server, cursor] = ["", 0];
  while (!locked) {
    try {
      const live = await get<Live>(`live?server=${server}&cursor=${cursor}`);
      if (locked) return;
      if (live.server !== server) steps.clear();
      ({ server, cursor } = live);
      steps.add(live.steps ?? []);
      showLive("Live", live.approvals, live.confirm);
    } catch {
      if (locked) return;
      showLive("Offline", []);
      await new Promise((resume) => setTimeout(resume, refreshMS));
    }
  }
}

function showLive(state: "Live" | "Offline", pending: Approval[], confirm?: string): void {
  setText(connection, state);
  pause.refresh();
  connection.classList.toggle("fail", state === "Offline");
  approvals.set(pending, confirm);
  setText(waiting, pending.length > 0 ? String(pending.length) : "");
  setTitle();
}

function showLock(why: Lock): void {
  if (locked) return;
  locked = true;
  const command = code("tabproof dashboard");
  const notice =
    why === "driven"
      ? empty(
          "An agent can drive this tab",
          "So the dashboard stays shut here, where the agent could approve its own actions. Run ",
          command,
          " to open it in a tab of your own.",
        )
      : empty(
          "This tab is not signed in",
          "Run ",
          command,
          " to open the dashboard signed in, or add ",
          code("--print"),
          " for an address to paste here.",
        );
  document.title = "tabproof";
  fill(document.body, h("main", "locked", brand, h("div", "panel", notice)));
}

function start(): void {
  const bar = h(
    "header",
    "bar",
    brand,
    h("nav", { "aria-label": "Views" }, ...pages.map((page) => page.link)),
    connection,
    pause.element,
  );
  fill(document.body, bar, h("main", "stack", approvals.banner, trouble, stage), toasts);
  document.addEventListener("keydown", (event) => {
    if (locked) return;
    const page = isShortcut(event) ? pages[Number(event.key) - 1] : undefined;
    if (page) page.link.click();
    else current?.view.key?.(event);
  });
  const tick = () => void (document.hidden || current?.refreshing || refresh());
  document.addEventListener("visibilitychange", tick);
  setInterval(tick, refreshMS);
  guardClicks();
  route();
  void follow();
}

addEventListener("hashchange", () => (holdsSignIn() ? location.reload() : route()));
void signIn(showLock).then((signedIn) => signedIn && start());

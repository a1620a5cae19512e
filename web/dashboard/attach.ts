// The two ways to give an agent a tab of one's own.

import { Freshest, get, post } from "./api";
import { type Child, code, drawer, fill, h, panel, setText, tag } from "./dom";
import { timeLeft } from "./format";
import { type Tab, tabName } from "./tab";
import { action, type View } from "./view";

interface Status {
  pasted: Pick<Tab, "id" | "url">[];
  paired: boolean;
  connected: boolean;
  browser: string;
  problem: string;
}

/** How long a snippet's token is good for: tokenLife in relay/relay.go. */
const tokenLifeMS = 5 * 60_000;

const how = (...items: Child[][]) => h("ol", "how", ...items.map((item) => h("li", {}, h("p", {}, ...item))));

export function attach(): View {
  const order = new Freshest();
  const keep = h("input", { type: "checkbox" });
  const text = h("textarea", { class: "snippet", readonly: true, hidden: true, "aria-label": "The snippet" });
  const [outcome, left] = [h("span", { role: "status" }), h("span", { class: "figure", role: "timer" })];
  const [state, problem] = [h("span"), h("p", "note ambiguous")];
  let expires = 0;
  /** The pasted tabs that there were when the snippet was made. */
  let earlier: string[] = [];

  function withdraw(tone: string, ...why: Child[]): void {
    [expires, text.value, text.hidden, outcome.className] = [0, "", true, tone];
    fill(outcome, ...why);
    setText(left, "");
  }

  function tick(): void {
    if (expires > 0 && Date.now() >= expires) withdraw("muted", "That snippet has expired.");
    setText(left, expires ? `good once, for ${timeLeft(expires)}` : "");
  }

  const copy = action("Copy a fresh snippet", "primary", async () => {
    const asked = Date.now();
    earlier = (await get<Status>("attach")).pasted.map((tab) => tab.id);
    const { snippet } = await post<{ snippet: string }>(`/api/test/snippet?keep=${keep.checked}`);
    [expires, text.value, text.hidden] = [asked + tokenLifeMS, snippet, false];
    tick();
    try {
      await navigator.clipboard.writeText(snippet);
      outcome.className = "pass";
      setText(outcome, "Copied");
    } catch {
      text.select();
      outcome.className = "ambiguous";
      setText(outcome, "The browser refused the clipboard: copy the selected text.");
    }
  });

  const drawState = drawer<Status>(state, ({ paired, connected, browser }) => [
    connected
      ? tag(browser ? `connected: ${browser}` : "connected", "pass")
      : tag(paired ? "not connected" : "not set up"),
  ]);

  const pasted = h(
    "div",
    "pad stack",
    h("p", "muted", "Any browser, nothing to install. Input is synthetic, and there are no screenshots."),
    how(
      ["Copy a snippet with the button below."],
      ["Open the developer console in the tab that you want tested."],
      ["Paste it and press Enter. A badge shows that the tab is attached, and detaches it."],
    ),
    h("label", {}, keep, "Stay attached across reloads, through a small helper window"),
    h("div", "actions", copy, outcome, left),
    text,
  );
  const extension = h(
    "div",
    "pad stack",
    h("p", "muted", "Chrome or Edge with your own logins. Input is trusted, and a tab stays attached as it navigates."),
    how(
      ["Write it to a folder, already paired: ", code("tabproof extension ~/tabproof-extension")],
      ["Open ", code("chrome://extensions"), ", turn on Developer mode, choose Load unpacked, and pick that folder."],
      [
        "Click its icon in a tab, then Share this tab. It touches only the tabs that you share, and those that it opens.",
      ],
    ),
    problem,
  );
  return {
    element: h(
      "div",
      "halves",
      h("h1", "unseen", "Attach"),
      panel("Paste a snippet", [], pasted),
      panel("Load the extension", [state], extension),
    ),
    refresh() {
      return order.apply(get<Status>("attach"), (status) => {
        const came = expires > 0 && status.pasted.find((tab) => !earlier.includes(tab.id));
        if (came) withdraw("pass", `${tabName(came)} has attached. `, h("a", { href: "#/home" }, "See it on Home"));
        tick();
        drawState(status);
        setText(problem, status.paired ? status.problem : "");
      });
    },
  };
}

// The first connection: a direct socket, or the bridge window where that is blocked.

import { BRIDGE_PATH } from "../agent/wire.gen";
import { type Channel, dial, type Listener, type Route } from "./channel";
import { after, cancel, listen, openWindow } from "./natives";
import { BRIDGE_READY, LEAVING, relayOrigin } from "./wire";

/** Chromium holds a socket in silence while it asks about the local network. */
const PERMISSION_MS = 1_500;
/** The event that names a content policy comes a little after the socket's error. */
const VIOLATION_MS = 100;
const BRIDGE_LOOK_MS = 200;
const BRIDGE_MS = 20_000;

export const SMALL_WINDOW = "popup,width=380,height=150";

const REFUSED =
  "the server did not accept this snippet. A snippet works once, for five minutes, while tabproof runs: get a fresh one.";
const WAY_OUT = "Use the extension (tabproof extension DIR), or let the agent open the site in managed Chrome.";

export interface ConnectOwner {
  /** The relay has welcomed a channel. The listener that is returned gets that message and all later ones. */
  opened(route: Route, channel: Channel): Listener;
  /** The bridge window needs a gesture, during which `retry` must be called. */
  needsClick(retry: () => void): void;
  failed(why: string): void;
}

/** Returns the function that gives up. */
export function connect(port: number, token: string, owner: ConnectOwner): () => void {
  let undo: (() => void)[] = [];
  let bridge: Window | null = null;
  const reset = () => {
    for (const step of undo) step();
    undo = [];
  };
  const wait = (ms: number, then: () => void) => {
    const timer = after(then, ms);
    undo.push(() => cancel(timer));
  };
  const giveUp = () => {
    reset();
    if (bridge && !bridge.closed) bridge.close();
  };
  const fail = (why: string) => {
    giveUp();
    owner.failed(why);
  };

  function attempt(refused: () => void): void {
    let heir: Listener | undefined;
    const route = { port, bridge };
    const channel = dial(route, `token=${token}`, {
      message(text) {
        if (!heir) {
          heir = owner.opened(route, channel);
          bridge = null;
          reset();
        }
        heir.message(text);
      },
      closed: (reason) => (heir ? heir.closed(reason) : refused()),
    });
    undo.push(() => heir || channel.close(LEAVING));
  }

  function direct(): void {
    const local = /^(127\.[\d.]+|\[::1\]|(.+\.)?localhost|)$/.test(location.hostname);
    undo.push(
      listen<SecurityPolicyViolationEvent>(document, "securitypolicyviolation", ({ blockedURI, disposition }) => {
        if (disposition === "enforce" && blockedURI.startsWith(`ws://127.0.0.1:${port}`)) bridged();
      }),
    );
    try {
      // The browser does not say why a socket failed. Only a local page is sure to be free of the local-network rule.
      attempt(() => wait(VIOLATION_MS, local ? () => fail(REFUSED) : bridged));
    } catch {
      bridged();
      return;
    }
    if (local) return;
    const trying = undo;
    void mayNeedPermission().then((may) => may && undo === trying && wait(PERMISSION_MS, bridged));
  }

  function bridged(): void {
    reset();
    const opened = openWindow(relayOrigin(port) + BRIDGE_PATH, "", SMALL_WINDOW);
    if (!opened) {
      owner.needsClick(bridged);
      return;
    }
    bridge = opened;
    undo.push(
      listen<MessageEvent<unknown>>(window, "message", ({ source, origin, data }) => {
        if (source !== opened || origin !== relayOrigin(port) || data !== BRIDGE_READY) return;
        reset();
        attempt(() => fail(REFUSED));
      }),
    );
    const look = () => {
      if (!opened.closed) wait(BRIDGE_LOOK_MS, look);
      else fail(`the bridge window was closed, or this site cuts off the windows that it opens (COOP). ${WAY_OUT}`);
    };
    look();
    wait(BRIDGE_MS, () => fail("the bridge window did not load. Is tabproof running?"));
  }

  direct();
  return giveUp;
}

async function mayNeedPermission(): Promise<boolean> {
  try {
    // The older name, local-network-access, answers wrongly.
    return (await navigator.permissions.query({ name: "loopback-network" as PermissionName })).state !== "granted";
  } catch {
    return false;
  }
}

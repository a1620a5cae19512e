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
const CUT_OFF =
  "the bridge window was closed, or this site cuts off the windows that it opens (COOP). " +
  "Use the extension (tabproof extension DIR), or let the agent open the site in managed Chrome.";

export interface ConnectOwner {
  /** The relay has welcomed a channel. The listener that is returned gets that message and all later ones. */
  opened(route: Route, channel: Channel): Listener;
  /** The bridge window needs a gesture, during which `retry` must be called. */
  needsClick(retry: () => void): void;
  /** The bridge has failed, and the browser is still asking whether the page may reach this device. */
  needsPermission(): void;
  failed(why: string): void;
}

/** Returns the function that gives up. */
export function connect(port: number, token: string, owner: ConnectOwner): () => void {
  // The two routes may be tried at once: the direct socket goes on waiting for the person's answer to the
  // browser's question while the bridge is tried. The token works once, so only one of them is welcomed.
  const direct = new Attempt();
  const bridged = new Attempt();
  let bridge: Window | null = null;
  let directWaits = false;
  let bridgeTried = false;
  let bridgeFailure = "";

  const giveUp = () => {
    direct.reset();
    bridged.reset();
    if (bridge && !bridge.closed) bridge.close();
  };
  const fail = (why: string) => {
    giveUp();
    owner.failed(why);
  };

  function open(attempt: Attempt, route: Route, refused: () => void): void {
    let heir: Listener | undefined;
    const channel = dial(route, `token=${token}`, {
      message(text) {
        if (!heir) {
          heir = owner.opened(route, channel);
          if (route.bridge) bridge = null;
          giveUp();
        }
        heir.message(text);
      },
      closed: (reason) => (heir ? heir.closed(reason) : refused()),
    });
    attempt.onReset(() => heir || channel.close(LEAVING));
  }

  function tryDirect(): void {
    const local = /^(127\.[\d.]+|\[::1\]|(.+\.)?localhost|)$/.test(location.hostname);
    direct.onReset(
      listen<SecurityPolicyViolationEvent>(document, "securitypolicyviolation", ({ blockedURI, disposition }) => {
        if (disposition === "enforce" && blockedURI.startsWith(`ws://127.0.0.1:${port}`)) directBlocked();
      }),
    );
    // The browser does not say why a socket failed. On a local page it is the server's refusal, unless
    // the browser takes that page for a public one and the person has clicked Block.
    const refused = () =>
      direct.wait(VIOLATION_MS, () =>
        direct.when(permission(), (state) => (local && state !== "denied" ? fail(REFUSED) : directBlocked())),
      );
    try {
      open(direct, { port, bridge: null }, refused);
    } catch {
      directBlocked();
      return;
    }
    directWaits = true;
    if (!local) direct.when(permission(), (state) => state === "prompt" && direct.wait(PERMISSION_MS, tryBridge));
  }

  function directBlocked(): void {
    direct.reset();
    directWaits = false;
    if (bridgeFailure) fail(bridgeFailure);
    else if (!bridgeTried) tryBridge();
  }

  function bridgeFailed(why: string): void {
    bridged.reset();
    bridgeFailure = why;
    if (directWaits) owner.needsPermission();
    else fail(why);
  }

  function tryBridge(): void {
    bridged.reset();
    bridgeTried = true;
    const opened = openWindow(relayOrigin(port) + BRIDGE_PATH, "", SMALL_WINDOW);
    if (!opened) {
      owner.needsClick(tryBridge);
      return;
    }
    bridge = opened;
    bridged.onReset(
      listen<MessageEvent<unknown>>(window, "message", ({ source, origin, data }) => {
        if (source !== opened || origin !== relayOrigin(port) || data !== BRIDGE_READY) return;
        bridged.reset();
        // The direct socket may have just used the token, and its welcome be on the way.
        open(bridged, { port, bridge: opened }, () => bridged.wait(VIOLATION_MS, () => fail(REFUSED)));
      }),
    );
    const look = () => (opened.closed ? bridgeFailed(CUT_OFF) : bridged.wait(BRIDGE_LOOK_MS, look));
    bridged.wait(BRIDGE_MS, () => bridgeFailed("the bridge window did not load. Is tabproof running?"));
    look();
  }

  tryDirect();
  return giveUp;
}

/** The timers, listeners and sockets of one route, which end together. */
class Attempt {
  private undo: (() => void)[] = [];

  onReset(step: () => void): void {
    this.undo.push(step);
  }

  wait(ms: number, then: () => void): void {
    const timer = after(then, ms);
    this.onReset(() => cancel(timer));
  }

  when<T>(promise: Promise<T>, then: (value: T) => void): void {
    const { undo } = this;
    void promise.then((value) => undo === this.undo && then(value));
  }

  reset(): void {
    for (const step of this.undo) step();
    this.undo = [];
  }
}

/** Whether this page may reach 127.0.0.1. A browser that has no such permission does not ask. */
async function permission(): Promise<PermissionState> {
  try {
    // The older name, local-network-access, answers wrongly.
    return (await navigator.permissions.query({ name: "loopback-network" as PermissionName })).state;
  } catch {
    return "granted";
  }
}

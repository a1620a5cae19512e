// The entry point for a pasted tab.
import { install } from "../agent/agent";
import type { Win } from "../agent/dom/tree";
import { overSocket } from "./channel";
import { connect } from "./connect";
import { Host } from "./host";
import type { LinkState } from "./link";
import { parse } from "./natives";
import { Presence } from "./presence";
import { start } from "./start";

function paste(port: number, keep: boolean, token: string): void {
  const presence = new Presence(window, (_port, _keep, nextToken) => {
    const same = nextToken === token;
    if (same) presence.say("this tab is being attached already.");
    else cancel();
    return same;
  });
  const cancel = () => {
    giveUp();
    presence.remove();
  };
  const cancelButton = { label: "Cancel", title: "Do not attach this tab", run: cancel };
  presence.badge.show({ text: "tabproof: connecting…", live: false, buttons: [cancelButton] });
  const giveUp = connect(port, token, {
    opened(route, channel) {
      presence.remove();
      const host = new Host(route, window);
      if (keep) host.keepOnceConnected();
      host.link.adopt(channel);
      return host.link;
    },
    needsClick(retry) {
      const connectButton = { label: "Connect", title: "Open the window that holds the connection", run: retry };
      presence.badge.show({ text: "tabproof: needs a click", live: false, buttons: [connectButton, cancelButton] });
      presence.warn(
        "this page may not reach the server itself, and the browser blocked the window that can. Click Connect on the badge.",
      );
    },
    needsPermission() {
      presence.badge.show({
        text: "tabproof: click Allow in the browser's prompt",
        live: false,
        buttons: [cancelButton],
      });
      presence.warn("the browser is asking whether this page may reach this device. Click Allow to attach the tab.");
    },
    failed(why) {
      presence.remove();
      presence.warn(`not attached, as ${why}`);
    },
  });
}

function load(port: number, keep: boolean, socket: WebSocket): void {
  const host = new Host({ port, bridge: null }, window);
  if (keep) host.keepOnceConnected();
  host.link.adopt(overSocket(socket, host.link));
}

function keepOpener(port: number, bridge: Window | null, state: LinkState): void {
  document.title = "tabproof keeper";
  document.documentElement.style.cssText = "color-scheme:light dark;font:14px/1.45 system-ui,sans-serif;padding:8px";
  document.body.textContent = `This window keeps ${window.origin} attached to tabproof across reloads. Closing it detaches that tab.`;
  const host = new Host({ port, bridge }, window.opener as Win, state);
  host.onEnd = (why, told) => {
    if (told) window.close();
    else document.body.textContent = `Detached, as ${why}. You can close this window.`;
  };
  host.link.resume();
}

switch (start.role) {
  case "paste":
    paste(start.port, start.keep, start.token);
    break;
  case "load":
    load(start.port, start.keep, start.s);
    break;
  case "keeper":
    keepOpener(start.port, start.bridge, parse(start.state) as LinkState);
    break;
  case "agent":
    start.take(install);
    break;
}

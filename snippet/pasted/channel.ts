// The two routes to a socket: the page's own, or one that the bridge window holds.
import { listen, Pipe, post, Socket, sendText } from "./natives";
import { type FromBridge, relayOrigin, socketURL, type ToBridge } from "./wire";

export interface Channel {
  send(text: string): void;
  /** After this, the listener hears nothing more. */
  close(code: number): void;
}

export interface Listener {
  message(text: string): void;
  /** The relay always gives a reason. With none, the socket dropped or the browser closed it. */
  closed(reason: string): void;
}

/** Where the relay is, and the bridge window if the route leads through one. */
export interface Route {
  port: number;
  bridge: Window | null;
}

/** It throws where the browser refuses the socket outright. */
export function dial({ port, bridge }: Route, query: string, listener: Listener): Channel {
  return bridge ? overBridge(bridge, port, query, listener) : overSocket(new Socket(socketURL(port, query)), listener);
}

export function overSocket(socket: WebSocket, listener: Listener): Channel {
  let opened = socket.readyState === socket.OPEN;
  const closed = (reason: string) => {
    stop();
    listener.closed(reason);
  };
  const stops = [
    listen(socket, "open", () => {
      opened = true;
    }),
    listen<MessageEvent<string>>(socket, "message", ({ data }) => listener.message(data)),
    listen<CloseEvent>(socket, "close", ({ reason }) => closed(reason)),
    // When a content policy blocks a socket, Chromium fires error and never close.
    listen(socket, "error", () => opened || closed("")),
  ];
  function stop() {
    for (const stopOne of stops) stopOne();
  }
  return {
    send: (text) => sendText(socket, text),
    close(code) {
      stop();
      socket.close(code);
    },
  };
}

function overBridge(bridge: Window, port: number, query: string, listener: Listener): Channel {
  if (bridge.closed) throw new Error("the bridge window is closed");
  const { port1, port2 } = new Pipe();
  const tell = (message: ToBridge) => post(port1, message);
  const stop = listen<MessageEvent<FromBridge>>(port1, "message", ({ data }) => {
    if (typeof data === "string") return listener.message(data);
    stop();
    listener.closed(data.closed);
  });
  port1.start();
  bridge.postMessage(query, relayOrigin(port), [port2]);
  return {
    send: tell,
    close(code) {
      stop();
      tell(code);
    },
  };
}

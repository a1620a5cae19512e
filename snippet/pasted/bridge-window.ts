// The script of the bridge window, which the relay serves. It holds the socket for a
// page that may not open one, and tells the relay that page's origin as the browser gives it.
import { type Channel, overSocket } from "./channel";
import { BRIDGE_READY, type FromBridge, LEAVING, socketURL, type ToBridge } from "./wire";

const opener = window.opener as Window | null;
let servedOrigin: string | undefined;
let current: { channel: Channel; tell(message: FromBridge): void } | undefined;

function show(text: string): void {
  document.getElementById("status")?.replaceChildren(text);
}

function serve({ data, origin, source, ports: [port] }: MessageEvent<unknown>): void {
  // Later sockets may be asked for by the page's keeper window, which shares its origin.
  const welcome = servedOrigin === undefined ? source === opener : origin === servedOrigin;
  if (!welcome || !port || typeof data !== "string") return;
  servedOrigin = origin;
  const asked = new URLSearchParams(data);
  const query = new URLSearchParams({ origin });
  for (const name of ["token", "resume", "seen"]) query.set(name, asked.get(name) ?? "");

  const tell = (message: FromBridge) => port.postMessage(message);
  const channel = overSocket(new WebSocket(socketURL(Number(location.port), String(query))), {
    message(text) {
      // A tab that is killed cannot close its socket. This runs at each of the relay's pings, and does it instead.
      if (opener?.closed) window.close();
      tell(text);
    },
    closed(reason) {
      tell({ closed: reason });
      show(reason ? `Detached, as ${reason}. You can close this window.` : "Not connected.");
    },
  });
  port.onmessage = ({ data: message }: MessageEvent<ToBridge>) => {
    if (typeof message === "string") return channel.send(message);
    channel.close(message);
    if (message === LEAVING) window.close();
  };
  current = { channel, tell };
  show(`This window connects ${origin} to tabproof. Closing it detaches that tab.`);
}

if (opener) {
  window.addEventListener("message", serve);
  window.addEventListener("pagehide", () => {
    current?.tell({ closed: "the bridge window was closed" });
    current?.channel.close(LEAVING);
  });
  opener.postMessage(BRIDGE_READY, "*");
} else {
  show(
    "This window cannot reach the tab that opened it, as that site isolates its windows. Close it. If that tab " +
      "asks to reach this device, click Allow; if not, use the extension (tabproof extension DIR) or managed Chrome.",
  );
}

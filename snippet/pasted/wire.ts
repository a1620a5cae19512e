// The messages between a pasted tab and the relay. ../wire.go is their other half.

export const VERSION = 1;
export const MAX_MESSAGE_BYTES = 2 << 20;
export const BRIDGE_PATH = "/bridge";

/** The codes that a page closes with. The first ends the session. */
export const LEAVING = 1000;
export const HANDING_OVER = 4000;

export interface Call {
  type: "call";
  ack: number;
  id: number;
  method: string;
  params: unknown;
  document?: number;
  expires?: number;
}

export type FromRelay =
  Call | { type: "welcome"; ack: number; resume: string; now: number } | { type: "ping"; ack: number };

/** A page sends the bridge window a text to pass on, or a code to close with. */
export type ToBridge = string | number;
export type FromBridge = string | { closed: string };
export const BRIDGE_READY = "tabproof:bridge-ready";

export function relayOrigin(port: number): string {
  return `http://127.0.0.1:${port}`;
}

export function socketURL(port: number, query: string): string {
  return `ws://127.0.0.1:${port}/api/ws/browser-test?${query}`;
}

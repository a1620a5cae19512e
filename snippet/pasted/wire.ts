// The messages between a pasted tab and the relay. ../wire.go is their other half.

import { SOCKET_PATH } from "../agent/wire.gen";
import type { BadgeState } from "../badge/state";

/** The close code that ends the session. */
export const LEAVING = 1000;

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
  | Call
  | { type: "welcome"; ack: number; resume: string; now: number; badge?: BadgeState }
  | { type: "ping"; ack: number; badge?: BadgeState };

/** A page sends the bridge window a text to pass on, or a code to close with. */
export type ToBridge = string | number;
export type FromBridge = string | { closed: string };
export const BRIDGE_READY = "tabproof:bridge-ready";

export function relayOrigin(port: number): string {
  return `http://127.0.0.1:${port}`;
}

export function socketURL(port: number, query: string): string {
  return `ws://127.0.0.1:${port}${SOCKET_PATH}?${query}`;
}

// What the popup and the worker say to each other.

export type Request =
  { type: "status" | "unshare" | "stop" | "resume"; tabId: number } | { type: "share"; tabId: number; port: number };

export interface Server {
  port: number;
  /** The folder that the server was started in. */
  name: string;
}

/** The answer to every request. */
export interface Status {
  servers: Server[];
  /** Why other servers are not connected. */
  problems: string[];
  /** "waiting" is a shared tab whose server has gone. */
  tab: "free" | "shared" | "opened" | "waiting";
  owner?: Server;
  /** The person has stopped all agents in this browser. */
  stopped?: boolean;
  /** Why the tab cannot be shared, or why the request failed. */
  obstacle?: string;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

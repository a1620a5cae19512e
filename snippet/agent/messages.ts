// The shapes that the agent and the server exchange. Their Go twins are in
// verify and internal/page.

export type Label = "action" | "background" | "unknown";

export interface Part {
  kind: "ref" | "css" | "text" | "label" | "placeholder" | "testid" | "role" | "nth";
  /** For a ref, the document that gave out the handle `n`. */
  value?: string;
  name?: string;
  exact?: boolean;
  n?: number;
}

export interface Probe {
  of?: Part[];
  subject?: boolean;
  read: string;
  arg?: string;
}

/** Hands the rest of a target to the agent of another origin's frame. */
export interface Descent {
  handle: number;
  of: Part[];
  /** The target is the frame itself. */
  named?: boolean;
}

export interface Reading {
  missing?: boolean;
  value?: string;
  values?: string[];
  count?: number;
  secret?: boolean;
  problem?: string;
  into?: Descent[];
}

export interface Sample {
  readings: Reading[];
  cause: Label;
  timer_ms?: number;
}

export interface Line {
  role: string;
  name?: string;
  /** A handle, until the server numbers it. */
  ref?: number;
  states?: string[];
  row?: string;
  depth?: number;
}

export interface Change {
  sign: "+" | "-" | "~";
  line: Line;
  visible: boolean;
}

export interface Request {
  id: string;
  method: string;
  url: string;
  kind: "fetch" | "beacon" | "navigation" | "stream";
  cause: Label;
  key?: string;
  status?: number;
  answered?: boolean;
  open?: boolean;
  aborted?: boolean;
  failure?: string;
  body?: string;
  /** The path at which a redirected write ended. */
  redirect?: string;
  loading?: boolean;
  /** It is meant to outlive the page, so a navigation does not cut it off. */
  keepalive?: boolean;
}

export interface Log {
  level: string;
  message: string;
  source?: string;
  cause?: Label;
  thrown?: boolean;
}

export interface Dialog {
  type: string;
  message: string;
  accepted: boolean;
}

export interface Point {
  x: number;
  y: number;
}

/** Why an action cannot be sent: a fail verdict. */
export interface Refusal {
  reason: "not_found" | "multiple_matches" | "stale_ref" | "disabled" | "covered" | "not_editable" | "ambiguous_field";
  hint: string;
  candidates?: Line[];
}

/** Bad input: a tool error. */
export class Misuse extends Error {
  constructor(
    readonly reason: string,
    hint: string,
  ) {
    super(hint);
  }
}

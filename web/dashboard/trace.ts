// The JSON of internal/trace and of verify.Result.

export type Verdict = "pass" | "fail" | "ambiguous";

export interface Log {
  level: string;
  message: string;
  source?: string;
  cause?: string;
  at_ms?: number;
}

export interface Request {
  method: string;
  url: string;
  status?: number;
  error?: string;
  pending?: boolean;
  mocked?: boolean;
  cause?: string;
}

export interface Result {
  verdict: Verdict;
  reason: string;
  acted: boolean;
  input?: string;
  url?: string;
  status?: number;
  checks?: { check: string; ok: boolean; actual?: string }[];
  candidates?: string[];
  changes?: string[];
  requests?: Request[];
  console_delta?: Log[];
  new_tabs?: { id?: string; url?: string }[];
  dialogs?: { type: string; message?: string; accepted: boolean }[];
  downloads?: { name: string; failure?: string }[];
  fallback?: string[];
  late?: string[];
  omitted?: Record<string, number>;
  steps?: string[];
  hint?: string;
  cost: { elapsed_ms: number };
}

export interface Entry {
  n: number;
  at: string;
  tab?: string;
  url?: string;
  source?: string;
  flow?: number;
  flow_step?: number;
  /** What failed, if that was no step. */
  title?: string;
  errored?: boolean;
  role?: string;
  name?: string;
  step: { action: string; target?: string; value?: string; to?: string; files?: string[] };
  result: Result;
  run?: string;
  screenshot?: string;
  no_screenshot?: string;
}

/** How a flow or a command ended. */
export interface Outcome {
  name?: string;
  file?: string;
  ending?: Verdict | "error" | "skipped" | "running" | "unfinished" | "continued";
  detail?: string;
  elapsed_ms?: number;
}

/** The steps of a flow or, with no name, a stretch of other steps. */
export interface Group extends Outcome {
  /** Indexes into the run's entries. */
  entries: number[];
}

export interface Summary {
  id: string;
  started: string;
  command?: string;
  continues?: string;
  steps: number;
  pass: number;
  fail: number;
  ambiguous: number;
  /** The steps among pass that bring an error of an earlier one. */
  late?: number;
  outcome?: Outcome;
  flows?: number;
  failed_flows?: number;
  url?: string;
  sources?: string[];
  bytes: number;
  live?: boolean;
  damaged?: number;
  problem?: string;
}

export interface Run extends Summary {
  entries: Entry[];
  groups: Group[];
}

/** Gives the data URL of an entry's screenshot. */
export type Pictures = (entry: Entry) => Promise<string>;
